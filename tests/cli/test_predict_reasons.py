import pandas as pd
import pytest

import skswarm
from skswarm.rules import RuleList, Scorecard

CARD = """
debt, for each 10 from 0 to 100  +2
job = temp  +20
ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points
"""


def reasons(run, n):
    return [[row[f"reason_{place + 1}"] for place in range(n)] for row in run.rows]


@pytest.mark.parametrize("is_card", [False, True])
def test_a_file_and_a_folder_give_what_python_gives(is_card, run, loans, tmp_path):
    text, kind = (CARD, Scorecard) if is_card else ((tmp_path / "expert.txt").read_text(), RuleList)
    model = kind.parse(text, loans, loans.risk)
    skswarm.save(model, "model.json")
    whole = run("predict model.json loans.csv --reasons 3 --keep age")
    assert list(whole.rows[0])[-3:] == ["reason_1", "reason_2", "reason_3"]
    assert reasons(whole, 3) == model.explain(loans, 3).to_numpy().tolist()
    (tmp_path / "parts").mkdir()
    loans[:1].to_csv("parts/a.csv", index=False)
    loans[1:].to_csv("parts/b.csv", index=False)
    assert run("predict model.json parts --reasons 3 --keep age").out == whole.out


def test_the_other_class_and_mistakes(run, loans):
    card = Scorecard.parse(CARD, loans, loans.risk)
    skswarm.save(card, "card.json")
    found = run("predict card.json loans.csv --reasons 1 --reasons-for good")
    assert reasons(found, 1) == card.explain(loans, 1, label="good").to_numpy().tolist()
    skswarm.save(RuleList.parse("if debt > 80 then bad else good"), "list.json")
    for line, message in {
        "card.json --reasons 0": "from 1 to 100",
        "card.json --reasons-for good": "needs --reasons",
        "card.json --reasons 1 --reasons-for god": "Did you mean 'good'",
        "card.json --reasons 1 --keep reason_1": "has its own",
        "list.json --reasons 1 --reasons-for good": "for a scorecard",
    }.items():
        assert message in run(f"predict {line} loans.csv", fails=True).err
    skswarm.save(Scorecard.parse(CARD), "typed.json")
    assert "not been counted" in run("predict typed.json loans.csv --reasons 1").err


def test_a_reason_is_text_in_a_spreadsheet(run):
    pd.DataFrame({"=A1": ["a;=SUM(1)", "ok"]}).to_csv("new.csv", index=False)
    skswarm.save(RuleList.parse('if "=A1" = ok then good else bad'), "list.json")
    assert reasons(run("predict list.json new.csv --reasons 1"), 1) == [
        ['"=A1" = "a;\'=SUM(1)" (a rule for good needs "=A1" = ok)'],
        ['"=A1" = ok'],
    ]


def test_other_values_in_a_flag_are_named(run):
    X = pd.DataFrame({"female": [0, 1, 2, None], "id": list("abcd")})
    skswarm.save(RuleList.parse("if female = 1 then a else b", X), "list.json")
    X.to_csv("new.csv", index=False)
    assert "other values than 0 and 1 in 1 row: 2." in run("predict list.json new.csv").err
