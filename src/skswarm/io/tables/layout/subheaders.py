"""Rows that belong to the header: borders, units and further names, and its repeats.

A row that could be data is never left out. If it is unlike the data, the user is asked.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from skswarm.core.data.parse_numbers import UNIT, is_value, tidy
from skswarm.core.messages import listing
from skswarm.io.tables.layout.edge_rows import FEWEST_ROWS, misfits, refuse_rows
from skswarm.io.tables.layout.header_row import Row, filled, holds_values, names_recur, shown
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, RowsLeftOut

KEEP_THEM = "--all-rows keeps every row"

_MOST_SUBHEADERS = 3
# A table's border as Markdown and database shells draw it, a code fence, or DOS's end of file.
_BORDER = re.compile(r"[-=+|: ]*(---|===)[-=+|: ]*|```\w*|\x1a")
# No single letters, nor nm, ns or dl: they also stand for absent, not measured and the like.
_UNITS = (
    rf"{UNIT.pattern}|[°º] ?[CFK]?|‰|deg(rees?| ?[CF])?|[kcmµμ]?m\^?[23²³]|[kcmµμ]m"
    r"|[kmµμu]g|[cmµμ]l|pp[mb]|[br]pm|k?cal"
    r"|[kMG](Wh?|B|J)|[mk][AVN]|[hkM]?Pa|m?bar|psi|mmHg|[kMG]?Hz|dB|[mµμ]?mol"
    r"|lbs?|oz|ft|inch(es)?|miles|mp[gh]|ha|ms|secs?|seconds|mins?|minutes|hrs?|hours|days|weeks"
    r"|months|yrs?|years|pcs|percent|[ymd]{2,4}([-/.][ymd]{2,4}){2}"
)
_UNIT = re.compile(rf"[(\[]?(in )?(({_UNITS})(/\S+)?|[gm]/\S+)[)\]]?|[(\[][gmstKVW][)\]]", re.I)
_QUESTION = re.compile(r"(\S+ +){2,}\S*\?")


def count_subheaders(rows: Sequence[Row], width: int, options: ReadOptions, note: Note) -> int:
    """How many of the rows below the header are borders, units or further names."""
    edge = rows[:-1][:_MOST_SUBHEADERS]
    if wordy := list(takewhile(lambda row: not any(map(is_value, row[1])), edge)):
        edge = wordy
    body, count, doubtful = rows[len(edge) :], 0, list[Row]()
    for row in edge:
        found = misfits(row, edge, body, options)
        # A word such as "absent" among values may be data, unless the rest is amiss too.
        is_sure = "word among values" in found and len(found) > 1
        if not doubtful and (
            is_sure or is_table_border(row[1], width) or _describes(row[1], body, options.missing)
        ):
            count += 1
        elif found and len(body) >= FEWEST_ROWS:
            doubtful.append(row)
        else:
            break
    if doubtful:
        refuse_rows(doubtful, "looks like more of the header, and unlike the data", options)
    for number, cells in rows[:count]:
        kind = "a border" if is_border(cells) else "units or more of the header"
        said = f"Left out row {number} as {kind}: {shown(cells)}. If it is data, {KEEP_THEM}."
        note(RowsLeftOut(said))
    return count


def may_repeat(header: Sequence[Any], below: Sequence[Row]) -> bool:
    """Whether a later row that equals the header is one, as in files that were joined."""
    is_words = len(filled(header)) > 1 and not all(map(is_value, header))
    return is_words and not names_recur(header, below)


def note_repeated_header(rows: Sequence[int], note: Note) -> None:
    if rows:
        said = f"Left out the rows that repeat the header: {listing(rows)}; {KEEP_THEM}."
        note(RowsLeftOut(said))


def is_border(cells: Sequence[Any]) -> bool:
    return _BORDER.fullmatch("|".join(str(cells[p]).strip() for p in filled(cells))) is not None


def is_table_border(cells: Sequence[Any], width: int) -> bool:
    """Dashes in one cell of a whole row may be that cell's text."""
    return is_border(cells) and not (len(cells) == width > 1 and len(filled(cells)) == 1)


def _describes(cells: Sequence[Any], below: Sequence[Row], missing: Sequence[str]) -> bool:
    """Whether a row without values has a unit or a question above a column of values."""
    for position, cell in enumerate(() if any(map(is_value, cells)) else map(tidy, cells)):
        if _UNIT.fullmatch(cell) or (_QUESTION.fullmatch(cell) and len(filled(cells)) > 1):
            column = [tidy(row[position]) for _, row in below if position < len(row)]
            if holds_values(column) and cell not in column and cell not in missing:
                return True
    return False
