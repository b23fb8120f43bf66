"""The other lists of a fit, as models: its alternatives, and its best list at each size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.base import Rule
from skswarm.rules.model.path import Model, as_path, lacking
from skswarm.rules.swarm.lists.colony.ant import Limits, Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective, each_without_small_rules
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.trail import Trail
from skswarm.rules.swarm.lists.colony.variants import MAX_ALTERNATIVES, search_variants

# Under a time limit, the other lists get this share of it, even if the search has used it all.
_EXTRA_TIME = 0.1


class OtherLists(NamedTuple):
    alternatives: Sequence[list[Rule]] = ()
    path: Sequence[list[Rule]] = ()

    def models(
        self, chosen: Model, model_of: Callable[[list[Rule]], Model]
    ) -> tuple[tuple[Model, ...], tuple[Model, ...]]:
        """``alternatives_`` and ``rules_path_``."""
        # Dropped rules and formulas can leave two lists with the same columns after all.
        distinct: list[Model] = []
        for model in map(model_of, self.alternatives):
            is_new = all(lacking(model, other) or lacking(other, model) for other in distinct)
            if is_new and lacking(chosen, model):
                distinct.append(model)
        return tuple(distinct[:MAX_ALTERNATIVES]), as_path(chosen, map(model_of, self.path))


class Unfinished(NamedTuple):
    alternatives: Sequence[list[Antecedent]] = ()
    path: Sequence[list[Antecedent]] = ()

    def finished(
        self,
        objective: BatchObjective,
        limits: Limits,
        n_classes: int,
        centred: Callable[[list[Antecedent]], list[Antecedent]],
        written: Callable[[list[Antecedent], np.ndarray], list[Rule]],
    ) -> OtherLists:
        """Take the chosen list's last steps, with the counts of the whole table."""
        lists = list(map(centred, [*self.alternatives, *self.path]))
        alternatives, path = list[list[Rule]](), list[list[Rule]]()
        counted = each_without_small_rules(objective, limits, n_classes, lists)
        for index, (antecedents, sums) in enumerate(counted):
            # For a number, the least size binds the default rule too.
            if n_classes > 1 or not antecedents or sums[-1, 0] >= limits.min_samples_rule:
                found = alternatives if index < len(self.alternatives) else path
                found.append(written(antecedents, sums))
        return OtherLists(alternatives, path)


def search_others(
    kernels: ObjectiveKernels,
    problem: Problem,
    tours: Sequence[Tour],
    trail: Trail,
    chosen: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    column_price: float,
) -> Unfinished:
    """``monitor`` followed the colony, whose work sets the budget."""
    own = Monitor(1, monitor.max_time and _EXTRA_TIME * monitor.max_time, None, 0)
    colony = kernels, problem, tours, trail.snapshot()
    found = search_variants(*colony, chosen, monitor.n_evals, own, seed, map_, column_price)
    return Unfinished(*found)


def translated(
    antecedents: list[Antecedent], source: Vocabulary, target: Vocabulary
) -> list[Antecedent] | None:
    """The same rules among more columns. None if those have other bins, as in a wide table."""
    places = {bins.column.name: place for place, bins in enumerate(target.bins)}
    moved = [places[bins.column.name] for bins in source.bins]
    for bins, place in zip(source.bins, moved, strict=True):
        if not np.array_equal(bins.edges, target.bins[place].edges):
            return None
    return [tuple((moved[column], *rest) for column, *rest in rule) for rule in antecedents]
