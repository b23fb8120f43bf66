"""Snowflake, whose TRY_CAST takes only text, and whose text of a double drops digits."""

from datetime import datetime

from skswarm.rules.formats.sql.conditions import NUMBER, ZONED, escaped, quoted
from skswarm.rules.formats.sql.dialect import SqlDialect


class Snowflake(SqlDialect):
    title = "Snowflake"
    run_in = None
    text_type = "VARCHAR"
    max_listed = 16_384

    def _identity(self, name: str) -> str:
        return name

    def _double(self, number: float) -> str:
        return f"'{number}'::DOUBLE"  # a bare number would be a decimal

    def _string(self, text: str) -> str:
        # It has no escape for a character past 16 bits.
        return quoted("".join(escaped(each) if ord(each) < 2**16 else each for each in text))

    def _timestamp(self, moment: datetime) -> str:
        digits = moment.isoformat(" ", "microseconds")
        return f"TO_TIMESTAMP_NTZ('{digits}', 'YYYY-MM-DD HH24:MI:SS.FF6')"

    def _text(self, cell: str) -> str:
        return f"COLLATE({super()._text(cell)}, '')"

    def _holds_no_text(self, cell: str) -> str:
        return f"TYPEOF(TO_VARIANT({cell})) <> 'VARCHAR'"

    def _number(self, cell: str) -> str:
        return self._if_number(cell, cell)

    def _number_unless_boolean(self, cell: str) -> str:
        return self._if_number(cell, f"TO_VARIANT({cell})")

    def _if_number(self, cell: str, value: str) -> str:
        return f"CASE WHEN {self._matches(cell, NUMBER)} THEN {value}::DOUBLE END"

    def _seconds(self, moment: str) -> str:
        return f"DATE_PART(EPOCH_SECOND, {moment})"

    def _moment(self, cell: str) -> str:
        is_zoned = f"TYPEOF(TO_VARIANT({cell})) IN ('TIMESTAMP_LTZ', 'TIMESTAMP_TZ')"
        return (
            f"CASE WHEN {is_zoned} OR {self._matches(cell, ZONED)}"
            f" THEN CONVERT_TIMEZONE('UTC', {cell}::TIMESTAMP_TZ)::TIMESTAMP_NTZ"
            f" WHEN {self._matches(cell, '[0-9]')} THEN {cell}::TIMESTAMP_NTZ END"
        )

    def _matches(self, cell: str, pattern: str) -> str:
        return f"REGEXP_COUNT({self._text(cell)}, '{pattern}') > 0"
