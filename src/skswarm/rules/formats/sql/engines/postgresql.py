"""PostgreSQL, which casts a boolean to no double, and prints dates as DateStyle says."""

from skswarm.rules.formats.sql.conditions import NUMBER, ZONED, escaped, quoted
from skswarm.rules.formats.sql.dialect import SqlDialect


class PostgreSql(SqlDialect):
    title = "PostgreSQL"
    run_in = "PostgreSQL 15"
    truncation = "TRUNC({})"

    def _identity(self, name: str) -> bytes:
        return name.encode()[:63]  # it cuts a longer name short

    def _double(self, number: float) -> str:
        return f"{number}::float8"  # even with an exponent, it would be a decimal

    def _string(self, text: str) -> str:
        # In plain quotes, standard_conforming_strings decides what a backslash means.
        return quoted(text) if escaped(text) == text else f"E{quoted(escaped(text))}"

    def _text(self, cell: str) -> str:
        return f'{cell}::text COLLATE "C"'

    def _holds_no_text(self, cell: str) -> str:
        return f"pg_typeof({cell})::text NOT IN ('text', 'character varying', 'character')"

    def _number(self, cell: str) -> str:
        return f"CASE WHEN {self._text(cell)} ~ '{NUMBER}' THEN {cell}::float8 END"

    def _number_unless_boolean(self, cell: str) -> str:
        # The text of a REAL is not that of the double which it equals.
        return (
            f"CASE WHEN {self._text(cell)} ~ '{NUMBER}' THEN"
            f" CASE WHEN pg_typeof({cell}) = 'real'::regtype THEN {cell}::text::real::float8"
            f" ELSE {cell}::text::float8 END END"
        )

    def _seconds(self, moment: str) -> str:
        return f"FLOOR(EXTRACT(EPOCH FROM {moment}))::float8"

    def _moment(self, cell: str) -> str:
        iso = f"(to_jsonb({cell}) #>> '{{}}')"
        return (
            f"CASE WHEN {iso} ~ '{ZONED}' THEN {iso}::timestamptz AT TIME ZONE 'UTC'"
            f" WHEN {iso} ~ '^([0-9]{{4}}-|-?infinity)' THEN {iso}::timestamp END"
        )
