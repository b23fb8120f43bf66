import io
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from sklearn.exceptions import NotFittedError

from skswarm.bayes import ACOB
from skswarm.report import plot_network
from skswarm.report.networks import drawing as network_drawing
from skswarm.report.networks.drawing import draw
from skswarm.report.networks.layers import Layers, crossings

from .examples import clinic, model_of, nominal, random_model, resampled_clinic


def bounds(box):
    return Bbox.from_bounds(box.left, box.top, box.width, box.height)


def along(curve):
    t = np.linspace(0, 1, 40)[:, None, None]
    a, b, c, d = curve[:-1:3], curve[1::3], curve[2::3], curve[3::3]
    points = (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
    return points.reshape(-1, 2)


@pytest.mark.parametrize("most_waypoints", [0, 30, 20_000])
@pytest.mark.parametrize(("n", "most_parents"), [(1, 0), (2, 1), (30, 0), (30, 1), (76, 4)])
def test_edges_join_their_boxes_and_touch_no_other(n, most_parents, most_waypoints, monkeypatch):
    monkeypatch.setattr(network_drawing, "MOST_WAYPOINTS", most_waypoints)
    network = random_model(n, most_parents)._network
    drawing = draw(network)
    boxes = list(map(bounds, drawing.boxes))
    assert [box.column for box in drawing.boxes] == list(range(n))
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert sorted((a.child, a.parent) for a in drawing.arrows) == sorted(
        (y, x) for y, node in enumerate(network.nodes) for x in node.parents
    )
    everything = [box.corners() for box in boxes]
    for arrow in drawing.arrows:
        everything.append(points := along(arrow.curve))
        assert not any(box.padded(-0.01).count_contains(points) for box in boxes)
        assert boxes[arrow.parent].padded(0.01).contains(*arrow.curve[0])
        assert boxes[arrow.child].padded(0.01).contains(*arrow.head[1])
        assert boxes[arrow.parent].y1 < boxes[arrow.child].y0
    points = np.concatenate(everything)
    assert ((points > 0) & (points < [drawing.width, drawing.height])).all()


def test_crossings_are_those_of_brute_force():
    links = np.random.default_rng(0).integers(8, size=(40, 2))
    assert crossings(links) == sum(
        (a - c) * (b - d) < 0 for (a, b), (c, d) in combinations(links, 2)
    )


def test_a_shuffled_grid_is_untangled():
    grid = nx.DiGraph([(a, b) for a, b in nx.grid_2d_graph(5, 5).edges])
    number = dict(zip(grid, np.random.default_rng(0).permutation(25).tolist(), strict=True))
    graph = nx.DiGraph(sorted((number[a], number[b]) for a, b in grid.edges))
    layers = Layers(graph, dict.fromkeys(graph, 30), 100)
    links = np.array(list(layers.chains.values()))
    depths = layers.depth[links[:, 0]]
    assert [crossings(layers.x[links[depths == k]]) for k in range(8)] == [0] * 8


def test_a_thousand_columns_in_a_chain_need_few_points():
    edges = [(x, y, 1.0, False) for y in range(1, 1000) for x in {y // 2, y - 1}]
    drawing = draw(model_of([nominal(str(x)) for x in range(1000)], edges)._network)
    assert len(drawing.arrows) == len(edges)
    # A waypoint in every layer that an edge passes would take 1.5 million.
    assert sum(len(arrow.curve) for arrow in drawing.arrows) < 150_000


def test_thickness_shows_strength_and_dashes_an_undecided_direction():
    ax = plot_network(clinic(), Figure().add_subplot())
    arrows, curves = draw(clinic()._network).arrows, ax.collections[0]
    by_strength = np.argsort([arrow.strength for arrow in arrows])
    assert (np.diff(np.array(curves.get_linewidth())[by_strength]) > 0).all()
    dashed = [a for a, (_, dashes) in zip(arrows, curves.get_linestyle(), strict=True) if dashes]
    assert [(arrow.parent, arrow.child) for arrow in dashed] == [(1, 2)]
    assert [text.get_text() for text in ax.texts] == clinic()._network.names


def test_an_unsure_edge_is_pale_dashed_and_labelled_in_the_picture_and_the_exports():
    model = resampled_clinic()
    ax = plot_network(model, Figure().add_subplot())
    arrows, curves = draw(model._network).arrows, ax.collections[0]
    looks = zip(arrows, curves.get_edgecolor(), curves.get_linestyle(), strict=True)
    assert {(a.parent, a.child): (rgba[3] < 1, bool(line[1])) for a, rgba, line in looks} == {
        (1, 2): (False, True),
        (2, 0): (True, True),
        (3, 0): (False, False),
    }
    assert ax.texts[5].get_text() == "35%"
    assert model.to_dot().splitlines()[6:8] == [
        '  n2 -> n0 [style=dashed, label="35%", color=grey];',
        '  n3 -> n0 [label="100%"];',
    ]
    edge = model.to_networkx().edges["smokes", "cough"]
    assert (edge["confidence"], edge["direction_confidence"]) == (0.35, 0.1)
    assert edge["direction"] == "unsure"


def test_names_stay_in_their_boxes_when_the_figure_is_resized():
    model, figure = random_model(12, 2), Figure()
    FigureCanvasAgg(figure)
    ax = plot_network(model, figure.add_subplot())
    boxes = [bounds(box) for box in draw(model._network).boxes for _ in box.lines]
    for inches in 14, 6:
        figure.set_size_inches(inches, inches)
        figure.canvas.draw()
        for text, box in zip(ax.texts, boxes, strict=True):
            extent = text.get_window_extent().transformed(ax.transData.inverted())
            assert box.count_contains(extent.corners()) == 4
            assert abs(extent.height) > 8


def test_names_stay_text_and_long_ones_keep_their_ends():
    names = [r"$\nope{$", "a\x1b\nb", "How satisfied were you with " * 3 + "the food?"]
    model = model_of(list(map(nominal, names)), [(0, 1, -2.0, False)])
    ax = plot_network(model, Figure().add_subplot())
    ax.figure.savefig(io.BytesIO())
    math, control, start, end = (text.get_text() for text in ax.texts)
    assert (math, control, start) == (names[0], "a b", "How satisfied were you")
    assert end == "…were you with the food?"


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        plot_network(ACOB())
