"""Each engine that we run agrees with ``predict`` on every row, under unfriendly settings."""

from dataclasses import replace

import pytest

from skswarm.rules import RuleList, Scorecard
from skswarm.rules.formats.sql.engines import sql_dialect

from .. import derived_cases
from . import databases
from .cases import frame, wrong_conditions, wrong_models

# Without a dialect, SQL takes times to be in UTC, and DuckDB casts no 'NA' to a number.
SESSIONS = {
    "duckdb": ("duckdb", [], []),
    "sqlite": ("sqlite", [], []),
    "default in duckdb": ("duckdb", [], ["zoned", "iso zoned", "with gaps"]),
    "default in sqlite": ("sqlite", [], ["zoned", "iso zoned"]),
    "postgresql": ("postgresql", ["RESET ALL"], []),
    "postgresql in German": (
        "postgresql",
        [
            "SET DateStyle = 'German'",
            "SET TimeZone = 'Europe/Berlin'",
            "SET standard_conforming_strings = off",
        ],
        [],
    ),
    "mariadb": ("mariadb", ["SET NAMES utf8mb4, sql_mode = DEFAULT, time_zone = '+00:00'"], []),
    "mariadb in other modes": (
        "mariadb",
        [
            "SET NAMES utf8mb3 COLLATE utf8mb3_unicode_ci, time_zone = '+05:30', "
            "character_set_results = utf8mb4, "
            "sql_mode = 'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL'"
        ],
        ["zoned"],  # a TIMESTAMP is read in the session's zone
    ),
    "spark": ("spark", ["SET spark.sql.ansi.enabled = true"], []),
    "spark without ANSI": (
        "spark",
        ["SET spark.sql.ansi.enabled = false", "SET spark.sql.parser.escapedStringLiterals = true"],
        [],
    ),
}


def _fixture(name):
    @pytest.fixture(scope="module", name=name)
    def started():
        with getattr(databases, f"in_{name}")() as database:
            yield database

    return started


duckdb, sqlite, postgresql, mariadb, spark = map(
    _fixture, ["duckdb", "sqlite", "postgresql", "mariadb", "spark"]
)


@pytest.fixture(params=SESSIONS)
def database(request):
    engine, settings, lacking = SESSIONS[request.param]
    found = request.getfixturevalue(engine).without(*lacking)
    for statement in settings:
        found.execute(statement)
    return replace(found, dialect=None) if "default" in request.param else found


def test_derived_columns(database):
    for model in derived_cases.models():
        found = database.on_derived_cases(model.to_sql(dialect=database.dialect))
        derived_cases.assert_same(found, model)


def test_every_condition(database):
    faults = wrong_conditions(database.table, database.dialect, database.select)
    assert not faults, "\n\n".join(faults)


def test_every_model_and_output(database, request):
    seed = list(SESSIONS).index(request.node.callspec.params["database"])
    faults = wrong_models(database.table, seed, database.dialect, database.select)
    assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize("engine", ["postgresql", "mariadb", "spark"])
def test_the_longest_sum(engine, request):
    database = request.getfixturevalue(engine)
    n_terms = sql_dialect(database.dialect).max_summands - 1
    card = Scorecard.parse("total_0 > 2  +1\n" * n_terms + "PREDICT the total")
    [found] = database.select([card.to_sql(dialect=database.dialect)])
    assert list(found) == card.predict(frame()).tolist()


def test_the_comparison_catches_another_engine_s_sql(mariadb):
    mariadb.execute("SET sql_mode = DEFAULT")
    plain = [each for each in mariadb.table if each.column.name == "weight"]

    def select(expressions):  # as it would be written by hand
        return mariadb.select([sql.replace("AS BINARY", "AS CHAR") for sql in expressions])

    assert any("['LOW']" in fault for fault in wrong_conditions(plain, "mysql", select))


def test_mariadb_stores_results_in_strict_mode_and_reads_an_enum_by_its_text(mariadb):
    mariadb.execute("SET sql_mode = 'TRADITIONAL'")
    mariadb.execute("CREATE TABLE e (x ENUM('7', '0', 'NA'), d VARCHAR(10))")
    mariadb.execute("INSERT INTO e VALUES ('7', 'NA'), ('0', '2024-03-01'), ('NA', '')")
    rules = RuleList.parse("IF x > 3 THEN a ELIF x <= 3 AND d >= 2024-01-01 THEN b ELSE c")
    mariadb.execute(f"CREATE TABLE scored SELECT {rules.to_sql(dialect='mysql')} AS y FROM e")
    assert mariadb.execute("SELECT y FROM scored") == (("a",), ("b",), ("c",))


def test_sqlite_says_when_a_column_is_absent(sqlite):
    with pytest.raises(Exception, match="no such column: agee"):
        sqlite.select([RuleList.parse("IF agee > 3 THEN a ELSE b").to_sql(dialect="sqlite")])
