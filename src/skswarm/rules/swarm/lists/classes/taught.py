"""The search for class rules on rows that a teacher labelled, beside the table's own."""

from functools import cached_property

import numpy as np

from skswarm.core.data.blocks import Block, Blocks
from skswarm.core.data.sampling import Sample, share_out
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.counting import Batch, class_counts
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.swarm.lists.classes.task import ClassificationTask
from skswarm.rules.swarm.lists.classes.taught_halves import taught_halves
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.pruning import Strict
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.stability import Half
from skswarm.rules.swarm.lists.teachers import Teacher
from skswarm.rules.swarm.resampling import halves
from skswarm.rules.training import ClassificationData

# These were tuned on the 17 two-class field tables, with benchmarks/rule_field.py.
_SAMPLE_ROWS, _N_EVALS = 8192, 60
# A condition's price in nats, for labels that hold so many, and the power by which it follows them.
_PRICE, _REFERENCE_NATS, _PRICE_EXPONENT = 0.9, 1000, 0.9
# In the pruning by the teacher's labels alone, a row counts so many times: they hold no luck.
_TEACHER_WEIGHT = 4
_COLUMN_PRICE = 4  # in conditions
# In a rule's stated rates, a scorecard's mean counts for so many rows.
_PRIOR_ROWS = 100
# Less likely labels are left out, or many classes would each need a copy of every row.
_LEAST_PROBABILITY = 1e-4


