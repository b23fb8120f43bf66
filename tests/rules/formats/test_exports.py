"""Prediction, re-parsed text, a saved file, SQL and exported Python agree on every row."""

import operator
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skswarm
from skswarm.core.data.table import Column
from skswarm.rules import ValueList
from skswarm.rules.formats.sql.engines import sql_dialect
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent, LinearTerm, ValueConsequent
from skswarm.rules.model.rule_list import RuleList

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "in": lambda cell, members: cell in members,
    "not in": lambda cell, members: cell not in members,
}
AWKWARD = [
    *["IF", "and", "order", "missing", "True", "nan", "inf", "select", "1", "007", "1e3", "2nd"],
    *["a b", " a", "a=b", "#1", "a,b", "{x}", "o'brien", 'say "hi"', "“curly”", "C:\\new", "a-b"],
    *["x\ny", "x\r", "\x1b[2J", "\u202eevil", "größe", "名前", "2020-01-01", "'); DROP TABLE t;--"],
]
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(min_codepoint=1, codec="utf-8"), min_size=1, max_size=4
)
numbers = st.sampled_from([0.1, 2.45, 0.1 + 0.2, 1e22, 16777217.0, -3.0]) | st.floats(-1e30, 1e30)
moments = st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1))
moments |= moments.map(lambda moment: datetime(moment.year, moment.month, moment.day))
FLAVOURS = {
    "number": ("numeric", numbers, pl.Float64),
    "time": ("date", moments, pl.Datetime("us")),
    "text": ("nominal", texts, pl.String),
    "code": ("nominal", st.integers(-3, 3) | st.integers(2**62, 2**62 + 3), pl.Int64),
    "flag": ("nominal", st.booleans(), pl.Boolean),
    "level": ("ordinal", texts, pl.String),
}
CODES = {
    "number": st.sampled_from([-9, 99.9, 0]),
    "code": st.sampled_from([-9, 0]),
    "time": st.sampled_from([datetime(1800, 1, 1), datetime(9999, 12, 31, 23, 59, 59)]),
}


def draw_column(draw, name, n_rows):
    """A column, its cells (on thresholds, beside them, unseen, missing) and its conditions."""
    flavour = draw(st.sampled_from(list(FLAVOURS)))
    kind, values, dtype = FLAVOURS[flavour]
    known = draw(st.lists(values, min_size=2, max_size=4, unique=True))
    column = Column(name, kind, tuple(known) if kind in ("nominal", "ordinal") else ())
    others = [None, draw(values)]
    if flavour != "flag" and draw(st.booleans()):
        code = draw(CODES.get(flavour, values).filter(lambda code: code not in known))
        spelled = code.isoformat() if kind == "date" else code
        column, others = replace(column, missing_codes=(spelled,)), [*others, code]
    if kind == "numeric":
        others += [np.nan, *(float(np.nextafter(known[0], end)) for end in (-np.inf, np.inf))]
    elif kind == "date":
        others += [known[0] + timedelta(microseconds=step) for step in (-1, 1)]
    elif dtype == pl.String:
        others.append("")
    rng = draw(st.randoms(use_true_random=True))
    cells = [rng.choice(known + others) for _ in range(n_rows)]

    single = {"date": ["<", ">="], "nominal": ["==", "!="]}.get(kind, list(COMPARE)[:6])
    tests = [st.tuples(st.sampled_from(single), st.sampled_from(known))] * 2
    tests.append(st.tuples(st.sampled_from(["is missing", "is not missing"]), st.none()))
    if column.is_categorical:
        members = st.lists(st.sampled_from(known), min_size=1, unique=True).map(tuple)
        tests.append(st.tuples(st.sampled_from(["in", "not in"]), members))
    conditions = st.one_of(tests).map(lambda test: Condition(column, *test))
    return pl.Series(name, cells, dtype), conditions


