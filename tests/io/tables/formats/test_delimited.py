import csv
import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skswarm.io.tables.formats.delimited import Delimited
from skswarm.io.tables.reading import ReadOptions, read_table

CLEAN = "name,amount,city\nJosé,1234.5,Zürich\nAnn,-20.75,\nBo,,Paris\n"
EXPECTED = {
    "name": ["José", "Ann", "Bo"],
    "amount": [1234.5, -20.75, None],
    "city": ["Zürich", None, "Paris"],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Paris", ',   "Paris"'),
    "empty rows": "\n" + CLEAN.replace("Ann", "\n  \n,,\n,\nAnn") + ",,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "delimiter after the header": CLEAN.replace("city", "city,"),
    "title": "Sales, May\n\n" + CLEAN,
    "title with a comma above semicolons": "Sales, May\n" + SEMICOLONS,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "comments": "# Exported today, by Ann\n# Source: shop\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "index": ",name,amount,city\n7,José,1234.5,Zürich\n2,Ann,-20.75,\n4,Bo,,Paris\n",
    "totals": CLEAN + "Total,1213.75,\n\n",
    "totals in German": SEMICOLONS + "Summe;1213,75;\nMittelwert;606,875;\n",
    "remarks": CLEAN + "\nExported today, by Ann\nAll rights reserved\n",
    "padded source": CLEAN + "Source: the shop,,\n",
    "units": CLEAN.replace("city\n", "city\n,EUR,\n"),
    "joined files": CLEAN.replace("Ann", "\ufeffname,amount,city\nAnn"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "|name|amount|city|\n|:--|--:|---|\n|José|1234.5|Zürich|\n|Ann|-20.75||\n"
    "|Bo||Paris|",
    "psql": CLEAN.replace(",", " | ").replace("city\n", "city\n-----+---+--\n") + "(3 rows)\n",
    "write.table": '"name" "amount" "city"\n"1" "José" 1234.5 "Zürich"\n"2" "Ann" -20.75 ""\n'
    '"3" "Bo" NA "Paris"\n',
    "repeating index": ",name,amount,city\n0,José,1234.5,Zürich\n1,Ann,-20.75,\n0,Bo,,Paris\n",
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_result(read, form):
    assert read(SAVED[form]) == EXPECTED


@pytest.mark.parametrize(
    ("form", "remark"),
    [
        ("title", "The header is row 3"),
        ("index", "an index"),
        ("totals", "Left out the last row"),
        ("remarks", "the last 2 rows as totals or remarks, from row 6 on"),
        ("units", "row 2 as units"),
        ("joined files", "repeat the header: 3"),
        ("empty rows", "the first is row 4"),
    ],
)
def test_whatever_is_left_out_is_noted(read, form, remark):
    notes = []
    read(SAVED[form], note=notes.append)
    assert any(remark in note for note in notes)


def test_clean_file_needs_no_note(read):
    notes = []
    read('a,b\n1,"x\n\ny"\n2,z\n\n', note=notes.append)
    assert notes == []


@pytest.mark.parametrize("row", ['"\nx",2', ',"\n2"', '"\n\nx",2'])
@pytest.mark.parametrize("rest", ["", "z,3\n"])
def test_a_cell_that_starts_with_a_line_break_is_no_empty_row(read, row, rest):
    notes = []
    assert read(f"a,b\ny,1\n{row}\n{rest}", note=notes.append)["b"][:2] == [1, 2]
    assert notes == []


def test_a_category_called_total_is_data(read):
    assert read("loss,n\nTotal,1\nPart,2\nTotal,3\n")["n"] == [1, 2, 3]


def test_a_survey_s_questions_are_no_answers(read):
    text = 'Q1,Q2,Q3\nAge?,Height?,Job?\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n'
    cells = read(text + "30,1.8,cook\n40,1.6,vet\n" * 2)
    assert cells == {"Q1": [30, 40] * 2, "Q2": [1.8, 1.6] * 2, "Q3": ["cook", "vet"] * 2}


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,NA,NA\nBo,1,2\nCy,3,4\n",
        "Bo,1,2\nCy,3,4\nAnn Lee,,\n",
        "Bo,1,2\nCy,,\n\nAnn Lee,,\n",
        "Bo,1,2\nCy,3,4\n\nAnn Lee,5,\n",
        "Good,1,2\nPoor,3,4\nAverage,5,6\n",
        '"Bo\nBe",1,2\n"Cy\nCe",3,4\nAnn Lee,,\n',
        "Bo,1,2\nCy,3,4\nNote: late,5,6\n",
    ],
)
def test_rows_that_only_resemble_units_or_remarks_are_data(read, rows):
    assert len(read("who,a,b\n" + rows)["who"]) == 3


