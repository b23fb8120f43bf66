"""Spark SQL, with or without ANSI mode."""

from datetime import datetime

from skswarm.rules.formats.sql.conditions import ZONED, escaped
from skswarm.rules.formats.sql.dialect import SqlDialect


class Spark(SqlDialect):
    title = "Spark"
    run_in = "Spark 4"
    name_marks = ("`", "`")
    text_type = "STRING"
    max_summands = 200  # 900 overflow Java's default stack

    def name(self, name: str) -> str:
        if "${" in name:
            raise ValueError(f"Spark would read a variable in the name {name!r}: rename it.")
        return super().name(name)

    def _double(self, number: float) -> str:
        return f"{number}D"

    def _string(self, text: str) -> str:
        # A setting decides how quotes are escaped, and ${…} is replaced even inside them.
        if escaped(text, "'{") == text:
            return f"'{text}'"
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def _timestamp(self, moment: datetime) -> str:
        return f"TIMESTAMP '{moment.isoformat(' ')}Z'"

    def _exact(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"

    def _exact_string(self, text: str) -> str:
        return self._exact(self._string(text))

    def _holds_no_text(self, cell: str) -> str:
        return f"LEFT(typeof({cell}), 6) <> 'string'"

    def _number(self, cell: str) -> str:
        return f"NANVL(TRY_CAST({cell} AS DOUBLE), NULL)"

    def _seconds(self, moment: str) -> str:
        return f"UNIX_SECONDS({moment})"

    def _moment(self, cell: str) -> str:
        # A TIMESTAMP is an instant. Without the Z, other types would take the session's zone.
        text = self._text(cell)
        return (
            f"CASE WHEN typeof({cell}) = 'timestamp' OR {text} RLIKE '{ZONED}'"
            f" THEN TRY_CAST({cell} AS TIMESTAMP)"
            f" ELSE TRY_CAST({self._text(f'TRY_CAST({text} AS TIMESTAMP_NTZ)')} || 'Z'"
            " AS TIMESTAMP) END"
        )
