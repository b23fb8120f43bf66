import numpy as np
import pandas as pd

from skswarm.pooling import fit_pooled, make_plan
from skswarm.rules import SwarmScorecardClassifier


def test_a_pooled_card_tests_flags_by_value(seeded):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"female": rng.integers(2, size=2000), "owner": rng.random(2000) < 0.5})
    y = pd.Series(rng.random(2000) < 0.05 + 0.4 * X.female + 0.4 * X.owner, name="bad")
    summaries = seeded(make_plan(X, y), [X.assign(bad=y)])
    card = fit_pooled(summaries, SwarmScorecardClassifier(max_iter=1, random_state=0)).rules
    tests = {str(test) for term in card for test in term.conditions}
    assert tests <= {"female = 0", "female = 1", "owner = True", "owner = False"}
    assert len(tests) == card.n_conditions == 2
    risks = card.predict_proba(X)[:, 1]
    assert risks[X.female == 1].mean() > risks[X.female == 0].mean() + 0.3
