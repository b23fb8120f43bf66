"""What all of the Matplotlib pictures share."""

from typing import Any

from matplotlib.figure import Figure

INK, FAINT_INK, GUIDE = "#1c2733", "#55626f", "#8793a0"
# For a user's text, which Matplotlib would otherwise read as mathtext or TeX.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_figure(width: float, height: float, layout: str = "constrained") -> Figure:
    from matplotlib import pyplot  # It picks a backend, which only a figure to be shown needs.

    return pyplot.figure(figsize=(width, height), layout=layout)
