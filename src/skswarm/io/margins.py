"""Rows that stand round the data: units below the header, totals and remarks at the end."""

import re
from collections.abc import Sequence
from typing import Any

from skswarm.core.messages import listing
from skswarm.io.categories import as_typed
from skswarm.io.layout import Row, filled, names_recur
from skswarm.io.source import Note
from skswarm.io.spellings import is_value, means_missing, tidy

FOOTER_ROWS = 40
KEEP_THEM = "--skip-rows 0 keeps every row"

_MOST_SUBHEADERS = 3
# A table's border as Markdown and database shells draw it, a code fence, or DOS's end of file.
_BORDER = re.compile(r"[-=+|: ]*(---|===)[-=+|: ]*|```\w*|\x1a")
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|total g[eé]n[eé]ral|somme"
    r"|suma|totale|totaal):?",
    re.I,
)
# These are categories too, so they count only beside a total or below an empty row.
_STATISTIC = re.compile(r"(average|mean|median|min|max|count|mittelwert|moyenne|media):?", re.I)
_REMARK = re.compile(
    r"\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected)|(#+|\*+|©) +\w"
    r"|(sources?|notes?|quellen?|fuente|fonte|bron) ?:",
    re.I,
)


def count_subheaders(rows: Sequence[Row], note: Note) -> int:
    """How many of the rows below the header are borders, units or a survey's questions."""
    count = 0
    while count < min(_MOST_SUBHEADERS, len(rows) - 1):
        number, cells = rows[count]
        below = [row for _, row in rows[count + 1 :]]
        if not (is_border(cells) or _describes(cells, below)):
            break
        kind = "a border" if is_border(cells) else "units or further names"
        note(f"Left out row {number} as {kind}: {_shown(cells)}. If it is data, {KEEP_THEM}.")
        count += 1
    return count


def may_repeat(header: Sequence[Any], below: Sequence[Row]) -> bool:
    """Whether a later row that equals the header is one, as in files that were joined."""
    is_words = len(filled(header)) > 1 and not all(map(is_value, header))
    return is_words and not names_recur(header, below)


def note_repeated_header(rows: Sequence[int], note: Note) -> None:
    if rows:
        note(f"Left out the rows that repeat the header: {listing(rows)}; {KEEP_THEM}.")


def count_footer(last: Sequence[Row], first: Sequence[Row], width: int, note: Note) -> int:
    """How many of a table's last rows are totals or remarks. Both lists are of its data rows."""
    for index in range(1, len(last)):
        number, cells = last[index]
        footer = [row for _, row in last[index:]]
        above = [row for line, row in first if line < number]
        is_apart = number > last[index - 1][0] + 1 + _n_line_breaks(last[index - 1][1])
        if _is_footer(footer, above, width, is_apart):
            rows = "the last row" if len(footer) == 1 else f"the last {len(footer)} rows"
            note(
                f"Left out {rows} as totals or remarks, from row {number} on: {_shown(cells)}. "
                f"If that is data, {KEEP_THEM}."
            )
            return len(footer)
    return 0


def _describes(cells: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a row has words above every column of values, and nothing that a later row has."""
    if len(cells) < 2 or any(map(is_value, cells)):
        return False
    words = []
    for position in filled(cells):
        cell = tidy(cells[position])
        column = [tidy(row[position]) for row in below if position < len(row)]
        if means_missing(cell) and cell.strip("-"):  # NA is how data is missing.
            return False
        if cell in column and not means_missing(cell):
            return False
        present = [other for other in column[:20] if not means_missing(other)]
        if sum(map(is_value, present)) >= max(2, 0.75 * len(present)):
            words.append(cell)
    # One word in a row of other text is a slip in the data.
    said = [position for position in filled(cells) if str(cells[position]).strip("- ")]
    return len(words) > 1 or (len(words) == 1 and len(said) <= 1)


def _is_footer(
    rows: Sequence[Sequence[Any]], above: Sequence[Sequence[Any]], width: int, is_apart: bool
) -> bool:
    def sums_up(row: Sequence[Any], word: re.Pattern[str]) -> bool:
        first, *rest = filled(row)
        return (
            bool(rest and word.fullmatch(label := str(tidy(row[first]))))
            and all(is_value(row[p]) or means_missing(tidy(row[p])) for p in rest)
            and not any(label in map(tidy, cells[first : first + 1]) for cells in above)
        )

    def is_marked(row: Sequence[Any]) -> bool:
        is_slight = len(row) != width or len(filled(row)) <= width / 2
        return is_border(row) or (is_slight and bool(_REMARK.match(_first(row))))

    def is_remark(row: Sequence[Any]) -> bool:
        fewest = min((len(filled(cells)) for cells in above), default=width)
        is_slight = len(row) != width or len(filled(row)) < min(fewest, (width + 2) // 2)
        return is_slight and not is_value(_first(row))

    head = rows[0]
    is_prose = " " in _first(head) or _first(head).endswith(":")
    starts = (
        is_marked(head)
        or sums_up(head, _TOTAL)
        or (is_apart and (sums_up(head, _STATISTIC) or (is_prose and is_remark(head))))
    )
    return starts and all(
        sums_up(row, _TOTAL) or sums_up(row, _STATISTIC) or is_marked(row) or is_remark(row)
        for row in rows[1:]
    )


def is_border(cells: Sequence[Any]) -> bool:
    return _BORDER.fullmatch("|".join(str(cells[p]).strip() for p in filled(cells))) is not None


def _first(cells: Sequence[Any]) -> str:
    return as_typed(cells[filled(cells)[0]]).strip()


def _n_line_breaks(cells: Sequence[Any]) -> int:
    return sum(cell.count("\n") for cell in cells if isinstance(cell, str))


def _shown(cells: Sequence[Any]) -> str:
    return repr(", ".join(as_typed(cells[p]).strip() for p in filled(cells))[:40])
