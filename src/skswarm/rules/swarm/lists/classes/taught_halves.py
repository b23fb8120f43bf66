"""The halves of a taught list's sample, each with the scorecard that its half would have given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample
from skswarm.core.jit.bits import WORD
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.stability import Half
from skswarm.rules.swarm.lists.teachers import Teacher


def taught_halves(
    problem: Problem,
    real: Sample,
    drawn: np.ndarray,
    teacher: Teacher,
    n_generated: int,
    mixed: Callable[[Sample, np.ndarray, np.random.Generator], Sample],
    seed: np.random.SeedSequence,
) -> list[Half]:
    """``drawn`` marks each half's ``real`` rows. Its card labels the first so many generated rows,
    and the two are ``mixed`` as the whole sample was."""
    card, rows, block = teacher.model, teacher.rows.take(slice(n_generated)), real.block
    earned = np.array([card.policy.earned(term, rows) for term in card], float)
    points = np.array([term.consequent.points for term in card]).T
    totals, centred = points @ earned, earned - earned.mean(axis=1, keepdims=True)
    n_classes = len(real.row_weight)
    labels = np.repeat(np.arange(n_classes), np.diff(block.class_words) * WORD)

    def half(index: int) -> Problem:
        assert teacher.term_shares is not None
        scores = totals + points * (teacher.term_shares[index] - 1) @ centred
        own = Block.of(block.codes[:, drawn[index]], labels[drawn[index]], n_classes)
        rng = np.random.default_rng([*seed.generate_state(2), index])
        sample = mixed(replace(real, block=own), card.odds.probabilities(scores), rng)
        weight = np.where(sample.row_weight > 0, sample.row_weight / 2, 1.0)
        return Problem.of(
            sample.block, problem.graph, problem.objective.for_rows_of(weight), problem.limits
        )

    return [partial(half, index) for index in range(len(drawn))]
