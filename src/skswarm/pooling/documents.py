"""The JSON of plans, summaries and ledgers, which people read and may have edited."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, ClassVar, Self

from skswarm.core.files import StrPath, write_files
from skswarm.io.model_file.records import Record, read, to_data
from skswarm.io.tables.text import read_at_most

FORMAT_VERSION = 1
# A list of plain values. Text in JSON holds no line break, so none is mistaken for one.
_FLAT_LIST = re.compile(r'\[\n((?: *(?:"(?:[^"\\\n]|\\.)*"|[\w.+-]+),?\n)+) *\]')
_FORMAT = "scikit-swarm pooling {}"


class Document(Record, forbid_unknown_fields=True):
    noun: ClassVar[str]
    max_bytes: ClassVar[int]

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a file. No code in it is run, and a ``ValueError`` names any fault."""
        with Path(path).open("rb") as file:
            text = read_at_most(file, cls.max_bytes + 1)
        if len(text) > cls.max_bytes:
            raise ValueError(
                f"{path} is larger than {cls.max_bytes >> 20} MiB, the limit for a {cls.noun}."
            )
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{path} is damaged, or is no {cls.noun}. It is not valid JSON: {error}"
            ) from None
        found = data.pop("format", None) if isinstance(data, dict) else None
        if found != _FORMAT.format(cls.noun):
            is_ours = isinstance(found, str) and re.fullmatch(r"scikit-swarm [a-z ]{1,20}", found)
            other = f" It is a {found}." if is_ours else ""
            raise ValueError(f"{path} is no {cls.noun} of skswarm pool.{other}")
        if data.pop("format_version", None) != FORMAT_VERSION:
            raise ValueError(f"{path} is damaged, or needs a newer scikit-swarm.")
        data.pop("about", None)
        try:
            document = read(data, cls, "")
            document.check()
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{path} is damaged, or wrongly edited: {str(error).removesuffix('.')}."
            ) from None
        return document

    def save(self, path: StrPath) -> None:
        """Write the file, which appears whole or not at all."""
        write_files({path: self.dumps()})

    def dumps(self) -> str:
        head = {"format": _FORMAT.format(self.noun), "format_version": FORMAT_VERSION}
        body = json.dumps(to_data(self), indent=1, ensure_ascii=False, allow_nan=False)
        body = _FLAT_LIST.sub(_on_one_line, body)
        top = json.dumps(head | {"about": self.about()}, indent=1, ensure_ascii=False)
        return f"{top[:-2]},{body[1:]}\n"

    def about(self) -> list[str]:
        """What a reader of the file is told first."""
        raise NotImplementedError

    def check(self) -> None:
        """Refuse what the fields' types allow, but the document does not."""


def _on_one_line(found: re.Match[str]) -> str:
    return "[" + " ".join(line.lstrip(" ") for line in found[1].split("\n")[:-1]) + "]"


def checksum(value: Any) -> str:
    text = json.dumps(to_data(value), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
