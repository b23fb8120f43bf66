import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import skswarm
from skswarm.rules import Scorecard

CARD = "scorecard loans.csv --target risk"
BY_HAND = """start -10
DEBT > 80 +20
Job = temp +20
ODDS of bad against good are 1 to 1 at 0 points, and double every 5 points
"""


@pytest.fixture
def flats(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.integers(20, 150, 300), "lift": rng.choice([*"yn"], 300)})
    frame["rent"] = 200 + 8 * frame.area + 150 * (frame.lift == "y") + rng.normal(0, 30, 300)
    frame.round().to_csv(tmp_path / "flats.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "line",
    [
        CARD,
        f"{CARD} --base-score 600 --cost bad=3",
        "scorecard loans.csv --target job",
        "scorecard flats.csv --target rent",
    ],
)
def test_the_output_is_the_saved_model_and_scores_as_it_does(run, loans, flats, line):
    _, data, _, target, *_ = line.split()
    learned = run(f"{line} --test {data} -o model.json")
    Path("card.txt").write_text(learned.out)
    rows = pd.read_csv(data)
    saved = skswarm.load("model.json").rules_
    assert (Scorecard.parse(learned.out).predict(rows) == saved.predict(rows)).all()
    scored = run(f"scorecard {data} --target {target} --score card.txt")
    name = "R2" if target == "rent" else "Accuracy"
    assert scored.figure(name) == learned.figure(name)


def test_the_scale_follows_the_options(run, loans):
    out = run(f"{CARD} --base-score 600 --base-odds 30 --pdo 40 --no-slopes").out
    assert "ODDS of good against bad are 30 to 1 at 600 points, and double every 40 points" in out
    assert "for each" not in out
    out = run(f"{CARD} --positive good --points-to-double-odds 7").out
    assert "ODDS of good against bad are 1 to 1 at 0 points, and double every 7 points" in out


def test_a_card_by_hand_is_scored_as_written(run, loans):
    Path("card.txt").write_text(BY_HAND)
    found = run(f"{CARD} --score card.txt")
    totals = (loans.debt > 80).astype(int) + (loans.job == "temp")
    assert found.figure("AUC") == pytest.approx(
        roc_auc_score(loans.risk == "bad", totals), abs=1e-3
    )


def test_a_fixed_term_is_kept_and_a_starting_one_may_go(run, loans):
    Path("terms.txt").write_text("AGE > 44\n")
    assert "age > 44" in run(f"{CARD} --fixed terms.txt").out
    assert "age > 44" not in run(f"{CARD} --start terms.txt").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target risk --method swarm", "No such option"),
        ("--target risk --stream s.json", "No such option"),
        ("--target risk --base-odds 5", "--base-score"),
        ("--target risk --pdo 0", "above zero"),
        ("--target risk --base-score nan", "finite"),
        ("--target job --base-score 600", "--base-score needs two classes"),
        ("--target age --task regression --pdo 9", "--points-to-double-odds is for classes"),
        ("--target risk --no-slopes --set slopes=True", "conflicts with --no-slopes"),
        ("--target risk --score card.txt --no-slopes", "takes no --no-slopes"),
        ("--target age --task regression --score card.txt", "predicts classes, not numbers"),
        ("--target risk --ignore debt --fixed card.txt", "card.txt"),
        ("--target risk --start expert.txt", "expert.txt"),
        ("--target rsik", "Did you mean 'risk'"),
    ],
)
def test_mistakes_are_named(run, loans, options, message):
    Path("card.txt").write_text(BY_HAND)
    assert message in run(f"scorecard loans.csv {options}", fails=True).err


def test_rules_sends_a_card_to_its_own_command(run, loans):
    Path("card.txt").write_text(BY_HAND)
    assert (
        "skswarm scorecard" in run("rules loans.csv --target risk --score card.txt", fails=True).err
    )


def test_both_commands_print_one_baseline(run, loans, flats):
    for data, name in ("loans.csv --target risk", "Logistic"), ("flats.csv --target rent", "Ridge"):
        pattern = rf"# {name} regression on the same rows: .*"
        of_list, of_card = (
            re.search(pattern, run(f"{command} {data}").out)[0]
            for command in ("rules", "scorecard")
        )
        assert of_list == of_card
    assert float(re.search(r"R2 ([\d.]+)", of_card)[1]) > 0.98


def test_the_note_s_command_does_better_where_effects_add_up(run, loans):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 8)).round(2), columns=list("abcdefgh"))
    frame.assign(y=frame.sum(axis=1) + rng.logistic(size=600) > 0).to_csv("a b.csv", index=False)
    listed = run("rules --target y --ignore h", "a b.csv")
    command = shlex.split(listed.err.strip().partition(": skswarm ")[2])
    assert command == ["scorecard", "a b.csv", "--target", "y", "--ignore", "h"]
    carded = run("", *command)
    assert carded.figure("AUC") > listed.figure("AUC") + 0.05
    assert "clearly" not in carded.err + run("rules loans.csv --target risk").err


def test_the_note_s_command_does_better_where_conditions_are_joined(run):
    frame = pd.DataFrame(np.random.default_rng(0).random((800, 5)) < [0.3, 0.4, 0.4, 0.6, 0.7])
    frame.add_prefix("x").assign(y=frame.sum(axis=1) % 2).to_csv("parity.csv", index=False)
    carded = run("scorecard parity.csv --target y")
    listed = run(carded.err.strip().partition(": skswarm ")[2])
    assert listed.figure("Accuracy") > carded.figure("Accuracy") + 2


def test_cards_are_compared_by_their_conditions(run, loans):
    run("compare loans.csv --target risk --method scorecard --method swarm --folds 2 -o fits.csv")
    fits = pd.read_csv("fits.csv").query("method == 'scorecard'")
    assert fits["size"].between(2, 5).all()
    assert fits.score.min() > 0.85
