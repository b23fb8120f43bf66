"""Text in a Dask frame is judged as a whole, whatever each partition holds."""

import dask.dataframe as dd
import pandas as pd
import pytest

from skswarm.distributed.frames import read_pieces

N = 40


def pieces(columns, categorical_features=None):
    X = dd.from_pandas(pd.DataFrame(columns), npartitions=2)
    read = read_pieces(X, None, None, None, categorical_features)
    return read.total(lambda piece: [piece.table])


@pytest.mark.filterwarnings("ignore:In .day., the month comes first")
def test_partitions_agree_on_their_text():
    first, second = pieces(
        {
            "children": ["1", "2"] * 15 + ["more"] * 10,
            "charges": ["NA"] * 20 + [f"{i}.5" for i in range(20)],
            "day": ["01/02/2024"] * 20 + ["01/31/2024"] * 20,
            "zip": ["10001"] * N,
        },
        ["zip"],
    )
    for table in first, second:
        assert [c.kind for c in table.columns] == ["nominal", "numeric", "date", "nominal"]
    assert first.columns[0].categories == ("1", "2")
    assert first.missing("charges").all()
    assert first.column("day")[1][0] == pd.Timestamp("2024-01-02").timestamp()


def test_a_stray_word_is_found_in_its_partition():
    with pytest.raises(ValueError, match="Partition 1: Column 'x', data row 20: 'oops'"):
        pieces({"x": [*map(str, range(N - 1)), "oops"]})
