"""Formulas, and rows on which a careless export would fail or differ."""

from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pandas as pd

from skswarm.rules import RuleList, Scorecard, ValueList

NUMBERS = [None, 0.0, 7.0, -0.1, 1e308, -1e-308, 1e149, 1e-149, -9.0]
TIMES = [
    None,
    datetime(2024, 2, 29),
    datetime(2024, 3, 1, 23, 59, 59, 900_000),
    datetime(1969, 12, 31, 0, 0, 1, 600_000),
    datetime(2100, 3, 1) - timedelta(hours=1),
]
ROWS = [
    {"a": a, "b": b, "i": n % 4, "j": n % 3, "opened": TIMES[n % 5], "closed": TIMES[n // 5 % 5]}
    for n, (a, b) in enumerate(product(NUMBERS, NUMBERS))
]
FRAME = pd.DataFrame(ROWS)
FORMULAS = ["a / b", "a * b", "-a - -2 * (b + 0.1)", "i / (i + j)", "days(closed - opened) / j"]


def models():
    """The first of each formula gives its very value."""
    for formula in FORMULAS:
        text = "IF v is missing THEN -99 ELSE 1 * v"
        yield ValueList.parse(f"{text}\nDERIVE v = {formula}\nMISSING a in {{-9}}")
    declared = "DERIVE 'a/b' = a / b\nDERIVE rule = i / j\n"
    yield RuleList.parse(declared + "IF 'a/b' != 1 AND rule <= 0.5 THEN 1 ELSE 0")
    yield Scorecard.parse(
        declared + "rule, for each 0.5 from 0.2 to 2  +3\n'a/b' > 0  +1\nPREDICT the total"
    )


def assert_same(found, model):
    """SQLite may misread the last digit of a number."""
    np.testing.assert_allclose(
        np.array(found, float), model.predict(FRAME), 1e-15, err_msg=str(model)
    )
