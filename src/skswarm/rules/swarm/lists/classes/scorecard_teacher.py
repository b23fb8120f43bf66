"""Choosing from the data whether a scorecard teaches a list."""

from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.constraints import SHARED_CONSTRAINTS
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.swarm.lists.classes.task import Scouted
from skswarm.rules.swarm.lists.classes.taught import TaughtTask
from skswarm.rules.swarm.lists.teachers import Teacher
from skswarm.rules.swarm.scorecards.classifier import SwarmScorecardClassifier
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.training import ClassificationData

# These were tuned on the field tables and the UCI sets. A list does as well alone where the labels
# hold more nats than this.
_MAX_NATS = 8000
# A scorecard's time grows with its classes.
_MAX_CLASSES = 10
# What it must save beside the scout's list: see `_lead`. A short list has so many conditions.
_MANY_CLASSES_AHEAD, _SHARE_AHEAD, _NATS_AHEAD, _NATS_BEHIND, _SHORT = 0.3, 0.15, 10.0, 3.0, 2
_CLEAR_NATS = 15.0
_TIME_SHARE = 0.3
_SHARED = *SHARED_CONSTRAINTS, "n_jobs"


def taught_by_scorecard(
    learner: Any,
    data: ClassificationData,
    constraints: ClassListConstraints,
    classes: np.ndarray,
    target: str | None,
    seed: np.random.SeedSequence,
    n_resamples: int,
    scout: Scouted,
    monitor: Monitor,
) -> TaughtTask | None:
    """A scorecard under the learner's constraints teaches if it does as well as the scout."""
    nats, n_classes = data.information, int(np.count_nonzero(data.class_totals))
    if nats > _MAX_NATS or len(classes) > _MAX_CLASSES:
        return None
    if constraints.n_kept and constraints.orders:  # They bound the later rules' real rates.
        return None
    card_seed, rows_seed = seed.spawn(2)
    scorecard = SwarmScorecardClassifier(
        **{name: getattr(learner, name) for name in _SHARED},
        derived_mode=learner.derived_mode,
        complexity=max(1.0, learner.complexity),
        n_ants=0,
        n_resamples=n_resamples,
        random_state=int(card_seed.generate_state(1)[0]),
    )
    own = Monitor(scorecard.max_iter, monitor.max_time and _TIME_SHARE * monitor.max_time, None, 0)
    # Its probabilities must be rates, so any class weights become costs.
    weights = data.class_weight
    costs = None if np.ptp(weights) == 0 else np.where(weights > 0, weights, weights.max())
    allowed = ScorecardConstraints.of(scorecard, data.table.columns, len(classes), data.flags)
    card = scorecard._fit_card(replace(data, costs=costs), allowed, classes, target, own)
    if not own.n_iter or nats - own.history[-1] < scout.saving + _lead(scout, n_classes):
        return None
    # A stream's present list is only a start, but an expert's rules keep their columns.
    written = [] if learner.initial_rules is None else [c.column for c in constraints.given]
    teacher = replace(
        Teacher.of(card, data, rows_seed, written), term_shares=scorecard._term_shares
    )
    return TaughtTask(data, constraints, teacher, classes)


def _lead(scout: Scouted, n_classes: int) -> float:
    """The nats that a scorecard must save beyond the scout's list."""
    if n_classes > 2:  # It leaves out the columns that only one class needs.
        return _MANY_CLASSES_AHEAD * scout.saving
    # A short list that is clearly supported may be the whole truth, and the rest luck.
    if scout.n_conditions <= _SHORT and scout.saving > _CLEAR_NATS:
        return min(_SHARE_AHEAD * scout.saving, _NATS_AHEAD)
    return -_NATS_BEHIND
