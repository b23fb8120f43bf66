"""Files that a release wrote: each answers as it did then, and damage to one is refused."""

import base64
import json
import os
import random
from contextlib import suppress
from copy import deepcopy
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

import skswarm
from skswarm.io.model_file.document import dumps
from skswarm.kinds import KINDS, kind_of

from .documents import places

HERE = Path(__file__).parents[1]
FILES = sorted(path.relative_to(HERE).as_posix() for path in HERE.glob("saved_*/*.json"))
RECORDS = json.loads((HERE / "saved_answers.json").read_text())
METHODS = ("predict", "predict_proba", "decision_function", "transform", "score_samples")
N_COPIES = int(os.environ.get("FUZZ_CASES", "40"))
ODD = [
    *(None, True, False, -1, 0, 1, 2, 0.5, 2**31, 2**40, 2**63, 10**400, 1e308, -1e308, 5e-324),
    *("", "\0", "\ud800", "int8", "float64", "object", "in", "<", "ordinal", "nominal", "date"),
    *("gower", "cosine", "precomputed", "rbf", "poly", "0001-01-01", "9999-12-31 23:59:59.999999"),
    *([], {}, [[]], [0], [0, 0], [2**40, 0], {"type": "omitted", "name": "f"}),
    {"type": "array", "dtype": "int8", "values": [1, 2]},
    {"type": "float", "value": "nan"},
]


def rows_of(record):
    """Rows are an array, with or without ``sparse``, or else named columns."""
    if isinstance(rows := record.get("rows"), dict):
        frame = pd.DataFrame(rows)
        return frame.assign(**{name: pd.to_datetime(frame[name]) for name in record["dates"]})
    return sparse.csr_array(rows) if record.get("sparse") else np.array(rows, float)


def answers(model, X):
    if hasattr(rules := getattr(model, "rules_", model), "of_baskets"):
        return {"counts": [[rule.n_antecedent, rule.n_consequent, rule.n_both] for rule in rules]}
    if hasattr(rules, "gaps"):
        return {"counts": [[rule.n_occasions, rule.n_hits, rule.n_both] for rule in rules]}
    if hasattr(model, "local_"):
        y = [model.classes_[row % 2] for row in range(len(X) - 1)] + [None]
        links = [(row, row + 2) for row in range(len(X) - 2)]
        return {"predict_proba": model.predict_proba(X, y, links=links).tolist()}
    if hasattr(model, "get_support"):
        return {"kept": list(model.transform(X).columns)}
    return {name: getattr(model, name)(X).tolist() for name in METHODS if hasattr(model, name)}


def test_every_kind_has_a_saved_file():
    saved = [json.loads((HERE / name).read_text()) for name in FILES]
    assert {document["kind"] for document in saved if "stream" not in document} == set(KINDS)
    streaming = {name for name, kind in KINDS.items() if kind.stream_codec}
    assert {document["kind"] for document in saved if "stream" in document} == streaming
    assert sorted(RECORDS) == FILES


@pytest.mark.parametrize("package", ["rules", "maps", "cluster", "bayes", "models"])
def test_every_public_estimator_is_a_kind(package):
    module = import_module(f"skswarm.{package}")
    public = [getattr(module, name) for name in module.__all__]
    estimators = [cls for cls in public if isinstance(cls, type) and issubclass(cls, BaseEstimator)]
    assert set() < {cls.__name__ for cls in estimators} <= set(KINDS)


@pytest.mark.parametrize("name", FILES)
def test_a_saved_model_answers_as_it_did(name):
    found = answers(skswarm.load(HERE / name), rows_of(RECORDS[name]))
    assert found.keys() >= RECORDS[name]["answers"].keys() != set()
    for method, expected in RECORDS[name]["answers"].items():
        if np.array(expected).dtype.kind == "f":
            np.testing.assert_allclose(found[method], expected, rtol=1e-5, atol=1e-9)
        else:
            assert found[method] == expected


def damage_value(document, rng):
    """Drop a value, repeat it, or put an odd one or another of the file's in its place."""
    everywhere = list(places(document))
    (node, key), (other, at) = rng.choices(everywhere, k=2)
    if (chance := rng.random()) < 0.15:
        del node[key]
    elif chance < 0.3 and isinstance(node, list):
        node.append(deepcopy(node[key]))
    else:
        node[key] = deepcopy(rng.choice([other[at], rng.choice(ODD)]))


def damage_array(packed, rng):
    """Change a number or a side of an array, which stays well formed."""
    array = np.frombuffer(base64.b64decode(packed["base64"]), packed["dtype"])
    array = array.reshape(packed["shape"]).astype(rng.choice([np.int64, np.float64]))
    if array.ndim and rng.random() < 0.3:
        shape, axis = list(array.shape), rng.randrange(array.ndim)
        shape[axis] = rng.choice([0, 1, shape[axis] + 1])
        array = np.resize(array, shape)
    elif array.size:
        odd = [-2, -1, 0, 1, array.size, array.max() + 1, 2**21, 2**39, 2**62]
        odd += [np.nan, np.inf, 1e139, -1e308, 5e-324] * (array.dtype.kind == "f")
        array.flat[rng.randrange(array.size)] = rng.choice(odd)
    text = base64.b64encode(array.tobytes()).decode()
    packed.update(dtype=array.dtype.name, shape=list(array.shape), base64=text)


def damaged(text, rng):
    document = json.loads(text)
    arrays = [node for node, key in places(document) if key == "base64"]
    if arrays and rng.random() < 0.4:
        damage_array(rng.choice(arrays), rng)
    else:
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            damage_value(document, rng)
    return json.dumps(document)


def use(model, X):
    """All that a user may do with a loaded model. Each step may refuse, but only clearly."""
    shown = getattr(model, "rules_", model)
    kind = kind_of(shown)
    steps = [lambda: answers(model, X), lambda: dumps(model)]
    steps += [partial(kind_of(model).show, model, "text")] * hasattr(model, "local_")
    steps += [partial(kind.show, shown, form) for form in kind.formats]
    if "python" in kind.formats:
        steps.append(lambda: compile(shown.to_python(), "<export>", "exec"))
    for step in steps:
        with suppress(ValueError):
            step()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_refused_or_works(name, tmp_path):
    text, path, rng = (HERE / name).read_text(), tmp_path / "model.json", random.Random(name)
    X, refusals = rows_of(RECORDS[name]), []
    for _ in range(N_COPIES):
        path.write_text(damaged(text, rng))
        try:
            model = skswarm.load(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            use(model, X)
    assert len(refusals) > N_COPIES / 5
    assert all(message.startswith(str(path)) for message in refusals)
