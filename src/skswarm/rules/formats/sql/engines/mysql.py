"""MySQL and MariaDB, under any sql_mode, collation and character set."""

from skswarm.rules.formats.sql.conditions import escaped, quoted
from skswarm.rules.formats.sql.dialect import SqlDialect


class MySql(SqlDialect):
    title = "MySQL and MariaDB"
    run_in = "MariaDB 10.11 and not run in MySQL"
    name_marks = ("`", "`")
    integer_type = "SIGNED"
    max_summands = 400  # 900 overrun the default thread_stack
    truncation = "TRUNCATE({}, 0)"

    def _string(self, text: str) -> str:
        literal = self._exact_string(text)
        return literal if _is_plain(text) else f"CONVERT({literal} USING utf8mb4)"

    def _text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4)"

    def _exact(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"  # even utf8mb4_bin ignores trailing spaces

    def _exact_string(self, text: str) -> str:
        return quoted(text) if _is_plain(text) else f"X'{text.encode().hex()}'"

    def _holds_no_text(self, cell: str) -> str:
        return self._text_among(f"CHARSET({cell})", ["binary"])

    def _is_flag(self, cell: str, truth: bool) -> str:
        return f"HEX({cell}) = '{truth:d}'"  # a number or a BIT: text has two digits for a byte

    def _number(self, cell: str) -> str:
        # A word would be cast to zero, and an ENUM to its place in the list.
        text = self._text(cell)
        return (
            f"CASE WHEN {self._holds_no_text(cell)} THEN CAST({cell} AS DOUBLE)"
            f" WHEN {text} REGEXP '^ *[-+]?[.]?[0-9]' THEN CAST({text} AS DOUBLE) END"
        )

    def _seconds(self, moment: str) -> str:
        return f"TO_SECONDS({moment})"

    def _moment(self, cell: str) -> str:
        # CONVERT_TZ knows only the years from 1970 to 2038. A zero date is missing.
        text = self._text(cell)
        return (
            f"CASE WHEN {text} REGEXP ':[0-9.]+[-+][0-9]{{2}}:[0-9]{{2}}$'"
            f" THEN CAST(LEFT({text}, CHAR_LENGTH({text}) - 6) AS DATETIME(6))"
            f" - INTERVAL RIGHT({text}, 6) HOUR_MINUTE"
            f" WHEN {text} REGEXP '^[0-9]{{4}}-(0[1-9]|1)'"
            f" THEN CAST(TRIM(TRAILING 'Z' FROM {text}) AS DATETIME(6)) END"
        )


def _is_plain(text: str) -> bool:
    """Modes change what a backslash and '' mean, and the connection's character set the rest."""
    return text.isascii() and escaped(text) == text != ""
