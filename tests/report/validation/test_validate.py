import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import skswarm
from skswarm.datasets import make_credit
from skswarm.report import validate, with_cutoff
from skswarm.rules import (
    RuleList,
    Scorecard,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.model.rule_set import RuleSet

OLD, NEW = (pd.DataFrame(make_credit(1500, random_state=seed)) for seed in (0, 1))
USED = ["debt_ratio", "late_payments", "employment", "income"]
QUICK = {"max_iter": 3, "n_resamples": 0, "random_state": 0}
RULES = RuleList.parse(
    "if late_payments > 2 then default if debt_ratio > 0.45 then repaid else repaid",
    OLD,
    OLD.outcome,
)
TERMS = "start 600\nlate_payments > 1 -90\nemployment = temporary -20\ndebt_ratio > 0.45 -70\n"
ODDS = "ODDS of repaid against default are 50 to 1 at 600 points, and double every 20 points"
CARD = Scorecard.parse(TERMS + ODDS)
SLOPED = Scorecard.parse(
    "start -40\ndebt_ratio, for each 0.1 from 0 to 1 +7\nincome, for each 9000 from 0 to 90000 -1\n"
    "ODDS of default against repaid are 1 to 1 at 0 points, and double every 5 points"
)
IS_BAD = NEW.outcome == "default"


@pytest.fixture(scope="module", params=[SwarmRuleClassifier, SwarmScorecardClassifier])
def learner(request):
    return request.param(**QUICK).fit(OLD[USED], OLD.outcome)


def test_only_rows_that_are_known_to_be_unseen_are_called_so(learner, tmp_path):
    assert validate(learner, OLD).source == "cross-validation"
    skswarm.save(learner, tmp_path / "model.json")
    for model, rows in (
        (learner, OLD[:900]),
        (learner, NEW),
        (skswarm.load(tmp_path / "model.json"), OLD),
    ):
        assert "none is known to be unseen" in str(validate(model, rows))
    auc = roc_auc_score(IS_BAD, learner.predict_proba(NEW[USED])[:, 0])
    for found in validate(learner, NEW, unseen=True), validate(learner, OLD, test=(NEW, None)):
        assert found.auc.value == pytest.approx(auc)
    for arguments in {"unseen": True}, {"test": (OLD[::-1], None)}:
        with pytest.raises(ValueError, match="those that the model learned from"):
            validate(learner, OLD, **arguments)


@pytest.mark.parametrize("cls", [SwarmRuleRegressor, SwarmScorecardRegressor])
def test_a_regression_is_judged_and_audited(cls):
    X, y = OLD[["amount", "debt_ratio"]].to_numpy(), OLD.age + 9.0 * (OLD.sex == "male")
    weights = np.random.default_rng(0).random(len(y))
    model = cls(**QUICK).fit(X, y, weights)
    found = validate(model, X, y, audit=OLD.sex, groups=np.arange(1500) // 3, sample_weight=weights)
    female, male, _ = found.audit().itertuples()
    assert (found.source, found.auc) == ("cross-validation", None)
    assert female.bias_high < -3 < 3 < male.bias_low
    assert male.differs.startswith("bias")


def test_lift_is_that_of_the_sorted_rows_and_keeps_ties():
    lift = validate(SLOPED, NEW, "outcome", unseen=True).lift()
    risk = SLOPED.predict_proba(NEW)[:, 0]
    assert lift.depth.tolist() == pytest.approx(np.arange(1, 11) / 10, abs=0.005)
    for band in lift.itertuples():
        rows = (band.low <= risk) & (risk <= band.high)
        assert band.lift == pytest.approx(IS_BAD[rows].mean() / IS_BAD.mean())
        assert band.caught == pytest.approx(IS_BAD[risk >= band.low].sum() / IS_BAD.sum())
        assert band.expected == pytest.approx(risk[rows].mean())
    tied = validate(RULES, NEW, unseen=True).lift()
    assert tied.weight.tolist() == np.bincount(RULES.apply(NEW)).tolist()


@pytest.mark.parametrize("model", [RULES, CARD, SLOPED], ids=["list", "credit scale", "slopes"])
def test_each_line_of_the_cut_offs_is_what_applying_it_gives(model, tmp_path):
    table = validate(model, OLD, "outcome", test=(NEW, "outcome")).cutoffs()
    assert table.share.notna().sum() >= 2 < table.cost_ratio.notna().sum()
    for line in table.itertuples():
        by_cost = np.isnan(line.share)
        asked = {"probability": line.probability} if by_cost else {"share": line.share}
        cut = with_cutoff(model, OLD, **asked)
        said, slack = cut.predict(NEW) == "default", 0.002 if model is SLOPED else 1e-12
        assert said.mean() == pytest.approx(line.predicted, abs=slack)
        assert said[IS_BAD].mean() == pytest.approx(line.caught, abs=5 * slack)
        if by_cost:
            cost = (said != IS_BAD) @ np.where(IS_BAD, line.cost_ratio, 1) / len(NEW)
            assert cost == pytest.approx(line.cost, abs=10 * slack)
        else:
            assert np.mean(cut.predict(OLD) == "default") <= line.share
    skswarm.save(cut, tmp_path / "cut.json")
    assert (skswarm.load(tmp_path / "cut.json").predict(NEW) == cut.predict(NEW)).all()
    assert (type(model).parse(str(cut)).predict(NEW) == cut.predict(NEW)).all()
    assert (cut.predict_proba(NEW) == model.predict_proba(NEW)).all()


def test_a_cut_off_is_reached_by_a_chance_that_equals_it():
    assert "IF total >= -10 ELSE" in str(with_cutoff(SLOPED, probability=0.2))
    assert "repaid IF total > 580 ELSE" in str(with_cutoff(CARD, probability=1 / 26))


def test_a_learner_s_cut_off_holds_in_every_fold_until_it_is_fitted_again(learner):
    cut = with_cutoff(learner, OLD, share=0.3)
    line = validate(learner, OLD).cutoffs().query("share <= 0.3").iloc[-1]
    at_line = validate(with_cutoff(learner, OLD, share=line.share), OLD, audit="sex").audit()
    assert at_line.predicted_rate.iloc[-1] == pytest.approx(line.predicted, abs=0.002)
    assert cut.rules_.profile is not None
    assert "The cut-off" not in str(validate(cut.fit(OLD[USED], OLD.outcome), OLD))


def test_an_audit_counts_as_pandas_does():
    rows = NEW.assign(said=RULES.predict(NEW) == "default", risk=RULES.predict_proba(NEW)[:, 0])
    rows.loc[:11, "purpose"] = ["boat"] * 5 + ["yacht"] * 4 + ["horse"] * 3
    audit = validate(RULES, pl.from_pandas(rows), unseen=True, audit=["purpose", "income"]).audit()
    assert audit.group[:6].tolist() == [
        *("car", "home", "study", "travel", "(3 smaller groups)", "(all rows)")
    ]
    for line in audit[:4].itertuples():
        own = rows[rows.purpose == line.group]
        bad = own.outcome == "default"
        interval = binomtest(own.said.sum(), len(own)).proportion_ci(method="wilson")
        assert (line.predicted_rate_low, line.predicted_rate_high) == pytest.approx(tuple(interval))
        assert line.false_positive_rate == pytest.approx(own.said[~bad].mean())
        assert line.false_negative_rate == pytest.approx(1 - own.said[bad].mean())
        assert (line.expected, line.observed_rate) == pytest.approx((own.risk.mean(), bad.mean()))
    first, *_, missing, _ = bins = audit[6:].to_dict("records")
    assert first["rows"] == (rows.income <= float(first["group"].removeprefix("up to "))).sum()
    assert (missing["group"], missing["rows"]) == ("(missing)", rows.income.isna().sum())
    assert [line["rows"] for line in bins[:5]] == pytest.approx([282] * 5, rel=0.3)


def test_an_audit_marks_real_gaps_and_hardly_any_others():
    rng, marked = np.random.default_rng(0), []
    for _ in range(10):
        shuffled = {n: rng.choice(4, 1500, p=[0.6, 0.3, 0.08, 0.02]) for n in range(10)}
        audit = validate(SLOPED, NEW, "outcome", unseen=True, audit=shuffled).audit()
        marked += audit.groupby("column").differs.agg(any).tolist()
    assert np.mean(marked) <= 0.05
    audit = validate(SLOPED, NEW, "outcome", unseen=True, audit=NEW.late_payments > 1).audit()
    assert "observed_rate" in audit.differs[1]
    assert np.isnan(validate(RULES, NEW, audit=NEW.index < 9).audit().error_rate[1])


def test_time_may_be_an_array_of_dates(learner):
    days = np.datetime64("2024-01-01") + np.arange(1500) // 50
    found = validate(learner, OLD[USED], OLD.outcome, time=days)
    assert (found.n_rows, "5 periods of 'time'" in str(found)) == (1250, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: validate(RULES, NEW, groups="custmer"), "groups names 'custmer'"),
        (lambda: validate(RULES, NEW, groups=[1, 2]), "groups has 2"),
        (lambda: validate(RULES, NEW, time="customer_since"), "time needs a learner"),
        (lambda: validate(RULES, NEW, IS_BAD), "but y holds"),
        (lambda: validate(CARD, NEW), "needs y"),
        (lambda: validate(RULES, OLD, test=(NEW, None), audit=NEW.sex), "must name columns"),
        (lambda: validate(RULES, NEW, audit="id"), "limit is 1,000"),
        (lambda: validate(RULES, NEW, costs={"defualt": 2}), "Did you mean"),
        (lambda: with_cutoff(RULES, share=0.1), "the rows X"),
        (lambda: with_cutoff(RULES, probability=20), "below 1"),
        (lambda: with_cutoff(RuleSet(RULES.rules, RULES.classes), probability=0.2), "no cut-off"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
