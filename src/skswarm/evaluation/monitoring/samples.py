"""Profiles of rules that no fit gave as they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.profile import FEWEST_ROWS, ColumnProfile, Profile
from skswarm.rules.profiling import Profiler


def profiled_on(rules: Any, sample: Sample | ValueSample) -> Any:
    """For rules that were only scored on a table."""
    y, copies = sample.y, sample.with_copies().n_copies
    if isinstance(sample, Sample):
        positions = {label: position for position, label in enumerate(rules.classes.tolist())}
        y = np.array([positions.get(label, -1) for label in sample.classes.tolist()])[y]
    n_copies = 1.0 if copies is None else float(np.average(copies, weights=sample.weights))
    profiler = Profiler.of(sample.X, y, sample.weights, sample.weights_are_counts, n_copies)
    return profiler.profiled(rules)


def with_new_predictions(rules: Any, profile: Profile, scores: ClassScores) -> Any:
    """For rules of two classes that were given a cut-off, which changes nothing else."""
    counts = np.rint(scores.confusion.sum(axis=0)[:2] * profile.n_rows / scores.total)
    kept = counts >= FEWEST_ROWS
    shown = counts.astype(int).tolist() if kept.all() else [profile.n_rows]
    own = ColumnProfile(
        "prediction", (*shown, 0, 0), categories=tuple(rules.classes[kept].tolist())
    )
    return rules.with_profile(replace(profile, predictions=own))
