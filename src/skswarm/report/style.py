"""What all of the Matplotlib pictures share."""

from typing import Any

INK, FAINT_INK, GUIDE = "#1c2733", "#55626f", "#8793a0"
# For a user's text, which Matplotlib would otherwise read as mathtext or TeX.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
