"""Which rows round the data are left out. In these tables, "/" ends a line."""

import os

import openpyxl
import pytest

from skswarm.io.tables.multifile import parts
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.io.tables.source import RowsLeftOut

BODY = "Bob,12,15/Cy,9,11/Di,14,13/Ed,8,10"
MARKS = f"name,a,b/{BODY}"
NAMES = ["Bob", "Cy", "Di", "Ed"]
LOANS = "id,amount,risk/1,5,good/2,6,bad/3,7,good/4,8,bad"
PEOPLE = "name,age,pay,dept,city/Ann Lee,30,10,a,x/Bo Wu,31,11,b,y/Cy Ng,32,12,a,x"
REGIONS = "region,shop,a/N,x,1/N,y,2/N Total,,3/S,z,4/S,w,5/S Total,,9"


@pytest.fixture(params=["csv", "xlsx"])
def first_column(request, read):
    """The first column's cells, and the notes."""

    def first_column(text, **options):
        def save(path):
            book = openpyxl.Workbook()
            for line in text.split("/"):
                cells = line.split(",")
                book.active.append([int(c) if c.isdigit() else c or None for c in cells])
            book.save(path)

        content = save if request.param == "xlsx" else text.replace("/", "\n") + "\n"
        notes = []
        table = read(content, f"t.{request.param}", note=notes.append, **options)
        return next(iter(table.values())), notes

    return first_column


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("loss,a,b/partial,1,2/partial,2,3/total,7,1/total,3,5", "--skip-rows 4,5."),
        ("land,people,area/Aisne,527,7369/Nord,2611,5743/Somme,566,6170", "--skip-rows 4."),
        ("firm,sales,staff/BP,210,87/Eni,94,33/Shell,316,103/Total,218,102", "--skip-rows 5."),
        (f"{MARKS}/Suma,11,12", "--skip-rows 6."),
        (f"{MARKS}/Suma,11,", "--skip-rows 6."),
        ("name,a,b/Bo,0,1/Cy,0,2/Suma,0,7", "--skip-rows 4."),
        (f"{MARKS}/Average,10.75,3", "--skip-rows 6."),
        (f"{MARKS}/Median,10.5,12", "--skip-rows 6."),
        ("text,label/hello,ham/buy now,spam/Note: call me back,", "--skip-rows 4."),
        (f"{MARKS}/* Fay,,", "--skip-rows 6."),
        (f"name,a,b/Ann,-,-/{BODY}", None),
        (f"name,a,b/S1,<0.5,<0.1/S2,ND,n.d./{BODY}", None),
        ("a,b/-,/1,2/3,4/5,6", None),
        ("ticket,a,b,c/# 101,1,2,3/# 102,4,5,6/# 104,5,,/# 105,,,", None),
        ("text,label/hello there,/buy now,/Note: call me back,", None),
        ("name,a,b/Ann,+,-/Bo,+,+/---,,", None),
        ("grade,a,b/Average,1,2/Good,3,4/Average,2,3", None),
    ],
)
def test_a_row_that_could_be_data_stays(first_column, text, doubt):
    cells, notes = first_column(text)
    assert len(cells) == text.count("/")
    assert not any(isinstance(note, RowsLeftOut) for note in notes)
    assert [note.endswith(doubt) for note in notes if "--skip-rows" in note] == [True] * bool(doubt)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{MARKS}/Total sales,43,49", NAMES),
        (f"{MARKS}/Average,10.75,12.25", NAMES),
        (f"{MARKS}/Average,10.75,12.25/Total,43,49/Max,14,15", NAMES),
        (f"{MARKS}/Suma,1,1/Total,44,50", [*NAMES, "Suma"]),
        (f"{MARKS}//Source: ONS, 2024, table 3", NAMES),
        (f"{MARKS}/Source: ONS, 2024, table 3", NAMES),
        (f"{MARKS}//* provisional,,/All rights reserved,,", NAMES),
        (f"{LOANS}/Total (4 loans),26,", [1, 2, 3, 4]),
        (f"name,a,b/,°C,mm/{BODY}", NAMES),
        (f"name,a,b/,m,-/{BODY}", NAMES),
        ("name,height,city/full name,cm,town/Bo,180,x/Cy,170,y", ["Bo", "Cy"]),
        (f"{PEOPLE}//Di Fox,40,,,/Ed Ray,41,,,", ["Ann Lee", "Bo Wu", "Cy Ng", "Di Fox", "Ed Ray"]),
        (f"{PEOPLE}//Di van Fox,,,,", ["Ann Lee", "Bo Wu", "Cy Ng", "Di van Fox"]),
        ("name,colour,//Ann,red,big/Bo,blue,small", ["Ann", "Bo"]),
        (",colour,size//Ann,red,big/Bo,blue,small", ["red", "blue"]),
        (f"Sales,May,//{MARKS}", NAMES),
        (f"Sales,May,//name,a,b/{MARKS}", NAMES),
    ],
)
def test_only_what_is_no_data_is_left_out(first_column, text, expected):
    cells, notes = first_column(text)
    assert cells == expected
    assert notes


