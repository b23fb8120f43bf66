"""The results of a study, and what can be concluded from them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cached_property
from itertools import combinations
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy.stats import rankdata

from skswarm.core.data.frames import new_frame
from skswarm.core.messages import listing, suggestion
from skswarm.study import statistics
from skswarm.study.summary import Summary
from skswarm.study.trials import Trial

Task = Literal["classification", "regression", "clustering", "optimization"]
_MEASURES = "score", "size", "seconds", "n_evals", "cut_short", "silhouette", "bits_saved"
SIGNIFICANCE = 0.05
_SCORES = {
    "roc_auc": "AUC",
    "accuracy": "Accuracy",
    "r2": "R²",
    "adjusted_rand": "Adjusted Rand index",
}
_SCORES |= {"silhouette_bits": "Silhouette × √bits"}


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
        method. It is "score", "size", "seconds", "n_evals" or "cut_short" or, for clusterings
        without a target, "silhouette" or "bits_saved"."""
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
        names = [field.name for field in fields(Trial)]
        if all(math.isnan(trial.bits_saved) for trial in self.trials):
            names = [name for name in names if name not in ("silhouette", "bits_saved")]
        return new_frame({name: [row[name] for row in rows] for name in names})

    def summary(self, control: str | None = None, *, markdown: bool = False) -> str:
        """A table of the methods, each tested against ``control`` or else the best in rank."""
        summary = summarize(self, control)
        return summary.markdown() if markdown else summary.text()

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Comparison of {self.methods} on {self.datasets}>"

    @property
    def _shares_rows(self) -> bool:
        """Whether the observations are folds of one table."""
        return len(self.datasets) == 1 and _holds_out(self)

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


def summarize(comparison: Comparison, control: str | None = None) -> Summary:
    ranks = comparison.ranks
    reference = next(iter(ranks)) if control is None else control
    order = [comparison.methods.index(name) for name in ranks]
    columns = {"Method": list(ranks)}
    if comparison.task != "optimization" or len(comparison.datasets) == 1:
        scores = comparison.table().mean(axis=0)[order]
        columns[score_name(comparison)] = [spell_score(comparison, s) for s in scores]
    columns["Mean rank"] = [f"{rank:.2f}" for rank in ranks.values()]
    for title, measure in ("Silhouette", "silhouette"), ("Bits saved", "bits_saved"):
        means = comparison.table(measure).mean(axis=0)[order]
        if title not in columns and np.isfinite(means).any():
            columns[title] = ["" if math.isnan(mean) else f"{mean:.3f}" for mean in means]
    for title, measure in (
        (size_name(comparison), "size"),
        ("Seconds", "seconds"),
        ("Evaluations", "n_evals"),
    ):
        if np.isfinite(means := comparison.table(measure).mean(axis=0)[order]).any():
            columns[title] = list(map(_amount, means))
    if (cut_short := comparison.table("cut_short").mean(axis=0)[order]).any():
        columns["Cut short"] = [f"{share:.0%}" for share in cut_short]
    remarks, cautions = [_design(comparison), *comparison.remarks], _failures(comparison)
    if not np.isnan(bits := comparison.table("bits_saved")).all():
        remarks.append(
            "Without a target, the silhouette says how far apart the clusters are, and the bits "
            "saved on a row how much they tell of its columns. One cluster scores 0."
        )
        gains = comparison.table() if comparison.scoring == "silhouette_bits" else bits
        pairs = zip(comparison.datasets, gains, strict=True)
        if idle := [name for name, row in pairs if not (row > 0).any()]:
            cautions.append(f"No method describes {listing(idle)} better than one cluster does.")
    if len(ranks) > 1:
        p_values = comparison.wilcoxon_holm(control)
        columns["Won-tied-lost"] = [
            "" if name == reference else "-".join(map(str, comparison.record(name, reference)))
            for name in ranks
        ]
        columns["p"] = [spell_p(p_values.get((name, reference))) for name in ranks]
        n_tests, (statistic, p) = len(p_values) // 2, comparison.friedman()
        remarks += [
            f"Friedman's test of any difference: chi² = {statistic:.1f}, p {_is(p)}.",
            f"The last two columns are against {reference}, by {comparison._test_name}"
            + (f" with Holm's correction for {n_tests} pairs." if n_tests > 1 else "."),
        ]
        cautions += _weaknesses(comparison, n_tests)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Summary(list(columns), rows, remarks, cautions)


def score_name(comparison: Comparison) -> str:
    name = comparison.scoring
    return _SCORES.get(name, name.replace("_", " ").capitalize())


def size_name(comparison: Comparison) -> str:
    return "Clusters" if comparison.task == "clustering" else "Size"


def is_share(comparison: Comparison) -> bool:
    return comparison.scoring.endswith("accuracy")


def spell_score(comparison: Comparison, score: float) -> str:
    if math.isnan(score):
        return "failed"
    if is_share(comparison):
        return f"{score:.1%}"
    plain = comparison.task != "optimization" and (score == 0 or 0.001 <= abs(score) < 1000)
    return f"{score:.3f}" if plain else f"{score:.3g}"


def spell_p(p: float | None) -> str:
    if p is None:
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def _is(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {spell_p(p)}"


def _amount(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:,.{0 if value >= 100 or not value else 1 if value >= 1 else 3}f}"


def _holds_out(comparison: Comparison) -> bool:
    return comparison.task in ("classification", "regression")


def _design(comparison: Comparison) -> str:
    n_sets = len(comparison.datasets)
    n_folds = len(comparison.trials) / len(comparison.methods) / n_sets
    folds = f"{n_folds:.3g} {'fold' if _holds_out(comparison) else 'run'}{'s' * (n_folds != 1)}"
    if n_sets == 1:
        return f"{folds} on {comparison.datasets[0]}. Seconds are CPU time."
    sets = "problems" if comparison.task == "optimization" else "data sets"
    return f"{n_sets} {sets}, with {folds} each. Seconds are CPU time."


def _failures(comparison: Comparison) -> list[str]:
    errors = {(t.method, t.dataset): t.error for t in comparison.trials if t.error is not None}
    return [
        f"{method} failed on {dataset}, and ranks last there: {error}"
        for (method, dataset), error in errors.items()
    ]


def _weaknesses(comparison: Comparison, n_tests: int) -> list[str]:
    if comparison._shares_rows:
        return []
    lines, n_blocks = [], len(comparison._merits)
    if len(comparison.datasets) == 1:
        lines.append(
            "The runs differ in their seeds alone, so these p-values hold for no other data."
        )
    # The least p-value is that of a method that wins every time.
    if n_blocks < (needed := math.floor(math.log2(2 * n_tests / SIGNIFICANCE)) + 1):
        what = "runs" if len(comparison.datasets) == 1 else "data sets"
        lines.append(
            f"No pair can reach p < {SIGNIFICANCE}: that takes {needed} {what}, not {n_blocks}."
        )
    return lines
