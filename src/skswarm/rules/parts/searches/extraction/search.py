"""TACO-miner's search: ants look for the inputs on which a trained network is sure of a class."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import SHARE, whole
from skswarm.optimize import TouringACO
from skswarm.rules.parts.kernels.coverage import COLUMN, START, STOP, TAG, copy_rows, set_term
from skswarm.rules.parts.kernels.scoring import Problem, assess, prune
from skswarm.rules.parts.measures.qualities import MEstimate
from skswarm.rules.parts.protocol import Finder, Parts, RuleSearch, Run, ScoredRule
from skswarm.rules.parts.searches.admission import admit, batches
from skswarm.rules.parts.searches.extraction.bit_strings import StringCode
from skswarm.rules.parts.searches.extraction.network import Network, TableNetwork, train_network

# Each kept string may need a bitset for each column.
_MAX_POOL_WORDS = 2**24
_LEAST_COST = 0.01


@dataclass(frozen=True)
class NetworkTour(RuleSearch):
    """TACO-miner's search (Özbakir et al. 2009). A network is trained on a bit for each bin, and
    for each class Touring ACO seeks strings of bits that raise its output. Each rule is then the
    best of the kept strings, once they are pruned on the remaining rows.

    Parameters
    ----------
    n_hidden : int
        The network's hidden units.
    n_ants, max_iter, evaporation
        Of each class's colony.
    threshold : float
        A string is kept if its output is at least this share of the highest for its class.
    n_strings : int
        The most that are kept for a class. They are drawn at random from those that qualify.
    """

    n_hidden: int = 16
    n_ants: int = 100
    max_iter: int = 30
    evaporation: float = 0.1
    threshold: float = 0.9
    n_strings: int = 500

    unused: ClassVar = ("graph", "heuristic", "pheromone")
    has_pheromone: ClassVar = True

    _allowed: ClassVar = {
        "n_hidden": whole(1, 1024),
        "threshold": SHARE,
        "n_strings": whole(1, 100_000),
    }

    def defaults(self) -> dict[str, Any]:
        return {"quality": MEstimate()}

    def check(self, parts: Parts) -> None:
        if parts.discretizer.fine:
            raise self.misfit(parts.discretizer, "every bin is an input of its network")

    def start(self, run: Run) -> Finder:
        table = run.table
        code = StringCode(table, run.training, run.min_size)
        positions = table.positions(run.training)
        inputs, labels = code.inputs(table.index.codes[:, positions]), table.labels(positions)
        present, shape = np.unique(labels).tolist(), (int(self.n_hidden), table.n_classes)
        network = train_network(
            inputs, labels, table.index.weight[labels], shape, run.rng(), lambda: run.monitor.halted
        )
        run.attributes["network_"] = TableNetwork(code, network)
        if not code.size or len(present) < 2:
            return lambda _: None
        affordable = _MAX_POOL_WORDS // (len(present) * len(code.bins) * len(table.everyone))
        most = max(1, min(self.n_strings, affordable))
        tours = [self._tour(run, network, code, label, most) for label in present]
        # Sets of categories are no runs of bins, so the fit goes on with a table that has them.
        run.table, boxes = code.boxes(table, np.concatenate([strings for strings, _ in tours]))
        pools = np.split(boxes, np.cumsum([len(strings) for strings, _ in tours])[:-1])
        pheromone = {label: shares for label, (_, shares) in zip(present, tours, strict=True)}
        return partial(_best_string, run, dict(zip(present, pools, strict=True)), pheromone)

    def _tour(
        self, run: Run, network: Network, code: StringCode, label: int, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """A class's strings, and each column's share of the pheromone on set bits."""
        rng, method = run.rng(), TouringACO(self.n_ants, 1, self.evaporation)
        box = np.tile([0.0, 1.0], (code.size, 1))
        search: Any = method.start(box, self.n_ants * max(self.max_iter, 1), rng=rng)
        seen: dict[bytes, float] = {}
        highest = 0.0

        def step() -> tuple[float, int, bool]:
            nonlocal highest
            strings = search.ask()
            outputs = expit(network.logits(strings)[:, label])
            search.tell(1 - outputs + _LEAST_COST)
            highest = max(highest, outputs.max())
            seen.update(zip(map(bytes, np.packbits(strings > 0, axis=1)), outputs, strict=True))
            return highest, len(strings), False

        if not run.monitor.stopped:
            run.monitor.repeat(step, self.max_iter)
        kept = b"".join(key for key, output in seen.items() if output >= self.threshold * highest)
        packed = rng.permutation(np.frombuffer(kept, np.uint8).reshape(-1, -(-code.size // 8)))
        shares = np.zeros(len(code.binning))
        shares[list(code.bins)] = np.add.reduceat(search.trails[1].ravel(), code.first[:-1])
        strings = np.unpackbits(packed[:most], axis=1, count=code.size).astype(bool)
        return strings, shares / (shares.sum() or 1)


@kernel
def judge_strings(
    problem: Problem,
    label: int,
    boxes: np.ndarray,
    turns: np.ndarray,
    terms: np.ndarray,
    lengths: np.ndarray,
    qualities: np.ndarray,
) -> None:
    """Build, prune and score each string's rule. Its columns are admitted from its turn on."""
    width = boxes.shape[1]
    for i in range(len(boxes)):
        copy_rows(problem.remaining, problem.work[0])
        length = signed(0)
        for step in range(width):
            box = boxes[i, (turns[i] + step) % width]
            if box[STOP] > box[START] and length < problem.max_length:
                set_term(terms[i, length], box[COLUMN], box[START], box[STOP], 0)
                length += admit(problem, terms[i, length], label)
        if length:
            lengths[i] = prune(problem, terms[i], length, label)
            qualities[i] = assess(problem, terms[i], lengths[i], label)[0]


def _best_string(
    run: Run, pools: dict[int, np.ndarray], pheromone: dict[int, np.ndarray], problem: Problem
) -> ScoredRule | None:
    best, bar, rng = None, -math.inf, run.rng()
    for label, boxes in pools.items():
        wanted = label == problem.label if problem.label >= 0 else label != problem.barred
        if not wanted or not problem.totals[label] or run.monitor.halted:
            continue
        width = boxes.shape[1]
        turns = rng.integers(width, size=len(boxes))
        for lot in batches(problem, len(boxes), width * min(width, 32), run.monitor):
            n = lot.stop - lot.start
            terms = np.empty((n, problem.max_length, TAG + 1), np.int64)
            lengths, qualities = np.zeros(n, np.int64), np.full(n, -math.inf)
            judge_strings(problem, label, boxes[lot], turns[lot], terms, lengths, qualities)
            if qualities[row := qualities.argmax()] > bar:
                bar = float(qualities[row])
                best = ScoredRule(terms[row, : lengths[row]].copy(), label, bar, pheromone[label])
    return best
