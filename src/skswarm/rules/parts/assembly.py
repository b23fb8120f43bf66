"""Putting a learner's parts together, and refusing those that do not fit."""

from collections.abc import Mapping
from typing import Any

from skswarm.optimize.pheromone import PheromonePolicy
from skswarm.rules.parts import protocol
from skswarm.rules.parts.covering.stopping import Uncovered
from skswarm.rules.parts.covering.strategies import SequentialCovering
from skswarm.rules.parts.discretizers import FayyadIrani
from skswarm.rules.parts.measures.heuristics import as_heuristic
from skswarm.rules.parts.measures.pruners import GreedyPruner
from skswarm.rules.parts.measures.qualities import SensitivitySpecificity, as_quality
from skswarm.rules.parts.protocol import Part, Parts
from skswarm.rules.parts.searches.ant_colony import AntColony

_KINDS: dict[str, tuple[type, str]] = {
    "strategy": (protocol.Strategy, "a list strategy, such as SequentialCovering()"),
    "search": (protocol.RuleSearch, "a search, such as AntColony()"),
    "graph": (protocol.ConstructionGraph, "a construction graph, such as TermGraph()"),
    "heuristic": (protocol.Heuristic, "a function or a heuristic, such as EntropyHeuristic()"),
    "quality": (protocol.Quality, "a function or a quality measure, such as Laplace()"),
    "pruner": (protocol.Pruner, "a pruner, such as GreedyPruner()"),
    "pheromone": (PheromonePolicy, "a pheromone policy, such as skswarm.optimize.MaxMin()"),
    "discretizer": (protocol.Discretizer, "a discretizer, such as FayyadIrani()"),
    "stopping": (protocol.StoppingRule, "a stopping rule, such as Uncovered(10)"),
    "local_search": (protocol.LocalSearch, "a local search, such as HillClimbing()"),
}
_FALLBACKS = {
    "strategy": SequentialCovering(),
    "quality": SensitivitySpecificity(),
    "pruner": GreedyPruner(),
    "discretizer": FayyadIrani(),
    "stopping": Uncovered(),
}


def assemble(given: Mapping[str, Any]) -> Parts:
    """The given parts, with defaults in the places that are absent or None."""
    chosen = {name: _checked(name, part) for name, part in given.items() if part is not None}
    search = chosen.setdefault("search", AntColony())
    for name in search.unused:
        if name in chosen:
            raise search.misfit(given[name], f"it has no use for a {name}, so leave that None")
    offered = search.defaults()
    for name in ("graph", "strategy"):
        if part := chosen.get(name, offered.get(name)):
            offered |= part.defaults()
    filled = {**_FALLBACKS, **offered, **dict.fromkeys(search.unused), **chosen}
    parts = Parts(*map(filled.get, Parts._fields))  # type: ignore[arg-type]
    # A user's function is compiled now, so that its faults too are known before work starts.
    _checked("quality", parts.pruner.quality or parts.quality).measure()
    parts.quality.measure()
    if parts.heuristic:
        parts.heuristic.address()
    for part in parts:
        if isinstance(part, Part):
            part.check(parts)
    return parts


def _checked(name: str, part: Any) -> Any:
    kind, description = _KINDS[name]
    if name in ("quality", "heuristic"):
        part = as_quality(part) if name == "quality" else as_heuristic(part)
    if not isinstance(part, kind):
        raise ValueError(f"{name} must be {description}, not {part!r}.")
    return part
