from itertools import combinations

import pandas as pd
import pytest
from matplotlib.figure import Figure

from skswarm.cli import main
from skswarm.maps import SwarmMap
from skswarm.report import plot_landscape

TOPICS = ["invoice refund charge payment card price", "посылка курьер адрес склад срок коробка"]
TEXTS = [" ".join(words) for topic in TOPICS for words in combinations(topic.split(), 3)]
MARKUP = "</script><img src=x onerror=alert(1)>%{x}"


def test_a_plot_writes_each_clusters_words_as_they_are():
    model = SwarmMap(text_features=[0], max_iter=5, random_state=0).fit([[t] for t in TEXTS])
    model.cluster_words_[0][0] = r"$\bad$"
    ax = plot_landscape(model, ax=Figure().add_subplot())
    written = {text.get_text() for text in ax.texts}
    assert written == {"0", "1", *("\n".join(words[:3]) for words in model.cluster_words_)}
    ax.figure.draw_without_rendering()
    assert len(plot_landscape(model, ax=Figure().add_subplot(), words=False).texts) == 2


def test_the_page_has_the_words_and_keeps_texts_as_text(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": [f"{MARKUP} {text}" for text in TEXTS]}).to_csv("d.csv", index=False)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["map", "d.csv", "--rows", "rows.csv", "--report", "page.html"])
    page = visit(tmp_path / "page.html", ".point")
    first = pd.read_csv("rows.csv").cluster[0]
    listed = page.locator(f"[data-cluster='{first}'] .words code").all_inner_texts()
    assert set(listed) == set(TOPICS[0].split())

    caption = page.locator("#words .broad").nth(first)
    assert caption.inner_text().split() == listed[:3]
    page.locator(f"[data-cluster='{first}'] button").click()
    page.wait_for_function("document.getElementById('drawn').textContent.includes('only')")
    words, number = caption.bounding_box(), page.locator(f".annotation[data-index='{first}']")
    left, width = (number.bounding_box()[key] for key in ("x", "width"))
    assert words["x"] + words["width"] / 2 == pytest.approx(left + width / 2, abs=3)

    page.locator(".point").first.hover(force=True)
    assert MARKUP in page.locator("#tip:visible").inner_text()
    assert page.locator("img[src=x]").count() == 0
    page.uncheck("#show-words")
    assert not caption.is_visible()
