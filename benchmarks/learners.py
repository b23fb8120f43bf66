"""Our rule learners and their peers, behind one call that fits, times and scores."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from tables import DataSet

from skswarm.rules import SwarmRuleClassifier


class Outcome(NamedTuple):
    accuracy: float
    rules: float
    conditions: float
    seconds: float


Learner = Callable[[DataSet, DataSet], Outcome]
Clock = Callable[[], float]


def timed(action: Callable[..., Any], *arguments: Any, clock: Clock = time.perf_counter) -> float:
    started = clock()
    action(*arguments)
    return clock() - started


def memory(field: str) -> float:
    """This process's present or peak megabytes, on Linux."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def swarm(
    cls: Any = SwarmRuleClassifier, clock: Clock = time.perf_counter, **settings: Any
) -> Learner:
    def run(train: DataSet, test: DataSet) -> Outcome:
        model = cls(**{"random_state": 0, **settings})
        seconds = timed(model.fit, train.X, train.y, clock=clock)
        accuracy = 100 * model.score(test.X, test.y)
        return Outcome(accuracy, len(model.rules_), model.rules_.n_conditions, seconds)

    return run


def boosting(**settings: Any) -> Learner:
    def run(train: DataSet, test: DataSet) -> Outcome:
        model = HistGradientBoostingClassifier(random_state=0, **settings)
        if model.early_stopping and len(train.y) > 10_000 and 1 in np.bincount(train.y):
            return Outcome(*[np.nan] * 4)  # its validation split refuses such a class
        seconds = timed(model.fit, train.X, train.y)
        return Outcome(100 * model.score(test.X, test.y), np.nan, np.nan, seconds)

    return run


def weka_java(weka: Path) -> Any:
    """Start Java in this process, and return the function that finds a class by its name."""
    import jpype

    jpype.startJVM(
        "--add-opens=java.base/java.lang=ALL-UNNAMED", classpath=list(weka.glob("*.jar"))
    )
    return jpype.JClass


def weka_instances(java: Any, frame: pd.DataFrame) -> Any:
    """A frame as Weka's table, whose last column is the target."""
    frame, lines = frame.copy(), ["@relation data"]
    for position, name in enumerate(frame):
        kind = "numeric"
        if frame[name].dtype == "category":
            kind = "{" + ",".join(map(str, range(len(frame[name].cat.categories)))) + "}"
            frame[name] = frame[name].cat.codes.astype("Int64").replace(-1, pd.NA)
        lines.append(f"@attribute a{position} {kind}")
    text = "\n".join([*lines, "@data", frame.to_csv(header=False, index=False, na_rep="?")])
    rows = java("weka.core.Instances")(java("java.io.StringReader")(text))
    rows.setClassIndex(rows.numAttributes() - 1)
    return rows


def jrip(weka: Path, clock: Clock = time.perf_counter) -> Learner:
    """Weka's RIPPER with its defaults, in this process. Only ``buildClassifier`` is timed."""
    java = weka_java(weka)

    def instances(data: DataSet, n_classes: int) -> Any:
        return weka_instances(java, data.X.assign(target=pd.Categorical(data.y, range(n_classes))))

    def run(train: DataSet, test: DataSet) -> Outcome:
        n_classes = max(train.y.max(), test.y.max()) + 1
        model = java("weka.classifiers.rules.JRip")()
        seconds = timed(model.buildClassifier, instances(train, n_classes), clock=clock)
        predicted = [model.classifyInstance(row) for row in instances(test, n_classes)]
        sizes = [rule.size() for rule in model.getRuleset()]
        return Outcome(100 * np.mean(test.y == predicted), len(sizes), sum(sizes), seconds)

    return run
