from itertools import combinations

import numpy as np
import pytest

from skswarm.rules import RuleMiner, parts
from skswarm.rules.parts.kernels.coverage import as_terms
from skswarm.rules.parts.protocol import ScoredRule


@pytest.mark.parametrize("seed", range(4))
def test_no_single_change_beats_the_rule_that_it_ends_on(run_of, mixed_table, seed):
    run = run_of(*mixed_table(seed), quality=parts.Laplace(), discretizer=parts.EqualFrequency())
    table, label = run.table, seed % 3
    rows = table.positions(table.everyone)
    is_class = np.isin(rows, table.positions(table.of_class(label, table.everyone)))

    def laplace(rule):
        covered = np.ones(len(rows), bool)
        for column, (start, stop) in rule.items():
            covered &= np.isin(table.index.codes[column, rows], range(start, stop))
        return (is_class[covered].sum() + 1) / (covered.sum() + 3) if covered.sum() >= 10 else 0

    problem = run.problem(table.everyone, label)
    found = parts.HillClimbing().improve(run, problem, ScoredRule(as_terms([(3, 0, 1)]), label, 0))
    rule = {column: (start, stop) for column, start, stop, _ in found.terms.tolist()}
    assert found.quality == pytest.approx(laplace(rule))
    assert laplace(rule) > laplace({3: (0, 1)})
    for column, n_values in enumerate(table.n_values):
        assert laplace({c: ends for c, ends in rule.items() if c != column}) <= laplace(rule)
        low, high = rule.get(column, (0, n_values))
        for start, stop in combinations(range(n_values + 1), 2):
            moves_one_end = (start == low or stop == high) and stop - start < n_values
            if moves_one_end if table.ordered[column] else stop == start + 1:
                assert laplace(rule | {column: (start, stop)}) <= laplace(rule)


def test_it_widens_a_bin_into_the_true_interval():
    X = np.arange(100.0)[:, None]
    y = (X[:, 0] >= 20) & (X[:, 0] < 60)
    miner = RuleMiner(discretizer=parts.EqualFrequency(10), random_state=0)
    assert len(miner.fit(X, y).rules_) > 3
    miner.set_params(local_search=parts.HillClimbing())
    assert (len(miner.fit(X, y).rules_), miner.score(X, y)) == (2, 1)


def test_it_keeps_to_the_longest_rule_allowed(mixed_table):
    miner = RuleMiner(local_search=parts.HillClimbing(), quality=parts.Laplace(), max_rule_length=1)
    rules = miner.set_params(random_state=0).fit(*mixed_table(0)).rules_
    assert max(len({c.column.name for c in rule.conditions}) for rule in rules) == 1


@pytest.mark.parametrize(
    "misfit", [{"strategy": parts.WholeList()}, {"graph": parts.AcyclicGraph(monotonic_cst=[1])}]
)
def test_parts_that_it_would_not_serve_are_refused(misfit):
    with pytest.raises(ValueError, match="HillClimbing does not fit"):
        RuleMiner(local_search=parts.HillClimbing(), **misfit).fit([[0], [1]], [0, 1])
