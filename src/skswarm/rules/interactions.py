"""The columns that may share a rule, and those that may not."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from skswarm.core.data.frames import column_positions
from skswarm.core.data.table import Column
from skswarm.rules.formats.derived import derived_among

_SHORTHANDS = {"no_interactions": 1, "pairwise": 2}


@dataclass(frozen=True)
class Interactions:
    together: list[frozenset[str]]  # a rule's columns all lie in one of these
    apart: list[frozenset[str]]  # it has at most one column of each of these
    max_columns: int
    hard: bool

    @classmethod
    def of(cls, parameters: Any, columns: Sequence[Column]) -> Self | None:
        """Read ``interaction_cst`` as scikit-learn does, ``forbidden_interactions`` and the mode.

        A derived column may go where all of its sources may, and is kept apart as any of them is.
        """
        names = [column.name for column in columns]
        allowed = getattr(parameters, "interaction_cst", None)
        forbidden = getattr(parameters, "forbidden_interactions", None)
        most = len(names)
        if isinstance(allowed, str) and allowed in _SHORTHANDS:
            most, allowed = _SHORTHANDS[allowed], None
        together = _groups(allowed, names, "interaction_cst")
        apart = _groups(forbidden, names, "forbidden_interactions")
        if not (together or apart or most < len(names)):
            return None
        made_of = {c.name: {source.name for source in c.sources} for c in derived_among(columns)}
        together.append(frozenset(names).difference(made_of, *together))
        together = [group | {n for n in made_of if made_of[n] <= group} for group in together]
        together += [frozenset([name]) for name in made_of]
        apart = [group | {n for n in made_of if made_of[n] & group} for group in apart]
        return cls(together, apart, most, parameters.interaction_mode == "hard")

    def allows(self, names: Iterable[str]) -> bool:
        used = set(names)
        return (
            len(used) <= self.max_columns
            and any(used <= group for group in self.together)
            and all(len(used & group) <= 1 for group in self.apart)
        )


def _groups(groups: Any, names: Sequence[str], parameter: str) -> list[frozenset[str]]:
    found = []
    for group in () if groups is None else [groups] if isinstance(groups, str) else groups:
        if isinstance(group, str) or not isinstance(group, Collection):
            others = ", or be 'pairwise' or 'no_interactions'" * (parameter == "interaction_cst")
            raise ValueError(
                f"{parameter} must list groups of columns, such as [['age', 'sex']]{others}, "
                f"but it holds {group!r}."
            )
        found.append(frozenset(names[i] for i in column_positions(group, names, parameter)))
    return found
