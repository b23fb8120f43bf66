"""What a scorecard predicts, read from any block of the table: a class or a number."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax

from skswarm.core.data.blocks import PADDING, Block
from skswarm.core.data.sampling import Sample
from skswarm.core.jit.bits import WORD
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.swarm.scorecards.losses import HuberLoss, LogisticLoss, Loss, SoftmaxLoss
from skswarm.rules.training import ClassificationData, TrainingData

_UNBOUNDED = -math.inf, math.inf


def row_weights(block: Block) -> np.ndarray:
    return block.weights if len(block.weights) else (block.codes[0] != PADDING) * 1.0


def sample_weights(sample: Sample, reliability: float) -> tuple[np.ndarray, np.ndarray]:
    """For each of the sample's rows, the table's weight that it stands for, and its evidence."""
    block, by_class = sample.block, sample.row_weight
    in_table = np.repeat(by_class, np.diff(block.class_words) * WORD) * row_weights(block)
    # However many rows a drawn one stands for, it is one observation.
    return in_table, in_table * min(reliability, 1 / by_class[by_class > 0].min())


@dataclass(frozen=True)
class ClassResponse:
    """``outputs`` are the classes that get scores: of two, only the second."""

    outputs: tuple[int, ...]

    def targets(self, block: Block) -> np.ndarray:
        targets = np.zeros((len(self.outputs), block.codes.shape[1]))
        for row, label in zip(targets, self.outputs, strict=True):
            row[block.stretch(label)] = 1
        return targets

    def search_loss(self, block: Block, weights: np.ndarray) -> Loss:
        return (SoftmaxLoss if self.outputs[1:] else LogisticLoss)(self.targets(block), weights)

    def row_losses(self, block: Block, scores: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's negative log-likelihood, negative gradient and curvature."""
        targets = self.targets(block)
        if len(scores) == 1:
            costs, rates = np.logaddexp(0, scores) - targets * scores, expit(scores)
        else:
            logs = log_softmax(scores, axis=0)
            costs, rates = -targets * logs, np.exp(logs)
        return costs.sum(axis=0), targets - rates, rates * (1 - rates)


@dataclass(frozen=True)
class ValueResponse:
    """The target or its logarithm, standardised. ``variance`` is that of a card's errors."""

    log: bool
    centre: float = 0.0
    spread: float = 1.0
    variance: float = 1.0
    bounds: tuple[float, float] = _UNBOUNDED  # a target beyond one counts as that bound

    @staticmethod
    def of(block: Block, log: bool, bounds: tuple[float, float] = _UNBOUNDED) -> "ValueResponse":
        values = ValueResponse(log, bounds=bounds).targets(block)[0, block.stretch(0)]
        size = np.abs(values).max() or 1.0  # so that no square overflows
        if not np.ptp(values):
            return ValueResponse(log, float(values[0]), float(size * 1e-9))
        centre, spread = (values / size).mean() * size, (values / size).std() * size
        return ValueResponse(log, float(centre), float(spread), bounds=bounds)

    def within_range_of(self, block: Block, mask: np.ndarray) -> "ValueResponse":
        """With the targets held within the range of these rows', unless that leaves one value."""
        values = block.numbers[-1, block.stretch(0)]
        low, high = float(values[mask].min()), float(values[mask].max())
        bounds = low if low > values.min() else -math.inf, high if high < values.max() else math.inf
        return self if low == high else ValueResponse.of(block, self.log, bounds)

    def unbounded(self) -> "ValueResponse":
        return replace(self, bounds=_UNBOUNDED)

    def targets(self, block: Block) -> np.ndarray:
        targets, rows = np.zeros((1, block.codes.shape[1])), block.stretch(0)
        values = block.numbers[-1, rows].clip(*self.bounds)
        targets[0, rows] = ((np.log(values) if self.log else values) - self.centre) / self.spread
        return targets

    def search_loss(self, block: Block, weights: np.ndarray) -> HuberLoss:
        return HuberLoss(self.targets(block), weights)

    def jacobian(self, block: Block, weights: np.ndarray) -> float:
        """What makes the costs of two scales comparable, as in Box and Cox (1964)."""
        logs = self.targets(block)[0] * self.spread + self.centre if self.log else 0.0
        return float((weights * (logs + np.log(self.spread))).sum())

    def row_losses(self, block: Block, scores: np.ndarray) -> tuple[np.ndarray, ...]:
        errors = self.targets(block) - scores
        precision = np.full(errors.shape, 1 / self.variance)
        return (errors**2 * precision)[0] / 2, errors * precision, precision


Response = ClassResponse | ValueResponse


def possible_responses(
    data: TrainingData, blocks: AnyBlocks, sample: Block, log: bool | str
) -> list[Response]:
    """The classes, or else a number on each scale that ``log`` and its values allow."""
    if isinstance(data, ClassificationData):
        present = np.flatnonzero(blocks.class_totals).tolist()
        return [ClassResponse(tuple(present[1:] if len(present) == 2 else present))]
    can_log = bool(log) and not blocks.total(_n_not_positive)
    if log == "auto":
        varies = np.ptp(sample.numbers[-1, sample.stretch(0)]) > 0
        scales = [False, True] if can_log and varies else [False]
    elif log and not can_log:
        raise ValueError("log_target=True needs a target that is above zero in every row.")
    else:
        scales = [can_log]
    return [ValueResponse.of(sample, each) for each in scales]


def _n_not_positive(block: Block) -> int:
    return int(np.count_nonzero(block.numbers[-1, block.stretch(0)] <= 0))
