import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from skswarm.cli import main
from skswarm.report.maps import page as map_page
from skswarm.report.maps import page_data as map_data
from skswarm.rules import RuleList

COLUMN, LABEL = "<img src=x onerror=alert(1)>%{x}", "</script><u>病</u>{{ 7 * 7 }}" + "w" * 40


@pytest.fixture
def report(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(frame, *options):
        frame.to_csv("data.csv", index=False)
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["map", "data.csv", "--rows", "rows.csv", "--report", "page.html", *options])
        page = visit(tmp_path / "page.html", ".point")
        assert page.evaluate("document.createElement('canvas').getContext('webgl')") is None
        return page, pd.read_csv("rows.csv").cluster

    return report


def groups():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 30, 20])
    return pd.DataFrame(
        {
            "name": [f"<b>{row}</b>" for row in range(90)],
            COLUMN: (rng.uniform(-1, 1, 90) + 30 * group).round(2),
            "weight": (rng.uniform(-1, 1, 90) + 30 * (group == 1)).round(2),
            "kind": np.array([LABEL, "b", "b"])[group],
        }
    )


def point_at(page, index):
    page.locator(".point").nth(index).hover(force=True)
    page.wait_for_selector("#tip:visible")
    return page.locator("#tip :is(b, th, td)").all_inner_texts()


def test_the_page_agrees_with_the_rows_and_keeps_text_as_text(report):
    frame = groups()
    page, clusters = report(frame, "--label", "kind", "--keep", "name")
    assert f"{adjusted_rand_score(frame.kind, clusters):.3f}" in page.inner_text(".figures")
    assert page.locator(".point").count() == 90
    assert page.locator(".cluster").count() == clusters.nunique() >= 3
    for cluster in range(3):
        card, inside = page.locator(f"[data-cluster='{cluster}']"), clusters == cluster
        assert card.locator(".size b").inner_text() == f"{inside.sum()} rows"
        text = " AND ".join(card.locator(".rule").first.locator("code").all_inner_texts())
        passes = RuleList.parse(f"IF {text} THEN a ELSE b").apply(frame) == 0
        shares = [f"{passes[inside].mean():.1%}", f"{inside[passes].mean():.1%}"]
        assert card.locator(".shares b").all_inner_texts()[:2] == shares

    title, *cells = point_at(page, 7)
    row = int(title.split()[1].rstrip(",")) - 1
    assert title.endswith(f"cluster {clusters[row]}")
    expected = {
        name: f"{value:g}" if name in (COLUMN, "weight") else value
        for name, value in frame.loc[row].items()
    }
    shown = dict(zip(cells[::2], cells[1::2], strict=True))
    assert shown.pop("confidence") == "1"  # the groups lie far apart
    assert float(shown.pop("outlier score")) > 0
    assert shown == expected

    colours = ["cluster", "kind", "confidence", "outlier score", COLUMN, "weight"]
    assert page.locator("#colour option").all_inner_texts() == colours
    page.select_option("#colour", "kind")
    assert page.locator("#key li").all_inner_texts() == [LABEL, "b"]
    fills = page.locator(".point").evaluate_all("points => points.map(point => point.style.fill)")
    assert sorted(pd.Series(fills).value_counts()) == [40, 50]
    assert page.locator("u, img, #tip td b").count() == 0


def test_a_large_table_is_thinned_until_the_reader_zooms(report, monkeypatch):
    monkeypatch.setattr(map_data, "MOST_MARKERS", 45)
    monkeypatch.setattr(map_page, "MOST_CELLS", 100)
    page, clusters = report(groups().drop(columns="kind"), "--keep", "name")
    assert page.locator(".point").count() == 45
    assert "45 of the 90 rows" in page.inner_text("#drawn")
    assert "the 1 column that" in page.inner_text("#landscape")
    page.locator("[data-cluster='0'] button").click()
    page.wait_for_selector("#drawn:has-text('cluster 0 only')")
    assert page.locator(".point").count() == (clusters == 0).sum()


def test_a_page_with_a_sample_holds_only_its_names(report, monkeypatch):
    monkeypatch.setattr(map_data, "MOST_ROWS", 40)
    page, _ = report(groups().drop(columns="kind"), "--keep", "name")
    assert "a sample of 40 rows" in page.inner_text("#landscape")
    assert len(json.loads(page.text_content("#data"))["names"][0]["categories"]) == 40
    title, _, name, *_ = point_at(page, 7)
    assert name == f"<b>{int(title.split()[1].rstrip(',')) - 1}</b>"


def test_known_labels_name_the_clusters_and_colour_the_rows(report):
    frame = groups()
    frame["kind"] = pd.Series({0: LABEL, 45: "b"})
    page, _ = report(frame, "--partial-labels", "kind")
    assert "Kept 2 of 2 labels" in page.inner_text("#known")
    headings = page.locator(".cluster h3").all_text_contents()
    assert headings == [f"Cluster 0: {LABEL}", "Cluster 1: b", "Cluster 2"]
    assert page.locator("#key li").all_text_contents() == [f"0: {LABEL}", "1: b", "2"]
    page.select_option("#colour", label="kind (known)")
    assert LABEL in page.text_content("#key")


def test_a_stream_s_page_accounts_for_the_clusters_that_its_batch_lacks(report):
    frame = groups()[[COLUMN, "weight"]]
    frame.to_csv("first.csv", index=False)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["map", "first.csv", "--stream", "stream.json", "--rows", "rows.csv"])
    page, clusters = report(frame[:70], "--stream", "stream.json")
    assert set(clusters) == {0, 1}
    assert "of the map's 3" in page.inner_text(".figures")
    assert page.inner_text("#absent").endswith("no row in this batch: cluster 2.")


def test_the_page_says_that_a_border_in_noise_is_only_a_cut(report):
    noise = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["a", "b"])
    page, _ = report(noise, "--clusters", "2")
    assert "no gap between clusters 0 and 1" in page.inner_text("#borders")
    assert "Border without a gap" in page.inner_text("#heights")
