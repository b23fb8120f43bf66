from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.metrics import r2_score

import skswarm
from skswarm import rules
from skswarm.cli.rules.command import METHODS
from skswarm.cli.shared.arguments.methods import find_method
from skswarm.kinds import methods
from skswarm.rules import parts

RULES = "rules loans.csv --target risk --jobs 1"


def test_every_learner_is_a_method_and_is_listed(run):
    learners = {name for name in rules.__all__ if hasattr(getattr(rules, name), "fit")}
    assert {
        kind.name for kind in (*METHODS.values(), *methods("scorecard").values())
    } == learners - {"AssociationRuleMiner", "CollectiveClassifier", "SequenceRuleMiner"}
    listed = run("rules --help").out.partition("Methods:")[2].strip(". \n").split(",")
    assert list(map(str.strip, listed)) == list(METHODS)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_learns_saves_predicts_and_shows(run, loans, method):
    cls = getattr(rules, METHODS[method].name)
    budget = {name: 5 for name in ("n_ants", "max_iter") if hasattr(cls(), name)}
    options = "".join(f" --set {name}={value}" for name, value in budget.items())
    if numeric := is_regressor(cls()):
        loans["risk"] = loans.debt * (loans.risk == "bad")
        loans.to_csv("loans.csv", index=False)
    out = run(f"{RULES} --method {method} --test loans.csv -o model.json{options}").out

    model = skswarm.load("model.json")
    assert type(model) is cls
    assert budget.items() <= model.get_params().items()
    assert out.startswith(run("show model.json").out)
    predicted = [row["prediction"] for row in run("predict model.json loans.csv").rows]
    if numeric:
        predicted = list(map(float, predicted))
        assert f"# R2: {r2_score(loans.risk, predicted):.3f}" in out
    else:
        assert f"# Accuracy: {np.mean(loans.risk == predicted):.1%}" in out
    assert predicted == model.predict(loans.drop(columns="risk")).tolist()


@pytest.mark.parametrize(
    ("typed", "method"),
    [("cAntMinerPB", "cant-miner-pb"), ("ANT_MINER2", "ant-miner2"), ("Swarm", "swarm")],
)
def test_other_spellings(typed, method):
    assert find_method(typed, METHODS) == method


def test_parts_and_learners_can_be_set(run, loans):
    inner = "RuleMiner(quality=MEstimate(m=5), search=AntColony(n_ants=5, max_iter=3))"
    err = run(f"{RULES} --method hehrs -o model.json --set", f"estimator={inner}").err
    assert "form no hierarchy" in err
    loaded = skswarm.load("model.json").estimator
    assert loaded.quality == parts.MEstimate(m=5)
    assert loaded.search == parts.AntColony(n_ants=5, max_iter=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method ant-miner --monotone debt=+1", "--monotone does not apply to --method ant-m"),
        ("--method hehrs --start expert.txt", "--start does not apply"),
        ("--method cant-miner --fixed expert.txt", "only to swarm"),
        ("--method cant-miner --score expert.txt", "takes no --method"),
        ("--method cant-miner --set complexity=2", "no parameter 'complexity'"),
        ("--method forest", "Choose from swarm, ant-miner, "),
        ("--method rule-miner --set quality=Path('x')", "no part or rule learner 'Path'"),
        ("--method rule-miner --set quality=MEstimate(m=len('a'))", "no part or rule learner"),
        ("--method rule-miner --set quality=MEstimate(k=1)", "Cannot make"),
        ("--method rule-miner --set quality=NoPruner()", "quality"),
    ],
)
def test_a_mistake_gets_one_message(run, loans, options, message):
    err = run(f"{RULES} {options}", fails=True).err
    assert message in err
    assert len(err.splitlines()) == 1


@pytest.mark.parametrize("method", ["cant-miner-pb --set ordered=False"])
def test_a_printed_set_or_tree_scores_the_same(run, loans, method):
    learned = run(f"{RULES} --test loans.csv --method {method} --set max_iter=5")
    Path("rules.txt").write_text(learned.out)
    assert run(f"{RULES} --score rules.txt").figure("Accuracy") == learned.figure("Accuracy")


@pytest.mark.parametrize("method", ["fuzzy-ant-miner", "hehrs"])
def test_rules_that_text_cannot_carry_are_refused(run, loans, method):
    Path("rules.txt").write_text(run(f"{RULES} --test loans.csv --method {method}").out)
    assert "cannot be read from text" in run(f"{RULES} --score rules.txt", fails=True).err


def test_a_hierarchy_of_numbers_is_read_as_text_and_scored(run):
    classes = np.repeat(["1.1", "1.10", "2.1"], 40)
    pd.DataFrame({"kind": np.repeat(list("abc"), 40), "ec": classes}).to_csv("a.csv", index=False)
    Path("b.csv").write_text("kind,ec\na,1.1\nb,1.1\nc,1.1\nc,2.1\n")
    result = run("rules a.csv --target ec --method hehrs --set hierarchy=. --test b.csv")
    # Of two nodes a row, 2 + 1 + 0 + 2 are right.
    assert (result.figure("Accuracy"), result.figure("Hierarchical F-measure")) == (50, 62.5)
