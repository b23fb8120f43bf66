from datetime import date

import pytest

from skswarm.core import Column


@pytest.fixture
def column(read):
    """Read cells as the column "a" of a file with semicolons."""

    def column(*cells, **settings):
        rows = "".join(f"{cell};x\n" for cell in cells)
        return read("a;b\n" + rows, **settings)["a"]

    return column


def typed(values):
    return [(type(value), value) for value in values]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e3", "+2", ".5", "−4"], [1000, 2, 0.5, -4]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "1\u202f234,5"], [1234.5, 1234, 1234.5]),
        (["1'234.5", "(20.5)", "3-"], [1234.5, -20.5, -3]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12,50 EUR", "3 EUR"], [12.5, 3]),
        (["$1.50", "$ -", "$(3.00)"], [1.5, 0, -3]),
        (["1", "#NV", "#WERT!"], [1, None, None]),
        (["12%", "0.7%"], [0.12, 0.007]),
        (["1", "NA", "?", "#N/A", "null", "-", ""], [1, *[None] * 6]),
        (["0.125", "1.234"], [0.125, 1.234]),
    ],
)
def test_numbers(column, cells, expected):
    assert column(*cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "0"],
        ["yes", "no"],
        ["T", "F"],
        ["true", "FALSE"],
        ["NA", "EU", "None", "?"],
        ["-", "+"],
        ["2", "3", "4", "5more", "5more"],
        ["9007199254740993", "9007199254740992"],
        ["1.2.10", "1.3.11"],
        ["EUR1", "EUR2"],
        ["10-14", "15-19"],
        ["2009-10", "2010-11", "2011-12"],
        ["4711-01", "4711-02"],
    ],
)
def test_text_comes_back_as_typed(column, cells):
    assert column(*cells) == cells


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024/1/31", "2024-01-31"),
        ("31/01/2024", "2024-01-31"),
        ("1/31/24", "2024-01-31"),
        ("31.1.2024", "2024-01-31"),
        ("31-Jan-24", "2024-01-31"),
        ("31JAN2024", "2024-01-31"),
        ("January 31, 2024", "2024-01-31"),
        ("31st January 2024", "2024-01-31"),
        ("2024-01-31T10:30:05.25Z", "2024-01-31 10:30:05.250000"),
        ("2024-01-31 10:30+02:00", "2024-01-31 08:30:00"),
        ("2024-01-31 9:05", "2024-01-31 09:05:00"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05:00"),
        ("1/31/2024 1:05:09 pm", "2024-01-31 13:05:09"),
        ("Wed, 31 Jan 2024 10:30:00 GMT", "2024-01-31 10:30:00"),
        ("1. März 2024", "2024-03-01"),
        ("31-janv.-24", "2024-01-31"),
        ("2024/01/31 2:05:09 PM GMT+1", "2024-01-31 13:05:09"),
        ("2024/01/31 2:05:09 PM EST", "2024-01-31 19:05:09"),
        ("2024-01-31 10:30:00.0000000 -03:30", "2024-01-31 14:00:00"),
        ("31JAN2024:10:30:00", "2024-01-31 10:30:00"),
        ("31-JAN-24 10.30.00.000000 PM", "2024-01-31 22:30:00"),
        ("01.02.1950", "1950-02-01"),
        ("2024-02", "2024-02-01"),
        ("02/2024", "2024-02-01"),
        ("Apr-2011", "2011-04-01"),
        ("März 2011", "2011-03-01"),
        ("2011M04", "2011-04-01"),
    ],
)
def test_dates(column, cell, expected):
    assert column(cell, "n/a") == [("date", expected), None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "1.234"], r"line 3.*'1.234'.*--decimal"),
        (["01/02/2024"], r"line 2.*'01/02/2024'.*--date-order"),
        (["1", "2", "3", "ten"], r"line 5.*'ten' is not a number.*--missing.*--categorical"),
        ([*range(30), "<5", "<5"], r"line 32.*'<5'"),
        (["2024-01-01"] * 3 + ["2024-02-30"], r"line 5.*is not a date"),
        (["13/01/2024", "01/13/2024"], "not spelled like the column's other dates"),
        (["1.5", "2,5"], "not spelled like the column's other numbers"),
        (["$1", "€2"], "one unit"),
        (["1", "-inf"], "infinite value in data row 2"),
    ],
)
def test_ambiguous_cells_are_refused(column, cells, message):
    with pytest.raises(ValueError, match=message):
        column(*cells)


def test_options_settle_ambiguous_cells(column):
    assert column("1.234", decimal=",") == [1234]
    assert column("1.234", decimal=".") == [1.234]
    assert column("01/02/2024", date_order="dmy") == [("date", "2024-02-01")]
    assert column("01/02/2024", date_order="mdy") == [("date", "2024-01-02")]
    assert column("1", "2", "3", "ten", missing=("ten",)) == [1, 2, 3, None]
    assert column("1", "2", "3", "ten", categorical=("a",)) == ["1", "2", "3", "ten"]
    assert column("1", "-inf", "-9.0", missing=("-inf", "-9")) == [1, None, None]
    assert column("x", "?", missing=("?",)) == ["x", None]


