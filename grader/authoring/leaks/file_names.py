"""Files whose names say that they hold answers. The text of a PDF or a picture cannot be compared."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from grader.analysis.syntax import parse
from grader.authoring.leaks.repeats import holds_a_solution
from grader.authoring.leaks.texts import Leak, Text, asks_for_an_answer, how_to_hand_out, is_filler
from grader.course.settings import Course
from grader.model.lab import Lab

_WORK = r"hw|homework|lab|ps|pset|assignment|exercises?|ex|problems?|questions?|q|quiz|exam|midterm|final"
_ANSWERS = re.compile(
    rf"\b(?:{_WORK}|model|sample)?(?:solutions?|solns?|sols?|solved|answers?(?: ?keys?)?)\b"
    rf"|\b(?:{_WORK}|grading|instructor|teacher)s? ?keys?\b|\bmark(?:ing)? ?schemes?\b"
    r"|\b(?:muster)?l(?:ö|oe|o)sung(?:en)?\b|\bsoluci[oó]n(?:es)?\b|\bcorrigés?\b"
)
_PLAIN = re.compile(rf"{_WORK}|.|part|week|set|model|sample|all|my|the|to|correct|expected|reference|old|new")
_FOR_STUDENTS = {"template", "stub", "starter", "skeleton", "blank", "sheet", "form"}
_DOCUMENT = re.compile(r"\.(pdf|docx?|odt|rtf|pages|pptx?|html?|tex|[rq]?md|txt|ipynb)", re.IGNORECASE)


def telling_names(course: Course, lab: Lab, texts: list[Text]) -> Iterator[Leak]:
    masters = {f"{each.name}.ipynb" for each in lab.notebooks if any(cell.is_answer for cell in each.cells)}
    instructions = "\n".join(text.content for text in texts if text.path in masters)
    for text in texts:
        path = PurePosixPath(text.path)
        parts = [*path.parts[:-1], path.stem]
        named = [index for index, part in enumerate(parts) if _ANSWERS.search(_words(part))]
        if text.path in masters or not named:
            continue
        words = _words(parts[named[0]])
        if holds_a_solution(course, lab, text):
            discloses = True
        elif text.path in lab.editable or _is_stub(text):
            continue
        elif _FOR_STUDENTS & {*words.split(), *_words(path.stem).split()}:
            discloses = False
        elif _DOCUMENT.fullmatch(path.suffix):
            discloses = True
        else:
            # Data may be about answers, as `survey_answers.csv` is, or be what the lab itself reads.
            others = set(_ANSWERS.sub("", words).split()) - set(_words(lab.name).split())
            discloses = all(map(_PLAIN.fullmatch, others)) and path.name not in instructions
        shown = "/".join(path.parts[: named[0] + 1])
        yield Leak(f"{shown} is named like a file of answers. {how_to_hand_out(lab, shown)}", discloses)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _is_stub(text: Text) -> bool:
    """A file for students to fill in."""
    suffix = PurePosixPath(text.path).suffix.lower()
    if suffix in (".txt", ".md"):
        lines = [line for line in text.content.splitlines() if not line.rstrip().endswith((":", "?"))]
        return all(is_filler(re.sub(r"^\s*(?:#.*|Q?\d+\w?)", "", line)) for line in lines)
    if suffix not in (".py", ".r", ".stan", ".sql", ".jl", ".m", ".c", ".cpp", ".java"):
        return False
    if asks_for_an_answer(text.content):
        return True
    if suffix != ".py" or (tree := parse(text.content)) is None:
        return False
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    return any(all(map(_is_empty, body)) for body in [each.body for each in functions] or [tree.body])


def _is_empty(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Raise() | ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=value) | ast.Assign(value=value):
            return value is None or ast.unparse(value) in (
                "None",
                "...",
                "0",
                "0.0",
                "''",
                "[]",
                "{}",
                "False",
            )
    return False
