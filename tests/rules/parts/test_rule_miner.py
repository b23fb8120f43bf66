"""Putting parts together, a user's own functions, and the presets of the Ant-Miner line."""

import math
import pickle
from functools import partial

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from skswarm.optimize import MaxMin
from skswarm.rules import AntMiner, AntMiner2, AntMiner3, CAntMiner, CAntMinerPB, RuleMiner, parts
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.parts.protocol import RuleSearch

PRESETS = [
    AntMiner(),
    AntMiner2(),
    AntMiner3(),
    CAntMiner(),
    CAntMiner(cuts="entropy", version=1),
    CAntMinerPB(max_iter=40),
    CAntMinerPB(max_iter=40, ordered=False),
]


def outcome(model, X, y):
    model = clone(model).set_params(random_state=0).fit(X, y)
    return model.rules_, model.history_.round(12).tolist()


@pytest.mark.parametrize("preset", PRESETS, ids=repr)
def test_a_preset_learns_a_plain_rule_and_is_its_miner(mixed_table, preset):
    X, unseen = mixed_table(0, 300)[0], mixed_table(1)[0]
    y = np.where(X["a"] > 17, "high", "low")
    rules, history = outcome(preset, X, y)
    assert rules.n_conditions <= 2
    assert np.array_equal(rules.predict(unseen), np.where(unseen["a"] > 17, "high", "low"))
    assert outcome(preset.to_miner(), X, y) == (rules, history)


@pytest.mark.parametrize("preset", PRESETS, ids=repr)
def test_the_order_of_the_rows_does_not_matter(mixed_table, preset):
    X, y = mixed_table(0)
    assert outcome(preset, X[::-1], y[::-1]) == outcome(preset, X, y)


@pytest.mark.parametrize("preset", [AntMiner(), CAntMiner(), CAntMinerPB(max_iter=3)], ids=repr)
def test_one_seed_gives_one_result_on_any_number_of_threads(mixed_table, preset):
    X, y = mixed_table(0, 26_000)  # enough for threads
    first, second = (outcome(clone(preset).set_params(n_jobs=n), X, y) for n in (1, 2))
    assert first == second


def test_another_seed_gives_another_search(mixed_table):
    first, second = (AntMiner(random_state=s).fit(*mixed_table(0)).history_ for s in (0, 1))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    "strategy",
    [
        parts.SequentialCovering(),
        parts.SequentialCovering("largest"),
        parts.SequentialCovering("minority"),
        parts.PerClass(),
        parts.PerClass(ordered=False),
        parts.WholeList(),
        parts.WholeList(ordered=False),
    ],
    ids=repr,
)
def test_a_strategy_keeps_the_limits(mixed_table, strategy):
    X, y = mixed_table(0, 400)
    limits = {"max_rules": 4, "max_rule_length": 2, "min_samples_rule": 25}
    search = parts.AntColony(10, 20)
    model = RuleMiner(strategy=strategy, search=search, quality=parts.Laplace(), random_state=0)
    rules = model.set_params(**limits).fit(X, y).rules_
    assert len(rules) == 4
    assert isinstance(rules, RuleSet) != getattr(strategy, "ordered", True)
    assert model.pheromone_.sum(axis=1) == pytest.approx([1, 1, 1])
    for rule in rules[:-1]:
        assert len({condition.column for condition in rule.conditions}) <= 2
        assert np.all([c.holds(model._table(X)) for c in rule.conditions], axis=0).sum() >= 25


@pytest.mark.parametrize(
    ("strategy", "most", "classes"),
    [
        (parts.SequentialCovering("largest"), 0, "abcd"),
        (parts.SequentialCovering("largest"), 35, "abc"),
        (parts.SequentialCovering("largest"), 0.65, "ab"),
        (parts.SequentialCovering("minority"), 0, "bcda"),
    ],
)
def test_what_sequential_covering_predicts_and_leaves(strategy, most, classes):
    y = np.repeat([*"abcd"], [40, 30, 20, 12])
    miner = RuleMiner(strategy=strategy, quality=parts.Laplace(), stopping=parts.Uncovered(most))
    X = pd.DataFrame({"x": y})
    deciding = miner.set_params(random_state=0).fit(X, y).apply(X)
    predicted = dict(sorted(zip(deciding, miner.predict(X), strict=True)))
    assert "".join(predicted.values()) == classes