def test_a_year_decades_ahead_needs_its_century(column):
    this_year = date.today().year
    ahead = f"28/03/{min(this_year + 25, 2068) % 100}"
    with pytest.raises(ValueError, match=f"line 3.*'{ahead}'.*--latest-year {this_year}"):
        column("14/07/85", ahead)
    born = column("28/03/55", "14-Jul-05", latest_year=2025)
    assert born == [("date", "1955-03-28"), ("date", "2005-07-14")]
    assert column("28/03/75", latest_year=2090) == [("date", "2075-03-28")]
    trained = [Column("a", "date", latest_year=2025)]
    assert column("28/03/35", like=trained) == [("date", "1935-03-28")]
    assert column("28/03/2099") == [("date", "2099-03-28")]


def test_a_label_is_matched_without_its_full_stop(column):
    notes, like = [], [Column("a", "nominal", ("<=50K", ">50K"))]
    assert column(">50K.", "<=50K.", like=like, note=notes.append) == [">50K", "<=50K"]
    assert "'>50K.' is taken for '>50K'" in notes[0]


def test_other_columns_settle_ambiguous_cells(read):
    cells = read("a;b;c;d\n1.234;0,5;01/02/2024;01/31/2024\n", only=["a", "c"])
    assert cells == {"a": [1234], "c": [("date", "2024-01-02")]}


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        (["1 kg", "2.5 kg", "3 kg"], "the unit 'kg'"),
        (["Paris", "paris"], "'Paris' and 'paris'"),
        (["x", "?"], "--missing '?'"),
        (["1", "NA"], "'NA' is read as missing"),
    ],
)
def test_doubtful_readings_are_noted(column, cells, remark):
    notes = []
    column(*cells, note=notes.append)
    assert len(notes) == 1
    assert remark in notes[0]


def test_declared_codes(column):
    assert column('="007"', '"=""012"""') == ["007", "012"]
    assert typed(column("1", "2.0", "NA", categorical=("a",))) == typed([1, 2, None])
    assert column("01", "2", categorical=("a",)) == ["01", "2"]
    assert column("1.1", "1.10", categorical=("a",)) == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        ((False, True), ["TRUE", "false", "1", "NA"], [True, False, True, None]),
        ((1, 2), ["1", "2.0", "3", "?"], [1, 2, 3, None]),
        ((0.5, 1.5), ["0,5", "1.5"], [0.5, 1.5]),
        (("007", "7"), ["007", "7", "07"], ["007", "7", "07"]),
        (("1", "NA"), ["1", "NA"], ["1", "NA"]),
        (("false", "true"), ["TRUE", "False"], ["true", "false"]),
        ((" Private",), ["Private", "new"], [" Private", "new"]),
    ],
)
def test_cells_match_trained_categories(column, trained, cells, expected):
    assert typed(column(*cells, like=[Column("a", "nominal", trained)])) == typed(expected)


def test_trained_kinds(column):
    assert column("007", "8", like=[Column("a", "numeric")]) == [7, 8]
    assert column("NA", "", like=[Column("a", "numeric")]) == [None, None]
    with pytest.raises(ValueError, match=r"'a', data row 1 .*'low' is not a number"):
        column("low", "high", like=[Column("a", "numeric")])
    assert column("45306", like=[Column("a", "date")]) == [("date", "2024-01-15")]
    with pytest.raises(ValueError, match="'453' is not a date"):
        column("453", like=[Column("a", "date")])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("45306", "2024-01-15"),
        ("45306,75", "2024-01-15 18:00:00"),
        ("20240131", "2024-01-31"),
        ("Feb-24", "2024-02-01"),
    ],
)
def test_what_is_a_date_only_when_declared(column, cell, expected):
    assert column(cell) != [("date", expected)]
    assert column(cell, date=("A",)) == [("date", expected)]


def test_numbers_that_may_be_dates_name_the_option(read):
    notes = []
    read("StartDate,update,salary\n45306,45306,45306\n", note=notes.append)
    assert notes == ["Read 'StartDate' as numbers. If they are dates, use --date 'StartDate'."]
    with pytest.raises(ValueError, match="both as dates and as categories"):
        read("a\n45306\n", date=("a",), categorical=("a",))


def test_a_category_that_lost_its_zeros_or_its_case_is_matched_with_a_note(column):
    notes = []
    like = [Column("a", "nominal", ("007", "Aa", "aA", "yes"))]
    assert column("7", "YES", "AA", like=like, note=notes.append) == ["007", "yes", "AA"]
    assert notes == ["In 'a', '7' is taken for '007', and others likewise."]


def test_text_columns_keep_every_character(column):
    cells = ["9007199254740993", "1.50", "NA", "007"]
    assert column(*cells, as_text=["a"], like=[Column("a", "numeric")], missing=("NA",)) == cells


def test_choosing_columns(read):
    text = "Loan Amount,bad,x,x\n1,1,a,b\n2,inf,a,b\n"
    assert read(text, ignore=("bad", "x")) == {"Loan Amount": [1, 2]}
    assert read(text, only=["loan_amount"]) == {"loan_amount": [1, 2]}
    assert read("a,A\n1,2\n", only=["A"]) == {"A": [2]}
    for settings in ({"only": ["bed"]}, {"ignore": ("bed",)}, {"categorical": ("bed",)}):
        with pytest.raises(ValueError, match=r"no column 'bed'.*Did you mean 'bad'"):
            read(text, **settings)
    with pytest.raises(ValueError, match="no column 'ab'"):
        read("Ab,aB\n1,2\n", only=["ab"])