ANSWERS = "/".join(f"{'up' if i % 2 else 'low'},{'fm'[i % 3 > 0]},{'ny'[i > 5]}" for i in range(12))
LANDS = "/".join(f"Land {'abcdefghijkl'[i]},People,{100 + i}" for i in range(12))
TICKS = "/".join(f"{i},{'ny'[i % 2]},{'Fig' * (i % 3 > 0)},{'Pear' * (i > 4)}" for i in range(12))


@pytest.mark.parametrize(
    ("text", "rows", "n_rows"),
    [
        (f"deck,sex,lived/d,d,d/,,class/{ANSWERS}", "2-3", 12),
        (f"id,Cycle?,Fruit?,/,Response,Fig,Pear/{TICKS}", "2", 12),
        (f"land,series,n/{LANDS}/,,/From a database,,/Updated in May,,", "15-16", 12),
        (f"deck,sex,lived/{ANSWERS}/Printed by,Ann,", "14", 12),
        (REGIONS, "4,7", 4),
        (f"{REGIONS}/Grand Total,,12", "4,7", 4),
        ("k,n/a,1/b,2/c,3/d,4/,10", "6", 4),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_rows_unlike_the_data_stop_the_reading(first_column, text, rows, n_rows):
    with pytest.raises(ValueError, match=rf"--skip-rows {rows}\. .*--all-rows"):
        first_column(text)
    assert len(first_column(text, skip_rows=rows)[0]) == n_rows
    assert len(first_column(text, all_rows=True)[0]) == text.count("/")


@pytest.mark.parametrize(
    "text",
    [
        f"deck,sex,lived/top,f,y/{ANSWERS}/up,,y",
        f"deck,sex,lived/{ANSWERS}/top,x,z/top,x,z",
        f"land,series,n/Ruritania,,7/{LANDS}/Elbonia,Cows,8",
        "code,a,b/" + "/".join(f"P-{i},1,x" for i in range(12)) + "/P-12,,",
    ],
    ids=["rare category", "sorted", "values", "code"],
)
def test_an_unusual_row_of_data_at_the_edge_stays(first_column, text):
    assert len(first_column(text)[0]) == text.count("/")


def test_a_header_of_two_rows_is_not_taken_for_a_title(first_column):
    text = "id,Fruit?,,/,Fig,Pear,Plum/1,Fig,,Plum/2,,Pear,"
    with pytest.raises(ValueError, match=r"Rows 1 and 2 .*--header-row 1 --skip-rows 2"):
        first_column(text)
    assert first_column(text, header_row=1, skip_rows="2")[0] == [1, 2]


def test_words_in_the_first_row_are_named_and_not_dropped(first_column):
    text = f"name,a,b/Ann,absent,absent/{BODY}"
    with pytest.raises(ValueError, match=r"'absent' is not a number.*--skip-rows 2"):
        first_column(text)
    assert first_column(text, missing=("absent",))[0] == ["Ann", *NAMES]


@pytest.mark.parametrize(
    ("text", "skipped", "expected"),
    [
        ("a,b/12,1/,/3,4", None, [12, None, 3]),
        ("a,b/,/12,1//9,9/3,4", "5", [None, 12, None, 3]),
        ("a/1//7/2", "4", [1, None, 2]),
        ("a/1/7/2", "3", [1, 2]),
        ("k,n/,kg/x,1/y,2/Total,3", "2", ["x", "y", "Total"]),
    ],
)
def test_all_rows_keeps_whatever_is_not_named(first_column, text, skipped, expected):
    assert first_column(text, all_rows=True, skip_rows=skipped)[0] == expected


def test_blank_lines_at_the_end_are_no_rows(read):
    assert read("a,b\n1,2\n,\n\n", all_rows=True)["a"] == [1, None]


@pytest.mark.parametrize(
    ("ending", "all_rows", "kept"),
    [
        ("Total,1770\n\nSource: a survey,", False, []),
        ("Total,59", False, ["Total"]),
        (",\n" * 80 + "Total,1770", True, [None] * 80 + ["Total"]),
    ],
    ids=["sum", "no sum", "empty rows"],
)
def test_parts_have_the_whole_file_s_rows(tmp_path, monkeypatch, cells_of, ending, all_rows, kept):
    monkeypatch.setattr(parts, "PART_BYTES", 208)  # The last cut falls inside the footer.
    names, options = [f"p{i:02}" for i in range(60)], ReadOptions(all_rows=all_rows)
    rows = "".join(f"{name},{i}\n" for i, name in enumerate(names))
    (path := tmp_path / "t.csv").write_text(f"name,number\n{rows}{ending}\n")
    pieces = parts.split(options, parts.whole_files(path)[0])
    assert len(pieces) > 1
    found = [name for part in pieces for name in cells_of(read_table(part, options))["name"]]
    assert found == names + kept


def test_one_column_with_numbers_in_its_text_is_not_split(read):
    notes = []
    towns = read("Home town\nDistrict 9\nDistrict 4\n", note=notes.append)
    assert towns == {"Home town": ["District 9", "District 4"]}
    assert "--delimiter space" in notes[0]
    assert read("x y\n1 2\n3 4\n") == {"x": [1, 3], "y": [2, 4]}


@pytest.mark.parametrize("n_rows", [1, 3, 12])
def test_a_qualtrics_export_of_any_length_loses_its_extra_header_rows(read, n_rows):
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("progress", "id", "QID1"))
    text = f"Progress,ResponseId,Q1\nProgress,Response ID,Your age\n{ids}\n"
    text += "".join(f"100,R_{'abcdefghijkl'[i]},{30 + i}\n" for i in range(n_rows))
    assert read(text)["Q1"] == [30 + i for i in range(n_rows)]


def test_cells_that_all_hold_json_are_data(read):
    assert len(read("a,b\n" + '"{""k"":1}","{""k"":2}"\n' * 5)["a"]) == 5


def test_dashes_below_the_header_are_units_where_the_row_has_no_name(first_column):
    assert first_column(f"name,a,b/,-,-/{BODY}")[0] == NAMES


def test_a_line_break_in_a_sheet_s_cell_does_not_widen_the_rows_to_skip(read):
    def save(path):
        book = openpyxl.Workbook()
        for line in f"deck,sex,lived/on\ntwo lines,d,d/{ANSWERS}".split("/"):
            book.active.append(line.split(","))
        book.save(path)

    with pytest.raises(ValueError, match=r"--skip-rows 2\. "):
        read(save, "t.xlsx")


def test_a_total_without_a_label_is_found_in_a_file_s_last_part(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 208)
    rows = "".join(f"p{i:02},{i}\n" for i in range(60))
    (path := tmp_path / "t.csv").write_text(f"name,number\n{rows},1770\n")
    with pytest.raises(ValueError, match="Row 62 is the sum of the others"):
        read_table(parts.split(ReadOptions(), parts.whole_files(path)[0])[-1])


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs a path for a pipe")
def test_a_total_is_left_out_of_a_pipe_too():
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write(f"{MARKS}/Total,43,49/".replace("/", "\n"))
    with open(reading):
        assert len(read_table(f"/dev/fd/{reading}")) == len(NAMES)