def test_a_long_file_loses_only_its_footer(read):
    text = "a,b\n" + '1,"é\nx"\n' * 300 + "Total,300\n\nSource: us\n"
    assert read(text) == {"a": [1] * 300, "b": ["é\nx"] * 300}


def test_rows_are_kept_or_left_out_as_asked(read):
    assert read(SAVED["totals"], all_rows=True)["name"][-1] == "Total"
    text = "a,b\n1,x\noops,y\n3,z\n\nanother,table,here\n4,5,6\n"
    notes = []
    assert read(text, skip_rows="3,6-", note=notes.append) == {"a": [1, 3], "b": ["x", "z"]}
    assert notes == ["Left out the rows that --skip-rows names: 3,6-."]


@pytest.mark.parametrize("n_before", [2, 300])
def test_ragged_rows_are_settled_and_later_places_stay_true(read, n_before):
    text, notes = "a,b,c\n" + "1,2,x\n" * n_before + "3,4\n5,6,y\n", []
    with pytest.raises(ValueError, match=f"Line {n_before + 2} .*--ragged pad.*--ragged skip"):
        read(text)
    assert read(text, ragged="pad", note=notes.append)["c"][-2:] == [None, "y"]
    assert read(text + "7,8,9,z\n", ragged="skip", note=notes.append)["a"][-2:] == [1, 5]
    assert notes[0].endswith(f"lines: {n_before + 2}.")
    assert notes[1].endswith(f"lines: {n_before + 2}, {n_before + 4}.")
    with pytest.raises(ValueError, match=rf"\(line {n_before + 4}\).*--skip-rows {n_before + 4}"):
        read(text + "oops,1,x\n", ragged="skip")


def test_columns_of_one_name_are_settled(read):
    text = "a,a,a 2\n1,2,3\n"
    with pytest.raises(ValueError, match=r"--duplicates number.*--duplicates first"):
        read(text)
    assert read(text, duplicates="number") == {"a": [1], "a 3": [2], "a 2": [3]}
    assert read(text, duplicates="first") == {"a": [1], "a 2": [3]}


def test_a_first_row_of_data_is_no_header(read):
    with pytest.raises(ValueError, match=r"Row 1 looks like data.*--header-row 0"):
        read("x,p\nx,q\ny,p\n")
    ticks = {"tea": ["tea", None], "jam": [None, "jam"]}
    assert read("tea,jam\ntea,\n,jam\n") == ticks


def test_a_guess_at_the_encoding_shows_a_word(read):
    notes = []
    read("town,n\nŁeba,1\n".encode("cp1250"), note=notes.append)
    assert "If '£eba' is misspelled" in notes[0]


@pytest.mark.parametrize("all_rows", [False, True])
def test_a_wide_table_is_read_as_a_narrow_one(read, monkeypatch, all_rows):
    text = "a,b,c,d\n" + '1.5,x,2,7\n,"y,\nz",NA,8\n' * 150 + ',,,\n3,,"1,234.5",007\n'
    narrow = read(text, all_rows=all_rows)
    monkeypatch.setattr("skswarm.io.tables.formats.delimited._MOST_SCANNED_COLUMNS", 1)
    monkeypatch.delattr(Delimited, "_scan")
    assert read(text, all_rows=all_rows) == narrow
    with pytest.raises(ValueError, match="Line 454 has 2 fields"):
        read(text + "1,2\n", all_rows=all_rows)


