from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.rules import SwarmRuleRegressor, ValueList
from skswarm.rules.model.conditions import format_conditions
from skswarm.rules.swarm.lists.numbers import shrinking

KINDS = ["constant", "linear"]
both = pytest.mark.parametrize("consequent", KINDS)


def fit(X, y, sample_weight=None, **parameters):
    parameters = {"random_state": 0, "n_jobs": 1, "max_iter": 8, **parameters}
    return SwarmRuleRegressor(**parameters).fit(X, y, sample_weight)


def people(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "hours": rng.integers(0, 60, n_rows),
            "job": rng.choice(["clerk", "cook", "pilot"], n_rows),
            "luck": rng.normal(size=n_rows).round(2),
        }
    )


def noise(n_rows, scale=1.0):
    return np.random.default_rng(1).normal(0, scale, n_rows)


@pytest.fixture(scope="module")
def friedman():
    return make_friedman1(400, n_features=6, noise=0.5, random_state=0)


@parametrize_with_checks([SwarmRuleRegressor(consequent=k, max_iter=3, n_ants=2) for k in KINDS])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_planted_constants_are_found_exactly():
    X = people()
    y = np.select([(X.job == "pilot") & (X.age > 40), X.hours <= 20], [95.5, 12], 40)
    rules = fit(X, y).rules_
    assert [(format_conditions(r.conditions), r.consequent.intercept) for r in rules[:-1]] == [
        ("age > 40 AND job = pilot", 95.5),
        ("hours <= 20", 12),
    ]
    assert rules[-1].consequent.intercept == 40


def test_planted_formulas_are_found_exactly():
    X = people()
    y = np.where(X.job == "cook", 100 + 2.5 * X.hours, 300 - 4 * X.age + 0.5 * X.hours)
    found = {
        (
            rule.consequent.intercept,
            *((t.column.name, t.coefficient) for t in rule.consequent.terms),
        )
        for rule in fit(X, y, consequent="linear").rules_
    }
    assert found == {(100, ("hours", 2.5)), (300, ("age", -4), ("hours", 0.5))}


@both
def test_noise_gives_no_rule(consequent):
    sizes = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = rng.standard_t(3, 300) if seed % 2 else rng.normal(size=300)
        rules = fit(people(300, seed + 100), y, consequent=consequent).rules_
        sizes.append(rules.n_conditions + rules.n_terms)
    assert sizes.count(0) >= 9


@both
def test_one_seed_gives_one_model_at_any_n_jobs(consequent, friedman):
    one, three = (fit(*friedman, consequent=consequent, n_jobs=n) for n in (1, 3))
    assert one.rules_ == three.rules_
    assert one.history_.tolist() == three.history_.tolist()


@both
def test_numbers_are_short_and_cost_no_accuracy(consequent, friedman, monkeypatch):
    monkeypatch.setattr(shrinking, "_PRIOR_ROWS", 0.0)  # which gives up training error by design
    X, y = friedman
    model = fit(X, y, consequent=consequent)
    deciding, least = model.apply(X), 0.0
    for number, rule in enumerate(model.rules_):
        then, rows = rule.consequent, deciding == number
        numbers = [then.intercept, *(t.coefficient for t in then.terms), *(then.bounds or ())]
        assert all(float(f"{value:.4g}") == value for value in numbers)
        columns = [int(term.column.name[1:]) for term in then.terms]
        design = np.column_stack([np.ones(rows.sum()), X[rows][:, columns]])
        least += np.linalg.lstsq(design, y[rows])[1][0]
    assert np.sum((model.predict(X) - y) ** 2) < 1.03 * least
    assert ValueList.parse(str(model.rules_)).predict(X).tolist() == model.predict(X).tolist()


def test_a_formula_does_not_run_far_past_its_targets():
    X = people()
    model = fit(X, 10 + 2 * X.hours + noise(600), consequent="linear")
    low, high = model.predict(X[:2].assign(hours=[-1e6, 1e6]))
    assert 0 <= low < 10
    assert 128 < high < 135


def test_a_missing_cell_counts_as_the_mean_in_a_formula():
    X = people().astype({"hours": float})
    y = 2 * X.hours + noise(600)
    X.loc[::7, "hours"] = np.nan
    model = fit(X, y, consequent="linear", max_conditions=0)
    assert model.predict(X[:1])[0] == pytest.approx(y.mean(), abs=3)
    assert model.score(X.dropna(), y[X.hours.notna()]) > 0.99


@both
@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_units_do_not_matter(consequent, scale, friedman):
    X, y = friedman
    plain = fit(X, y, consequent=consequent).score(X, y)
    scaled = fit(X * scale, y * scale, consequent=consequent)
    assert scaled.score(X * scale, y * scale) == pytest.approx(plain, abs=0.05)


