"""What a site has spent. It stays at the site."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from filelock import FileLock

from skswarm.io.model_file.records import Record
from skswarm.pooling.documents import Document
from skswarm.pooling.privacy import composed_epsilon
from skswarm.pooling.summary import Privacy

LEDGER_NAME = "skswarm-ledger.json"


class Entry(Record, forbid_unknown_fields=True):
    time: str
    tables: tuple[str, ...]  # the files' names without their endings
    checksums: tuple[str, ...]
    site: str
    privacy: Privacy
    budget: float


class Ledger(Document):
    noun: ClassVar[str] = "ledger"
    max_bytes: ClassVar[int] = 32 * 2**20

    entries: tuple[Entry, ...]

    def about(self) -> list[str]:
        return [
            "The summaries that skswarm pool share has made. Keep this file, and never send it."
        ]

    def check(self) -> None:
        for entry in self.entries:
            if not (entry.privacy.noise_multiplier > 0 and 0 < entry.privacy.delta < 1):
                raise ValueError("an entry's privacy is out of range")


@dataclass(frozen=True)
class Account:
    """A summary that the budget allows. ``spent`` is the ε of it and the earlier ones together."""

    path: Path
    entry: Entry
    spent: float


@contextmanager
def spending(
    privacy: Privacy, budget: float | None, files: Sequence[Path], named: Path | None
) -> Iterator[Account]:
    """Refuse at once if the budget is short, and enter the summary if the block succeeds.

    All entries of a ``named`` ledger count. In the one beside the files, those count that have the
    name or the bytes of one of them.
    """
    files = [file.resolve() for file in files]
    if named is None and not (files and all(file.is_file() for file in files)):
        raise ValueError("These rows are in no file that a ledger could lie beside. Name a ledger.")
    path = (
        named or Path(os.path.commonpath([file.parent for file in files]), LEDGER_NAME)
    ).resolve()
    if not os.access(path.parent, os.W_OK):
        raise ValueError(f"Cannot keep a ledger in {path.parent}. Name another with --ledger.")
    tables = tuple(dict.fromkeys(map(_table_name, files)))
    checksums = tuple(_checksum(file) for file in files if file.is_file())
    with FileLock(path.with_name(f".{path.name}.lock")):
        entries = Ledger.load(path).entries if path.exists() else ()
        same = [
            entry
            for entry in entries
            if not (tables and entry.tables)
            or {*entry.tables, *entry.checksums} & {*tables, *checksums}
        ]
        earlier = entries if named else same
        if budget is None:
            budget = earlier[-1].budget if earlier else privacy.epsilon
        spent = _spent([*(entry.privacy for entry in earlier), privacy])
        if spent > budget:
            raise ValueError(_refusal(earlier, spent, budget, path))
        time = datetime.now(UTC).isoformat(timespec="seconds")
        site = same[0].site if same else secrets.token_hex(8)
        entry = Entry(time, tables, checksums, site, privacy, budget)
        yield Account(path, entry, spent)
        Ledger((*entries, entry)).save(path)


def _spent(all_: Sequence[Privacy]) -> float:
    if len(all_) == 1:
        return all_[0].epsilon
    return composed_epsilon(
        [each.noise_multiplier for each in all_], min(each.delta for each in all_)
    )


def _refusal(earlier: Sequence[Entry], spent: float, budget: float, path: Path) -> str:
    if not earlier:
        return f"An epsilon of {spent:g} is more than the budget of {budget:g}."
    return (
        f"These rows were last shared on {earlier[-1].time[:10]}, as {path} records. Sharing again "
        f"would bring their epsilon to {spent:.4g}, past the budget of {budget:g}. Send the "
        "summary that you have: a copy costs nothing. If the site agrees to more, raise --budget."
    )


def _table_name(file: Path) -> str:
    """north.csv, North.xlsx and north.csv.gz are taken for one table."""
    return Path(file.name.casefold().removesuffix(".gz")).stem


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
