import base64
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import skswarm
from skswarm import maps
from skswarm.io.model_file import document as model_file
from skswarm.io.model_file.document import dumps
from skswarm.kinds import methods
from skswarm.maps import SwarmMap, items
from skswarm.maps.base import BaseMap

from .documents import places

SAVED = Path(__file__).parents[1] / "saved_models"
RNG = np.random.default_rng(0)
GROUP = np.arange(48) % 2
POINTS = RNG.normal(size=(48, 8)) + 9 * np.eye(8)[GROUP]
GAPPY = np.where(RNG.random(POINTS.shape) < 0.1, np.nan, POINTS)
MIXED = pd.DataFrame(
    {
        "x": GAPPY[:, 0],
        "same": "secret",
        "pet": np.array(["cat", "dog"])[GROUP],
        "size": pd.Categorical.from_codes(GROUP, ["low", "high"], ordered=True),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(48), "D"),
    }
)
CASES = {
    items.EUCLIDEAN: ({"scale": "standard"}, POINTS),
    items.INCOMPLETE: ({}, GAPPY),
    items.GOWER: ({"metric": "gower"}, MIXED),
    items.SPARSE_EUCLIDEAN: ({"metric": "euclidean"}, sparse.csr_array(POINTS.clip(0))),
    items.COSINE: ({"metric": "cosine"}, POINTS),
    items.PRECOMPUTED: ({"metric": "precomputed"}, cdist(POINTS, POINTS[:40])),
}


def fitted(kind):
    """A map of the first 40 rows, and all 48."""
    parameters, X = CASES[kind]
    return SwarmMap(random_state=0, n_jobs=1, **parameters).fit(X[:40]), X


def assert_reopens(model, X, path):
    skswarm.save(model, path)
    loaded = skswarm.load(path)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    for name in ("embedding_", "labels_", "umatrix_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    np.testing.assert_array_equal(loaded.transform(X), model.transform(X), strict=True)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert dumps(loaded) == path.read_text()


@pytest.mark.parametrize("kind", CASES)
def test_every_kind_of_item_reopens(kind, tmp_path):
    model, X = fitted(kind)
    assert model.fitted_map_.items.kind == kind
    assert_reopens(model, X, tmp_path / "map.json")
    assert "secret" not in dumps(model)


def test_every_map_has_a_kind():
    classes = [getattr(maps, name) for name in maps.__all__]
    public = {c.__name__ for c in classes if isinstance(c, type) and issubclass(c, BaseMap)}
    assert public == {kind.name for kind in methods("map").values()}


@pytest.mark.parametrize("name", [kind.name for kind in methods("map").values()])
def test_every_map_reopens(name, tmp_path):
    model = getattr(maps, name)(n_jobs=1)
    quick = {"max_iter": 3, "grid_shape": (12, 12)}
    model.set_params(**{key: quick[key] for key in quick.keys() & model.get_params()})
    assert_reopens(model.fit(POINTS[:40]), POINTS, tmp_path / "map.json")


def test_a_projection_is_kept_for_the_next_fit(tmp_path):
    model = maps.UStarC(maps.ESOM((8, 10), max_iter=3), n_jobs=1).fit(POINTS)
    skswarm.save(model, tmp_path / "map.json")
    projection = skswarm.load(tmp_path / "map.json").projection
    assert type(projection) is maps.ESOM
    assert projection.get_params() == model.projection.get_params()


# Each was fitted on twelve small pets and then eight large ones. The new rows are near 0 and 13.
PETS = np.array([[4.01, 30.01], [31.01, 61.01]])
FORMAT_1 = {
    "swarm_map": pd.DataFrame({"kilos": [4.01, 31.01], "pet": ["cat", "dog"]}),
    "lumer_faieta": PETS,
    "emergent_acc": PETS * [[1, np.nan], [1, 1]],
    "atta": np.where(np.eye(20)[[0, 13]], 0.01, 50),
    "a4c": sparse.csr_array(PETS),
    "prey_model": sparse.csr_array(PETS),
    "esom": PETS,
    "ustarc": PETS,
}


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_map_saved_in_format_1_still_opens(name):
    model = skswarm.load(SAVED / f"{name}_1.json")
    assert model.labels_.tolist() == [0] * 12 + [1] * 8
    assert model.predict(FORMAT_1[name]).tolist() == [0, 1]
    assert model.transform(FORMAT_1[name]).tolist() == model.embedding_[[0, 13]].tolist()


def test_a_map_saved_in_format_1_still_marks_outliers():
    model = skswarm.load(SAVED / "swarm_map_1.json")
    assert model.predict(pd.DataFrame({"kilos": [400], "pet": ["pony"]})).tolist() == [-1]


def test_arrays_have_a_limit_of_their_own(monkeypatch):
    model = fitted(items.EUCLIDEAN)[0]
    size = len(dumps(model))
    monkeypatch.setattr(model_file, "MAX_BYTES", size // 2)
    assert len(dumps(model)) == size
    monkeypatch.setattr(model_file, "MAX_BYTES_WITH_ARRAYS", size - 1)
    with pytest.raises(ValueError, match="limit for a model file with its arrays"):
        dumps(model)


def assert_in_bounds(model, X):
    """What the kernels take for granted."""
    atlas, rows = model.fitted_map_, model.space_.read(model, X)
    held, n_items = atlas.items, atlas.items.n_items
    assert len(atlas.cells) == len(atlas.labels) == n_items > 0
    assert (held.is_sparse, held.kind == items.PRECOMPUTED) == (
        rows.is_sparse,
        rows.kind == items.PRECOMPUTED,
    )
    if held.is_sparse:
        held.matrix().check_format(full_check=True)
    if held.kind == items.PRECOMPUTED:
        assert 0 <= held.ids.min() <= held.ids.max() < rows.values.shape[1]
    else:
        assert held.values.shape == (0 if held.is_sparse else n_items, rows.values.shape[1])


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("kind", CASES)
def test_damage_gives_a_value_error_or_a_map_that_works(kind, tmp_path):
    (model, X), rng, path = fitted(kind), random.Random(kind), tmp_path / "map.json"
    text, n_refused = dumps(model), 0
    odd = [None, True, -1, 0, 0.5, 10**400, 1e308, 1e-308, "", "int8", "gower", "cosine", [], {}]
    originals = [node[key] for node, key in places(json.loads(text))]
    for _ in range(200):
        document = json.loads(text)
        node, key = rng.choice(list(places(document["model"])))
        if key == "base64" and node[key]:
            raw = bytearray(base64.b64decode(node[key]))
            raw[rng.randrange(len(raw))] = rng.choice([0, 127, 255])
            node[key] = base64.b64encode(raw).decode()
        elif rng.random() < 0.2:
            del node[key]
        else:
            node[key] = rng.choice(rng.choice([odd, originals]))
        path.write_text(json.dumps(document))
        try:
            loaded = skswarm.load(path)
            assert_in_bounds(loaded, X)
            placed = loaded.transform(X)
        except ValueError:
            n_refused += 1
        else:
            assert ((placed >= 0) & (placed < loaded.umatrix_.shape)).all()
    assert 80 < n_refused < 200
