"""The work of ``skswarm pool fit``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skswarm.cli.pool.options import FitOptions
from skswarm.cli.pool.sharing import note_outside
from skswarm.cli.rules.forms import Form, ListForm
from skswarm.cli.rules.rule_files import read_rule_file
from skswarm.cli.rules.targets import ClassTarget, Target, ValueTarget, rewording_warnings
from skswarm.cli.scorecard.command import CardOptions
from skswarm.cli.scorecard.form import CardForm
from skswarm.cli.shared.arguments.settings import (
    parse_direction,
    parse_settings,
    set_by_flag,
    trying_settings,
)
from skswarm.cli.shared.console import note, print_result, progress_bar
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.steps import noting_compilation
from skswarm.cli.shared.tables.columns import find_name
from skswarm.io.model_file.document import save
from skswarm.pooling.counts import Counts
from skswarm.pooling.fitting import default_learner, fit_pooled
from skswarm.pooling.summary import MAX_SUMMARIES, Summary, check_together
from skswarm.report.pooling import pooled_text
from skswarm.report.wording import percent


def fit_summaries(given: FitOptions, card: CardOptions) -> None:
    summaries = _loaded(given.summaries)
    counts = Counts.pooled([summary.counts() for summary in summaries.values()])[0]
    plan, names = counts.plan, [column.name for column in counts.plan.columns]
    learner = default_learner(plan, given.rules)
    learner.set_params(random_state=given.seed, n_jobs=given.jobs)
    form: Form = ListForm() if given.rules else CardForm(**vars(card))
    flags = dict(CardForm(**vars(card)).flags)
    target: Target = ValueTarget(linear=False)
    if plan.target.classes:
        order = plan.target.labels.argsort()
        labels, totals = plan.target.labels[order], counts.outcome_totals[order]
        target = ClassTarget(labels, totals, given.positive, given.cost)
    elif given.positive is not None or given.cost:
        raise ValueError(
            "--positive and --cost are for classes, and the plan's target is a number."
        )
    typed = map(parse_direction, given.monotone)
    directions = {find_name(name, names, "--monotone"): way for name, way in typed}
    for name, value in target.parameters(directions, form).items():
        flags[f"the option that sets {name}"] = name, value
    if given.ignore:
        ignored = [find_name(name, names, "--ignore") for name in given.ignore]
        flags["--ignore"] = "forbidden_columns", ignored
    if given.fixed is not None:
        if given.rules:
            raise ValueError("--fixed is for a scorecard's terms, so it does not go with --rules.")
        with blaming(given.fixed):
            terms = form.search_text(read_rule_file(given.fixed), names, not plan.target.classes)
        flags |= {"--fixed": ("initial_rules", terms), "--fixed ": ("keep_initial_rules", True)}

    known = learner.get_params(deep=False)
    settings: dict[str, Any] = parse_settings(given.settings or (), known)
    for flag, (name, value) in flags.items():
        if name not in known:
            raise ValueError(f"{flag} is only for a scorecard{' of classes' * (not given.rules)}.")
        set_by_flag(settings, flag.strip(), name, value)
    with (
        noting_compilation(),
        progress_bar("Searching"),
        trying_settings(given.settings or ()),
        rewording_warnings(target, directions),
    ):
        found = fit_pooled(summaries, learner.set_params(**settings))
    rules = target.stating(found.rules)
    for name, weight in zip(summaries, found.site_weights, strict=True):
        if weight < 1:
            note(f"{name} is far noisier than the others, so its rows count for {percent(weight)}.")
    if given.output is not None:
        save(rules, given.output)
    print_result([pooled_text(rules, found, [each.privacy.epsilon for each in summaries.values()])])


def _loaded(paths: Sequence[Path]) -> dict[str, Summary]:
    if len(paths) > MAX_SUMMARIES:
        raise ValueError(f"There are {len(paths):,} summaries, and the limit is {MAX_SUMMARIES:,}.")
    summaries: dict[str, Summary] = {}
    for path in paths:
        if str(path) in summaries:
            raise ValueError(f"{path} is given twice. Give each site's summary once.")
        summaries[str(path)] = Summary.load(path)
    check_together(summaries)
    for name, summary in summaries.items():
        note_outside(summary, name)
    return summaries
