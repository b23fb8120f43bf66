"""Oracle, in which empty text is NULL, and NLS settings govern every conversion and comparison."""

import re

from skswarm.rules.formats.sql.conditions import quoted
from skswarm.rules.formats.sql.dialect import SqlDialect

# The codes that DUMP gives to types.
_VARCHAR, _CHAR = "1", "96"
_WITH_ZONE = "181", "188", "231"


class Oracle(SqlDialect):
    title = "Oracle"
    run_in = None
    integer_type = "INTEGER"
    empty_is_null = True
    max_listed = 1000
    truncation = "TRUNC({})"

    def name(self, name: str) -> str:
        if '"' in name:
            raise ValueError(f"Oracle allows no double quote in a name, as in {name!r}: rename it.")
        return super().name(name)

    def _identity(self, name: str) -> str:
        return name

    def _boolean(self, value: bool) -> str:
        return f"{value:d}"

    def _double(self, number: float) -> str:
        return f"{number}d"

    def _string(self, text: str) -> str:
        # SQL*Plus replaces &name, and NLS_LANG decides how all but ASCII is read.
        def units(match: re.Match[str]) -> str:
            return "\\" + match[0].encode("utf-16-be").hex("\\", 2)

        spelled = re.sub(r"[^ -~]|[&\\]", units, text)
        return quoted(text) if spelled == text else f"TO_CHAR(UNISTR({quoted(spelled)}))"

    def _text(self, cell: str) -> str:
        return f"TO_CHAR({cell})"

    def _unpadded(self, cell: str) -> str:
        text = self._text(cell)
        return f"CASE WHEN {self._has_type(cell, _CHAR)} THEN RTRIM({text}) ELSE {text} END"

    def _exact(self, text: str) -> str:
        return f"UTL_RAW.CAST_TO_RAW({text})"

    def _exact_string(self, text: str) -> str:
        return self._exact(self._string(text))

    def _holds_no_text(self, cell: str) -> str:
        return f"NOT ({self._has_type(cell, _VARCHAR, _CHAR)})"

    def _number(self, cell: str) -> str:
        text, decimal_mark = self._text(cell), "SUBSTR(TO_CHAR(0.5), 1, 1)"
        return (
            f"CASE WHEN {self._holds_no_text(cell)} THEN NANVL(TO_BINARY_DOUBLE({cell}), NULL)"
            f" WHEN REGEXP_LIKE({text}, '^ *[-+]?[.]?[0-9]')"
            f" THEN TO_BINARY_DOUBLE(REPLACE({text}, '.', {decimal_mark})) END"
        )

    def _seconds(self, moment: str) -> str:
        return f"ROUND((CAST({moment} AS DATE) - DATE '1970-01-01') * 86400)"

    def _moment(self, cell: str) -> str:
        text = self._text(cell)
        local = f"REPLACE(REGEXP_SUBSTR({text}, '^[0-9]{{4}}-.{{5}}([ T][0-9:.]+)?'), 'T', ' ')"
        zone = f"COALESCE(REGEXP_SUBSTR({text}, '[-+][0-9]{{2}}:[0-9]{{2}}$'), '+00:00')"
        return (
            f"CASE WHEN {self._has_type(cell, *_WITH_ZONE)}"
            f" THEN SYS_EXTRACT_UTC(CAST({cell} AS TIMESTAMP WITH TIME ZONE))"
            f" WHEN {self._holds_no_text(cell)} THEN CAST({cell} AS TIMESTAMP)"
            f" ELSE SYS_EXTRACT_UTC(FROM_TZ(TO_TIMESTAMP({local}, 'YYYY-MM-DD HH24:MI:SS.FF'),"
            f" {zone})) END"
        )

    def _has_type(self, cell: str, *codes: str) -> str:
        return self._among(f"REGEXP_SUBSTR(DUMP({cell}), '[0-9]+')", list(map(quoted, codes)))
