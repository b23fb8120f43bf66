from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = "--target risk --set max_iter=3 --set n_resamples=0"


@pytest.fixture(autouse=True)
def tables(tmp_path):
    """A loan is bad if its debt is over 0.4 of its income. No ratio is near that."""
    for seed, name in enumerate(["old.csv", "new.csv"]):
        rng = np.random.default_rng(seed)
        bad, income = rng.random(200) < 0.4, rng.integers(10, 90, 200) * 100
        debt = (income * (0.1 + 0.35 * bad + rng.uniform(0, 0.25, 200))).round(-1)
        frame = pd.DataFrame({"Debt": debt, "Income": income, "age": rng.integers(20, 70, 200)})
        frame.assign(risk=np.where(bad, "bad", "good")).to_csv(tmp_path / name, index=False)


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_every_later_step_needs_only_the_sources(run, command):
    options = "--derive dti=debt/income --monotone dti=+1 --test new.csv --report page.html"
    result = run(f"{command} old.csv {QUICK} {options} -o model.json")
    assert "DERIVE dti = Debt / Income" in result.out
    assert "DERIVE dti = Debt / Income" in Path("page.html").read_text()
    assert result.figure("Accuracy") == 100

    rows = run("predict model.json new.csv --reasons 1").rows
    assert [row["prediction"] for row in rows] == pd.read_csv("new.csv").risk.tolist()
    assert any("dti" in row["reason_1"] for row in rows)
    Path("model.txt").write_text(result.out)
    for model in "model.txt", "model.json":
        assert run(f"{command} new.csv --target risk --score {model}").figure("Accuracy") == 100
    assert "DERIVE" in run(f"{command} old.csv {QUICK} --fixed model.txt --test new.csv").out

    pd.read_csv("new.csv").eval("Debt = Debt * 100").to_csv("cents.csv", index=False)
    assert "'Debt' has values about" in run("predict model.json cents.csv").err
    assert (
        "dti"
        in run("monitor model.json new.csv --report drift.html").out
        + Path("drift.html").read_text()
    )


def test_written_rules_may_use_the_options_formula(run):
    Path("expert.txt").write_text("IF dti > 0.4 THEN bad ELSE good")
    result = run("rules new.csv --target risk --score expert.txt --derive dti=debt/income")
    assert result.figure("Accuracy") == 100


def test_a_stream_keeps_its_formula(run):
    run(f"rules old.csv {QUICK} --stream stream.json --derive", "debt / income")
    result = run("rules new.csv --target risk --stream stream.json")
    assert 'DERIVE "debt / income" = Debt / Income' in result.out
    other = run("rules new.csv --target risk --stream stream.json --derive age/2", fails=True)
    assert "derived_columns" in other.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--derive debt/income --ignore income", "both --derive and --ignore"),
        ("--derive debt/risk", "the target"),
        ("--derive debt/age --group age", "named with --group"),
        ("--derive debt/income --monotone debt=+1", "could be broken"),
        ("--derive debt/incme", "no column 'incme'"),
        ("--derive debt/income --method ant-miner", "--derive does not apply"),
    ],
)
def test_refusals(run, options, message):
    assert message in run(f"rules old.csv --target risk {options}", fails=True).err
