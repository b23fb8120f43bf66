import pytest


def arff(declared, *rows):
    return "\n".join(["@relation r", f"@attribute a {declared}", "@data", *rows, ""])


def test_a_comment_may_follow_any_line(read):
    levels = ", ".join(f"v{i}" for i in range(200))
    text = arff(f"{{{levels}}} % v0 is the least, it's {{said}}", "v7 % seven", "{0 v9} % sparse")
    assert read(text.replace("@data", "@data % rows"), "t.arff") == {"a": ["v7", "v9"]}


def test_quotes_escapes_and_spaces(read):
    cells = r"'it\'s'", r'"a\\b"', "'5%'", "'?'", "?", "p", "q"
    text = arff(r"""{'it\'s', "a\\b",'5%' '?' p q}""", *cells).replace(" a ", r" 'a\'s' ")
    assert read(text, "t.arff") == {"a's": ["it's", "a\\b", "5%", "?", None, "p", "q"]}


def test_an_empty_value_is_missing(read):
    text = arff("real\n@attribute b real\n@attribute c real", "1,,3", ",2,")
    assert read(text, "t.arff") == {"a": [1, None], "b": [None, 2], "c": [3, None]}


@pytest.mark.parametrize(
    ("java", "cell", "expected"),
    [
        ("MM.dd.yyyy H:m", "01.02.2024 3:4", "2024-01-02 03:04:00"),
        ("yyyyMMddHHmmss", "20240102030405", "2024-01-02 03:04:05"),
        ("d/M/y K:m:s a", "2/1/2024 0:4:5 PM", "2024-01-02 12:04:05"),
        ("EEE, d MMM yyyy kk:mm Z", "Tue, 2 Jan 2024 24:30 -0200", "2024-01-02 02:30:00"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-01-02T03:04:05.250Z", "2024-01-02 03:04:05.250000"),
        ("dd-MM-yy", "02-01-68", "1968-01-02"),
        ("MMMM yyyy", "March 2024", "2024-03-01"),
        ("HH:mm", "10:30", "1970-01-01 10:30:00"),
    ],
)
def test_dates_follow_their_format(read, java, cell, expected):
    assert read(arff(f'date "{java}"', f'"{cell}"'), "t.arff") == {"a": [("date", expected)]}


@pytest.mark.parametrize(
    ("declared", "row", "message"),
    [
        ("date MM.dd.yyyy", "31.01.2024", "Line 4 .*no date of the form 'MM.dd.yyyy'"),
        ("date yyyy-ww", "2024-05", "Line 2 .*letter w"),
        ("real", "ten", "Line 4 .*'a', ten is not a number"),
        ("real", "{1 5}", "no position from 0 to 0"),
        ("string", "'open", "never closed"),
        ("relational", "1", "type 'relational'"),
    ],
)
def test_refusals(read, declared, row, message):
    with pytest.raises(ValueError, match=message):
        read(arff(declared, row), "t.arff")


def test_keel_is_known_by_its_first_line(read):
    head = "integer[1, 9]\n@attribute c{yes,no}\n@inputs a\n@outputs c"
    text = arff(head, "1, yes", "<null>, no")
    assert read(text, "k.dat") == {"a": [1, None], "c": ["yes", "no"]}