@st.composite
def cases(draw):
    names = draw(st.lists(texts, min_size=1, max_size=3, unique_by=str.lower))
    series, conditions = zip(*(draw_column(draw, name, 40) for name in names), strict=True)
    labels = draw(st.sampled_from([texts, st.integers(-9, 9), st.booleans()]))
    classes = sorted(draw(st.lists(labels, min_size=2, max_size=3, unique=True)))
    antecedents = draw(
        st.lists(st.lists(st.one_of(conditions), min_size=1, max_size=2), max_size=4)
    )
    rules = []
    for tests in [*antecedents, []]:
        shares = np.eye(len(classes))[draw(st.integers(0, len(classes) - 1))]
        rules.append(Rule(tuple(tests), ClassConsequent(tuple(shares), (0,) * len(classes))))
    return RuleList(rules, np.array(classes)), pl.DataFrame(list(series))


def passes(condition, cell):
    """The documented meaning of a condition, for one cell."""
    missing = cell is None or cell != cell or cell == ""
    spelled = cell.isoformat() if isinstance(cell, datetime) else cell
    missing = missing or spelled in condition.column.missing_codes
    if "missing" in condition.operator:
        return missing == (condition.operator == "is missing")
    if missing:
        return False
    levels, compare = condition.column.categories, COMPARE[condition.operator]
    if levels and condition.operator[0] in "<>":
        return cell in levels and compare(levels.index(cell), levels.index(condition.value))
    return compare(cell, condition.value)


def first_match(rules, row):
    matches = (all(passes(c, row[c.column.name]) for c in rule.conditions) for rule in rules)
    return next(number for number, matched in enumerate(matches) if matched)


def definition(names, types):
    quoted = ('"' + name.replace('"', '""') + '"' for name in names)
    return ", ".join(f"{name} {kind}" for name, kind in zip(quoted, types, strict=True))


def in_sqlite(expression, names, rows):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE t ({definition(names, [''] * len(names))})")
        stored = [[c.isoformat() if isinstance(c, date) else c for c in row] for row in rows]
        db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", stored)
        return [result for (result,) in db.execute(f"SELECT {expression} FROM t")]


@pytest.fixture(scope="module")
def in_duckdb():
    def run(expression, source):
        if not isinstance(source, str):
            db.register("t", source)
            source = "t"
        return [result for (result,) in db.execute(f"SELECT {expression} FROM {source}").fetchall()]

    with duckdb.connect(config={"threads": 1, "enable_external_access": False}) as db:
        yield run


