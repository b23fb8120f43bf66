"""The dialects whose engines we cannot run: sqlglot reads them, and DuckDB runs its translation.

That checks their syntax, quoting and logic, but not how the engines themselves treat types.
"""

import re
from dataclasses import replace

import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from skswarm.rules import RuleList
from skswarm.rules.model.hierarchical_rules import HierarchicalRules, Voter

from .. import derived_cases
from .cases import wrong_conditions, wrong_models
from .databases import in_duckdb

# sqlglot's name for each dialect, and the cases that it lacks. Some engines hold no NaN or no
# float32, and two cannot tell a boolean column from one that holds the text "true".
DIALECTS = {
    "sqlserver": ("tsql", ["degree", "code as double", "word as text"]),
    "bigquery": ("bigquery", ["order", "code as single", "word as text"]),
    "snowflake": ("snowflake", []),
    "oracle": ("oracle", ['say "x"']),
}
# What sqlglot does not translate, as the manuals describe it.
MACROS = [
    "datalength(x) AS 0",  # of the empty text: DuckDB pads no CHAR(n)
    "dump(x) AS CASE typeof(x) WHEN 'VARCHAR' THEN 'Typ=1' "
    "WHEN 'TIMESTAMP WITH TIME ZONE' THEN 'Typ=181' ELSE 'Typ=2' END",
    "regexp_substr(x, pattern) AS nullif(regexp_extract(x, pattern), '')",
    "to_binary_double(x) AS x::DOUBLE",
    "nanvl(x, y) AS if(isnan(x), y, x)",
    "sys_extract_utc(x) AS x::TIMESTAMP",
    "from_tz(x, zone) AS (x || zone)::TIMESTAMPTZ",
]


def for_duckdb(node):
    if isinstance(node, exp.DataType) and node.is_type("float"):
        node.replace(exp.DataType.build("double"))
    elif isinstance(node, exp.DataType) and node.is_type("bit"):
        node.replace(exp.DataType.build("boolean"))
    elif isinstance(node, exp.Cast) and node.to.is_type("varbinary"):
        node.replace(node.this)
    elif isinstance(node, exp.HexString):
        node.replace(exp.Literal.string(bytes.fromhex(node.name).decode("utf-16-le")))
    elif isinstance(node, exp.Dot) and node.this.name == "UTL_RAW":
        node.replace(node.expression.expressions[0])
    elif isinstance(node, exp.Anonymous) and node.name == "UNISTR":
        units = re.sub(r"\\(....)", lambda unit: chr(int(unit[1], 16)), node.expressions[0].name)
        node.replace(exp.Literal.string(units.encode("utf-16", "surrogatepass").decode("utf-16")))
    elif isinstance(node, exp.ToVariant):
        node.replace(node.this)
    elif isinstance(node, exp.StrToTime):
        node.replace(exp.cast(node.this, "timestamp"))
    elif isinstance(node, exp.ToChar):  # Oracle's 0.5 is .5, and its empty text is NULL
        text = exp.Nullif(this=exp.cast(node.this, "text"), expression=exp.Literal.string(""))
        node.replace(exp.Literal.string(".5") if node.this.name == "0.5" else text)


def translated(sql, reader):
    if reader == "oracle":  # sqlglot does not know the suffix of a double
        sql = re.sub(r"(?<![\w\\])(\d[\d.e+-]*)d\b", r"TO_BINARY_DOUBLE('\1')", sql)
    tree = sqlglot.parse_one(f"SELECT {sql}", reader)
    for node in list(tree.walk())[::-1]:
        for_duckdb(node)
    return tree.expressions[0].sql("duckdb", copy=False)


@pytest.fixture(scope="module")
def duckdb():
    with in_duckdb("UTC", "VARCHAR") as database:
        for macro in MACROS:
            database.execute(f"CREATE MACRO {macro}")
        yield database


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_translation_agrees_with_predict(dialect, duckdb):
    reader, lacking = DIALECTS[dialect]
    table = duckdb.without(*lacking).table

    def select(expressions):
        assert all(sql.endswith("not run in our tests */") for sql in expressions)
        return duckdb.select([translated(sql, reader) for sql in expressions])

    # sqlglot is slow, so it gets a share of the conditions, and models on short ones.
    short = [each for each in table if each.column.name in ("Debt %", "total_0", "typed", "weight")]
    short = [replace(each, values=each.values[:1]) for each in short]
    faults = wrong_conditions(table, dialect, select, 7)
    faults += wrong_models(short, 1, dialect, select, briefly=True)
    assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_derived_columns(dialect, duckdb):
    """Differences of dates are only parsed: sqlglot does not translate their functions."""
    reader = DIALECTS[dialect][0]
    for model in derived_cases.models():
        sql = translated(model.to_sql(dialect=dialect), reader)
        if "days" not in str(model):
            derived_cases.assert_same(duckdb.on_derived_cases(sql), model)


def test_oracle_compares_with_no_empty_text_and_lists_at_most_a_thousand():
    members = ", ".join(f"c{k}" for k in range(2500))
    rules = RuleList.parse(f"IF x not in {{{members}}} THEN a IF x is missing THEN b ELSE c")
    tree = sqlglot.parse_one(rules.to_sql(dialect="oracle"), "oracle")
    assert [len(test.expressions) for test in tree.find_all(exp.In)] == [500, 1000, 1000]
    assert not tree.find(exp.Or)
    assert all(literal.name for literal in tree.find_all(exp.Literal))


def test_sql_server_refuses_cases_that_nest_too_deep():
    def chain(depth):
        nodes = [tuple(f"n{k}" for k in range(n)) for n in range(depth + 1)]
        paths = [*((*node, f"end{len(node)}") for node in nodes[:-1]), nodes[-1]]
        texts = (f'IF "END] CASE" > {n} THEN n{n} ELSE end{n}' for n in range(depth))
        voters = [Voter(n, RuleList.parse(t), (1, 1)) for n, t in zip(nodes, texts, strict=False)]
        return HierarchicalRules(voters, paths, np.array([path[-1] for path in paths]))

    tree = sqlglot.parse_one(chain(9).to_sql(dialect="sqlserver"), "tsql")

    def depth(node):
        return isinstance(node, exp.Case) + depth(node.parent) if node else 0

    assert max(map(depth, tree.walk())) == 10
    with pytest.raises(ValueError, match="can nest 10 CASEs, but this model needs 11"):
        chain(10).to_sql(dialect="sqlserver")


@pytest.mark.parametrize(
    ("dialect", "names", "message"),
    [
        ("oracle", ['a\\"b'], "no double quote"),
        ("spark", ["${a}"], "variable"),
        ("sqlserver", ["a", "A "], "cannot tell"),
        ("mysql", ["é", "É"], "cannot tell"),
        ("postgresql", ["a" * 63, "a" * 64], "cannot tell"),
        ("postgres", ["a"], "no SQL dialect 'postgres'. Choose from duckdb, sqlite, postgresql"),
    ],
)
def test_what_a_dialect_cannot_say_is_refused(dialect, names, message):
    tests = " AND ".join(f'"{name}" > 2' for name in names)
    with pytest.raises(ValueError, match=message):
        RuleList.parse(f"IF {tests} THEN a ELSE b").to_sql(dialect=dialect)
