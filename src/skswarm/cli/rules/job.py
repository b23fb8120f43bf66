"""The work of ``rules`` and ``scorecard``: from the options to a model and what is known of it."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from sklearn.base import is_regressor

from skswarm.cli.rules.choosing import choice_flag, cut, fitting_path, keep, restate
from skswarm.cli.rules.doubts import note_doubts
from skswarm.cli.rules.forms import Costs, Form
from skswarm.cli.rules.formulas import declaring, formula_sources, found_formulas
from skswarm.cli.rules.groups import allow_for_groups
from skswarm.cli.rules.in_memory import RowsInMemory
from skswarm.cli.rules.relations import Relations
from skswarm.cli.rules.roles import IGNORED, found_roles, reading_roles, set_apart
from skswarm.cli.rules.rule_files import read_rule_file, with_saved_rates
from skswarm.cli.rules.targets import ClassTarget, Target, ValueTarget, rewording_warnings
from skswarm.cli.shared.arguments.methods import find_method
from skswarm.cli.shared.arguments.options import DEFAULT_SEED
from skswarm.cli.shared.arguments.settings import (
    described,
    parse_direction,
    parse_settings,
    trying_settings,
    without_ignored,
)
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import fit
from skswarm.cli.shared.tables.columns import find_name, refuse_ignored
from skswarm.cli.shared.tables.held_out import HeldOutFile
from skswarm.cli.shared.tables.labelled import LabelledFile, weight_flag
from skswarm.cli.shared.tables.tasks import Task
from skswarm.core.data.table import Column
from skswarm.evaluation import estimates
from skswarm.evaluation.aside import Roles
from skswarm.evaluation.choice import OWN, Choice
from skswarm.evaluation.cutoffs import Decision
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.monitoring.samples import profiled_on
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.io.tables import header
from skswarm.io.tables.options import ReadOptions
from skswarm.kinds import Kind
from skswarm.rules.formats.derived_syntax import declared_in

_FOR_NUMBERS = {"swarm": "swarm-regressor"}
_OF_LISTS = "--method", "--linear"


class Rows(Protocol):
    """The steps of a job that touch the rows, in their order. The rows may be on a cluster."""

    target: str
    features: list[str]
    roles: Roles

    @property
    def sample(self) -> Any:
        """The rows or, of a cluster, some that are evenly spaced."""

    def task(self, implied: tuple[Task, str] | None) -> Task:
        """As ``choose_task``."""

    def read_values(self) -> None:
        """Take the target as numbers."""

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Take it as classes, and give them with their weights."""

    def written(self, text: str, for_search: bool, costs: Costs) -> tuple[Any, list[str]]:
        """A person's rules as a learner takes them, and the columns that they name."""

    def screened(self, wanted: Collection[str]) -> dict[str, str]:
        """As ``screen``."""

    def select(self, names: Sequence[str]) -> tuple[Any, ...]:
        """Keep these columns, which any test file must have. Gives the arguments of ``fit``."""

    def scores(self, rules: Any) -> ClassScores:
        """Those of a model of classes, on all rows."""

    def judge(
        self, model: Any, choice: Choice, with_sizes: bool, decision: Decision
    ) -> dict[str, Any]:
        """The fitted model's ``sample``, ``classes``, ``estimate`` and more, for its study."""


