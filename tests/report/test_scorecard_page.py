import numpy as np
import pandas as pd
import pytest

from skswarm.cli import main
from skswarm.core.data.frames import as_table
from skswarm.report.rules.panels import card_panels
from skswarm.rules import Scorecard

CARD = """start -10
debt, for each 10 from 20 to 60 +2
debt > 80 +5
debt is missing -3
"<b>job</b>" in {temp, "<script>"} +4
"<b>job</b>" = temp AND debt <= 30 +9
ODDS of bad against good are 1 to 1 at 0 points, and double every 5 points
"""
SEVERAL = """CLASSES low middle high
start 0 0 0
debt > 80 -2 0 +5
ODDS double every 5 points
"""
AMOUNTS = "start 3\ndebt, for each 10 from 20 to 60 +0.5\nPREDICT the total\n"


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "debt": np.where(rng.random(200) < 0.1, np.nan, rng.integers(0, 100, 200)),
            "<b>job</b>": rng.choice(["clerk", "<script>", "temp"], 200),
            "risk": rng.choice(["bad", "good", "good"], 200),
            "grade": rng.choice(["low", "middle", "high"], 200),
            "loss": rng.random(200),
        }
    )


def page_of(loans, folder, card, target):
    loans.to_csv(folder / "loans.csv", index=False)
    (folder / "card.txt").write_text(card)
    line = "scorecard {0}/loans.csv --target {1} --score {0}/card.txt --report {0}/page.html"
    with pytest.raises(SystemExit) as exit:
        main([word.format(folder, target) for word in line.split()])
    assert not exit.value.code
    return folder / "page.html"


def test_the_panels_hold_each_column_s_points(loans):
    debt, job, both = card_panels(Scorecard.parse(CARD, loans), as_table(loans))
    place = {text: at for at, text in debt.curve.ticks}
    at = place["0"] + np.array([10, 40, 70, 90]) * (place["20"] - place["0"]) / 20
    drawn = np.interp(at, debt.curve.places, debt.curve.points[:, 0])
    assert drawn == pytest.approx([0, 4, 8, 13])
    bars = [[(bar.label, *bar.points) for bar in panel.bars] for panel in (debt, job, both)]
    assert bars[:2] == [[("missing", -3)], [("clerk", 0), ("<script>, temp", 4)]]
    assert (set(both.columns), bars[2][0][1]) == ({"debt", "<b>job</b>"}, 9)


def test_the_page_has_the_risk_of_each_total_and_names_stay_text(loans, tmp_path, visit):
    page = visit(page_of(loans, tmp_path, CARD, "risk"))
    assert page.locator(".panel h3").all_inner_texts()[:2] == ["debt", "<b>job</b>"]
    assert (page.locator(".joint").count(), page.locator("script").count()) == (1, 0)
    assert len(set(page.locator(".axis").all_inner_texts())) == 1
    rows = [text.split() for text in page.locator("#risks tbody tr").all_inner_texts()]
    assert {total: chance for total, chance, *_ in rows}["5"] == "66.7%"
    assert sum(float(row[2].strip("%")) for row in rows) == pytest.approx(100, abs=0.5)


def test_several_classes_and_numbers_have_pages(loans, tmp_path, visit):
    page = visit(page_of(loans, tmp_path, SEVERAL, "grade"))
    assert page.locator(".panel .legend li").all_inner_texts() == ["high", "low"]
    page = visit(page_of(loans, tmp_path, AMOUNTS, "loss"))
    assert (page.locator("polyline").count(), page.locator("#risks").count()) == (1, 0)


def test_a_panel_names_no_remark_that_the_card_does_not():
    remarks = pd.DataFrame({"remark": [f"r{i}" for i in range(30)]})
    card = Scorecard.parse("remark in {r1, r2, r3, r4} +2\nPREDICT the total", remarks)
    [panel] = card_panels(card, as_table(remarks))
    assert [bar.label for bar in panel.bars] == ["26 others", "r1, r2 and 2 more"]
