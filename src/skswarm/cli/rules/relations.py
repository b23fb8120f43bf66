"""--dominance, --together and --apart: what the user knows about several columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from skswarm.cli.rules.targets import Target
from skswarm.cli.shared.arguments.settings import parse_group, tested_column
from skswarm.cli.shared.tables.columns import find_name
from skswarm.rules.formats.text import format_value

# Quoted text is matched first, so that an OVER in it parts nothing.
_OVER = re.compile(r""""(?:\\.|[^"\\])*"|(\s+over\s+)""", re.IGNORECASE)
_PARAMETERS = {
    "dominance": "dominance_cst",
    "together": "interaction_cst",
    "apart": "forbidden_interactions",
}


@dataclass(frozen=True)
class Relations:
    """Each option's values, as they were typed."""

    dominance: Sequence[str] = ()
    together: Sequence[str] = ()
    apart: Sequence[str] = ()

    def flags(self) -> list[tuple[str, str, bool]]:
        """Each flag, its parameter, and whether it was given."""
        return [(f"--{flag}", _PARAMETERS[flag], bool(given)) for flag, given in vars(self).items()]

    def compared(self) -> list[str]:
        """The columns of --dominance, as they were typed."""
        return [name for item in self.dominance for name, _ in _sides(item)]

    def parameters(self, columns: Collection[str], target: Target) -> dict[str, Any]:
        pairs = [tuple(_conditions(item, columns)) for item in self.dominance]
        found: dict[str, Any] = {"dominance_cst": target.ordered(pairs)} if pairs else {}
        for name in "together", "apart":
            flag = f"--{name}"
            groups = [
                parse_group(item, flag, 1 + (name == "apart")) for item in getattr(self, name)
            ]
            if groups:
                found[_PARAMETERS[name]] = [
                    [find_name(c, columns, flag) for c in g] for g in groups
                ]
        return found


def _sides(item: str) -> list[tuple[str, str]]:
    """The column and the text of each of a dominance's two conditions."""
    for over in (match for match in _OVER.finditer(item) if match[1]):
        texts = item[: over.start()].strip(), item[over.end() :].strip()
        if len(sides := [(name, text) for text in texts if (name := tested_column(text))]) == 2:
            return sides
    raise ValueError(
        "--dominance takes two conditions with OVER between them, such as "
        f"'job = temporary OVER job = permanent', but got {item!r}."
    )


def _conditions(item: str, columns: Collection[str]) -> Iterator[str]:
    """With each column spelled as the table has it."""
    for typed, text in _sides(item):
        name = format_value(find_name(typed, columns, "--dominance"))
        spellings = (s for s in (format_value(typed), f'"{typed}"') if text.startswith(s))
        yield next((name + text.removeprefix(spelling) for spelling in spellings), text)
