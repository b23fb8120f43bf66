"""The table of ``--test``, which may be saved differently from the training table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skswarm.cli.shared.console import note
from skswarm.core.messages import suggestion
from skswarm.io.tables.options import ReadOptions

_NAMES = (
    *("missing", "sheet", "encoding", "delimiter", "decimal", "date-order", "header-row"),
    *("skip-rows", "all-rows", "ragged", "duplicates", "latest-year"),
)


@dataclass(frozen=True)
class HeldOutFile:
    path: Path
    options: ReadOptions
    given: Sequence[str]  # as typed

    @staticmethod
    def of(path: Path, training: ReadOptions, items: Sequence[str]) -> "HeldOutFile":
        """``items`` overrule the training table's options. ``NAME=`` unsets one."""
        given: dict[str, Any] = {}
        for item in items:
            name, equals, value = item.removeprefix("--").partition("=")
            if not equals or (name := name.replace("_", "-")) not in _NAMES:
                hint = suggestion(name, _NAMES) if equals else ""
                raise ValueError(
                    f"--test-option takes NAME=VALUE, such as sheet=2025, but got {item!r}. {hint}"
                )
            if name == "missing":
                given[name] = (*given.get(name, ()), *filter(None, [value]))
            elif name in ("header-row", "latest-year") and value:
                given[name.replace("-", "_")] = int(value) if value.isdecimal() else -1
            elif name == "all-rows":
                if value not in ("yes", "no", ""):
                    raise ValueError(f"--test-option all-rows takes yes or no, not {value!r}.")
                given["all_rows"] = value == "yes"
            else:
                given[name.replace("-", "_")] = value or None
        return HeldOutFile(path, replace(training.for_another_file(), **given), list(items))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A message's own remedy would apply to the training table too."""
        try:
            yield
        except ValueError as error:
            if not any(word in str(error) for word in ("no sheet", *(f"--{n}" for n in _NAMES))):
                raise
            raise ValueError(
                f"{error} For the test file alone, give an option as --test-option NAME=VALUE."
            ) from None

    def note_if_training(self, path: Path, options: ReadOptions) -> None:
        is_same = self.options.sheet == options.sheet and not self.options.skip_rows
        if self.path.resolve() == path.resolve() and is_same:
            note(f"{self.path} is also the training table, so its rows are not unseen.")
