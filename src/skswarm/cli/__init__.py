"""The ``skswarm`` command.

A command's module imports NumPy and the learners inside its function, so that --help is instant.
"""

import atexit
import gc
import signal
from collections.abc import Sequence
from typing import Annotated

import typer

from skswarm import __version__
from skswarm.cli import show
from skswarm.cli.associate import command as associate
from skswarm.cli.compare import command as compare
from skswarm.cli.compile import compile_
from skswarm.cli.map.command import map_
from skswarm.cli.monitor.command import monitor
from skswarm.cli.network import command as network
from skswarm.cli.pool import command as pool
from skswarm.cli.predict import command as predict
from skswarm.cli.query import query
from skswarm.cli.rules import command as rules
from skswarm.cli.scorecard.command import scorecard
from skswarm.cli.sequences.command import sequences
from skswarm.cli.shared.errors import guarded

__all__ = ["main"]

# Without Rich's markup, brackets in a user's text stay as typed in usage errors.
_app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# These explain the many arguments that a shell makes of a glob.
_GLOBS = {"allow_extra_args": True}
_app.command("rules", epilog=rules.EPILOG, context_settings=_GLOBS)(guarded(rules.rules))
_app.command("scorecard", context_settings=_GLOBS)(guarded(scorecard))
for _command in (map_, network.network, associate.associate, sequences, predict.predict, show.show):
    _settings = _GLOBS if _command is predict.predict else None
    _app.command(_command.__name__.rstrip("_"), context_settings=_settings)(guarded(_command))
_app.command("monitor", context_settings=_GLOBS)(guarded(monitor))
_app.command("query")(guarded(query))
_app.command("compile")(guarded(compile_))
_app.command("compare", epilog=compare.EPILOG)(guarded(compare.compare))
_pool = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=pool.HELP)
for _command in (pool.plan, pool.share, pool.fit):
    _pool.command(context_settings=_GLOBS if _command is pool.share else None)(guarded(_command))
_app.add_typer(_pool, name="pool")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"skswarm {__version__}")
        raise typer.Exit


@_app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Data mining by swarm intelligence."""


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    if args is None:
        # The process is ours. Searching the libraries' objects for cycles, while they are
        # imported and again at exit, is a large share of a small job.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # As for Ctrl-C, so that drafts and temporary files are removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.default_int_handler)  # nohup has it ignored
    _app(args, prog_name="skswarm")
