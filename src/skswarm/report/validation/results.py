"""``validate``, and the figures that it gives."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.files import StrPath, write_files
from skswarm.evaluation import cutoff_table
from skswarm.evaluation.audit_table import audit_lines
from skswarm.evaluation.cutoffs import obstacle
from skswarm.evaluation.lift import deciles
from skswarm.evaluation.measures import Rate
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.kinds import nearest_kind
from skswarm.report.rules.text import estimate_lines
from skswarm.report.validation.judging import study_of

_UNKNOWN = Rate(np.nan, np.nan, np.nan)


class Validation:
    """What ``validate`` found. It prints as the commands print their estimates.

    A figure is a named tuple of ``value``, ``low`` and ``high``: a 95% interval. One that does not
    apply to the model is None. A table is a pandas frame or, without pandas, a Polars one.

    Attributes
    ----------
    source : {"cross-validation", "holdout", "test", "unseen", "training"}
        Which rows were scored. Only those of "training" are not known to be unseen.
    n_rows : int
    accuracy, auc, cost, r2 : named tuple or None
        ``auc`` is of the positive class, and ``cost`` is for each row.
    rmse, mae : float or None
    """

    def __init__(self, study: RuleStudy | ValueStudy) -> None:
        self._study, self.source = study, study.estimate.source
        self.n_rows = study.estimate.scores.n_rows
        self.accuracy = self.auc = self.cost = self.r2 = self.rmse = self.mae = None
        if isinstance(study, RuleStudy):
            scores = study.estimate.scores
            self.accuracy, self.auc = scores.accuracy, study.positive_auc
            self.cost = scores.cost_interval(study.class_costs) if study.costs else None
        else:
            errors = study.estimate.scores
            self.r2, self.rmse, self.mae = errors.r2, errors.rmse, errors.mae

    def lift(self) -> Any:
        """Lift and calibration by decile, from the top. Rows of one probability stay together."""
        study, label = self._ranked()
        bands = deciles(study.estimate.scores, label)
        return _frame(band._asdict() | {"cumulative_lift": band.cumulative_lift} for band in bands)

    def cutoffs(self) -> Any:
        """What other cut-offs would do: first those that costs ask for, and then those of shares.

        ``with_cutoff`` applies a line's ``probability`` or ``share``.
        """
        study, _ = self._ranked()
        if not cutoff_table.has_cutoffs(study):
            raise ValueError(obstacle(study.rules) or "A cut-off needs rows of just two classes.")
        return _frame(
            {"cost_ratio": np.nan, "share": np.nan, by: line.asked}
            | {name: value for name, value in line._asdict().items() if name != "asked"}
            for by, lines in (
                ("cost_ratio", cutoff_table.by_cost),
                ("share", cutoff_table.by_share),
            )
            for line in lines(study)
        )

    def audit(self) -> Any:
        """Each audited column's groups. ``differs`` names the measures that are beyond chance."""
        if not (audits := self._study.estimate.audits):
            raise ValueError("Nothing was audited. Give validate a column as audit.")
        return _frame(
            {"column": audit.name, "group": line.name, "rows": line.n_rows}
            | {name: rate for name, rate in line.measures.items() if name not in ("gap", "spread")}
            | {"differs": ", ".join(sorted(line.differs))}
            for audit in audits
            for line in audit_lines(audit)
        )

    def write_report(self, path: StrPath) -> None:
        """Write the page of these figures, with no further search."""
        write_files({path: nearest_kind(self._study.rules).report(self._study)})

    def __repr__(self) -> str:
        return "\n".join(estimate_lines(self._study))

    def _ranked(self) -> tuple[RuleStudy, int]:
        study = self._study
        if not isinstance(study, RuleStudy) or study.positive is None or study.positive_roc is None:
            raise ValueError(
                "This needs a model with probabilities, and rows both of a positive class and of "
                "others. Of more than two classes, name one as pos_label."
            )
        return study, study.positive


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    audit: Any = None,
    test: tuple[Any, Any] | None = None,
    unseen: bool = False,
    sample_weight: Any = None,
    pos_label: Any = None,
    costs: Mapping[Any, float] | None = None,
    name: str = "the table",
) -> Validation:
    """Judge a fitted model on unseen rows, as ``skswarm rules`` and ``skswarm scorecard`` do.

    Given a learner and the rows that it was fitted on, it fits copies on parts of them, and judges
    those on the rest. Any other rows are scored by the model as it stands. They are called unseen
    only if you say so. The model is not changed.

    Parameters
    ----------
    model : fitted rule learner, rule model, or classifier of ``skswarm.models``
    X : array or frame
        A frame may hold columns that the model lacks.
    y : array or str, optional
        The target, or its column in ``X``. The default is the column that the rules name.
    groups : array or str, optional
        Rows of one group, such as a customer's, stay in one fold. Intervals allow for them.
    time : array or str, optional
        Judge on rows that are later in this than those that were learned from.
    audit : array, str, list of str, frame or dict, optional
        Columns by whose groups decisions, errors and calibration are shown.
    test : pair of X and y, optional
        Judge on these rows instead. ``groups``, ``time``, ``audit`` and ``sample_weight`` must
        then name columns of both tables.
    unseen : bool, default=False
        Whether the model has seen none of ``X``.
    sample_weight : array or str, optional
        For the training rows, the weights that the learner had.
    pos_label : optional
        The class that AUC, lift, cut-offs and audits are of. Of two, the default is the rarer.
    costs : dict, optional
        The cost of misjudging a row of each class, by which the decisions are judged. The default
        is the learner's. They move no decision: ``with_cutoff`` does that.
    name : str, default="the table"
        What the text and the page call ``X``.

    Examples
    --------
    >>> from skswarm.rules import RuleList
    >>> rules = RuleList.parse("if x0 > 5 then bad else good")
    >>> found = validate(rules, [[1], [2], [3], [9]], ["good", "good", "bad", "bad"], unseen=True)
    >>> found.source, found.accuracy.value, found.auc.value
    ('unseen', 0.75, 0.75)
    """
    columns = {"groups": groups, "time": time, "audit": audit, "sample_weight": sample_weight}
    terms = {"test": test, "unseen": unseen, "pos_label": pos_label, "costs": costs}
    return Validation(study_of(model, X, y, name, **terms, **columns))


def _frame(lines: Iterable[dict[str, Any]]) -> Any:
    """A figure with an interval takes three columns."""
    columns: dict[str, list[Any]] = {}
    for line in lines:
        for name, value in line.items():
            cells = {name: value}
            if value is None or isinstance(value, Rate):
                cells = dict(
                    zip((name, f"{name}_low", f"{name}_high"), value or _UNKNOWN, strict=True)
                )
            for each, cell in cells.items():
                columns.setdefault(each, []).append(cell)
    return new_frame(columns)
