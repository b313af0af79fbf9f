"""Delimiters that hide nothing: misspelt ones, unpaired ones, and those in a copy of the master."""

import re
from collections.abc import Iterator
from itertools import takewhile

from rapidfuzz import fuzz

from grader.authoring.leaks.texts import Leak, Text, asks_for_an_answer, is_filler
from grader.course.master import cell_place, delimiters
from grader.course.settings import Course
from grader.model.lab import Cell, Lab

_REGIONS = ("solution", "test", "mark_scheme")
_USUAL = {
    "BEGIN": ("BEGIN SOLUTION", "BEGIN HIDDEN TESTS", "BEGIN MARK SCHEME"),
    "END": ("END SOLUTION", "END HIDDEN TESTS", "END MARK SCHEME"),
}
# Not inside backticks or a sentence, where it is only spoken of.
_COMMENT = re.compile(r"""(?:^[\s"'*]*(?:#|==|//|%|<!--|(?=BEGIN|END))|\s#)\W*(\w[^`]{2,60}?)\W*$""")
_OUR_IMPORT = re.compile(r"^\s*(?:from|import) +grader\.checks\b", re.MULTILINE)
_SHOWS_A_NAME = re.compile(r"\s*(?:return +|print\(|display\()?[\w, ]*\)?\s*")


def surviving_delimiters(course: Course, text: Text) -> Iterator[Leak]:
    begins, ends = (
        {*_USUAL[word], *(_bare(delimiters(course, region)[side]) for region in _REGIONS)}
        for side, word in enumerate(_USUAL)
    )
    lines = text.content.splitlines()
    harmless = ""
    for number, line in enumerate(lines):
        if mark := _delimiter(line, begins, ends):
            rest = lines[number + 1 :]
            inside = list(takewhile(lambda each: not _delimiter(each, ends, begins), rest))
            # With no end, the code below a stub is the scaffold.
            is_prompt = len(inside) == len(rest) and asks_for_an_answer("\n".join(inside[:3]))
            if not is_prompt and any(_says_something(each, mark) for each in inside):
                advice = "Correct its spelling." if text.cell else "Move that file out of the folder."
                yield Leak(f"{text.where} holds `{mark}`, and what follows it. {advice}", True)
                return
            harmless = mark
    if _OUR_IMPORT.search(text.content):
        yield Leak(f"{text.where} holds an import of grader.checks. Put checks in a hidden region.", True)
    if harmless:
        yield Leak(f"{text.where} holds `{harmless}`, with nothing to hide after it.", False)


def _says_something(line: str, mark: str) -> bool:
    """Comments in a solution's place are instructions, but a marking scheme may be all comments."""
    is_instruction = line.lstrip().startswith("#") and "MARK" not in mark.upper()
    return not (is_filler(line) or is_instruction)


def _bare(delimiter: str) -> str:
    return re.sub(r"^\W+|\W+$", "", delimiter) or delimiter


def _delimiter(line: str, wanted: set[str], others: set[str]) -> str | None:
    """The comment on `line`, if it is one of `wanted` or a slip for one."""
    if len(line) > 200 or not (found := _COMMENT.search(line)):
        return None
    comment = found[1]
    stands_alone = found.start() == 0 and not any(each in comment for each in others)
    if stands_alone and any(re.match(rf"{re.escape(each)}\b", comment) for each in wanted):
        return comment
    best, other = (
        max(fuzz.ratio(comment.upper(), each.upper()) for each in side) for side in (wanted, others)
    )
    return comment if best >= 85 and best > other else None


def stray_ends(course: Course, lab: Lab) -> Iterator[Leak]:
    """nbgrader drops an end that has no beginning, and releases the lines above it."""
    for notebook in lab.notebooks:
        for cell in notebook.cells:
            for region in _REGIONS:
                begin, end = delimiters(course, region)
                for above in _above_stray_ends(cell, begin, end):
                    fault = f"{cell_place(notebook, cell)}: `{begin}` and `{end}` do not pair up"
                    if above:
                        advice = "Add the missing line, or delete the spare one."
                        yield Leak(f"{fault}, so students would see `{above[-1].strip()}`. {advice}", True)
                    else:
                        yield Leak(f"{fault}. Nothing is disclosed; delete the spare `{end}`.", False)


def _above_stray_ends(cell: Cell, begin: str, end: str) -> Iterator[list[str]]:
    """For each, the lines since the last delimiter that are released and say something."""
    released = set(cell.released.split("\n"))
    inside, above = False, list[str]()
    for line in cell.solution.split("\n"):
        if begin in line:
            inside = True
        elif end in line:
            if not inside:
                is_sentence = len(re.findall(r"\w+", line.replace(end, ""))) > 3 and cell.kind != "code"
                yield [] if is_sentence else above
            inside, above = False, []
        elif line in released and not inside and not is_filler(line):
            is_idle = line.lstrip().startswith("#") or _SHOWS_A_NAME.fullmatch(line)
            if cell.kind != "code" or not is_idle:
                above.append(line)
