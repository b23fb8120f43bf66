"""``predict`` and ``show`` on a saved scorecard."""

import math

import pytest

import skswarm
from skswarm.rules import Scorecard
from skswarm.rules.model.scorecard import ValueScorecard

TERMS = "start -10\ndebt, for each 10 from 20 to 60  +4\njob = temp  +10\n"
TWO = TERMS + "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"
SEVERAL = "CLASSES a b c\nstart 2 1 1\njob = temp 0 +2 0\nODDS double every 1 point"
NUMBER = Scorecard.parse(TERMS + "PREDICT the total")


@pytest.mark.parametrize(
    ("card", "header", "rows"),
    [
        (
            Scorecard.parse(TWO),
            "prediction probability_bad probability_good points",
            [["good", 1 / 3, 2 / 3, -10], ["bad", 2 / 3, 1 / 3, 10]],
        ),
        (
            Scorecard.parse(SEVERAL),
            "prediction probability_a probability_b probability_c points_a points_b points_c",
            [["a", 1 / 2, 1 / 4, 1 / 4, 2, 1, 1], ["b", 2 / 7, 4 / 7, 1 / 7, 2, 3, 1]],
        ),
        (NUMBER, "prediction points", [[-10, -10], [10, 10]]),
        (
            ValueScorecard(NUMBER.rules, True, range(-6, 8)),
            "prediction low high points",
            [[*map(math.exp, (t, t - 4, t + 5)), t] for t in (-10, 10)],
        ),
    ],
    ids=["two", "several", "number", "log"],
)
def test_predict_writes_the_points(card, header, rows, run, tmp_path):
    skswarm.save(card, "card.json")
    (tmp_path / "new.csv").write_text("id,debt,job\n07,,cook\n08,45,temp\n")
    found = run("predict card.json new.csv --keep id").rows
    assert [row.pop("id") for row in found] == ["07", "08"]
    assert list(found[0]) == header.split()
    for row, expected in zip(found, rows, strict=True):
        cells = [cell if cell.isalpha() else float(cell) for cell in row.values()]
        assert cells == pytest.approx(expected)


def test_a_kept_column_cannot_hide_the_points(run, tmp_path):
    skswarm.save(NUMBER, "card.json")
    (tmp_path / "new.csv").write_text("points,debt,job\n1,2,temp\n")
    assert "'points'" in run("predict card.json new.csv --keep points", fails=True).err


def test_show_prints_every_form(run):
    skswarm.save(card := Scorecard.parse(TWO), "card.json")
    assert Scorecard.parse(run("show card.json").out) == card
    assert run("show card.json --format sql").out == card.to_sql() + "\n"
    assert run("show card.json --format python").out == card.to_python()
