"""Rules from Dask frames. Without a client, Dask's threads stand in for workers."""

import sys
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from skswarm.distributed import Files, checkpoint
from skswarm.distributed import rounds as pooled
from skswarm.rules import (
    AntMiner,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)

new = partial(SwarmRuleClassifier, max_iter=4, random_state=0, n_jobs=1)


def frames(*parts):
    return dd.from_map(
        lambda index: parts[index], range(len(parts)), meta=parts[0][:0], enforce_metadata=False
    )


@pytest.mark.parametrize("weights", [None, "counts", "relative"])
def test_a_small_table_gives_the_model_that_it_gives_in_memory(loans, weights):
    table = loans(1500).sort_values(["risk", "job"], ignore_index=True)
    table["grade"] = pd.Categorical.from_codes(table.age % 2, ["lo", "hi"], ordered=True)
    table["code"], table["w"] = (
        table.age % 3,
        (table.age // 3 % 3) * (1 if weights == "counts" else 0.7),
    )
    table.loc[:400, "debt"] = np.nan
    frame, names = dd.from_pandas(table, 5), [n for n in table if n not in ("risk", "w")]
    local, spread = (
        new(categorical_features=["code"], class_weight={"bad": 2}).fit(
            each[names], each.risk, each.w if weights else None
        )
        for each in (table, frame)
    )
    assert spread.columns_ == local.columns_
    assert spread.classes_.dtype == local.classes_.dtype
    if weights == "relative":  # these are sampled, by chance that depends on the order of the rows
        assert np.mean(spread.predict(table[names]) == local.predict(table[names])) > 0.97
        counted = spread.rules_.recount(table, table.risk, table.w).to_frame().coverage
        assert spread.rules_.to_frame().coverage.tolist() == pytest.approx(counted.tolist())
    else:
        assert spread.rules_ == local.rules_
        assert spread.rule_stability_.tolist() == local.rule_stability_.tolist()


@pytest.mark.parametrize("consequent", ["constant", "linear"])
def test_regression_too_gives_the_model_that_it_gives_in_memory(loans, consequent):
    X = loans(900)
    y = np.where(X.job == "cook", 2 * X.age, X.income / 500) + np.arange(900) % 7
    frame = dd.from_pandas(X.assign(y=y, w=1 + X.age % 2), 4)
    start = "if age > 75 then 100 + 2 * debt"
    settings = {"max_iter": 3, "random_state": 0, "keep_initial_rules": True}
    local, spread = (
        SwarmRuleRegressor(consequent=consequent, initial_rules=start, **settings) for _ in "ab"
    )
    local.fit(X, pd.Series(y, name="y"), 1 + X.age % 2)
    spread.fit(frame, "y", "w")
    assert spread.predict(frame).compute().tolist() == pytest.approx(local.predict(X), abs=0.1)
    for measure in "coverage", "error":
        counted = spread.rules_.recount(X, y, 1 + X.age % 2)
        assert [getattr(rule.consequent, measure) for rule in spread.rules_] == pytest.approx(
            [getattr(rule.consequent, measure) for rule in counted]
        )


def test_predictions_are_lazy_and_keep_the_index(loans):
    table = loans(300).set_index(np.arange(300) * 2)
    frame = dd.from_pandas(table, 3)
    model, rest = new().fit(frame, "risk"), table[table.index >= 200].drop(columns="risk")
    later = frame.map_partitions(
        lambda part: part[part.index >= 200]
    )  # its first partition is empty
    assert model.predict(later).compute().to_dict() == dict(
        zip(rest.index, model.predict(rest), strict=True)
    )
    assert np.array_equal(model.predict_proba(later).compute(), model.predict_proba(rest))
    assert np.array_equal(model.apply(later).compute(), model.apply(rest))
    assert model.score(frame, frame.risk) == model.score(table.drop(columns="risk"), table.risk)
    assert len(new().fit(later, "risk").rules_) > 1
    with pytest.raises(ValueError, match="lacks the training columns 'age'"):
        model.predict(frame.drop(columns="age"))


@pytest.mark.parametrize(
    ("moved", "is_sorted"),
    [
        (lambda rows, labels: rows.merge(labels, on="key"), False),
        (lambda rows, labels: rows.merge(labels, on="key").set_index("branch"), True),
        (lambda rows, labels: rows.assign(old=rows.age > 4).sort_values("branch"), True),
    ],
)
def test_labels_and_predictions_stay_with_rows_that_dask_moves(moved, is_sorted, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(10, size=(6000, 2)), columns=["age", "branch"])
    rows = rows.assign(key=rng.permutation(6000), noise=rng.random(6000))
    labels = pd.DataFrame({"key": rows.key, "old": rows.age > 4}).sample(frac=1, random_state=0)
    for name, table in ("rows", rows), ("labels", labels):
        dd.from_pandas(table, 6).to_parquet(tmp_path / name, write_index=False)
    with dask.config.set({"dataframe.shuffle.method": None, "optimization.tune.active": True}):
        frame = moved(dd.read_parquet(tmp_path / "rows"), dd.read_parquet(tmp_path / "labels"))
        X, y = frame.drop(columns="old"), frame.old
        with pytest.warns(UserWarning, match="Dask's settings now include"):
            model = new().fit(X, y)
        assert model.rules_.n_conditions == 1
        together = frame.assign(said=model.predict(X))[["said", "old"]].compute()
        assert np.array_equal(together.said, together.old)
        if not is_sorted:  # The order of tied rows depends on the columns that Dask computes.
            assert np.array_equal(model.predict(X).compute(), y.compute())
        assert model.score(X, y) == 1


def test_small_parquet_files_stay_aligned_with_their_target(loans, tmp_path):
    table = loans(600)
    dd.from_pandas(table, 12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    spread = new().fit(frame.drop(columns="risk"), frame.risk)
    assert spread.rules_ == new().fit(table.drop(columns="risk"), table.risk).rules_
    (tmp_path / "part.7.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(ValueError, match="Partition 7: It cannot be read"):
        new().fit(frame, "risk")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="age"), "partition 0 has 'age', and partition 1 does not"),
        (lambda t: t.assign(extra=1), "partition 1 has 'extra', and partition 0 does not"),
        (lambda t: t.assign(age="old"), "'age' holds numbers in partition 0, but text in part"),
        (lambda t: t.assign(age=np.inf), "Partition 1: Column 'age' holds an infinite value"),
        (lambda t: t.assign(risk=None), "Partition 1: The target is missing"),
        (lambda t: t.assign(risk=1), "holds text in partition 0, but codes in partition 1"),
        (lambda t: t.drop(columns="risk"), "no column 'risk' in partition 1"),
    ],
)
def test_a_partition_that_does_not_fit_is_named(loans, spoil, message):
    model = new()
    with pytest.raises(ValueError, match=message):
        model.fit(frames(loans(50), spoil(loans(50))), "risk")
    assert not hasattr(model, "rules_")


