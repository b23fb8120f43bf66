"""The terms that a search may use on a table, and their translation to what people write."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.blocks import PADDING, Block
from skswarm.core.data.table import Column
from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.index.binning import allowed_graph
from skswarm.rules.index.terms import ABOVE, MISSING, PRESENT, Antecedent, Term
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.scorecard import Slope
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.swarm.scorecards.design import Basis
from skswarm.rules.swarm.scorecards.slopes import SLOPE, Knots, slope_term


class CardVocabulary:
    """A table's conditions, with its slopes and the expert's terms.

    ``numeric`` are the columns of the block's numbers, and ``weights`` are in the table's rows.
    """

    def __init__(
        self,
        conditions: Vocabulary,
        constraints: ScorecardConstraints,
        block: Block,
        weights: np.ndarray,
        numeric: Sequence[Column],
        min_samples_rule: float,
    ) -> None:
        self.constraints, self._conditions = constraints, conditions
        self.columns = [bins.column for bins in conditions.bins]
        self._places = {column.name: place for place, column in enumerate(self.columns)}
        self.graph = allowed_graph(conditions, block, constraints)
        self._allowed: dict[Term, bool] = {}
        self._min_samples_rule, rows = min_samples_rule, block.codes[0] != PADDING
        self._bin_weights = [  # the last is of the missing cells
            np.bincount(codes[rows], weights[rows], n_bins + 1)
            for codes, n_bins in zip(block.codes, self.graph.n_bins, strict=True)
        ]

        fields, knots = {}, {}
        for field, column in enumerate(numeric):
            place = self._places[column.name]
            cells, edges = block.numbers[field], conditions.bins[place].edges
            bounds = [(s.low, s.high) for s in constraints.slopes if s.column.name == column.name]
            fields[place] = field
            knots[place] = Knots.of(
                cells, edges, block.codes[place], weights, min_samples_rule, bounds
            )
        self.basis = Basis(self.graph.n_bins, fields, knots)

        # Of the expert's terms that say the same in other words, the first stands for all.
        self.given: dict[Antecedent, WrittenTerm] = {}
        for written in constraints.terms:
            self.given.setdefault(self._term(written), written)
        self.n_kept = len(self.given) if constraints.keeps_terms else 0

    def allows(self, condition: Term) -> bool:
        """Whether a learned term may have this condition, or be this slope."""
        if condition not in self._allowed:
            self._allowed[condition] = self._work_out(condition)
        return self._allowed[condition]

    def written(self, term: Antecedent) -> WrittenTerm:
        if self.n_kept and term in self.given:
            return self.given[term]
        if term[0][1] == SLOPE:
            return (), self._slope(term[0])
        return tuple(map(self._conditions.condition, term)), None

    def compared(self) -> list[list[Antecedent]]:
        """For each dominance of two columns, the terms that are its own conditions."""
        pairs = [pair for pair in self.constraints.dominance if len(pair.columns) == 2]
        term, has = self._conditions.term, self._conditions.has
        return [[(term(c),) for c in (pair.higher, pair.lower) if has(c.column)] for pair in pairs]

    def on_rarer_side(self, term: Antecedent) -> Antecedent:
        """A lone test for missing cells and its opposite fit alike, and the rarer reads better."""
        (place, operator, *rest), *others = term
        if others or operator not in (MISSING, PRESENT):
            return term
        weights = self._bin_weights[place]
        rarer = (place, MISSING if weights[-1] <= weights[:-1].sum() else PRESENT, *rest)
        return (rarer,) if self.allows(rarer) else term

    def _term(self, written: WrittenTerm) -> Antecedent:
        conditions, slope = written
        if slope is None:
            return tuple(sorted(set(map(self._conditions.term, conditions))))
        place = self._places[slope.column.name]
        low, high = self.basis.knots[place].values.searchsorted([slope.low, slope.high]).tolist()
        return slope_term(place, low, high)

    def _slope(self, condition: Term) -> Slope:
        place, _, _, *bounds = condition
        low, high = self.basis.knots[place].values[bounds].tolist()
        return Slope(self.columns[place], low, high, 1.0)

    def _work_out(self, condition: Term) -> bool:
        (place, operator, _, *named), graph = condition, self.graph
        if operator == SLOPE:
            bounds = self.basis.knots[place].values[named]
            return not self.constraints.forbids_learned_slope(self.columns[place], *bounds)
        # An expert's `x = 3`, or category without rows, has neighbours that are not on the graph.
        if min(named) < 0 or (operator < MISSING and (operator <= ABOVE) != graph.ordered[place]):
            return False
        if not all(graph.allowed[2 * (graph.first[place] + b) + operator % 2] for b in named):
            return False
        if len(named) > 1 and self.constraints.forbids(self._conditions.condition(condition)):
            return False
        return self._is_supported(condition)

    def _is_supported(self, condition: Term) -> bool:
        """Whether enough rows lie on both sides. Or else a rule could single out a few outliers."""
        place, operator, _, *named = condition
        weights = self._bin_weights[place]
        side = (weights[: named[0] + 1] if operator <= ABOVE else weights[named]).sum()
        both = (weights if operator >= MISSING else weights[:-1]).sum()
        return bool(min(side, both - side) >= self._min_samples_rule)
