"""Past a limit of docs/limits.md comes a clear refusal, and no large allocation before it."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import skswarm
from skswarm import bayes, cluster, maps, metrics, models, optimize, rules
from skswarm.core.data import vectors
from skswarm.io import read_lrn
from skswarm.io.tables.text import read_text
from skswarm.rules.model.rule_tree import RuleTree

SAVED = Path(__file__).parent / "io" / "saved_models"
SPARE_BYTES = 400 * 2**20


@pytest.fixture(autouse=True)
def _little_memory():
    if sys.platform != "linux":
        yield
        return
    import resource

    np.ones((300, 300)) @ np.ones((300, 300))  # BLAS sets its buffers aside on first use
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def numbers(*shape):
    return np.random.default_rng(0).random(shape)


def square(side):
    """A matrix that takes no memory until it is copied."""
    return np.broadcast_to(np.float32(0), (side, side))


def coded(estimator, n_rows, n_columns, n_categories):
    codes = np.tile(np.arange(n_rows)[:, None] % n_categories, n_columns)
    return estimator.set_params(categorical_features=range(n_columns)).fit(codes, codes[:, 0] % 2)


def labelled(estimator, n_rows, n_columns, n_classes):
    return estimator.fit(numbers(n_rows, n_columns), np.arange(n_rows) % n_classes)


def one_wide_row():
    return sparse.csr_array(([1.0], [0], [0, 1]), (1, 2**24 + 1))


def compared_with_many_levels(n_rules):
    order = " < ".join(f"v{level}" for level in range(10_000))
    return "IF a > v0 THEN x\n" * n_rules + f"ELSE y\nORDER a: {order}"


def chain_of_thresholds(depth):
    return "".join(f"IF a > {-k} THEN x\n" for k in range(depth)) + "ELSE y"


PAST = {
    "rule columns": ("50,000", lambda: labelled(rules.SwarmRuleClassifier(), 2, 50_001, 2)),
    "rule classes": ("2,000", lambda: labelled(rules.SwarmRuleClassifier(), 5000, 1, 2001)),
    "network columns": ("1,000", lambda: bayes.ACOB().fit(numbers(3, 1001))),
    "ordered columns": ("1,024", lambda: rules.AssociationRuleMiner().fit(numbers(30, 1025))),
    "sparse columns of a map": ("16,777,216", lambda: maps.SwarmMap().fit(one_wide_row())),
    "sparse columns": ("16,777,216", lambda: cluster.PSOVW(1).fit(one_wide_row())),
    "categories": ("1,000", lambda: coded(cluster.FuzzyAnts(), 2000, 1, 1001)),
    "indicators": ("250,000,000", lambda: coded(cluster.ACODF(), 30_000, 10, 1000)),
    "classes": ("2,000", lambda: labelled(models.SwarmMLPClassifier(), 5000, 1, 2001)),
    "selector classes": ("2,000", lambda: labelled(models.SwarmFeatureSelector(), 5000, 2, 2001)),
    "targets": ("250,000,000", lambda: labelled(models.ProximalSVC(), 130_000, 1, 2000)),
    "SVM classes": ("300", lambda: labelled(models.PSOSVC(), 1000, 1, 301)),
    "SVM rows": ("100,000", lambda: labelled(models.PSOSVC(), 100_001, 1, 2)),
    "multipliers": ("10,000,000", lambda: labelled(models.PSOSVC(), 40_000, 1, 300)),
    "centroids": ("20,000,000", lambda: labelled(models.PSOCentroidClassifier(), 5000, 201, 2000)),
    "weights": (
        "20,000,000",
        lambda: labelled(models.SwarmMLPClassifier(n_hidden=4096), 4, 2000, 2),
    ),
    "cluster centres": ("20,000,000", lambda: cluster.PSOClustering(2000).fit(numbers(2000, 1001))),
    "rows by clusters": ("20,000,000", lambda: cluster.PSOVW(5000).fit(numbers(5000, 1))),
    "grid": ("4,000,000", lambda: maps.SwarmMap(grid_shape=(10**5, 10**5)).fit(numbers(9, 2))),
    "ant grid": ("4,000,000", lambda: maps.ATTA(grid_shape=(2001, 2000)).fit(numbers(9, 2))),
    "units": ("65,536", lambda: maps.ESOM((300, 300)).fit(numbers(9, 2))),
    "codebook": ("100,000,000", lambda: maps.ESOM((256, 256)).fit(numbers(3, 1600))),
    "snapshots": ("100,000,000", lambda: maps.A4C(n_snapshots=10_000).fit(numbers(10_001, 1))),
    "matrix": ("50,000", lambda: maps.SwarmMap(metric="precomputed").fit(square(50_001))),
    "vertices": ("20,000", lambda: maps.kuntz_dissimilarity(sparse.eye_array(20_001))),
    "cities": ("5,000", lambda: optimize.solve_tsp(square(30_000))),
    "map measure": ("10,000,000,000", lambda: metrics.continuity(*numbers(2, 100_001, 2))),
    "Dunn index": (
        "10,000,000,000",
        lambda: metrics.dunn_index(numbers(150_000, 1), np.arange(150_000) % 2),
    ),
    "tree depth": ("1,000", lambda: RuleTree.parse(chain_of_thresholds(1001))),
    "tree paths": (
        "1,000,000",
        lambda: RuleTree.parse(f"IF a = {'x' * 400_000}\n" + "| IF b > 1 THEN c\n" * 30_000),
    ),
    "levels": ("5,000,000", lambda: rules.RuleList.parse(compared_with_many_levels(501))),
}


@pytest.mark.parametrize("name", PAST)
def test_a_job_past_a_limit_is_refused(name):
    limit, job = PAST[name]
    with pytest.raises(ValueError, match=limit):
        job()


def edited(name, path, edit):
    document = json.loads((SAVED / name).read_text())
    edit(document["model"])
    path.write_text(json.dumps(document))
    return path


def many_comparisons(model):
    size = next(column for column in model["columns"] if column["name"] == "size")
    size["categories"] += map(str, range(10_000))
    model["rules"][1]["if"] *= 501


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("swarm_map_1.json", lambda m: m["grid"].update(shape=[10**6] * 2), "4,000,000"),
        ("swarm_map_1.json", lambda m: m["grid"].update(shape=[2000] * 2), "heights.shape"),
        ("esom_1.json", lambda m: m["rows"]["cells"].update(shape=[2**40]), "fit its shape"),
        ("a4c_1.json", lambda m: m.update(n_features=2**40), "16,777,216"),
        ("psovw_1.json", lambda m: m.update(n_features=2**40, encoding=None), "16,777,216"),
        ("acodf_1.json", lambda m: m["arrays"]["labels"].update(shape=[2**62]), "fit its shape"),
        ("acob_1.json", lambda m: m["variables"][0]["counts"].update(shape=[2**40]), "shape"),
        ("rule_list_1.json", many_comparisons, "5,000,000"),
        ("swarm_map_1.json", lambda m: m["parameters"].update(min_separation=[]), "separation"),
        ("psosvc_1.json", lambda m: m["parameters"].update(coef0=10**400), "finite"),
    ],
)
def test_a_small_file_cannot_ask_for_much(name, edit, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        skswarm.load(edited(name, tmp_path / "model.json", edit))


@pytest.mark.parametrize(("read", "limit"), [(skswarm.load, "512 MiB"), (read_text, "4 MiB")])
def test_a_huge_file_is_not_read(read, limit, tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match=f"huge is larger than {limit}"):
        read(path)


@pytest.mark.parametrize("counts", ["% 1\n% 999999999999", "% 999999999999\n% 1"])
def test_an_lrn_header_cannot_ask_for_much(counts, tmp_path):
    (path := tmp_path / "table.lrn").write_text(f"{counts}\n% 1\n% x\n5\n")
    with pytest.raises(ValueError, match="999,999,999,999"):
        read_lrn(path)


def test_prediction_never_holds_all_the_indicators(monkeypatch):
    monkeypatch.setattr(vectors, "_BLOCK_CELLS", 2**20)
    codes = np.arange(80_000) % 1000  # as indicators, 640 MB
    X, y = pd.DataFrame({"code": pd.Categorical(codes)}), codes % 3
    assert (models.ProximalSVC().fit(X[:1000], y[:1000]).predict(X) == y).all()
