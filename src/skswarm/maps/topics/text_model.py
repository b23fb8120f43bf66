"""A column of free text as a few coordinates of unit length.

Weighted word counts are reduced by latent semantic analysis, and then to the directions in which
a text agrees with its neighbours: locality preserving projections, weighted as in a diffusion map.
All steps are linear, so that a vocabulary and one matrix place any new text.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from skswarm.core.data.table import Category, Table
from skswarm.maps.topics.words import content_words, texts_of, word_counts

MAX_WORDS = 10_000
MAX_COORDINATES = 20
_MOST_TEXTS = 10_000
_N_LATENT, _TEXTS_PER_LATENT = 100, 4
# From BBC News and Italian DBpedia: fewer steps leave subtopics, and more merge the topics.
_N_STEPS = 7
# Added to each text's links, as a share of the mean, so that a few stray texts are no topic.
_SLACK = 0.25
# Coordinates with a smaller share of the first one's weight are left out.
_LEAST_WEIGHT = 0.005
# So that about two columns of random words in a hundred pass for topics.
_MOST_TESTED, _N_TESTED, _N_DEALS, _DEVIATIONS = 2000, 6, 12, 3.8
_STOCK_COPIES = 4
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class TextModel:
    name: str  # the column's
    vocabulary: tuple[str, ...]
    projection: np.ndarray  # [word, coordinate]
    has_topics: bool  # whether words go together more than by chance
    weight: float = 1.0  # the coordinates' length, beside other columns

    @property
    def width(self) -> int:
        return int(self.projection.shape[1])

    @staticmethod
    def fit(table: Table, name: str) -> "TextModel | None":
        """None if no word tells some of the rows from the others."""
        texts, text_of_row = texts_of(table, name)
        # Stock phrases are groups by themselves, as categories are.
        repeats = _STOCK_COPIES * len(texts) <= np.count_nonzero(~table.missing(name))
        sample = np.random.default_rng(0).permutation(len(texts))[:_MOST_TEXTS]
        texts = [texts[position] for position in sample]
        if not (vocabulary := _vocabulary(texts, np.bincount(text_of_row)[sample])):
            return None
        counts = word_counts(texts, vocabulary)
        counts = counts[np.diff(counts.indptr) > 0]
        # Words that nearly all texts have count for nearly nothing, in whatever language.
        rarity = np.log((1 + counts.shape[0]) / np.bincount(counts.indices))
        with threadpool_limits(1):  # Threads would change the rounding, and so the map.
            axes = _topic_axes(_weighted(counts, rarity))
            has_topics = repeats or _words_go_together(counts[:_MOST_TESTED], rarity)
        projection = (rarity[:, None] * axes).astype(np.float32)  # which halves a model file
        return TextModel(name, vocabulary, projection.astype(np.float64), bool(has_topics))

    def coordinates(self, table: Table) -> np.ndarray:
        """[row, coordinate]; NaN for a text without a known word."""
        texts, text_of_row = texts_of(table, self.name)
        found = np.empty((len(texts), self.width))
        for block in gen_batches(len(texts), _MOST_TEXTS):
            found[block] = _damped(word_counts(texts[block], self.vocabulary)) @ self.projection
        lengths = np.linalg.norm(found, axis=1, keepdims=True)
        return (self.weight * found / np.where(lengths > _ROUNDING, lengths, np.nan))[text_of_row]


def _vocabulary(texts: Sequence[Category], n_copies: np.ndarray) -> tuple[str, ...]:
    """The commonest words. One that a single row has relates it to none, and may be a secret."""
    n_rows: Counter[str] = Counter()
    for text, copies in zip(texts, n_copies.tolist(), strict=True):
        n_rows.update(dict.fromkeys(content_words(text), min(copies, 2)))
    return tuple(sorted(word for word, count in n_rows.most_common(MAX_WORDS) if count > 1))


def _damped(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape)


def _weighted(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    return normalize(_damped(counts) @ sparse.diags_array(rarity))


def _words_go_together(counts: sparse.csr_array, rarity: np.ndarray) -> bool:
    """Whether the first latent dimensions hold more than if the words were dealt out anew."""

    def held(dealt: sparse.csr_array) -> np.ndarray:
        """By one dimension after the first, by two and so on: few topics show only in few."""
        strengths = randomized_svd(_weighted(dealt, rarity), _N_TESTED, n_iter=3, random_state=0)[1]
        return np.cumsum(strengths[1:] ** 2)

    cells, rng = counts.tocoo(), np.random.default_rng(0)
    texts, words = (np.repeat(each, cells.data.astype(np.intp)) for each in cells.coords)
    by_chance = [
        held(sparse.csr_array((np.ones(len(words)), (texts, rng.permutation(words))), counts.shape))
        for _ in range(_N_DEALS)
    ]
    bars = np.mean(by_chance, axis=0) + _DEVIATIONS * np.std(by_chance, axis=0)
    return bool((held(counts) > bars + _ROUNDING).any())


def _topic_axes(weights: sparse.csr_array) -> np.ndarray:
    """[word, coordinate], from each text's weighted counts."""
    n_texts = weights.shape[0]
    n_latent = int(np.clip(n_texts // _TEXTS_PER_LATENT, MAX_COORDINATES, _N_LATENT))
    _, strengths, latent = randomized_svd(weights, n_latent, n_iter=5, random_state=0)
    latent = latent[strengths > _ROUNDING].T
    if latent.shape[1] == 1:
        return latent
    points = normalize(weights @ latent)
    links = _links(points)
    degrees = links.sum(axis=1)
    # What all texts share would be the first direction, and tells none apart.
    contrasts = linalg.null_space((degrees @ points)[None])
    points = points @ contrasts
    spread = points.T @ (points * (degrees + _SLACK * degrees.mean())[:, None])
    spread += _ROUNDING * np.eye(len(spread))
    agreements, directions = linalg.eigh(points.T @ (links @ points), spread)
    scales = (agreements.clip(_ROUNDING) / max(agreements[-1], _ROUNDING)) ** _N_STEPS
    kept = np.flatnonzero(scales >= _LEAST_WEIGHT)[::-1][:MAX_COORDINATES]
    axes = latent @ contrasts @ (directions * scales)[:, kept]
    return axes / np.abs(axes).max()


def _links(points: np.ndarray) -> sparse.csr_array:
    """The cosines between each text and its nearest. Many neighbours bring out broad topics."""
    n_texts = len(points)
    fewest = min(10, n_texts // 3 + 1)
    n_neighbours = max(fewest, min(n_texts // 8, int(2 * np.sqrt(n_texts))))
    links = sparse.csr_array(
        kneighbors_graph(points, n_neighbours, mode="distance", include_self=True)
    )
    links.data = (1 - links.data**2 / 2).clip(0)
    return (links + links.T) / 2
