"""Matplotlib pictures of a comparison. Methods' names are never read as mathtext."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from skswarm.report.style import AS_TYPED, FAINT_INK, GUIDE, INK, PALETTE, new_figure
from skswarm.report.wording import one_line
from skswarm.study.comparison import Comparison, is_share, score_name

_BESIDE: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
_MARKERS = "os^DvPX"
_LONGEST_NAME = 60


def plot_critical_difference(
    comparison: Comparison, significance: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw each method at its mean rank, with the best at the top left.

    A bar joins methods among which the test of pairs, with Holm's correction, finds no difference.
    The ruler is Nemenyi's critical difference, another yardstick, which uses the ranks alone.

    Parameters
    ----------
    comparison : Comparison
    significance : float, default=0.05
    ax : Axes, optional
        By default, those of a new pyplot figure whose size suits the methods.
    """
    ranks = comparison.ranks
    if len(ranks) < 2:
        raise ValueError("A critical-difference diagram needs at least two methods.")
    ax = new_figure(*ranks_figure_size(comparison)).add_subplot() if ax is None else ax
    rows = {name: row for row, name in enumerate(ranks)}
    gap = comparison.critical_difference(significance)
    cliques = comparison.cliques(significance)
    ends = _levels(len(ranks), len(cliques))
    # Each method's line runs from its name to its rank, and down through the bars that join it.
    for name, rank in ranks.items():
        ax.plot([0.8, rank], [rows[name]] * 2, ":", color=GUIDE, linewidth=0.8)
        last = max((y for y, held in zip(ends, cliques, strict=True) if name in held), default=None)
        ax.plot([rank] * 2, [rows[name], last or rows[name]], color=GUIDE, linewidth=0.8)
        ax.plot(rank, rows[name], "o", color=INK, markersize=5)
        ax.annotate(f"{rank:.2f}", (rank, rows[name]), (5, 0), **_BESIDE)
    for y, held in zip(ends, cliques, strict=True):
        span = [ranks[held[0]], ranks[held[-1]]]
        ax.plot(span, [y, y], color=PALETTE[0], linewidth=4, solid_capstyle="round")
    bottom = max(ends, default=len(ranks) - 1) + 1
    ax.plot([1, 1 + gap], [bottom] * 2, "|-", color=INK, linewidth=1)
    ax.set_yticks(
        [*rows.values(), *ends[:1], bottom],
        [*map(_short, ranks), *["Not told apart"] * bool(ends), f"Critical difference, {gap:.2f}"],
        **AS_TYPED,
    )
    for label in ax.get_yticklabels()[len(ranks) :]:
        label.set(color=FAINT_INK, style="italic")
    right = max(*ranks.values(), 1 + gap)
    ax.set(xlim=(0.8, right + 0.1 * right), ylim=(bottom + 0.7, -0.7), xlabel="Mean rank")
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.grid(False)
    return ax


def plot_accuracy_size(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Draw each method's mean score against its mean size.

    A grey line joins the methods that no other beats in both. A method without a size is a dashed
    level, and one that failed anywhere is left out.

    Parameters
    ----------
    comparison : Comparison
        Of classifiers, regressors or clusterers, whose size is their number of clusters.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    """
    if comparison.task == "optimization":
        raise ValueError("Optimisers have no size to plot.")
    ax = new_figure(*sizes_figure_size(comparison)).add_subplot() if ax is None else ax
    scores, sizes = (comparison.table(measure).mean(axis=0) for measure in ("score", "size"))
    marks, names = [], []
    for i in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]:
        colour, marker = PALETTE[i % len(PALETTE)], _MARKERS[i % len(_MARKERS)]
        if math.isnan(sizes[i]):
            marks.append(ax.axhline(scores[i], color=colour, linestyle="--", linewidth=1.2))
        else:
            marks += ax.plot(sizes[i], scores[i], marker, color=colour, markersize=7, zorder=3)
        names.append(_short(comparison.methods[i]))
    clusters = comparison.task == "clustering"
    if not clusters:  # Fewer clusters are no better.
        ax.plot(*_front(sizes, scores), color=GUIDE, linewidth=1, drawstyle="steps-post")
    known = sizes[np.isfinite(sizes)]
    if len(known) and known.max() > 20 * max(known.min(), 1):
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(known.min() / 1.5 - 0.3, known.max() * 1.5)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if is_share(comparison):
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("Clusters" if clusters else "Size: conditions and coefficients")
    ax.set_ylabel(score_name(comparison), **AS_TYPED)
    legend = ax.legend(
        marks, names, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize="small"
    )
    for text in legend.get_texts():
        text.set(**AS_TYPED)
    return ax


def ranks_figure_size(comparison: Comparison) -> tuple[float, float]:
    n_rows = len(comparison.methods) + 0.5 * len(comparison.cliques())
    return 5.5 + _names_width(comparison), 1.3 + 0.25 * n_rows


def sizes_figure_size(comparison: Comparison) -> tuple[float, float]:
    return 5.5 + _names_width(comparison), max(3.8, 0.6 + 0.21 * len(comparison.methods))


def _names_width(comparison: Comparison) -> float:
    return 0.08 * max(24, *(len(_short(name)) for name in comparison.methods))


def _levels(n_methods: int, n_cliques: int) -> list[float]:
    return [n_methods + 0.5 * i for i in range(n_cliques)]


def _front(sizes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    points = np.array([sizes, scores])[:, np.isfinite(sizes + scores)]
    points = points[:, np.lexsort((-points[1], points[0]))]
    return points[:, points[1] > np.maximum.accumulate(np.r_[-np.inf, points[1]])[:-1]]


def _short(name: str) -> str:
    """It loses its middle, since methods often differ only in their last setting."""
    line = one_line(name)
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME - 21]}…{line[-20:]}"