def test_wrong_calls_are_explained(loans, monkeypatch):
    frame = dd.from_pandas(loans(50), 2)
    with pytest.raises(ValueError, match="a Dask series with the frame's 2 partitions"):
        new().fit(frame, np.zeros(50))
    with pytest.raises(ValueError, match="other rows than the frame"):
        new().fit(frame, frame.risk[frame.age > 30])
    with pytest.raises(ValueError, match=r"X\.compute"):
        AntMiner().fit(frame, frame.risk)
    monkeypatch.setitem(sys.modules, "dask", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[distributed\]"):
        new().fit(Files(__file__), "risk")


def test_a_checkpoint_resumes_a_fit_but_not_one_of_other_data(loans, tmp_path, monkeypatch):
    table, rounds, compute = loans(70_000), [], pooled._computed
    frame = dd.from_pandas(table, 2)

    def counted(limit, delayed):
        if len(rounds) == limit:
            raise KeyboardInterrupt
        rounds.append(None)
        return compute(delayed)

    def fit(frame, limit=None):
        rounds.clear()
        monkeypatch.setattr(pooled, "_computed", partial(counted, limit))
        return new(max_iter=1).fit(frame, "risk").rules_, len(rounds)

    whole, n_rounds = fit(frame)
    with checkpoint(tmp_path):
        with pytest.raises(KeyboardInterrupt):
            fit(frame, limit=4)
        assert fit(frame) == (whole, n_rounds - 2)  # two rounds always read the data
        next(tmp_path.iterdir()).write_bytes(b"")
        assert fit(frame) == (whole, 3)
        shuffled = dd.from_pandas(table.assign(risk=table.risk.to_numpy()[::-1]), 2)
        assert len(fit(shuffled)[0]) == 1


@pytest.mark.parametrize("target", ["risk", "income"])
def test_a_scorecard_is_the_one_that_the_table_gives_in_memory(loans, target):
    kind = SwarmScorecardClassifier if target == "risk" else SwarmScorecardRegressor
    table = loans(1500)
    X, frame = table.drop(columns=target), dd.from_pandas(table, 4)
    local = kind(random_state=0).fit(X, table[target])
    spread = kind(random_state=0).fit(frame, target)
    assert spread.rules_ == local.rules_
    assert local.rules_.n_conditions > 1
    assert np.array_equal(spread.predict(frame).compute(), local.predict(X))
    if target == "income":
        bounds = spread.predict_interval(frame, 0.8).compute()
        assert np.array_equal(bounds, local.predict_interval(X, 0.8))
