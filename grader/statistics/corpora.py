"""What a topic-word matrix shows about the corpus that it was fitted to.

Each topic is its prior plus its share of the word counts, so the topics together give the counts back.
A fit in mini-batches weights documents unevenly and may lose rare words, which the tests here allow for.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

Documents = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class WordCounts:
    table: csr_array  # documents by words
    columns: dict[str, int]


@lru_cache(maxsize=4)
def count_words(documents: Documents) -> WordCounts:
    columns: dict[str, int] = {}
    counts, rows, places = [], [], []
    for row, document in enumerate(documents):
        for word, count in Counter(document).items():
            counts.append(count)
            rows.append(row)
            places.append(columns.setdefault(word, len(columns)))
    if not columns:
        raise ValueError("the documents hold no words")
    return WordCounts(csr_array((counts, (rows, places)), (len(documents), len(columns)), float), columns)


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Total variation between weights, along the last axis: 0 if alike, 1 if they share nothing."""
    first, second = (each / np.maximum(each.sum(-1, keepdims=True), 1e-300) for each in (first, second))
    return np.abs(first - second).sum(-1) / 2


class Evidence:
    """A model's implied word counts beside a corpus's real ones, over the words that both know."""

    def __init__(self, matrix: np.ndarray, words: Sequence[str], corpus: WordCounts) -> None:
        places = np.array([corpus.columns.get(word, -1) for word in words])
        known = places >= 0
        self.foreign_share = 1 - known.mean()
        table = corpus.table[:, places[known]]
        self.table = table[np.flatnonzero(table.sum(axis=1))]
        self.actual = self.table.sum(axis=0)
        # A topic's least likely word has the prior alone, which gives the scale of the topic's counts.
        floors = np.maximum(matrix.min(axis=1, keepdims=True), 1e-30)
        self.implied = (matrix / floors - 1).sum(axis=0)[known]
        self.error = distance(self.implied, self.actual)
        # Single precision cannot tell a smaller excess over the prior from none.
        unseen = self.implied < 1e-5
        self.read = self.table @ unseen == 0  # documents with no word that the model never saw
        self.prior = self.actual[~unseen].sum() / max(self.implied.sum(), 1e-30)

    def matches_a_part(self) -> bool:
        """The counts are those of some documents, and clearly not those of all."""
        return bool(self.read.any() and distance(self.implied, self.read @ self.table) < self.error / 4)

    def misses_every_document(self) -> bool:
        """However small its batches, a fit to this corpus keeps the words of its last document.

        That is, unless its prior is so weak that a word once forgotten underflows and never returns.
        """
        return bool(self.error > 0.25 and self.prior > 0.07 and not self.read.any())

    def knows_common_words(self) -> bool:
        """Most of the corpus's commonest words are among the model's. Uneven weights barely change that."""
        few = min(20, max(1, len(self.actual) // 10))
        theirs = np.argsort(-self.implied)[: max(2 * few, len(self.actual) // 20)]
        return bool(self.error < 0.1 or np.isin(np.argsort(-self.actual)[:few], theirs).mean() >= 0.5)


def plant(
    topics: int, rng: np.random.Generator, words_each: int = 8, documents_each: int = 20, length: int = 100
) -> tuple[np.ndarray, np.ndarray]:
    """Topics that lie far apart, and the word counts of documents that LDA's story writes from them."""
    size = topics * words_each
    weights = 0.75 ** np.arange(words_each)
    matrix = np.full((topics, size), 0.1 / size)
    for topic, own in zip(matrix, rng.permutation(size).reshape(topics, -1), strict=True):
        topic[own] += 0.9 * weights / weights.sum()
    mixtures = rng.dirichlet(np.full(topics, 0.3), topics * documents_each)
    return matrix, rng.multinomial(length, mixtures @ matrix)


def recovered(found: np.ndarray, planted: np.ndarray) -> bool:
    """Each planted topic has a found one within a third of the way to its nearest neighbour.

    Those neighbourhoods do not overlap, so with equal counts this is a one-to-one matching.
    A found topic that merges two planted ones lies half way.
    """
    apart = distance(planted[:, None], planted) + np.eye(len(planted))
    return bool((distance(planted[:, None], found).min(axis=1) < apart.min(axis=1) / 3).all())
