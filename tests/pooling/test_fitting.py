import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skswarm import load, save
from skswarm.pooling import fit_pooled, make_plan
from skswarm.pooling.latent_classes import Posterior
from skswarm.report import monitor
from skswarm.rules import (
    RuleList,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)

COLUMNS = ["debt", "age", "job", "day", "idle"]
QUICK = {"n_ants": 0, "random_state": 0}


def loans(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": rng.normal(50, 15, n_rows),
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(20, 70, n_rows)),
            "job": rng.choice(["clerk", "cook", "temp"], n_rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, n_rows), "D"),
            "idle": rng.random(n_rows),
        }
    )
    score = (frame.debt - 50) / 15 + (frame.job == "temp") + frame.age.isna()
    score += 0.8 * (frame.day >= "2024-07-01") - 2
    return frame.assign(
        chance=expit(score),
        risk=np.where(rng.random(n_rows) < expit(score), "bad", "good"),
        loss=10 * score + rng.normal(0, 8, n_rows),
        rent=np.exp(score / 2 + rng.normal(0, 0.3, n_rows)),
        grade=np.digitize(score + rng.normal(0, 0.5, n_rows), [-1.7, -0.6]),
    )


EXAMPLE, NEW, SITES = loans(400, 0), loans(30_000, 1), [loans(3000, seed) for seed in (2, 3, 4)]
PLAN = make_plan(EXAMPLE[COLUMNS], EXAMPLE.risk)


@pytest.fixture(scope="module")
def summaries(seeded):
    return seeded(PLAN, SITES)


@pytest.fixture(scope="module")
def found(summaries):
    return fit_pooled(summaries, SwarmScorecardClassifier(**QUICK))


def auc(rules):
    return roc_auc_score(NEW.risk == "bad", rules.predict_proba(NEW)[:, 0])


def test_the_card_is_near_the_true_chances_and_so_is_its_estimate(found, tmp_path):
    said = found.rules.predict_proba(NEW)[:, 0]
    assert np.abs(said - NEW.chance).mean() < 0.03
    assert {column.name for column in found.rules.columns} == {"debt", "age", "job", "day"}
    assert found.estimate.value == pytest.approx(auc(found.rules), abs=0.02)
    assert found.n_rows == pytest.approx(9000, abs=50) == found.rules[0].consequent.coverage
    save(found.rules, tmp_path / "model.json")
    assert load(tmp_path / "model.json") == found.rules
    dates = {c.value for rule in found.rules for c in rule.conditions if c.column.name == "day"}
    assert dates <= set(pd.to_datetime(PLAN.columns[3].cuts))


def test_a_pooled_model_is_monitored_against_its_synthetic_rows(found, tmp_path):
    save(found.rules, tmp_path / "model.json")
    rules = load(tmp_path / "model.json")
    assert monitor(rules, NEW).alarms == ()
    alarms = monitor(rules, NEW.assign(debt=NEW.debt / 100).replace("temp", "agency")).alarms
    assert {(alarm.name, alarm.cause) for alarm in alarms} == {("debt", "unit"), ("job", "renamed")}


def test_costs_and_the_credit_scale_leave_the_probabilities(summaries, found):
    learner = SwarmScorecardClassifier(costs={"bad": 4}, base_score=600, **QUICK)
    card = fit_pooled(summaries, learner).rules
    said = card.predict_proba(NEW)[:, 0]
    assert np.abs(said - found.rules.predict_proba(NEW)[:, 0]).mean() < 0.015
    assert np.mean((card.predict(NEW) == "bad") == (said > 0.2)) > 0.995
    assert not hasattr(learner, "rules_")


