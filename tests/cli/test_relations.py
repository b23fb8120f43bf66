"""--dominance, --together and --apart."""

import shlex

import numpy as np
import pandas as pd
import pytest

import skswarm


@pytest.fixture
def jobs(run):
    """Temporary staff are the bad risks, the more so with debt."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"Job": rng.choice(["temp", "perm", "own"], 500), "debt": rng.random(500)})
    score = (X.Job == "temp") * (1 + 5 * (X.debt > 0.4)) - 2 + rng.logistic(size=500)
    X.assign(risk=np.where(score > 0, "bad", "good"), id=range(500)).to_csv("t.csv", index=False)
    return X


@pytest.mark.parametrize("command", ["rules", "scorecard"])
@pytest.mark.parametrize(("positive", "is_true"), [("bad", True), ("good", False)])
def test_dominance_refers_to_the_positive_class(run, jobs, command, positive, is_true):
    line = f"{command} t.csv --target risk --positive {positive} --set max_iter=2 -o m.json"
    said = run(line, "--dominance", "job = temp over job = perm").err
    assert f"--dominance refers to the probability of '{positive}'" in said
    assert ("Is the pair reversed?" in said) != is_true
    rules = skswarm.load("m.json").rules_
    temp, perm = (rules.predict_proba(jobs.assign(Job=job))[:, 0] for job in ("temp", "perm"))
    assert (temp >= perm).all() and (temp - perm).max() > 0.5 if is_true else (temp <= perm).all()


@pytest.mark.parametrize(
    ("option", "shares"),
    [("--together job,debt", True), ("--together debt", False), ("--apart job,debt,id", False)],
)
def test_columns_share_a_term_as_asked(run, jobs, option, shares):
    assert (" AND " in run(f"scorecard t.csv --target risk {option}").out) == shares


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dominance 'Job = temp, Job = perm'", "two conditions with OVER between them"),
        ("--dominance 'jab = temp OVER Job = perm'", "jab"),
        ("--dominance 'debt > 0.2 OVER debt > 0.5'", "can meet both"),
        ("--dominance 'debt > 0.5 OVER Job = own' --ignore debt", "--ignore"),
        ("--apart debt", "--apart takes 2 or more columns"),
        ("--apart debt,Job --method ant-miner", "--apart does not apply to --method ant-miner"),
        ("--together debt --set interaction_cst=pairwise", "conflicts with another option"),
    ],
)
def test_bad_options_are_refused(run, jobs, options, message):
    assert message in run("rules t.csv --target risk", *shlex.split(options), fails=True).err
