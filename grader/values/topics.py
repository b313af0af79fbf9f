"""A fitted topic model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require


@dataclass(frozen=True, eq=False)
class Topics:
    """The topic-word matrix, the word of each column, and how many documents the model says it read."""

    matrix: np.ndarray
    words: list[str]
    documents: int

    def __post_init__(self) -> None:
        require(isinstance(self.matrix, np.ndarray) and self.matrix.ndim == 2)
        require(isinstance(self.words, list) and all(isinstance(word, str) for word in self.words))
        require(len(self.words) == self.matrix.shape[1] and isinstance(self.documents, int))

    @classmethod
    def of(cls, value: Any) -> "Topics | None":
        if not is_instance(value, "gensim.models.ldamodel", "LdaModel"):
            return None
        matrix = value.get_topics()
        words = [str(value.id2word.get(column, column)) for column in range(matrix.shape[1])]
        return cls(matrix, words, int(value.state.numdocs))
