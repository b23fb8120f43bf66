import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import skswarm

MAP = "map blobs.csv --set max_iter=0"
SAVED = Path(__file__).parents[1] / "io" / "saved_models"


@pytest.fixture(autouse=True)
def blobs(tmp_path):
    """Data rows 1 to 40, 41 to 70 and 71 to 90. The last blob has no label."""
    centres = [[0, 0], [20, 0], [0, 20]]
    X, _ = make_blobs([40, 30, 20], centers=centres, shuffle=False, random_state=0)
    frame = pd.DataFrame(X, columns=["x", "y"])
    frame["name"] = [f"r{row + 1}" for row in range(90)]
    frame["kind"] = pd.Series({0: "<b>oak", 1: "<b>oak", 45: "elm", 80: "-1"})
    frame.to_csv(tmp_path / "blobs.csv", index=False)


def test_labels_reach_the_rows_the_page_and_the_model(run):
    result = run(f"{MAP} --partial-labels Kind -o map.json --report map.html")
    expected = ["<b>oak"] * 40 + ["elm"] * 30 + [""] * 20
    assert [row["cluster_label"] for row in result.rows] == expected
    assert run("predict map.json blobs.csv").rows == result.rows
    assert list(skswarm.load("map.json").feature_names_in_) == ["x", "y"]
    page, shown = Path("map.html").read_text("utf-8"), run("show map.json").out
    for text in (result.err, page, shown):
        assert "Kept 3 of 3 labels, as hard constraints." in text
        assert "Cluster 2 has no label." in text
    assert "Cluster 0: &lt;b&gt;oak" in page
    assert "<b>oak" not in page


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("a,b\n40,71\n", ""),
        ("40,71\n", ""),
        ("4.000e+01,7.100e+01\n1.000e+00,2.000e+00\n", ""),
        ("why,a,b\ntwins,40,71\n", ""),
        ("40,71,twins\n1,2,friends\n", ""),
        ("40;71\n1;2\n", ""),
        ("My pairs\n\nfirst\tsecond\n1\t2\n\n40.0\t 71\n", ""),
        ("r40,R71\nr1,r2\n", "--id name"),
    ],
)
def test_pairs_as_people_write_them(run, text, more):
    Path("pairs.csv").write_text(text)
    rows = run(f"{MAP} --ignore kind --must-link pairs.csv {more}").rows
    assert "".join(row["cluster"] for row in rows) == "0" * 40 + "1" * 30 + "0" * 20


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("a,b\n0,5\n", "", "pair 1: there is no row 0"),
        ("91,92\n1,2\n", "", "pair 1: there is no row 91"),
        ("a,b\n1,2\n3,\n", "", "pair 2: it names only one row"),
        ("a,b,c\n1,2,3\n", "", "must have just two columns"),
        ("a,b\nr1,r2\n", "", "pass --id COLUMN"),
        ("a,b\nr1,r200\n", "--id name", "no row has 'r200' in 'name'"),
        (
            "a,b\n2,9\n9,46\n",
            "",
            "data row 2 must link to data row 9, which must link to data row 46",
        ),
        ("a,b\nr2,r46\n", "--id name", "'r2' must link to 'r46'. Correct them, or pass --soft."),
        ("a,b\n1,2\n", "--method atta", "--partial-labels does not apply to --method atta"),
        ("a,b\n1,2\n", "--rows pairs.csv", "pairs.csv"),
    ],
)
def test_mistakes_are_named(run, text, more, message):
    Path("pairs.csv").write_text(text)
    result = run(f"{MAP} --partial-labels kind --must-link pairs.csv {more}", fails=True)
    assert message in " ".join(result.err.split())


def test_soft_pairs_and_sizes_are_reported(run):
    Path("pairs.csv").write_text("1,2\n1,50\n")
    result = run(f"{MAP} --ignore kind --cannot-link pairs.csv --soft --max-size-ratio 2")
    assert "Kept 1 of 2 cannot-links, as soft constraints." in result.err
    assert "Clusters have 20 to 40 rows each" in result.err


def test_kept_files_open_with_and_without_labels():
    old = skswarm.load(SAVED / "swarm_map_1.json")
    assert (old.constraints_kept_, {*old.transduction_}) == ({}, {None})
    guided = skswarm.load(SAVED / "swarm_map_guided_1.json")
    assert guided.predict_classes([[0.0], [10.0]]).tolist() == ["low", "high"]
    assert guided.constraints_kept_ == {"partial_labels": (2, 2), "must_link": (1, 1)}


def test_a_file_with_more_labels_than_clusters_is_refused(tmp_path):
    data = json.loads((SAVED / "swarm_map_guided_1.json").read_text())
    data["model"]["known"]["cluster_classes"].append("spare")
    (path := tmp_path / "map.json").write_text(json.dumps(data))
    with pytest.raises(ValueError, match="a label or null for each cluster"):
        skswarm.load(path)


def test_minus_one_is_a_class_beside_one_and_blanks(run):
    frame = pd.read_csv("blobs.csv")
    frame.assign(kind=pd.Series({0: 1, 45: -1}, dtype="Int64")).to_csv("blobs.csv", index=False)
    rows = run(f"{MAP} --partial-labels kind").rows
    assert [row["cluster_label"] for row in rows] == ["1"] * 40 + ["-1"] * 30 + [""] * 20
