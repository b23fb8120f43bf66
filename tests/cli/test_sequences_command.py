from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.report import write_report

COMMAND = "sequences log.csv --case machine --event what --time at --jobs 1"
RULE = "alarm -> reset => failure"


@pytest.fixture
def log(tmp_path):
    cases = [["alarm", "reset", "failure"], ["reset", "alarm"], ["=login", "logout"]] * 60
    start = pd.Timestamp("2024-01-13")
    rows = [
        (f"M{number}", event, start + pd.Timedelta(hours=number + 5 * step))
        for number, case in enumerate(cases)
        for step, event in enumerate(case)
    ]
    frame = pd.DataFrame(rows, columns=["machine", "what", "at"])
    frame.to_csv(tmp_path / "log.csv", index=False)
    return frame


def test_rules_are_printed_saved_and_reported(run, log):
    out = run(f"{COMMAND} --max-gap 6h -o m.json --report r.html --csv r.csv").out
    assert RULE in out
    assert "at most 6 hours after" in out
    assert run("show m.json").out == out
    table = pd.read_csv("r.csv").set_index("antecedents")
    assert table.loc["alarm -> reset", ["n_hits", "confidence"]].tolist() == [60, 1]
    assert "=login" not in table.index  # A spreadsheet would run it.
    write_report(skswarm.load("m.json"), log, path="again.html", name="log.csv")
    assert Path("again.html").read_text() == Path("r.html").read_text()
    assert "sequence rules" in run("predict m.json log.csv", fails=True).err
    assert "No rule" in run(f"{COMMAND} --max-gap 4h --csv none.csv").out


def test_a_log_saved_differently_gives_the_same_rules(run, log):
    expected = run(f"{COMMAND} --consequent failure").out
    other = log.sample(frac=1, random_state=0).rename(columns=str.upper)
    other.to_csv("log.csv", sep=";", index=False, date_format="%d.%m.%Y %H:%M")
    assert run(f"{COMMAND} --consequent Failure").out == expected


def test_spellings_of_an_event_are_joined_or_named(run, log):
    log.loc[[0, 3], "what"] = "alarm\ufeff", "Reset"
    log.to_csv("log.csv", index=False)
    result = run(f"{COMMAND} -o m.json")
    assert "'Reset' and 'reset' are different" in result.err
    assert {rule.n_hits for rule in skswarm.load("m.json").rules_} == {60}


def test_what_is_not_named_is_said(run, log):
    assert "'machine', 'what', 'at'" in run("sequences log.csv", fails=True).err
    result = run("sequences log.csv --event WHAT --case machine")
    assert RULE in result.out
    assert "order of the rows" in result.err
    assert "one long case" in run("sequences log.csv --event what --time at").err
    assert "Did you mean" in run(COMMAND.replace("what", "wat"), fails=True).err
    assert "logout" not in run(f"{COMMAND} --missing logout").out


@pytest.mark.parametrize("options", ["--transaction machine --item what", "--ignore at"])
def test_associate_points_here_when_it_drops_the_time(run, log, options):
    assert "skswarm sequences" in run(f"associate log.csv {options} --set max_iter=1").err


def test_associate_finds_a_rare_pair_by_lift(run):
    held = np.random.default_rng(0).random((4000, 40)) < np.r_[0.003, 0.003, np.full(38, 0.2)]
    held[:80, :2] = True
    held[:, 21:] |= held[:, 2:21]
    pd.DataFrame(held.astype(int)).add_prefix("i").to_csv("baskets.csv", index=False)
    command = "associate baskets.csv --max-rules 10 --jobs 1 --set max_iter=5 -o m.json"
    run(command)
    assert max(rule.lift for rule in skswarm.load("m.json").rules_) < 10
    assert "by lift" in run(f"{command} --rank-by lift").out
    rules = skswarm.load("m.json").rules_
    assert {*rules[0].antecedent, rules[0].consequent} == {"i0", "i1"}
    assert rules[0].lift == pytest.approx(held[:, :2].all(1).mean() / held[:, :2].mean(0).prod())
    assert rules.rank_by == "lift"
