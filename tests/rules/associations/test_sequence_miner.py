from datetime import timedelta
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binom

import skswarm
from skswarm.rules import SequenceRuleMiner
from skswarm.rules.associations.sequences import miner
from skswarm.rules.associations.sequences.chance import OrderTest
from skswarm.rules.associations.sequences.counting import index_log
from skswarm.rules.associations.sequences.gaps import Gaps
from skswarm.rules.associations.sequences.log import read_log

PLANTED = "alarm -> reset => failure"
KINDS = ["alarm", "reset", "failure", *(f"e{n}" for n in range(27))]


def fit(X, **settings):
    return SequenceRuleMiner(**{"random_state": 0, "n_jobs": 1} | settings).fit(X)


def texts(X, **settings):
    return list(map(str, fit(X, **settings).rules_))


def planted(n_cases=400, length=20, seed=0):
    """An event every six hours. The rule's events also occur at random."""
    rng = np.random.default_rng(seed)
    events = rng.choice(KINDS, (n_cases, length))
    for case, block in product(range(n_cases), range(0, length, 20)):
        if rng.random() < 0.4:
            events[case, block + rng.integers(14) + np.array([0, 2, 5])] = KINDS[:3]
    hours = pd.to_timedelta(6 * np.tile(np.arange(length), n_cases), "h")
    cases = np.repeat(np.arange(n_cases), length)
    times = pd.Timestamp("2024-01-01") + hours
    return pd.DataFrame({"case": cases, "event": events.ravel(), "time": times})


def slow_counts(cases, antecedent, goal, min_gap=0, max_gap=np.inf, max_steps=np.inf):
    """Occasions, hits and supporting cases. A case is a sorted list of (time, event)."""
    occasions = hits = n_both = 0
    for case in cases:
        step = {t: n for n, t in enumerate(sorted({t for t, _ in case}))}

        def following(ends, event, case=case, step=step):
            return [
                t
                for t, e in case
                if e == event
                and any(
                    s < t and min_gap <= t - s <= max_gap and step[t] - step[s] <= max_steps
                    for s in ends
                )
            ]

        ends = [t for t, e in case if not antecedent or e == antecedent[0]]
        for event in antecedent[1:]:
            ends = following(ends, event)
        n_both, last = n_both + bool(following(ends, goal)), None
        for t in ends:
            if last is None or t - last >= max_gap or step[t] - step[last] >= max_steps:
                occasions, hits, last = occasions + 1, hits + bool(following([t], goal)), t
    return occasions, hits, n_both


@pytest.mark.parametrize(
    "gaps",
    [
        {},
        {"max_gap": 3},
        {"max_steps": 2},
        {"min_gap": 2},
        {"min_gap": 2, "max_gap": 5, "max_steps": 3},
    ],
)
def test_the_rules_are_the_best_of_a_brute_force_search(gaps):
    rng = np.random.default_rng(1)
    cases = [
        sorted(zip(rng.integers(14, size=n).tolist(), rng.choice([*"abc"], n), strict=True))
        for n in rng.integers(1, 13, 25)
    ]
    lefts = [left for n in range(4) for left in product("abc", repeat=n)]
    counts = {(a, c): slow_counts(cases, a, c, **gaps) for a in lefts for c in "abc"}
    expected = {}
    for (left, goal), (n, hits, n_both) in counts.items():
        rivals = [counts[s, goal] for k in range(len(left)) for s in combinations(left, k)]
        if left and n and all(hits * m > max(k, 0.5) * n for m, k, _ in rivals if 2 * m >= n):
            leverage = (hits - n * rivals[0][1] / rivals[0][0]) / len(cases)
            expected[left, goal] = n, hits, n_both, pytest.approx(leverage)
    rows = [(number, e, t) for number, case in enumerate(cases) for t, e in case]
    log = pd.DataFrame(rows, columns=["case", "event", "time"]).sample(frac=1, random_state=0)
    rules = fit(log, significance=None, max_overlap=1, max_rules=1000, **gaps).rules_
    found = {
        (r.antecedent, r.consequent): (r.n_occasions, r.n_hits, r.n_both, r.leverage) for r in rules
    }
    assert found == expected != {}
    assert rules.matches(log)[1].sum(axis=0).tolist() == [rule.n_both for rule in rules]


@pytest.mark.parametrize("gaps", [{}, {"max_gap": "1d"}, {"max_steps": 3}])
def test_a_planted_rule_is_found_and_no_noise(gaps):
    rules = fit(planted(1000), **gaps).rules_
    assert PLANTED in map(str, rules)
    assert all({*rule.antecedent, rule.consequent} <= set(KINDS[:3]) for rule in rules)


def test_an_inner_event_that_always_comes_is_no_filler():
    assert "a -> b => c" in texts([[*"abc"], [*"dbe"]] * 100, max_steps=1)


def test_one_long_case_is_evidence_enough():
    assert PLANTED in texts(planted(1, 8000).drop(columns="case"), max_gap="1d")


@pytest.mark.parametrize("gaps", [{}, {"max_steps": 2}])
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_cases_give_no_rule_whatever_their_lengths_and_events(seed, gaps):
    rng = np.random.default_rng(seed)
    # Each case has events of its own, so they go together, but in no order.
    cases = [rng.choice(12, n, p=rng.dirichlet([0.3] * 12)) for n in rng.choice([2, 8, 60], 500)]
    assert texts(cases, **gaps) == []
    assert len(texts(cases, significance=None, **gaps)) == 20


