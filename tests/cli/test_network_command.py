import math
import sys

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.bayes import ACOB, ACOE

FIT = "network garden.csv -o model.json --set max_iter=2"


@pytest.fixture
def garden(tmp_path):
    """garden.csv: rain and hose wet the grass, whose height follows; the coin is apart."""
    rng = np.random.default_rng(0)
    rain, hose, coin = rng.random((3, 400)) < 0.4
    wet = (rain | hose) ^ (rng.random(400) < 0.05)
    frame = pd.DataFrame(
        {
            "rain": np.where(rain, "Some", "None"),
            "hose": np.where(hose, "True", "False"),
            "wet grass": np.where(wet, "wet", "NA"),
            "height": (10 * wet + rng.random(400)).round(2),
            "coin": coin.astype(int),
        }
    )
    frame.to_csv(tmp_path / "garden.csv", index=False)
    return frame


def fitted(run, options="", *more):
    run(f"{FIT} {options}", *more)
    return skswarm.load("model.json")


@pytest.mark.parametrize(("method", "cls"), [("acob", ACOB), ("ACO-E", ACOE)])
def test_the_command_gives_the_estimators_network(run, garden, method, cls):
    result = run(f"{FIT} --method {method} --scoring BIC --bins 3 --seed 5")
    model = skswarm.load("model.json")
    expected = cls(scoring="bic", n_bins=3, max_iter=2, random_state=5).fit(garden)
    assert type(model) is cls
    assert (model.strengths_, model.states_) == (expected.strengths_, expected.states_)
    assert (model.states_["rain"], model.states_["wet grass"]) == (("None", "Some"), ("NA", "wet"))
    assert result.out == run("show model.json").out
    assert "ended at its limit of 2 iterations" in result.err
    assert run("show model.json --format bif").out == expected.to_bif()
    assert run("show model.json --format dot").out == expected.to_dot()
    assert "must be text or bif or dot" in run("show model.json --format sql", fails=True).err


def test_a_default_run_converges_and_prints_its_confidence(run, garden):
    result = run("network garden.csv --ignore coin")
    assert "limit" not in result.err
    assert "BIC of regressions" in result.out
    assert "100%  undecided" in result.out
    assert "Bins, for the tables and queries only:" in result.out
    plain = run("network garden.csv --ignore height --scoring auto --resamples 0").out
    assert "(BDeu, equivalent" in plain
    assert "not resampled" in plain
    assert "Confidence" not in plain


def test_columns_without_edges_stay_and_identifiers_go(run, garden):
    garden.assign(town="Ely", who=[f"p{n}" for n in range(400)]).to_csv("garden.csv", index=False)
    result = run(f"{FIT} --forbid who,rain")
    model = skswarm.load("model.json")
    assert list(model.parents_) == [*garden, "town"]
    assert {"coin", "town"}.isdisjoint(end for edge in model.edges_ for end in edge)
    assert "coin" in result.out
    assert "Ignored 'who'" in result.err
    assert fitted(run, "--use who").states_["who"] == ("(other)",)
    assert ("who", "rain") in fitted(run, "--require who,rain").edges_


@pytest.mark.parametrize("method", ["acob", "acoe"])
def test_edges_are_required_and_forbidden(run, garden, method):
    options = f"--method {method} --require Coin,RAIN --forbid *,wet_grass --max-parents 1"
    model = fitted(run, options, "--forbid", "wet grass, height")
    assert model.parents_["rain"] == ("coin",)
    assert model.parents_["wet grass"] == ()
    assert ("wet grass", "height") not in model.edges_
    assert max(map(len, model.parents_.values())) == 1


def test_an_edge_can_name_any_column(run, garden):
    garden.set_axis(['a, "b"', "x -> y", "*", "-1", "0"], axis=1).to_csv("garden.csv", index=False)
    model = fitted(run, "--require -1,0 --forbid *,0", "--require", '"a, ""b""",x -> y')
    assert {('a, "b"', "x -> y"), ("-1", "0")} <= set(model.edges_)
    assert model.forbidden_edges == [("*", "0")]


def test_a_search_starts_from_edges_and_from_a_saved_network(run, garden):
    run("network garden.csv -o old.json --set max_iter=0 --require coin,rain")
    old = skswarm.load("old.json").edges_
    result = run(f"{FIT} --start old.json --ignore height --start-edge coin,hose")
    assert "Left out the edges of 'height'" in result.err
    kept = {edge for edge in old if "height" not in edge}
    assert set(skswarm.load("model.json").initial_edges) == {("coin", "hose"), *kept}


