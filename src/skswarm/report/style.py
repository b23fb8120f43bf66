"""What all of the Matplotlib pictures share."""

import base64
import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

INK, FAINT_INK, GUIDE = "#1c2733", "#55626f", "#8793a0"
# For a user's text, which Matplotlib would otherwise read as mathtext or TeX.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
# Dark enough for the pale landscape. The first are Okabe and Ito's, for colour-blind readers.
PALETTE: tuple[str, ...] = (
    *("#0072b2", "#d55e00", "#00875f", "#b8458f", "#e69f00", "#5b3fa8", "#3cb0e6", "#8c1c2b"),
    *("#6f8f00", "#f0719b", "#123a63", "#7a4a1d", "#00b5a5", "#a678e0", "#e0262e", "#1f5130"),
)
_STYLE = {
    "axes.edgecolor": GUIDE,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 11,
    "grid.color": "#e9edf1",
    "svg.fonttype": "none",
    "svg.hashsalt": "skswarm",  # The same run gives the same page.
    "xtick.color": FAINT_INK,
    "ytick.color": FAINT_INK,
}


def new_figure(width: float, height: float, layout: str = "constrained") -> Figure:
    from matplotlib import pyplot  # It picks a backend, which only a figure to be shown needs.

    return pyplot.figure(figsize=(width, height), layout=layout)


def page_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(_STYLE, after_reset=True)


def data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
