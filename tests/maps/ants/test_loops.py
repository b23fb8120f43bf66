"""Each loop against a plain twin, which draws the same random numbers."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

from skswarm.core.jit.random import uniform
from skswarm.maps import A4C, ATTA, EmergentACC, LumerFaieta, PreyModel
from skswarm.maps.ants.board import EMPTY

SHAPE, N_ITEMS = (11, 13), 40


class Twin:
    """The board as a dictionary from cell to item."""

    def __init__(self, board):
        self.stream, self.apart = board.stream.copy(), board.known.tolist()
        self.lying = lying(board)

    def happens(self, chance):
        return uniform(self.stream) < chance

    def below(self, stop):
        return int(uniform(self.stream) * stop)

    def offset(self, reach):
        return self.below(2 * reach + 1) - reach, self.below(2 * reach + 1) - reach

    def around(self, item, cell, radius):
        cells = (moved(cell, by) for by in product(range(-radius, radius + 1), repeat=2))
        return [self.lying[at] for at in cells if self.lying.get(at, item) != item]

    def likenesses(self, item, cell, radius, alpha):
        return [1 - self.apart[item][other] / alpha for other in self.around(item, cell, radius)]

    def random_item(self):
        cells = {item: cell for cell, item in self.lying.items()}
        while (item := self.below(N_ITEMS)) not in cells:
            pass
        return item, cells[item]

    def free_cell(self):
        while (cell := (self.below(SHAPE[0]), self.below(SHAPE[1]))) in self.lying:
            pass
        return cell


def lying(board):
    return {cell: int(item) for cell, item in np.ndenumerate(board.occupants) if item != EMPTY}


def moved(cell, by):
    return (cell[0] + by[0]) % SHAPE[0], (cell[1] + by[1]) % SHAPE[1]


@pytest.fixture
def race(make_board):
    """Run a model's colony. Returns a twin of the start, the board at the end, and the colony."""

    def run(model, n_steps):
        X = np.random.default_rng(1).normal(np.arange(N_ITEMS)[:, None] % 2 * 4, 1, (N_ITEMS, 2))
        board = make_board(X, shape=SHAPE, normalize=getattr(model, "normalize", "max"))
        sorter = model._sorter(board, n_steps, np.random.default_rng(2))
        twin = Twin(board)
        twin.cells = list(map(tuple, sorter.ants.places.tolist()))
        twin.loads = sorter.ants.loads[:, 0].tolist()
        twin.alphas = np.copy(getattr(sorter.advance.args[-1], "alphas", 0))
        sorter.advance(0, 77)
        sorter.advance(77, n_steps)
        assert lying(board) != twin.lying
        return twin, board, sorter

    return run


def lumer_faieta_chances(twin, item, cell):
    f = max(0, sum(twin.likenesses(item, cell, 1, 0.5)) / 9)
    return (0.1 / (0.1 + f)) ** 2, 2 * f if f < 0.15 else 1


def traditional_chances(twin, item, cell):
    f = max(0, sum(twin.likenesses(item, cell, 2, 0.9)) / 25)
    return (0.3 / (0.3 + f)) ** 2, (f / (0.1 + f)) ** 2


def emergent_chances(twin, item, cell):
    f = max(0, np.mean(twin.likenesses(item, cell, 2, 0.9) or [0]))
    return (0.3 / (0.3 + f)) ** 2, (f / (0.1 + f)) ** 2


@pytest.mark.parametrize(
    ("model", "chances"),
    [
        (LumerFaieta(n_ants=4), lumer_faieta_chances),
        (EmergentACC(n_ants=4, alpha=0.9, objective="traditional"), traditional_chances),
        (EmergentACC(n_ants=4, alpha=0.9, radius=2), emergent_chances),
    ],
)
def test_algorithm_6(race, model, chances):
    twin, board, sorter = race(model, 3000)
    for _ in range(3000):
        ant = twin.below(4)
        while (by := twin.offset(1)) == (0, 0):
            pass
        twin.cells[ant] = cell = moved(twin.cells[ant], by)
        load, item = twin.loads[ant], twin.lying.get(cell, EMPTY)
        if load != EMPTY and item == EMPTY and twin.happens(chances(twin, load, cell)[1]):
            twin.lying[cell], twin.loads[ant] = load, EMPTY
        elif load == EMPTY and item != EMPTY and twin.happens(chances(twin, item, cell)[0]):
            twin.loads[ant] = twin.lying.pop(cell)
    assert (lying(board), sorter.ants.loads[:, 0].tolist()) == (twin.lying, twin.loads)


def test_sorting_without_ants(race):
    twin, board, _ = race(EmergentACC(use_ants=False, alpha=0.9, radius=2), 1000)
    for _ in range(1000):
        item, cell = twin.random_item()
        if twin.happens(emergent_chances(twin, item, cell)[0]):
            target = twin.free_cell()
            if twin.happens(emergent_chances(twin, item, target)[1]):
                twin.lying[target] = twin.lying.pop(cell)
    assert lying(board) == twin.lying


