import base64
from xml.etree import ElementTree

import numpy as np
from matplotlib.figure import Figure

from skswarm.report import plot_accuracy_size, plot_critical_difference
from skswarm.report.comparisons.page import comparison_csv, comparison_page
from skswarm.study import Comparison, Trial

NAME = "=<img src=x onerror=alert(1)> $\\frac{$ 表\x01"
SCORES = {NAME: 0.9, "twin": 0.9, "large": 0.8, "small": 0.6, "opaque": 0.7}
SIZES = {NAME: 10, "twin": 20, "large": 500, "small": 2, "opaque": np.nan}
COMPARISON = Comparison(
    [
        Trial(method, NAME + str(dataset), 0, score, SIZES[method], 0.1)
        for method, score in SCORES.items()
        for dataset in range(10)
    ],
    "classification",
    "accuracy",
)


def test_a_bar_joins_only_the_methods_that_tie():
    axes = plot_critical_difference(COMPARISON, ax=Figure().add_subplot())
    bars = [line.get_xdata().tolist() for line in axes.lines if line.get_linewidth() == 4]
    assert bars == [[1.5, 1.5]]
    dots = [line.get_xdata().item() for line in axes.lines if line.get_marker() == "o"]
    assert dots == [1.5, 1.5, 3, 4, 5]


def test_the_front_holds_the_methods_that_none_beats_in_both():
    front = plot_accuracy_size(COMPARISON, ax=Figure().add_subplot()).lines[-1]
    assert np.allclose(front.get_xydata(), [[2, 0.6], [10, 0.9]])


def test_names_stay_text_on_the_page_in_its_pictures_and_in_csv(visit, tmp_path):
    html = comparison_page(COMPARISON, None, {NAME: NAME}, [("--method", NAME)])
    (path := tmp_path / "page.html").write_text(html, "utf-8")
    page = visit(path)
    assert page.locator("#methods tbody th").first.text_content() == NAME
    assert "apart from 3 of the 4 others" in page.inner_text(".lead")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    pictures = page.locator("img").evaluate_all("all => all.map(i => [i.src, i.naturalWidth])")
    assert len(pictures) == 2
    for url, width in pictures:
        svg = ElementTree.fromstring(base64.b64decode(url.partition(",")[2]))
        assert NAME[:-1] in svg.itertext()
        assert width > 0
    assert list(comparison_csv(COMPARISON))[1].startswith("'=<img")
