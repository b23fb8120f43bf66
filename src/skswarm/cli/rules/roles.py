"""--group, --time and --audit: the columns that say how the rows are judged."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from skswarm.cli.shared.tables.columns import find_name
from skswarm.evaluation.aside import Roles
from skswarm.io.tables import header
from skswarm.io.tables.options import ReadOptions

IGNORED = "named with --ignore"


def role_flags(roles: Roles) -> list[tuple[str, str]]:
    named = [("--group", roles.group), ("--time", roles.time)]
    return [(flag, name) for flag, name in named if name is not None] + [
        ("--audit", name) for name in roles.audits
    ]


def reading_roles(options: ReadOptions, typed: Roles) -> ReadOptions:
    """Their columns are read even if they are ignored, or if the file marks them as no data."""
    ignore = tuple(name for name in options.ignore if not header.match([name], typed.names))
    return replace(options, ignore=ignore, labels=(*options.labels, *typed.names))


def found_roles(typed: Roles, features: Sequence[str], taken: Collection[str | None]) -> Roles:
    """The columns as the table names them. ``taken`` are its target and its weights."""
    found: dict[str, list[str]] = {"--group": [], "--time": [], "--audit": []}
    for flag, given in role_flags(typed):
        name = find_name(given, [*features, *filter(None, taken)], flag)
        if name in taken:
            raise ValueError(f"{flag} takes a column other than the target or the weights.")
        found[flag].append(name)
    group, time = (next(iter(found[flag]), None) for flag in ("--group", "--time"))
    if group is not None and group == time:
        raise ValueError(f"{group!r} is given to both --group and --time. Give it to --time alone.")
    return Roles(group, time, tuple(dict.fromkeys(found["--audit"])))


def set_apart(roles: Roles, options: ReadOptions, wanted: Collection[str]) -> dict[str, str]:
    """Those that no search may learn from, with the reasons. ``wanted`` columns are to be used."""
    apart = {name: IGNORED for name in roles.names if header.match([name], options.ignore)}
    if roles.group is not None:
        apart[roles.group] = "named with --group"
    if clash := [name for name in apart if name in wanted]:
        raise ValueError(f"The model cannot use {clash[0]!r}, which is {apart[clash[0]]}.")
    if roles.time is not None and roles.time not in wanted:
        apart[roles.time] = "named with --time"
    return apart
