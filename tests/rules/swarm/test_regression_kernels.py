"""The regression colony's kernels and sums, against plain NumPy on single rows."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data import blocks as blocks_module
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.sampling import Sample
from skswarm.core.data.validation import training_table
from skswarm.core.jit.random import spawn_streams
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules import SwarmRuleRegressor
from skswarm.rules.index.binning import bin_table
from skswarm.rules.index.counting import Batch
from skswarm.rules.index.terms import ABOVE, AT_MOST
from skswarm.rules.swarm.lists.colony.ant import DRAFT, NONE, TRIAL, Problem
from skswarm.rules.swarm.lists.colony.polishing import descend
from skswarm.rules.swarm.lists.colony.tour import pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail
from skswarm.rules.swarm.lists.numbers import ant as ants
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.moments import rule_moments
from skswarm.rules.swarm.lists.numbers.objective import Formula, fit, fit_coefficients, gram_matrix
from skswarm.rules.swarm.lists.numbers.rounding import shortest
from skswarm.rules.swarm.lists.numbers.task import RegressionTask
from skswarm.rules.swarm.lists.numbers.walk import walk
from skswarm.rules.training import RegressionData

cases = pytest.mark.parametrize("seed", range(4))


class Case:
    """A random table, set up for constants with an even seed and for formulas with an odd one."""

    def __init__(self, seed, weighted=False, **parameters):
        self.rng = rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.integers(0, 20, (500, 4)) * 1.0, columns=list("abcd"))
        X["job"] = rng.choice(list("pqrs"), 500)
        y = np.where(X.a > 9, X.b, -X.c) + 5 * (X.job == "q") + rng.normal(size=500)
        X.loc[rng.random(500) < 0.1, "b"] = np.nan
        learner = SwarmRuleRegressor(consequent=["constant", "linear"][seed % 2], **parameters)
        self.table, self.y = training_table(learner, X, None), np.array(y)
        self.weights = rng.random(500) + 0.5 if weighted else np.ones(500)
        constraints = RegressionConstraints.of(learner, self.table)
        data = RegressionData(self.table, self.y, self.weights if weighted else None, 1.0)
        self.task = task = RegressionTask(data, constraints)
        self.vocabulary, self.blocks = bin_table(data, constraints, map, numeric=task.numeric)
        sample = Sample(self.blocks.blocks[0], np.ones(1), True)
        objective = task.sample_objective(self.blocks, sample)
        prices = objective.term_price * (1 + np.arange(len(objective.term_price)))
        self.objective = objective._replace(
            noise=0.1, max_terms=min(3, objective.max_terms), term_price=prices
        )
        self.scales, self.columns = task.scales, list(range(len(task.numeric)))
        self.numbers = np.column_stack([X.iloc[:, self.columns], y])
        scaled = np.nan_to_num((self.numbers - self.scales.centre) / self.scales.spread)
        self.fields = np.column_stack([np.ones(500), scaled])
        bin_counts = self.vocabulary.bin_counts(self.blocks.blocks[0])
        self.graph = self.vocabulary.graph(bin_counts, constraints.monotone)
        self.limits = learner._settings(constraints, 500).limits

    def grams(self, antecedents):
        undecided, grams = np.ones(500, bool), []
        for rule in (*antecedents, ()):
            tests = [self.vocabulary.condition(term).holds(self.table) for term in rule]
            rows = np.all([undecided, *tests], axis=0)
            grams.append((self.fields[rows].T * self.weights[rows]) @ self.fields[rows])
            undecided &= ~rows
        return grams

    def cost(self, antecedents):
        grams = self.grams(antecedents)
        rules = zip(antecedents, grams, strict=False)
        terms = [term for rule, gram in rules if gram[0, 0] for term in rule]
        prices = [
            self.graph.price[c] + (n - 1) * self.graph.member_price[c] for c, _, n, *_ in terms
        ]
        return sum(prices) + sum(slow_fit(self.objective, gram)[0] for gram in grams if gram[0, 0])

    def random_rule(self):
        columns = self.rng.choice(4, self.rng.integers(1, 3), replace=False).tolist()
        return tuple(
            (c, int(self.rng.integers(2)), 1, int(self.rng.integers(3, 16))) for c in columns
        )

    def ant(self, antecedents):
        problem = Problem.of(self.blocks.blocks[0], self.graph, self.objective, self.limits)
        terms, lengths = pack_list(antecedents, 4)
        stream = spawn_streams(np.random.SeedSequence(0), 1)[0]
        problem = problem._replace(limits=self.limits._replace(max_rule_length=4))
        ant = self.task.kernels.new_ant(problem, terms.shape[1:], stream)
        ants.load(problem, ant, terms, lengths)
        return problem, ant


def slow_fit(objective, gram):
    """Forward selection that solves each candidate's ridge regression from the start."""

    def ridge(fields):
        penalty = np.diag(objective.ridge[fields] * objective.noise)
        coefficients = np.zeros(len(gram) - 1)
        coefficients[fields] = np.linalg.solve(
            gram[np.ix_(fields, fields)] + penalty, gram[fields, -1]
        )
        return gram[-1, -1] - coefficients @ gram[:-1, -1], coefficients

    fields, stages, count = [0], [], gram[0, 0]
    while True:
        (squares, coefficients), n_terms = ridge(fields), len(fields) - 1
        optimism = objective.rule_optimism + n_terms * objective.term_optimism
        cost = squares / (2 * objective.noise) * (1 + 2 * optimism / max(count - len(fields), 1))
        stages.append((cost + objective.term_price[fields[1:]].sum(), coefficients))
        best = min(range(len(stages)), key=lambda i: stages[i][0])
        left = [f for f in range(len(gram) - 1) if f not in fields]
        if not left or n_terms + 1 > min(objective.max_terms, count / 2 - 1) or n_terms - best == 2:
            return stages[best]
        costs = [
            ridge([*fields, f])[0] + 2 * objective.noise * objective.term_price[f] for f in left
        ]
        fields.append(left[np.argmin(costs)])