def exported(rules):
    namespace = {}
    exec(rules.to_python(), namespace)
    return namespace["predict"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(case=cases())
def test_every_form_decides_every_row_alike(case, in_duckdb, tmp_path_factory):
    rules, frame = case
    rows = frame.to_dicts()
    deciding = [first_match(rules, row) for row in rows]
    labels = [rules.classes.tolist()[rules[number].consequent.prediction] for number in deciding]
    assert rules.apply(frame).tolist() == deciding
    assert rules.predict(frame).tolist() == labels

    text = str(rules)
    assert all(line.isprintable() for line in text.split("\n"))
    parsed = RuleList.parse(text)
    assert str(parsed) == text
    assert parsed.apply(frame).tolist() == deciding
    assert parsed.predict(frame).tolist() == labels

    path = tmp_path_factory.getbasetemp() / "rules.json"
    skswarm.save(rules, path)
    assert skswarm.load(path) == rules
    assert skswarm.load(path).apply(frame).tolist() == deciding
    assert in_duckdb(skswarm.load(path).to_sql("rule"), frame.to_arrow()) == deciding

    assert list(map(exported(rules), rows)) == labels
    for sql, expected in [(rules.to_sql(), labels), (rules.to_sql("rule"), deciding)]:
        assert in_duckdb(sql, frame.to_arrow()) == expected
        assert in_sqlite(sql, frame.columns, frame.rows()) == expected


@st.composite
def value_cases(draw):
    """The conditions of a list of classes, with formulas on its columns and on two more."""
    classified, frame = draw(cases())
    rng = draw(st.randoms(use_true_random=True))
    names = st.lists(texts | st.just("within"), min_size=2, max_size=2, unique_by=str.lower)
    taken = {name.lower() for name in frame.columns}
    whole, real = draw(names.filter(lambda pair: taken.isdisjoint(map(str.lower, pair))))
    frame = frame.with_columns(
        pl.Series(whole, rng.choices([None, 3, -7, 2**62], k=len(frame)), pl.Int64),
        pl.Series(real, rng.choices([None, np.nan, 0.1, draw(numbers)], k=len(frame)), pl.Float64),
    )
    columns = [Column(whole, "numeric"), Column(real, "numeric")]
    columns += [column for column in classified.columns if column.kind == "numeric"]
    sizes = numbers.filter(lambda number: not 0 < abs(number) < 1e-100)
    terms = st.builds(LinearTerm, st.sampled_from(columns), sizes, st.sampled_from([-2, 0.3]))
    bounds = st.none() | st.lists(sizes, min_size=2, max_size=2).map(sorted)
    consequents = st.builds(ValueConsequent, sizes, st.lists(terms, max_size=5), bounds)
    return ValueList([Rule(rule.conditions, draw(consequents)) for rule in classified]), frame


def value_of(consequent, row):
    value = consequent.intercept
    for term in consequent.terms:
        cell = None if row[term.column.name] in term.column.missing_codes else row[term.column.name]
        value += term.coefficient * (term.if_missing if cell is None or cell != cell else cell)
    return sorted([value, *consequent.bounds])[1] if consequent.bounds else value


@settings(max_examples=40, derandomize=True, deadline=None)
@given(case=value_cases())
def test_every_form_gives_every_row_the_same_number(case, in_duckdb, tmp_path_factory):
    rules, frame = case
    rows = frame.to_dicts()
    deciding = [first_match(rules, row) for row in rows]
    values = [value_of(rules[n].consequent, row) for n, row in zip(deciding, rows, strict=True)]
    assert rules.apply(frame).tolist() == deciding
    assert rules.predict(frame).tolist() == values

    text = str(rules)
    assert all(line.isprintable() for line in text.split("\n"))
    parsed = ValueList.parse(text)
    assert str(parsed) == text
    assert [rule.consequent for rule in parsed] == [rule.consequent for rule in rules]
    assert parsed.predict(frame).tolist() == values

    path = tmp_path_factory.getbasetemp() / "values.json"
    skswarm.save(rules, path)
    assert skswarm.load(path) == rules

    assert list(map(exported(rules), rows)) == values
    for sql, expected in [(rules.to_sql(), values), (rules.to_sql("rule"), deciding)]:
        assert in_duckdb(sql, frame.to_arrow()) == expected
        assert in_sqlite(sql, frame.columns, frame.rows()) == expected


@pytest.mark.parametrize("kind", ["TINYINT", "FLOAT", "DECIMAL(4, 1)"])
def test_sql_works_a_formula_out_in_doubles(kind, in_duckdb):
    sql = ValueList.parse("ELSE 100 + 100 * x + 0.1 * x MISSING x = 0.25").to_sql()
    source = f"(SELECT CAST(unnest([127, NULL]) AS {kind}) AS x)"
    assert in_duckdb(sql, source) == [100 + 100 * x + 0.1 * x for x in (127, 0.25)]


@pytest.mark.parametrize("test", ["<", "<=", ">", ">=", "!="])
@pytest.mark.parametrize("threshold", [2.45, 2.5, 2, 16777217, float(np.float32(2.45))])
@pytest.mark.parametrize("kind", ["FLOAT", "DECIMAL(12, 2)", "UINTEGER"])
def test_sql_compares_as_doubles_whatever_the_column_type(kind, threshold, test, in_duckdb):
    source = f"(SELECT CAST(unnest([2, 2.44, 2.45, 2.46, 2.5, 16777216]) AS {kind}) AS x)"
    cells = in_duckdb("x", source)
    # Without a table, != would make x a column of codes.
    text = f"IF x {test} {threshold} THEN true ELSE false"
    rules = RuleList.parse(text, pd.DataFrame({"x": [0]}))
    expected = [COMPARE[test](float(cell), threshold) for cell in cells]
    assert in_duckdb(rules.to_sql(), source) == expected
    assert rules.predict(pd.DataFrame({"x": cells})).tolist() == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("x = other", [0, 0, 0]),
        ("x in {a, other}", [1, 0, 0]),
        ("x != a", [0, 1, 0]),
        ("x not in {a, other}", [0, 1, 0]),
        ("x is missing", [0, 0, 1]),
    ],
)
def test_sql_on_an_enum_that_lacks_a_listed_value(test, expected, in_duckdb):
    source = "(SELECT CAST(unnest(['a', 'b', NULL]) AS ENUM('b', 'a')) AS x)"
    assert in_duckdb(RuleList.parse(f"IF {test} THEN 1 ELSE 0").to_sql(), source) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("d >= 2024-03-01 12:00:00", [0, 0, 1, 0]),
        ("d < 2024-03-01 12:00:00", [1, 1, 0, 0]),
        ("d <= 2024-03-01", [1, 1, 0, 0]),
        ("d = 2024-03-01", [0, 1, 0, 0]),
    ],
)
def test_sql_on_dates_without_times(test, expected, in_duckdb):
    days = [date(2024, 2, 29), date(2024, 3, 1), date(2024, 3, 2)]
    sql = RuleList.parse(f"IF {test} THEN 1 ELSE 0").to_sql()
    assert in_duckdb(sql, pl.DataFrame({"d": [*days, None]}).to_arrow()) == expected
    assert in_sqlite(sql, ["d"], [[day] for day in [*days, ""]]) == expected


