import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from skswarm.core.data.frames import as_table
from skswarm.report.maps.profiles import profiles, telling_columns

LABELS = np.repeat([0, 1, 2], 100)


def profiled(labels=LABELS, **columns):
    table = as_table(pd.DataFrame(columns))
    return profiles(table, labels, telling_columns(table, labels, np.unique(labels).tolist()))


@pytest.mark.parametrize(
    ("cells", "cluster", "text"),
    [
        (np.arange(300) * 1000, 2, "higher: median 249,500, against 149,500 overall"),
        (np.arange(300), 1, "from 100 to 199 in 100%, against 33% overall"),
        (
            np.r_[0:50, 250:300, 50:250],
            0,
            "at most 49 or at least 250 in 100%, against 33% overall",
        ),
        (np.repeat([2001, 2005, 2009], 100), 0, "lower: median 2001, against 2005 overall"),
        (37.77 + np.arange(300) * 1e-5, 0, "lower: median 37.7705, against 37.7715 overall"),
        (np.r_[[0] * 60, 1:41, [0] * 200], 0, "1 or more in 40%, against 13% overall"),
        (np.r_[[1] * 90, [0] * 210], 0, "1 in 90%, against 30% overall"),
        (
            pd.date_range("2020-01-01", periods=300),
            0,
            "earlier: median 2020-02-19, against 2020-05-29 overall",
        ),
        (["a b"] * 80 + ["c"] * 220, 0, '"a b" in 80%, against 27% overall'),
        (["a", "b"] * 50 + ["c", "d"] * 100, 0, "a or b in 100%, against 33% overall"),
        (list("abcdefghij") * 10 + ["z"] * 200, 0, "z in 0%, against 67% overall"),
        ([None] * 60 + [1.0] * 240, 0, "blank in 60%, against 20% overall"),
        ([None] * 100 + ["a"] * 200, 0, "blank in 100%, against 33% overall"),
        (
            pd.Categorical(np.repeat(["low", "mid", "top"], 100), ["low", "mid", "top"], True),
            2,
            "higher: median top, against mid overall",
        ),
    ],
)
def test_each_kind_of_column_in_its_own_words(cells, cluster, text):
    [trait] = profiled(x=cells)[cluster]
    assert str(trait) == f"x is {text}"


def test_the_most_telling_column_is_first_and_idle_ones_are_absent():
    rng, inside = np.random.default_rng(0), LABELS == 0
    X = pd.DataFrame({name: rng.normal(size=300) for name in ("idle", "weak", "strong")})
    X.loc[inside] += [0, -1.5, 4]
    strong, weak = profiled(**X)[0]
    for trait, name in (strong, "strong"), (weak, "weak"):
        assert trait.column == name
        assert (trait.value, trait.overall) == (X[name][inside].median(), X[name].median())
        assert trait.contrast == pytest.approx(ks_2samp(X[name][inside], X[name][~inside])[0])


def test_chance_gives_small_clusters_no_traits():
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.lognormal(size=200) for i in range(40)}
    columns |= {f"c{i}": rng.choice([*"abc", None], 200) for i in range(10)}
    assert sum(map(len, profiled(np.arange(200) % 20, **columns))) <= 1
