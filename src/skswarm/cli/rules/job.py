"""The work of ``skswarm rules``: from its options to a model and what is known of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import is_regressor

from skswarm import rules as learners
from skswarm.cli.columns import find_column, refuse_ignored
from skswarm.cli.console import progress_bar
from skswarm.cli.errors import blaming
from skswarm.cli.fitting import fit, learnable, note_giveaways, screen
from skswarm.cli.held_out import HeldOutFile
from skswarm.cli.job import Job
from skswarm.cli.labelled import LabelledFile, weight_flag
from skswarm.cli.methods import find_method
from skswarm.cli.rules.command import METHODS
from skswarm.cli.rules.rule_files import read_rule_file
from skswarm.cli.rules.targets import ClassTarget, ValueTarget
from skswarm.cli.settings import (
    described,
    parse_direction,
    parse_settings,
    trying_settings,
    without_ignored,
)
from skswarm.cli.tasks import Task, choose_task
from skswarm.core.data.table import Column, Table
from skswarm.evaluation import estimates
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.evaluation.screening import unusable_columns
from skswarm.io.tables import header
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.value_list import ValueList

_FOR_NUMBERS = {"swarm": "swarm-regressor"}


@dataclass(frozen=True, kw_only=True)
class RuleJob(Job[Path]):
    target: str
    method: str
    task: Task | None
    linear: bool
    test: HeldOutFile | None
    positive: str | None
    weight: str | None
    costs: Sequence[str]
    monotone: Sequence[str]
    start: Path | None
    fixed: Path | None
    score: Path | None
    counted: bool = False  # whether ``weight`` is the column of --count

    def run(self, with_sizes: bool) -> tuple[Any, RuleStudy | ValueStudy]:
        """The model to save, and its study. What can fail quickly is checked before the search."""
        method = self._checked_method()
        implied = self._implied_task(method)
        typed = [parse_direction(item) for item in self.monotone]
        orders = self._checked_orders()
        refuse_ignored("--monotone", [name for name, _ in typed], self.options)
        hierarchy = self._hierarchy(method)
        source = replace(self._source(orders, isinstance(hierarchy, str)), counted=self.counted)
        target: Any
        task = self.task or choose_task(*source.table.column(source.target), implied, source.counts)
        if task == "regression":
            method = _FOR_NUMBERS.get(method, method)
            target = ValueTarget(source, self.linear)
        else:
            target = ClassTarget(source, self.positive, self.costs, hierarchy)
        learner = new_learner(method).set_params(random_state=self.seed, n_jobs=self.jobs)
        settings = parse_settings(self.settings, learner.get_params(deep=False))
        sample, written = target.sample, self._written_rules(target)
        directions = {find_column(name, sample.X, "--monotone"): way for name, way in typed}
        use = self._used(sample.X)

        ignored = dict.fromkeys(self.options.ignore, "named with --ignore")
        needed = [] if written is None else [column.name for column in written.columns]
        if self.score is None:
            ignored |= self._screened(
                source.features, {*use, *directions, *needed, *_counted(source)}
            )
            needed = [name for name in sample.X.names if name not in ignored]
        test = None if self.test is None else target.test_sample(self.test, needed)

        if self.score is not None and written is not None:
            model: Any = written
            study = self._study(
                target, model, written, sample, test, estimates.score(written, sample, test)
            )
        else:
            X = learnable(sample.X, needed, "there is only a default rule")
            knowledge = target.knowledge(directions)
            if written is not None:
                knowledge |= {"initial_rules": written, "keep_initial_rules": bool(self.fixed)}
            if both := sorted(knowledge.keys() & settings.keys()):
                raise ValueError(f"--set {both[0]} conflicts with another option that sets it.")
            model = self._configured(
                learner, knowledge | without_ignored(settings, ignored, needed)
            )
            self._set_weight_reading(model)
            study = self._learned(model, target, replace(sample, X=X), test, with_sizes)
        note_giveaways(study.sample, [column.name for column in study.rules.columns])

        return model, replace(
            study,
            searched=self.score is None,
            written_in=getattr(self._rule_file, "name", None),
            ignored=ignored,
            settings=self._described(),
        )

    def _source(self, orders: Sequence[Column], text_labels: bool) -> LabelledFile:
        return LabelledFile.read(
            self.data, self.options, self.target, self.weight, orders, text_labels, self.counted
        )

    def _screened(self, table: Table, wanted: Collection[str]) -> dict[str, str]:
        return screen(table, wanted)

    def _configured(self, learner: Any, given: dict[str, Any]) -> Any:
        return learner.set_params(**given)

    @property
    def weight_flag(self) -> str:
        return weight_flag(self.counted)

    def _set_weight_reading(self, model: Any) -> None:
        if self.weight is None:
            return
        if model.weights_are_counts not in ("auto", self.counted):
            owner = "The stream has" if hasattr(model, "rules_") else "--set gives"
            raise ValueError(
                f"{owner} weights_are_counts={model.weights_are_counts}, which contradicts "
                f"{self.weight_flag}. Use {weight_flag(not self.counted)} for such weights."
            )
        model.set_params(weights_are_counts=self.counted)

    def _fit(self, model: Any, sample: Any) -> None:
        fit(model, sample.X, sample.labels, sample.weights)

    def _learned(self, model: Any, target: Any, sample: Any, test: Any, with_sizes: bool) -> Any:
        """Fit the model, and study it."""
        with trying_settings(self.settings):
            self._fit(model, sample)
        model.rules_ = model.rules_._for_target(target.source.target)
        with progress_bar("Estimating on unseen rows") as advance:
            estimate = estimates.estimate(model, sample, test, advance)
        study = self._study(target, model, model.rules_, sample, test, estimate)
        if not (with_sizes and hasattr(model, "complexity")):
            return study
        with progress_bar("Trying other sizes") as advance:
            return replace(
                study, sizes=estimates.size_curve(model, estimate, sample, test, advance)
            )

    def _study(
        self, target: Any, model: Any, rules: Any, sample: Any, test: Any, estimate: Any
    ) -> Any:
        names = {"data_name": self.data.name, "test_name": self._test_name}
        return target.study(model, test, rules=rules, sample=sample, estimate=estimate, **names)

    @property
    def _test_name(self) -> str | None:
        return None if self.test is None else self.test.path.name

    @property
    def _rule_file(self) -> Path | None:
        return self.start or self.fixed or self.score

    def _checked_method(self) -> str:
        if sum(path is not None for path in (self.start, self.fixed, self.score)) > 1:
            raise ValueError("Give only one of --start, --fixed and --score.")
        if self.score is not None and (self.settings or self.monotone):
            raise ValueError("--score runs no search, so it takes neither --set nor --monotone.")
        method = find_method(self.method, METHODS)
        for flag, used in (("--method", method != "swarm"), ("--linear", self.linear)):
            if self.score is not None and used:
                raise ValueError(f"--score runs no search, so it takes no {flag}.")
        for flag, parameter, given in (
            ("--monotone", "monotonic_cst", self.monotone),
            ("--linear", "consequent", self.linear and method != "swarm"),
            ("--start", "initial_rules", self.start),
            ("--fixed", "keep_initial_rules", self.fixed),
        ):
            if given and not hasattr(new_learner(method), parameter):
                able = [name for name in METHODS if hasattr(new_learner(name), parameter)]
                raise ValueError(
                    f"{flag} does not apply to --method {method}, only to {', '.join(able)}."
                )
        return method

    def _implied_task(self, method: str) -> tuple[Task, str] | None:
        """The task that the options need, and the first option that needs it."""
        of_classes, of_numbers = (
            new_learner(name).get_params(deep=False) for name in ("swarm", _FOR_NUMBERS["swarm"])
        )
        own = method != "swarm" and is_regressor(new_learner(method))
        named = parse_settings(self.settings, of_classes | of_numbers) if method == "swarm" else {}
        target = [self.target]
        for_classes = {
            "--task classification": self.task == "classification",
            f"--method {method}": method != "swarm" and not own,
            "--positive": self.positive is not None,
            "--cost": self.costs,
            "--categorical on the target": header.match(target, self.options.categorical),
            **{f"--set {name}": name not in of_numbers for name in named},
        }
        for_numbers = {
            "--task regression": self.task == "regression",
            f"--method {method}": own,
            "--linear": self.linear,
            **{f"--set {name}": name not in of_classes for name in named},
        }
        classes, numbers = (
            next((flag for flag, given in flags.items() if given), None)
            for flags in (for_classes, for_numbers)
        )
        if classes and numbers:
            raise ValueError(f"{classes} is for classes, and {numbers} for numbers. Drop one.")
        if numbers:
            return "regression", numbers
        return ("classification", classes) if classes else None

    def _hierarchy(self, method: str) -> Any:
        """Known before the table is read, as labels that spell a hierarchy are read as text."""
        if not hasattr(learner := new_learner(method), "hierarchy"):
            return None
        settings = parse_settings(self.settings, learner.get_params(deep=False))
        return settings.get("hierarchy", learner.hierarchy)

    def _written_rules(self, target: ClassTarget | ValueTarget) -> RuleList | ValueList | None:
        if self._rule_file is None:
            return None
        with blaming(self._rule_file):
            return target.parse(read_rule_file(self._rule_file), for_search=self.score is None)

    def _described(self) -> list[tuple[str, str]]:
        """The options that shaped the result. Files go by name, as a report is passed around."""
        files = {"start": self.start, "fixed": self.fixed, "score": self.score}
        method = find_method(self.method, METHODS)
        given: dict[str, Any] = {
            "target": self.target,
            **({"method": method, "seed": self.seed} if self.score is None else {}),
            "task": self.task,
            "linear": "" if self.linear else None,
            "positive": self.positive,
            self.weight_flag.removeprefix("--"): self.weight,
            "cost": self.costs,
            "monotone": self.monotone,
            "set": self.settings,
            "use": self.use,
            "ordinal": self.ordinal,
            "test": self._test_name,
            "test_option": self.test and self.test.given,
            **{flag: path.name for flag, path in files.items() if path is not None},
            **vars(self.options),
        }
        return described(given)


def _counted(source: LabelledFile) -> set[str]:
    """The columns that look like identifiers only until their rows are counted."""
    if (counts := source.counts) is None:
        return set()
    return unusable_columns(source.features).keys() - unusable_columns(source.features, counts)


def new_learner(method: str) -> Any:
    return getattr(learners, METHODS[method])()
