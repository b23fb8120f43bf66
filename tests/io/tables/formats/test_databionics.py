import os
import random
import re

import numpy as np
import pandas as pd
import pytest

from skswarm.io import read_cls, read_lrn, write_cls, write_lrn

LRN = "# a comment\n% 2\n% 4\n% 9\t1\t0\t1\t\n% Key\tC 1\tspare\tC2\t\n"
LRN += "7\t-6.3E-002\t0\tNaN\n3\t1\t0\t2\n"


@pytest.mark.parametrize(
    "text",
    [
        LRN,
        LRN.replace("\n", "\t\r\n") + "\r\n",
        LRN.replace("% ", "%"),
        "\ufeff" + LRN.replace("% ", "%\t"),
        LRN.replace("-6.3E-002", "-0,063"),
    ],
)
def test_reads_the_data_columns(read, text):
    assert read(text, "table.LRN") == {"C 1": [-0.063, 1], "C2": [None, 2]}


def test_the_key_is_read_when_it_is_asked_for(read):
    assert read(LRN, "table.lrn", only=["key"]) == {"key": [7, 3]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("% 2", "% 3", "says that there are 3 rows, but there are 2"),
        ("% 4\n", "", "four lines"),
        ("% 4", "% many", "Line 3 must give the number of columns"),
        ("\t0\t2", "\t2", "Line 7 has 3 fields"),
        ("7\t", "3\t", "3 repeats"),
        ("7\t", "7.5\t", "Line 6: the key '7.5'"),
        ("\t2\n", "\tinf\n", "infinite"),
        (LRN, "", "must start with %"),
    ],
)
def test_names_what_is_wrong(tmp_path, old, new, message):
    (path := tmp_path / "table.lrn").write_text(LRN.replace(old, new))
    with pytest.raises(ValueError, match=rf"table\.lrn: .*{message}"):
        read_lrn(path)


def test_written_files_have_the_format_and_read_back(tmp_path, cells_of):
    lrn, cls = tmp_path / "a.lrn", tmp_path / "a.cls"
    write_lrn(lrn, pd.DataFrame({"a b": [0.1 + 0.2, 2], "Key": [None, 1e-30]}), keys=[5, 9])
    assert lrn.read_text() == (
        "% 2\n% 3\n% 9\t1\t1\n% Key_\ta b\tKey\n5\t0.30000000000000004\tNaN\n9\t2\t1e-30\n"
    )
    table, keys = read_lrn(lrn)
    assert (cells_of(table), keys.tolist()) == (
        {"a b": [0.1 + 0.2, 2], "Key": [None, 1e-30]},
        [5, 9],
    )
    write_cls(cls, np.array([2, 0]))
    assert cls.read_text() == "% 2\n1\t2\n2\t0\n"
    cls.write_text("% 2\r\n% 1\tsetosa\t255\t0\t0\r\n9\t1\t\r\n5\t2.0\t\r\n")
    assert [array.tolist() for array in read_cls(cls)] == [[1, 2], [9, 5]]


def test_refuses_what_the_formats_cannot_hold(tmp_path):
    (path := tmp_path / "old").write_text("old")
    with pytest.raises(ValueError, match="only numbers, unlike 'job'"):
        write_lrn(path, pd.DataFrame({"job": ["cook"]}))
    with pytest.raises(ValueError, match="2 rows, but 1 keys"):
        write_lrn(path, [[1], [2]], [1])
    with pytest.raises(ValueError, match="classes must be a list of whole numbers"):
        write_cls(path, [1.5])
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("reader", "text"), [(read_lrn, LRN), (read_cls, "% 2\n% 1\tsetosa\n9\t1\n5\t2.0\n")]
)
def test_a_damaged_file_is_refused_or_has_a_key_for_each_row(tmp_path, reader, text):
    odd = ["", "\t", "\n", "\r", " ", "%", "#", "9", "0", "-1", "1e999", "nan", "1_0", "9" * 5000]
    odd += ["1,5", "\0", "٣", "²", "\ufeff", "\x1c", "2024-01-31", "true", "1e18", "$5", "Key"]
    rng, path, refusals = random.Random(0), tmp_path / "table", []
    n_copies = 10 * int(os.environ.get("FUZZ_CASES", "40"))
    for _ in range(n_copies):
        parts = re.split(r"([\t\n ])", text)
        for _ in range(rng.choice([1, 1, 2, 4])):
            parts[rng.randrange(len(parts))] = rng.choice(odd)
        content = "".join(parts).encode(rng.choice(["utf-8", "utf-8", "utf-16"]))
        path.write_bytes(content[: rng.randrange(len(content))] if rng.random() < 0.1 else content)
        try:
            rows, keys = reader(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert len(rows) == len(set(keys.tolist()))
    assert n_copies / 5 < len(refusals) < n_copies
    assert all(message.startswith(f"{path}: ") for message in refusals)


def test_a_column_of_type_3_is_the_class(tmp_path, read):
    text = "% 2\n% 3\n% 9\t3\t1\n% Key\tCls\tx\n1\t2\t0.5\n2\t1\t1.5\n"
    assert read(text, "t.lrn") == {"x": [0.5, 1.5]}
    assert read_lrn(tmp_path / "t.lrn")[0].names == ["x"]
    labelled = read(text, "t.lrn", labels=("cls",))
    assert labelled == {"Cls": [2, 1], "x": [0.5, 1.5]}
    assert type(labelled["Cls"][0]) is int