@pytest.mark.filterwarnings("ignore::skswarm.rules.swarm.contrary.ContraryDataWarning")
@pytest.mark.parametrize("cls", [SwarmScorecardClassifier, SwarmRuleClassifier])
def test_constraints_hold_against_the_data(summaries, cls):
    learner = cls(monotonic_cst={"debt": 1}, forbidden_columns=["job"], random_state=0)
    rules = fit_pooled(summaries, learner).rules
    assert "job" not in [column.name for column in rules.columns]
    good = [rules.predict_proba(NEW.assign(debt=debt))[:, 1] for debt in (10, 40, 60, 90)]
    assert np.diff(good, axis=0).min() >= 0


@pytest.mark.filterwarnings("ignore:The data runs against")
@pytest.mark.parametrize("cls", [SwarmScorecardClassifier, SwarmRuleClassifier])
def test_dominance_and_interactions_hold_against_the_data(summaries, cls):
    pairs = [("job = temp", "job = cook"), ("day >= 2024-08-01", "day < 2024-05-01")]
    learner = cls(dominance_cst=pairs, interaction_cst="no_interactions", random_state=0)
    rules, new = fit_pooled(summaries, learner).rules, NEW[:150]
    days = [pd.Timestamp(day) for day in ("2024-08-01", "2024-04-30")]
    for name, cells in {"job": ["temp", "cook"], "day": days}.items():
        good = [rules.predict_proba(new.assign(**{name: cell}))[:, 1] for cell in cells]
        assert (good[0] >= good[1]).all()
    assert max(len({c.column.name for c in rule.conditions}) for rule in rules) == 1


@pytest.mark.filterwarnings("ignore:.*vet")
def test_a_dominance_keeps_to_the_plan_s_categories(summaries):
    with pytest.raises(ValueError, match="a category not in the plan"):
        fit_pooled(summaries, SwarmScorecardClassifier(dominance_cst=[("job = vet", "job = cook")]))


def test_an_expert_s_terms_stay_as_typed(summaries):
    learner = SwarmScorecardClassifier(
        initial_rules="debt > 61.25 AND job = temp", keep_initial_rules=True, **QUICK
    )
    assert "debt > 61.25 AND job = temp" in str(fit_pooled(summaries, learner).rules)


def test_a_taught_list_ranks_nearly_as_well_and_states_rates(summaries, found):
    taught = fit_pooled(summaries, SwarmRuleClassifier(random_state=0))
    rules = taught.rules
    assert isinstance(rules, RuleList)
    assert auc(rules) > auc(found.rules) - 0.04
    assert taught.estimate.value == pytest.approx(auc(rules), abs=0.02)
    said = pd.Series(rules.predict_proba(NEW)[:, 0])
    assert np.abs(said - NEW.chance.groupby(said).transform("mean")).mean() < 0.03


@pytest.mark.parametrize("name", ["loss", "rent"])
def test_a_number_is_predicted_with_honest_intervals(seeded, name):
    plan = make_plan(EXAMPLE[COLUMNS], EXAMPLE[name], regression=True)
    summaries, whole = seeded(plan, SITES), pd.concat(SITES)
    found = fit_pooled(summaries, SwarmScorecardRegressor(**QUICK))
    best = SwarmScorecardRegressor(**QUICK).fit(whole[COLUMNS], whole[name]).rules_
    assert found.rules.log == (name == "rent")
    assert found.rules.score(NEW, NEW[name]) > best.score(NEW, NEW[name]) - 0.06
    assert found.rules.predict(NEW).mean() == pytest.approx(NEW[name].mean(), rel=0.04)
    low, high = found.rules.predict_interval(NEW).T
    assert NEW[name].between(low, high).mean() == pytest.approx(0.9, abs=0.06)
    if name == "loss":
        assert found.estimate.value == pytest.approx(found.rules.score(NEW, NEW.loss), abs=0.06)
        rules = fit_pooled(summaries, SwarmRuleRegressor(random_state=0)).rules
        assert rules.score(NEW, NEW.loss) > best.score(NEW, NEW.loss) - 0.15


