import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm

OLDER = Path(__file__).parents[1] / "io" / "saved_models" / "swarm_map_1.json"


@pytest.fixture
def shops(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 5)).round(2), columns=[*"abcd", "<i>idle"])
    frame.iloc[:40, :4] += 8
    frame.iloc[6, 4] = 50
    frame.round(2).to_csv(tmp_path / "shops.csv", index=False)
    return frame


def test_the_scores_reach_the_rows_the_printout_and_the_page(run, shops):
    result = run("map shops.csv -o map.json --report map.html")
    rows, model = pd.read_csv(io.StringIO(result.out)), skswarm.load("map.json")
    assert list(rows)[3:] == ["cluster_confidence", "outlier_score", "outlier_columns"]
    np.testing.assert_allclose(rows.outlier_score, model.outlier_scores_, atol=1e-3)
    np.testing.assert_allclose(rows.cluster_confidence, model.probabilities_, atol=1e-3)
    assert (rows.outlier_score.argmax(), rows.outlier_columns[6]) == (6, "<i>idle")
    assert "Every cluster comes back" in result.err
    assert run("predict map.json shops.csv").out == result.out
    shown = run("show map.json").out
    assert "40 rows (44.4%), stability 1.00, mean confidence 1.00" in shown
    assert f"Row 7: {model.outlier_scores_[6]:.3g}, by '<i>idle'" in shown
    assert "&lt;i&gt;idle is <b>50</b>" in Path("map.html").read_text()


def test_an_older_map_says_that_it_has_no_scores(run):
    assert "no confidence, stability or outlier scores" in run(f"show {OLDER}").out
