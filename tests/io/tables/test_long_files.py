"""What a long file does in bulk or in batches gives the cells that a short one has."""

import numpy as np
import pandas as pd
import pytest

from skswarm.io.tables.formats import database, delimited
from skswarm.io.tables.reading import read_table

N_ROWS = 30_000
MOMENTS = pd.Timestamp("1969-12-20") + pd.to_timedelta(np.arange(N_ROWS) * 61_234_567, "us")


def write(path, times):
    pd.DataFrame({"at": times, "what": [f"e{n % 7}" for n in range(N_ROWS)]}).to_csv(
        path, index=False
    )
    return path


@pytest.mark.parametrize(
    ("ending", "last"), [("", ""), ("Z", ""), ("+00:00", ""), ("+02:00", ""), ("", "NA")]
)
def test_timestamps_in_bulk(ending, last, tmp_path, monkeypatch):
    times = [*MOMENTS[:-1].strftime(f"%Y-%m-%dT%H:%M:%S.%f{ending}"), last]
    column, cells = read_table(path := write(tmp_path / "log.csv", times)).column("at")
    monkeypatch.setattr(delimited, "_TIMESTAMP", "never")
    expected = read_table(path).column("at")
    assert column == expected[0]
    np.testing.assert_array_equal(cells, expected[1])


def test_a_day_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(ValueError, match="2023-02-30"):
        read_table(write(tmp_path / "log.csv", [*map(str, MOMENTS[:-1]), "2023-02-30 10:00:00"]))


def test_text_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_CELLS_PER_FETCH", 100)
    column, codes = read_table(write(tmp_path / "log.csv", MOMENTS)).column("what")
    assert column.categories == tuple(f"e{n}" for n in range(7))
    assert codes.tolist() == [n % 7 for n in range(N_ROWS)]
