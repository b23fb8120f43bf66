"""A teacher, and the rows that it labels (Martens, Baesens and Fawcett 2011, section 5.3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.frames import as_frame_or_array
from skswarm.core.data.table import Column, Table
from skswarm.core.parameters import Allowed
from skswarm.rules.formats.derived import derived_among, source_columns
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.matching import with_derived
from skswarm.rules.training import TrainingData

# A generated row is a row of the table with this share of its cells taken from other rows. From
# 0.15 to 0.3, the field tables' AUC is the same.
_REPLACED_SHARE = 0.2
# So many rows are generated, or fewer where they would have more than so many cells.
_N_ROWS, _LEAST_ROWS, _MAX_CELLS = 20_000, 1000, 2**23
# This share of them is kept from the search, to measure fidelity on.
_UNSEEN_SHARE = 0.2

Constraints = TypeVar("Constraints", bound=ListConstraints)

TEACHER = Allowed(
    "'auto', None or a fitted model",
    lambda value: value is None or hasattr(value, "predict") or str(value) == "auto",
)


@dataclass(frozen=True)
class Teacher:
    """A fitted model, and rows round the table in the columns that it reads."""

    model: Any
    rows: Table
    unseen: Table
    # Of our own scorecard, [resample, term]: the share of its points that a half gives each term.
    term_shares: np.ndarray | None = None

    @classmethod
    def of(
        cls, model: Any, data: TrainingData, seed: np.random.SeedSequence, more: Sequence[Column]
    ) -> Self:
        """The rows also have ``more`` columns, which the model need not read."""
        wanted = {*_names_read(model, data.table), *(c.name for c in source_columns(more))}
        derived = [
            column
            for column in derived_among(data.table.columns)
            if all(source.name in wanted for source in column.sources)
        ]
        names = [name for name in data.table.names if name in wanted] or data.table.names[:1]
        table, _, weights = data.sampled(names)
        rows = with_derived(generated_rows(table, weights, np.random.default_rng(seed)), derived)
        n_unseen = int(_UNSEEN_SHARE * len(rows))
        return cls(model, rows.take(slice(n_unseen, None)), rows.take(slice(n_unseen)))

    def predict(self, rows: Table) -> np.ndarray:
        return np.asarray(self.model.predict(self._input(rows)))

    def values(self, rows: Table) -> np.ndarray:
        """The predictions of a teacher of numbers."""
        said = self.predict(rows)
        if said.size != len(rows) or said.dtype.kind not in "biuf" or not np.isfinite(said).all():
            raise ValueError("The teacher must predict one finite number for each row.")
        return said.ravel().astype(float)

    def probabilities(self, classes: np.ndarray) -> np.ndarray:
        """Those of ``rows``, by these classes. A model that gives none is taken to be sure."""
        model = self.model
        if hasattr(model, "predict_proba"):
            own = model.classes if isinstance(model, RuleModel) else model.classes_  # type: ignore[attr-defined]
            said = np.asarray(model.predict_proba(self._input(self.rows)), float)
        else:
            own, codes = np.unique(self.predict(self.rows), return_inverse=True)
            said = np.eye(len(own))[codes]
        positions = {label: k for k, label in enumerate(classes.tolist())}
        if unknown := [label for label in np.asarray(own).tolist() if label not in positions]:
            raise ValueError(
                f"The teacher predicts {unknown[0]!r}, which is not a class of y. A teacher of "
                "classes must have been fitted on the same labels."
            )
        probabilities = np.zeros((len(said), len(classes)))
        probabilities[:, [positions[label] for label in np.asarray(own).tolist()]] = said
        return probabilities

    def within(self, constraints: Constraints) -> Constraints:
        """Without the columns that its rows lack, or the starting rules that test one."""
        names = set(self.rows.names)
        usable = [column for column in constraints.usable if column.name in names]
        start = [rule for rule in constraints.antecedents if all(c.column in usable for c in rule)]
        given = [condition for rule in start for condition in rule]
        return replace(constraints, usable=usable, antecedents=start, given=given)

    def _input(self, rows: Table) -> Any:
        if isinstance(self.model, RuleModel):
            return rows
        rows = rows.select(_names_read(self.model, rows))
        if type(self.model).__module__.startswith("skswarm."):
            return rows
        return as_frame_or_array(rows, hasattr(self.model, "feature_names_in_"))


def teacher_seed(seed: np.random.SeedSequence) -> np.random.SeedSequence:
    """A branch of its own, so that a search without a teacher draws what it would have drawn."""
    return np.random.SeedSequence(seed.generate_state(4))


def check_teacher(model: Any, of_classes: bool) -> None:
    if isinstance(model, RuleModel):
        gives_classes = hasattr(model, "classes")
    elif hasattr(model, "__sklearn_tags__"):
        try:
            check_is_fitted(model)
        except NotFittedError:
            raise ValueError(
                f"The teacher must be fitted, but this {type(model).__name__} is not."
            ) from None
        gives_classes = is_classifier(model)
    else:
        return
    if gives_classes != of_classes:
        wanted, found = ("classes", "numbers") if of_classes else ("numbers", "classes")
        raise ValueError(f"The teacher must predict {wanted}, but it predicts {found}.")


def generated_rows(table: Table, weights: np.ndarray, rng: np.random.Generator) -> Table:
    """Rows drawn by weight, with some cells replaced, so that every cell is a real one.

    They depend neither on the table's order nor on whether repeats were given as weights.
    """
    n_rows = int(np.clip(_MAX_CELLS // len(table.columns), _LEAST_ROWS, _N_ROWS))
    order = np.lexsort(table.arrays)
    ends = np.cumsum(weights[order])
    places = (np.arange(n_rows) + rng.random()) / n_rows * ends[-1]
    drawn = rng.permutation(order[np.searchsorted(ends, places).clip(max=len(order) - 1)])

    def cells(column: np.ndarray) -> np.ndarray:
        replaced = rng.random(n_rows) < _REPLACED_SHARE
        return column[np.where(replaced, drawn[rng.integers(n_rows, size=n_rows)], drawn)]

    return Table(table.columns, tuple(map(cells, table.arrays)), n_rows)


def _names_read(model: Any, table: Table) -> list[str]:
    if isinstance(model, RuleModel):
        names = [column.name for column in model.source_columns]
    else:
        own = [column.name for column in source_columns(table.columns)]
        names = list(getattr(model, "feature_names_in_", own))
    if lacking := [name for name in names if name not in table.names]:
        raise ValueError(f"The teacher needs the column {lacking[0]!r}, which X does not have.")
    return names