@cases
def test_fit_is_forward_selection_of_a_ridge_regression(seed):
    case = Case(seed)
    formula = Formula.of(case.objective)
    for gram in (case.grams([case.random_rule()])[0] for _ in range(20)):
        cost, coefficients = slow_fit(case.objective, gram)
        moments = gram[np.triu_indices(len(gram))]
        assert fit(case.objective, moments, formula) == pytest.approx(cost)
        fit_coefficients(case.objective, moments, formula)
        assert formula.coefficients == pytest.approx(coefficients)


@cases
def test_an_evaluation_finds_the_best_position_that_brute_force_does(seed):
    case = Case(seed, min_samples_rule=1)
    rules = [((0, ABOVE, 1, 14),), ((1, AT_MOST, 1, 5), (2, ABOVE, 1, 5)), ((3, ABOVE, 1, 12),)]
    problem, ant = case.ant(rules)
    for _ in range(10):
        draft = case.random_rule()
        near = ((*draft[0][:3], draft[0][3] + 1), *draft[1:])
        for slot, rule, like in ((DRAFT, draft, NONE), (TRIAL, near, DRAFT)):
            ant.terms[slot], ant.length[slot] = (part[0] for part in pack_list([rule], 4))
            change, position = ants.evaluate(problem, ant, slot, like)
            lists = [[*rules[:at], rule, *rules[at:]] for at in range(4)]
            grams = [case.grams(each) for each in lists]
            costs = [
                case.cost(each) if gram[at][0, 0] and gram[-1][0, 0] else np.inf
                for at, (each, gram) in enumerate(zip(lists, grams, strict=True))
            ]
            assert change == pytest.approx(min(costs) - case.cost(rules), abs=0.01)
            assert costs[position] == pytest.approx(min(costs))


@cases
def test_a_walk_lowers_the_cost_and_keeps_its_sums_true(seed):
    case = Case(seed)
    problem, ant = case.ant([])
    start = case.task.kernels.tour(problem, ant)
    walk(problem, ant, Trail(problem, MaxMin(), start).snapshot(), 2000, 1.0)
    tour = case.task.kernels.tour(problem, ant)
    assert tour.cost == pytest.approx(case.cost(tour.antecedents()), abs=0.01)
    assert tour.cost < start.cost / 2
    for moments, gram in zip(tour.counts, case.grams(tour.antecedents()), strict=True):
        assert gram_matrix(moments) == pytest.approx(gram, abs=1e-3)


@pytest.fixture
def far_blocks(monkeypatch):
    """Small blocks that are reached only by statistics that can be sent elsewhere."""
    monkeypatch.setattr(blocks_module, "BLOCK_ROWS", 150)
    total = Blocks.total
    monkeypatch.setattr(
        Blocks, "total", lambda self, f, _=None: total(self, pickle.loads(pickle.dumps(f)))
    )


@cases
@pytest.mark.usefixtures("far_blocks")
def test_scales_and_moments_add_up_over_blocks(seed):
    case = Case(seed, weighted=True)
    assert len(case.blocks.blocks) == 4
    numbers = np.ma.masked_invalid(case.numbers)
    average = partial(np.ma.average, axis=0, weights=case.weights)
    deviation = np.sqrt(average((numbers - average(numbers)) ** 2).data)
    assert np.all(np.abs(case.scales.centre - average(numbers).data) < deviation / 20)
    assert case.scales.spread == pytest.approx(deviation, rel=0.05)

    rules = [case.random_rule() for _ in range(4)]
    lists = [rules, rules[1:], [case.random_rule(), *rules], [], rules[::-1], rules]
    moments = rule_moments(
        case.blocks, case.graph.n_bins, case.scales, case.columns, Batch.of(lists)
    )
    grams = [gram for each in lists for gram in case.grams(each)]
    assert np.array([gram_matrix(rule) for rule in moments]) == pytest.approx(np.array(grams))


@pytest.mark.usefixtures("far_blocks")
def test_polishing_moves_a_threshold_and_drops_a_needless_rule():
    case = Case(1)
    rough = [((0, ABOVE, 1, 11),), ((3, ABOVE, 1, 10),)]
    problem, ant = case.ant(rough)
    objective = case.task.table_objective(
        case.blocks, problem, case.task.kernels.tour(problem, ant)
    )
    rules = descend(objective, 0, rough, Monitor(1, None, None, 0))
    assert rules == [((0, ABOVE, 1, 9),)]
    found = case.task.consequents(case.blocks, rules, [()], objective.sums(Batch.of([rules])))
    assert [{term.column.name: term.coefficient for term in then.terms} for then in found] == [
        {"b": pytest.approx(1, abs=0.1)},
        {"c": pytest.approx(-1, abs=0.1)},
    ]


def test_the_shortest_number_within_reach():
    reaches = [1000, 300, 40, 0.1, 0]
    assert [shortest(1234.567, reach) for reach in reaches] == [1000, 1000, 1200, 1234.6, 1234.567]
    assert shortest(-0.02, 0.05) == 0
