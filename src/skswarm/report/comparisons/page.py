"""A comparison as an HTML report, and as CSV."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from skswarm.core.data.table import Column, Table, categorical
from skswarm.io.tables.writing.csv_output import csv_chunks
from skswarm.report.comparisons import plots
from skswarm.report.page import render
from skswarm.report.style import data_url, page_style
from skswarm.study.comparison import (
    SIGNIFICANCE,
    Comparison,
    score_name,
    spell_p,
    spell_score,
    summarize,
)


def comparison_page(
    comparison: Comparison,
    control: str | None,
    ignored: Mapping[str, str],
    settings: Sequence[tuple[str, str]],
) -> str:
    """``control`` is the method that the others are tested against, if not the best."""
    names = list(comparison.ranks)
    scores = comparison.table()[:, [comparison.methods.index(name) for name in names]]
    p_values = comparison.wilcoxon_holm()
    return render(
        "comparison.html",
        comparison=comparison,
        names=names,
        summary=summarize(comparison, control),
        score_name=score_name(comparison),
        significance=SIGNIFICANCE,
        p_values=p_values,
        spell_p=spell_p,
        beaten=[name for name in names[1:] if p_values[names[0], name] < SIGNIFICANCE],
        by_dataset=[
            [(spell_score(comparison, score), score >= np.fmax.reduce(row)) for score in row]
            for row in scores
        ],
        ranks_plot=len(names) > 1
        and _picture(plots.plot_critical_difference, plots.ranks_figure_size, comparison),
        sizes_plot=_picture(plots.plot_accuracy_size, plots.sizes_figure_size, comparison),
        ignored=ignored,
        settings=settings,
    )


def comparison_csv(comparison: Comparison) -> Iterator[str]:
    """A row for each trial."""
    trials, columns = comparison.trials, []
    names = ["method", "dataset", "fold", "score", "size", "seconds", "n_evals", "cut_short"]
    if not np.isnan([trial.bits_saved for trial in trials]).all():
        names += ["silhouette", "bits_saved"]
    for name in names:
        values = [getattr(trial, name) for trial in trials]
        if isinstance(values[0], str | bool):
            columns.append(categorical(name, values, np.arange(len(trials))))
        else:
            columns.append((Column(name, "numeric"), np.array(values, float)))
    errors = categorical("error", [trial.error or "" for trial in trials], np.arange(len(trials)))
    return csv_chunks(Table.of([*columns, errors], len(trials)))


def _picture(draw: Callable[..., Any], size: Callable[..., Any], comparison: Comparison) -> str:
    with page_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        figure = Figure(figsize=size(comparison), layout="constrained")
        draw(comparison, ax=figure.add_subplot())
        return data_url(figure)
