"""FRANTIC's two ways to judge the colonies' rules: together, or one by one."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.rules.model.fuzzy_terms import DEGREE
from skswarm.rules.published.fuzzy import kernels
from skswarm.rules.published.fuzzy.fuzzy_colony import FuzzyColony

MAX_COMBINATIONS = 1024

RuleMasks = list[tuple[int, np.ndarray]]  # each rule's class, and its terms as a mask


def simultaneous(colonies: Sequence[FuzzyColony], monitor: Monitor, map_: Map) -> RuleMasks:
    """One rule for each class, reinforced by the accuracy of the best combination."""
    weighted_counts, ranks, best = colonies[0].problem.weighted_counts, _ranks(colonies), (-1.0, 0)
    while not monitor.stop_reason:
        chosen, matches = zip(*(colony.build(map_) for colony in colonies), strict=True)
        ants, correct, n_evals = best_combination(matches, ranks, weighted_counts)
        accuracy = float(correct / weighted_counts.sum())
        rules = [masks[ant] for masks, ant in zip(chosen, ants, strict=True)]
        for colony, rule in zip(colonies, rules, strict=True):
            colony.reinforce(rule, accuracy)
        if (merit := (accuracy, -int(np.sum(rules)))) > best:
            best, learned = merit, [(c.label, r) for c, r in zip(colonies, rules, strict=True)]
        monitor.record(best[0], n_evals)
    return [(label, terms) for label, terms in learned if terms.any()]


def _ranks(colonies: Sequence[FuzzyColony]) -> np.ndarray:
    """For each row, the number of colonies from its class's to the last."""
    ranks = np.zeros(len(colonies[0].problem.weighted_counts), np.int32)
    for position, colony in enumerate(colonies):
        ranks[colony.rows] = len(colonies) - position
    return ranks


def _entered(keys: np.ndarray, match: np.ndarray, rank: int) -> np.ndarray:
    out = np.empty_like(keys)
    kernels.enter(keys, match, rank, out)
    return out


def best_combination(
    matches: Sequence[np.ndarray], ranks: np.ndarray, weighted_counts: np.ndarray
) -> tuple[list[int], int, int]:
    """An ant from each colony, the weight that their rules get right, and the combinations tried.

    Where there are too many combinations, each colony in turn takes its best ant, given the
    others', until none gains.
    """
    n_colonies, n_ants = len(matches), len(matches[0])
    nobody = np.zeros(len(ranks), np.int32)

    def entered(keys: np.ndarray, colony: int, ant: int) -> np.ndarray:
        return _entered(keys, matches[colony][ant], n_colonies - colony)

    def best_ant(keys: np.ndarray, colony: int) -> tuple[int, list[int]]:
        correct = np.empty(n_ants, np.int64)
        kernels.score_last(
            keys, matches[colony], n_colonies - colony, ranks, weighted_counts, correct
        )
        return int(correct.max()), [int(correct.argmax())]

    def search(keys: np.ndarray, colony: int) -> tuple[int, list[int]]:
        if colony == n_colonies - 1:
            return best_ant(keys, colony)
        found = [search(entered(keys, colony, ant), colony + 1) for ant in range(n_ants)]
        ant = max(range(n_ants), key=lambda ant: found[ant][0])
        return found[ant][0], [ant, *found[ant][1]]

    if n_ants > 1 and n_ants**n_colonies <= MAX_COMBINATIONS:
        correct, ants = search(nobody, 0)
        return ants, correct, n_ants**n_colonies
    ants, correct, before, n_evals = [0] * n_colonies, 0, -1, 0
    while correct > before:
        before, earlier, backwards = correct, nobody, range(n_colonies - 1, 0, -1)
        later = list(accumulate(backwards, lambda k, c: entered(k, c, ants[c]), initial=nobody))
        for colony in range(n_colonies):
            correct, (ants[colony],) = best_ant(np.maximum(earlier, later.pop()), colony)
            earlier = entered(earlier, colony, ants[colony])
        n_evals += n_ants * n_colonies
    return ants, correct, n_evals


def iterative(
    colonies: Sequence[FuzzyColony],
    monitor: Monitor,
    map_: Map,
    n_iter: int,
    max_rules: int,
    max_uncovered: float,
) -> RuleMasks:
    """Each colony covers its class, rule by rule. Being independent, they can run side by side."""
    problem, running = colonies[0].problem, list(colonies)
    learned: dict[int, list[np.ndarray]] = {colony.label: [] for colony in colonies}
    for round_ in range(max_rules):
        for colony in running if round_ else ():
            colony.restart()
        best: dict[int, tuple[tuple[float, int], np.ndarray, np.ndarray]] = {}
        for _ in range(max(n_iter, 1)):
            for colony in running:
                chosen, matches = colony.build(map_)
                merits = list(zip(map(colony.quality, matches), -chosen.sum(axis=1), strict=True))
                ant = merits.index(max(merits))
                colony.reinforce(chosen[ant], merits[ant][0])
                if colony.label not in best or merits[ant] > best[colony.label][0]:
                    best[colony.label] = merits[ant], chosen[ant], matches[ant]
            mean = float(np.mean([merit[0] for merit, _, _ in best.values()]))
            monitor.record(mean, len(running) * running[0].n_ants)
            if monitor.stop_reason:
                break
        for colony in list(running):
            (quality, _), terms, match = best[colony.label]
            if quality > 0:
                learned[colony.label].append(terms)
                colony.remaining[match[colony.rows] >= problem.graph.threshold] = 0
            scale = problem.weights[colony.rows].sum() if max_uncovered < 1 else problem.unit
            if quality == 0 or colony.remaining.sum() <= max_uncovered * scale:
                running.remove(colony)
        if monitor.stop_reason or not running:
            break
    return [(label, terms) for label, rules in learned.items() for terms in rules]


def pruned(learned: RuleMasks, colonies: Sequence[FuzzyColony], monitor: Monitor) -> RuleMasks:
    """Rule by rule, drop the condition whose loss serves accuracy best, until that would fall."""
    problem, ranks = colonies[0].problem, _ranks(colonies)
    graph, weighted_counts = problem.graph, problem.weighted_counts
    rank_of = {colony.label: len(colonies) - i for i, colony in enumerate(colonies)}

    def matches(masks: Sequence[np.ndarray]) -> np.ndarray:
        found = np.empty((len(masks), len(ranks)), DEGREE)
        for mask, match in zip(masks, found, strict=True):
            kernels.match_rule(graph, mask, match, np.empty_like(match))
        return found

    def entered(keys: np.ndarray, rule: tuple[int, np.ndarray]) -> np.ndarray:
        return _entered(keys, matches([rule[1]])[0], rank_of[rule[0]])

    earlier, shortened = np.zeros_like(ranks), []
    later = list(accumulate(learned[:0:-1], entered, initial=earlier))
    for label, terms in learned:
        rivals = np.maximum(earlier, later.pop())
        while len(used := np.unique(graph.columns[terms])) > 1 and not monitor.halted:
            options = [*(terms & (graph.columns != column) for column in used), terms]
            correct = np.empty(len(options), np.int64)
            kernels.score_last(
                rivals, matches(options), rank_of[label], ranks, weighted_counts, correct
            )
            if correct.argmax() == len(used):
                break
            terms = options[correct.argmax()]
        shortened.append((label, terms))
        earlier = entered(earlier, shortened[-1])
    return shortened
