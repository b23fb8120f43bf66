"""The files that a command will write, which are checked before it starts to work."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse a path that cannot be written, or that would replace another file of the run."""
    from skswarm.io.tables.multifile.listing import is_several, list_files

    taken = [
        (file, "an input")
        for path in filter(None, inputs)
        for file in (list_files(path).values() if is_several(path) else [path])
    ]
    for path in filter(None, outputs):
        if path.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder. Give a file's name.")
        if not path.exists() or path.is_file():  # A device or a pipe has no contents to lose.
            _check_writable(path)
            for other, role in taken:
                if _same_file(path, other):
                    raise ValueError(f"Cannot write {path}: it is also {role} of this command.")
            taken.append((path, "another output"))


def contents(*outputs: tuple[Path | None, Callable[[], Any]]) -> dict[Path, Any]:
    """For ``write_files``: the outputs that were asked for, each made by its function."""
    return {path: make() for path, make in outputs if path is not None}


def _check_writable(path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied.")


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
