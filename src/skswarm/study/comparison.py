"""The results of a study, and what can be concluded from them."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cached_property
from itertools import combinations
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy.stats import rankdata

from skswarm.core.data.frames import new_frame
from skswarm.core.messages import suggestion
from skswarm.study import statistics
from skswarm.study.trials import Trial

Task = Literal["classification", "regression", "clustering", "optimization"]
_MEASURES = "score", "size", "seconds", "n_evals", "cut_short"


class Friedman(NamedTuple):
    statistic: float
    pvalue: float


class Comparison:
    """Every trial of a study, with its ranks and tests. Printing it gives a summary.

    The tests take each data set as one observation or, if there is only one, each fold, allowing
    for the rows that folds share. A method that failed in an observation comes last there.
    For optimisers a lower score is better, and the runs on a problem are summed up by their median.

    Parameters
    ----------
    trials : sequence of Trial
        One for every method, data set and fold. They may come from several studies.
    task : {"classification", "regression", "clustering", "optimization"}
    scoring : str
        The name of the score.
    remarks : sequence of str, optional
        Sentences on how the folds were made, for the summary.

    Attributes
    ----------
    trials, task, scoring, remarks
    methods, datasets : list of str
    """

    def __init__(
        self, trials: Sequence[Trial], task: Task, scoring: str, remarks: Sequence[str] = ()
    ) -> None:
        if task not in get_args(Task):
            raise ValueError(f"There is no task {task!r}. {suggestion(task, get_args(Task))}")
        self.trials, self.task, self.scoring = list(trials), task, scoring
        self.remarks = list(remarks)
        self.methods = list(dict.fromkeys(trial.method for trial in self.trials))
        self.datasets = list(dict.fromkeys(trial.dataset for trial in self.trials))
        self._runs: dict[tuple[str, str], list[Trial]] = {
            (dataset, method): [] for dataset in self.datasets for method in self.methods
        }
        for trial in sorted(self.trials, key=lambda trial: trial.fold):
            self._runs[trial.dataset, trial.method].append(trial)
        if not self.trials:
            raise ValueError("A comparison needs at least one trial.")
        for (dataset, method), runs in self._runs.items():
            folds = {trial.fold for trial in self._runs[dataset, self.methods[0]]}
            if not runs or [trial.fold for trial in runs] != sorted(folds):
                raise ValueError(f"{method} needs one trial for each fold of {dataset}.")

    def table(self, measure: str = "score") -> np.ndarray:
        """A measure's mean over the folds, with a row for each data set and a column for each
        method. It is "score", "size", "seconds", "n_evals" or "cut_short"."""
        if measure not in _MEASURES:
            raise ValueError(f"There is no measure {measure!r}. {suggestion(measure, _MEASURES)}")
        middle = np.median if (self.task, measure) == ("optimization", "score") else np.mean
        return np.array([middle(self._folds(name, measure), axis=0) for name in self.datasets])

    @property
    def ranks(self) -> dict[str, float]:
        """Each method's mean rank, best first. The best possible is 1."""
        means = self._ranks.mean(axis=0)
        return {self.methods[i]: float(means[i]) for i in np.argsort(means, kind="stable")}

    def friedman(self) -> Friedman:
        """Friedman's test of whether the methods differ at all: ``statistic`` and ``pvalue``."""
        return Friedman(*statistics.friedman(self._ranks, self._inflation))

    def wilcoxon_holm(self, control: str | None = None) -> dict[tuple[str, str], float]:
        """Wilcoxon's signed-rank test of each pair, under either order of its two names.

        The folds of a single data set take Nadeau and Bengio's corrected t-test instead.
        Holm's correction allows for all the pairs or, given a ``control``, for those with it.
        """
        if control is not None:
            self._position(control)
        pairs = [pair for pair in combinations(self.methods, 2) if control in (None, *pair)]
        raw = np.array([self._p_value(self._leads(*pair)) for pair in pairs])
        adjusted = dict(zip(pairs, statistics.holm(raw).tolist(), strict=True))
        return adjusted | {(second, first): p for (first, second), p in adjusted.items()}

    def record(self, method: str, other: str) -> tuple[int, int, int]:
        """The wins, ties and losses of one method against another."""
        signs = np.sign(self._leads(method, other)).tolist()
        return signs.count(1), signs.count(0), signs.count(-1)

    def cliques(self, significance: float = 0.05) -> list[list[str]]:
        """Groups of neighbours in rank, within which Wilcoxon–Holm finds no difference."""
        p_values = self.wilcoxon_holm()
        return statistics.cliques(list(self.ranks), lambda a, b: p_values[a, b] < significance)

    def critical_difference(self, significance: float = 0.05) -> float:
        """The gap between two mean ranks at which Nemenyi's test tells them apart."""
        gap = statistics.critical_difference(len(self.methods), len(self._merits), significance)
        return gap * self._inflation**0.5

    def to_frame(self) -> Any:
        """A row for each trial, as a pandas frame or, without pandas, a Polars one."""
        rows = list(map(asdict, self.trials))
        return new_frame({field.name: [row[field.name] for row in rows] for field in fields(Trial)})

    def summary(self, control: str | None = None, *, markdown: bool = False) -> str:
        """A table of the methods, each tested against ``control`` or else the best in rank."""
        from skswarm.study.summary import Summary

        summary = Summary.of(self, control)
        return summary.markdown() if markdown else summary.text()

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Comparison of {self.methods} on {self.datasets}>"

    @property
    def _shares_rows(self) -> bool:
        """Whether the observations are folds of one table."""
        return len(self.datasets) == 1 and self.task in ("classification", "regression")

    @property
    def _test_name(self) -> str:
        return "the corrected t-test" if self._shares_rows else "Wilcoxon's test"

    @cached_property
    def _inflation(self) -> float:
        """Nadeau and Bengio's factor for the variance of a mean over folds that share rows."""
        if not self._shares_rows:
            return 1.0
        n_folds = len(self._merits)
        ratios = [trial.test_ratio for trial in self.trials if not np.isnan(trial.test_ratio)]
        return 1 + n_folds * float(np.mean(ratios) if ratios else 1 / max(n_folds - 1, 1))

    def _p_value(self, leads: np.ndarray) -> float:
        if self._shares_rows:
            return statistics.corrected_t(leads, self._inflation)
        return statistics.signed_rank(leads)

    def _position(self, method: str) -> int:
        if method not in self.methods:
            raise ValueError(f"There is no method {method!r}. {suggestion(method, self.methods)}")
        return self.methods.index(method)

    def _folds(self, dataset: str, measure: str = "score") -> np.ndarray:
        """[fold, method]"""
        runs = (self._runs[dataset, method] for method in self.methods)
        return np.array([[getattr(trial, measure) for trial in run] for run in runs], float).T

    def _as_merits(self, scores: np.ndarray) -> np.ndarray:
        merits = _rounded(-scores if self.task == "optimization" else scores, 12)
        return np.where(np.isnan(merits), -np.inf, merits)

    @cached_property
    def _merits(self) -> np.ndarray:
        """[observation, method]; higher is better."""
        several = len(self.datasets) > 1
        return self._as_merits(self.table() if several else self._folds(self.datasets[0]))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return rankdata(-self._merits, axis=1)

    def _leads(self, method: str, other: str) -> np.ndarray:
        """By how much one method beats another, in each observation."""
        pair = [self._position(method), self._position(other)]
        if self.task == "optimization" and len(self.datasets) > 1:
            # Problems have no common unit, so a lead is the share of pairs of runs that are won,
            # less the share that are lost: Cliff's delta.
            runs = (self._as_merits(self._folds(name)[:, pair]).T for name in self.datasets)
            return np.array([np.sign(_gaps(own[:, None], rival)).mean() for own, rival in runs])
        return _rounded(_gaps(*self._merits[:, pair].T), 8)


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To significant digits, so that sums of the same scores in another order tie."""
    return np.char.mod(f"%.{digits}g", values).astype(float)


def _gaps(own: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Differences, where two failures tie."""
    with np.errstate(invalid="ignore"):
        return np.where(own == rival, 0, own - rival)
