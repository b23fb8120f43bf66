"""A comparison in words and one table, for the terminal, Markdown and the page alike."""

import math
import re
from dataclasses import dataclass

import numpy as np

from skswarm.study.comparison import Comparison

SIGNIFICANCE = 0.05
_MARKUP = re.compile(r"[\\`*|\[\]]|\b_|_\b|<(?=[A-Za-z/!?])|&(?=\w+;|#)")
_SCORES = {"accuracy": "Accuracy", "r2": "R²", "adjusted_rand": "Adjusted Rand index"}


@dataclass(frozen=True)
class Summary:
    header: list[str]
    rows: list[list[str]]
    remarks: list[str]
    cautions: list[str]

    @staticmethod
    def of(comparison: Comparison, control: str | None = None) -> "Summary":
        ranks = comparison.ranks
        reference = next(iter(ranks)) if control is None else control
        order = [comparison.methods.index(name) for name in ranks]
        columns = {"Method": list(ranks)}
        if comparison.task != "optimization" or len(comparison.datasets) == 1:
            scores = comparison.table().mean(axis=0)[order]
            columns[score_name(comparison)] = [spell_score(comparison, s) for s in scores]
        columns["Mean rank"] = [f"{rank:.2f}" for rank in ranks.values()]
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

    def text(self) -> str:
        table = [[" ".join(cell.split()) for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in table
        ]
        return "\n".join([*lines, "", *self.remarks, *self.cautions])

    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        header, *rows = (list(map(_escaped, row)) for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([*lines, "", _escaped(" ".join(self.remarks + self.cautions))])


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


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
