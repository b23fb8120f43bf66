"""Labels spread along the graph's links, in a metric that the labels themselves teach."""

import numpy as np
from scipy import sparse

from skswarm.core.jit.threads import Map
from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, Items

# The share of a score that each step passes on, and the steps that it is followed for.
_PERSISTENCE, _N_STEPS = 0.97, 100
# The score of a group whose labels all agree, on each of its items, as a share of their own.
_UNANIMITY = 0.1
_N_METRICS, _SHRINKAGE, _OWN_LINKS = 2, 0.1, 0.25
_N_FOLDS, _OUTVOTED = 5, 0.15


def diffuse(
    links: sparse.csr_array,
    sources: np.ndarray,
    persistence: float = _PERSISTENCE,
    n_steps: int = _N_STEPS,
) -> np.ndarray:
    """[item, score]: how much of each column of ``sources`` a walk from the item picks up."""
    degrees = np.maximum(links.sum(axis=1), 1e-300)
    step, found = sparse.diags_array(persistence / degrees) @ links, sources
    for _ in range(n_steps):
        found = sources + step @ found
    return found


def shares(scores: np.ndarray) -> np.ndarray:
    scores = scores + 1e-200
    return scores / scores.sum(axis=1, keepdims=True)


def spread(
    graph: Graph, groups: np.ndarray, seeds: np.ndarray, codes: np.ndarray, map_: Map = map
) -> np.ndarray:
    """Each item's class. A group without a seed stays whole, and is numbered after the classes."""
    n_classes = codes.max() + 1
    tallies = _tally(groups[seeds], codes, groups.max() + 1, n_classes)
    is_open, given = tallies[groups].any(axis=1), _tally(seeds, codes, len(groups), n_classes)
    unanimous = tallies * (np.count_nonzero(tallies, axis=1) == 1)[:, None]
    sources = given + _UNANIMITY * (unanimous / np.bincount(groups)[:, None])[groups]
    links, found = graph.links, groups
    for round_ in range(1 + _N_METRICS):
        if round_:
            links = _learned_links(graph, found, map_) + _OWN_LINKS * graph.links
        scores = shares(diffuse(links, sources))
        for _ in range(3):  # A class that happens to lie in a dense place must not take all.
            scores = shares(scores * (tallies.sum(axis=0) + 1) / scores[is_open].sum(axis=0))
        found = np.where(is_open, scores.argmax(axis=1), n_classes + groups)
        found[seeds] = given[seeds].argmax(axis=1)
    return found


def are_outvoted(
    graph: Graph, groups: np.ndarray, seeds: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """The labels that the others around them contradict. A class keeps its best supported one."""
    n_classes, links = codes.max() + 1, graph.links
    folds = np.argsort(np.argsort(codes, kind="stable")) % _N_FOLDS
    votes = np.zeros((len(seeds), n_classes))
    for fold in np.unique(folds):
        asked = folds == fold
        sources = _tally(seeds[~asked], codes[~asked], len(groups), n_classes)
        votes[asked] = shares(diffuse(links, sources)[seeds[asked]])
    support = votes[np.arange(len(seeds)), codes]
    rivals = _tally(groups[seeds], codes, groups.max() + 1, n_classes)
    best = np.zeros(n_classes)
    np.maximum.at(best, codes, support)
    is_doubted = (support < _OUTVOTED * votes.max(axis=1)) & (support < best[codes])
    return is_doubted & (rivals[groups[seeds], votes.argmax(axis=1)] >= 2)


def centres(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, points.shape[1]))
    np.add.at(sums, groups, points)
    return sums / np.maximum(np.bincount(groups), 1)[:, None]


def _tally(places: np.ndarray, codes: np.ndarray, n_places: int, n_classes: int) -> np.ndarray:
    counts = np.zeros((n_places, n_classes))
    np.add.at(counts, (places, codes), 1)
    return counts


def _learned_links(graph: Graph, groups: np.ndarray, map_: Map) -> sparse.csr_array:
    """The links once the directions in which a group varies within itself count for less."""
    points = graph.coordinates
    residuals = points - centres(points, groups)[groups]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(points))
    variances = (1 - _SHRINKAGE) * variances + _SHRINKAGE * variances.mean() + 1e-12
    items = Items.dense(EUCLIDEAN, points @ (axes / np.sqrt(variances)))
    return Graph.of(items, np.random.default_rng(0), map_).links
