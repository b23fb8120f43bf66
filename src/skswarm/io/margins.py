"""Rows that belong to the header: borders, units and a survey's questions, and its repeats.

A row that could be data stays. If it has words among numbers, the reader of cells names it.
"""

import re
from collections.abc import Sequence
from typing import Any

from skswarm.core.messages import listing
from skswarm.core.spellings import UNIT, is_value, tidy
from skswarm.io.layout import Row, filled, holds_values, names_recur, shown
from skswarm.io.options import ReadOptions
from skswarm.io.source import Note, RowsLeftOut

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
_FIELD_ID = re.compile(r'\{".*\}')  # Qualtrics puts a row of these below its row of questions.


def count_subheaders(rows: Sequence[Row], width: int, options: ReadOptions, note: Note) -> int:
    """How many of the rows below the header are borders, units or a survey's questions."""
    count = 0
    for index, (_, cells) in enumerate(rows[:-1][:_MOST_SUBHEADERS]):
        if is_table_border(cells, width):
            count += index == count
        elif any(map(is_value, cells)):
            break
        elif len(cells) > 1 and all(_FIELD_ID.fullmatch(str(cell)) for cell in cells):
            count = index + 1
        elif _describes(cells, [row for _, row in rows[index + 1 :]], options.missing):
            count += index == count
    for number, cells in rows[:count]:
        kind = "a border" if is_border(cells) else "units or questions"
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


def _describes(
    cells: Sequence[Any], below: Sequence[Sequence[Any]], missing: Sequence[str]
) -> bool:
    """Whether a row without values has a unit or a question above a column of values."""
    has_sign, lacks_text = False, False
    for position, cell in enumerate(map(tidy, cells)):
        column = [tidy(row[position]) for row in below if position < len(row)]
        if not holds_values(column):
            lacks_text |= cell == "" and all(other != "" for other in column)
        elif cell in column or cell in missing:
            continue
        elif _UNIT.fullmatch(cell) or (len(filled(cells)) > 1 and _QUESTION.fullmatch(cell)):
            return True
        else:
            has_sign |= cell != ""
    # Bare letters and dashes are units in a row that lacks the text which every other row has.
    return has_sign and lacks_text and all(len(tidy(cell)) < 2 for cell in cells)
