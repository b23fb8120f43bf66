"""--group, --time, --audit, --cutoff and --share."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.datasets import make_credit

QUICK = "--set max_iter=3 --set n_resamples=0"
CREDIT = "credit.csv --target outcome --ignore customer_since"


@pytest.fixture
def credit(run):
    frame = pd.DataFrame(make_credit(1200, random_state=0))
    frame.to_csv("credit.csv", index=False)
    return frame


def test_a_customer_is_not_recognised_in_another_fold(run):
    rng, who = np.random.default_rng(0), np.arange(40).repeat(15)
    frame = pd.DataFrame(rng.normal(size=(40, 4))[who] + rng.normal(0, 0.01, (600, 4)))
    frame = frame.add_prefix("x").assign(
        Customer=[f"c{n}" for n in who], y=rng.permutation(40)[who] % 2
    )
    frame.sample(frac=1, random_state=0).to_csv("visits.csv", index=False)
    line = f"rules visits.csv --target y {QUICK}"
    assert run(f"{line} --ignore customer").figure("Accuracy") > 85
    grouped = run(f"{line} --group customer -o model.json")
    low, high = map(float, re.search(r"interval ([\d.]+)% to ([\d.]+)%", grouped.out).groups())
    assert low < 50 < high
    assert high - low > 22  # 600 independent rows would give 8
    assert float(re.search(r"rows: accuracy ([\d.]+)%", grouped.out)[1]) < 65
    assert "Customer" not in skswarm.load("model.json").feature_names_in_
    assert (
        "of 600 test rows are in visits.csv"
        in run(f"{line} --group customer --test visits.csv").out
    )


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_a_drift_shows_on_later_rows(run, command):
    rng, month = np.random.default_rng(0), np.arange(6).repeat(150)
    frame = pd.DataFrame({"quarter": [f"{2020 + m}Q1" for m in month], "x": rng.random(900)})
    frame["y"] = np.where((frame.x > 0.5) == (month < 4), "a", "b")
    frame.sample(frac=1, random_state=0).to_csv("drift.csv", index=False)
    line = f"{command} drift.csv --target y --time quarter {QUICK}"
    later = run(f"{line} -o model.json --report page.html")
    assert later.figure("Accuracy") == pytest.approx(60, abs=2)  # three periods of five
    assert "750 rows in 5 periods of 'quarter'" in later.out
    assert skswarm.load("model.json").feature_names_in_.tolist() == ["x"]
    run(f"{line} --use quarter -o model.json")
    assert "quarter" in skswarm.load("model.json").feature_names_in_
    assert "900 are not later" in run(f"{line} --test drift.csv").out


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_an_ignored_column_is_audited_on_the_test_rows(run, credit, command):
    test = pd.DataFrame(make_credit(800, random_state=1))
    test.to_csv("test.csv", index=False)
    line = f"{command} {CREDIT} --ignore SEX --test test.csv {QUICK}"
    out = run(f"{line} --audit sex --audit age -o model.json").out
    assert out.startswith(run(line).out)
    said = skswarm.load("model.json").rules_.predict(test) == "default"
    for sex, own in pd.Series(said).groupby(test.sex):
        assert re.search(rf"#   {sex} +{len(own)}  {own.mean():.1%}", out)
    assert len(re.findall(r"#   (up to|over) \d+", out)) == 5
    assert re.findall(r"^# (AUC|Lift|Accuracy):", out, re.M) == ["AUC", "Lift", "Accuracy"]
    Path("printed.txt").write_text(out)
    run(f"{command} credit.csv --target outcome --score printed.txt")


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_a_cut_off_is_saved_by_a_search_or_put_on_a_saved_model(run, credit, command):
    line = f"{command} {CREDIT}"
    run(f"{line} {QUICK} -o plain.json --test credit.csv")
    risk = skswarm.load("plain.json").rules_.predict_proba(credit)[:, 0]
    for option in "--cutoff 0.1", "--share 25%":
        run(f"{line} {QUICK} {option} -o searched.json --test credit.csv")
        run(f"{line} --score plain.json {option} -o scored.json")
        searched, scored = (
            np.array([row["prediction"] for row in run(f"predict {name}.json credit.csv").rows])
            for name in ("searched", "scored")
        )
        assert (searched == scored).all()
        said = searched == "default"
        assert risk[said].min() > risk[~said].max()
        if "share" in option:
            assert said.mean() <= 0.25 < np.mean(risk >= risk[~said].max() * 0.999)
        else:
            assert np.mean(said == (risk >= 0.1)) > 0.998


def test_counts_are_audited_and_grouped_as_their_expansion(run, loans):
    loans = loans.assign(n=np.arange(300) % 3 + 1, who=np.arange(300) // 4)
    loans.to_csv("counts.csv", index=False)
    loans.loc[loans.index.repeat(loans.n)].drop(columns="n").to_csv("rows.csv", index=False)
    line = "--target risk --score expert.txt --audit job --group who --share 0.3"
    counted = run(f"rules counts.csv --count n {line}").out
    assert counted.replace("counts.csv", "rows.csv") == run(f"rules rows.csv {line}").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target risk --group jbo", "Did you mean 'job'"),
        ("--target risk --audit risk", "other than the target"),
        ("--target risk --time job", "--ordinal"),
        ("--target risk --group bank", "no group can be held out"),
        ("--target risk --time bank", "two values or more"),
        ("--target risk --group job --time job", "both --group and --time"),
        ("--target risk --group job --use job", "cannot use 'job'"),
        ("--target risk --audit job --ignore job --fixed expert.txt", "cannot use 'job'"),
        ("--target risk --time age --score expert.txt", "--test"),
        ("--target risk --audit job --stream s.json", "takes no --audit"),
        ("--target risk --cutoff 20", "10%"),
        ("--target risk --cutoff 0.2 --share 0.1", "not both"),
        ("--target job --share 0.1", "two classes"),
        ("--target age --task regression --cutoff 0.1", "--cutoff is for classes"),
        ("--target risk --method hehrs --set max_iter=1 --cutoff 0.1", "takes no cut-off"),
    ],
)
def test_mistakes_are_named(run, loans, options, message):
    loans.assign(bank=1).to_csv("loans.csv", index=False)
    assert message in run(f"rules loans.csv {options}", fails=True).err
