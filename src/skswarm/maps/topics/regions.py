"""The words that set each cluster of a map apart, and each region within a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from scipy import sparse
from scipy.special import rel_entr
from sklearn.cluster import KMeans

from skswarm.core.data.table import Table
from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.topics.text_model import TextModel
from skswarm.maps.topics.words import texts_of, word_counts

N_WORDS = 10
_WORDS_PER_REGION = 3
_N_REGIONS, _LEAST_REGION = 30, 25
_MOST_ROWS = 20_000
# A distinctive word is in this many times as large a share of the texts as elsewhere.
_LEAST_RATIO = 2


# From the grid row and column near the middle of each region, to its words.
RegionWords = dict[tuple[int, int], list[str]]


@dataclass(frozen=True, eq=False)
class WordsOfRows:
    """Which words some of a map's rows have, in any of their texts."""

    rows: np.ndarray
    vocabulary: np.ndarray
    has: sparse.csr_array  # [one of the rows, word]

    @staticmethod
    def of(table: Table, models: Sequence[TextModel]) -> "WordsOfRows":
        rows = np.sort(np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS])
        vocabulary = sorted({word for model in models for word in model.vocabulary})
        columns = (texts_of(table.take(rows), model.name) for model in models)
        first, *others = (word_counts(texts, vocabulary)[own] for texts, own in columns)
        has = sum(others, first).sign()
        worded = np.diff(has.indptr) > 0
        return WordsOfRows(rows[worded], np.array(vocabulary, object), has[worded])

    def of_clusters(self, labels: np.ndarray) -> list[list[str]]:
        """Each cluster's words against all other rows'. A lone cluster has its commonest."""
        own, everywhere = labels[self.rows], self.has.sum(axis=0)
        if labels.max() == 0:
            return [self.vocabulary[np.argsort(-everywhere, kind="stable")[:N_WORDS]].tolist()]
        clusters = (self.has[own == cluster] for cluster in range(labels.max() + 1))
        return [self._distinctive(has, everywhere, len(own))[:N_WORDS] for has in clusters]

    def of_regions(self, labels: np.ndarray, grid: Grid, cells: np.ndarray) -> RegionWords:
        """The parts of the larger clusters, each with its words against the rest of its cluster."""
        labels, cells, regions = labels[self.rows], cells[self.rows], {}
        for cluster in np.unique(labels[labels != OUTLIER]):
            has, own = self.has[labels == cluster], cells[labels == cluster]
            n_parts = min(
                len(own) * _N_REGIONS // len(labels), len(np.unique(own)) // _LEAST_REGION
            )
            if n_parts < 2:
                continue
            angles = 2 * np.pi * grid.embedding(own) / grid.shape  # as the grid wraps round
            means = KMeans(n_parts, n_init=1, random_state=0)
            middles = means.fit_transform(np.c_[np.cos(angles), np.sin(angles)]).argmin(axis=0)
            for part, middle in enumerate(middles):
                if words := self._distinctive(
                    has[means.labels_ == part], has.sum(axis=0), len(own)
                ):
                    row, column = grid.embedding(own)[middle].tolist()
                    regions[row, column] = words[:_WORDS_PER_REGION]
        return regions

    def _distinctive(self, has: sparse.csr_array, in_all: np.ndarray, n_all: int) -> list[str]:
        """The words that are commoner in some rows than in the others, by Dunning's G² test."""
        n_inside, inside = has.shape[0], has.sum(axis=0)
        n_outside, outside = n_all - n_inside, in_all - inside
        observed = np.array([inside, outside, n_inside - inside, n_outside - outside])
        shares = in_all / n_all
        expected = np.kron([shares, 1 - shares], [[n_inside], [n_outside]])
        evidence = 2 * rel_entr(observed, expected).sum(axis=0)
        # Among so many words, chance would give one about this much.
        is_sure = evidence > 2 * np.log(1 + np.count_nonzero(in_all))
        is_telling = (inside > 1) & (inside * n_outside >= _LEAST_RATIO * outside * n_inside)
        order = np.argsort(-evidence, kind="stable")
        return list(self.vocabulary[order[(is_sure & is_telling)[order]]])


def inherited_words(
    old: FittedMap, labels: np.ndarray, clusters: Sequence[list[str]], regions: RegionWords
) -> list[list[str]]:
    """The words of a map's references under new labels, without the texts.

    A union takes its clusters' words in turn, and a part those of its regions first.
    """
    cells = old.grid.cells(np.array([*regions], np.int64).reshape(-1, 2))
    homes, found = labels[old.items_at(cells)], []
    for cluster in range(labels.max() + 1):
        parents, sizes = np.unique(old.labels[labels == cluster], return_counts=True)
        lists = [clusters[parent] for parent in parents[np.argsort(-sizes, kind="stable")]]
        if np.count_nonzero(old.labels == parents[0]) > sizes.sum():
            own = [w for w, home in zip(regions.values(), homes, strict=True) if home == cluster]
            lists = [_in_turn(own) + lists[0]]
        found.append(_in_turn(lists)[:N_WORDS])
    return found


def _in_turn(lists: Sequence[list[str]]) -> list[str]:
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*lists)))))
