"""A network's picture as plain geometry, for the plot and the page alike.

Lengths are in the units of ``FONT_SIZE``, and y runs down.
"""

import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import networkx as nx
import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from skswarm.bayes import exports
from skswarm.bayes.network import Network
from skswarm.report.networks.layers import Edge, Layers
from skswarm.report.wording import one_line

FONT_SIZE, LABEL_SIZE = 12, 9
MOST_WAYPOINTS = 20_000
_LINE_LENGTH, _LINE_HEIGHT = 24, 15
_HEAD, _PORT, _PADDING, _MARGIN = 9.0, 11.0, 8.0, 10.0
_LANE, _MOST_LANES = 6.0, 40
_LABEL_ROOM, _MOST_LABELS = (24.0, 11.0), 200

Point = tuple[float, float]


class Box(NamedTuple):
    column: int
    lines: list[str]
    left: float
    top: float
    width: float
    height: float
    is_isolated: bool

    @property
    def line_middles(self) -> list[float]:
        first = self.top + (self.height - _LINE_HEIGHT * (len(self.lines) - 1)) / 2
        return [first + _LINE_HEIGHT * k for k in range(len(self.lines))]


class Arrow(NamedTuple):
    """``curve`` holds a start, and then three points for each cubic Bézier segment."""

    parent: int
    child: int
    strength: float
    is_undecided: bool  # or not supported by the resamples
    confidence: float | None
    thickness: float
    curve: np.ndarray
    head: np.ndarray

    @property
    def is_unsure(self) -> bool:
        return self.confidence is not None and self.confidence < exports.SURE

    @property
    def middle(self) -> np.ndarray:
        """Of its first bend, which lies between two layers and so clear of all boxes."""
        return np.asarray((self.curve[0] + self.curve[3]) / 2)


