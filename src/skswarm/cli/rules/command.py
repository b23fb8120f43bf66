"""skswarm rules: learn rules from a table."""

# `flag` makes a field

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import typer

from skswarm.cli.rules.options import ClusterOptions, RuleOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.links import LinkFitOptions
from skswarm.cli.shared.arguments.options import flag, switch
from skswarm.cli.shared.arguments.paths import check_outputs
from skswarm.cli.shared.console import print_result
from skswarm.cli.shared.fitting.streams import Stream, open_stream, stream_file, typed
from skswarm.kinds import Kind, kind_of, methods

METHODS = methods("rules")

# Click keeps the lines of a paragraph that starts with a backspace, and so the hyphenated names.
EPILOG = "\b\n" + textwrap.fill(f"Methods: {', '.join(METHODS)}.", 76, break_on_hyphens=False)


@dataclass(frozen=True, kw_only=True)
class ListOptions:
    method: str = flag("NAME", "The learner: one of those listed below.", "swarm")
    linear: bool = switch("In a regression, let each rule predict by a formula.")
    alternative: int | None = flag("N", "Keep this one of the lists that fit about as well.", min=1)
    teacher: str | None = flag(
        "auto|none|FILE", "A saved model for the rules to explain; by default, auto."
    )
    stream: Stream = None


@shared.fits_tables
def rules(
    context: typer.Context,
    given: RuleOptions,
    own: ListOptions,
    linked: LinkFitOptions,
    cluster: ClusterOptions,
) -> None:
    """Learn rules for a class or a number, and judge them on unseen rows.

    The output is rule text. Save a list, a set or a tree, edit it, and pass it to --score, --start
    or --fixed.
    Repeat an option to give it several columns, labels or values.
    """
    teacher = _named_teacher(own.teacher)
    file = teacher if isinstance(teacher, Path) else None
    if file is not None and own.stream is not None:
        context.fail("A stream's file cannot keep a teacher, so --stream takes no --teacher FILE.")
    check_options(context, given, linked, own.stream, file)
    from skswarm.cli.rules.forms import ListForm

    rule_command(
        context,
        given,
        linked,
        cluster,
        METHODS,
        ListForm(teacher),
        own.method,
        own.linear,
        own.stream,
        own.alternative,
    )


def _named_teacher(typed: str | None) -> str | Path | None:
    if typed is None:
        return None
    return typed.lower() if typed.lower() in ("auto", "none") else Path(typed)


def check_options(
    context: typer.Context,
    given: RuleOptions,
    links: LinkFitOptions,
    stream: Path | None = None,
    teacher: Path | None = None,
) -> None:
    """What can be refused before any library is imported."""
    shared.refuse_more_files(context)
    links.check(context)
    if links.links is not None and stream is not None:
        context.fail("--links needs the whole network at once, so it takes no --stream.")
    if given.weight is not None and given.count is not None:
        context.fail("Give --weight or --count, not both.")
    if given.cutoff is not None and given.share is not None:
        context.fail("Give --cutoff or --share, not both.")
    if given.test_option and given.test is None:
        context.fail("--test-option is for the table of --test. Give one.")
    inputs = [given.data, given.test, given.start, given.fixed, given.score, teacher, links.links]
    check_outputs([given.output, given.report, stream], inputs)


def rule_command(
    context: typer.Context,
    given: RuleOptions,
    links: LinkFitOptions,
    cluster: ClusterOptions,
    learners: Mapping[str, Kind],
    form: Any,
    method: str = "swarm",
    linear: bool = False,
    stream: Path | None = None,
    alternative: int | None = None,
) -> None:
    """Learn a model of this ``forms.Form``, write its files, and print it."""
    from skswarm.cli.rules.batch import batch_job
    from skswarm.cli.rules.places import choose_job, refuse_cluster
    from skswarm.cli.rules.relations import Relations
    from skswarm.cli.shared.tables.held_out import HeldOutFile
    from skswarm.core.files import write_files
    from skswarm.evaluation.aside import Roles
    from skswarm.evaluation.choice import Choice
    from skswarm.io.model_file.document import dumps
    from skswarm.report.rules.text import rule_text

    job: Any = partial(choose_job, cluster)
    if stream is not None:
        refuse_cluster(cluster, "--stream reads each batch into memory")
        resumed, method = open_stream(context, stream, learners)
        job = partial(batch_job, stream, resumed, typed(context, "seed"))
    if links.links is not None:
        from skswarm.cli.rules.with_links import LinksJob

        refuse_cluster(cluster, "--links reads the whole network into memory")
        job = partial(LinksJob, links=links)
    reading = shared.read_options(context)
    model, study = job(
        methods=learners,
        form=form,
        has_report=given.report is not None,
        data=given.data,
        target=given.target,
        method=method,
        task=given.task,
        linear=linear,
        test=given.test and HeldOutFile.of(given.test, reading, given.test_option or []),
        positive=given.positive,
        weight=given.weight if given.count is None else given.count,
        counted=given.count is not None,
        costs=given.cost or [],
        monotone=given.monotone or [],
        relations=Relations(given.dominance or (), given.together or (), given.apart or ()),
        derive=given.derive or [],
        start=given.start,
        fixed=given.fixed,
        score=given.score,
        choice=Choice(alternative, given.size),
        roles=Roles(given.group, given.time, tuple(given.audit or ())),
        cutoff=given.cutoff,
        share=given.share,
        **shared.fit_options(context),
    ).run()

    files = stream_file(stream, model)
    if given.output is not None:
        files[given.output] = dumps(model)
    if given.report is not None:
        files[given.report] = kind_of(study.rules).report(study)
    write_files(files, private=[stream])
    print_result([rule_text(study)])