@pytest.mark.parametrize("threshold", [83.32513565, 200.66816575, -0.366676525735844])
def test_sql_keeps_a_threshold_that_is_hard_to_round(threshold, in_duckdb):
    cells = pl.DataFrame({"x": [np.nextafter(threshold, -1e3), threshold]})
    sql = RuleList.parse(f"IF x > {threshold} THEN 2 ELIF x < {threshold} THEN 0 ELSE 1").to_sql()
    assert in_sqlite(sql, ["x"], cells.rows()) == in_duckdb(sql, cells.to_arrow()) == [0, 1]


def test_sql_takes_nan_among_codes_as_missing(in_duckdb):
    rules = RuleList.parse("IF x not in {1, 2} THEN other ELIF x is missing THEN gap ELSE known")
    codes = pl.DataFrame({"x": [1.0, 3.0, np.nan, None]}).to_arrow()
    assert in_duckdb(rules.to_sql(), codes) == ["known", "other", "gap", "gap"]


@pytest.mark.parametrize(
    ("test", "cells", "expected"),
    [
        ("x <= 20", ["3", "100", "0", "0.0", "", "NA", " ? "], [1, 0, 1, 1, 0, 0, 0]),
        ("x > -1 AND x != 3", ["3", "100", "0", "", "n/a"], [0, 1, 1, 0, 0]),
        ("x >= 2024-01-01", ["2024-02-01", "2023-02-01", "", "NA"], [1, 0, 0, 0]),
    ],
)
def test_every_form_reads_a_column_that_was_imported_as_text(test, cells, expected):
    rules = RuleList.parse(f"IF {test} THEN 1 ELSE 0")
    assert rules.predict(pd.DataFrame({"x": cells})).tolist() == expected
    assert [exported(rules)({"x": cell}) for cell in cells] == expected
    assert in_sqlite(rules.to_sql(), ["x"], [[cell] for cell in cells]) == expected


def test_sql_takes_any_type_that_holds_a_number(in_duckdb):
    sql = RuleList.parse("IF x >= 1 THEN 1 ELIF x < 1 THEN 0 ELSE 2").to_sql()
    assert in_sqlite(sql, ["x"], [[2**62 + 1], [0]]) == [1, 0]
    for cells in "true, false", "'12', '0'":
        assert in_duckdb(sql, f"(SELECT unnest([{cells}, NULL]) AS x)") == [1, 0, 2]


