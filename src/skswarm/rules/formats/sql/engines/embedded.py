"""DuckDB, SQLite, and the SQL that means the same in both."""

import math
from datetime import datetime, time
from decimal import Decimal

from skswarm.core.data.missing_codes import code_moments
from skswarm.core.data.table import Column, format_date, from_seconds
from skswarm.rules.formats.sql.conditions import ZONED, quoted, unless
from skswarm.rules.formats.sql.subqueries import SubqueryDialect


class _Embedded(SubqueryDialect):
    @property
    def description(self) -> str:
        return f"SQL for {self.title}, tested there"

    def _identity(self, name: str) -> bytes:
        return name.encode().lower()  # only ASCII letters have a case

    def _boolean(self, value: bool) -> str:
        return f"CAST({value:d} AS BOOLEAN)"  # SQLite reads TRUE as a column, if one has that name

    def _exact(self, text: str) -> str:
        return f'{text} COLLATE "binary"'

    def _holds_no_text(self, cell: str) -> str:
        return f"typeof({cell}) NOT IN ('text', 'VARCHAR')"


class DuckDb(_Embedded):
    title = run_in = "DuckDB"

    def _number(self, cell: str) -> str:
        return f"NULLIF(TRY_CAST({cell} AS DOUBLE), 'NaN')"

    def _seconds(self, moment: str) -> str:
        return f"FLOOR(epoch({moment}))"

    def _moment(self, cell: str) -> str:
        text = self._text(cell)
        return (
            f"CASE WHEN regexp_matches({text}, '{ZONED}')"
            f" THEN make_timestamp(epoch_us(TRY_CAST({cell} AS TIMESTAMPTZ)))"
            f" ELSE TRY_CAST({cell} AS TIMESTAMP) END"
        )


class DuckDbAndSqlite(_Embedded):
    """Dates are compared as ISO text, which sorts alike in any type."""

    title = run_in = "DuckDB and SQLite"

    def as_date(self, column: Column) -> str:
        moment = self._moment(self.name(column.name))
        codes = [from_seconds(seconds) for seconds in code_moments(column.missing_codes)]
        forms = sorted({f for m in codes for f in (format_date(m), m.isoformat(" "))})
        to_the_second = f"SUBSTR(REPLACE({moment}, 'T', ' '), 1, 19)"
        return unless([self._among(to_the_second, list(map(quoted, forms)))], moment)

    def compare_date(self, column: Column, operator: str, value: datetime) -> str:
        cell, moment = self.as_date(column), format_date(value)
        if value.time() != time():
            cell = f"REPLACE({cell}, 'T', ' ')"
        return f"{cell} {operator} '{moment.rstrip('0') if value.microsecond else moment}'"

    def _double(self, number: float) -> str:
        if abs(Decimal(str(number)) - Decimal(number)) > 0.499 * math.ulp(number):
            return f"{number:.17e}"  # SQLite can misread a number nearly midway between two doubles
        return super()._double(number)

    def _number(self, cell: str) -> str:
        # SQLite casts '' and 'NA' to zero, and DuckDB ranks NaN above every number.
        number = f"CAST({cell} AS DOUBLE PRECISION)"
        return f"CASE WHEN {number} <> 0 OR {cell} = {number} THEN NULLIF({number}, 'NaN') END"

    def _seconds(self, moment: str) -> str:
        """The two share no function of dates. Months count from March, so leap days are last."""

        def part(start: int, length: int = 2) -> str:
            return f"CAST('0' || SUBSTR({moment}, {start}, {length}) AS BIGINT)"

        def quotient(whole: str, by: int) -> str:
            return f"({whole} - {whole} % {by}) / {by}"

        months = f"({part(1, 4)} * 12 + {part(6)} - 3)"
        spans = {1: 365, 4: 1, 100: -1, 400: 1}
        days = [f"{quotient(months, 12 * years)} * {n}" for years, n in spans.items()]
        days += [quotient(f"({months} % 12 * 153 + 2)", 5), part(9)]
        return f"(((({' + '.join(days)}) * 24 + {part(12)}) * 60 + {part(15)}) * 60 + {part(18)})"

    def _moment(self, cell: str) -> str:
        text = self._text(cell)
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN {text} END"


class Sqlite(DuckDbAndSqlite):
    title = run_in = "SQLite"
    name_marks = ("`", "`")  # in double quotes, an unknown name would be text

    def _seconds(self, moment: str) -> str:
        return f"CAST(strftime('%s', SUBSTR({moment}, 1, 19)) AS REAL)"

    def _moment(self, cell: str) -> str:
        # The fraction of a second goes round datetime(), which would drop it.
        return (
            f"CASE WHEN {cell} GLOB '????-??-?????:??:??*[+-]??:??'"
            f" THEN datetime(SUBSTR({cell}, 1, 19) || SUBSTR({cell}, -6))"
            f" || SUBSTR({cell}, 20, LENGTH({cell}) - 25)"
            f" WHEN {cell} GLOB '????-??-??*' THEN RTRIM({cell}, 'Z') END"
        )
