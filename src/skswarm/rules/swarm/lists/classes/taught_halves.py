"""The halves of a taught list's sample, each with the scorecard that its half would have given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample
from skswarm.core.data.table import Column
from skswarm.core.jit.bits import WORD
from skswarm.rules.model.base import Rule
from skswarm.rules.model.points import Points
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.stability import Half
from skswarm.rules.swarm.lists.teachers import Teacher

# A half's card has lost a column if it gives none of its terms more than this share of its points.
_LOST = 0.25


def taught_halves(
    problem: Problem,
    real: Sample,
    drawn: np.ndarray,
    teacher: Teacher,
    n_generated: int,
    mixed: Callable[[Sample, np.ndarray, np.random.Generator], Sample],
    seed: np.random.SeedSequence,
    columns: Sequence[Column],
) -> list[Half]:
    """``drawn`` marks each half's ``real`` rows. Its card labels the first so many generated rows,
    and the two are ``mixed`` as the whole sample was. ``columns`` are the problem's, and a half's
    list may use none that its card has lost."""
    if teacher.term_shares is None:  # a time limit cut its search short
        return []
    card, rows, block = teacher.model, teacher.rows.take(slice(n_generated)), real.block
    earned = np.array([card.policy.earned(term, rows) for term in card], float)
    points = np.array([term.consequent.points for term in card]).T
    totals, centred = points @ earned, earned - earned.mean(axis=1, keepdims=True)
    n_classes = len(real.row_weight)
    labels = np.repeat(np.arange(n_classes), np.diff(block.class_words) * WORD)

    def half(index: int, shares: np.ndarray) -> Problem:
        scores = totals + points * (shares - 1) @ centred
        own = Block.of(block.codes[:, drawn[index]], labels[drawn[index]], n_classes)
        rng = np.random.default_rng([*seed.generate_state(2), index])
        sample = mixed(replace(real, block=own), card.odds.probabilities(scores), rng)
        weight = np.where(sample.row_weight > 0, sample.row_weight / 2, 1.0)
        lost = _names(card) - _names(compress(card, shares > _LOST))
        closed = [place for place, column in enumerate(columns) if column.name in lost]
        graph, objective = problem.graph.without_columns(closed), problem.objective
        return Problem.of(sample.block, graph, objective.for_rows_of(weight), problem.limits)

    return [partial(half, *each) for each in enumerate(teacher.term_shares)]


def _names(terms: Iterable[Rule[Points]]) -> set[str]:
    return {part.column.name for term in terms for part in term.conditions or term.consequent.terms}
