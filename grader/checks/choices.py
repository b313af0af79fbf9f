"""The expectation for a multiple-choice question."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, reading, subject, unlabelled, wrong_type
from grader.checks.core import Mistake
from grader.checks.exact import that
from grader.model.verdicts import BadCheck

_SYNONYMS = {"yes": "true", "no": "false"}
_SEPARATORS = re.compile(r"[,;/&+\n]|\b(?:and|or)\b")
_PREAMBLE = re.compile(r"\b(?:(?:the|my) )?(?:answers?|options?|choices?)\b(?: is| are)?:?")
_MARKER = re.compile(r"(?:^|\s)[(\[]?([a-z]|\d{1,2})(?:[)\]:]|\.(?=\s)|\s+[-–](?=\s))")
_DECORATION = " \t\r\n.:()[]{}'\"`*“”‘’"


def choice(
    answer: Any, expected: Any, mistakes: Mapping[Mistake, Any] | None = None, *, what: str = ""
) -> bool:
    """`answer` picks the option `expected`, or all those of a list and no others, however it is typed."""
    try:
        wanted = _options(expected)
    except Malformed as error:
        raise BadCheck(f"The expected value of `expect.choice` {error}") from None
    with reading(what, mistakes):
        picked = _picked(answer, wanted)
        problem = "is not right." if picked else "picks no option."
        if len(wanted) == 1 < len(picked):
            problem = "picks several options, where there should be one."
        fits = {
            mistake: _picked(answer, _options(v)) == _options(v) for mistake, v in (mistakes or {}).items()
        }
        return that(picked == wanted, f"{subject(what)} {problem}", fits)
    return False


def _options(stated: Any) -> set[str]:
    """An author's, of whom one text is one option, unless it lists letters."""
    items = _items(stated)
    letters = _picked(stated, {"a", "b"}) if len(items) == 1 and not items[0].isalpha() else set()
    return letters if letters and all(len(each) == 1 for each in letters) else set(map(_bare, items))


def _items(value: Any) -> list[str]:
    value = unlabelled(value)
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple | set | frozenset):
        return [text for item in value for text in _items(item)]
    if isinstance(value, float):
        return [f"{value:g}"]
    if not isinstance(value, str | int):
        raise wrong_type(value, "a choice")
    return [" ".join(unicodedata.normalize("NFKC", str(value)).casefold().split(" ")).strip()]


def _bare(text: str) -> str:
    text = " ".join(re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", text).strip(_DECORATION).split())
    return _SYNONYMS.get(text, text)


def _picked(answer: Any, wanted: set[str]) -> set[str]:
    are_marks = all(len(each) == 1 or each.isdigit() for each in wanted)
    picked = set()
    for text in _items(answer):
        if _bare(text) in wanted:
            picked.add(_bare(text))
            continue
        text = _PREAMBLE.sub("", text).strip()
        pieces = [_bare(piece) for piece in _SEPARATORS.split(text)]
        words = [_bare(word) for piece in pieces for word in piece.split()]
        if not are_marks:
            picked |= {_bare(_MARKER.sub(" ", f"{piece} ", count=1)) for piece in _SEPARATORS.split(text)}
        elif _MARKER.match(text) and any(len(word) > 2 for word in words):  # "B) the posterior narrows"
            picked |= set(_MARKER.findall(text))
        else:
            run_together = len(words) == 1 < len(wanted) and words[0].isalpha()  # "AC"
            picked |= set(words[0] if run_together else words)
    return picked - {""}