def test_a_file_without_a_header_loses_only_empty_columns_and_reads_numbers_once(read, monkeypatch):
    as_text, cells = set(), Delimited.cells
    monkeypatch.setattr(Delimited, "cells", lambda self, at: as_text.update(at) or cells(self, at))
    assert read("1,,,x\n" * 300 + "2,,5,y\n", header_row=0) == {
        "column 1": [1] * 300 + [2],
        "column 3": [None] * 300 + [5],
        "column 4": ["x"] * 300 + ["y"],
    }
    assert as_text == {1, 2, 3}


def test_an_index_is_read_when_it_is_asked_for(read):
    assert read(",a\nFiat,1\nVolvo,2\n", only=["column 1"]) == {"column 1": ["Fiat", "Volvo"]}


def test_words_in_one_column_are_not_split_at_spaces(read):
    assert read("full name\nAnn Lee\nBo Kim\n") == {"full name": ["Ann Lee", "Bo Kim"]}
    assert read("due date\n1 May 2024\n") == {"due date": [("date", "2024-05-01")]}


@pytest.mark.parametrize(("name", "remedy"), [("t.json", "Export"), ("t.csv.zip", "Unpack")])
def test_other_formats_are_not_taken_for_text(read, name, remedy):
    with pytest.raises(ValueError, match=remedy):
        read('[{"a":1,"b":2},\n{"a":3,"b":4}]', name)


def test_the_limit_on_unpacking(read, monkeypatch):
    monkeypatch.setattr("skswarm.io.tables.text.FREE_BYTES", 1000)
    assert len(read(gzip.compress(LONG.encode()), "t.csv.gz")["a"]) == 300
    with pytest.raises(ValueError, match="200 times its size"):
        read(gzip.compress(b"0,0\n" * 2_000_000), "t.csv.gz")


def test_gzip_and_names_that_look_like_patterns(read):
    read("a\n1\n", name="x1.csv")
    assert read(CLEAN, name="x[1].csv") == EXPECTED
    assert read(gzip.compress(CLEAN.encode()), name="it's.CSV.GZ") == EXPECTED


def test_options_settle_the_layout(read):
    assert read("a:b\n1:2\n", delimiter=":") == {"a": [1], "b": [2]}
    assert read("x,y\na,b\n1,2\n", header_row=2) == {"a": [1], "b": [2]}
    assert read("5.1,a\n4.9,b\n", header_row=0) == {"column 1": [5.1, 4.9], "column 2": ["a", "b"]}
    assert read(SAVED["bom"], encoding="utf-8-sig") == EXPECTED
    assert read("1\nЮля\n".encode("cp1251"), encoding="cp1251") == {"1": ["Юля"]}


def test_headers_that_are_not_titles_or_data(read):
    assert read("land,2019,2020\nx,1,2\ny,3,4\n")["2020"] == [2, 4]
    assert read(",a\n0,x\n1,y\n") == {"a": ["x", "y"]}
    assert read("a,,c\n1,2,3\n4,5,6\n") == {"a": [1, 4], "column 2": [2, 5], "c": [3, 6]}
    assert read("h, cm;w, kg\n1,5;2,5\n3,5;4,5\n") == {"h, cm": [1.5, 3.5], "w, kg": [2.5, 4.5]}
    assert read("a,b\nx;y;z,1\nu;v;w,2\n") == {"a": ["x;y;z", "u;v;w"], "b": [1, 2]}
    assert read("a\n1,5\n2,5\n", delimiter=";") == {"a": [1.5, 2.5]}


