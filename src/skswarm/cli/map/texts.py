"""The columns that ``skswarm map`` reads as free text."""

from collections.abc import Collection
from typing import Any

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.tables.columns import find_column, refuse_ignored
from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.evaluation.screening import DISTINCT, unusable_columns
from skswarm.io.tables import header
from skswarm.maps.topics.words import split

_N_JUDGED = 500
# With fewer distinct values, long ones are the set answers of a form.
_MOST_ANSWERS = 50
# Names and places have fewer words. Most addresses have fewer than a sentence.
_LEAST_WORDS, _SENTENCE = 3, 8
# Text is what a table is about if a row has so many words for each other column.
_WORDS_PER_COLUMN = 6


def set_texts(job: Job, table: Table, model: Any, settings: dict[str, Any]) -> list[str]:
    """The columns of --text, or else those that are plainly text. They join the settings."""
    is_stream = getattr(job, "stream", None) is not None
    if "text_features" in settings:
        typed = [str(name) for name in np.ravel(settings["text_features"] or [])]
        if typed and is_stream:
            raise ValueError("A stream would keep the documents: leave out --text or --stream.")
        refuse_ignored("--text", typed, job.options)
        texts = list(dict.fromkeys(find_column(name, table, "--text") for name in typed))
        for name in texts:
            if not table.column(name)[0].is_categorical and not table.missing(name).all():
                raise ValueError(f"--text: {name!r} holds numbers or dates, and no words.")
    elif (
        is_stream or not hasattr(model, "text_features") or settings.get("metric", "auto") != "auto"
    ):
        return []
    else:
        texts = _default_texts(
            table, header.match([*job.use, *job.options.categorical], table.names)
        )
    settings["text_features"] = texts or None
    return texts


def _default_texts(table: Table, as_categories: Collection[str]) -> list[str]:
    """The free text, if it outweighs the other columns. A remark among many is only pointed out."""
    unusable = unusable_columns(table)
    lengths = {
        column.name: _word_counts(table, column.name)
        for column in table.columns
        if column.kind == "nominal"
        and column.name not in as_categories
        and (unusable.get(column.name) == DISTINCT or len(column.categories) > _MOST_ANSWERS)
    }
    usual = {name: np.median(counts) for name, counts in lengths.items()}
    n_others = sum(name not in unusable and usual.get(name, 0) < _SENTENCE for name in table.names)
    prose = [name for name in usual if usual[name] >= _SENTENCE]
    if not prose:  # Short texts, such as titles: the longest may still be all that there is.
        prose = sorted((n for n in usual if usual[n] >= _LEAST_WORDS), key=usual.__getitem__)[-1:]
        n_others -= sum(name not in unusable for name in prose)
    n_words = sum(lengths[name].mean() * (~table.missing(name)).mean() for name in prose)
    if prose and n_words >= _WORDS_PER_COLUMN * n_others:
        note(f"Mapping the topics of the free text in {listing(prose)}. --ignore leaves it out.")
        return prose
    if remarks := [name for name in prose if usual[name] >= _SENTENCE]:
        note(f"There is free text in {listing(remarks)}. To map its topics, pass --text COLUMN.")
    return []


def _word_counts(table: Table, name: str) -> np.ndarray:
    """Of some rows that have a text. Only what has spaces between its words, or no need of them."""
    column, cells = table.column(name)
    codes = cells[cells >= 0]
    texts = (str(column.categories[code]) for code in codes[:: len(codes) // _N_JUDGED + 1])
    # A path, a mail address or a key is one word, whatever its parts.
    return np.array([min(len(split(t)), len(t.split()) if t.isascii() else len(t)) for t in texts])