def test_three_classes(seeded):
    plan = make_plan(EXAMPLE[COLUMNS], EXAMPLE.grade)
    found = fit_pooled(seeded(plan, SITES), SwarmScorecardClassifier(**QUICK))
    assert found.rules.score(NEW, NEW.grade) > 0.7
    assert found.estimate.value == pytest.approx(found.rules.score(NEW, NEW.grade), abs=0.04)


def test_noise_gives_no_terms(seeded):
    sizes = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        sites = [site[:500].assign(risk=rng.permutation(site.risk[:500])) for site in SITES]
        found = fit_pooled(seeded(PLAN, sites, 1.0, seed), SwarmScorecardClassifier(**QUICK))
        sizes.append(found.rules.n_conditions)
    assert np.count_nonzero(sizes) <= 1


def test_a_very_private_site_does_not_drown_the_others(seeded, found):
    mixed = fit_pooled(seeded(PLAN, SITES, [3, 3, 0.01]), SwarmScorecardClassifier(**QUICK))
    assert mixed.site_weights[:2].tolist() == [1, 1]
    assert auc(mixed.rules) > auc(found.rules) - 0.01


def test_a_rule_on_unlisted_categories_holds_for_real_ones(seeded):
    usual = EXAMPLE[EXAMPLE.job != "temp"]
    summaries = seeded(make_plan(usual[["job", "debt"]], usual.risk), SITES)
    card = fit_pooled(summaries, SwarmScorecardClassifier(**QUICK)).rules
    clerk, temp = card.predict_proba(pd.DataFrame({"job": ["clerk", "temp"], "debt": 50}))[:, 0]
    assert temp > 1.5 * clerk
    assert "other" not in str(card)


def test_what_cannot_be_fitted_is_refused(seeded, summaries):
    with pytest.raises(ValueError, match="summary 1 and summary 4 are the same summary"):
        fit_pooled([*summaries, summaries[0]])
    with pytest.raises(ValueError, match="must be a SwarmScorecardClassifier"):
        fit_pooled(summaries, SwarmScorecardRegressor())
    for cls in (SwarmScorecardClassifier, SwarmRuleClassifier):
        with pytest.raises(ValueError, match="no counts of a derived column"):
            fit_pooled(summaries, cls(derived_columns="debt / age"))
    with pytest.raises(ValueError, match="next to no rows"):
        fit_pooled(seeded(PLAN, [SITES[0].assign(risk="unplanned")]))


def test_the_gradient_is_that_of_the_cost(summaries):
    posterior, rng = Posterior(summaries[0].counts()), np.random.default_rng(0)
    point = rng.normal(0, 0.3, posterior.size)
    for step in rng.normal(0, 1e-6, (5, posterior.size)):
        change = posterior.cost(point + step)[0] - posterior.cost(point - step)[0]
        assert 2 * posterior.cost(point)[1] @ step == pytest.approx(change, rel=1e-4)


def test_the_pairs_sharpen_the_single_counts(seeded, exact):
    truth = np.hstack(exact(PLAN, SITES[0])[1:6])
    runs = [seeded(PLAN, SITES[:1], 1.0, seed)[0].counts() for seed in range(40)]
    sharp, raw = (
        np.array([getattr(r, name) for r in runs]) - truth for name in ("margins", "singles")
    )
    assert sharp.std() < 0.95 * raw.std()
    assert np.abs(sharp.mean(axis=0)).max() < 4 * raw.std() / 40**0.5


def test_columns_that_repeat_each_other_are_not_counted_over_again(seeded):
    rng = np.random.default_rng(0)
    size = rng.normal(size=(9000, 1))
    X = pd.DataFrame(size + rng.normal(0, 0.15, (9000, 6))).add_prefix("x")
    y = size[:, 0] + rng.normal(0, 0.8, 9000)  # R² can reach 0.61
    plan = make_plan(X[:300], y[:300], regression=True)
    found = fit_pooled(seeded(plan, [X.assign(target=y)]), SwarmScorecardRegressor(**QUICK))
    assert found.rules.score(X, y) > 0.55
    assert found.estimate.low < found.rules.score(X, y) < found.estimate.high