def test_atta(race):
    n_steps = 4000
    twin, board, sorter = race(ATTA(n_ants=3, ant_memory=3, step_size=4, max_radius=3), n_steps)
    memories, outcomes, jumped = [[], [], []], [[], [], []], set()
    changes = set()

    def fitness(item, cell):
        terms = twin.likenesses(item, cell, 1 + 3 * step // n_steps, twin.alphas[ant])
        divisor = len(terms) if 0.45 <= step / n_steps < 0.55 else 9
        return sum(terms) / divisor if terms and min(terms) > 0 else 0

    for step in range(n_steps):  # noqa: B007
        ant = twin.below(3)
        cell = twin.cells[ant] if ant in jumped else moved(twin.cells[ant], twin.offset(4))
        jumped.discard(ant)
        outcomes[ant].append(twin.happens(fitness(twin.loads[ant], cell) ** 4))
        if outcomes[ant][-1]:
            while cell in twin.lying:
                cell = moved(cell, twin.offset(1))
            twin.lying[cell], memories[ant] = twin.loads[ant], [cell, *memories[ant][:2]]
            item, cell = twin.random_item()
            while not twin.happens(1 / max(1, fitness(item, cell)) ** 2):
                item, cell = twin.random_item()
            twin.loads[ant] = twin.lying.pop(cell)
            fits = [fitness(item, remembered) for remembered in memories[ant]]
            if twin.happens(max(fits) ** 4):
                cell = memories[ant][np.argmax(fits)]
                jumped.add(ant)
        twin.cells[ant] = cell
        if len(outcomes[ant]) == 100:
            change = -0.01 if any(outcomes[ant]) else 0.01
            changes.add(change)
            twin.alphas[ant], outcomes[ant] = np.clip(twin.alphas[ant] + change, 0.01, 1), []
    assert lying(board) == twin.lying
    np.testing.assert_allclose(sorter.advance.args[-1].alphas, twin.alphas)
    assert changes == {-0.01, 0.01}


@pytest.mark.parametrize(("greed", "adaptive"), [(0, False), (0.9, True)])
def test_algorithm_7(race, greed, adaptive):
    n_rounds = 30
    twin, board, sorter = race(A4C(greediness=greed, adaptive=adaptive), n_rounds * N_ITEMS)
    labels, factor, power, means = list(range(N_ITEMS)), 0.7, 2, []

    def fitness(ant, cell):
        alpha = factor * sum(twin.apart[ant]) / (N_ITEMS - 1)
        return max(0, round(sum(twin.likenesses(ant, cell, 1, alpha)) / 9, 12))

    for done in range(1, n_rounds + 1):
        total = 0
        for ant in range(N_ITEMS):
            (cell,) = (at for at, item in twin.lying.items() if item == ant)
            total += (f := fitness(ant, cell))
            if twin.happens(0.1**power / (0.1**power + f**power)):
                greedy, target, seen = twin.happens(greed), cell, []
                for by in product((-1, 0, 1), repeat=2):
                    if (at := moved(cell, by)) not in twin.lying:
                        seen.append(greedy * fitness(ant, at))
                        if seen[-1] == max(seen) and twin.below(seen.count(seen[-1])) == 0:
                            target = at
                twin.lying[target] = twin.lying.pop(cell)
            elif votes := [labels[other] for other in twin.around(ant, cell, 1)]:
                most = Counter(votes).most_common(1)[0][1]
                if votes.count(labels[ant]) < most:  # the first label to get so many votes wins
                    labels[ant] = next(
                        v for i, v in enumerate(votes, 1) if votes[:i].count(v) == most
                    )
        means.append(total / N_ITEMS)
        if adaptive:
            factor = 0.7 * math.exp(-0.5 * (means[-1] - means[0]))
            power = 2 + math.log10(n_rounds / done) / max(means[-1], 0.01)
    assert (lying(board), sorter.labels.tolist()) == (twin.lying, labels)
    assert len(set(labels)) < N_ITEMS


def test_foraging(race):
    twin, board, sorter = race(PreyModel(n_types=20, n_neighbors=4, handling_time=2), 900)
    rates, handling = np.zeros((3, 2, 20)), 2 * np.arange(1, 21)

    def similarity(item, cell):
        radius = next(r for r in range(1, 6) if len(twin.around(item, cell, r)) >= 4 or r == 5)
        terms = [
            (1 - twin.apart[item][twin.lying[moved(cell, by)]]) / math.hypot(*by)
            for by in product(range(-radius, radius + 1), repeat=2)
            if any(by) and moved(cell, by) in twin.lying
        ]
        return sum(terms) / max(4, len(terms))

    for step in range(900):
        ant = step % 3
        loaded = twin.loads[ant] != EMPTY
        item, cell = (twin.loads[ant], twin.free_cell()) if loaded else twin.random_item()
        kind = min(19, int(20 * abs(loaded - similarity(item, cell))))
        met = rates[ant, int(loaded)]
        met += 0.005 * ((np.arange(20) == kind) - met)
        gains = met.cumsum() / (1 + (met * handling).cumsum())
        if 1 / handling[kind] >= gains.max():
            if loaded:
                twin.lying[cell], twin.loads[ant] = item, EMPTY
            else:
                twin.loads[ant] = twin.lying.pop(cell)
    assert (lying(board), sorter.ants.loads[:, 0].tolist()) == (twin.lying, twin.loads)
