"""Rows that belong to the header: borders, units and further names."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from skswarm.core.data.parse_numbers import UNIT, is_value, tidy
from skswarm.io.tables.layout.edge_rows import (
    FEWEST_ROWS,
    KEEP_THEM,
    Body,
    Row,
    filled,
    is_border,
    refuse_rows,
    shown,
)
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, RowsLeftOut

_MOST_SUBHEADERS = 3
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
    """How many of the rows below the header are borders, units or further names."""
    edge = rows[:-1][:_MOST_SUBHEADERS]
    edge = list(takewhile(lambda row: not any(map(is_value, row[1])), edge)) or edge
    body, doubtful = Body(rows[len(edge) :], options.missing), list[Row]()
    are_ids = [
        all(_FIELD_ID.fullmatch(str(c)) for c in cells) for _, cells in rows[: len(edge) + 1]
    ]
    count = are_ids.index(True) + 1 if width > 1 and any(are_ids) and not are_ids[-1] else 0
    for row in edge[count:]:
        found = body.misfits(row[1], edge)
        # A word such as "absent" among values may be data, unless the rest is amiss too.
        is_sure = "word among values" in found and len(found) > 1
        if not doubtful and (is_sure or is_border(row[1], width) or _describes(row[1], body)):
            count += 1
        elif found and len(body.rows) >= FEWEST_ROWS:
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


def _describes(cells: Sequence[Any], body: Body) -> bool:
    """Whether a row without values has a unit or a question above a column of values."""
    if any(map(is_value, cells)):
        return False
    texts, has_several = list(map(tidy, cells)), len(filled(cells)) > 1
    # Bare letters and dashes are units in a row that lacks the text which every other row has.
    are_bare = all(len(text) < 2 for text in texts) and any(
        not text and all(cell != "" and not is_value(cell) for cell in body.column(position))
        for position, text in enumerate(texts)
    )
    return any(
        body.is_among_values(position, text)
        for position, text in enumerate(texts)
        if are_bare or _UNIT.fullmatch(text) or (has_several and _QUESTION.fullmatch(text))
    )
