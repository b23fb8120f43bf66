"""Every dialect, by the name that users give it."""

from collections.abc import Iterable

from skswarm.core.data.table import Column
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.sql.engines.bigquery import BigQuery
from skswarm.rules.formats.sql.engines.embedded import DuckDb, DuckDbAndSqlite, Sqlite
from skswarm.rules.formats.sql.engines.mysql import MySql
from skswarm.rules.formats.sql.engines.oracle import Oracle
from skswarm.rules.formats.sql.engines.postgresql import PostgreSql
from skswarm.rules.formats.sql.engines.snowflake import Snowflake
from skswarm.rules.formats.sql.engines.spark import Spark
from skswarm.rules.formats.sql.engines.sqlserver import SqlServer

DIALECTS: dict[str, type[SqlDialect]] = {
    "duckdb": DuckDb,
    "sqlite": Sqlite,
    "postgresql": PostgreSql,
    "mysql": MySql,
    "sqlserver": SqlServer,
    "spark": Spark,
    "bigquery": BigQuery,
    "snowflake": Snowflake,
    "oracle": Oracle,
}


def sql_dialect(name: str | None, columns: Iterable[Column] = ()) -> SqlDialect:
    """The dialect of this name or, without one, what DuckDB and SQLite share."""
    if name is None:
        return DuckDbAndSqlite(columns)
    if (found := DIALECTS.get(str(name).lower())) is None:
        raise ValueError(
            f"There is no SQL dialect {name!r}. Choose from {', '.join(DIALECTS)}. "
            "MariaDB takes mysql."
        )
    return found(columns)