@both
def test_nothing_to_search_gives_the_default_rule(consequent):
    X = people(50)
    flat = fit(X, np.full(50, 0.123456789), consequent=consequent)
    assert (flat.predict(X[:1]).tolist(), flat.stop_reason_) == ([0.123456789], "converged")
    blind = fit(X, X.age, consequent=consequent, forbidden_columns=list(X))
    assert blind.predict(X) == pytest.approx(np.full(50, X.age.mean()), abs=1)


@both
def test_limits_hold(consequent, friedman):
    def rules(**limits):
        return fit(*friedman, consequent=consequent, complexity=3, **limits).rules_

    assert len(rules(max_rules=3)) == 3
    assert rules(max_conditions=4).n_conditions == 4
    assert max(len(rule.conditions) for rule in rules(max_rule_length=1)) == 1
    assert min(rule.consequent.coverage for rule in rules(min_samples_rule=0.2)) >= 80
    assert max(len(r.consequent.terms) for r in rules(max_terms=2)) == 2 * (consequent == "linear")
    frugal = fit(*friedman, consequent=consequent, complexity=0.3).rules_
    assert rules().n_conditions > frugal.n_conditions


@both
def test_uneven_weights_decide_whose_values_count(consequent):
    X = pd.concat([people(300)] * 2)
    y = np.where(X.age > 50, 10.0, 0) * np.repeat([1, -1], 300)
    model = fit(X, y, np.repeat([0.9, 0.1], 300), consequent=consequent)
    assert model.predict(X[:2].assign(age=[30, 70])) == pytest.approx([0, 8], abs=0.3)


@both
def test_a_table_of_several_blocks_is_fitted_on_all_its_rows(consequent):
    X = people(70_000)
    y = np.where(X.age > 60, 5.0, 0) + noise(70_000)
    rules = fit(X, y, consequent=consequent, max_iter=2, n_ants=2).rules_
    assert format_conditions(rules[0].conditions) in ("age > 60", "age <= 60")
    assert sorted(r.consequent.intercept for r in rules) == pytest.approx([0, 5], abs=0.03)


def test_a_wide_table_keeps_the_columns_that_matter():
    X = np.random.default_rng(0).normal(size=(300, 60))
    [rule] = fit(X, 3 * X[:, 41] - 2 * X[:, 59], consequent="linear").rules_
    assert {t.column.name: t.coefficient for t in rule.consequent.terms} == {"x41": 3, "x59": -2}


def steps_along_age(model):
    """The change in the prediction with each year of age, for many kinds of people."""
    grid = product(range(0, 60, 3), ["clerk", "cook", "pilot"], [-2, 0, 2], range(0, 100))
    X = pd.DataFrame(grid, columns=["hours", "job", "luck", "age"])[list(people(1))]
    return np.diff(model.predict(X).reshape(-1, 100))