def test_sql_takes_nan_as_missing_in_a_column_of_unknown_kind(in_duckdb):
    sql = RuleList.parse("IF x is missing THEN 1 ELSE 0 MISSING x in {-9}").to_sql()
    assert in_duckdb(sql, pl.DataFrame({"x": [1.0, np.nan, -9.0]}).to_arrow()) == [0, 1, 1]


def test_sql_on_a_column_of_numbers_and_text(in_duckdb):
    sql = RuleList.parse("IF x in {1, many} THEN 1 ELSE 0").to_sql()
    assert in_sqlite(sql, ["x"], [[1], [2], ["many"]]) == [1, 0, 1]
    assert in_duckdb(sql, "(SELECT unnest(['1', '2', 'many']) AS x)") == [1, 0, 1]


def test_sql_takes_a_text_that_a_column_of_codes_lacks(in_duckdb):
    column = Column("x", "nominal", (1.5, 2))
    dialect = sql_dialect(None, [column])
    sql = dialect.first_match([[Condition(column, "!=", "many").render(dialect)], []], ["1", "0"])
    assert in_sqlite(sql, ["x"], [[2], ["many"], [None]]) == [1, 0, 0]
    assert in_duckdb(sql, "(SELECT 2 AS x)") == [1]


def test_sql_gives_a_probability(in_duckdb):
    frame = pl.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7]})
    rules = RuleList.parse("IF x > 3 THEN b ELSE a", frame, list("aabbbab"))
    sql = rules.to_sql("probability", "b")
    expected = [(1 + 4 / 7) / 4] * 3 + [(3 + 4 / 7) / 5] * 4
    assert in_duckdb(sql, frame.to_arrow()) == pytest.approx(expected, abs=1e-15)
    assert in_sqlite(sql, ["x"], frame.rows()) == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("IF a > 1 AND A > 1 THEN x ELSE y", {}, "cannot tell the columns 'A' and 'a' apart"),
        ('IF "" > 1 THEN x ELSE y', {}, "name is empty"),
        (r'IF a = "\x00" THEN x ELSE y', {}, "NUL"),
        ("ELSE good", {"output": "probability", "label": "god"}, "Did you mean 'good'"),
        ("ELSE good", {"output": "class"}, "output must be"),
    ],
)
def test_sql_refuses_what_it_cannot_say(text, options, message):
    with pytest.raises(ValueError, match=message):
        RuleList.parse(text).to_sql(**options)


@pytest.mark.parametrize(
    "gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), ""], ids=repr
)
def test_python_knows_every_missing_value(gap):
    tests = ["n < 1", "n != 1", "c = a", "c != a", "d < 2024-01-01", "d >= 2024-01-01"]
    text = "".join(f"IF {test} THEN wrong\n" for test in tests)
    predict = exported(RuleList.parse(text + "IF n is missing THEN right ELSE wrong"))
    assert predict(dict.fromkeys("ncd", gap)) == "right"


@pytest.mark.parametrize(
    "midnight",
    [
        date(2024, 3, 1),
        datetime(2024, 3, 1, tzinfo=UTC),
        datetime(2024, 2, 29, 19, tzinfo=timezone(timedelta(hours=-5))),
        pd.Timestamp("2024-03-01 01:00", tz="Europe/Paris"),
        np.datetime64("2024-03-01", "ns"),
        "2024-03-01",
        "2024-03-01T00:00:00Z",
        "2024-03-01 05:30:00+05:30",
    ],
    ids=repr,
)
def test_python_and_predict_read_every_form_of_date(midnight):
    rules = RuleList.parse("IF d = 2024-03-01 00:00:00 THEN yes ELSE no")
    assert exported(rules)({"d": midnight}) == "yes"
    assert rules.predict(pd.DataFrame({"d": [midnight]})).tolist() == ["yes"]


def test_python_compares_as_doubles():
    predict = exported(RuleList.parse("IF x > 2.45 THEN above ELSE below"))
    assert predict({"x": np.float32(2.45)}) == "above"  # 2.4500000476…
    assert predict({"x": Decimal("2.45")}) == "below"
