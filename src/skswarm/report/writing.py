"""``write_report``: the page of any fitted model."""

from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skswarm.core.files import StrPath, write_files
from skswarm.core.messages import suggestion
from skswarm.kinds import nearest_kind
from skswarm.report.validation.results import validate


def write_report(
    model: Any, X: Any, y: Any = None, *, path: StrPath, name: str = "the table", **options: Any
) -> None:
    """Write a fitted model's report as one HTML page, as ``--report`` does.

    Parameters
    ----------
    model : any fitted model of this package
    X : array or frame
        For a model that predicts, as in ``validate``. A map needs its training rows, in their
        order, and a clusterer takes any. The other pages hold only what the model does.
    y : array or str, optional
        The target. For a map or a clusterer, known classes to set the clusters against.
    path : str or Path
        A map's page holds rows, so only its owner may read it.
    name : str, default="the table"
        What the page calls ``X``.
    **options
        For a model that predicts, those of ``validate``: ``groups``, ``time``, ``audit``, ``test``,
        ``unseen``, ``sample_weight``, ``pos_label`` and ``costs``. For a ``CollectiveClassifier``,
        ``links`` and ``ids`` as in its ``fit``.
    """
    kind = nearest_kind(model)
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    if kind.page_of_rows is None:
        raise TypeError(f"A {kind.name} has no report.")
    page = kind.page_of_rows.load()
    parameters = [p for each in (validate, page) for p in signature(each).parameters.values()]
    known = [p.name for p in parameters if p.kind == p.KEYWORD_ONLY]
    if unknown := [option for option in options if option not in known]:
        raise TypeError(f"write_report takes no {unknown[0]!r}. {suggestion(unknown[0], known)}")
    if options and "options" not in signature(page).parameters:
        raise ValueError(
            f"{next(iter(options))} is for a model that predicts a target, and no {kind.name} does."
        )
    private = [path] if kind.command == "map" else []
    write_files({path: page(model, X, y, name, **options)}, private)
