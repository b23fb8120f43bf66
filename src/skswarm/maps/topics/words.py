"""A text's words, in any script, and their counts in a column of texts."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from skswarm.core.data.table import Category, Table

# Thai, Lao, Burmese, Khmer, kana and Chinese characters are written without spaces.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
# scikit-learn's list has some words that name a topic, and lacks the halves of contractions.
_TOPICAL = "amount back bill call fire front interest mill name system"
_HALVES = "aren couldn did didn does doesn don hasn haven isn just ll shouldn ve wasn won wouldn"
_STOP_WORDS = ENGLISH_STOP_WORDS.difference(_TOPICAL.split()).union(_HALVES.split())
# Longer runs of letters are keys or encoded data.
LONGEST_WORD = 40


@cache
def _pattern() -> re.Pattern[str]:
    # To `re`, the vowel signs of Hindi or Arabic are no part of a word.
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]+[{marks}]*)+)")


def split(text: Category) -> list[str]:
    """All words in lower case. Where a script has no spaces, each two characters stand for one."""
    words = []
    for run, word in _pattern().findall(unicodedata.normalize("NFKC", str(text)).lower()):
        if run:
            words += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif 1 < len(word) <= LONGEST_WORD and word[0].isalpha():
            words.append(word)
    return words


def content_words(text: Category) -> list[str]:
    return [word for word in split(text) if word not in _STOP_WORDS]


def texts_of(table: Table, name: str) -> tuple[list[Category], np.ndarray]:
    """A column's distinct texts, and each row's among them. A missing cell is an empty text."""
    column, cells = table.column(name)
    if not column.is_categorical:
        return [""], np.zeros(len(table), np.int64)
    held, text_of_row = np.unique(cells, return_inverse=True)
    return ["" if code < 0 else column.categories[code] for code in held.tolist()], text_of_row


def word_counts(texts: Sequence[Category], vocabulary: Sequence[str]) -> sparse.csr_array:
    """[text, word]"""
    counter = CountVectorizer(analyzer=split, vocabulary=vocabulary, dtype=np.float64)
    return sparse.csr_array(counter.transform(texts))
