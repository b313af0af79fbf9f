"""Expectations about topic models. They read the topic-word matrix, so no seed or topic order matters."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, finite, numbers, reading, subject, wrong_type
from grader.checks.core import Mistake, current
from grader.checks.exact import that
from grader.statistics.corpora import Evidence, count_words, distance, plant, recovered
from grader.values import Topics

WRONG_TOPIC_COUNT = Mistake("wrong topic count", "Which argument says how many topics the model looks for?")
UNTRAINED = Mistake(
    "untrained model", "These topics are still the random start. Was the model given a corpus?"
)
STOP_WORDS_KEPT = Mistake(
    "stop words kept", "Words such as `the` fill every document, and say nothing about any. Drop them first."
)
PART_OF_CORPUS = Mistake(
    "part of the corpus", "Some documents never reached the model. Fit it to all of them."
)
ANOTHER_CORPUS = Mistake(
    "another corpus", "Was it fitted to the right corpus, with the dictionary that numbered that corpus?"
)

# One fit in several ends in a local optimum through no fault of the student's.
_PLANTINGS = 12

Flaw = tuple[str, Mistake | None]


def topic_model(
    answer: Any,
    documents: Iterable[Iterable[str]],
    *,
    topics: int,
    stop_words: Collection[str] = (),
    what: str = "",
) -> bool:
    """`answer` is a gensim LDA model with that many `topics`, fitted to all of `documents`.

    Each document is a list of words. The model may leave words out, and must leave out `stop_words`.
    """
    corpus = count_words(tuple(map(tuple, documents)))
    with reading(what):
        if not isinstance(answer, Topics):
            raise wrong_type(answer, "a fitted gensim `LdaModel`")
        matrix = _probabilities(answer.matrix)
        flaw = _miscount(matrix, topics)
        if not flaw and not set(stop_words).isdisjoint(answer.words):
            flaw = "has stop words in its vocabulary.", STOP_WORDS_KEPT
        return _report(flaw or _misfit(Evidence(matrix, answer.words, corpus), answer.documents), what)
    return False


def same_topics(answer: Any, planted: Any, *, what: str = "") -> bool:
    """`answer`, a model or a matrix, has the rows of `planted` in any order, up to a fit's error."""
    planted = np.asarray(planted.matrix if isinstance(planted, Topics) else planted, float)
    with reading(what):
        return _report(_mismatch(_topics_like(answer, planted), planted), what)
    return False


def recovers_topics(answer: Callable[[Any, int], Any], *, topics: int, what: str = "") -> bool:
    """`answer(corpus, topics)` finds topics planted in a bag-of-words corpus, on one of several tries."""
    rng = current().rng()
    with reading(what):
        if not callable(answer):
            raise wrong_type(answer, "a function")
        for _ in range(_PLANTINGS):
            planted, counts = plant(topics, rng)
            corpus = [[(word, count) for word, count in enumerate(row) if count] for row in counts.tolist()]
            flaw = _mismatch(_topics_like(answer(corpus, topics), planted), planted)
            if flaw is None or flaw[1] is not None:  # a named mistake is no bad luck
                break
        return _report(flaw, what)
    return False


def _report(flaw: Flaw | None, what: str) -> bool:
    problem, mistake = flaw or ("", None)
    return that(flaw is None, f"{subject(what)} {problem}", {mistake: True} if mistake else None)


def _probabilities(value: Any) -> np.ndarray:
    matrix = np.atleast_2d(finite(numbers(value)))
    if matrix.ndim != 2 or not matrix.size:
        raise Malformed(
            "has the wrong shape: there should be a row for each topic and a column for each word."
        )
    if (matrix < 0).any() or not np.allclose(matrix.sum(axis=1), 1, atol=1e-3):
        raise Malformed("does not hold one topic in each row: a row should be probabilities that sum to 1.")
    return matrix


def _topics_like(answer: Any, planted: np.ndarray) -> np.ndarray:
    matrix = _probabilities(answer.matrix if isinstance(answer, Topics) else answer)
    if matrix.shape[1] != planted.shape[1]:
        raise Malformed("has the wrong shape: there should be a column for each word of the vocabulary.")
    return matrix


def _miscount(matrix: np.ndarray, topics: int) -> Flaw | None:
    if len(matrix) != topics:
        return f"has too {'few' if len(matrix) < topics else 'many'} topics.", WRONG_TOPIC_COUNT
    if topics > 1 and distance(matrix, matrix[0]).max() < 1e-6:
        return "repeats one topic in every row.", None
    return None


def _misfit(evidence: Evidence, documents_read: int) -> Flaw | None:
    part = "was not fitted to the whole corpus.", PART_OF_CORPUS
    other = "does not reflect the words of this corpus.", ANOTHER_CORPUS
    if documents_read <= 0:
        return "has not learnt from any document.", UNTRAINED
    # Another tokenizer adds numbers and contractions to a vocabulary, but far fewer than this.
    if evidence.foreign_share > 0.2 or evidence.misses_every_document():
        return other
    if evidence.matches_a_part() or documents_read < len(evidence.read):
        return part
    return None if evidence.knows_common_words() else other


def _mismatch(found: np.ndarray, planted: np.ndarray) -> Flaw | None:
    if flaw := _miscount(found, len(planted)):
        return flaw
    if recovered(found, planted):
        return None
    flat = np.ones(planted.shape[1])
    if distance(found, flat).max() < min(0.1, distance(planted.mean(axis=0), flat) / 2):
        return "has topics in which all words are about equally likely.", UNTRAINED
    return "does not find the planted topics, in any order. Does the fit get enough passes to converge?", None
