"""The list that an ant comes back with."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.rules.index.terms import BINS, SIZE, Antecedent, Term, pack_terms
from skswarm.rules.swarm.lists.colony.ant import N_RULES, Ant


class Tour(NamedTuple):
    cost: float
    terms: np.ndarray  # [rule, term, field], without the default rule
    lengths: np.ndarray
    counts: np.ndarray  # [rule, sum], with it

    @staticmethod
    def of(ant: Ant, cost: float) -> "Tour":
        slots = ant.order[: ant.counters[N_RULES]]
        return Tour(cost, ant.terms[slots[:-1]], ant.length[slots[:-1]], ant.counts[slots])

    def antecedents(self) -> list[Antecedent]:
        return [
            in_order(tuple(t[: BINS + t[SIZE]]) for t in rule[:length].tolist())
            for rule, length in zip(self.terms, self.lengths, strict=True)
        ]


def in_order(terms: Iterable[Term]) -> Antecedent:
    """A rule's terms in the order of the columns, which puts an interval's ends together."""
    return tuple(sorted(terms, key=lambda term: (term[0], -term[1])))


def pack_list(antecedents: Sequence[Antecedent], room: int) -> tuple[np.ndarray, np.ndarray]:
    """A list as a tour's terms and lengths, where a rule has room to grow to ``room`` terms."""
    lengths = np.array([len(antecedent) for antecedent in antecedents], np.int64)
    flat = pack_terms([term for antecedent in antecedents for term in antecedent])
    terms = np.zeros((len(lengths), lengths.max(initial=room) + 1, flat.shape[1]), np.int32)
    terms[np.arange(terms.shape[1]) < lengths[:, None]] = flat
    return terms, lengths
