"""A tree of classes, and the nodes in it at which there is something to decide."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

MAX_DEPTH = 32  # as in ``metrics.hierarchies``, which would bring scikit-learn along

Path = tuple[str, ...]  # the names of a node's ancestors from the top, and then its own


class Branch(NamedTuple):
    """Where a vote leads: to a further ``node`` or, if it holds only one class, to that class."""

    node: Path
    members: tuple[int, ...]

    @property
    def is_final(self) -> bool:
        return len(self.members) == 1


class Taxonomy:
    """The classes' paths. A class may be the parent of others: stopping at it is then a branch.

    A chain of only children counts as its last node.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = tuple(paths)
        self.by_name: dict[str, Path] = {}
        for path in self.paths:
            if not 1 <= len(path) <= MAX_DEPTH:
                raise ValueError(f"A class's path must have from 1 to {MAX_DEPTH} names.")
            for depth, name in enumerate(path, 1):
                if self.by_name.setdefault(name, path[:depth]) != path[:depth]:
                    raise ValueError(f"The name {name!r} has two places in the hierarchy.")
        if len(set(self.paths)) < len(self.paths):
            raise ValueError("Two classes have the same place in the hierarchy.")
        everything = self._branch(range(len(self.paths)))
        self.root = Branch((), (0,)) if everything.is_final else everything

    def split(self, branch: Branch, levels: int = 1) -> dict[Path, Branch]:
        """The groups of a node's classes, so many levels below it."""
        groups: dict[Path, list[int]] = {}
        for member in branch.members:
            groups.setdefault(self.paths[member][: len(branch.node) + levels], []).append(member)
        return {start: self._branch(members) for start, members in groups.items()}

    def levels(self, branch: Branch) -> Iterator[list[Branch]]:
        """Each distinct grouping of a node's classes, from its children down to the classes."""
        count = 0
        for depth in range(1, MAX_DEPTH + 1):
            if len(groups := self.split(branch, depth)) > count:
                count = len(groups)
                yield list(groups.values())
            if count == len(branch.members):
                return

    def decisions(self, branch: Branch | None = None) -> Iterator[Branch]:
        """The root and every node with more than one class, each before those below it."""
        yield (branch := branch or self.root)
        for child in self.split(branch).values():
            if not child.is_final:
                yield from self.decisions(child)

    def _branch(self, members: Sequence[int]) -> Branch:
        names = zip(*(self.paths[member] for member in members), strict=False)
        shared = takewhile(lambda level: len(set(level)) == 1, names)
        return Branch(tuple(level[0] for level in shared), tuple(members))
