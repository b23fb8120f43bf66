"""Pruning a list by description length, where the search's own objective rewards luck.

Saved errors grow with the root of the rows where classes are nearly even, and so outgrow any price.
The likelihood that luck can gain does not.
"""

from typing import NamedTuple

from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.tour import Tour

# A list that pruning leaves less than this share of is mended by so many ants' walks.
_MOSTLY_LUCK, _MENDING = 0.7, 4


class Strict(NamedTuple):
    problem: Problem
    scouted: list[Antecedent] | None  # a scout's list for it
    margin: float  # the nats by which that list must be better, to be taken


def pruned(judge: Reviser, strict: Strict, tour: Tour, n_evals: int) -> tuple[Tour, bool]:
    """The list that the judge of the strict problem leaves, and whether most was luck."""
    kept = judge.tour(judge.pruned(tour.antecedents()))
    if strict.scouted is not None:
        # Rules of luck prop each other up, so that no single one can go.
        scouted = judge.tour(strict.scouted)
        is_far_shorter = scouted.lengths.sum() < _MOSTLY_LUCK * kept.lengths.sum()
        if is_far_shorter and scouted.cost + strict.margin < kept.cost:
            kept = scouted
    if (size := kept.lengths.sum()) >= _MOSTLY_LUCK * tour.lengths.sum():
        return kept, False
    return judge.walked(kept.antecedents(), _MENDING * n_evals, size), True
