import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

GOODS = ["tea", "milk, fresh", "jam", "café", "soap"]
FAST = "--jobs 1 --set max_iter=3"


@pytest.fixture
def baskets():
    held = np.random.default_rng(0).random((200, 5)) < 0.4
    held[:, 1] |= held[:, 0]
    return [
        [good for good, has in zip(GOODS, row, strict=True) if has] for row in held if row.any()
    ]


def write(rows, delimiter=",", encoding="utf-8", above=""):
    with Path("data.csv").open("w", encoding=encoding, newline="") as file:
        file.write(above)
        csv.writer(file, delimiter=delimiter).writerows(rows)


def padded(baskets):
    return [basket + [""] * (5 - len(basket)) for basket in baskets]


def long_form(baskets):
    return sorted(([n, good] for n, b in enumerate(baskets) for good in b), key=lambda row: row[1])


FORMS = {
    "ragged": lambda b: write(b),
    "semicolons": lambda b: write(b, ";", "cp1252"),
    "tabs under a title": lambda b: write(b, "\t", "utf-16", "Sales of May\n\n"),
    "padded": lambda b: write([[f"Item {n}" for n in range(1, 6)], *padded(b)]),
    "from pandas": lambda b: pd.DataFrame(padded(b)).to_csv("data.csv"),
    "below a fence": lambda b: write([["```"], *b, ["```"]]),
    "counted": lambda b: write([[len(basket), *basket] for basket in b]),
    "long": lambda b: write([["Order ID", "product"], *long_form(b)]),
    "long, item first": lambda b: write(
        [["sku id", "n", "order"], *([good, 1, n] for n, good in long_form(b))]
    ),
    "in one cell": lambda b: write([["|".join(basket)] for basket in b]),
    "in one named cell": lambda b: write([["items"], *([";".join(basket)] for basket in b)]),
    "in a cell beside an id": lambda b: write(
        [["order", "items"], *([n, ";".join(basket)] for n, basket in enumerate(b))]
    ),
    "as pandas saves lists": lambda b: pd.DataFrame({"items": b}).to_csv("data.csv"),
    "one-hot": lambda b: write([GOODS, *([good in basket for good in GOODS] for basket in b)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_baskets_as_people_save_them(run, baskets, form):
    FORMS[form](baskets)
    heading, _, first, *_ = run(f"associate data.csv {FAST}").out.splitlines()
    assert f"from {len(baskets)} baskets" in heading
    assert first.endswith('tea => "milk, fresh"')
    share = sum("tea" in basket for basket in baskets) / len(baskets)
    assert first.split()[1:3] == [f"{share:.2%}", "100.0%"]


def test_a_cell_of_items_among_other_columns(run, baskets):
    lists = [[good.replace(", ", " ") for good in basket] for basket in baskets]
    write(lists)
    expected = run(f"associate data.csv {FAST}").out
    rows = [[n, n % 3, ",".join(basket)] for n, basket in enumerate(lists)]
    write([["order", "till", "goods"], *rows])
    assert "name that column with --item" in run(f"associate data.csv {FAST}").err
    assert run(f"associate data.csv --item Goods {FAST}").out == expected
    assert run(f"associate data.csv --ignore till {FAST}").out == expected
    write([[n, goods] for n, _, goods in rows])
    assert run(f"associate data.csv {FAST}").out == expected
    write([["goods", "order"], *([goods, n] for n, _, goods in rows)])
    assert run(f"associate data.csv {FAST}").out == expected
    pd.DataFrame(padded(lists)).rename(columns=str).to_parquet("data.parquet")
    assert run(f"associate data.parquet {FAST}").out == expected


def test_copied_rows_give_no_rule(run):
    flips = np.random.default_rng(0).choice(["heads", "tails"], (100, 10))
    write([list("abcdefghij"), *flips.tolist() * 5])
    result = run(f"associate data.csv {FAST}")
    assert "No rule was found" in result.out
    assert "400 of 500 rows repeat" in result.err


def test_na_is_an_item_unless_it_only_pads(run, baskets):
    named = [["None" if good == "tea" else good for good in basket] for basket in baskets]
    write([basket + ["NA"] * (5 - len(basket)) for basket in named])
    lines = run(f"associate data.csv --layout baskets {FAST}")
    assert "Read as no item: 'NA'." in lines.err
    write([["order", "product"], *long_form(named)])
    for result in (lines, run(f"associate data.csv {FAST}")):
        assert result.out.splitlines()[2].endswith('None => "milk, fresh"')


def test_a_workbook_of_baskets(run, baskets):
    pd.DataFrame(padded(baskets)).to_excel("data.xlsx", index=False, header=False)
    write(baskets)
    assert run(f"associate data.xlsx {FAST}").out == run(f"associate data.csv {FAST}").out


def test_an_unclear_layout_names_its_option(run, baskets):
    write([["invoice", "product", "price"], *([*row, len(row[1])] for row in long_form(baskets))])
    assert "--transaction and --item" in run(f"associate data.csv {FAST}").err
    assert "tea =>" in run(f"associate data.csv --transaction invoice --item Product {FAST}").out
    assert "go together" in run("associate data.csv --item product", fails=True).err

    write([[GOODS.index(good) for good in basket] for basket in baskets], " ")
    assert "--delimiter" in run("associate data.csv --layout baskets", fails=True).err
    assert "0" in run(f"associate data.csv {FAST} --delimiter", " ").out.splitlines()[2][-11:]

    write([["a", "b"], ["b", "c"], ["c", "a"]])
    assert "--layout baskets" in run(f"associate data.csv {FAST}").err
    write([["order", "product"], [1, "a"], ["", "b"]])
    message = run("associate data.csv --transaction order --item product", fails=True).err
    assert "data row 2 has no 'order'" in message


def test_a_table_is_mined_saved_and_shown(run, loans):
    found = run(f"associate loans.csv --consequent risk=bad -o model.json {FAST}").out
    assert "job = temp => risk = bad" in found
    assert run("show model.json").out == found
    assert "--format must be text" in run("show model.json --format sql", fails=True).err
    assert "predict no column" in run("predict model.json loans.csv", fails=True).err
    assert "=> risk" in run(f"associate loans.csv --consequent RISK {FAST}").out


def test_a_broken_table_is_not_taken_for_baskets(run, loans):
    with Path("loans.csv").open("a") as file:
        file.write("1,cook\n")
    assert "Line 302 has 2 fields" in run("associate loans.csv", fails=True).err


def test_items_stay_text(run):
    write([["=cmd()", "\x1b[2Jb"]] * 40 + [["c"], ["c", "d"], ["d", "c", "e"]] * 20)
    result = run(f"associate data.csv --layout baskets --csv rules.csv {FAST}")
    assert "\x1b" not in result.out
    assert "'=cmd()" in pd.read_csv("rules.csv").iloc[0, :2].tolist()
