"""The search for regression rules on rows that a teacher labelled."""

import numpy as np
from sklearn.metrics import r2_score

from skswarm.core.data.blocks import Block, Blocks
from skswarm.core.data.sampling import Sample
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.counting import Batch
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.moments import rule_moments
from skswarm.rules.swarm.lists.numbers.objective import Objective
from skswarm.rules.swarm.lists.numbers.task import RegressionTask
from skswarm.rules.swarm.lists.teachers import Teacher
from skswarm.rules.training import RegressionData

_SAMPLE_ROWS = 4096
# The sample counts as so many rows with this noise, which suits the colony's temperatures.
_EVIDENCE, _NOISE = 1000, 0.1
# The shares of the teacher's variance that a condition and a term must explain. A scorecard of
# a set of benchmarks/regression.py then gets some thirty conditions.
_CONDITION_SHARE, _TERM_SHARE = 1.5e-3, 4e-4


class ExplainingTask(RegressionTask):
    """The list follows a teacher. The table gives the thresholds, and each rule's least size."""

    _bounds_extremes = False

    def __init__(
        self, data: RegressionData, constraints: RegressionConstraints, teacher: Teacher
    ) -> None:
        super().__init__(data, teacher.within(constraints))
        self.teacher = teacher

    def sample(
        self, vocabulary: Vocabulary, blocks: AnyBlocks, seed: np.random.SeedSequence
    ) -> Sample:
        rows = self.teacher.rows.take(slice(_SAMPLE_ROWS))
        codes = [bins.encode(rows.column(bins.column.name)[1]) for bins in vocabulary.bins]
        numbers = [*(rows.column(c.name)[1] for c in self.numeric), self.teacher.values(rows)]
        block = Block.of(np.array(codes), np.zeros(len(rows), np.intp), 1, None, np.array(numbers))
        self._labelled = Blocks([block], np.array([float(len(rows))]), map)
        self._row_weight, self._n_rows = self.data.total_weight / len(rows), len(rows)
        return Sample(block, np.array([self._row_weight]), exact=True)

    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Objective:
        objective = super().sample_objective(self._labelled, sample)
        return objective._replace(noise=_NOISE, rule_optimism=0.0, term_optimism=0.0)

    def _evidence_of(self, row_weight: float) -> float:
        return _EVIDENCE / self._n_rows

    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """A teacher's labels hold no luck, so prices only keep the list short."""
        graph, objective, nats = problem.graph, problem.objective, _EVIDENCE / (2 * _NOISE)
        term_price = np.full(len(objective.signs), _TERM_SHARE * nats / complexity)
        return problem._replace(
            graph=graph.at_one_price(_CONDITION_SHARE * nats / complexity),
            objective=objective._replace(term_price=term_price),
        )

    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        return near[0]

    def consequents(
        self,
        blocks: AnyBlocks,
        antecedents: list[Antecedent],
        conditions: list[tuple[Condition, ...]],
        sums: np.ndarray,
    ) -> list[ValueConsequent]:
        batch = Batch.of([antecedents])
        sums = rule_moments(self._labelled, self._n_bins, self.scales, self._columns, batch)
        return super().consequents(self._labelled, antecedents, conditions, self._row_weight * sums)

    def _shrinks_towards(self, batch: Batch) -> list[float | None]:
        return [None] * batch.list_starts[1]

    def fidelity(self, rules: ValueList) -> float:
        unseen = self.teacher.unseen
        return float(r2_score(self.teacher.values(unseen), rules.predict(unseen)))
