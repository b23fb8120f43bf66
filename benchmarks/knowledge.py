"""What true and false constraints on several columns cost, on a table of telephone customers."""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from learners import timed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from tables import indexed

from skswarm.rules import SwarmRuleClassifier, SwarmScorecardClassifier

# The first of each pair is the likelier to leave.
ONE_COLUMN = [
    ('contract = "Month-to-month"', 'contract = "One year"'),
    ('contract = "One year"', 'contract = "Two year"'),
    ('internet_service = "Fiber optic"', "internet_service = DSL"),
]
TWO_COLUMNS = [('contract = "Month-to-month"', "paperless_billing = 1")]


def constraints() -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {"none": {}}
    for name, pairs in ("one column", ONE_COLUMN), ("two columns", TWO_COLUMNS):
        false = {"dominance_cst": [pair[::-1] for pair in pairs]}
        found[f"{name}, true"] = {"dominance_cst": pairs}
        found[f"{name}, reversed"] = false
        found[f"{name}, reversed, soft"] = false | {"monotonic_mode": "soft"}
    return found | {name: {"interaction_cst": name} for name in ("pairwise", "no_interactions")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds field/")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 5000], help="to learn from")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    data, found = indexed(options.data / "field", "telco-churn"), []
    for n_rows in options.rows:
        for seed in range(options.splits):
            split = train_test_split(
                np.arange(len(data.y)), train_size=n_rows, stratify=data.y, random_state=seed
            )
            train, test = map(data.take, split)
            for learner in SwarmRuleClassifier, SwarmScorecardClassifier:
                for name, given in constraints().items():
                    model = learner(**given, n_resamples=0, random_state=seed, n_jobs=1)
                    seconds = timed(model.fit, train.X, train.y, clock=time.process_time)
                    auc = roc_auc_score(test.y, model.predict_proba(test.X)[:, 1])
                    found.append((name, learner.__name__, n_rows, auc, seconds))
    frame = pd.DataFrame(found, columns=["constraint", "learner", "rows", "AUC", "seconds"])
    for measure, average in ("AUC", "mean"), ("seconds", "median"):
        table = frame.pivot_table(measure, "constraint", ["learner", "rows"], average, sort=False)
        print(f"\n{measure}\n{table.sort_index(axis=1).round(3).to_string()}")


if __name__ == "__main__":
    main()
