"""SQL Server, from 2012: it has LEAST only from 2022."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

from skswarm.rules.formats.sql.conditions import quoted
from skswarm.rules.formats.sql.subqueries import SubqueryDialect, values

_MAX_NESTED_CASES = 10
_TOKENS = re.compile(r"'[^']*'|\[(?:[^]]|]])*]|\b(CASE|END)\b")


class SqlServer(SubqueryDialect):
    title = "SQL Server"
    run_in = None
    name_marks = ("[", "]")
    text_type = "NVARCHAR(MAX)"

    def finished(self, expression: str) -> str:
        steps = (1 if word == "CASE" else -1 for word in _TOKENS.findall(expression) if word)
        if (depth := max(accumulate(steps, initial=0))) > _MAX_NESTED_CASES:
            raise ValueError(
                f"SQL Server can nest {_MAX_NESTED_CASES} CASEs, but this model needs {depth}."
            )
        return super().finished(expression)

    def _identity(self, name: str) -> str:
        return name.lower().rstrip(" ")

    def _boolean(self, value: bool) -> str:
        return f"CAST({value:d} AS BIT)"

    def _string(self, text: str) -> str:
        # A backslash before a line break joins the lines, and sqlcmd replaces $(…).
        if text.isprintable() and "$(" not in text:
            return f"N{quoted(text)}"
        return self._text(f"0x{text.encode('utf-16-le').hex()}")

    def _timestamp(self, moment: datetime) -> str:
        return f"CAST('{moment.isoformat()}' AS DATETIMEOFFSET)"

    def _unpadded(self, cell: str) -> str:
        # ISNULL gives '' the column's type, and so pads it only in a CHAR(n).
        text, is_padded = self._text(cell), f"DATALENGTH(ISNULL(NULLIF({cell}, {cell}), '')) > 0"
        return f"CASE WHEN {is_padded} THEN RTRIM({text}) ELSE {text} END"

    def _exact(self, text: str) -> str:
        return f"CAST({text} AS VARBINARY(MAX))"  # even a binary collation ignores trailing spaces

    def _exact_string(self, text: str) -> str:
        return self._exact(self._string(text))

    def _number(self, cell: str) -> str:
        return self._cast_unless_blank(cell, "FLOAT")

    def _seconds(self, moment: str) -> str:
        # DATEDIFF_BIG came in 2016. DATEDIFF fails beyond 68 years.
        return f"DATEDIFF_BIG(SECOND, {self._timestamp(datetime(1, 1, 1))}, {moment})"

    def _moment(self, cell: str) -> str:
        # Unlike DATETIME, it reads ISO text alike under any DATEFORMAT. No zone means UTC.
        return self._cast_unless_blank(cell, "DATETIMEOFFSET")

    def _cast_unless_blank(self, cell: str, to: str) -> str:
        """Blank text would be zero, or the year 1900."""
        return f"CASE WHEN {self._text(cell)} <> '' THEN TRY_CAST({cell} AS {to}) END"

    def _round(self, value: str) -> str:
        return f"ROUND({value}, 0)"

    def _first_row(self, value: str, source: str) -> str:
        return f"(SELECT TOP 1 {value} FROM {source})"

    def _table(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[int]]) -> str:
        return f"({values(rows)}) AS {name} ({', '.join(columns)})"
