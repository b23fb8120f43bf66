"""The learned space of a table that has columns of free text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.vq import vq
from sklearn.cluster import kmeans_plusplus

from skswarm.core.data.table import MISSING_CODE, Column, Table, TypedCells
from skswarm.maps.space import Space
from skswarm.maps.swarm.learned_space import learned_space
from skswarm.maps.topics.text_model import TextModel

_N_ROUGH_TOPICS = 8


def topic_space(table: Table, names: Sequence[str], scale: str | None) -> Space:
    """Texts with topics count as much as all other columns together, and those without drop out."""
    others = [table.column(name) for name in table.names if name not in names]
    models = [model for name in names if (model := TextModel.fit(table, name))]
    texts = [model for model in models if model.has_topics]
    # Beside rough topics, the other columns show whether they go with the text.
    rough = [_rough_topics(table, text) for text in texts] if others else []
    space = learned_space(Table.of([*others, *rough], len(table)), scale, names)
    columns = [column for column in space.columns if column.name not in names]
    indicators = space.indicators[: len(columns) - len(space.offsets)]
    space = replace(space, columns=tuple(columns), indicators=indicators)
    if not (texts := texts if columns else texts or models):
        return space
    values = np.ma.masked_invalid(space.table_items(table).values)
    variance = float(values.var(axis=0).sum()) if columns else 0.0
    weight = np.sqrt((variance or 1) / len(texts))
    return replace(
        space,
        columns=(*columns, *(without_texts(table.column(text.name)[0]) for text in texts)),
        texts=tuple(replace(text, weight=float(weight)) for text in texts),
        unrelated=float(np.sqrt(2 * (variance + len(texts) * weight**2))),
    )


def without_texts(column: Column) -> Column:
    """A map keeps no document."""
    return replace(column, kind="nominal", categories=(), n_unlisted=len(column.categories))


def _rough_topics(table: Table, text: TextModel) -> TypedCells:
    points = text.coordinates(table)
    known, codes = ~np.isnan(points[:, 0]), np.full(len(table), MISSING_CODE, np.int32)
    count = min(_N_ROUGH_TOPICS, int(known.sum()))
    codes[known] = vq(points[known], kmeans_plusplus(points[known], count, random_state=0)[0])[0]
    return Column(text.name, "nominal", tuple(range(count))), codes
