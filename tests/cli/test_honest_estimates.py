"""Tables on which plain cross-validation misleads: counts, copies, time and leaks."""

import re

import numpy as np
import pandas as pd
import pytest

QUICK = "--set max_iter=3"


def write_counts(factor=1):
    """Of each 1,000 rows, 800 have their cell's commoner answer."""
    cells = [(grade, sex, passed) for grade in "ab" for sex in "fm" for passed in ("no", "yes")]
    frame = pd.DataFrame(cells, columns=["grade", "sex", "passed"])
    frame["n"] = np.array([21, 199, 160, 40, 59, 141, 300, 80]) * factor
    frame["mark"] = 40.5 + 20 * (frame.sex == "f") + 9 * (frame.passed == "yes")
    frame.to_csv("counts.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "options",
    [
        "--target passed --ignore mark",
        "--target passed --ignore mark --score rules.txt",
        "--target passed --ignore mark --test {}.csv",
        "--target mark --task regression --ignore passed",
    ],
)
def test_counts_give_the_expanded_table(run, tmp_path, options):
    frame = write_counts()
    expanded = frame.loc[frame.index.repeat(frame.n)].drop(columns="n")
    expanded.sample(frac=1, random_state=0).to_csv("expanded.csv", index=False)
    (tmp_path / "rules.txt").write_text("IF sex = f THEN yes\nELSE no\n")
    counted = run(f"rules counts.csv --count n {options.format('counts')} --report page.html")
    plain = run(f"rules expanded.csv {options.format('expanded')}")
    assert counted.out.replace("counts.csv", "expanded.csv") == plain.out
    assert "the 1,000 rows of counts.csv" in (tmp_path / "page.html").read_text()
    if "--task" not in options:
        assert counted.figure("Accuracy") == 80


def test_counts_of_billions_are_not_expanded(run):
    write_counts(10**7)
    result = run("rules counts.csv --count n --target passed --ignore mark")
    assert result.figure("Accuracy") == 80
    assert "4,200,000,000 rows" in result.out or "5,800,000,000 rows" in result.out


def test_whole_weights_point_to_count(run):
    write_counts()
    line = "rules counts.csv --target passed --ignore mark"
    assert "use --count instead" in run(f"{line} --weight n").err
    assert "use --count instead" not in run(f"{line} --count n").err


def test_a_stream_keeps_its_reading_of_weights(run):
    write_counts()
    line = "rules counts.csv --target passed --ignore mark --stream stream.json"
    run(f"{line} --count n")
    assert "contradicts --weight" in run(f"{line} --weight n", fails=True).err
    second = run(f"{line} --count n")
    assert second.figure("Accuracy") == 80
    assert "the 1,000 rows of counts.csv" in second.out
    assert "has seen 16 counted lines" in second.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--count mark", "whole numbers"),
        ("--count n --weight mark", "not both"),
        ("--weight n --set weights_are_counts=True", "Use --count"),
    ],
)
def test_counts_and_weights_are_not_confused(run, options, message):
    write_counts()
    assert message in run(f"rules counts.csv --target passed {options}", fails=True).err


@pytest.mark.parametrize("options", ["", "--score expert.txt"])
def test_only_the_ratios_of_weights_matter(run, loans, options):
    found, predictions = [], []
    for good, bad in (10, 1), (2.5, 0.25), (10.01, 1):
        loans.assign(w=np.where(loans.risk == "good", good, bad)).to_csv("w.csv", index=False)
        found.append(run(f"rules w.csv --target risk --weight w {options} -o m.json").out)
        predictions.append([row["prediction"] for row in run("predict m.json w.csv").rows])
    assert found[0] == found[1]
    # Another ratio is another problem, if barely, so a threshold may move by a row.
    assert found[0].count("IF") == found[2].count("IF")
    assert np.mean(np.array(predictions[0]) == predictions[2]) >= 0.99


