import json
from pathlib import Path

import pandas as pd
import pytest

import skswarm
from skswarm.io.model_file.document import dumps
from skswarm.rules import Scorecard

SAVED = Path(__file__).parents[1] / "saved_models"


def test_a_file_lists_only_the_categories_that_its_card_names():
    X = pd.DataFrame({"name": ["Ada", "Grace", "Edsger"]})
    text = dumps(Scorecard.parse("name = Ada  +1\nPREDICT the total", X))
    assert [name in text for name in X.name] == [True, False, False]


def test_a_saved_regression_keeps_its_intervals():
    card = skswarm.load(SAVED / "value_scorecard_2.json")
    X = pd.DataFrame({"age": [30], "job": ["nurse"]})
    assert card.points(X).tolist() == [3 + 0.25 + 0.5]
    assert card.predict_interval(X)[0] == pytest.approx(
        [28.503, 70.105], abs=1e-3
    )  # exp of 3.35 and 4.25


@pytest.mark.parametrize(
    ("name", "path", "value", "message"),
    [
        ("class", ["odds", "label"], 2, "class 0 or 1"),
        ("class", ["odds", "points_to_double"], 0, "above zero"),
        ("class", ["offsets"], [0, 1], "no offsets"),
        ("class", ["rules", 0, "then", "points"], [1, 2], "points for 1 total"),
        ("value", ["rules", 1, "then", "slope", "column"], "job", "one of the numeric columns"),
        ("value", ["rules", 1, "then", "slope", "high"], 0, "from a lower number"),
        ("value", ["errors", 0], 9, "in rising order"),
    ],
)
def test_a_damaged_card_is_refused(name, path, value, message, tmp_path):
    document = json.loads((SAVED / f"{name}_scorecard_2.json").read_text())
    node = document["model"]
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    (tmp_path / "card.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
        skswarm.load(tmp_path / "card.json")
