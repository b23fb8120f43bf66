import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, roc_auc_score

import skswarm
from skswarm.cli import main


@pytest.fixture
def report(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(frame, *options):
        frame.to_csv("data.csv", index=False)
        files = ["data.csv", "-o", "model.json", "--report", "page.html"]
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["rules", *files, "--target", frame.columns[-1], *options])
        page = visit(tmp_path / "page.html")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    return report


def two_classes(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((300, 2)).round(2), columns=["a", "b"])
    return frame.assign(y=np.where(frame.a + frame.b * rng.random(300) > 0.9, "ill", "well"))


def test_the_figures_are_those_of_the_saved_model(report):
    train, test = two_classes(0), two_classes(1)
    test.to_csv("test.csv", index=False)
    page = report(train, "--test", "test.csv")
    rules = skswarm.load("model.json").rules_

    cells = [int(text) for text in page.locator("#confusion td").all_inner_texts()]
    assert cells == confusion_matrix(test.y, rules.predict(test)).ravel().tolist()
    auc = roc_auc_score(test.y == "ill", rules.predict_proba(test)[:, 0])
    assert f"AUC {auc:.3f}" in page.inner_text("#ranking")
    assert "300 rows of the test file" in page.inner_text("#errors")
    assert page.locator(".rule").count() == len(rules)
    for number, rule in enumerate(page.locator(".rule").all()):
        for frame, shown in zip((train, test), rule.locator(".evidence").all(), strict=True):
            ill = frame.y[rules.apply(frame) == number] == "ill"
            low, high = binomtest(ill.sum(), len(ill)).proportion_ci(method="wilson")
            assert shown.inner_text().startswith(f"{len(ill)} row")
            assert (
                f"{100 * low:.1f}–{high:.1%}" in shown.locator(".rate", has_text="ill").inner_text()
            )
    chosen = page.locator(".chosen td").all_inner_texts()
    assert chosen[:3] == ["this list", str(len(rules)), str(rules.n_conditions)]
    assert page.text_content("#sql pre") == rules.to_sql()
    assert page.locator("img").count() == 4


def test_alternatives_are_shown_with_their_test_scores(report):
    train, test = (two_classes(seed) for seed in (0, 1))
    for frame in train, test:
        frame.insert(0, "<u>twin</u>", 100 * frame.a)
    test.to_csv("test.csv", index=False)
    page = report(train, "--test", "test.csv")
    row = page.locator("#alternatives tbody tr").nth(1).locator("td").all_inner_texts()
    printed = page.locator("#alternatives pre").first.text_content()
    assert page.locator("u").count() == 0
    report(train, "--test", "test.csv", *row[0].split())
    rules = skswarm.load("model.json").rules_
    assert printed == str(rules)
    assert row[1] in ("a", "<u>twin</u>")
    assert row[4].startswith(f"{rules.score(test, test.y):.1%}")


def test_markup_in_names_stays_text(report):
    column, target = "<img src=x onerror=alert(1)>", "</title><script>alert(2)</script>"
    label = r"$\nope{$ <u>病</u> {{ 7 * 7 }} " + "w" * 60
    frame = two_classes(0).replace("ill", label).rename(columns={"a": column, "y": target})
    frame.insert(0, "<u>constant</u>", 1)
    page = report(frame, "--cost", f"{label}=3")
    assert page.locator("script, u, img[onerror]").count() == 0
    assert page.title() == f"Rules for {target}"
    assert column in page.inner_text("#rules")
    assert label in page.inner_text("#ranking")
    assert "<u>constant</u>" in page.inner_text("#ignored")
    assert page.locator("#ranking .caution").count() == 0  # the probabilities are rates
    assert page.inner_text("#size h2") == "Cost against size"


def test_hundreds_of_classes_fit_the_page(report, tmp_path):
    kinds = np.repeat(np.arange(300), 3)
    lines = [f"IF x < {k + 1} THEN k{k}" for k in range(20)]
    (tmp_path / "rules.txt").write_text("\n".join(lines))
    page = report(pd.DataFrame({"x": kinds, "y": [f"k{k}" for k in kinds]}), "--score", "rules.txt")
    cells = page.locator("#confusion td").all_inner_texts()
    assert (len(cells), sum(int(cell or 0) for cell in cells)) == (13 * 13, 900)
    assert page.locator(".classes tbody tr").count() == 300
    assert "none is known to be unseen" in page.inner_text("header .caution")
    assert (tmp_path / "page.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("method", "opening"),
    [
        ("cant-miner", "A list of"),
        ("cant-miner-pb --set ordered=False", "An unordered set of"),
        ("fuzzy-ant-miner", "A fuzzy set of"),
        ("hehrs", "A hierarchy of"),
    ],
)
def test_each_kind_of_model_shows_the_rows_that_its_rules_decide(report, method, opening):
    frame = two_classes(0)
    frame["y"] += np.where(frame.b > 0.5, "/old", "/young")
    page = report(frame, "--set", "max_iter=5", "--method", *method.split())
    assert page.locator(".lead").inner_text().startswith(opening)
    assert page.locator("a[href='#size'], #size").count() == 0

    numbers = map(int, page.locator(".rule .number").all_inner_texts())
    rows = [int(text.split()[0]) for text in page.locator(".evidence b").all_inner_texts()]
    shown = {number: n_rows for number, n_rows in zip(numbers, rows, strict=True) if n_rows}
    rules = skswarm.load("model.json").rules_
    assert shown == pd.Series(rules.apply(frame)).value_counts().to_dict()


def test_a_regression_shows_its_formulas_and_errors(report, tmp_path):
    name = "<b>x</b>"
    frame = pd.DataFrame({name: np.arange(40.0)})
    frame["y"] = np.where(frame[name] < 10, 5.5, 2 * frame[name]) + [3, -3] * 20
    rules = f'IF "{name}" < 10 THEN 5.5 IF "{name}" > 99 THEN 0 ELSE 2 * "{name}" WITHIN [0, 99]'
    (tmp_path / "rules.txt").write_text(rules)
    page = report(frame, "--score", "rules.txt")
    assert page.locator(".figures b").all_inner_texts() == [
        f"{1 - 9 / frame.y.var(ddof=0):.3f}",
        "3",
        "3",
    ]
    assert page.locator(".formula").all_inner_texts() == [
        "5.5",
        "0",
        f'0 + 2 * "{name}" WITHIN [0, 99]',
    ]
    assert page.locator(".errors").all_inner_texts() == ["mean 5.5, RMSE 3", "mean 49, RMSE 3"]
    assert f"{name} = 19" in page.locator("#stand-ins").inner_text()
    assert page.locator("#errors img").count() == 2
