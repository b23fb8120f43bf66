import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import skswarm
from skswarm.io import read_cls, write_cls, write_lrn
from skswarm.kinds import methods
from skswarm.maps import SwarmMap

GROUP = np.repeat([0, 1, 2], [40, 30, 20])
MAP = "map pets.csv --label kind"


@pytest.fixture
def pets(tmp_path):
    """pets.csv: three groups, in columns of very different units."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(90)],
            "grams": (rng.uniform(-1, 1, 90) * 100 + 3000 * (GROUP == 1)).round(),
            "metres": (rng.uniform(-1, 1, 90) / 100 + 0.3 * (GROUP == 2)).round(4),
            "legs": 4,
            "kind": np.array(["cat", "dog", "pony"])[GROUP],
        }
    )
    frame.to_csv(tmp_path / "pets.csv", index=False)
    return frame


def table(result):
    return pd.read_csv(io.StringIO(result.out), dtype={"id": str})


def test_the_rows_are_those_of_the_estimator_on_the_usable_columns(run, pets):
    result = run(f"{MAP} --keep id --seed 3")
    model = SwarmMap(scale="auto", random_state=3).fit(pets[["grams", "metres"]])
    out = table(result)
    assert list(out)[:4] == ["id", "grid_row", "grid_column", "cluster"]
    assert out.id.tolist() == pets.id.tolist()
    assert out.iloc[:, 1:4].to_numpy().tolist() == np.c_[model.embedding_, model.labels_].tolist()
    assert out.cluster.tolist() == GROUP.tolist()
    for said in ("'id': nearly", "'legs': every", "standardised", "3 clusters", "index 1.000"):
        assert said in result.err
    assert run("map pets.csv --ignore kind --ignore id --keep id --seed 3").out == result.out


def test_a_saved_map_predicts_by_column_name_and_is_shown(run, pets):
    placed = run(f"{MAP} -o map.json").out
    pets[["metres", "kind", "grams"]].rename(columns=str.upper).to_csv("new.csv", index=False)
    assert run("predict map.json new.csv").out == placed
    shown = run("show map.json").out
    assert "Cluster 2: 20 rows (22.2%)" in shown
    assert f"(x − {pets.grams.mean():.6g}) / {pets.grams.std(ddof=0):.6g}" in shown
    assert "holds a map" in run("show map.json --format sql", fails=True).err
    pets[["grams"]].to_csv("new.csv", index=False)
    assert "no column 'metres'" in run("predict map.json new.csv", fails=True).err


def test_categories_are_mapped_and_unseen_ones_noted(run, pets):
    assert "Gower" in run("map pets.csv --set metric=gower").err
    assert "'kind' " in run("map pets.csv -o map.json").err.partition("Columns that count")[2]
    Path("new.csv").write_text("grams,metres,kind\n3000,0,dog\n3000,,wolf\n")
    result = run("predict map.json new.csv")
    assert result.rows[0]["cluster"] == "1"
    assert "1 row: 'wolf'" in result.err


def test_a_row_without_values_is_noted(run, pets):
    pets.loc[[4, 9], ["grams", "metres"]] = np.nan
    pets.to_csv("pets.csv", index=False)
    for line in (f"{MAP} -o map.json", "predict map.json pets.csv"):
        assert "2 rows, whose place means nothing. The first is data row 5." in run(line).err


@pytest.mark.parametrize("twin", ["CAT", "cat.", "\uff43at"])
def test_a_category_in_two_spellings_is_noted(run, pets, twin):
    pets.loc[3, "kind"] = twin
    pets.to_csv("pets.csv", index=False)
    err = run("map pets.csv").err
    assert all(said in err for said in (repr(twin), "are different categories"))


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "a,b\n" + "1,x\n" * 12, "a,b\n1,\n,\n1,\n"])
def test_rows_that_are_all_alike_are_one_cluster(run, text):
    Path("same.csv").write_text(text)
    assert {row["cluster"] for row in run("map same.csv -o map.json").rows} == {"0"}
    assert {row["cluster"] for row in run("predict map.json same.csv").rows} == {"0"}


def test_a_dissimilarity_matrix_whole_or_as_a_triangle(run, pets):
    points = np.c_[pets.grams / 1000, pets.metres * 10]
    names = [f"pet {row}" for row in range(90)]
    matrix = pd.DataFrame(cdist(points, points), names, names)
    matrix.to_csv("whole.csv", index_label="name")
    matrix.where(np.tri(90, k=-1, dtype=bool)).to_csv("half.csv")
    result = run("map whole.csv --dissimilarities -o map.json")
    assert table(result).cluster.tolist() == GROUP.tolist()
    assert run("map half.csv --dissimilarities").out == result.out
    matrix.iloc[:, ::-1].assign(notes=None).to_csv("reversed.csv", index_label="name")
    assert run("map reversed.csv --dissimilarities").out == result.out
    matrix.iloc[[80, 3], ::-1].to_csv("new.csv")
    assert table(run("predict map.json new.csv")).cluster.tolist() == [2, 0]
    assert skswarm.load("map.json").predict(matrix).tolist() == GROUP.tolist()


@pytest.mark.parametrize(
    "write",
    [
        np.savetxt,
        lambda path, matrix: np.savetxt(path, matrix, "%g", ","),
        lambda path, matrix: pd.DataFrame(matrix).to_csv(path),
        lambda path, matrix: pd.DataFrame(matrix).to_csv(path, index=False),
        lambda path, matrix: pd.DataFrame(matrix).to_csv(path, index_label="no."),
        lambda path, matrix: pd.DataFrame(matrix).to_csv(
            path, sep=";", decimal=",", header=False, index=False
        ),
    ],
)
def test_a_matrix_with_or_without_names(run, write):
    # The first row ascends, as a header of numbers would.
    points = np.r_[0:20, 100:120][:, None] / 2
    write("matrix.csv", cdist(points, points))
    out = table(run("map matrix.csv --dissimilarities -o map.json"))
    model = SwarmMap(metric="precomputed", random_state=0).fit(cdist(points, points))
    assert out.iloc[:, :3].to_numpy().tolist() == np.c_[model.embedding_, model.labels_].tolist()
    assert table(run("predict map.json matrix.csv")).equals(out)


@pytest.mark.parametrize(("method", "name"), [(m, k.name) for m, k in methods("map").items()])
def test_each_method_maps_and_predicts(run, pets, method, name):
    quick = "max_iter=3" if method != "ustarc" else "grid_shape=(10,12)"
    out = run(f"{MAP} --method {method} --set {quick} -o map.json").out
    assert run("show map.json").out.startswith(f"{name} on ")
    assert run("predict map.json pets.csv").out == out


def test_databionics_files_are_matched_by_key(run, pets):
    keys = 1000 - 7 * np.arange(90)
    write_lrn("pets.lrn", pets[["grams", "metres"]], keys)
    write_cls("pets.cls", GROUP[::-1], keys[::-1])
    result = run("map pets.lrn --label pets.cls --rows out.cls")
    assert (result.out, "index 1.000" in result.err) == ("", True)
    assert [a.tolist() for a in read_cls("out.cls")] == [(GROUP + 1).tolist(), keys.tolist()]
    assert "keys that no row" in run("map pets.csv --label pets.cls", fails=True).err


def test_the_number_of_clusters_reaches_the_estimator(run, pets):
    run(f"{MAP} --clusters 2 -o map.json")
    assert skswarm.load("map.json").n_clusters == 2


def test_the_animation(run, pets):
    run(f"{MAP} --animation ants.gif --set n_snapshots=2")
    with Image.open("ants.gif") as gif:
        assert gif.n_frames > 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("map pets.csv --label knd", "Did you mean 'kind'?"),
        (f"{MAP} --method swam", "Did you mean 'swarm'?"),
        (f"{MAP} --method esom --animation a.gif", "--animation does not apply"),
        (f"{MAP} --clusters 2 --set n_clusters=3", "conflicts with --clusters"),
        (f"{MAP} --method atta --set grid_shape=(2,2)", "too small"),
        (f"{MAP} --animation a.mp4", "a.gif"),
        (f"{MAP} --keep cluster", "its own 'cluster'"),
        (f"{MAP} --keep id --rows a.cls", "only keys and classes"),
        (f"{MAP} --report pets.csv", "also an input"),
        (f"{MAP} --dissimilarities", "90 rows and 3 columns of numbers"),
        ("map uneven.csv --dissimilarities", "asymmetric"),
        ("map negative.csv --dissimilarities", "Negative"),
        ("map gap.csv --dissimilarities", "lacks the dissimilarity of 'a' and 'b'"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_outputs(run, pets, line, message):
    for name, rows in {"uneven": "0,1\n2,0", "negative": "0,-1\n-1,0", "gap": "0,\n,0"}.items():
        Path(f"{name}.csv").write_text(f"a,b\n{rows}\n")
    Path("map.json").write_text("old")
    result = run(f"{line} -o map.json", fails=True)
    assert message in result.err.splitlines()[-1]
    assert (result.out, Path("map.json").read_text()) == ("", "old")


def test_the_page_names_nobody_unless_asked_and_is_private(run, pets):
    pets.assign(id=[f"owner{row}@example.org" for row in range(90)]).to_csv("pets.csv", index=False)
    run(f"{MAP} --report page.html -o map.json")
    assert "owner17" not in Path("page.html").read_text(encoding="utf-8")
    if os.name == "posix":
        assert {Path(name).stat().st_mode & 0o777 for name in ("page.html", "map.json")} == {0o600}
    run(f"{MAP} --report page.html --keep id")
    assert "owner17" in Path("page.html").read_text(encoding="utf-8")
