"""Measures of a rule's quality.

``tp`` and ``fp`` are the covered rows of the rule's class and of the others; ``fn`` and ``tn`` are
the same among the remaining rows that it does not cover.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from numbers import Real
from typing import Any, ClassVar

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import (
    SHARE,
    Allowed,
    number,
)
from skswarm.optimize.settings import SWITCH
from skswarm.rules.parts.kernels.pointers import QUALITY, address_of
from skswarm.rules.parts.kernels.scoring import Measure, pessimistic_errors
from skswarm.rules.parts.measures.user_functions import check_arguments, users_address
from skswarm.rules.parts.protocol import Quality

R = float
_AMOUNT = Allowed("a number from 0 up", lambda v: isinstance(v, Real) and 0 <= float(v) < 1e300)


@dataclass(frozen=True)
class Formula(Quality):
    """A measure whose ``formula`` is a kernel. Its fields, two at most, arrive as ``a`` and ``b``;
    ``c`` is the number of classes and ``n`` the rule's length."""

    formula: ClassVar[Any]

    def measure(self) -> Measure:
        return Measure(address_of(type(self).formula, QUALITY), *map(float, astuple(self)))


@dataclass(frozen=True)
class SensitivitySpecificity(Formula):
    """tp / (tp + fn) × tn / (fp + tn), as in Ant-Miner."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return tp / (tp + fn) * tn / (fp + tn)


@dataclass(frozen=True)
class MEstimate(Formula):
    """(tp + ``m`` × the class's share of the remaining rows) / (tp + fp + ``m``)."""

    m: float = 2.0

    _allowed: ClassVar = {"m": _AMOUNT}

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (tp + a * (tp + fn) / (tp + fp + fn + tn)) / (tp + fp + a)


@dataclass(frozen=True)
class Confidence(Formula):
    """tp / (tp + fp), also called precision."""

    formula = MEstimate.formula


@dataclass(frozen=True)
class Laplace(Formula):
    """(tp + 1) / (tp + fp + the number of classes)."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (tp + 1) / (tp + fp + c)


@dataclass(frozen=True)
class PessimisticConfidence(Formula):
    """One less C4.5's upper estimate of the rule's error rate."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return 1 - pessimistic_errors(tp + fp, fp) / (tp + fp)


@dataclass(frozen=True)
class ConfidenceCoverage(Formula):
    """tp / (tp + fp) + tp / the remaining rows, as in AntMiner+."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return tp / (tp + fp) + tp / (tp + fp + fn + tn)


@dataclass(frozen=True)
class RuleAccuracy(Formula):
    """(tp + tn) / the remaining rows."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (tp + tn) / (tp + fp + fn + tn)


@dataclass(frozen=True)
class FMeasure(Formula):
    """The harmonic mean of precision and recall, in which recall counts ``beta`` times as much."""

    beta: float = 0.5

    _allowed: ClassVar = {"beta": number(above=0)}

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (1 + a * a) * tp / ((1 + a * a) * tp + a * a * fn + fp)


@dataclass(frozen=True)
class Jaccard(Formula):
    """tp / (tp + fp + fn)."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return tp / (tp + fp + fn)


@dataclass(frozen=True)
class Klosgen(Formula):
    """The covered share to the power ``omega``, times the gain in precision over the class's
    share. At 1 this is weighted relative accuracy."""

    omega: float = 0.4323

    _allowed: ClassVar = {"omega": _AMOUNT}

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        total = tp + fp + fn + tn
        return ((tp + fp) / total) ** a * (tp / (tp + fp) - (tp + fn) / total)


@dataclass(frozen=True)
class CostMeasure(Formula):
    """``cost`` × tp − (1 − ``cost``) × fp, or if ``relative`` the same of their rates."""

    cost: float = 0.437
    relative: bool = False

    _allowed: ClassVar = {"cost": SHARE, "relative": SWITCH}

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return a * tp / (tp + fn) - (1 - a) * fp / (fp + tn) if b else a * tp - (1 - a) * fp


@dataclass(frozen=True)
class SupportedLaplace(Formula):
    """(1 + tp) / (1 + the number of classes + tp + fp), times ``penalty`` if tp is below
    ``support``, as in PSO/ACO2."""

    support: float = 10
    penalty: float = 0.1

    _allowed: ClassVar = {"support": number(above=0), "penalty": SHARE}

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (tp + 1) / (tp + fp + c + 1) * (b if tp < a else 1.0)


@dataclass(frozen=True)
class CorrectedConfidence(Formula):
    """(tp − 0.5) / (tp + fp), which Alatas and Akin call accuracy."""

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return (tp - 0.5) / (tp + fp)


@dataclass(frozen=True)
class ConfidenceCappedCoverage(Formula):
    """``ConfidenceCoverage``, for rules that may predict the majority.

    Coverage is scaled down where the rule's class outnumbers all others, so that it is worth no
    more than to the minority. It would otherwise pay for a rule that is barely above chance.
    """

    @staticmethod
    @kernel
    def formula(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
        return tp / (tp + fp) + tp / (tp + fp + fn + tn) * min(1.0, (fp + tn) / (tp + fn))


@dataclass(frozen=True)
class _UsersQuality(Quality):
    function: Callable[..., Any]

    def measure(self) -> Measure:
        return Measure(users_address(self.function, QUALITY))


def as_quality(quality: Any) -> Any:
    """A plain function as a part; anything else as it is."""
    if not callable(quality) or isinstance(quality, type):
        return quality
    check_arguments(quality, "quality", ("tp", "fp", "fn", "tn"))
    return _UsersQuality(quality)
