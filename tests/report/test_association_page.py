from dataclasses import replace
from pathlib import Path

import skswarm
from skswarm.report.associations.page import association_page
from skswarm.report.associations.sequences import sequence_page
from skswarm.rules.associations.model import Association, AssociationRules
from skswarm.rules.associations.sequences.model import SequenceRule

SAVED = Path(__file__).parent.parent / "io" / "saved_models"
MARKUP = "<img src=x onerror=alert(1)>" + "w" * 80


def test_the_page_shows_rules_as_text_on_a_phone(browser):
    model = skswarm.load(SAVED / "association_rule_miner_1.json")
    rule = Association((MARKUP, "tea"), "milk", 100, 40, 50, 30, 1e-9)
    model.rules_ = AssociationRules((rule,), 100, True, 0.01)
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    page.set_content(association_page(model, MARKUP, {MARKUP: "--ignore"}))
    cells = page.locator("#rules tbody td").all_text_contents()
    assert cells == ["0", f"{MARKUP} and tea", "milk", "30.0%30 baskets", "75.0%", "1.50", "0.1000"]
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    model.rules_ = replace(model.rules_, rules=())
    page.set_content(association_page(model, "data.csv", {}))
    assert "No rule was found that stands out" in page.inner_text(".lead")
    page.close()


def test_the_page_of_sequence_rules_shows_them_as_text_on_a_phone(browser):
    model = skswarm.load(SAVED / "sequence_rule_miner_2.json").set_params(case=MARKUP)
    rule = SequenceRule((MARKUP, "reset"), "failure", 100, 30, 40, 30, 0.5, 1e-9)
    model.rules_ = replace(model.rules_, rules=(rule,))
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    page.set_content(sequence_page(model, MARKUP))
    assert page.locator("#rules tbody td").all_text_contents() == [
        *("0", f"{MARKUP} then reset", "failure", "30.0%30 cases", "75.0%of 40 occasions"),
        *("1.50", "0.1000"),
    ]
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.set_content(sequence_page(replace(model.rules_, rules=()), "log.csv"))
    assert "No rule was found that stands out" in page.inner_text(".lead")
    page.close()
