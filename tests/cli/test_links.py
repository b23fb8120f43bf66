from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.rules import RuleList

LINKS = "--links calls.csv --id name"
FILES = "-o", "m.json", "--report", "m.html"
CARD = f"scorecard people.csv --target status {LINKS} --jobs 1 --set n_ants=0 --set n_resamples=0"


@pytest.fixture(autouse=True)
def people(tmp_path):
    """Two circles of friends, of which one mostly left. A third of the rows have no status."""
    rng = np.random.default_rng(0)
    left = np.arange(240) < 100
    starts = np.repeat(np.arange(240), 4)
    ends = np.where(left[starts], rng.integers(100, size=960), rng.integers(100, 240, size=960))
    frame = pd.DataFrame({"name": [f"P{n}" for n in range(240)], "age": rng.integers(20, 70, 240)})
    frame["truth"] = np.where(left, "left", "stayed")
    frame["status"] = frame.truth.mask(np.arange(240) % 3 == 0)
    frame.drop(columns="truth").to_csv(tmp_path / "people.csv", index=False)
    calls = pd.DataFrame({"a": frame.name[starts].to_numpy(), "b": frame.name[ends].to_numpy()})
    calls.to_csv(tmp_path / "calls.csv", index=False)
    return frame


def test_rules_are_learned_judged_shown_and_applied(run, people):
    result = run(CARD.replace("scorecard", "rules").replace("ants=0", "ants=2"), *FILES)
    assert result.figure("Accuracy") > 90
    assert "A vote of the neighbours, on the same rows" in result.out
    assert "Left out 80 rows" not in result.err
    assert RuleList.parse(result.out).n_conditions == skswarm.load("m.json").rules_.n_conditions
    assert 'id="links"' in Path("m.html").read_text()
    assert result.out.startswith(run("show m.json").out.rstrip())
    assert "P1" not in Path("m.json").read_text()
    rows = pd.DataFrame(run(f"predict m.json people.csv {LINKS} --reasons 1").rows)
    assert rows.name.tolist() == people.name.tolist()
    assert (rows.prediction == people.truth).mean() > 0.95
    assert rows.reason_1.str.contains("% ").all()
    assert "give --links FILE" in run("predict m.json people.csv", fails=True).err


def test_options_may_name_link_columns(run):
    Path("terms.txt").write_text('"% of neighbours: left" > 60')
    options = "--fixed terms.txt --cost left=3 --directed --monotone"
    assert '"% of neighbours: left" > 60' in run(f"{CARD} {options}", "% inferred: left=+1").out


def test_links_as_people_save_them(run):
    calls, line = pd.read_csv("calls.csv"), f"{CARD} --directed"
    expected = run(line).out
    for text in (
        calls.to_csv(index=False, header=False, sep=";"),
        "Calls in May\n\n" + calls.to_csv(index=False).lower(),
        "Calls in May 2024\n" + calls.to_csv(index=False, header=False),
        "Calls,\nExported on Monday,\n,\n" + calls.to_csv(index=False, header=False),
        "People,People\n" + calls.to_csv(index=False),
        pd.DataFrame({"to": calls.b, "day": "Monday", "from": calls.a}).to_csv(index=False),
    ):
        Path("calls.csv").write_text(text)
        assert run(line).out == expected


def test_weights_are_found_below_a_row_of_groups(run):
    text = pd.read_csv("calls.csv").assign(weight=2.5).to_csv(index=False)
    Path("calls.csv").write_text("People,,Size\n" + text)
    assert "weights from 'weight'" in run(CARD).err


def test_weights_are_needed_again(run):
    calls = pd.read_csv("calls.csv")
    calls.assign(minutes=2.5).to_csv("calls.csv", index=False)
    assert "weights from 'minutes'" in run(f"{CARD} --link-weight minutes -o m.json").err
    assert "had weights" in run(f"predict m.json people.csv {LINKS}", fails=True).err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\nP1,P2\nP3,Q7\nQ8,P1\n", "", "lacks: 'Q8', 'Q7'. They are in 2 of its 3 links"),
        ("a,b\nP1,P2\nP3,\n", "", "link 2: it names only one row"),
        ("a,b\n", "", "a header but no rows"),
        ("a,b\nQ7,Q8\n", "", "has no link"),
        ("a,b\nQ7,Q8\nP1,P2\n", "", "lacks: 'Q7', 'Q8'"),
        ("Calls in May\nP1,Q8\nP1,P2\n", "", "lacks: 'Q8'"),
        ("a,b,weight\nP1,P2,1\nP3,P4,\n", "", "link 2 has nan"),
        ("a,b,weight\nP1,P2,1\nP3,P4,-2\n", "", "link 2 has -2"),
        ("a,b\nP1,P2\n", "--id age", "several rows are called"),
        ("a,b\nP1,P2\n", "--test people.csv", "takes no --test"),
        ("a,b\nP1,P2\n", "--workers 2", "takes no --workers"),
        ("a,b\nP1,P2\n", "--task regression", "--links is for classes"),
        ("a,b\nP1,P2\n", "-o calls.csv", "calls.csv"),
    ],
)
def test_a_mistake_is_named(run, text, options, message):
    Path("calls.csv").write_text(text)
    assert message in run(f"{CARD} {options}", fails=True).err
