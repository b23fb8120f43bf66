"""Column names: making a file's header usable, and finding the names that a user asks for."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from skswarm.core.data.cells import Cells
from skswarm.core.data.parse_numbers import as_typed, is_value, tidy
from skswarm.core.messages import listing, suggestion
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source


def column_names(
    source: Source, options: ReadOptions, note: Note
) -> tuple[dict[int, str], list[int]]:
    """The name at each position but the empty ones, and the positions that hold an index."""
    names = {position: tidy(name) for position, name in enumerate(source.names)}
    unnamed, indices = [position for position, name in names.items() if not name], []
    names |= {position: f"column {position + 1}" for position in unnamed}
    if options.header_row == 0:  # None is an index, so a value at the top saves reading it twice.
        unnamed = [p for p in unnamed if not any(is_value(row[p]) for row in source.sample)]
    for position, cells in zip(unnamed, source.cells(unnamed), strict=True):
        if not any(tidy(cell) != "" for cell in cells.values):
            del names[position]
        elif options.header_row != 0 and _is_index(source, position, cells):
            indices.append(position)
    own = match(source.constants, names.values()).values()
    names |= {
        p: name for p, name in enumerate(source.constants, len(source.names)) if name not in own
    }
    if options.duplicates:
        _settle_duplicates(names, options.duplicates, note)
    return names, indices


def _is_index(source: Source, position: int, cells: Cells) -> bool:
    """The row numbers of frames that were joined repeat."""
    if position == 0 and all(as_typed(cell).isdigit() for cell in cells.values):
        return True
    is_unique = len(cells.values) == len(cells.codes)
    return is_unique and (position == 0 or source.kinds[position] is not None)


def _settle_duplicates(names: dict[int, str], how: str, note: Note) -> None:
    taken, seen, changed = set(names.values()), Counter[str](), []
    for position, name in list(names.items()):
        seen[name] += 1
        if seen[name] > 1 and how == "first":
            changed.append(names.pop(position))
        elif seen[name] > 1:
            while (numbered := f"{name} {seen[name]}") in taken:
                seen[name] += 1
            taken.add(numbered)
            changed.append(numbered)
            names[position] = numbered
    if changed:
        done = "Left out the later columns named" if how == "first" else "Named the later columns"
        note(f"{done} {listing(dict.fromkeys(changed))}.")


def match(wanted: Collection[str], names: Collection[str]) -> dict[str, str]:
    """Map the file's names to wanted ones: the same, or else the same but for case and spaces."""
    exact = set(names)
    similar: dict[str, list[str]] = {}
    for name in exact.difference(wanted):
        similar.setdefault(_folded(name), []).append(name)
    found = {}
    for name in wanted:
        if name in exact:
            found[name] = name
        elif len(similar.get(_folded(name), ())) == 1:
            found[similar.pop(_folded(name))[0]] = name
    return found


def require(wanted: Collection[str], names: Collection[str], purpose: str = "") -> dict[str, str]:
    """As ``match``, but every wanted name must be there."""
    found = match(wanted, names)
    present = set(found.values())
    if absent := [name for name in dict.fromkeys(wanted) if name not in present]:
        nearest = suggestion(absent[0], [name for name in names if name not in found] or names)
        others = f" Also absent: {listing(absent[1:])}." if absent[1:] else ""
        raise ValueError(f"There is no column {absent[0]!r}{purpose}. {nearest}{others}")
    return found


def refuse_names_below(wanted: Collection[str], names: Collection[str], source: Source) -> None:
    """In a header of two rows, the upper may name only groups of columns."""
    if source.second_row is None:
        return
    number, cells = source.second_row
    present = set(match(wanted, names).values())
    absent = [name for name in wanted if name not in present]
    if absent and (found := match(absent, [tidy(as_typed(cell)) for cell in cells])):
        raise ValueError(
            f"The header lacks {listing(found.values())}, which row {number} holds. "
            f"If the names are in that row, use --header-row {number}."
        )


def refuse_duplicates(names: Mapping[int, str]) -> None:
    first: dict[str, int] = {}
    for position, name in names.items():
        if first.setdefault(name, position) != position:
            raise ValueError(
                f"Columns {first[name] + 1} and {position + 1} are both named {name!r}. "
                f"Use --duplicates number to call the second {name + ' 2'!r}, or --duplicates "
                "first to leave it out. If that row is data, use --header-row 0."
            )


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", tidy(name)).casefold()
