import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.cluster import PSOClustering
from skswarm.models import SwarmFeatureSelector, SwarmMLPClassifier
from skswarm.rules import SwarmRuleClassifier


@pytest.fixture
def saved(run, loans):
    run("rules loans.csv --target risk --score expert.txt -o model.json")


def test_predictions_equal_those_of_an_estimator_saved_from_python(run, loans):
    X = loans.drop(columns="risk")
    model = SwarmRuleClassifier(random_state=0).fit(X, loans.risk)
    skswarm.save(model, "model.json")
    assert run("predict model.json loans.csv -o out.csv").out == ""
    out = pd.read_csv("out.csv")
    assert list(out) == ["prediction", "probability_bad", "probability_good", "rule"]
    assert out.prediction.tolist() == model.predict(X).tolist()
    assert out.rule.tolist() == model.apply(X).tolist()
    np.testing.assert_allclose(out.iloc[:, 1:3], model.predict_proba(X))
    assert run("show model.json").out == f"{model.rules_}\n"


def test_matches_columns_by_name_and_keeps_cells_as_typed(run, saved):
    Path("new.csv").write_text("job,id,extra,Debt\ncook,007,x,90.50\ntemp,008,y,\npilot,009,z,3\n")
    result = run("predict model.json new.csv --keep id --keep Debt")
    assert [(r["id"], r["Debt"], r["prediction"], r["rule"]) for r in result.rows] == [
        ("007", "90.50", "bad", "0"),
        ("008", "", "bad", "1"),
        ("009", "3", "good", "2"),
    ]
    assert "1 row: 'pilot'" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.json narrow.csv", "'job'"),
        ("predict model.json loans.csv --keep agee", "Did you mean 'age'?"),
        ("predict model.json loans.csv --keep rule", "its own 'rule'"),
        ("predict model.json loans.csv -o model.json", "also an input"),
        ("predict cut.json loans.csv", "damaged"),
        ("show loans.csv", "not a scikit-swarm model"),
        ("show absent.json", "absent.json: No such file"),
    ],
)
def test_mistakes(run, saved, line, message):
    Path("narrow.csv").write_text("debt,age\n1,2\n")
    Path("cut.json").write_text(Path("model.json").read_text()[:200])
    assert message in run(line, fails=True).err


def test_shown_sql_and_python_give_the_written_rules(run, loans, saved):
    expected = np.where((loans.debt > 80) | (loans.job == "temp"), "bad", "good").tolist()
    database = sqlite3.connect(":memory:")
    loans.to_sql("loans", database)
    query = f"SELECT {run('show model.json --format sql').out} FROM loans"
    assert [label for (label,) in database.execute(query)] == expected
    program = {}
    exec(run("show model.json --format python").out, program)
    assert [program["predict"](row) for row in loans.to_dict("records")] == expected


def test_predicts_with_a_network_and_a_clusterer(run, loans):
    X = loans.drop(columns="risk")
    network = SwarmMLPClassifier(alpha=1, max_iter=3, random_state=0).fit(X, loans.risk)
    skswarm.save(network, "network.json")
    out = pd.DataFrame(run("predict network.json loans.csv --keep age").rows)
    assert list(out) == ["age", "prediction", "probability_bad", "probability_good"]
    assert out.prediction.tolist() == network.predict(X).tolist()
    np.testing.assert_allclose(out.iloc[:, 2:].astype(float), network.predict_proba(X))
    assert "SwarmMLPClassifier, which has no text" in run("show network.json", fails=True).err

    skswarm.save(clusterer := PSOClustering(3, random_state=0).fit(X), "clusters.json")
    rows = run("predict clusters.json loans.csv").rows
    assert rows == [{"cluster": str(label)} for label in clusterer.labels_]

    skswarm.save(SwarmFeatureSelector(max_iter=1).fit(X, loans.risk), "selector.json")
    assert "predicts nothing" in run("predict selector.json loans.csv", fails=True).err


@pytest.mark.parametrize("n_rows", [2, 300])
@pytest.mark.parametrize("groups", ["loan,person,person,outcome", "loan,work,life,outcome"])
def test_names_below_a_row_of_groups_are_pointed_out(run, loans, tmp_path, groups, n_rows):
    run("rules loans.csv --target risk --score expert.txt -o model.json")
    (tmp_path / "new.csv").write_text(f"{groups}\n{loans[:n_rows].to_csv(index=False)}")
    assert "--header-row 2" in run("predict model.json new.csv", fails=True).err
    assert "--header-row 2" in run("rules new.csv --target risk", fails=True).err
    assert len(run("predict model.json new.csv --header-row 2").rows) == n_rows