def sensitivity_specificity(tp, fp, fn, tn):
    return tp / (tp + fn) * tn / (fp + tn)


def density(counts, label):
    return counts[label] / counts.sum()


def test_a_user_s_functions_do_as_the_parts_that_they_copy(mixed_table):
    X, y = mixed_table(0)
    own = RuleMiner(quality=sensitivity_specificity, heuristic=density)
    expected = outcome(RuleMiner(heuristic=parts.DensityHeuristic()), X, y)
    assert outcome(own, X, y) == expected
    assert outcome(pickle.loads(pickle.dumps(own)), X, y) == expected
    assert outcome(own.set_params(quality=parts.Laplace()), X, y) != expected


def test_a_function_may_be_compiled_already_and_may_divide_by_zero(mixed_table):
    quality = numba.njit(lambda tp, fp, fn, tn: math.sqrt(tp) / (fp - fp))
    assert not RuleMiner(quality=quality, max_rules=2).fit(*mixed_table(0)).history_.any()


def test_a_function_follows_the_variables_that_it_reads(mixed_table):
    level = 0.25
    miner = RuleMiner(quality=lambda tp, fp, fn, tn: level, max_rules=2)
    assert miner.fit(*mixed_table(0)).history_[-1] == 0.25
    level = 0.5
    assert miner.fit(*mixed_table(0)).history_[-1] == 0.5


def test_a_function_that_fails_in_the_search_is_reported(mixed_table, capfd):
    def third_class(counts, label):
        return counts[2]

    miner = RuleMiner(heuristic=third_class)
    with pytest.raises(ValueError, match="third_class raised an exception"):
        miner.fit(*mixed_table(0, n_classes=2))
    assert not capfd.readouterr().err
    assert len(miner.fit(*mixed_table(0, n_classes=3)).rules_) > 1


class OneRuleAtATime(RuleSearch):
    unused = ("graph", "heuristic", "pheromone")

    def start(self, run):
        raise AssertionError("work has started")


class Validating(parts.Uncovered):
    def hold_out(self, run):
        raise AssertionError("work has started")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"quality": lambda tp, fp, fn, tn: pd.Series([tp]).sum()}, "cannot compile <lambda>"),
        ({"quality": lambda tp, fp, fn, tn: (tp, fp)}, "returns one number"),
        ({"quality": lambda tp, fp: tp}, r"must take \(tp, fp, fn, tn\)"),
        ({"quality": partial(sensitivity_specificity)}, "plain def or lambda"),
        ({"heuristic": sensitivity_specificity}, r"must take \(counts, label\)"),
        ({"quality": parts.Laplace}, "quality must be a function or a quality measure"),
        ({"quality": "laplace"}, "quality must be"),
        ({"pruner": parts.GreedyPruner("laplace")}, "quality must be"),
        ({"pruner": parts.Laplace()}, "pruner must be a pruner"),
        ({"discretizer": parts.FineBins()}, "TermGraph does not fit FineBins"),
        (
            {"graph": parts.TermGraph(measures=(parts.Laplace(),)), "pruner": parts.NoPruner()},
            "TermGraph does not fit NoPruner",
        ),
        ({"search": OneRuleAtATime(), "pheromone": MaxMin()}, "no use for a pheromone"),
        ({"search": OneRuleAtATime(), "strategy": parts.WholeList()}, "one rule at a time"),
        ({"strategy": parts.PerClass(), "stopping": Validating()}, "only sequential covering"),
    ],
)
def test_parts_that_do_not_fit_are_refused_before_the_data_is_read(arguments, message):
    with pytest.raises(ValueError, match=message):
        RuleMiner(**arguments).fit(None, None)


@pytest.mark.parametrize(
    ("part", "setting"),
    [
        (parts.AntColony, {"n_ants": 0}),
        (parts.TermGraph, {"pheromone_on": "paths"}),
        (parts.TermGraph, {"measures": (1,)}),
        (parts.MEstimate, {"m": -1}),
        (parts.EqualWidth, {"n_bins": 1}),
        (parts.Uncovered, {"most": math.nan}),
    ],
)
def test_a_part_names_its_bad_setting(part, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        part(**setting)
