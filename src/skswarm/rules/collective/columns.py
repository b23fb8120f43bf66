"""The columns that describe a row's neighbourhoods, none of which its own label reaches."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.table import MISSING_CODE, Column, Table, TypedCells
from skswarm.core.data.validation import refuse_above
from skswarm.rules.collective.inference import Inference, memberships
from skswarm.rules.collective.network import Network

MAX_CELLS = 100_000_000
_PARTS, _PARTS_IF_LARGE, _LARGE = 10, 4, 2_000_000  # links × classes

NEIGHBOURS, OUT, IN = "% of neighbours", "% of links out", "% of links in"
TWO_AWAY, INFERRED, OWN = "% two links away", "% inferred", "% by own columns"
INFERRED_CLASS = "inferred class"


@dataclass(frozen=True)
class LinkColumns:
    """Which columns a model gets. ``shown`` are the positions of the classes that have any.

    Without ``walks``, there are only those of direct neighbours. ``own`` adds the local model's
    beliefs, for a table with more columns than rules could name.
    """

    labels: tuple[Any, ...]
    shown: tuple[int, ...]
    directed: bool
    weighted: bool
    walks: bool
    own: bool

    @property
    def columns(self) -> list[Column]:
        shares = [NEIGHBOURS, *[OUT, IN] * self.directed, *self._walked]
        names = [*self._amounts, *(self._name(kind, k) for kind in shares for k in self.shown)]
        columns = [Column(name, "numeric") for name in names]
        if self.walks and len(self.labels) > 2:
            columns.append(Column(INFERRED_CLASS, "nominal", self.labels))
        return columns

    def need_beliefs(self, names: Collection[str]) -> bool:
        """Whether the local model has a say in any of these columns."""
        own = {self._name(kind, k) for kind in (INFERRED, OWN) for k in self.shown}
        return self.walks and not {*own, INFERRED_CLASS}.isdisjoint(names)

    def need_labels(self, names: Collection[str], has_beliefs: bool) -> bool:
        """Whether any of these columns is empty where no label is known."""
        of_labels = {column.name for column in self.columns}.difference(self._amounts)
        return any(not (has_beliefs and self.need_beliefs([n])) for n in of_labels & {*names})

    @property
    def _amounts(self) -> list[str]:
        ways = ["links out", "links in"] if self.directed else ["links"]
        return [f"{'weight' if self.weighted else 'number'} of {way}" for way in ways]

    @property
    def _walked(self) -> list[str]:
        return [TWO_AWAY, INFERRED, *[OWN] * self.own] * self.walks

    def _name(self, kind: str, position: int) -> str:
        return f"{kind}: {self.labels[position]}"

    def computed(
        self,
        table: Table,
        network: Network,
        codes: np.ndarray,
        inference: Callable[[np.ndarray], Inference],
    ) -> Table:
        """``inference`` gives what may be learned from some of the codes."""
        columns, n_classes, shown = self.columns, len(self.labels), list(self.shown)
        refuse_above(
            len(codes) * len(columns), MAX_CELLS, "cells in link columns", "Merge rare classes."
        )
        ways = [network.both] if network.out is None else [network.out, network.out.T]
        members = memberships(codes, n_classes)
        arrays = [_short(way.sum(axis=1)) for way in ways]
        # No row is its own neighbour, so these may use every label.
        for way in [network.both, *ways * self.directed]:
            arrays += list(_percent(_shares(way @ members)[:, shown]).T)
        if not self.walks:
            return Table(tuple(columns), tuple(arrays), len(codes))

        found = np.full((len(self._walked), len(codes), len(shown)), np.nan, np.float32)
        likeliest = np.full(len(codes), MISSING_CODE, np.int32)
        for rows, visible in _hidden_parts(codes, network.both.nnz // 2 * n_classes):
            two_away = network.step(network.step(memberships(visible, n_classes)))
            learned = inference(visible)
            beliefs = learned.beliefs(table)
            inferred = learned.inferred(network, visible, beliefs)[rows]
            found[0, rows], found[1, rows] = _shares(two_away[rows])[:, shown], inferred[:, shown]
            if self.own and beliefs is not None:
                found[2, rows] = beliefs[rows][:, shown]
            likeliest[rows] = np.where(np.isnan(inferred[:, 0]), MISSING_CODE, inferred.argmax(1))
        arrays += [_percent(cells) for each in found for cells in each.T]
        pairs: list[TypedCells] = list(zip(columns, [*arrays, likeliest], strict=False))
        return Table.of(pairs, len(codes))

    def meanings(self) -> dict[str, str]:
        """What the columns say, by their names up to any class."""
        amount = "weight" if self.weighted else "number"
        among = "the class's share" + ", by weight," * self.weighted
        ways = ["from the row", "to the row"] if self.directed else ["that the row has"]
        amounts = zip(self._amounts, ways, strict=True)
        return {name: f"the {amount} of links {way}" for name, way in amounts} | {
            NEIGHBOURS: f"{among} of the linked rows whose class is known",
            OUT: f"{among} of the known rows that the row links to",
            IN: f"{among} of the known rows that link to the row",
            TWO_AWAY: "the class's share of the known rows that two steps reach",
            INFERRED: "the class's share among ants that carry known classes, and the local "
            "model's beliefs, along the links to the row",
            OWN: "the local model's chance of the class",
            INFERRED_CLASS: f"the class with the highest {INFERRED}",
        }


def _hidden_parts(codes: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some rows, and the codes without theirs. A walk can come back, and a local model remembers.

    The parts depend on which rows have a label, but not on what it is.
    """
    if (unknown := codes < 0).any():
        yield np.flatnonzero(unknown), codes
    known = np.random.default_rng(0).permutation(np.flatnonzero(~unknown))
    for rows in np.array_split(known, _PARTS if size <= _LARGE else _PARTS_IF_LARGE):
        if len(rows):
            visible = codes.copy()
            visible[rows] = MISSING_CODE
            yield rows, visible


def _shares(amounts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return amounts / amounts.sum(axis=1, keepdims=True)


def _percent(shares: np.ndarray) -> np.ndarray:
    return np.round(100 * shares.astype(np.float64, order="F"), 3)


def _short(sums: np.ndarray) -> np.ndarray:
    """Without the digits that a float32 makes up."""
    unit = 10.0 ** (5 - np.floor(np.log10(np.where(sums > 0, sums, 1), dtype=float)))
    return np.round(sums * unit) / unit
