import dask.dataframe as dd
import numpy as np
import pytest

from skswarm.rules import SwarmRuleClassifier, SwarmRuleRegressor


@pytest.mark.parametrize("learner", [SwarmRuleClassifier, SwarmRuleRegressor])
def test_the_other_lists_count_the_rows_of_all_partitions(loans, learner):
    table = loans(1500)
    X = table.drop(columns="risk").assign(months=12 * table.age)
    y = table.risk if learner is SwarmRuleClassifier else (table.risk == "bad") + table.age // 40
    parts = dd.from_pandas(X.assign(y=y), npartitions=3)
    model = learner(max_iter=5, random_state=0).fit(parts.drop(columns="y"), parts.y)
    assert model.alternatives_
    assert len(model.rules_path_) > 3
    for rules in (*model.alternatives_, *model.rules_path_):
        assert rules.to_frame().coverage.tolist() == np.bincount(rules.apply(X)).tolist()