LONG = "a,b\n" + "1,x\n" * 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n\n", "header but no rows"),
        ("a,b,c\n1,2,3\n1,2\n4,5,6\n", "Line 3 has 2 fields, but the header has 3"),
        ("a,b,c\n1,2,3\n1\n4,5,6\n", "Line 3 has 1 field, but the header has 3"),
        ("a,b\n1,2\n3,4,5\n6,7,8\n", "Line 3 has 3 fields, but the header has 2"),
        (LONG + "1,x,y\n", "Line 302 has 3 fields"),
        (LONG + '1,"x\n2,y\n', "Line 302 opens a quote"),
        ("a,b,a\n1,2,3\n", "Columns 1 and 3 are both named 'a'"),
        ("a\n1,5\n2,5\n", "--delimiter"),
        ("a,b\nx,y\nu,v\np,q,r,s,t\n", "Line 4 has 5 fields"),
        ("5.1,3.5,x\n4.9,3.0,y\n", "--header-row 0"),
        ('T\n\na,b\n1,"x\ny"\n\n2,x\n3,x\noops,x\n', r"'a', data row 4 \(line 9\): 'oops'"),
        (b"PK\x03\x04\x00\x00abc", "not a text file"),
        (b"a\n\x81\x8d\n", "--encoding"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_refusals_name_cause_and_place(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("ending", ["y" * 5_000_000, '"x\n' + "2,y\n" * 1_200_000], ids=len)
def test_an_endless_last_row_is_not_dropped(read, ending):
    with pytest.raises(ValueError, match="Line 302"):
        read(f"{LONG}1,{ending}\n")


def test_paths_that_hold_no_table(tmp_path, read):
    with pytest.raises(FileNotFoundError, match="absent"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="There is no file at"):
        read_table(tmp_path)
    with pytest.raises(ValueError, match="gzip"):
        read(gzip.compress(CLEAN.encode())[:-9], name="cut.csv.gz")
    with pytest.raises(ValueError, match="the limit is 20,000"):
        read("a," * 20_001 + "\n1\n")


@pytest.mark.parametrize(
    ("delimiter", "cell", "expected"),
    [
        (",", "NA", None),
        (",", " ? ", None),
        (",", "gone", None),
        (",", "-999.0", None),
        (",", " 1e3 ", 1000),
        (",", '"1,234.5"', 1234.5),
        (",", "007", "007"),
        (",", " 007", "007"),
        (",", "12345678901234567", "12345678901234567"),
        (";", "2,25", 2.25),
        (";", "1.234", 1234),
    ],
)
def test_late_cells_of_a_long_file_follow_the_same_rules(read, delimiter, cell, expected):
    usual = "0.5" if delimiter == "," else "0,5"
    rows = ["a", *[usual] * 300, cell]
    cells = read("".join(f"{row}{delimiter}x\n" for row in rows), missing=("gone", "-999"))["a"]
    assert cells == [usual if isinstance(expected, str) else 0.5] * 300 + [expected]


@pytest.mark.parametrize("cell", ["1_000", "oops", "inf", "1e999"])
def test_late_faults_of_a_long_file_are_found(read, cell):
    with pytest.raises(ValueError, match=r"data row 301 \(line 302\)"):
        read(f"{LONG}{cell},x\n")


def test_long_file_keeps_its_order_and_every_digit(tmp_path):
    numbers = np.random.default_rng(0).normal(size=300_000)
    path = tmp_path / "long.csv"
    path.write_text("x,sign\n" + "".join(f"{x!r},{'np'[x > 0]}\n" for x in numbers.tolist()))
    table = read_table(path)
    np.testing.assert_array_equal(table.arrays[0], numbers)
    np.testing.assert_array_equal(table.arrays[1], numbers > 0)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.text("ab,;\t\"'\n é#\\", max_size=6), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, cells_of, texts, delimiter, quoting):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows([("n", "t"), *enumerate(texts)])
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    path.write_bytes(out.getvalue().encode())
    assert cells_of(read_table(path))["t"] == [text.strip() or None for text in texts]


@pytest.mark.parametrize(
    "option",
    [
        {"delimiter": ";;"},
        {"decimal": "x"},
        {"date_order": "ymd"},
        {"skip_rows": "5-2"},
        {"skip_rows": "0,2"},
    ],
)
def test_impossible_options(option):
    with pytest.raises(ValueError, match="takes"):
        ReadOptions(**option)


def test_libraries_are_imported_only_when_needed():
    code = "import sys, skswarm.io.tables.reading\n"
    code += "print({'duckdb', 'python_calamine'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_reading_text_loads_no_heavy_library(tmp_path):
    (path := tmp_path / "t.csv").write_text(LONG)
    code = "import sys, skswarm.core.data.weights, skswarm.io\n"
    code += "skswarm.io.read_table(sys.argv[1])\n"
    code += "print({'numba', 'sklearn', 'scipy', 'pandas', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"
