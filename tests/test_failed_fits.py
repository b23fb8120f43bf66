"""Every estimator is unfitted after a failed fit, and unchanged after a refused batch."""

from importlib import import_module

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

PACKAGES = [
    import_module(f"skswarm.{name}") for name in ["bayes", "cluster", "maps", "models", "rules"]
]
PUBLIC = [getattr(package, name) for package in PACKAGES for name in package.__all__]
ESTIMATORS = [cls for cls in PUBLIC if hasattr(cls, "fit") and hasattr(cls, "get_params")]
X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0.3, 1.2])


def quick(cls):
    settings = {"callback": lambda _: True, "random_state": 0, "n_jobs": 1}
    return cls(**{name: settings[name] for name in settings.keys() & cls().get_params()})


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_a_failed_fit_leaves_nothing(cls):
    model = quick(cls)
    new, y = set(vars(model)), np.array(["a/1", "a/2", "b"])[Y] if cls.__name__ == "HEHRS" else Y

    def fails(error, rows, **settings):
        before = model.fit(X, y).get_params(deep=False)
        check_is_fitted(model)
        with pytest.raises(error):
            model.set_params(**settings).fit(rows, y)
        with pytest.raises(NotFittedError):
            check_is_fitted(model)
        assert set(vars(model)) == new
        model.set_params(**before)

    fails(ValueError, X[:0])
    if "callback" in new:
        fails(KeyboardInterrupt, X, callback=interrupt)
        fails(ValueError, X, max_time=-1)


@pytest.mark.parametrize("n_batches", [0, 1])
@pytest.mark.parametrize("cls", [cls for cls in ESTIMATORS if hasattr(cls, "partial_fit")])
def test_a_refused_batch_changes_nothing(cls, n_batches):
    model = quick(cls)
    for _ in range(n_batches):
        model.partial_fit(X, Y)
    before = dict(vars(model.set_params(callback=interrupt)))
    for error, rows in (ValueError, X[:0]), (KeyboardInterrupt, X + 1):
        with pytest.raises(error):
            model.partial_fit(rows, Y)
        assert vars(model).keys() == before.keys()
        assert all(getattr(model, name) is value for name, value in before.items())
