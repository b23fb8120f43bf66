import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import skswarm
from skswarm.rules import TACOMiner
from skswarm.rules.parts.searches.extraction.bit_strings import longest_runs

X = pd.DataFrame(np.random.default_rng(0).choice([*"pqrs"], (400, 3)), columns=[*"abc"])
TRUTH = (X.a.isin(["p", "q"]) & X.b.isin(["r", "s"])).to_numpy()


class Box:
    def predict(self, X):
        return (X.c == "p").to_numpy()


def test_the_first_longest_run_of_bits():
    bits = np.array([[1, 0, 1, 1, 0], [1, 1, 0, 1, 1], [0, 0, 0, 0, 1]], bool)
    assert np.column_stack(longest_runs(bits)).tolist() == [[2, 4], [0, 2], [4, 5]]


def test_bits_are_or_within_a_column_and_and_across():
    model = TACOMiner(random_state=0).fit(X, TRUTH)
    assert (model.score(X, TRUTH), model.fidelity_) == (1, 1)
    assert len(model.rules_) <= 3
    assert {column.name for column in model.rules_.columns} == {"a", "b"}


def test_the_rules_follow_the_estimator_and_not_the_labels():
    model = TACOMiner(estimator=Box(), random_state=0).fit(X, TRUTH)
    assert model.predict(X).tolist() == (X.c == "p").tolist()


def test_fidelity_is_agreement_with_the_estimator(tmp_path):
    rng = np.random.default_rng(0)
    rows, new = rng.normal(size=(2, 300, 3))
    given = LogisticRegression()
    model = TACOMiner(estimator=given, random_state=0).fit(rows, rows.sum(axis=1) > 0)
    assert not hasattr(given, "coef_")
    for found, data in (model.fidelity_, rows), (model.fidelity(new), new):
        assert found == pytest.approx(
            np.mean(model.predict(data) == model.estimator_.predict(data))
        )
        assert 0.7 < found < 1

    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert loaded.fidelity_ == model.fidelity_
    with pytest.raises(ValueError, match="not the model that they explain"):
        loaded.fidelity(new)


def test_an_estimator_that_cannot_be_explained_is_named():
    with pytest.raises(ValueError, match="not fitted: fit it, or pass y"):
        TACOMiner(estimator=LogisticRegression()).fit(X)
    with pytest.raises(ValueError, match="which y lacks"):
        TACOMiner(estimator=Box()).fit(X, X.a)
