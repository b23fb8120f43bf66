"""What an estimator is left as when learning fails or is interrupted."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from skswarm.core.jit.interrupts import reliable_interrupts

F = TypeVar("F", bound=Callable[..., Any])


def forget(estimator: Any) -> None:
    """Drop the fitted attributes, and the private ones that the class lists in ``_LEARNED``."""
    private, parameters = getattr(estimator, "_LEARNED", ()), estimator._get_param_names()
    for name in list(vars(estimator)):
        if name in private or (name.endswith("_") and name not in parameters):
            delattr(estimator, name)


def unfitted_on_failure(fit: F) -> F:
    """For ``fit``: one that fails leaves nothing of itself or of the fit before it."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            with reliable_interrupts():
                return fit(self, *args, **kwargs)
        except BaseException:
            forget(self)
            raise

    return cast(F, guarded)


def unchanged_on_failure(partial_fit: F) -> F:
    """For ``partial_fit``, which must replace attributes and never change one in place."""

    @wraps(partial_fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            with reliable_interrupts():
                return partial_fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(F, guarded)
