"""Working through files a part at a time, in order: here, or on a scheduler's workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from skswarm.cli.shared.console import note
from skswarm.core.data.cells import AmbiguousError
from skswarm.distributed.waiting import in_order
from skswarm.io.tables.multifile.parts import Part, split, whole_files
from skswarm.io.tables.multifile.schema_merge import tentatively
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, Styles

Result = TypeVar("Result")

_MOST_NOTES = 20


def parts_of(pattern: Path, options: ReadOptions) -> list[Part]:
    return [part for file in whole_files(pattern, note) for part in split(options, file)]


def each_part(
    parts: Sequence[Part], work: Callable[[Part], Result], client: Any = None
) -> Iterator[Result]:
    """The result for each part that has rows. Only a few are held at once."""
    done, styles, said = 0, None, set[str]()
    while done < len(parts):
        rest = [replace(part, styles=styles or Styles()) for part in parts[done:]]
        try:
            for answer, notes in in_order(partial(_noted, work), rest, client):
                for line in notes:
                    if line not in said and len(said) <= _MOST_NOTES:
                        said.add(line)
                        is_last = len(said) > _MOST_NOTES
                        note("Later notes are not shown." if is_last else f"{parts[done]}: {line}")
                done += 1
                yield from answer
        except AmbiguousError:
            if styles is not None:
                raise
            # Only now is it worth a pass over all the parts, to see which styles they show.
            styles = Styles.agreed(set().union(*in_order(partial(_shown, work), parts, client)))


def _noted(work: Callable[[Part], Result], part: Part) -> tuple[list[Result], list[str]]:
    with note.collected() as notes:
        try:
            return [work(part)], notes
        except EmptyTableError:
            return [], [] if part.span and part.span.start else ["It has no rows."]


def _shown(work: Callable[[Part], Any], part: Part) -> frozenset[str]:
    return tentatively(part, partial(_noted, work))[1]
