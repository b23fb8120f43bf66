from pathlib import Path

import pandas as pd
import pytest

from skswarm import load


@pytest.fixture
def shared(run, loans):
    run("pool plan loans.csv --target risk -o plan.json")
    for seed, site in enumerate(["north", "south"]):
        loans.sample(3000, replace=True, random_state=seed).to_csv(f"{site}.csv", index=False)
        run(f"pool share plan.json {site}.csv --epsilon {3 + seed} -o {site}.json")


def test_from_a_plan_to_a_site_s_verdict(run, shared):
    fitted = run("pool fit north.json south.json -o card.json --cost bad=3 --monotone debt=+1")
    assert "From 2 summaries with epsilon 3 to 4, of about 6,000 rows" in fitted.out
    assert "PREDICT risk = bad IF total" in fitted.out
    Path("card.txt").write_text(fitted.out)
    scored = [run(f"scorecard loans.csv --target risk --score card.{e}") for e in ("json", "txt")]
    assert scored[0].figure("AUC") == scored[1].figure("AUC") > 0.85
    assert len(run("predict card.json loans.csv").rows) == 300


def test_a_site_judges_a_list_by_the_pooled_rates(run, shared):
    run("pool fit north.json south.json --rules --ignore age -o list.json")
    run("rules loans.csv --target risk --score list.json -o scored.json")
    frame, pooled, scored = pd.read_csv("loans.csv"), load("list.json"), load("scored.json")
    assert scored.predict_proba(frame).tolist() == pooled.predict_proba(frame).tolist()
    assert sum(rule.consequent.coverage for rule in scored) == 300


def test_the_plan_says_what_it_reveals_and_leaves_out_identifiers(run, loans):
    loans.assign(name=[f"Person {n}" for n in range(300)]).to_csv("named.csv", index=False)
    result = run("pool plan named.csv --target risk")
    assert "reveals" in result.out
    assert "reveals" in result.err
    assert "Person" not in result.out


def test_sharing_again_is_refused_and_checking_is_free(run, shared, loans):
    before = Path("north.json").read_text()
    assert "past the budget" in run("pool share plan.json north.csv -o north.json", fails=True).err
    assert Path("north.json").read_text() == before
    loans.assign(job="SECRET").loc[[*range(300)] * 5].to_csv("odd.csv", index=False)
    checked = run("pool share plan.json odd.csv --check")
    result = run("pool share plan.json odd.csv -o odd.json")
    assert "job   100%" in checked.out
    assert "epsilon 1 " in result.err
    assert "most cells of 'job'" in result.err
    assert "SECRET" not in checked.out + result.out + result.err + Path("odd.json").read_text()


def test_summaries_that_do_not_belong_are_refused_by_name(run, shared):
    text = Path("north.json").read_text()
    Path("copy.json").write_text(text.replace("\n", "\r\n"))
    Path("cut.json").write_text(text[:-200])
    Path("edited.json").write_text(text.replace('"epsilon": 3.0', '"epsilon": 0.3'))
    Path("huge.json").write_text(text + " " * 2**25)
    run("pool share plan.json north.csv --budget 9 -o again.json")
    run("pool plan loans.csv --target risk --bins 4 -o coarse.json")
    run("pool share coarse.json loans.csv -o other.json")
    for name, message in {
        "north": "north.json is given twice",
        "copy": "north.json and copy.json are the same summary",
        "again": "north.json and again.json are summaries of the same table",
        "other": "another plan than north.json: they differ in the column 'debt'",
        "cut": "cut.json is damaged",
        "edited": "edited.json is damaged, or wrongly edited",
        "huge": "huge.json is larger than 32 MiB",
        "plan": "plan.json is no summary",
    }.items():
        assert message in run(f"pool fit north.json south.json {name}.json", fails=True).err
