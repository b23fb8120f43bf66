"""``monitor`` from Python: its figures against plain ones, its alarms, and its page."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

from skswarm.datasets import make_credit
from skswarm.io.model_file.document import dumps, loads
from skswarm.report import monitor
from skswarm.rules import (
    RuleList,
    SwarmRuleClassifier,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)

TYPED = """
if debt_ratio > 0.45 and income < 50000 then default
if employment = temporary and customer_since >= 2023-01-01 then default
else repaid
"""


def loans(n_rows, seed):
    frame = pd.DataFrame(make_credit(n_rows, random_state=seed)).drop(columns="id")
    return frame.assign(customer_since=pd.to_datetime(frame.customer_since))


OLD, NEW = loans(3000, 0), loans(2000, 1)


def fitted(learner, target="outcome", **settings):
    model = learner(max_iter=3, n_resamples=0, random_state=0, **settings)
    return loads(dumps(model.fit(OLD.drop(columns=target), OLD[target])))


@pytest.fixture(scope="module")
def card():
    return fitted(SwarmScorecardClassifier)


@pytest.fixture(scope="module")
def typed():
    return RuleList.parse(TYPED, OLD, OLD.outcome)


def causes(found, part="column"):
    return {(alarm.name, alarm.cause) for alarm in found.alarms if alarm.part == part}


def test_the_figures_are_the_plain_ones(card):
    found = monitor(card, NEW)
    assert not found.has_drift
    own = next(own for own in card.rules_.profile.columns if own.name == "income")
    before, now = (
        pd.cut(rows.income, [-np.inf, *own.cuts, np.inf]).value_counts(True, dropna=False)
        for rows in (OLD, NEW)
    )
    line = found.to_frame().set_index("name").loc["income"]
    assert line.psi == pytest.approx(((now - before) * np.log(now / before)).sum())
    assert [line.missing_before, line.missing] == pytest.approx(
        [r.income.isna().mean() for r in (OLD, NEW)]
    )
    chances, is_bad = card.rules_.predict_proba(NEW)[:, 0], NEW.outcome == "default"
    plain = {
        "auc": roc_auc_score(is_bad, chances),
        "rate": is_bad.mean(),
        "expected": chances.mean(),
    }
    assert found.measures == pytest.approx(plain)
    assert monitor(card, NEW.drop(columns="outcome")).measures == {}


@pytest.mark.parametrize(
    ("column", "spoil", "cause", "words"),
    [
        ("debt_ratio", lambda x: x * 100, "unit", "about 100 times"),
        ("income", lambda x: x / 12, "unit", "about 1/12 as large"),
        ("income", lambda x: x * np.nan, "emptied", "empty in 100.0%"),
        ("employment", lambda x: None, "emptied", "empty in 100.0%"),
        ("debt_ratio", lambda x: x.mask(x.index % 10 == 0), "missing", "empty in 10.0%"),
        ("employment", lambda x: x.replace("temporary", "temp"), "renamed", "lost 'temporary'"),
        ("employment", lambda x: x.replace("permanent", "fixed"), "renamed", "has 'fixed'"),
        (
            "employment",
            lambda x: x.mask(x.index % 20 == 0, "gig"),
            "unseen",
            "5.0% of the rows: 'gig'",
        ),
        ("employment", lambda x: x.mask(x.index % 5 == 0, "temporary"), "mix", "'temporary' is"),
        ("debt_ratio", lambda x: x + x.std() / 2, "shift", "shifted up"),
        ("income", lambda x: x - x.std() / 2, "shift", "shifted down"),
        ("customer_since", lambda x: x + x.std() / 2, "shift", "shifted later"),
        ("income", lambda x: x.mask(x.index % 3 == 0, 40_000).where(x.notna()), "shape", "the bin"),
    ],
)
def test_a_fault_is_found_and_named(typed, column, spoil, cause, words):
    found = monitor(typed, NEW.assign(**{column: spoil(NEW[column])}), reference=OLD)
    assert causes(found) == {(column, cause)}
    assert words in found.alarms[0].message
    assert found.alarms[0].message in str(found)


@pytest.mark.filterwarnings("ignore:The kept rule")
def test_a_saved_model_finds_a_renamed_category_that_it_does_not_name():
    model = fitted(SwarmRuleClassifier, initial_rules=TYPED, keep_initial_rules=True)
    found = monitor(model, NEW.replace("self-employed", "freelance"))
    assert causes(found) == {("employment", "renamed")}
    assert "'freelance'" in found.alarms[0].message


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("column", ["late_payments", "is_late"])
def test_a_count_or_a_flag_may_shift_by_less_than_one(column, way):
    old, new = (rows.assign(is_late=(rows.late_payments > 0) * 1) for rows in (OLD, NEW))
    new[column] += way * new[column].std() / 2
    found = monitor(RuleList.parse(f"if {column} > 0 then a else b"), new, reference=old)
    assert causes(found) == {(column, "shift")}
    assert f"shifted {'up' if way > 0 else 'down'}" in found.alarms[0].message


def test_alarms_allow_for_the_sizes_of_both_tables(typed):
    rows, rng = loans(20_000, 2), np.random.default_rng(0)
    results = [
        monitor(
            typed,
            rows.sample(n_new, random_state=rng),
            reference=rows.sample(n_old, random_state=rng),
        )
        for n_old, n_new in [(60, 10_000), (5000, 100), (100, 100)] * 10
    ]
    assert sum(found.to_frame().psi.max() > 0.1 for found in results) > 15  # the customary limit
    assert sum(found.has_drift for found in results) <= 1


def test_a_new_unit_moves_the_scores_and_the_rules(card):
    found = monitor(card, NEW.assign(debt_ratio=NEW.debt_ratio / 100))
    assert {name for name, _ in causes(found, "output")} == {"score", "predictions", "rules"}


def test_outcomes_that_the_model_no_longer_foresees_raise_alarms(card):
    shuffled = monitor(card, NEW, NEW.outcome.to_numpy()[::-1])
    assert [alarm.cause for alarm in shuffled.alarms] == ["auc"]
    worse = monitor(card, NEW, NEW.outcome.mask(NEW.index % 8 == 0, "default"))
    assert ("default", "calibration") in causes(worse, "outcome")


def test_rows_without_a_known_outcome_are_only_counted(card):
    y = NEW.outcome.mask(NEW.index >= 1000).mask(NEW.index >= 1900, "pending")
    found = monitor(card, NEW, y.tolist())
    assert (found.n_rows, found.measures) == (2000, monitor(card, NEW[:1000]).measures)
    assert "left out: 'pending'" in str(found)


def test_a_number_gets_its_errors():
    model = fitted(SwarmScorecardRegressor, "amount")
    found, predicted = monitor(model, NEW), model.rules_.predict(NEW)
    assert not found.has_drift
    plain = mean_absolute_error(NEW.amount, predicted), r2_score(NEW.amount, predicted)
    assert (found.measures["mae"], found.measures["r2"]) == pytest.approx(plain)
    assert causes(monitor(model, NEW, NEW.amount * 1.5), "outcome") == {
        ("errors", "calibration"),
        ("errors", "error"),
    }


def test_partitions_polars_and_counts_give_the_one_result(card):
    rows = NEW.replace("temporary", "temp").sort_values("employment").assign(n=2)
    whole = str(monitor(card, rows))
    assert str(monitor(card, dd.from_pandas(rows.reset_index(drop=True), 5))) == whole
    assert str(monitor(card, pl.from_pandas(rows))) == whole
    assert str(monitor(card, rows, sample_weight="n")) == str(monitor(card, pd.concat([rows] * 2)))


@pytest.mark.filterwarnings("ignore:The kept rule")
def test_a_fit_on_partitions_has_the_profile_of_one_in_memory():
    learner = SwarmRuleClassifier(
        max_iter=0, initial_rules=TYPED, keep_initial_rules=True, teacher=None, n_resamples=0
    )
    own = learner.fit(OLD.drop(columns="outcome"), OLD.outcome).rules_.profile
    assert learner.fit(dd.from_pandas(OLD, 3), "outcome").rules_.profile == own


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reference": None}, "no profile"),
        ({"reference": OLD[:20]}, "too few rows"),
        ({"X": NEW.drop(columns="income")}, "'income', which the data lacks"),
        ({"X": NEW[:0]}, "empty"),
        ({"y": "result"}, "no column 'result'"),
        ({"y": NEW.outcome[:5]}, "y has 5"),
        ({"y": NEW.sex}, "none of the model's classes"),
        ({"model": SwarmRuleClassifier()}, "has no rules"),
    ],
)
def test_a_mistake_is_named(typed, arguments, message):
    with pytest.raises(ValueError, match=message):
        monitor(**{"model": typed, "X": NEW, "reference": OLD} | arguments)


def test_the_page_shows_the_alarms_and_a_users_text_as_text(card, visit, tmp_path):
    odd = "<img src=x onerror=alert(1)>"
    found = monitor(card, NEW.replace("temporary", odd))
    found.write_report(path := tmp_path / "page.html")
    page = visit(path)
    assert page.locator("#alarms li").all_inner_texts() == [a.message for a in found.alarms]
    assert odd in page.inner_text("#alarms")
    assert page.locator("#columns tr.raised th").all_inner_texts() == ["employment"]
    assert f"{found.measures['auc']:.3f}" in page.inner_text("#outcomes")