@dataclass(frozen=True, kw_only=True)
class RuleJob(Job[Path]):
    """``methods`` are the command's learners, among them "swarm" and "swarm-regressor"."""

    methods: Mapping[str, Kind]
    form: Form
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
    has_report: bool
    choice: Choice = OWN
    counted: bool = False  # whether ``weight`` is the column of --count
    roles: Roles = Roles()  # noqa: RUF009 (it is frozen)
    cutoff: float | None = None
    share: float | None = None
    derive: Sequence[str] = ()
    relations: Relations = Relations()  # noqa: RUF009 (it is frozen)

    def run(self) -> tuple[Any, RuleStudy | ValueStudy]:
        """The model to save, and its study. What can fail quickly is checked before the search."""
        method = self._checked_method()
        implied, hierarchy = self._implied_task(method), self._hierarchy(method)
        typed, orders = [parse_direction(item) for item in self.monotone], self._checked_orders()
        refuse_ignored("--monotone", [name for name, _ in typed], self.options)
        refuse_ignored("--dominance", compared := self.relations.compared(), self.options)
        refuse_ignored("--target", [self.target], self.options)
        refuse_ignored(self.weight_flag, [self.weight] if self.weight else [], self.options)
        with blaming(self._rule_file):
            text = None if self._rule_file is None else read_rule_file(self._rule_file)

        with self._opened(orders, isinstance(hierarchy, str)) as rows:
            target: Target
            if (self.task or rows.task(implied)) == "regression":
                rows.read_values()
                method, target = _FOR_NUMBERS.get(method, method), ValueTarget(self.linear)
            else:
                classes, totals = rows.read_classes()
                target = ClassTarget(
                    classes, totals, self.positive, self.costs, hierarchy, self.cutoff, self.share
                )
            formulas = found_formulas(self.derive, rows.features, rows.target, self.options)
            text = None if text is None else declaring(text, formulas)
            derived = [*formulas, *(each.name.text for each in declared_in(text or ""))]
            with blaming(self._rule_file):
                written, named = (
                    (None, []) if text is None else rows.written(text, not self.score, target.costs)
                )
            columns = [*rows.features, *derived]
            directions = {find_name(name, columns, "--monotone"): way for name, way in typed}
            use = [find_name(name, rows.features, "--use") for name in self.use]
            ignored = dict.fromkeys(self.reading.ignore, IGNORED)
            wanted = {*use, *directions, *named, *formula_sources(formulas)}
            wanted |= {find_name(name, columns, "--dominance") for name in compared}
            ignored |= (apart := set_apart(rows.roles, self.options, wanted))
            if self.score is not None:
                model = target.stating(with_saved_rates(written, self.score))
                model = profiled_on(target.decision.applied(model, rows.scores), rows.sample)
                study = self._scored(model, rows, target)
            else:
                learner = self._learner(method)
                settings = self._parameters(learner, self.form.flags)
                ignored |= self._screened(rows, {*wanted, *apart})
                names = [name for name in rows.features if name not in ignored]
                data = rows.select(names)
                known = target.parameters(directions, self.form)
                known |= {"derived_columns": formulas} if formulas else {}
                related = self.relations.parameters([*columns, *ignored], target)
                known |= without_ignored(related, ignored, names)
                known = self._implied_parameters(known, written, settings)
                model = self._configured(learner, known | without_ignored(settings, ignored, names))
                self._set_weight_reading(model)
                if isinstance(rows, RowsInMemory) and "complexity" not in settings:
                    allow_for_groups(model, rows.sample)
                with rewording_warnings(target, directions):
                    study = self._learned(model, data, rows, target)
        note_doubts(study)
        self._advise(method, study.estimate)

        return model, replace(
            study,
            searched=self.score is None,
            written_in=getattr(self._rule_file, "name", None),
            ignored=ignored,
            settings=self._described(),
        )

    @contextmanager
    def _opened(self, orders: Sequence[Column], text_labels: bool) -> Iterator[Rows]:
        file = self._file(orders, text_labels)
        roles = found_roles(self.roles, file.features.names, (file.target, file.weight))
        yield RowsInMemory(replace(file, counted=self.counted, roles=roles), self.test, self.form)

    @property
    def reading(self) -> ReadOptions:
        return reading_roles(self.options, self.roles)

    def _file(self, orders: Sequence[Column], text_labels: bool) -> LabelledFile:
        return LabelledFile.read(
            self.data, self.reading, self.target, self.weight, orders, text_labels, self.counted
        )

    def _screened(self, rows: Any, wanted: Collection[str]) -> dict[str, str]:
        return rows.screened(wanted)

    def _learner(self, method: str) -> Any:
        return self.methods[method].cls()

    def _implied_parameters(
        self, known: dict[str, Any], written: Any, settings: dict[str, Any]
    ) -> dict[str, Any]:
        """Those that options other than --set give the learner."""
        if written is not None:
            known |= {"initial_rules": written, "keep_initial_rules": bool(self.fixed)}
        if both := sorted(known.keys() & settings.keys()):
            raise ValueError(f"--set {both[0]} conflicts with another option that sets it.")
        return known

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

    def _fit(self, model: Any, data: tuple[Any, ...]) -> None:
        fit(model, *data)

    def _learned(self, model: Any, data: tuple[Any, ...], rows: Any, target: Target) -> Any:
        """Fit the model, and study it."""
        with fitting_path(model, self.has_report or self.choice.size is not None):
            with trying_settings(self.settings):
                self._fit(model, data)
            restate(model, lambda rules: target.stating(rules.with_target(rows.target)))
            keep(model, self.choice)
            cut(model, target.decision, rows)
            findings = rows.judge(model, self.choice, self.has_report, target.decision)
        findings["alternatives"] = getattr(model, "alternatives_", ())
        findings["stability"] = tuple(getattr(model, "rule_stability_", ()))
        return self._study(target, model, model.rules_, findings)

    def _scored(self, rules: Any, rows: Any, target: Target) -> Any:
        rows.read_test([column.name for column in rules.source_columns])
        estimate = estimates.score(rules, rows.sample, rows.test, target.decision.label)
        return self._study(target, rules, rules, rows.findings(estimate))

    def _study(self, target: Target, model: Any, rules: Any, findings: dict[str, Any]) -> Any:
        names: dict[str, Any] = {"data_name": self.data.name, "test_name": self._test_name}
        return target.study(model, rules=rules, **findings, **names)

    def _advise(self, method: str, estimate: estimates.Estimate) -> None:
        """A search that the user has steered may trail for that reason, and not for its form."""
        is_steered = self.settings or self.monotone or self._rule_file or self.form.flags
        is_chosen = self.choice != OWN or self.cutoff or self.share
        is_related = self.relations != Relations()
        if is_steered or is_related or is_chosen or not method.startswith("swarm"):
            return
        if advice := self.form.advice(estimate):
            words = ["skswarm", self.form.other_command, str(self.data)]
            for flag, value in self._described():
                if flag == "--test" and self.test is not None:
                    words += [flag, str(self.test.path)]
                elif flag not in _OF_LISTS and (flag, value) != ("--seed", str(DEFAULT_SEED)):
                    words += [flag, value] if value else [flag]
            note(f"{advice}: {shlex.join(words)}")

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
        if self.score is not None and self.roles.time is not None and self.test is None:
            raise ValueError("--score holds no rows out, so give it later ones with --test.")
        method = find_method(self.method, self.methods)
        searching = {"--method": method != "swarm", "--linear": self.linear, **self.form.flags}
        searching |= {flag: given for flag, _, given in self.relations.flags()}
        if chosen_by := choice_flag(self.choice):
            searching[chosen_by] = True
            if not method.startswith("swarm"):
                raise ValueError(f"{chosen_by} does not apply to --method {method}, only to swarm.")
        for flag, used in searching.items():
            if self.score is not None and used:
                raise ValueError(f"--score runs no search, so it takes no {flag}.")
        for flag, parameter, given in (
            ("--monotone", "monotonic_cst", self.monotone),
            ("--linear", "consequent", self.linear and method != "swarm"),
            *self.relations.flags(),
            ("--derive", "derived_columns", self.derive),
            ("--start", "initial_rules", self.start),
            ("--fixed", "keep_initial_rules", self.fixed),
            ("--teacher", "teacher", "--teacher" in self.form.flags),
        ):
            if given and not hasattr(self._learner(method), parameter):
                able = [name for name in self.methods if hasattr(self._learner(name), parameter)]
                raise ValueError(
                    f"{flag} does not apply to --method {method}, only to {', '.join(able)}."
                )
        return method

    def _implied_task(self, method: str) -> tuple[Task, str] | None:
        """The task that the options need, and the first option that needs it."""
        of_classes, of_numbers = (
            self._learner(name).get_params(deep=False) for name in ("swarm", _FOR_NUMBERS["swarm"])
        )
        own = method != "swarm" and is_regressor(self._learner(method))
        named = parse_settings(self.settings, of_classes | of_numbers) if method == "swarm" else {}
        target = [self.target]
        for_classes = {
            "--task classification": self.task == "classification",
            f"--method {method}": method != "swarm" and not own,
            "--positive": self.positive is not None,
            "--cost": self.costs,
            "--cutoff": self.cutoff is not None,
            "--share": self.share is not None,
            **{flag: name not in of_numbers for flag, (name, _) in self.form.flags.items()},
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
        if not hasattr(learner := self._learner(method), "hierarchy"):
            return None
        settings = parse_settings(self.settings, learner.get_params(deep=False))
        return settings.get("hierarchy", learner.hierarchy)

    def _described(self) -> list[tuple[str, str]]:
        """The options that shaped the result. Files go by name, as a report is passed around."""
        files = {"start": self.start, "fixed": self.fixed, "score": self.score}
        method = find_method(self.method, self.methods)
        given: dict[str, Any] = {
            "target": self.target,
            "method": method if self.score is None and self.form.has_methods else None,
            "seed": self.seed if self.score is None else None,
            "task": self.task,
            "linear": "" if self.linear else None,
            **self.form.described,
            **vars(self.choice),
            "positive": self.positive,
            self.weight_flag.removeprefix("--"): self.weight,
            "cost": self.costs,
            "cutoff": self.cutoff,
            "share": self.share,
            "group": self.roles.group,
            "time": self.roles.time,
            "audit": self.roles.audits,
            "monotone": self.monotone,
            **vars(self.relations),
            "derive": self.derive,
            "set": self.settings,
            "use": self.use,
            "ordinal": self.ordinal,
            "test": self._test_name,
            "test_option": self.test and self.test.given,
            **{flag: path.name for flag, path in files.items() if path is not None},
            **vars(self.options),
        }
        return described(given)
