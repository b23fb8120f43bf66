import numpy as np
import pytest

from skswarm.report.networks.page import network_page
from skswarm.report.networks.text import network_text

from .examples import clinic, model_of, nominal, random_model, resampled_clinic


@pytest.fixture
def report(visit, tmp_path):

    def report(model, source="data.csv"):
        (path := tmp_path / "page.html").write_text(network_page(model, source), "utf-8")
        page = visit(path)
        assert page.evaluate("""[...document.querySelectorAll('svg a text')].every(text =>
            text.getBBox().width < text.parentNode.querySelector('rect').getBBox().width)""")
        return page

    return report


def cells(page, selector):
    return [
        [cell for cell in row.locator("th, td").all_text_contents() if cell]
        for row in page.locator(f"{selector} tr").all()
    ]


def test_the_printout():
    lines = network_text(clinic()).splitlines()
    assert lines[:9] == [
        "ACOB found 3 edges among 5 columns, from 40 rows.",
        "Score: -1,234.6 (BDeu, equivalent sample size 1; natural log, higher is better)",
        "",
        "Column  Parent  Strength",
        "cough   flu      1,500.0",
        "        smokes     0.004",
        "age     (none)",
        "smokes  age         12.3  undecided",
        "flu     (none)",
    ]
    assert "Columns with no edges: 'eye colour'" in lines
    assert "Missing is a state of its own, (missing), in: age" in lines
    assert lines[-1] == "  age: <= 40 | (40, 65.5] | > 65.5"


def test_the_printout_spells_out_control_characters():
    variables = [nominal(name) for name in ("a\x1b[2J", "b\n", "c\u202e")]
    text = network_text(model_of(variables, [(0, 1, 1.0, True)]))
    assert text.replace("\n", "").isprintable()
    assert all(repr(variable.name) in text for variable in variables)


def test_the_page_of_a_hand_worked_network(report):
    page = report(clinic())
    assert cells(page, "#edges tbody") == [
        ["flu", "cough", "untested", "1,500.0"],
        ["age", "smokes", "undecided", "12.3"],
        ["smokes", "cough", "untested", "0.004"],
    ]
    assert page.locator("svg .undecided title").all_text_contents() == ["age → smokes: 12.3"]
    assert page.locator("svg .isolated text").all_text_contents() == ["eye colour"]
    assert page.locator("#bins code").all_inner_texts() == ["<= 40", "(40, 65.5]", "> 65.5"]
    assert "missing in age." in page.inner_text("#missing")
    # The prior adds an eighth of a row to each of the eight cells.
    assert cells(page, "#column-0") == [
        ["smokes", "flu", "Rows", "no", "yes"],
        ["no", "no", "10", "89.0%", "11.0%"],
        ["no", "yes", "10", "20.7%", "79.3%"],
        ["yes", "yes", "20", "25.3%", "74.7%"],
    ]
    assert "1 combination that no row has" in page.inner_text("#column-0")

    page.hover("#n1")
    opacities = "arrows => arrows.map(arrow => getComputedStyle(arrow).opacity)"
    assert page.locator(".undecided").evaluate_all(opacities) == ["1"]
    assert page.locator(".arrow:not(.undecided)").evaluate_all(opacities) == ["0.15"] * 2


def test_only_a_direction_that_resamples_support_is_called_decided(report):
    assert network_text(resampled_clinic()).splitlines()[3:8] == [
        "Column  Parent  Strength  Confidence  Direction",
        "cough   flu      1,500.0        100%  decided",
        "        smokes     0.004         35%  unsure (10% this way, 20% the other)",
        "age     (none)",
        "smokes  age         12.3         80%  undecided",
    ]
    page = report(resampled_clinic())
    assert cells(page, "#edges tbody") == [
        ["flu", "cough", "100%", "decided", "80%", "0%", "1,500.0"],
        ["age", "smokes", "80%", "undecided", "80%", "0%", "12.3"],
        ["smokes", "cough", "35%", "unsure", "10%", "20%", "0.004"],
    ]
    assert page.locator("svg .undecided").count() == 2
    assert page.locator("svg .unsure title").all_text_contents() == [
        "smokes → cough: 0.004, confidence 35%"
    ]
    assert page.locator("svg .share").all_text_contents() == ["35%"]


def test_a_box_opens_its_table(report):
    page = report(random_model(40, 3))
    assert not page.locator("#column-7 table").is_visible()
    page.click("#n7")
    page.locator("#column-7 table").wait_for(timeout=5000)
    assert page.locator("details[open]").count() == 1


def test_a_large_table_says_what_is_left_out(report):
    counts = np.outer(np.arange(200), np.arange(1, 101))
    variables = [nominal("a", range(200)), nominal("b", range(99), has_other=True)]
    page = report(model_of(variables, [(0, 1, -5.0, True)], {1: counts}))
    head, *rows = cells(page, "#column-1")
    assert head == ["a", "Rows", *map(str, range(88, 99)), "(other)", "88 rarer states"]
    assert [row[0] for row in rows] == list(map(str, range(160, 200)))
    assert rows[0][-1] == f"{sum(range(89)) / sum(range(101)):.1%}"
    assert f"159 rarer combinations, with {counts[:160].sum():,} rows" in page.inner_text("#tables")
    assert "negative strength" in page.inner_text("#edges")
    assert "(other), in b." in page.inner_text("#pooled")


def test_a_file_name_that_is_no_unicode_still_gives_a_page(report):
    assert "caf?.csv" in report(clinic(), "caf\udce9.csv").inner_text("header")


def test_markup_in_names_stays_text(report):
    names = ["</title></svg><img src=x onerror=alert(1)>", "<u>病</u> {{ 7 * 7 }}", "w" * 300]
    source, state = "</title><script>alert(2)</script>", '"><u>' + "w" * 80
    variables = [nominal(name, [state, "b"]) for name in names]
    page = report(model_of(variables, [(0, 1, 3.0, True), (2, 1, 3.0, False)]), source)
    assert page.locator("script, u, img").count() == 0
    assert page.title() == f"Bayesian network of {source}"
    assert page.locator("svg a title").all_text_contents() == names
    assert state in page.inner_text("#tables")


def test_a_network_with_no_edges(report):
    model = model_of([nominal("only")], [])
    assert "no edges among 1 column" in network_text(model)
    assert "There are none" in report(model).inner_text("#edges")