class TestKnowledge:
    X = people()
    y = X.age - 30 * X.age.between(45, 55) + X.hours * (X.job == "cook") + noise(600)

    @both
    @pytest.mark.parametrize("sign", [1, -1])
    def test_a_hard_constraint_holds_everywhere(self, consequent, sign):
        model = fit(self.X, sign * self.y, consequent=consequent, monotonic_cst={"age": sign})
        steps = sign * steps_along_age(model)
        assert steps.min() == 0 < steps.max()

    @both
    def test_a_hard_constraint_holds_against_all_the_evidence(self, consequent):
        model = fit(self.X, self.y, consequent=consequent, monotonic_cst={"age": -1})
        assert steps_along_age(model).max() <= 0

    @both
    def test_a_soft_constraint_yields_to_strong_evidence_alone(self, consequent):
        soft = {"consequent": consequent, "monotonic_cst": {"age": 1}, "monotonic_mode": "soft"}
        assert steps_along_age(fit(self.X, self.y, **soft)).min() < -10
        weak = noise(600) - 0.016 * self.X.age
        assert steps_along_age(fit(self.X, weak, consequent=consequent)).min() < 0
        assert steps_along_age(fit(self.X, weak, **soft)).min() == 0

    def test_a_monotone_column_that_formulas_cannot_use_is_named(self):
        X = self.X.assign(job=pd.Categorical(self.X.job, ordered=True))
        with pytest.warns(UserWarning, match="'job' to the formulas"):
            fit(X, self.y, consequent="linear", monotonic_cst={"job": 1})

    @both
    def test_forbidden_columns_and_conditions_are_absent(self, consequent):
        taboos = {"forbidden_columns": ["hours"], "forbidden_conditions": ["age > 0"]}
        rules = fit(self.X, self.y, consequent=consequent, **taboos).rules_
        assert "hours" not in [column.name for column in rules.columns]
        assert {c.operator for r in rules for c in r.conditions if c.column.name == "age"} == {"<="}

    @both
    def test_kept_rules_stay_as_written(self, consequent):
        text = "IF age >= 70.5 THEN 3.25\nIF job = pilot THEN 1 + 2 * hours"
        model = fit(
            self.X, self.y, consequent=consequent, initial_rules=text, keep_initial_rules=True
        )
        rows = self.X[:2].assign(age=[71, 70], job="pilot", hours=10)
        assert model.predict(rows).tolist() == [3.25, 21]
        rest = model.apply(self.X) > 1
        assert model.score(self.X[rest], self.y[rest]) > 0.9

    def test_starting_rules_are_refitted_or_dropped(self):
        y, text = 10.0 * (self.X.age > 50), "IF age > 50 THEN 3\nIF luck > 0 THEN 4"
        start = fit(self.X, y, initial_rules=text, max_iter=0).rules_
        assert [rule.consequent.intercept for rule in start] == [10, 0, 0]
        assert len(fit(self.X, y, initial_rules=start).rules_) == 2

    @both
    def test_later_rules_make_way_for_a_kept_one(self, consequent):
        kept = {"initial_rules": "IF age > 70 THEN 50", "keep_initial_rules": True}
        model = fit(self.X, self.y, consequent=consequent, monotonic_cst={"age": 1}, **kept)
        assert steps_along_age(model).min() == 0
        assert model.predict(self.X).max() == 50

    @pytest.mark.parametrize(
        ("text", "keep", "message"),
        [
            ("IF age > 70 THEN 5\nIF job = cook THEN 6", True, "job = cook goes against"),
            ("IF job = cook THEN 6 - 2 * age", True, "goes against"),
            ("IF age > 70 THEN 6 + 2 * hours", True, "goes against"),
            ("IF job = cook THEN 6 + 2 * luck", True, "'luck', which is forbidden"),
            ("IF age > 70 THEN 5", False, "only a kept rule may"),
            ("IF age > 20 AND age < 30 THEN 5", False, "pulls both ways"),
        ],
    )
    def test_contradictions_are_refused(self, text, keep, message):
        constraints = {"monotonic_cst": {"age": 1}, "forbidden_columns": ["luck"]}
        start = {"initial_rules": text, "keep_initial_rules": keep}
        with pytest.raises(ValueError, match=message):
            fit(self.X, self.y, consequent="linear", **constraints, **start)


def test_the_search_can_be_stopped(friedman):
    assert fit(*friedman, callback=lambda progress: progress.iteration == 2).n_iter_ == 2
    assert fit(*friedman, max_iter=10**6, max_time=0.1).stop_reason_ == "max_time"


def test_every_parameter_is_checked_and_named(friedman):
    for name in SwarmRuleRegressor().get_params().keys() - {"verbose"}:
        with pytest.raises((ValueError, TypeError), match=name):
            fit(*friedman, **{name: object()})


@pytest.mark.parametrize("n_pools", [1, 3, 40])
def test_a_term_does_not_rest_on_a_few_rows(n_pools):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.uniform(50, 200, 300), "pool": np.zeros(300)})
    X.loc[: n_pools - 1, "pool"] = rng.uniform(20, 30, n_pools)
    y = 2 * X["area"] - 4 * X["pool"] + rng.normal(0, 5, 300)
    model = SwarmRuleRegressor(consequent="linear", max_rules=1, random_state=0).fit(X, y)
    slopes = {term.column.name: term.coefficient for term in model.rules_[0].consequent.terms}
    assert slopes == pytest.approx({"area": 2} | ({"pool": -4} if n_pools > 3 else {}), abs=0.2)


@pytest.mark.parametrize("slope", [0, 3])
def test_one_far_row_neither_makes_nor_breaks_a_term(slope):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"lot": np.r_[60, rng.uniform(0, 10, 199)], "area": rng.uniform(0, 10, 200)})
    y = 5 * X["area"] + slope * X["lot"] + rng.normal(0, 1, 200)
    y[0] = 5 * X["area"][0] + 180
    model = SwarmRuleRegressor(consequent="linear", max_rules=1, random_state=0).fit(X, y)
    assert len(model.rules_[0].consequent.terms) == 1 + bool(slope)


def test_copies_of_noise_give_no_rules():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.random((100, 5)), 5, axis=0), np.repeat(rng.normal(size=100), 5)
    assert len(SwarmRuleRegressor(random_state=0).fit(X, y).rules_) == 1