def test_a_search_that_stops_early_says_why_and_clears_its_bar(run, garden, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = run("network garden.csv --max-time 1e-9").err
    assert "Searching" in err
    assert "stopped at its time limit" in err.rpartition("Searching")[2]
    assert "max_iter" not in err


def test_the_report_and_the_picture_are_written(run, garden, tmp_path):
    run(f"{FIT} --report page.html --plot graph.PNG")
    assert "garden.csv" in (tmp_path / "page.html").read_text()
    assert (tmp_path / "graph.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--require rain,hose --require hose,rain", "required edges form a cycle: 'rain' -> "),
        ("--require rain,hoses", "--require: There is no column 'hoses'. Did you mean 'hose'?"),
        ("--require *,hose", "no column '*'"),
        ("--require rain", "takes PARENT,CHILD"),
        ("--forbid ,rain", "takes PARENT,CHILD"),
        ("--require rain,hose --forbid rain,*", "is forbidden"),
        ("--require rain,hose --ignore hose", "both --require and --ignore"),
        ("--require rain,hose --max-parents 0", "more parents"),
        ("--method acoe --scoring k2", "gives the graphs of one class different scores"),
        ("--method tabu", "no method 'tabu'"),
        ("--bins 3 --set n_bins=5", "conflicts with --bins"),
        ("--bins 1", "n_bins"),
        ("--max-time nan", "max_time"),
        ("--set required_edges=3", "(parent, child) pairs"),
        ("--start garden.csv", "not a scikit-swarm model file"),
        ("--plot graph.txt", ".png"),
    ],
)
def test_a_mistake_gives_one_message(run, garden, tmp_path, options, message):
    result = run(f"{FIT} {options}", fails=True)
    [error] = [line for line in result.err.splitlines() if not line.startswith("Note: ")]
    assert message in error
    assert not result.out
    assert not (tmp_path / "model.json").exists()


@pytest.fixture
def pair(run, tmp_path):
    """Rain is a parent of wet, and the coin is apart."""
    rows = ["y,y"] * 6 + ["y,n"] * 2 + ["n,y"] * 2 + ["n,n"] * 10
    text = "".join(f"{row},{number % 2}\n" for number, row in enumerate(rows))
    (tmp_path / "pair.csv").write_text("rain,wet,coin\n" + text)
    run("network pair.csv -o model.json --require rain,wet --set max_iter=1")


def test_each_row_gets_its_log_likelihood(run, pair, tmp_path):
    (tmp_path / "new.csv").write_text("Coin;id;WET;rain\n1.0;007;n;y\n")
    [row] = run("predict model.json new.csv --keep id").rows
    assert list(row) == ["id", "log_likelihood", "outlier_score"]
    assert row["id"] == "007"
    assert float(row["log_likelihood"]) == pytest.approx(math.log(8.5 / 21 * 2.25 / 8.5 * 0.5))


def test_the_outlier_scores_are_those_of_python(run, pair, tmp_path):
    rows = run("predict model.json pair.csv").rows
    scores = skswarm.load(tmp_path / "model.json").outlier_scores(
        pd.read_csv(tmp_path / "pair.csv")
    )
    assert np.ptp(scores) > 0.5
    assert [float(row["outlier_score"]) for row in rows] == pytest.approx(scores, abs=1e-3)


def test_a_blank_is_summed_out(run, pair, tmp_path):
    (tmp_path / "new.csv").write_text("rain,wet,coin\n,y,\n")
    [row] = run("predict model.json new.csv").rows
    assert float(row["log_likelihood"]) == pytest.approx(math.log((6.25 + 2.25) / 21))


def test_a_column_is_predicted_from_those_that_it_depends_on(run, pair, tmp_path):
    (tmp_path / "new.csv").write_text("wet,rain\ny,unknown\nn,\n")
    rows = run("predict model.json new.csv --target Rain --keep rain").rows
    assert list(rows[0]) == ["rain", "prediction", "probability_n", "probability_y"]
    assert [(row["rain"], row["prediction"]) for row in rows] == [("unknown", "y"), ("", "n")]
    assert float(rows[0]["probability_y"]) == pytest.approx(6.25 / (6.25 + 2.25))
    alone = run("predict model.json new.csv --target coin").rows
    assert [float(row["probability_1"]) for row in alone] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("rain,wet,coin\ny,y,0\ny,damp,0", "", "'wet' has the state 'damp' in data row 2"),
        ("rain,wet\ny,y", "", "no column 'coin'"),
        ("rain,wet\ny,y", "--target fog", "no column 'fog' in the network"),
        ("rain,prediction\ny,y", "--target wet --keep prediction", "has its own 'prediction'"),
    ],
)
def test_a_row_that_cannot_be_judged_gives_one_message(run, pair, tmp_path, text, options, message):
    (tmp_path / "new.csv").write_text(text + "\n")
    [error] = run(f"predict model.json new.csv {options}", fails=True).err.splitlines()
    assert message in error


def test_rules_are_no_network(run, loans):
    run("rules loans.csv --target risk --score expert.txt -o rules.json")
    assert "for a network" in run("predict rules.json loans.csv --target job", fails=True).err
    assert "holds rules" in run("show rules.json --format bif", fails=True).err
    assert "holds no network" in run("network loans.csv --start rules.json", fails=True).err
