"""Judging the rules' weights by the votes that they give on held-out rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.jit.compiling import kernel
from skswarm.rules.model.hierarchical_rules import UNIT, HierarchicalRules


class NodeVotes(NamedTuple):
    """A node's held-out rows, merged where the same rules fire."""

    fired: np.ndarray  # groups × sets: a rule's number
    votes: np.ndarray  # groups × sets: the child that it votes for
    counts: np.ndarray  # groups × children: the weight of the rows that belong to each


def node_votes(
    model: HierarchicalRules, table: Table, labels: np.ndarray, weighted_counts: np.ndarray
) -> list[NodeVotes]:
    """One for each node at which several sets vote, from the rows that truly lie below it."""
    found = []
    for branch in model.taxonomy.decisions():
        sets, rows = model.nodes.get(branch.node, []), np.isin(labels, branch.members)
        if len(sets) < 2 or not rows.any():
            continue
        children = model.taxonomy.split(branch).values()
        child_of = np.zeros(len(model.classes), np.int64)
        for position, child in enumerate(children):
            child_of[list(child.members)] = position
        part = table.take(rows)
        fired = np.column_stack([first + rules.apply(part) for first, rules in sets])
        fired, groups = np.unique(fired.astype(np.int64), axis=0, return_inverse=True)
        counts = np.zeros((len(fired), len(children)))
        np.add.at(counts, (groups.ravel(), child_of[labels[rows]]), weighted_counts[rows])
        votes = child_of[[ballot.branch.members[0] for ballot in model.ballots]][fired]
        found.append(NodeVotes(np.ascontiguousarray(fired), np.ascontiguousarray(votes), counts))
    return found


@kernel
def tally(
    node: NodeVotes, sizes: np.ndarray, weights: np.ndarray, hits: np.ndarray, sent: np.ndarray
) -> None:
    """For each row of ``weights``: what is sent to each child, and how much of that rightly."""
    n_groups, n_sets = node.fired.shape
    for particle in range(len(weights)):
        for group in range(n_groups):
            winner, heaviest = -1, 0
            for voter in range(n_sets):
                child, total = node.votes[group, voter], 0
                for other in range(n_sets):
                    if node.votes[group, other] == child:
                        total += weights[particle, node.fired[group, other]]
                if winner < 0 or total > heaviest:
                    winner, heaviest = child, total
            hits[particle, winner] += node.counts[group, winner]
            sent[particle, winner] += sizes[group]


def sensitivity_specificity(hits: np.ndarray, sent: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The mean, over the children that have rows, of sensitivity × specificity."""
    present = true > 0
    others = np.where(present.sum() > 1, true.sum() - true, np.inf)[present]
    specificity = 1 - (sent - hits)[:, present] / np.maximum(others, np.finfo(float).tiny)
    return (hits[:, present] / true[present] * specificity).mean(axis=1)


def accuracy(hits: np.ndarray, sent: np.ndarray, true: np.ndarray) -> np.ndarray:
    return hits.sum(axis=1) / true.sum()


Quality = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
QUALITIES: dict[str, Quality] = {
    "sensitivity_specificity": sensitivity_specificity,
    "accuracy": accuracy,
}


def fitness(nodes: list[NodeVotes], weights: np.ndarray, quality: Quality) -> np.ndarray:
    """For each row of ``weights``, the nodes' qualities, averaged by their rows."""
    thousandths = np.ascontiguousarray(np.rint(weights * UNIT), np.int64)
    total, qualities = 0.0, np.zeros(len(weights))
    for node in nodes:
        true = node.counts.sum(axis=0)
        hits, sent = np.zeros((2, len(weights), len(true)))
        tally(node, node.counts.sum(axis=1), thousandths, hits, sent)
        qualities += true.sum() * quality(hits, sent, true)
        total += true.sum()
    return qualities / total
