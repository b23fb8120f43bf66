"""The HTML report of a Bayesian network."""

from typing import Any, NamedTuple

import numpy as np

from skswarm.bayes import exports
from skswarm.bayes.network import Network
from skswarm.bayes.variables import MAX_CODES, MAX_STATES, MISSING, OTHER
from skswarm.report.networks import drawing as network_drawing
from skswarm.report.networks import text as network_text
from skswarm.report.page import render

MOST_CASES = 40
MOST_STATES = 12
MOST_CELLS = 30_000


class Case(NamedTuple):
    """One combination of the parents' states."""

    states: list[Any]
    n_rows: int
    probabilities: list[float]


class Probabilities(NamedTuple):
    """The part of a column's table that is shown. Any pooled states have the last probability."""

    position: int
    parents: list[str]
    states: list[Any]
    n_pooled: int
    cases: list[Case]
    n_unseen: int
    n_left_out: int
    n_rows_left_out: int


def network_page(model: Any, source: str) -> str:
    """``source`` is the data file's name."""
    network: Network = model._fitted()
    edges = sorted(exports.edges(network), key=lambda edge: -edge[2])
    shares = exports.confidences(network)
    directions = {(x, y): exports.direction(r, shares.get((x, y))) for x, y, _, r in edges}
    return render(
        "network.html",
        model=model,
        method=type(model).__name__,
        source=source,
        network=network,
        names=network.names,
        variables=[node.variable for node in network.nodes],
        edges=edges,
        shares=shares,
        share_text=exports.share_text,
        least_sure=exports.SURE,
        directions=directions,
        n_undecided=sum(each in ("undecided", "unsure") for each in directions.values()),
        drawing=network_drawing.draw(network),
        font_size=network_drawing.FONT_SIZE,
        label_size=network_drawing.LABEL_SIZE,
        svg_path=_svg_path,
        words=network_text,
        tables=_tables(network),
        states={"missing": MISSING, "other": OTHER, "most": MAX_STATES, "codes": MAX_CODES},
    )


def page_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    """A network holds its own counts, and needs no rows."""
    return network_page(model, name)


def _svg_path(points: np.ndarray, command: str) -> str:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in points.tolist())
    return f"M{start}{command}{' '.join(rest)}"


def _tables(network: Network) -> list[Probabilities]:
    """Every column has an equal share of the page's cells."""
    share = MOST_CELLS // len(network.nodes)
    return [_table(network, y, share) for y in range(len(network.nodes))]


def _table(network: Network, y: int, n_cells: int) -> Probabilities:
    node = network.nodes[y]
    parents, states = [network.nodes[x].variable for x in node.tabled], node.variable.states
    counts, table = (a.reshape(-1, len(states)) for a in (node.counts, network.table(y)))
    sizes = counts.sum(axis=1)
    shown = _commonest(counts.sum(axis=0), MOST_STATES)
    n_pooled = len(states) - len(shown)
    width = len(parents) + 1 + len(shown) + bool(n_pooled)
    kept = _commonest(sizes, min(max(n_cells // width, 1), MOST_CASES))
    cases = [
        Case(
            [p.states[k] for p, k in zip(parents, cell, strict=True)],
            int(sizes[case]),
            table[case, shown].tolist() + [np.delete(table[case], shown).sum()] * bool(n_pooled),
        )
        for case in kept
        for cell in [np.unravel_index(case, node.counts.shape[:-1])]
    ]
    n_seen = int(np.count_nonzero(sizes))
    return Probabilities(
        y,
        [parent.name for parent in parents],
        [states[k] for k in shown],
        n_pooled,
        cases,
        len(sizes) - n_seen,
        n_seen - len(kept),
        int(sizes.sum() - sizes[kept].sum()),
    )


def _commonest(counts: np.ndarray, most: int) -> list[int]:
    """The places of the largest counts above zero, in their own order."""
    return [k for k in sorted(np.argsort(-counts, kind="stable")[:most].tolist()) if counts[k]]
