"""Partitions that never leave their site. Each is a named worker, and tells only aggregates."""

import logging
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from skswarm.core.partitions.base import (
    Disclosure,
    LayoutError,
    Other,
    Part,
    Partitions,
    Step,
    after,
    import_dask,
    summed,
)
from skswarm.core.partitions.journal import Journal
from skswarm.core.partitions.waiting import results

# Runs at a site, and gives each of its partitions as a name and a function that reads it.
Reader = Callable[[], Iterable[tuple[str, Callable[[], Any]]]]

# At a site, the held partitions of the latest fit. As Dask's data they could be moved elsewhere.
_HELD: dict[str, list[Any]] = {}


class Question(NamedTuple):
    kept_steps: tuple[Step, ...]
    steps: tuple[Step, ...]
    answer: Callable[[Iterable[Any]], Any]  # gets all of the site's partitions
    min_group_size: int


@dataclass(frozen=True)
class AtSites(Partitions[Part]):
    client: Any
    readers: Mapping[str, Reader]
    min_group_size: int = 5
    kept_steps: tuple[Step, ...] = ()
    steps: tuple[Step, ...] = ()
    token: str = ""  # names what is held
    journal: Journal = field(default_factory=Journal)

    def map(self, step: Callable[[Part], Other]) -> "AtSites[Any]":
        return replace(self, steps=(*self.steps, step))

    def held(self) -> "AtSites[Part]":
        kept_steps = (*self.kept_steps, *self.steps)
        return replace(self, kept_steps=kept_steps, steps=(), token=secrets.token_hex(8))

    def total(
        self, statistic: Callable[[Part], Other], disclosure: Disclosure | None = None
    ) -> Other:
        if disclosure is None:  # a last guard: users meet `refuse_sites` first
            raise ValueError("A site answers no statistic that lacks a Disclosure.")
        withhold, fill = disclosure
        answers = self.each(partial(_disclosed, statistic, withhold, self.min_group_size))
        return summed(fill(a, self.min_group_size) if fill else a for a in answers)

    def each(self, answer: Callable[[Iterable[Part]], Other]) -> list[Other]:
        """One round: what each site makes of all its partitions. It must hold no small group."""
        question = Question(self.kept_steps, self.steps, answer, self.min_group_size)
        return self.journal.answer(question, partial(self._round, question))

    def release(self) -> None:
        forget = partial(self.client.submit, _forget, self.token, pure=False)
        if self.client.status == "running":
            for site in self.readers:  # without waiting, since a site may be lost
                forget(workers=[self._worker(site)]).add_done_callback(lambda done: done.release())

    def _worker(self, site: str) -> str | int:
        """Dask turns a name of digits into a number."""
        return int(site) if site.isdecimal() else site

    def _round(self, question: Question) -> list[Any]:
        futures = [
            self.client.submit(
                partial(_answer, site, reader, self.token, question),
                key=f"site-round-{secrets.token_hex(8)}",
                workers=[self._worker(site)],
            )
            for site, reader in self.readers.items()
        ]
        try:
            return results(self.client, futures, list(self.readers))
        except import_dask("distributed").KilledWorker as error:
            raise ConnectionError(
                f"The site {error.last_worker.name!r} died each time that it was asked, so there "
                "is no model. Its worker may need more memory."
            ) from None


def _disclosed(statistic: Step, withhold: Any, least: int, parts: Iterable[Any]) -> Any:
    return withhold(summed(map(statistic, parts)), least)


def _answer(site: str, reader: Reader, token: str, question: Question) -> Any:
    least = int(import_dask("dask").config.get("skswarm.min-group-size", 0))
    if question.min_group_size < least:
        raise ValueError(f"The site {site!r} requires min_group_size={least} or more.")
    reading = ["its files"]

    def read() -> Iterable[Any]:
        for name, load in reader():
            reading[0] = name
            yield after(question.kept_steps, (name, load()))

    try:
        parts = _HELD.get(token, read())
        if token and token not in _HELD:
            _HELD.clear()
            parts = _HELD[token] = list(parts)
        return question.answer(after(question.steps, part) for part in parts)
    except LayoutError as error:
        message = str(error)
    except Exception:
        # A message may quote a cell, so it stays here.
        logging.getLogger("skswarm.site").exception("The site %r cannot answer.", site)
        message = f"It failed on {reading[0]}. The cause is in its worker's output."
    raise ValueError(f"The site {site!r}: {message}")


def _forget(token: str) -> None:
    _HELD.pop(token, None)
