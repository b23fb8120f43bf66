"""``rules`` and ``scorecard`` with --links: the same job, on rows that are a network."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skswarm.cli.rules.choosing import cut, fitting_path, keep, restate
from skswarm.cli.rules.forms import Form
from skswarm.cli.rules.in_memory import RowsInMemory
from skswarm.cli.rules.job import Rows, RuleJob
from skswarm.cli.rules.roles import found_roles
from skswarm.cli.rules.targets import Target
from skswarm.cli.shared.arguments.links import LinkFitOptions
from skswarm.cli.shared.arguments.settings import described, trying_settings
from skswarm.cli.shared.console import progress_bar
from skswarm.cli.shared.fitting.steps import fit, screen
from skswarm.cli.shared.tables.columns import find_name
from skswarm.cli.shared.tables.labelled import LabelledFile, column_weights
from skswarm.cli.shared.tables.links import read_network
from skswarm.cli.shared.tables.tasks import Task
from skswarm.core.data.table import Column, Table, blank_cells
from skswarm.evaluation.collective import estimate_with_links
from skswarm.evaluation.estimates import Estimate
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.io.tables import header
from skswarm.io.tables.options import ReadOptions
from skswarm.rules.collective.classifier import CollectiveClassifier, link_columns
from skswarm.rules.collective.network import Network


class LinkedRows(RowsInMemory):
    """Rows without a target stay in the network. The sample has the others.

    Until the fit, its link columns are blank, so that options and a person's rules can name them.
    """

    def __init__(self, file: LabelledFile, form: Form, network: Network) -> None:
        self.whole, self.network = file.features, network
        self.known, self.weights = ~file.table.missing(file.target), None
        if file.weight is not None:
            self.weights = column_weights(file.table, file.weight, self.known, False)
            self.known &= self.weights > 0
        if self.known.any():  # Otherwise the file says what is lacking.
            file = replace(file, table=file.table.take(self.known))
        super().__init__(file, None, form)

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        classes, totals = super().read_classes()
        planned = link_columns(classes, np.bincount(self.sample.y), self.network, None, 0)
        added = [c for c in planned.columns if c.name not in self.features]
        blanks = [(column, blank_cells(column, len(self.sample))) for column in added]
        own = map(self.sample.X.column, self.features)
        self.sample = replace(self.sample, X=Table.of([*own, *blanks], len(self.sample)))
        self.features = self.sample.X.names
        return classes, totals

    def screened(self, wanted: Collection[str]) -> dict[str, str]:
        return screen(self.whole, wanted)

    def select(self, names: Sequence[str]) -> tuple[Any, ...]:
        self.sample.aside.check_splits()
        labels = np.full(len(self.whole), None)
        labels[self.known] = self.sample.labels
        own = set(self.whole.names)
        return self.whole.select(name for name in names if name in own), labels, self.weights


@dataclass(frozen=True, kw_only=True)
class LinksJob(RuleJob):
    links: LinkFitOptions

    def run(self) -> tuple[Any, RuleStudy | ValueStudy]:
        for flag, given, reason in (
            ("--test", self.test, "To judge some rows, empty their target and use predict."),
            ("--score", self.score, "Use --fixed, or predict with the saved model."),
            ("--count", self.counted, "Each row is one member of the network. Use --weight."),
        ):
            if given:
                raise ValueError(f"--links takes no {flag}. {reason}")
        study = super().run()[1]
        assert isinstance(study, RuleStudy)
        assert study.links is not None
        return study.links.model, study

    @property
    def reading(self) -> ReadOptions:
        """The names are read even if they are ignored, or if the file marks them as no data."""
        options, name = super().reading, str(self.links.id)
        ignore = tuple(each for each in options.ignore if not header.match([each], [name]))
        return replace(options, ignore=ignore, labels=(*options.labels, name))

    def _implied_task(self, method: str) -> tuple[Task, str] | None:
        if (implied := super()._implied_task(method)) and implied[0] == "regression":
            raise ValueError(f"--links is for classes, and {implied[1]} for numbers. Drop one.")
        return implied or ("classification", "--links")

    @contextmanager
    def _opened(self, orders: Sequence[Column], text_labels: bool) -> Iterator[Rows]:
        file = self._file(orders, text_labels)
        name = find_name(str(self.links.id), file.table.names, "--id")
        roles = found_roles(self.roles, file.features.names, (file.target, file.weight))
        if name in (file.target, file.weight, *roles.names):
            raise ValueError(f"--id takes a column that has no other role, and {name!r} has.")
        network = read_network(self.links, self.data, self.reading, self.links.directed)
        table = file.table.select(each for each in file.table.names if each != name)
        yield LinkedRows(replace(file, table=table, roles=roles), self.form, network)

    def _learned(self, model: Any, data: tuple[Any, ...], rows: Any, target: Target) -> Any:
        whole = CollectiveClassifier(model, directed=self.links.directed, max_time=model.max_time)
        with fitting_path(model, self.choice.size is not None), trying_settings(self.settings):
            fit(whole, *data, links=rows.network)
        learner = whole.estimator_
        rows.sample = replace(rows.sample, X=whole._fitted_rows()[0].take(rows.known))
        restate(learner, lambda rules: target.stating(rules.with_target(rows.target)))
        keep(learner, self.choice)
        cut(learner, target.decision, rows)
        with progress_bar("Estimating on unseen rows") as advance:
            estimate, links = estimate_with_links(
                whole, rows.sample, rows.network, advance, self.choice, target.decision
            )
        findings = rows.findings(estimate) | {"links": links}
        findings["stability"] = tuple(getattr(learner, "rule_stability_", ()))
        return self._study(target, learner, learner.rules_, findings)

    def _advise(self, method: str, estimate: Estimate) -> None:
        """The baselines see no links, so they cannot speak for the other command."""

    def _described(self) -> list[tuple[str, str]]:
        given = vars(self.links) | {"links": getattr(self.links.links, "name", None)}
        given["directed"] = "" if self.links.directed else None
        return super()._described() + described(given)
