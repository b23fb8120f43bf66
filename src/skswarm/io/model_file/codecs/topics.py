"""What a map keeps of its texts: words and numbers, and no document."""

from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from skswarm.core.data.vectors import MAX_VALUE
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.records import Record
from skswarm.maps.topics.text_model import MAX_COORDINATES, TextModel


class Text(Record):
    name: str
    vocabulary: tuple[str, ...]
    projection: Packed
    has_topics: bool
    weight: Annotated[float, Meta(ge=0, le=MAX_VALUE)]

    def decode(self) -> TextModel:
        projection = self.projection.floats((len(self.distinct("vocabulary")), None), MAX_VALUE)
        if not projection.size or projection.shape[1] > MAX_COORDINATES:
            self.projection.fail("shape", f"from 1 to {MAX_COORDINATES} numbers for each word")
        return self.build(TextModel, projection=projection)


class Words(Record):
    clusters: tuple[tuple[str, ...], ...]
    regions: tuple[tuple[str, ...], ...]
    cells: Packed

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        cells = model.grid_.cells(np.array([*model.region_words_], np.int64).reshape(-1, 2))
        regions = model.region_words_.values()
        return super().encode(model, clusters=model.cluster_words_, regions=regions, cells=cells)

    def restore(self, model: Any) -> None:
        if len(self.clusters) != model.fitted_map_.labels.max() + 1:
            self.fail("clusters", "a list of words for each cluster")
        cells = self.cells.integers((len(self.regions),), 0, model.grid_.n_cells)
        places = map(tuple, model.grid_.embedding(cells).tolist())
        model.cluster_words_ = list(map(list, self.clusters))
        model.region_words_ = dict(zip(places, map(list, self.regions), strict=True))
