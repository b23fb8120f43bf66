import re

import numpy as np
import pandas as pd
import pytest

from skswarm.cli.map.texts import _default_texts
from skswarm.core.data.frames import as_table

TOPICS = {
    "billing": "invoice refund charge payment card bill receipt price",
    "delivery": "parcel courier delivery late tracking address box driver",
}
MAP = "map tickets.csv --set max_iter=5"


def texts(n_words, topics=("billing", "delivery") * 60):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(TOPICS[topic].split(), n_words)) for topic in topics]


@pytest.fixture
def tickets(tmp_path):
    frame = pd.DataFrame({"id": range(120), "message": texts(12), "team": [*TOPICS] * 60})
    frame.to_csv(tmp_path / "tickets.csv", index=False)
    return frame


def test_text_is_mapped_named_saved_and_placed(run, tickets, tmp_path):
    result = run(f"{MAP} --label team -o map.json")
    assert "free text in 'message'" in result.err
    assert "adjusted Rand index 1.000" in result.err
    billing = result.rows[0]["cluster"]
    for printed in (result.err, run("show map.json").out):
        words = re.search(rf"Words of cluster {billing}: (.*)", printed)[1]
        assert set(words.split(", ")) == set(TOPICS["billing"].split())
    assert tickets.message[0] not in (tmp_path / "map.json").read_text()
    (tmp_path / "new.csv").write_text('n,Message\n1,"Refund, please!"\n2,\n3,zzz\n')
    placed = run("predict map.json new.csv")
    assert [row["cluster"] for row in placed.rows] == [billing, "-1", "-1"]
    assert "did not see" not in placed.err


def test_no_note_quotes_two_texts_for_their_spelling(run, tickets):
    tickets.loc[:1, "message"] = ["late parcel " * 9, "Late parcel " * 9]
    tickets.to_csv("tickets.csv", index=False)
    assert "different categories" not in run(MAP).err


def test_text_can_be_named_or_ignored(run, tickets):
    assert "Words of cluster" in run(f"{MAP} --text Message").err
    assert "Words of cluster" not in run(f"{MAP} --ignore message").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--text mesage", "'message'"),
        ("--text id", "'id' holds numbers"),
        ("--text message --ignore message", "both --text and --ignore"),
        ("--text message --method atta", "--text does not apply"),
        ("--text message --stream state.json", "leave out --text or --stream"),
    ],
)
def test_mistakes(run, tickets, options, message):
    assert message in run(f"map tickets.csv {options}", fails=True).err


@pytest.mark.parametrize(
    ("cells", "n_others", "is_text"),
    [
        (texts(40), 4, True),
        (texts(4), 0, True),
        (texts(4), 2, False),
        (texts(12), 6, False),
        (texts(12)[:5] * 24, 0, False),
        ([text.replace(" ", "/") for text in texts(12)], 0, False),
        (["".join(map(chr, range(0x4E00 + i, 0x4E20 + i))) for i in range(120)], 1, True),
    ],
    ids=["articles", "titles", "names", "remarks", "answers", "paths", "Chinese"],
)
def test_which_columns_are_text_by_default(cells, n_others, is_text):
    frame = pd.DataFrame(np.random.default_rng(0).random((120, n_others))).add_prefix("x")
    assert _default_texts(as_table(frame.assign(cells=cells)), ()) == ["cells"] * is_text
