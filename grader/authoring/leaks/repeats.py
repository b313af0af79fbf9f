"""Hidden text that also stands where students can read it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from grader.authoring.leaks.texts import Leak, Text, how_to_hand_out, is_filler, packed
from grader.course.master import delimiters, regions
from grader.course.settings import Course
from grader.model.lab import Cell, Lab

_MAY_REPEAT = "may-repeat"  # a cell tag
_BOILERPLATE = re.compile(r"\s*(?:#|import |from \S+ import |@|===)")
_EXPECTATION = re.compile(r"\s*(?:[\w.]*assert|expect\.)", re.IGNORECASE)
_VALUE = re.compile(r"""(?<![\w.])\d|["']""")
_MESSAGE = re.compile(r""",\s*f?("[^"]*"|'[^']*')\s*$""")
# In characters without spaces.
_SHORTEST = 18  # anything shorter recurs by chance
_SENTENCE = 60
_LINE, _SUBSTANTIAL = 30, 170  # each line adds to its length, so that four short ones or two long ones count
_MOST = 0.8


class Kind(StrEnum):
    SOLUTION = "solution"
    CHECK = "hidden check"
    SCHEME = "marking scheme"


@dataclass(frozen=True)
class Secret:
    cell: Cell
    kind: Kind
    lines: dict[str, str]  # as written, by their packed form


def repeats(course: Course, lab: Lab, texts: list[Text]) -> Iterator[Leak]:
    answers: dict[Text, set[str]] = defaultdict(set)  # the lines of whole solutions in each support file
    for secret in _secrets(course, lab):
        name, harmless = secret.cell.grade_id, []
        advice = f"If that is intended, give {name} the cell tag `{_MAY_REPEAT}`."
        for text in texts:
            found = {key: line for key, line in secret.lines.items() if key in text.packed}
            size = sum(map(len, found))
            if size < _SHORTEST:
                continue
            is_whole = size >= _MOST * sum(map(len, secret.lines))
            if _discloses(secret, found, is_whole, text):
                yield Leak(f"{text.where} repeats the {secret.kind} of {name}. {advice}", True)
            elif is_whole or any(_is_telling(secret, line) for line in found.values()):
                harmless.append((text.where, found[max(found, key=len)].strip(), is_whole))
                if is_whole and secret.kind is Kind.SOLUTION and not text.cell:
                    answers[text].update(found)
        if harmless:
            where, line, is_whole = max(harmless, key=lambda each: each[2])
            what = f"{'' if is_whole else 'part of '}the {secret.kind} of {name}"
            yield Leak(f"{where} repeats {what}: `{line[:80]}`. {advice}", False)
    for text, lines in answers.items():
        if len(lines) > 1 and _is_substantial(list(lines)):
            yield Leak(f"{text.where} repeats several solutions. {how_to_hand_out(lab, text.path)}", True)


def holds_a_solution(course: Course, lab: Lab, text: Text) -> bool:
    """However short, which means something only in a file that is suspect already."""
    return any(
        secret.kind is Kind.SOLUTION and all(key in text.packed for key in secret.lines)
        for secret in _secrets(course, lab)
        if sum(map(len, secret.lines)) >= _SHORTEST / 2
    )


def _discloses(secret: Secret, found: dict[str, str], is_whole: bool, text: Text) -> bool:
    if secret.kind is Kind.SCHEME or secret.cell.kind != "code":
        # A short answer in words, such as one of the choices, is often in its question.
        is_long = sum(map(len, found)) >= _SENTENCE
        return is_whole or is_long if secret.kind is Kind.SCHEME else is_whole and is_long
    if secret.kind is Kind.SOLUTION:
        return is_whole and _is_substantial(list(found))
    expectations = [line for line in found.values() if _EXPECTATION.match(line)]
    with_values = [packed(line) for line in expectations if _states_a_value(line)]
    if any(key.startswith("expect.") for key in with_values):
        return True
    # Hidden tests often begin with the visible ones, and share lines such as `assert isinstance(x, float)`.
    is_test = text.cell is not None and text.cell.is_automatic
    if not is_whole:
        return not is_test and _is_substantial(with_values)
    return _is_substantial(list(found)) or bool(with_values if is_test else expectations)


def _states_a_value(line: str) -> bool:
    return bool(_EXPECTATION.match(line) and _VALUE.search(_MESSAGE.sub("", line)))


def _is_substantial(lines: list[str]) -> bool:
    return sum(len(line) + _LINE for line in lines) >= _SUBSTANTIAL


def _is_telling(secret: Secret, line: str) -> bool:
    if secret.kind is Kind.CHECK:
        return len(packed(line)) >= _SHORTEST and _states_a_value(line)
    return len(packed(line)) >= (1.25 * _SHORTEST if line.lstrip().startswith("return ") else _SENTENCE)


def _secrets(course: Course, lab: Lab) -> Iterator[Secret]:
    for cell in (cell for notebook in lab.notebooks for cell in notebook.cells):
        if _MAY_REPEAT in cell.metadata.get("tags", []):
            continue
        whole = cell.solution if cell.is_answer else ""
        solution = regions(cell.solution, *delimiters(course, "solution")) or whole
        hidden = {
            Kind.SOLUTION: solution.replace(cell.scheme, ""),
            Kind.CHECK: cell.hidden,
            Kind.SCHEME: re.sub(r"(?m)^[ \t]*#+", "", cell.scheme),  # in code, a scheme is all comments
        }
        # A hidden test may repeat the visible one above it, and a solution its scaffold.
        shown = set(map(packed, cell.released.splitlines())) if cell.kind == "code" else set()
        for kind, text in hidden.items():
            lines = {
                packed(line): line
                for line in text.splitlines()
                if not (_BOILERPLATE.match(line) or is_filler(line) or packed(line) in shown)
            }
            if lines:
                yield Secret(cell, kind, lines)
