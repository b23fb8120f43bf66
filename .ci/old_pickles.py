"""For install-check: pickle models under the first release, and open them under this one.

Usage: python old_pickles.py write|check FILE
"""

import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skswarm.rules import RuleMiner, SwarmRuleClassifier
from skswarm.rules.parts import MEstimate

X, y = load_iris(return_X_y=True)
action, path = sys.argv[1], Path(sys.argv[2])
if action == "write":
    learner = SwarmRuleClassifier(max_iter=2, random_state=0)
    pipeline = make_pipeline(StandardScaler(), learner)
    search = GridSearchCV(pipeline, {"swarmruleclassifier__complexity": [0.5, 1]}, cv=2).fit(X, y)
    stream = clone(learner).partial_fit(X, y)
    models = [search, stream, stream.rules_]
    unfitted = RuleMiner(quality=MEstimate(m=5))
    path.write_bytes(pickle.dumps((models, [m.predict_proba(X) for m in models], unfitted)))
else:
    models, answers, unfitted = pickle.loads(path.read_bytes())
    for model, expected in zip(models, answers, strict=True):
        assert np.array_equal(model.predict_proba(X), expected)
    assert clone(models[0]).fit(X, y).score(X, y) > 0.9
    assert models[1].partial_fit(X, y).n_samples_seen_ == 2 * len(X)
    assert unfitted.get_params() == RuleMiner(quality=MEstimate(m=5)).get_params()
    print("The pickled models answer as before.")