class Drawing(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float

    @property
    def labels(self) -> list[tuple[Arrow, str]]:
        """The confidence of each unsure edge, the lowest first, where there is room for it."""
        unsure = [
            (a.confidence, a) for a in self.arrows if a.confidence is not None and a.is_unsure
        ]
        labels, taken = [], np.zeros((0, 2))
        for confidence, arrow in sorted(unsure, key=itemgetter(0))[:_MOST_LABELS]:
            if not (abs(taken - arrow.middle) < _LABEL_ROOM).all(axis=1).any():
                labels.append((arrow, exports.share_text(confidence)))
                taken = np.vstack([taken, arrow.middle])
        return labels


def draw(network: Network) -> Drawing:
    """Each connected part in layers, the largest first, and then the columns with no edges."""
    graph = nx.DiGraph()
    graph.add_nodes_from((x, {"lines": _lines(name)}) for x, name in enumerate(network.names))
    edges = list(exports.edges(network))
    strongest = max((strength for _, _, strength, _ in edges), default=0)
    confidences = exports.confidences(network)
    for x, y, strength, reversible in edges:
        own = confidences.get((x, y))
        is_undecided = exports.direction(reversible, own) in ("undecided", "unsure")
        share = strength / strongest if strength > 0 else 0
        thickness = 0.9 + 3.1 * math.sqrt(share)
        graph.add_edge(x, y, look=(strength, is_undecided, own and own.joined, thickness))
    groups = sorted(nx.weakly_connected_components(graph), key=len, reverse=True)
    return _shelve([_part(graph.subgraph(group).copy(), len(edges)) for group in groups])


def _part(graph: nx.DiGraph, n_all_edges: int) -> Drawing:
    lines = dict(graph.nodes(data="lines"))
    widths = {
        x: max(
            max(sum(map(_advance, line)) for line in lines[x]) + 2 * _PADDING,
            _PORT * graph.in_degree(x),
            30,
        )
        for x in graph
    }
    layers = Layers(graph, widths, MOST_WAYPOINTS * graph.size() // max(n_all_edges, 1))
    xs, depths = layers.x.tolist(), layers.depth.tolist()
    routes = {edge: [(xs[k], depths[k]) for k in chain] for edge, chain in layers.chains.items()}
    outside = [e for e, route in routes.items() if route[-1][1] - route[0][1] >= len(route)]
    for k, edge in enumerate(outside):
        (start, end), lane = routes[edge], layers.width + _LANE * (k % _MOST_LANES)
        routes[edge] = [start, (lane, start[1] + 1), (lane, end[1] - 1), end]

    heights, runs = np.zeros((2, max(depths) + 1))
    np.maximum.at(heights, depths[: len(graph)], [len(lines[x]) for x in layers.nodes])
    heights = heights * _LINE_HEIGHT + _PADDING
    for route in routes.values():
        for (upper, depth), (lower, _) in pairwise(route):
            runs[depth] = max(runs[depth], abs(upper - lower))
    # Edges that run far sideways need more height to be told apart.
    steps = heights + np.clip(25 + 0.13 * runs, 38, 110)
    tops = steps.cumsum() - steps
    spans = list(zip(tops.tolist(), (tops + heights).tolist(), strict=True))

    boxes = [
        Box(x, lines[x], middle - widths[x] / 2, tops[k], widths[x], heights[k], not routes)
        for x, middle, k in zip(layers.nodes, xs, depths, strict=False)
    ]
    _spread_ends(routes, widths)
    arrows = [_arrow(edge, graph.edges[edge]["look"], routes[edge], spans) for edge in routes]
    return Drawing(boxes, arrows, layers.width + _LANE * len(outside[:_MOST_LANES]), spans[-1][1])


def _spread_ends(
    routes: Mapping[Edge, list[tuple[float, int]]], widths: Mapping[int, float]
) -> None:
    """Give each edge its own place on a box's side, in the order in which the edges arrive."""
    for end, neighbour in (0, 1), (-1, -2):
        sides = defaultdict(list)
        for edge, route in routes.items():
            sides[edge[end]].append((route[neighbour][0], edge))
        for x, side in sides.items():
            step = min(widths[x] / len(side), 1.5 * _PORT)
            for k, (_, edge) in enumerate(sorted(side)):
                middle, depth = routes[edge][end]
                routes[edge][end] = middle + step * (k - (len(side) - 1) / 2), depth


def _arrow(
    edge: Edge,
    look: tuple[float, bool, float | None, float],
    route: Sequence[tuple[float, int]],
    spans: Sequence[Point],
) -> Arrow:
    """An edge bends only between layers, and passes straight through them."""
    (x, first), *passed, (end, last) = route
    if len(passed) == 2 and last - first != 3:  # the two ends of an outside lane
        stops = [(passed[0][0], spans[first + 1][0]), (passed[0][0], spans[last - 1][1])]
    else:
        stops = [(along, y) for along, depth in passed for y in spans[depth]]
    tip, half = spans[last][0], 2.8 + look[-1] / 2
    curve = [(x, spans[first][1])]
    for x1, y1 in [*stops, (end, tip - _HEAD + 1)]:
        x0, y0 = curve[-1]
        curve += [(x0, y0 + 0.4 * (y1 - y0)), (x1, y1 - 0.4 * (y1 - y0)), (x1, y1)]
    head = [(end - half, tip - _HEAD), (end, tip), (end + half, tip - _HEAD)]
    return Arrow(edge[0], edge[1], *look, np.array(curve), np.array(head))


def _shelve(parts: Sequence[Drawing]) -> Drawing:
    """Set the parts side by side, in centred rows."""
    area = sum(part.width * (part.height + 20) for part in parts)
    room = max(500, 1.2 * math.sqrt(area), *(part.width for part in parts))
    shelves: list[list[Drawing]] = []
    used = math.inf
    for part in parts:
        used += part.width
        if used > room or (shelves[-1][0].arrows and not part.arrows):
            shelves.append([])
            used = part.width
        shelves[-1].append(part)
    widths = [sum(part.width for part in shelf) for shelf in shelves]
    boxes, arrows, top, bottom = [], [], _MARGIN, 0.0
    for shelf, width in zip(shelves, widths, strict=True):
        left = _MARGIN + (max(widths) - width) / 2
        for part in shelf:
            shift = np.array([left, top])
            boxes += [box._replace(left=box.left + left, top=box.top + top) for box in part.boxes]
            arrows += [a._replace(curve=a.curve + shift, head=a.head + shift) for a in part.arrows]
            left += part.width
        bottom = top + max(part.height for part in shelf)
        top = bottom + (32 if shelf[0].arrows else 12)
    return Drawing(sorted(boxes), arrows, max(widths) + 2 * _MARGIN, bottom + _MARGIN)


def _lines(name: str) -> list[str]:
    """At most two. A longer name loses its middle, since names often differ only at the end."""
    text = one_line(name)
    lines = textwrap.wrap(text[: 3 * _LINE_LENGTH], _LINE_LENGTH)
    if len(text) > _LINE_LENGTH and " " not in text:
        lines = textwrap.wrap(text[: 3 * _LINE_LENGTH], min(len(text) // 2 + 1, _LINE_LENGTH))
    return (lines or [""]) if len(lines) <= 2 else [lines[0], "…" + text[1 - _LINE_LENGTH :]]


@cache
def _advance(letter: str) -> float:
    """Its width in DejaVu Sans, which comes with Matplotlib and is wider than most fonts."""
    font = FontProperties(family=["DejaVu Sans"], style="normal", weight="normal", size=FONT_SIZE)
    if not get_font(findfont(font)).get_char_index(ord(letter)):
        return 1.25 * FONT_SIZE
    # Between bars, so that the room beside the letter counts too.
    outer, bars = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{letter}|", "||")
    )
    return outer - bars
