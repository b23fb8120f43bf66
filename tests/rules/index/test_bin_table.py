"""What any search gets from the index, under constraints that know no list."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from skswarm.core import as_table
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.binning import allowed_graph, bin_table
from skswarm.rules.index.terms import term_of
from skswarm.rules.training import ClassificationData, RegressionData

AGE = np.arange(100.0)
TABLE = as_table(pd.DataFrame({"age": AGE, "job": list("ab") * 50}))
LABELS = np.arange(100) % 2
CLASSES = ClassificationData(TABLE, LABELS, None, np.ones(2), 1.0)


def constraints(columns=None, conditions=None):
    parameters = SimpleNamespace(
        forbidden_columns=columns,
        forbidden_conditions=conditions,
        monotonic_cst=None,
        monotonic_mode="hard",
    )
    return Constraints.from_parameters(parameters, TABLE.columns)


def test_blocks_keep_chosen_numbers_beside_classes():
    vocabulary, blocks = bin_table(
        CLASSES, constraints(), map, max_bins=4, numeric=TABLE.columns[:1]
    )
    [block] = blocks.blocks
    assert vocabulary.bins[0].n_bins == 4
    for label in (0, 1):
        assert block.numbers[:, block.stretch(label)].tolist() == [AGE[label::2].tolist()]


def test_a_numeric_target_is_the_last_of_the_numbers():
    data = RegressionData(TABLE, -AGE, None, 1.0)
    [block] = bin_table(data, constraints(), map, numeric=TABLE.columns[:1])[1].blocks
    np.testing.assert_array_equal(block.numbers[:, block.stretch(0)], [AGE, -AGE])


@pytest.mark.parametrize(("columns", "n_terms"), [(["job"], 99 + 3), (["job", "age"], 0)])
def test_the_graph_allows_only_what_is_not_forbidden(columns, n_terms):
    limits = constraints(columns, ["age > 3"])
    vocabulary, blocks = bin_table(CLASSES, limits, map)
    graph = allowed_graph(vocabulary, blocks.blocks[0], limits)
    allowed = [vocabulary.condition(term_of(graph, at)) for at in np.flatnonzero(graph.allowed)]
    assert len(allowed) == n_terms
    assert all(each.value < 3 for each in allowed if each.operator == ">")
