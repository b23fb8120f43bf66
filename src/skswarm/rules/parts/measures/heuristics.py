"""Heuristics: how much a term appeals, from the class counts of the remaining rows that pass it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from skswarm.core.jit.compiling import kernel
from skswarm.rules.parts.kernels.pointers import HEURISTIC
from skswarm.rules.parts.measures.user_functions import check_arguments, users_address
from skswarm.rules.parts.protocol import Heuristic

_ROUNDING = 1e-12


@dataclass(frozen=True)
class EntropyHeuristic(Heuristic):
    """log₂ of the number of classes, less the entropy of the term's rows, as in Ant-Miner."""

    highest_when_pure = True

    @staticmethod
    @kernel
    def formula(counts: Any, n_classes: int, label: int) -> float:
        total = entropy = 0.0
        for k in range(n_classes):
            total += counts[k]
        for k in range(n_classes):
            if counts[k] > 0:
                entropy -= counts[k] / total * math.log2(counts[k] / total)
        information = math.log2(n_classes) - entropy
        return information if information > _ROUNDING else 0.0


@dataclass(frozen=True)
class DensityHeuristic(Heuristic):
    """The share of the term's rows that are of the rule's class or, while that is open, of their
    own majority, as in AntMiner2 and AntMiner+."""

    highest_when_pure = True

    @staticmethod
    @kernel
    def formula(counts: Any, n_classes: int, label: int) -> float:
        total = 0.0
        for k in range(n_classes):
            total += counts[k]
        return counts[label] / total


@dataclass(frozen=True)
class NoHeuristic(Heuristic):
    """All terms that have rows appeal alike."""

    highest_when_pure = True

    @staticmethod
    @kernel
    def formula(counts: Any, n_classes: int, label: int) -> float:
        return 1.0


@dataclass(frozen=True)
class _UsersHeuristic(Heuristic):
    function: Callable[..., Any]

    def address(self) -> int:
        return users_address(self.function, HEURISTIC)


def as_heuristic(heuristic: Any) -> Any:
    """A plain function as a part; anything else as it is."""
    if not callable(heuristic) or isinstance(heuristic, type):
        return heuristic
    check_arguments(heuristic, "heuristic", ("counts", "label"))
    return _UsersHeuristic(heuristic)
