"""Plots of a rule model's measures, each as an SVG data URL.

No plot holds a user's text. Names go in the page's own legends, where they wrap, have every
glyph and are never read as mathtext.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import expit, logit

from skswarm.evaluation.measures import Rate, Roc
from skswarm.report.style import GUIDE, INK, data_url, page_style

# Okabe and Ito's colours, which colour-blind readers tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_MARKERS = "os^Dv"
_LOWEST_RATE = 1e-6
_ROUND_RATES = (0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 0.03, 0.003, 3e-4, 3e-5, 0.25, 0.05, 0.02, 0.005)


def _plot(
    x_label: str, y_label: str, shares: bool = True
) -> Callable[[Callable[..., None]], Callable[..., str]]:
    """Turn a function that draws on axes into one that returns the picture."""

    def decorate(draw: Callable[..., None]) -> Callable[..., str]:
        @wraps(draw)
        def picture(*data: Any) -> str:
            with page_style():
                figure = Figure(figsize=(4.2, 3.7), layout="constrained")
                axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
                if shares:
                    axes.yaxis.set_major_formatter(PercentFormatter(1))
                draw(axes, *data)
                return data_url(figure)

        return picture

    return decorate


@_plot("False positive rate", "True positive rate")
def roc_plot(axes: Axes, curves: Sequence[Roc]) -> None:
    _unit_square(axes, diagonal=True)
    for roc, colour in zip(curves, COLOURS, strict=False):
        axes.plot(roc.false_positive_rate, roc.true_positive_rate, color=colour, linewidth=2)


@_plot("Cut-off on the probability", "Rows at or above the cut-off")
def ks_plot(axes: Axes, roc: Roc) -> None:
    _unit_square(axes, diagonal=False)
    rates = roc.true_positive_rate, roc.false_positive_rate
    # A rare class's rows are nearly all far below 100%.
    end = min(1.5 * roc.thresholds[np.argmax(np.maximum(*rates) >= 0.05)], 1) or 1
    axes.set_xlim(-0.03 * end, 1.03 * end)
    cuts = np.r_[roc.thresholds, 0]
    for rate, colour in zip(rates, COLOURS, strict=False):
        axes.step(cuts, np.r_[rate, 1], where="post", color=colour, linewidth=2)
    widest = roc.gaps.argmax()
    # The gap holds all the way down to the next score.
    middle = cuts[widest : widest + 2].mean()
    axes.plot([middle] * 2, [rate[widest] for rate in rates], "o:", color=INK, markersize=4)


@_plot("Predicted probability", "Observed rate")
def calibration_plot(axes: Axes, curves: Sequence[Sequence[tuple[float, Rate]]]) -> None:
    _unit_square(axes, diagonal=True)
    for bins, colour, marker in zip(curves, COLOURS, _MARKERS, strict=False):
        predicted, observed = zip(*bins, strict=True)
        _points(axes, predicted, observed, color=colour, marker=marker, linestyle="none")


@_plot("Predicted probability", "Observed rate", shares=False)
def log_odds_calibration_plot(axes: Axes, curves: Sequence[Sequence[tuple[float, Rate]]]) -> None:
    """A rate of none or all has no log odds, and is drawn hollow, at the edge."""
    drawn = [n for bins in curves for p, rate in bins for n in (p, rate.value) if 0 < n < 1]
    drawn += [rate.high if rate.value < 0.5 else rate.low for bins in curves for _, rate in bins]
    places = logit(np.clip(drawn, _LOWEST_RATE, 1 - _LOWEST_RATE))
    low, high = places.min() - 0.7, places.max() + 0.7

    def place(rates: Any) -> np.ndarray:
        return logit(np.clip(rates, expit(low), expit(high)))

    ticks: list[float] = []
    for mark in (0.5, *(side for each in _ROUND_RATES for side in (each, 1 - each))):
        is_apart = all(abs(logit(mark) - logit(tick)) > (high - low) / 6.5 for tick in ticks)
        ticks += [mark] * bool(is_apart and low <= logit(mark) <= high)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(logit(ticks), [f"{100 * tick:.6g}%" for tick in ticks])
    axes.set(xlim=(low, high), ylim=(low, high))
    axes.plot([low, high], [low, high], "--", color=GUIDE, linewidth=1)
    for bins, colour, marker in zip(curves, COLOURS, _MARKERS, strict=False):
        for predicted, rate in bins:
            style = {"color": colour, "marker": marker, "clip_on": False}
            fill = colour if 0 < rate.value < 1 else "white"
            _points(axes, place([predicted]).tolist(), [Rate(*place(rate))], mfc=fill, **style)


def _sizes(axes: Axes, sizes: Sequence[int], scores: Sequence[Rate], chosen: int) -> None:
    _points(axes, sizes, scores, color=COLOURS[0], marker="o")
    axes.plot(sizes[chosen], scores[chosen].value, "o", color=COLOURS[1], markersize=11)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


size_plot = _plot("Conditions", "Accuracy")(_sizes)
cost_size_plot = _plot("Conditions", "Cost per row (lower is better)", False)(_sizes)
auc_size_plot = _plot("Conditions", "AUC", shares=False)(_sizes)
r2_size_plot = _plot("Conditions and terms", "R²", shares=False)(_sizes)


@_plot("Predicted", "Actual", shares=False)
def prediction_plot(axes: Axes, predicted: np.ndarray, actual: np.ndarray) -> None:
    ends = [min(predicted.min(), actual.min()), max(predicted.max(), actual.max())]
    axes.plot(ends, ends, "--", color=GUIDE, linewidth=1)
    _dots(axes, predicted, actual)


@_plot("Predicted", "Actual less predicted", shares=False)
def residual_plot(axes: Axes, predicted: np.ndarray, errors: np.ndarray) -> None:
    axes.axhline(0, linestyle="--", color=GUIDE, linewidth=1)
    _dots(axes, predicted, errors)


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    alpha = float(np.clip(8 / len(x) ** 0.5, 0.2, 0.8))
    axes.plot(x, y, "o", color=COLOURS[0], alpha=alpha, markersize=4, markeredgewidth=0)
    axes.locator_params(nbins=5)


def _unit_square(axes: Axes, diagonal: bool) -> None:
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if diagonal:
        axes.plot([0, 1], [0, 1], "--", color=GUIDE, linewidth=1)


def _points(axes: Axes, x: Sequence[float], rates: Sequence[Rate], **style: Any) -> None:
    values, lows, highs = zip(*rates, strict=True)
    axes.vlines(x, lows, highs, color=style["color"], alpha=0.35, linewidth=1.5)
    axes.plot(x, values, markersize=5, **style)
