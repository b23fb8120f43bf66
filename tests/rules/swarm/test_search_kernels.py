"""Each kernel of the search against a plain twin that works row by row."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

from skswarm.core import as_table
from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.random import spawn_streams
from skswarm.optimize import MaxMin
from skswarm.rules import SwarmRuleClassifier
from skswarm.rules.index import terms as T
from skswarm.rules.index.binning import bin_table, sample_for
from skswarm.rules.index.counting import Batch, class_counts
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.swarm.lists.classes import ant as ants
from skswarm.rules.swarm.lists.classes.gains import gather
from skswarm.rules.swarm.lists.classes.objective import log_gamma
from skswarm.rules.swarm.lists.classes.task import ClassificationTask
from skswarm.rules.swarm.lists.classes.walk import walk
from skswarm.rules.swarm.lists.colony.ant import AIM, TRIAL, Limits, Problem, new_ant
from skswarm.rules.swarm.lists.colony.gains import PER_NAT
from skswarm.rules.swarm.lists.colony.scan import best_term
from skswarm.rules.swarm.lists.colony.tour import pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail
from skswarm.rules.training import ClassificationData

SEEDS = range(6)


class Case:
    """A random table with every kind of column, set up for a search."""

    def __init__(self, seed, n_rows=400, weighted=False):
        self.rng = rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "number": rng.normal(size=n_rows),
                "nominal": rng.choice(list("abcdef"), n_rows),
                "ordinal": pd.Categorical(rng.integers(5, size=n_rows), ordered=True),
                "date": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
            }
        )
        n_classes = 2 + seed % 3
        self.y = (rng.integers(3, size=n_rows) + (frame.number > 0) * 3).to_numpy() % n_classes
        self.y = np.where(frame.nominal == "a", n_classes - 1, self.y)
        self.table = as_table(frame.mask(rng.random(frame.shape) < 0.1))
        self.weights = rng.random(n_rows) + 0.1 if weighted else None
        data = ClassificationData(
            self.table, self.y, self.weights, rng.random(n_classes) + 0.5, 1.0
        )
        constraints = ClassListConstraints.of(
            SwarmRuleClassifier(), self.table.columns, np.arange(n_classes)
        )
        self.vocabulary, self.blocks = bin_table(data, constraints, map)
        sample = sample_for(self.vocabulary, self.blocks, np.random.SeedSequence(0))
        self.graph = self.vocabulary.graph(self.vocabulary.bin_counts(sample.block), {})
        self.task = ClassificationTask(data, constraints)
        objective = self.task.sample_objective(self.blocks, sample)
        self.problem = Problem.of(sample.block, self.graph, objective, Limits(30, 99, 5, 1.0, 0))

    def random_term(self):
        term = T.pack_terms([()])[0]
        T.term_at(self.graph, self.rng.choice(np.flatnonzero(self.graph.allowed)), term)
        if self.rng.random() < 0.3:
            members = np.sort(self.rng.choice(6, self.rng.integers(1, 5), replace=False))
            return 1, int(self.rng.choice([T.IN, T.NOT_IN])), len(members), *members.tolist()
        return tuple(term[:4].tolist())

    def random_list(self, n_rules=5):
        return [(self.random_term(), self.random_term()) for _ in range(n_rules)]

    def ant(self, antecedents):
        terms, lengths = pack_list(antecedents, 5)
        stream = spawn_streams(np.random.SeedSequence(0), 1)[0]
        ant = new_ant(self.problem, terms.shape[1:], stream)
        ants.load(self.problem, ant, terms, lengths)
        return ant

    def put_on_trial(self, ant, antecedent):
        ant.terms[TRIAL, : len(antecedent)] = T.pack_terms(antecedent)
        ant.length[TRIAL] = len(antecedent)
        return ants.evaluate(self.problem, ant, TRIAL)

    def counts(self, antecedents):
        """From the printed conditions on the raw cells."""
        deciding = np.full(len(self.y), len(antecedents))
        for position, rule in reversed(list(enumerate(antecedents))):
            passed = [self.vocabulary.condition(term).holds(self.table) for term in rule]
            deciding[np.all(passed, axis=0)] = position
        counts = np.zeros((len(antecedents) + 1, self.y.max() + 1))
        np.add.at(counts, (deciding, self.y), 1 if self.weights is None else self.weights)
        return counts

    def cost(self, antecedents):
        counts, objective = self.counts(antecedents), self.problem.objective
        prior, weighted_counts = 1 / counts.shape[1], counts * objective.error_cost
        code = gammaln(counts.sum(1) + 1) - (gammaln(counts + prior) - gammaln(prior)).sum(1)
        used = [
            t for rule, row in zip(antecedents, counts, strict=False) if row.any() for t in rule
        ]
        price = sum(
            self.graph.price[t[0]] + (t[2] - 1) * self.graph.member_price[t[0]] for t in used
        )
        errors = weighted_counts.sum() - sum(saved(row, objective.error_cost) for row in counts)
        return code.sum() + errors + price

    def in_use(self, antecedents):
        return [
            r for r, row in zip(antecedents, self.counts(antecedents), strict=False) if row.any()
        ]


def saved(counts, error_cost):
    """The errors that a rule avoids: the mean of its two best stakes, and half their shrunk gap."""
    weighted_counts = counts * error_cost
    second, first = np.argsort(weighted_counts)[-2:]
    lead, pair = weighted_counts[first] - weighted_counts[second], [first, second]
    if lead == 0:
        return weighted_counts[first]
    variance = error_cost[pair].sum() ** 2 * counts[pair].prod() / counts[pair].sum()
    return weighted_counts[pair].mean() + lead * max(0, 1 - 3 * variance / lead**2) / 2


def passes(term, code, n_bins):
    _, operator, _, *named = term
    if operator in (T.MISSING, T.PRESENT):
        return (code == n_bins) == (operator == T.MISSING)
    tests = [code <= named[0], code > named[0], code in named, code not in named]
    return code < n_bins and tests[operator]


def test_log_gamma():
    values = np.geomspace(1e-4, 1e7, 200)
    assert list(map(log_gamma, values)) == pytest.approx(gammaln(values), abs=2e-7, rel=1e-12)


@pytest.mark.parametrize(("n_rows", "weighted"), [(400, False), (400, True), (140_000, True)])
def test_batch_counts_equal_those_of_the_printed_conditions(n_rows, weighted):
    case = Case(1, n_rows, weighted)
    lists = [case.random_list(n_rules) for n_rules in (4, 0, 7)]
    found = class_counts(case.blocks, case.graph.n_bins, Batch.of(lists))
    assert found == pytest.approx(np.vstack([case.counts(each) for each in lists]))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rule_goes_to_the_cheapest_position_at_its_exact_cost(seed):
    case = Case(seed)
    rules = case.in_use(case.random_list())
    ant = case.ant(rules)
    for draft in case.random_list(8):
        lists = [[*rules[:at], draft, *rules[at:]] for at in range(len(rules) + 1)]
        costs = [
            case.cost(each) if case.counts(each)[at].any() else np.inf
            for at, each in enumerate(lists)
        ]
        change, position = case.put_on_trial(ant, draft)
        assert change == pytest.approx(min(costs) - case.cost(rules), abs=1e-4)
        assert costs[position] == pytest.approx(min(costs))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_keeps_its_books_and_lowers_the_cost(seed):
    case = Case(seed)
    ant = case.ant(case.in_use(case.random_list()))
    start = case.task.kernels.tour(case.problem, ant)
    trail = Trail(case.problem, MaxMin(0.3), start)
    for temperature in (50.0, 5.0, 0.1):
        walk(case.problem, ant, trail.snapshot(), 500, temperature)
        tour = case.task.kernels.tour(case.problem, ant)
        np.testing.assert_array_equal(tour.counts, case.counts(tour.antecedents()))
        assert tour.cost == pytest.approx(case.cost(tour.antecedents()), abs=1e-4)
        trail.deposit([tour])
    assert tour.cost < start.cost


@pytest.mark.parametrize("seed", SEEDS)
def test_gathered_rows_and_their_gains(seed):
    case = Case(seed)
    rules, trial = case.in_use(case.random_list()), (case.random_term(),)
    ant, codes, objective = case.ant(rules), case.problem.codes, case.problem.objective
    case.put_on_trial(ant, trial)
    ant.by_class[AIM] = aim = case.rng.random(case.y.max() + 1) * 20
    n_rows, whole = gather(case.problem, ant, 1, 0.0)

    def covers(rule, row):
        return all(passes(t, codes[t[0], row], case.graph.n_bins[t[0]]) for t in rule)

    def row_cost(counts, k):
        wrong = counts[k] * objective.error_cost[k] < (counts * objective.error_cost).max()
        rate = (counts[k] + objective.prior) / (counts.sum() + 1)
        return wrong * objective.error_cost[k] - np.log(rate)

    counts, expected = case.counts(rules), {}
    for k, (start, stop) in enumerate(pairwise(case.problem.class_words * 64)):
        for row in (row for row in range(start, stop) if codes[0, row] != PADDING):
            owner = next(j for j, rule in enumerate([*rules, ()]) if covers(rule, row))
            if owner >= 1 and covers(trial, row):
                expected[row] = row_cost(counts[owner], k) - row_cost(aim, k)
    found = dict(zip(ant.rows[:n_rows].tolist(), ant.true_gains[:n_rows] / PER_NAT, strict=True))
    assert whole
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("column", range(4))
@pytest.mark.parametrize("seeded", [False, True])
def test_a_scan_finds_the_term_that_brute_force_does(seed, column, seeded):
    case = Case(seed)
    graph, codes, n_bins = case.graph, case.problem.codes[column], case.graph.n_bins[column]
    ant = case.ant([])
    rows = case.rng.choice(np.flatnonzero(codes != PADDING), 150, replace=False)
    gains = case.rng.integers(-3 * PER_NAT, 3 * PER_NAT, 150)
    ant.rows[:150], ant.gains[:150] = rows, gains

    def score(term):
        kept = sum(g for r, g in zip(rows, gains, strict=True) if passes(term, codes[r], n_bins))
        return (kept - gains.sum()) / PER_NAT - (term[2] - 1) * graph.member_price[column]

    candidates = [(column, operator, 1, n_bins) for operator in (T.MISSING, T.PRESENT)]
    operators, sizes = (
        ((T.AT_MOST, T.ABOVE), [1]) if graph.ordered[column] else ((T.IN, T.NOT_IN), range(1, 7))
    )
    for size in sizes:
        for named in combinations(range(n_bins - 1), size):
            candidates += [(column, operator, size, *named) for operator in operators]
    best = max(score(t) for t in candidates if not seeded or passes(t, codes[rows[0]], n_bins))

    term = T.pack_terms([()])[0]
    found = best_term(case.problem, ant, 150, column, rows[0] if seeded else -1, term)
    if best > 0:
        assert found + graph.price[column] == pytest.approx(best, abs=1e-3)
        assert score(term[: 3 + term[2]].tolist()) == pytest.approx(best, abs=1e-3)
    else:
        assert found == -np.inf
