"""The colony: ants fill one archive, whose chosen rules lay the trail."""

from functools import partial

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.associations.ants import (
    LENGTH,
    LIFT_UNIT,
    N_EVALS,
    N_FOUND,
    N_PATHS,
    N_STEPS,
    SCORE,
    TOURS,
    Ant,
    Limits,
    TrailSnapshot,
    new_ant,
    walk,
)
from skswarm.rules.associations.archive import Archive
from skswarm.rules.associations.items import SLOT, ItemIndex

_BOUNDS = 0.1, 1.0
_FAINTEST_PATH = 1e-6
# So many chosen rules keep an item's trail at its upper bound.
_SATURATION = 2
# Tours are run in stages of about so many words of bitsets, between which they can be stopped.
_STAGE_WORDS = 2**22


def run_colony(
    index: ItemIndex,
    limits: Limits,
    archive: Archive,
    *,
    n_ants: int,
    policy: MaxMin,
    local_evaporation: float,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> np.ndarray:
    """Fill the archive, and give the trail: by role, then by slot."""
    max_len = archive.rules.shape[1]
    ants = [new_ant(index, max_len, stream) for stream in spawn_streams(seed, n_ants)]
    trail = np.full((2, len(index.column)), _BOUNDS[1])
    paths = np.ones(N_PATHS)

    while monitor.stop_reason is None:
        snapshot = TrailSnapshot(trail, paths, archive.floor, *archive.known())
        with monitor.interruptible():
            finds = list(map_(partial(_send, index, limits, snapshot, monitor), ants))
        archive.add(*map(np.concatenate, zip(*finds, strict=True)))

        rules, records = archive.rules[archive.chosen], archive.records[archive.chosen]
        in_rule = np.arange(max_len) < records[:, [LENGTH]]
        components = rules[:, :, SLOT] + (np.arange(max_len) > 0) * trail.shape[1]
        policy.update(trail, components[in_rule], policy.evaporation / _SATURATION, _BOUNDS)
        # Many rules are wanted, so a path that was searched wears out, as in the Ant Colony System.
        steps = np.concatenate([ant.steps[: ant.tally[N_STEPS]] for ant in ants])
        np.multiply.at(paths, steps, 1 - local_evaporation)
        paths[steps] = np.maximum(paths[steps], _FAINTEST_PATH)

        unit = LIFT_UNIT if limits.by_lift else index.counts[1] ** 2
        total = float(records[:, SCORE].sum() / unit)
        monitor.record(total, int(sum(ant.tally[N_EVALS] for ant in ants)) - monitor.n_evals)
    return trail


def _send(
    index: ItemIndex, limits: Limits, snapshot: TrailSnapshot, monitor: Monitor, ant: Ant
) -> tuple[np.ndarray, np.ndarray]:
    ant.tally[N_FOUND] = ant.tally[N_STEPS] = 0
    stage = max(1, _STAGE_WORDS // index.bits.size)
    for done in range(0, TOURS, stage):
        walk(index, limits, snapshot, ant, min(stage, TOURS - done))
        if monitor.halted:
            break
    return ant.found[: ant.tally[N_FOUND]], ant.records[: ant.tally[N_FOUND]]
