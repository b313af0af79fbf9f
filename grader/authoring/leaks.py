"""Find solution, hidden-check or marking-scheme text in a release."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from grader.course.master import delimiters, place, regions
from grader.course.settings import Course
from grader.model.lab import Cell, Lab, Role
from grader.util import archives
from grader.util.errors import UserError

# A delimiter that survives was misspelt, or is in a copy of the master.
_DELIMITER = re.compile(
    r"(?:BEGIN|END)[ _-]+(?:SOLUT|HIDDEN|MARK)\w*"
    r"|(?i:(?:###|===) *(?:begin|end)[ _-]+(?:solut|hidden|mark)\w*)"
    r"|\bgrader\.checks\b"
)
_SHORT_COMMENT = re.compile(r"^[ \t]*(?:#|==)[#= \t]*(.{8,60}?)[#= \t]*$", re.MULTILINE)
_BOILERPLATE = re.compile(r"\s*(?:#|import |from \S+ import |@|===|$)")
_TELLING = re.compile(r"\s*(?:return |expect\.)")
_SHORTEST = 18  # characters; anything shorter recurs by chance
_MOST = 0.8
_MAY_REPEAT = "may-repeat"  # a cell tag
_ZIP_BYTES, _ZIP_FILES = 100 << 20, 10_000  # a larger zip is data


def find_leaks(course: Course, lab: Lab, files: dict[str, bytes]) -> list[str]:
    shown = dict(_texts(files))
    leaks = [
        f"{where} holds `{mark}`." for where, text in shown.items() if (mark := _delimiter(course, text))
    ]
    if any(".git" in PurePosixPath(name).parts[:-1] for name in shown):
        leaks.append("The lab's folder holds a git repository, whose history has the master.")
    packed = {where: _packed(text) for where, text in shown.items()}
    for notebook in lab.notebooks:
        for position, cell in enumerate(notebook.cells):
            own = place(f"{notebook.name}.ipynb", position)
            for kind, begin, end, secret in _secrets(course, cell):
                if cell.solution.count(begin) != cell.solution.count(end):
                    leaks.append(f"{own}: `{begin}` and `{end}` do not pair up.")
                if _MAY_REPEAT in cell.metadata.get("tags", []):
                    continue
                lines = [line for line in secret.splitlines() if not _BOILERPLATE.match(line)]
                # A hidden test may repeat the visible one above it.
                others = {
                    where: text
                    for where, text in packed.items()
                    if where != own or cell.role is not Role.TEST
                }
                advice = f"If that is intended, give {cell.grade_id} the cell tag `{_MAY_REPEAT}`."
                leaks += [
                    f"{where} repeats the {kind} of {cell.grade_id}. {advice}"
                    for where, text in others.items()
                    if _repeats(lines, text)
                ]
    return leaks


def _delimiter(course: Course, text: str) -> str | None:
    if found := _DELIMITER.search(text):
        return found[0]
    openings = [delimiters(course, region)[0].upper() for region in ("solution", "test", "mark_scheme")]
    for comment in _SHORT_COMMENT.findall(text):
        if any(fuzz.ratio(comment.upper(), opening) >= 85 for opening in openings):
            return comment
    return None


def _secrets(course: Course, cell: Cell) -> Iterator[tuple[str, str, str, str]]:
    begin, end = delimiters(course, "solution")
    whole = cell.solution if cell.is_answer else ""
    yield "solution", begin, end, regions(cell.solution, begin, end) or whole
    yield "hidden check", *delimiters(course, "test"), cell.hidden
    yield "marking scheme", *delimiters(course, "mark_scheme"), cell.scheme


def _repeats(lines: list[str], text: str) -> bool:
    found = [line for line in lines if _packed(line) in text]
    if any(_TELLING.match(line) and len(_packed(line)) >= 1.25 * _SHORTEST for line in found):
        return True
    size = sum(len(_packed(line)) for line in found)
    return size >= _SHORTEST and size >= _MOST * sum(len(_packed(line)) for line in lines)


def _texts(files: dict[str, bytes]) -> Iterator[tuple[str, str]]:
    for name, content in files.items():
        if name.endswith(".ipynb"):
            for position, cell in enumerate(json.loads(content)["cells"]):
                yield place(name, position), "".join(cell["source"])
        elif name.lower().endswith(".zip"):
            with suppress(UserError):
                for path, _, member in archives.members(content, _ZIP_BYTES, _ZIP_FILES):
                    yield f"{name}/{path}", member.decode(errors="replace")
        else:
            yield name, content.decode(errors="replace")


def _packed(text: str) -> str:
    return "".join(text.split())
