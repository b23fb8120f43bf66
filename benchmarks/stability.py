"""``rule_stability_`` against real fits on halves of the rows, and what it adds to a fit's time."""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from learners import timed
from scorecards import DECOY, SEVERAL, field_tables, unseen_tables, with_decoys
from sklearn.base import clone, is_classifier
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from tables import DataSet, indexed, measured
from threadpoolctl import threadpool_limits

from skswarm import rules

NUMBERS = "abalone auto-mpg concrete"


def totals(model: Any, X: pd.DataFrame) -> np.ndarray:
    """``[row, output]``: what a card adds up, or what a list predicts."""
    if not is_classifier(model):
        found = model.rules_.points(X) if is_card(model) else model.predict(X)
        return found[:, None]
    rates = model.predict_proba(X)
    if not is_card(model):
        return rates
    logs = np.log(rates.clip(1e-300))
    return logs - logs.mean(axis=1, keepdims=True)


def is_card(model: Any) -> bool:
    return isinstance(model.rules_, rules.Scorecard)


def passing(conditions: Any, X: pd.DataFrame) -> np.ndarray:
    text = " AND ".join(map(str, conditions))
    return rules.RuleList.parse(f"IF {text} THEN a\nELSE b", X).apply(X) == 0


def found_terms(model: Any, X: pd.DataFrame, others: list[np.ndarray]) -> np.ndarray:
    """``[refit, term]``: whether regressing its totals on the card gives half of each weight."""
    values = [np.ones(len(X))]
    for term in list(model.rules_)[1:]:
        if slope := term.consequent.slope:
            cells = X[slope.column.name].astype(float).fillna(slope.low)
            values.append(
                (cells.clip(slope.low, slope.high) - slope.low) / (slope.high - slope.low)
            )
        else:
            values.append(passing(term.conditions, X))
    inverse = np.linalg.pinv(np.array(values, float).T)[1:]
    own, *others = (each - each.mean(axis=0) for each in (totals(model, X), *others))
    scaled = (each * max(1, np.vdot(each, own) / (np.vdot(each, each) + 1e-9)) for each in others)
    weights = inverse @ own
    return np.array([(weights * (inverse @ each - weights / 2)).sum(1) > 0 for each in scaled])


def found_rules(model: Any, X: pd.DataFrame, others: list[np.ndarray]) -> np.ndarray:
    """``[refit, rule]``: whether it sets a rule's rows half as far from the rules below."""
    *listed, _ = model.rules_
    holds = np.array([*(passing(rule.conditions, X) for rule in listed), np.ones(len(X), bool)])
    deciding, predictions = holds.argmax(axis=0), np.array([totals(model, X), *others])
    effects = np.zeros((len(predictions), len(listed)))
    for rule in range(len(listed)):
        below = rule + 1 + holds[rule + 1 :].argmax(axis=0)
        for later in np.unique(below[deciding == rule]):
            rows = (deciding == rule) & (below == later)
            gaps = predictions[:, rows].mean(1) - predictions[:, deciding == later].mean(1)
            effects[:, rule] += rows.sum() * gaps @ gaps[0]
    return effects[1:] > effects[0] / 2


def refits(model: Any, data: DataSet, n_refits: int) -> list[np.ndarray]:
    """The totals of real fits on halves, for all rows."""
    splitter = RepeatedStratifiedKFold if is_classifier(model) else RepeatedKFold
    halves = splitter(n_splits=2, n_repeats=n_refits // 2, random_state=0).split(data.X, data.y)
    other = clone(model).set_params(n_resamples=0)
    if hasattr(other, "log_target"):
        other.set_params(log_target=model.rules_.log)
    return [totals(other.fit(data.X.iloc[rows], data.y[rows]), data.X) for rows, _ in halves]


def compared(model: Any, data: DataSet, n_refits: int) -> tuple[pd.DataFrame, list[float]]:
    plain, model = clone(model).set_params(n_resamples=0), clone(model)
    seconds = [timed(m.fit, data.X, data.y, clock=time.process_time) for m in (plain, model)]
    shown = slice(1, None) if is_card(model) else slice(-1)
    parts = [rule.conditions or rule.consequent.terms for rule in list(model.rules_)[shown]]
    found = found_terms if is_card(model) else found_rules
    frame = {
        "stated": model.rule_stability_[shown],
        "refitted": found(model, data.X, refits(model, data, n_refits)).mean(0) if parts else [],
        "decoy": [all(each.column.name.endswith(DECOY) for each in part) for part in parts],
    }
    return pd.DataFrame(frame).astype({"decoy": bool, "refitted": float}), seconds


def tables(part: str, options: argparse.Namespace) -> Iterator[DataSet]:
    if part == "several":
        yield from (indexed(options.data / "classification", name) for name in SEVERAL.split())
    elif part == "numbers":
        yield from (measured(options.data / "regression", name) for name in NUMBERS.split())
    else:
        for data in (field_tables if part == "field" else unseen_tables)(options):
            yield with_decoys(data, 0) if part == "decoys" else data


def main() -> None:
    parts = "field", "unseen", "several", "numbers", "decoys"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for scorecards.py")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--forms", nargs="+", choices=("Rule", "Scorecard"))
    parser.add_argument("--refits", type=int, default=20)
    parser.set_defaults(more=None, forms=("Rule", "Scorecard"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.only:
        for form in options.forms:
            name = f"Swarm{form}{'Regressor' if part == 'numbers' else 'Classifier'}"
            # Low prices let decoys in.
            model = getattr(rules, name)(
                complexity=1 + (part == "decoys"), random_state=0, n_jobs=1
            )
            sets = list(tables(part, options))
            clone(model).fit(sets[0].X, sets[0].y)
            with threadpool_limits(1):
                frames, seconds = zip(
                    *(compared(model, data, options.refits) for data in sets), strict=True
                )
            found, (plain, whole) = pd.concat(frames), np.mean(seconds, axis=0)
            errors, decoys = found.stated - found.refitted, found[found.decoy]
            print(
                f"{part}, {name}: {len(found)} rules, correlation "
                f"{found.stated.corr(found.refitted):.2f}, bias {errors.mean():+.2f}, mean error "
                f"{errors.abs().mean():.2f}; {whole:.3f} s against {plain:.3f} s without"
            )
            if len(decoys):
                print(
                    f"  {len(decoys)} on decoys alone: {decoys.stated.mean():.2f} stated, "
                    f"{decoys.refitted.mean():.2f} refitted"
                )


if __name__ == "__main__":
    main()
