from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.frames import as_table
from skswarm.evaluation.screening import Profile, unusable_columns


@pytest.mark.parametrize("n_parts", [1, 7, 200])
def test_sums_screen_as_the_cells_do(n_parts):
    rng, n = np.random.default_rng(0), 12_000
    table = as_table(
        pd.DataFrame(
            {
                "row": np.arange(n),
                "customer id": rng.permutation(n) * 3,
                "shop id": rng.integers(0, n // 2, n),
                "name": [f"n{i}" for i in range(n)],
                "street": [f"s{i}" for i in rng.integers(0, n, n)],
                "month": np.arange(n) * 7 // n,
                "chart": rng.permutation(3 * n)[:n],
                "same": "a",
                "tick": np.where(rng.random(n) < 0.1, 1, np.nan),
                "blank": np.nan,
                "income": rng.random(n),
            }
        )
    )
    parts = [table.take(rows) for rows in np.array_split(np.arange(n), n_parts)]
    reasons = {
        name: reduce(add, (Profile.of(*part.column(name), hashed=True) for part in parts)).reason(
            name
        )
        for name in table.names
    }
    assert {name: why for name, why in reasons.items() if why} == unusable_columns(table)
    assert sum(map(bool, reasons.values())) == 7
