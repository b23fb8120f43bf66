"""The learner for linked rows. Its file holds no row, label or link."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Column, checksum
from skswarm.io.model_file.codecs.rules import decode_rules, encode_rules
from skswarm.io.model_file.estimators import Estimator
from skswarm.io.model_file.records import Count, Model, Positive, Record
from skswarm.rules.base import BaseRuleClassifier
from skswarm.rules.collective.columns import LinkColumns
from skswarm.rules.collective.inference import MAX_STEPS, Inference
from skswarm.rules.model.scorecard import ClassScorecard


class _Links(Record):
    shown: tuple[Count, ...]
    directed: bool
    weighted: bool
    walks: bool
    own: bool
    n_steps: Positive
    shares: tuple[float, ...]
    compatibility: tuple[tuple[float, ...], ...] | None = None
    local: Any = None

    def decode(self, classes: np.ndarray) -> tuple[LinkColumns, Inference]:
        n_classes, rows = len(classes), self.compatibility
        if not self.distinct("shown") or max(self.shown) >= n_classes:
            self.fail("shown", "positions among the classes")
        if self.n_steps > MAX_STEPS:
            self.fail("n_steps", f"at most {MAX_STEPS}")
        if len(self.shares) != n_classes or not all(0 <= share <= 1 for share in self.shares):
            self.fail("shares", "a share for each class")
        if rows is not None and (
            {len(rows), *map(len, rows)} != {n_classes} or np.abs(rows).max() > 1
        ):
            self.fail("compatibility", "a number from -1 to 1 for each two classes")
        local = None if self.local is None else decode_rules(self.local, self.place("local"))
        if local is not None and not (
            isinstance(local, ClassScorecard) and local.classes.tolist() == classes.tolist()
        ):
            self.fail("local", "a scorecard of the same classes")
        compatibility = None if rows is None else np.array(rows)
        inference = Inference(local, np.array(self.shares), compatibility, self.n_steps)
        return self.build(LinkColumns, labels=tuple(classes.tolist())), inference


class Collective(Estimator):
    named_columns: bool
    learner: Model
    links: _Links | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        record = super().encode(model, learner=getattr(model, "estimator_", None), links=None)
        if model._links is not None:
            local = None if model.local_ is None else encode_rules(model.local_)
            record.links = _Links.encode(model._links, **vars(model._inference) | {"local": local})
        return record

    def decode(self, cls: type) -> Any:
        model, learner = self.unfitted(cls), self.learner.decode()
        if not isinstance(learner, BaseRuleClassifier):
            self.fail("learner", "a classifier that learns rules")
        model._adopt(learner)
        model.classes_, model._links, model._inference = learner.classes_, None, None
        columns = {column.name: column for column in learner.columns_}
        if self.links is not None:
            model._links, model._inference = self.links.decode(learner.classes_)
            for column in model._links.columns:
                if getattr(columns.pop(column.name, None), "kind", None) != column.kind:
                    raise ValueError(f"the learner lacks the link column {column.name!r}")
        for used in model.local_.columns if model.local_ else ():
            if getattr(columns.get(used.name), "kind", None) != used.kind:
                raise ValueError(f"the local model uses an unlisted column {used.name!r}")
            columns[used.name] = _with_categories(columns[used.name], used)
        model.columns_, model.n_features_in_ = tuple(columns.values()), len(columns)
        if self.named_columns:
            model.feature_names_in_ = np.array(list(columns), dtype=object)
        return model


def _with_categories(column: Column, other: Column) -> Column:
    """The rules and the local model each keep the categories that they name."""
    if not column.categories or column.kind != "nominal":
        return other
    more = [category for category in other.categories if category not in column.categories]
    n_unlisted = max(column.n_unlisted - len(more), 0)
    checksums = list(column.unlisted_checksums)
    for each in map(checksum, more):
        if each in checksums:
            checksums.remove(each)
    return replace(
        column,
        categories=(*column.categories, *more),
        n_unlisted=n_unlisted,
        unlisted_checksums=tuple(checksums) if len(checksums) == n_unlisted else (),
    )
