"""Columns that may, and may not, share a rule."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from skswarm.core.data.table import Column
from skswarm.rules import (
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.interactions import Interactions

CLASSIFIERS = SwarmRuleClassifier, SwarmScorecardClassifier
LEARNERS = *CLASSIFIERS, SwarmRuleRegressor, SwarmScorecardRegressor
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.random((1200, 6)).round(2), columns=list("abcdef"))
HIGH = X > 0.4
Y = 5.0 * (HIGH.a & HIGH.b & HIGH.c) + 5.0 * (HIGH.d & HIGH.e) + RNG.logistic(size=len(X))


def shared(learner, **given):
    """The sets of columns of the rules of every model of a fit."""
    model = learner(**given, max_iter=8, n_resamples=2, random_state=0, n_jobs=1)
    model.fit(X, Y > 2.5 if learner in CLASSIFIERS else Y)
    models = model.rules_, *getattr(model, "alternatives_", ()), *getattr(model, "rules_path_", ())
    return {frozenset(c.column.name for c in rule.conditions) for each in models for rule in each}


@pytest.mark.parametrize("learner", LEARNERS)
def test_hard_constraints_hold_and_leave_the_allowed_interactions(learner):
    assert {*"abc"} in shared(learner)
    found = shared(learner, interaction_cst=[["a", 1], ("b", "c")])
    assert all(any(used <= {*group} for group in ("ab", "bc", "def")) for used in found)
    assert {*"de"} in found
    found = shared(learner, forbidden_interactions=[["d", "e", "f"]])
    assert all(len(used & {*"def"}) <= 1 for used in found)
    assert any(used >= {*"abc"} for used in found)
    assert max(map(len, shared(learner, interaction_cst="pairwise"))) == 2
    assert max(map(len, shared(learner, interaction_cst="no_interactions"))) == 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_soft_constraint_yields_to_strong_evidence(learner):
    # A longer list could say the same by its order alone.
    short = {"max_rules": 3} if hasattr(learner, "max_rules") else {}
    assert {*"de"} in shared(learner, interaction_cst=[["e"]], interaction_mode="soft", **short)


def test_a_soft_constraint_holds_against_weak_evidence():
    y = 1.3 * (HIGH.d & HIGH.e) + np.random.default_rng(1).logistic(size=len(X))
    model = SwarmScorecardRegressor(interaction_mode="soft", n_resamples=0, random_state=0)
    assert "AND" in str(model.fit(X, y).rules_)
    assert "AND" not in str(model.set_params(interaction_cst="no_interactions").fit(X, y).rules_)


@pytest.mark.parametrize("given", ["pairwise", "no_interactions", [{0, 1}], [[0, 1], (1, 2, 3)]])
def test_the_groups_mean_what_they_do_in_scikit_learn(given):
    theirs = HistGradientBoostingRegressor(interaction_cst=given)._check_interaction_cst(6)
    parameters = SimpleNamespace(interaction_cst=given, interaction_mode="hard")
    ours = Interactions.of(parameters, [Column(name, "numeric") for name in X])
    for size in 1, 2, 3:
        for used in itertools.combinations(range(6), size):
            assert ours.allows(X.columns[[*used]]) == any({*used} <= group for group in theirs)


def test_a_formula_is_no_way_round():
    given = {"derived_columns": {"twice": "d + d"}, "derived_mode": "hard"}
    assert {"twice", "e"} in shared(SwarmScorecardRegressor, **given, interaction_cst=[[*"de"]])
    for barred in {"forbidden_interactions": [[*"de"]]}, {"interaction_cst": [["d"]]}:
        found = shared(SwarmScorecardRegressor, **given, **barred)
        assert not any(used >= {"twice", "e"} for used in found)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"interaction_cst": "triples"}, "or be 'pairwise' or 'no_interactions'"),
        ({"forbidden_interactions": ["a", "b"]}, "must list groups of columns"),
        ({"interaction_cst": [["a", "z"]]}, "unknown column 'z'"),
        ({"interaction_cst": [[0, 6]]}, "names column 6, but there are 6"),
        ({"interaction_mode": "firm"}, "interaction_mode"),
        ({"interaction_cst": [["a"]], "initial_rules": "a > 0 AND b > 0"}, "may not share a rule"),
    ],
)
def test_bad_constraints_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        shared(SwarmScorecardRegressor, **given)