@pytest.fixture
def coins(run):
    """100 rows of noise, each five times, and the same as counts."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 6)).round(3), columns=list("abcdef"))
    frame = frame.assign(side=rng.choice(["heads", "tails"], 100))
    pd.concat([frame] * 5).to_csv("coins.csv", index=False)
    frame.assign(n=5).to_csv("counted.csv", index=False)


@pytest.mark.parametrize("table", ["coins.csv", "counted.csv --count n"])
def test_copies_share_a_fold(run, coins, table):
    result = run(f"rules {table} --target side {QUICK}")
    low, high = map(float, re.search(r"interval ([\d.]+)% to ([\d.]+)%", result.out).groups())
    assert 35 < result.figure("Accuracy") < 65
    assert 18 < high - low < 20  # as for 100 rows; 500 would give 9
    compared = run(f"compare {table} --target side --method tree --jobs 1").out
    assert 35 < float(re.search(r"tree +([\d.]+)%", compared)[1]) < 65
    assert "copies" in compared


@pytest.mark.parametrize("column", ["date", "day"])
def test_rules_on_time_are_judged_on_later_rows(run, column):
    rng, days = np.random.default_rng(0), np.arange(900).repeat(2)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    frame = pd.DataFrame({column: dates if column == "date" else days, "x": rng.random(1800)})
    frame["state"] = np.where(days // 75 % 2, "up", "down")
    frame["level"] = 10.0 * (days // 75 % 2) + rng.normal(size=1800)
    frame.sample(frac=1, random_state=0).to_csv("days.csv", index=False)
    result = run(f"rules days.csv --target state --ignore level {QUICK}")
    assert result.figure("Accuracy") == pytest.approx(50, abs=5)
    assert f"of {column!r}: these later rows" in result.out
    assert "# R2: -" in run(f"rules days.csv --target level --ignore state {QUICK}").out
    compared = run("compare days.csv --target state --ignore level --method tree --folds 5").out
    assert float(re.search(r"tree +([\d.]+)%", compared)[1]) == pytest.approx(50, abs=5)


def test_a_date_that_no_rule_uses_changes_nothing(run, loans):
    loans.assign(date=pd.date_range("2020-01-01", periods=300)).to_csv("dated.csv", index=False)
    assert "5-fold cross-validation on 300 rows" in run("rules dated.csv --target risk").out
    assert "later rows" not in run("compare dated.csv --target risk --method tree --jobs 1").out


def test_a_column_that_gives_the_target_away_is_named(run, loans):
    assert "away" not in run(f"rules loans.csv --target risk {QUICK}").err
    loans.assign(lost=(loans.risk == "bad") * (loans.age + 0.5)).to_csv("leak.csv", index=False)
    for command in f"rules leak.csv {QUICK}", "compare leak.csv --method tree --jobs 1":
        assert "'lost' alone gives the target away" in run(f"{command} --target risk").err


def test_a_time_that_may_be_the_follow_up_is_named(run):
    days = np.sort(np.random.default_rng(0).integers(1, 300, 200))
    frame = pd.DataFrame({"time": days, "died": (days < 100) ^ (np.arange(200) % 9 == 0)})
    frame.assign(x=days % 2).to_csv("ward.csv", index=False)
    line = f"rules ward.csv --target died {QUICK}"
    assert "uses 'time', which is taken to say when" in run(line).err
    assert "followed" not in run(f"{line} --time time").err


def test_subjects_that_are_listed_again_are_named(run):
    rng, who = np.random.default_rng(0), np.tile(np.arange(40), 6)
    cells = rng.normal(size=(40, 3))[who] + rng.normal(0, 0.1, (240, 3))
    frame = pd.DataFrame(cells, columns=list("abc")).assign(left=rng.integers(0, 2, 40)[who])
    frame.assign(who=who).to_csv("months.csv", index=False)
    line = f"rules months.csv --target left {QUICK}"
    assert "Rows that are 40 apart" in run(f"{line} --ignore who").err
    grouped = run(f"{line} --group who")
    assert "apart" not in grouped.err
    assert "IF " not in grouped.out  # the outcomes are noise
    by_heart = run(f"{line} --group who --set complexity=1")
    assert "The halves share groups of 'who'" in by_heart.out
    assert "40 apart" in run("compare months.csv --target left --method tree --jobs 1").err


@pytest.mark.parametrize("order", ["seasons", "sorted", "grid", "target alone"])
def test_other_orders_are_no_subjects(run, order):
    rng, steps = np.random.default_rng(0), np.arange(900)
    a, b = rng.normal(size=(2, 900))
    a, b, y = {
        "seasons": (np.sin(steps / 5) + a / 9, np.cos(steps / 5) + b / 9, np.sin(steps / 5) > 0),
        "sorted": (np.sort(a), np.sort(b), steps > 400),
        "grid": (steps % 30 / 7, steps // 30 / 7, steps % 30 == 3),
        "target alone": (a, b, steps % 30 == 3),
    }[order]
    pd.DataFrame({"a": a, "b": b, "y": y}).to_csv("t.csv", index=False)
    assert "apart" not in run("compare t.csv --target y --method baseline --jobs 1").err


def test_the_baseline_says_what_it_catches_at_the_cut_off(run):
    x = np.arange(200) % 2
    pd.DataFrame({"x": x, "y": x * (np.arange(200) % 4 == 1)}).to_csv("t.csv", index=False)
    out = run(f"rules t.csv --target y --cutoff 20% {QUICK}").out
    assert "class 1 is predicted for 50.0% of rows, which catches 100.0% of it" in out
    assert re.search(r"Logistic regression .* catches 100.0% in 50.0% of rows", out)


def test_any_method_is_compared_on_counts_and_weights(run):
    write_counts()
    line = "compare counts.csv --target passed --ignore mark --jobs 1 --folds 4"
    out = run(f"{line} --count n --method swarm --method tree --method linear").out
    assert re.findall(r" ([\d.]+)%", out) == ["80.0"] * 3
    out = run(f"{line} --weight n --method linear --method knn").out
    assert re.findall(r"(\w+) failed on", out) == ["knn"]


def test_a_mixture_is_a_clusterer(run, loans):
    method = "GaussianMixture(n_components=3)"
    line = f"compare loans.csv --target risk --task clustering --jobs 1 --method {method}"
    assert "5 runs on loans.csv" in run(line).out


@pytest.mark.parametrize(
    ("written", "cost", "default"),
    [("", 2, "good"), ("", 5, "bad"), ("ELSE good", 5, "good")],
)
def test_an_absent_default_is_the_cheapest_class(run, tmp_path, written, cost, default):
    (tmp_path / "t.csv").write_text("x,y,n\n9,bad,50\n1,bad,20\n1,good,80\n")
    (tmp_path / "rules.txt").write_text(f"IF x > 5 THEN bad\n{written}")
    out = run(f"rules t.csv --target y --count n --score rules.txt --cost bad={cost}").out
    assert re.search(rf"ELSE {default} +# 100 rows \(66.7%\), 20.3% chance of bad \(20 seen\)", out)


@pytest.mark.parametrize("shift", [0, 100])
def test_a_negative_r2_beside_a_better_error_is_explained(run, tmp_path, shift):
    frame = pd.DataFrame({"x": np.arange(40) % 20, "y": np.arange(40) % 20 + 0.5})
    frame.to_csv("old.csv", index=False)
    frame.assign(x=frame.x + shift, y=frame.y + shift).to_csv("new.csv", index=False)
    out = run(f"rules old.csv --target y --test new.csv {QUICK}").out
    assert ("# R2: -" in out) == ("the scored rows' own mean" in out) == bool(shift)
