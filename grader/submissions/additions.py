"""What a student added to a cell whose text the master decides. It is shown, since it may be their work."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from grader.analysis.names import names_in
from grader.model.lab import Cell, Role
from grader.submissions.matching import normalise_spaces
from grader.submissions.notebooks import SubmittedCell
from grader.submissions.placement import Step

_SENTENCE = 3  # words
_LONGEST_NAME = 8  # words, with a student number
_WORDS_COMPARED = 200
_WORD = re.compile(r"[^\W_]+")
# Scripts without spaces have about a word to a character.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_TICK = re.compile(r"\[ ?[xX✓✔] ?\]|[☑☒✅]")
_IMPORT = re.compile(r"(?:import|from \S+ import) [^;(\\]*$")
_FORM_FIELD = re.compile(
    r"[\W_]*(?:(?:your|student|full|first|last|group|team) )*"
    r"(?:names?|id|number|e-?mail|date|group|section|students?|authors?"
    r"|partners?|collaborators?|members|signed|signature)"
    r"(?:\(s\))?[*_ ]*:",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Addition:
    cell: Cell
    text: str  # the lines that the lab's cell lacks
    is_code: bool
    attachments: dict[str, Any]
    words: int  # of new prose: not names, ticks or corrected spellings
    in_title: bool
    binds: frozenset[str]

    def is_prose(self, is_only_answer: bool) -> bool:
        """Where no other answer was given, one word may be it."""
        if self.is_code:  # comments beside a written answer are only comments
            return self.cell.role is Role.TASK or (is_only_answer and self.words >= _SENTENCE)
        return self.words >= (1 if is_only_answer and not self.in_title else _SENTENCE)

    def may_answer(self, answer: Cell) -> bool:
        return answer.kind == "code" if self.is_code else bool(self.words or _TICK.search(self.text))

    def step(self) -> Step:
        if self.is_code:
            return Step("markdown", f"*Added to the cell above, and not run:*\n\n{fenced(self.text)}")
        return Step("markdown", f"*Added to the cell above:*\n\n{self.text}", attachments=self.attachments)


def addition_to(
    cell: Cell, submitted: SubmittedCell, originals: list[str], is_first: bool
) -> Addition | None:
    """`originals` are the texts that the student may have started from."""
    is_code = cell.kind == "code"
    original = "\n".join(dict.fromkeys(originals))
    lines = added_lines(original, submitted.source)
    if is_code and cell.role is Role.LOCKED:  # those imports do run
        lines = [line for line in lines if not _IMPORT.match(line)]
    text = "\n".join(lines).strip("\n")
    if not text.strip():
        return None
    in_title = not is_code and (is_first or cell.released.startswith("# "))
    words = _new_words(_prose(original, is_code), _prose(submitted.source, is_code))
    if in_title and 1 < len(words) <= _LONGEST_NAME and 2 * sum(map(str.islower, words)) < len(words):
        words = []
    binds = names_in(submitted.source).binds if is_code else frozenset()
    return Addition(cell, text, is_code, submitted.attachments, len(words), in_title, binds)


def added_lines(original: str, changed: str) -> list[str]:
    """The lines of `changed` that `original` lacks, with a blank line wherever others lay between."""
    unused = Counter(map(normalise_spaces, original.splitlines()))
    lines: list[str] = []
    for line in changed.splitlines():
        key = normalise_spaces(line)
        unused[key] -= 1
        if key and unused[key] < 0:
            lines.append(line)
        elif lines and lines[-1]:
            lines.append("")
    return lines if not lines or lines[-1] else lines[:-1]


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _prose(source: str, is_code: bool) -> Counter[str]:
    lines = source.splitlines()
    if is_code:
        # A comment that parses is code which was switched off.
        comments = (line.partition("#")[2].strip() for line in lines)
        lines = [comment for comment in comments if comment and not names_in(comment).is_python]
    text = "\n".join(line for line in lines if not _FORM_FIELD.match(line))
    return Counter(_WORD.findall(_UNSPACED.sub(r" \g<0> ", _TICK.sub("", text))))


def _new_words(before: Counter[str], after: Counter[str]) -> list[str]:
    gone = list(before - after)
    new = list((after - before).elements())[:_WORDS_COMPARED]
    return [word for word in new if not get_close_matches(word[:50], gone, 1, 0.75)]
