"""``--stream FILE``: a model that each run of a command continues with its data as one batch."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from skswarm.cli.shared.arguments.options import option
from skswarm.cli.shared.console import note
from skswarm.kinds import Kind

Stream = Annotated[
    Path | None,
    option("--stream", "FILE", "Continue the model in this file with DATA, or start one there."),
]


def typed(context: typer.Context, name: str) -> Any:
    """An option's value if the user gave it, else None: a default contradicts no stream."""
    source = context.get_parameter_source(name)
    return None if source is None or source.name == "DEFAULT" else context.params[name]


@contextmanager
def _turn_at(path: Path) -> Iterator[None]:
    """The lock is a file of its own, since each run replaces the stream's."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        note(f"Another run is using {path}, so this one waits for it.")
        held = lock.acquire()
    with held:
        try:
            yield
        finally:
            # A waiting run notices that the file has gone. On Windows, filelock removes it.
            with suppress(OSError):
                Path(lock.lock_file).unlink()


def open_stream(context: typer.Context, path: Path, methods: Mapping[str, Kind]) -> tuple[Any, str]:
    """The file's model, or None if there is no file yet, and its method.

    Other runs on the file wait until this command ends. A new stream has the method that the user
    named, or else the first of ``methods``.
    """
    from skswarm.cli.shared.arguments.methods import find_method
    from skswarm.io.model_file.document import load_stream

    able = {method: kind.name for method, kind in methods.items() if kind.stream_codec}
    method = typed(context, "method")
    if method is not None and (method := find_method(method, methods)) not in able:
        raise ValueError(f"--stream needs --method {' or '.join(able)}, not {method}.")
    if path.exists() and not path.is_file():
        raise ValueError(f"--stream reads and writes a model file, and {path} is no file.")
    context.with_resource(_turn_at(path))
    if not path.exists():
        note(f"There is no file {path}, so this batch starts a stream.")
        return None, method or next(iter(able))
    model, has_state = load_stream(path)
    kind = type(model).__name__
    if (stored := next((name for name in able if able[name] == kind), None)) is None:
        raise ValueError(
            f"{path} holds a model of the kind {kind}, and this command continues only "
            f"{' or '.join(able.values())}. Give --stream another file."
        )
    if not has_state:
        raise ValueError(
            f"{path} holds a model without its stream state, as --output saves it, so it cannot "
            "be continued. Give --stream a new file to start a stream."
        )
    if method not in (None, stored):
        raise contradiction(path, f"--method {method}", f"--method {stored}")
    return model, stored


def refuse_other_settings(path: Path, model: Any, settings: Mapping[str, Any]) -> None:
    """``settings`` are the parameters that the user gave. Only the threads are free to change."""
    stored = model.get_params(deep=False)
    for name, value in settings.items():
        if name != "n_jobs" and _comparable(value) != _comparable(stored[name]):
            raise contradiction(path, f"{name}={value!r}", f"{name}={stored[name]!r}")


def contradiction(path: Path, given: str, stored: str) -> ValueError:
    return ValueError(
        f"The stream in {path} has {stored}, but this run asks for {given}. "
        "Leave that option out, or give --stream a new file to start again."
    )


def stream_file(path: Path | None, model: Any) -> dict[Path, str]:
    """For ``write_files``. It replaces the first file last, so begin with this one: then a batch
    counts only if all else was written."""
    from skswarm.io.model_file.document import dumps

    return {} if path is None else {path: dumps(model, stream_state=True)}


def _comparable(value: Any) -> Any:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping | set)
    return list(value) if is_list else value