def test_an_outcome_that_merely_ends_cases_has_no_rule():
    rng = np.random.default_rng(0)
    cases = [[*rng.choice(KINDS, 10), rng.choice(["left", "stayed"])] for _ in range(2000)]
    assert texts(cases, consequent="left") == texts(cases, consequent="left", max_steps=3) == []


@pytest.mark.parametrize("n_in_order", [50, 60, 75, 90])
def test_the_order_test_bounds_the_sign_test(n_in_order):
    log = read_log([["a", "b"]] * n_in_order + [["b", "a"]] * (100 - n_in_order), (None,) * 3)
    gaps = Gaps("position")
    p_value = OrderTest(log, index_log(log, "ab", gaps), gaps).p_value([0, 1])
    exact = binom.sf(n_in_order - 1, 100, 0.5)
    assert exact <= p_value <= 3 * exact**0.6


def test_events_at_one_time_do_not_follow_one_another():
    others = [["c", "d"]] * 40
    assert texts([["a", "b"]] * 40 + others) == ["a => b", "c => d"]
    assert texts([[{"a", "b"}]] * 40 + others) == ["c => d"]


def test_a_gap_of_decimals_is_met_exactly():
    log = pd.DataFrame(
        {"case": np.arange(200) // 2, "event": [*"abcd"] * 50, "time": [0.1, 0.4] * 100}
    )
    assert len(texts(log, max_gap=0.3, min_gap=0.3)) == 2
    assert texts(log, max_gap=0.29) == []


def test_every_form_of_a_log_gives_one_result():
    log = planted()
    expected = fit(log, max_gap="1d").rules_.rules
    lists = log.groupby("case").event.agg(list)
    renamed = log.set_axis(["id", "what", "at"], axis=1).sample(frac=1, random_state=0)
    for X, settings in [
        (renamed, {"case": "id", "event": "what", "time": "at", "max_gap": timedelta(hours=24)}),
        (pl.from_pandas(log), {"max_gap": "1440 minutes", "n_jobs": 2}),
        (log.assign(time=log.time.astype(str)), {"max_gap": pd.Timedelta(days=1)}),
        (log.drop(columns="time"), {"max_steps": 4}),
        (lists, {"max_gap": 4}),
        (iter(lists.tolist()), {"max_steps": 4}),
    ]:
        assert fit(X, **settings).rules_.rules == expected


def test_limits_and_variety():
    cases = [["a", "b", "z"], ["b", "a", "z"], ["c", "d"], ["e"]] * 40
    assert texts(cases, consequent="z") == ["a => z"]
    assert texts(cases, consequent="z", max_overlap=1) == ["a => z", "b => z"]
    assert texts(cases, min_support=0.3) == ["a => z"]
    assert texts(planted(), min_confidence=0.7, max_steps=3, consequent="failure") == [PLANTED]


def test_a_large_log_is_searched_in_a_sample_and_counted_whole(monkeypatch):
    def figures():
        rule = next(r for r in fit(planted(1000), max_gap="1d").rules_ if str(r) == PLANTED)
        return rule.n_occasions, rule.n_hits, rule.support, rule.lift

    expected = figures()
    monkeypatch.setattr(miner, "MAX_SAMPLE_EVENTS", 10_000)
    assert figures() == expected


def test_the_rarest_kinds_are_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr(miner, "MAX_KINDS", 3)
    with pytest.warns(UserWarning, match="the 3 commonest of 30 kinds"):
        assert PLANTED in texts(planted(), max_gap="1d")


def test_the_frame_and_the_file(tmp_path):
    model = fit(log := planted(), max_gap=timedelta(days=1), consequent="failure")
    row = model.rules_.to_frame().iloc[list(map(str, model.rules_)).index(PLANTED)]
    assert (row.antecedents, row.consequents) == ({"alarm", "reset"}, {"failure"})
    assert row.sequence == ("alarm", "reset", "failure")
    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert loaded.rules_ == model.rules_ == loaded.fit(log).rules_


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"max_gap": 3}, "needs a unit"),
        ({}, {"max_gap": "3m"}, "such as 90s"),
        ({}, {"max_gap": "1h", "min_gap": "2h"}, "at least min_gap"),
        ({"time": 1}, {"max_gap": "1d"}, "number in their unit"),
        ({}, {"consequent": "failur"}, "Did you mean 'failure'"),
        ({}, {"event": "evnt"}, "Did you mean 'event'"),
        ({}, {"event": "case", "case": "case"}, "three columns"),
        ({"time": "soon"}, {}, "one is 'soon'"),
        ({"time": lambda log: log.time.mask(log.index == 6)}, {}, "row 7 has no 'time'"),
        ({"case": lambda log: log.case.mask(log.index % 20 > 0)}, {}, "row 2 has no 'case'"),
    ],
)
def test_bad_input_is_named(change, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(planted(10).assign(**change), **settings)


def test_stray_rows_are_left_out_with_a_warning():
    log = planted(20)
    with pytest.warns(UserWarning, match="Left out 1 of 400 rows, which have no 'case'"):
        assert fit(log.assign(case=log.case.mask(log.index == 3))).rules_.n_events == 399
    named = log.assign(case=np.where(log.case < 10, "NA", "NB"))
    assert fit(named).rules_.n_cases == 2


def test_a_column_that_may_be_the_case_is_pointed_out():
    with pytest.warns(UserWarning, match="one long case. If one of 'id' is the case"):
        assert fit(planted(5).rename(columns={"case": "id"})).rules_.n_cases == 1
