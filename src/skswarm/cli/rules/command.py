"""skswarm rules: learn rules from a table."""

import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import option
from skswarm.cli.shared.arguments.paths import check_outputs
from skswarm.cli.shared.console import print_result
from skswarm.cli.shared.fitting.streams import Stream, open_stream, stream_file, typed
from skswarm.kinds import Kind, kind_of, methods

METHODS = methods("rules")

# Click keeps the lines of a paragraph that starts with a backspace, and so the hyphenated names.
EPILOG = "\b\n" + textwrap.fill(f"Methods: {', '.join(METHODS)}.", 76, break_on_hyphens=False)

Target = Annotated[str, option("--target", "COLUMN", "The column to predict.")]
Method = Annotated[str, option("--method", "NAME", "The learner: one of those listed below.")]
Task = Annotated[
    Literal["classification", "regression"] | None,
    option("--task", "NAME", "classification or regression; by default the target decides."),
]
Linear = Annotated[
    bool, typer.Option("--linear", help="In a regression, let each rule predict by a formula.")
]
Test = Annotated[Path | None, option("--test", "FILE", "Estimate on this table's rows.")]
TestOption = Annotated[
    list[str] | None,
    option("--test-option", "NAME=VALUE", "Read that table in its own way, as in sheet=2025."),
]
Positive = Annotated[
    str | None, option("--positive", "LABEL", "The class of interest; by default the rarer of two.")
]
Cost = Annotated[
    list[str] | None,
    option("--cost", "LABEL=NUMBER", "The cost of misjudging a row of this class; else 1."),
]
Monotone = Annotated[
    list[str] | None,
    option("--monotone", "COLUMN=+1|-1", "The positive class, or the number, only rises or falls."),
]
Start = Annotated[Path | None, option("--start", "FILE", "Start from these rules, and improve.")]
Fixed = Annotated[Path | None, option("--fixed", "FILE", "Keep these rules, and add to them.")]
Score = Annotated[Path | None, option("--score", "FILE", "Score these rules, with no search.")]
Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table, or a folder or quoted glob of them.")
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, help="Start a local cluster of so many workers."),
]
WorkerMemory = Annotated[
    str | None, option("--worker-memory", "SIZE", "Each local worker's memory, such as 2GB.")
]
Checkpoint = Annotated[
    Path | None, option("--checkpoint", "DIR", "Keep a cluster's answers here, to resume from.")
]


def rule_command(learners: Mapping[str, Kind], summary: str) -> Callable[..., None]:
    """A command with the options of ``skswarm rules``, for these learners."""

    def command(
        context: typer.Context,
        data: Data,
        target: Target,
        output: shared.ModelOutput = None,
        report: shared.Report = None,
        method: Method = "swarm",
        task: Task = None,
        linear: Linear = False,
        test: Test = None,
        test_option: TestOption = None,
        positive: Positive = None,
        weight: shared.Weight = None,
        count: shared.Count = None,
        cost: Cost = None,
        monotone: Monotone = None,
        start: Start = None,
        fixed: Fixed = None,
        score: Score = None,
        stream: Stream = None,
        scheduler: shared.Scheduler = None,
        workers: Workers = None,
        worker_memory: WorkerMemory = None,
        checkpoint: Checkpoint = None,
    ) -> None:
        shared.refuse_more_files(context)
        if weight is not None and count is not None:
            context.fail("Give --weight or --count, not both.")
        if test_option and test is None:
            context.fail("--test-option is for the table of --test. Give one.")
        check_outputs([output, report, stream], [data, test, start, fixed, score])
        from skswarm.cli.rules.batch import batch_job
        from skswarm.cli.rules.places import choose_job, refuse_with_stream
        from skswarm.cli.shared.tables.held_out import HeldOutFile
        from skswarm.core.files import write_files
        from skswarm.io.model_file.document import dumps
        from skswarm.report.rules.text import rule_text

        job: Any = partial(choose_job, context.params)
        if stream is not None:
            refuse_with_stream(context.params)
            resumed, method = open_stream(context, stream, learners)
            job = partial(batch_job, stream, resumed, typed(context, "seed"))
        model, study = job(
            methods=learners,
            has_report=report is not None,
            data=data,
            target=target,
            method=method,
            task=task,
            linear=linear,
            test=test and HeldOutFile.of(test, shared.read_options(context), test_option or []),
            positive=positive,
            weight=weight if count is None else count,
            counted=count is not None,
            costs=cost or [],
            monotone=monotone or [],
            start=start,
            fixed=fixed,
            score=score,
            **shared.fit_options(context),
        ).run()

        files = stream_file(stream, model)
        if output is not None:
            files[output] = dumps(model)
        if report is not None:
            files[report] = kind_of(study.rules).report(study)
        write_files(files, private=[stream])
        print_result([rule_text(study)])

    command.__doc__ = summary
    return shared.fits_tables(command)


rules = rule_command(
    METHODS,
    """Learn rules for a class or a number, and judge them on unseen rows.

    The output is rule text. Save a list, a set or a tree, edit it, and pass it to --score, --start
    or --fixed.
    Repeat an option to give it several columns, labels or values.
    """,
)