class ExplainingTask(ClassificationTask):
    """The list follows a user's teacher. Only its stated rates come from the table's labels."""

    error_share = 0.5  # of what errors cost without a teacher

    def __init__(
        self,
        data: ClassificationData,
        constraints: ClassListConstraints,
        teacher: Teacher,
        classes: np.ndarray,
    ) -> None:
        super().__init__(data, teacher.within(constraints))
        self.teacher, self.n_evals = teacher, _N_EVALS
        self.probabilities = teacher.probabilities(classes) * (data.class_totals > 0)

    def sample(
        self, vocabulary: Vocabulary, blocks: AnyBlocks, seed: np.random.SeedSequence
    ) -> Sample:
        rows = self.teacher.rows
        self.codes = np.array([b.encode(rows.column(b.column.name)[1]) for b in vocabulary.bins])
        self._n_bins = np.array([bins.n_bins for bins in vocabulary.bins])
        self.real = super().sample(vocabulary, blocks, seed)
        return self.mixed(self.real, self.probabilities, np.random.default_rng(seed))

    def mixed(self, real: Sample, probabilities: np.ndarray, rng: np.random.Generator) -> Sample:
        """The rows that ants search, given the table's sample and the generated rows' labels."""
        shares = probabilities.mean(axis=0)
        sizes = _class_sizes(shares, len(probabilities))
        parts = [
            self.codes[:, _drawn(probabilities[:, k], size, rng)] for k, size in enumerate(sizes)
        ]
        return _sample_of(parts, shares * self.data.total_weight)

    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """A teacher's labels hold no luck, so prices only keep the list short."""
        objective, graph = problem.objective, problem.graph
        scale = self._evidence_scale()
        price = _PRICE * (scale * self.data.information / _REFERENCE_NATS) ** _PRICE_EXPONENT
        objective = objective._replace(
            likelihood_weight=scale * objective.likelihood_weight,
            error_cost=scale * self.error_share * objective.error_cost,
        )
        return problem._replace(graph=graph.at_one_price(price / complexity), objective=objective)

    def _evidence_scale(self) -> float:
        """However small the table, the teacher can be asked about as many rows as are searched."""
        return _SAMPLE_ROWS / 2 / (self.data.likelihood_weight * self.data.total_weight)

    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        return near[0]

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        """Generated rows repeat the table's cells, by which an idle column can tell them apart."""
        return _COLUMN_PRICE * problem.graph.price[0]

    def rates_and_decisions(
        self, antecedents: list[Antecedent], sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rates, _ = super().rates_and_decisions(antecedents, sums)
        return rates, self.data.decisions(self._taught_counts(antecedents))

    def _taught_counts(self, antecedents: list[Antecedent]) -> np.ndarray:
        return class_counts(self._labelled, self._n_bins, Batch.of([antecedents]))

    @cached_property
    def _labelled(self) -> Blocks:
        """Each generated row in each class, weighted by its probability."""
        labels, rows = np.nonzero(self.probabilities.T > _LEAST_PROBABILITY)
        weights, n_classes = self.probabilities[rows, labels], self.probabilities.shape[1]
        block = Block.of(self.codes[:, rows], labels, n_classes, weights)
        return Blocks([block], self.probabilities.sum(axis=0), map)

    def fidelity(self, rules: RuleList) -> float:
        unseen = self.teacher.unseen
        return float(np.mean(rules.predict(unseen) == self.teacher.predict(unseen)))


class TaughtTask(ExplainingTask):
    """The list learns from a scorecard and from the table's labels, in equal parts."""

    error_share = 0.1

    def mixed(self, real: Sample, probabilities: np.ndarray, rng: np.random.Generator) -> Sample:
        totals, parts = self.data.class_totals, []
        for k, size in enumerate(_class_sizes(totals, len(probabilities)) // 2):
            own = real.block.rows_of(k)[0]
            if n_own := own.shape[1]:
                # Whole repeats, so that all of a class's rows weigh the same.
                size = n_own * (size // n_own) or max(1, size)
                own = own[:, _drawn(np.ones(n_own), size, rng)]
            generated = _drawn(probabilities[:, k], own.shape[1], rng)
            parts.append(np.hstack([own, self.codes[:, generated]]))
        return _sample_of(parts, totals)

    def _evidence_scale(self) -> float:
        return 1.0

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        """The scorecard has chosen the columns."""
        return 0.0

    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """Real rows bring their luck, so each condition must also hold on the teacher's alone."""
        problem = super().priced(problem, complexity, seed, monitor)
        sample = super().mixed(self.real, self.probabilities, np.random.default_rng(seed))
        weight = _TEACHER_WEIGHT * np.where(sample.row_weight, sample.row_weight, 1)
        objective = problem.objective.for_rows_of(weight)._replace(
            row_weight=weight / _TEACHER_WEIGHT
        )
        strict = Problem.of(sample.block, problem.graph, objective, problem.limits)
        self._strict = Strict(strict, scouted=None, margin=0)
        return problem

    def halves(
        self, problem: Problem, sample: Sample, n_resamples: int, seed: np.random.SeedSequence
    ) -> list[Half]:
        drawn = halves(self.real, self.data.reliability, n_resamples, seed)
        cheaper = problem._replace(graph=problem.graph.with_prices_times(0.5**_PRICE_EXPONENT))
        n_generated = _SAMPLE_ROWS // 2
        usable = self.constraints.usable
        return taught_halves(
            cheaper, self.real, drawn, self.teacher, n_generated, self.mixed, seed, usable
        )

    def rates_and_decisions(
        self, antecedents: list[Antecedent], sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The search chose each rule's rows, and not the scorecard's opinion of them."""
        taught = self._taught_counts(antecedents)
        prior = taught / np.maximum(taught.sum(axis=1, keepdims=True), _LEAST_PROBABILITY)
        counts = sums + prior * _PRIOR_ROWS / self.data.reliability
        return ClassificationTask.rates_and_decisions(self, antecedents, counts)


def _class_sizes(totals: np.ndarray, n_generated: int) -> np.ndarray:
    n_rows = min(_SAMPLE_ROWS, n_generated)
    return share_out(np.ceil(totals / totals.sum() * n_rows**2), n_rows)


def _drawn(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Rows at even steps of their summed weights. Like rows are neighbours, so little is luck."""
    order = np.argsort(weights, kind="stable")
    ends = np.cumsum(weights[order])
    places = (np.arange(size) + rng.random()) / max(1, size) * (ends[-1] if size else 0)
    return order[np.searchsorted(ends, places).clip(max=len(order) - 1)]


def _sample_of(parts: list[np.ndarray], totals: np.ndarray) -> Sample:
    """It is all that there is of the mixture, and so exact."""
    sizes = np.array([part.shape[1] for part in parts])
    block = Block.of(np.hstack(parts), np.repeat(np.arange(len(parts)), sizes), len(parts))
    return Sample(block, totals / np.maximum(sizes, 1), exact=True)
