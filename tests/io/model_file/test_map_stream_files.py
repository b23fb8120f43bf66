import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import skswarm
from skswarm.io.model_file.arrays import pack
from skswarm.io.model_file.document import dumps
from skswarm.maps import EmergentACC, SwarmMap

SAVED = Path(__file__).parents[1] / "saved_streams"


def pets(seed, **sizes):
    kilos = {"cat": 4, "dog": 30, "ape": 45}
    names = np.repeat(list(sizes), list(sizes.values()))
    noise = np.random.default_rng(seed).normal(size=(2, len(names))).round(3)
    weights = [kilos[name] for name in names] + noise[0]
    return pd.DataFrame({"kilos": weights, "age": weights / 4 + noise[1] / 4, "pet": names})


def with_gaps(frame):
    return frame.assign(age=frame.age.where(frame.index % 7 > 0), home="farm")


def vectors(frame):
    return sparse.csr_array(frame[["kilos", "age"]].to_numpy())


@pytest.mark.parametrize(
    ("cls", "form"), [(SwarmMap, with_gaps), (SwarmMap, vectors), (EmergentACC, with_gaps)]
)
def test_a_saved_stream_goes_on_as_if_it_had_never_stopped(cls, form, tmp_path):
    model = cls(memory_size=120, max_iter=2, grid_shape=(24, 24), n_jobs=1)
    path = tmp_path / "stream.json"
    model.partial_fit(form(pets(0, cat=70, dog=70)))
    for seed, size in enumerate((1, 12, 40, 3), 1):
        skswarm.save(model, path, stream_state=True)
        twins = model, skswarm.load(path), pickle.loads(pickle.dumps(model))
        batch = form(pets(seed, ape=size, cat=2))
        assert len({dumps(twin.partial_fit(batch), True) for twin in twins}) == 1


# Each had a batch of 50 cats and 40 dogs, and then one of two of each.
@pytest.mark.parametrize("name", ["swarm_map", "emergent_acc"])
def test_a_stream_saved_in_format_1_still_continues(name):
    model = skswarm.load(SAVED / f"{name}_1.json").partial_fit(pets(2, cat=1, dog=1, ape=20))
    assert model.labels_.tolist() == [0, 1] + [2] * 20
    assert (model.n_batches_, model.n_remembered_) == (3, 116)


def test_a_map_without_its_state_says_so(tmp_path):
    skswarm.save(skswarm.load(SAVED / "swarm_map_1.json"), tmp_path / "map.json")
    model = skswarm.load(tmp_path / "map.json")
    with pytest.raises(ValueError, match="saved without its stream state"):
        model.partial_fit(pets(0, cat=3))
    with pytest.raises(ValueError, match="saved without its stream state"):
        dumps(model, stream_state=True)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("seed", -1),
        ("n_batches", 0),
        ("next_label", 1),
        ("next_label", 2**40),
        ("window", pack(np.array([94]))),
        ("window", pack(np.zeros(0, int))),
        ("neighbours", pack(np.full((94, 30), 94))),
        ("neighbours", pack(np.zeros((94, 3), int))),
        ("new_clusters", pack(np.array([2]))),
        ("table", None),
        ("table", {"columns": [{"name": "x", "kind": "numeric"}], "cells": [pack(np.zeros(94))]}),
    ],
)
def test_a_damaged_state_is_refused(key, value, tmp_path):
    document = json.loads((SAVED / "swarm_map_1.json").read_text())
    document["stream"][key] = value
    (tmp_path / "map.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"is damaged: stream.{key}"):
        skswarm.load(tmp_path / "map.json")
