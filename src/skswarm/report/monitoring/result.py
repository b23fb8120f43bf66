"""The result of monitoring."""

from typing import Any

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.files import StrPath, write_files
from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.report.monitoring import tables
from skswarm.report.monitoring.alarms import alarms
from skswarm.report.monitoring.text import monitoring_text


class Monitoring:
    """What ``monitor`` found. It prints as the command does.

    Attributes
    ----------
    alarms : tuple
        Each has a ``part`` ("column", "output" or "outcome"), a ``name``, a ``cause`` and a
        ``message``.
    has_drift : bool
        Whether there is any alarm.
    n_rows : int
    measures : dict
        Empty without outcomes. For two classes it has ``auc``, and the observed ``rate`` and
        ``expected`` rate of the class that is scored; for more, these of each class, as
        ``auc_<label>``. For numbers it has ``rmse``, ``mae``, ``bias`` and ``r2``.
    """

    def __init__(
        self, found: Comparison, source: str | None = None, reference: str | None = None
    ) -> None:
        self._found, self._source = found, source
        self._compared = tables.compared(found, source, reference)
        self.alarms, self.n_rows = tuple(alarms(found)), found.new.n_rows

    @property
    def has_drift(self) -> bool:
        return bool(self.alarms)

    @property
    def measures(self) -> dict[str, Any]:
        if (values := self._found.values) is not None:
            errors = values.errors
            return {"rmse": errors.rmse, "mae": errors.mae, "bias": values.bias, "r2": errors.r2}
        classes = self._found.classes
        return {
            name if len(classes) == 1 else f"{name}_{each.label}": value
            for each in classes
            for name, value in (
                ("auc", each.auc and each.auc.value),
                ("rate", each.rate.value),
                ("expected", each.expected),
            )
        }

    def to_frame(self) -> Any:
        """A row for each column and output, as a pandas frame or, without pandas, a Polars one.

        ``chance_psi`` is what ``psi`` stays below in 95% of unchanged tables. ``alarm`` has the
        causes, or is empty.
        """
        columns = zip(*tables.lines(self._found, self.alarms), strict=True)
        data = dict(zip(tables.Line._fields[:-1], columns, strict=False))
        texts = "part", "name", "alarm"
        return new_frame(
            {k: list(v) if k in texts else np.array(v, float) for k, v in data.items()}
        )

    def write_report(self, path: StrPath) -> None:
        """Write one HTML page, which needs no other file."""
        from skswarm.report.monitoring.page import monitoring_page  # which imports Jinja

        write_files({path: monitoring_page(self._found, self.alarms, self._compared, self._source)})

    def __repr__(self) -> str:
        return monitoring_text(self._found, self.alarms, self._compared)
