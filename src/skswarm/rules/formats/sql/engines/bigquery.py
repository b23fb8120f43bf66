"""BigQuery's GoogleSQL, in which quotes are escaped and never doubled."""

from datetime import datetime

from skswarm.rules.formats.sql.conditions import ZONED, escaped
from skswarm.rules.formats.sql.dialect import SqlDialect


class BigQuery(SqlDialect):
    title = "BigQuery"
    run_in = None
    text_type = "STRING"
    integer_type = "INT64"

    def name(self, name: str) -> str:
        return "`" + escaped(name, "`") + "`"

    def _string(self, text: str) -> str:
        return "'" + escaped(text, "'") + "'"

    def _timestamp(self, moment: datetime) -> str:
        return f"TIMESTAMP '{moment.isoformat(' ')}+00'"

    def _text(self, cell: str) -> str:
        return f"COLLATE({super()._text(cell)}, '')"

    def _number(self, cell: str) -> str:
        number = f"SAFE_CAST({cell} AS FLOAT64)"
        return f"CASE WHEN NOT IS_NAN({number}) THEN {number} END"

    def _number_unless_boolean(self, cell: str) -> str:
        return self._number(super()._text(cell))  # even SAFE_CAST refuses a BOOL

    def _seconds(self, moment: str) -> str:
        return f"UNIX_SECONDS({moment})"

    def _moment(self, cell: str) -> str:
        return (
            f"CASE WHEN REGEXP_CONTAINS({self._text(cell)}, '{ZONED}')"
            f" THEN SAFE_CAST({cell} AS TIMESTAMP)"
            f" ELSE TIMESTAMP(SAFE_CAST({cell} AS DATETIME), 'UTC') END"
        )
