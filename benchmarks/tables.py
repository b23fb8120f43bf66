"""The benchmarks' data sets and folds. The data is not part of the project."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

# KEEL's real-world sets that no default was tuned on.
HELD_OUT = (
    *("bands", "bupa", "hayes-roth", "mammographic", "marketing", "movement_libras", "optdigits"),
    *("penbased", "phoneme", "saheart", "satimage", "spambase", "splice", "texture", "titanic"),
    *("vowel", "wdbc"),
)


@dataclass(frozen=True)
class DataSet:
    name: str
    X: pd.DataFrame
    y: np.ndarray

    def take(self, rows: np.ndarray) -> "DataSet":
        return DataSet(self.name, self.X.iloc[rows], self.y[rows])

    def folds(self, n_folds: int = 10) -> list[tuple["DataSet", "DataSet"]]:
        with warnings.catch_warnings(action="ignore"):  # some classes have under ten rows
            splits = list(
                StratifiedKFold(n_folds, shuffle=True, random_state=0).split(self.X, self.y)
            )
        return [(self.take(train), self.take(test)) for train, test in splits]


def small_names(folder: Path) -> list[str]:
    return sorted(name for name, about in _index(folder).items() if about["file"].endswith(".csv"))


def indexed(folder: Path, name: str, *, orders: bool = True) -> DataSet:
    """A CSV file with the target ``class``, whose nominal columns ``index.json`` names."""
    return _labelled(name, _frame(folder, name, orders), "class")


def measured(folder: Path, name: str) -> DataSet:
    """Such a file whose column ``target`` holds the numbers to predict."""
    frame = _frame(folder, name, orders=True)
    return DataSet(name, frame.drop(columns="target"), frame["target"].to_numpy(float))


def _frame(folder: Path, name: str, orders: bool) -> pd.DataFrame:
    about = _index(folder)[name]
    frame = pd.read_csv(
        folder / about["file"],
        keep_default_na=False,
        na_values=[""],
        dtype=dict.fromkeys(about["nominal"], str),
    )
    for column in about["nominal"]:
        order = about["ordinal"].get(column) if orders else None
        frame[column] = pd.Categorical(frame[column], order, ordered=order is not None)
    return frame


def generated(n_rows: int, seed: int) -> DataSet:
    """Thirty normal columns, of which ten set the odds through boxes, slopes and a product."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 30))
    x = X.T
    boxes = (
        3 * ((x[0] > 0.5) & (x[1] < 0)) - 3 * ((x[2] > 1) & (x[3] > -0.5)) + 2 * (abs(x[4]) > 1.5)
    )
    log_odds = boxes + x[5] - 0.7 * x[6] + 0.4 * x[7] + x[8] * x[9] - 0.5
    y = (rng.logistic(size=n_rows) < log_odds).astype(int)
    return DataSet("generated", pd.DataFrame(X, copy=False).add_prefix("x"), y)


def keel(folder: Path, name: str) -> DataSet:
    """A KEEL ``.dat`` file: columns of text are nominal, and the last column is the target."""
    frame = pd.read_csv(folder / f"{name}.dat", header=None, comment="@", skipinitialspace=True)
    frame = frame.add_prefix("x")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    return _labelled(name, frame, frame.columns[-1])


def _labelled(name: str, frame: pd.DataFrame, target: str) -> DataSet:
    labels = frame.pop(target).astype(str).str.strip()
    return DataSet(name, frame, np.unique(labels, return_inverse=True)[1])


def _index(folder: Path) -> dict:
    return json.loads((folder / "index.json").read_text())
