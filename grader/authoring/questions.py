"""A lab's automatically graded answers, each with its tests and its sample answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.analysis.dependencies import answers_behind, checked_names, flow, is_named_for
from grader.authoring.samples import Kind, Sample, read_samples
from grader.course.master import delimiters
from grader.course.settings import Course
from grader.model.lab import Cell, Lab, Notebook, Role
from grader.util.errors import UserError
from grader.util.junk import is_junk


@dataclass(frozen=True, eq=False)
class Question:
    name: str  # the answer's grade_id, after its notebook's name where two notebooks share the id
    notebook: Notebook
    answer: Cell
    tests: tuple[Cell, ...]
    file: Path  # of sample answers; it need not exist
    samples: tuple[Sample, ...]

    @property
    def must_fail_blank(self) -> bool:
        """A person takes the points from a blank hand-marked answer, unless a test is named for it."""
        return self.answer.role is not Role.MANUAL or is_named_for(self.tests[0], self.answer)

    def of_kind(self, *kinds: Kind) -> list[Sample]:
        return [sample for sample in self.samples if sample.kind in kinds]


def questions(course: Course, lab: Lab) -> list[Question]:
    folder = course.root / "samples" / lab.name
    graded = [(notebook, *pair) for notebook in lab.notebooks for pair in _tested_answers(notebook)]
    ids = [answer.grade_id for _, answer, _ in graded]
    found = []
    for notebook, answer, tests in graded:
        name = answer.grade_id if ids.count(answer.grade_id) == 1 else f"{notebook.name}/{answer.grade_id}"
        file = folder / f"{name}.py"
        samples = read_samples(file) if file.is_file() else []
        question = Question(name, notebook, answer, tests, file, tuple(samples))
        if question.must_fail_blank or file.is_file() or _introduces_tested_name(question):
            found.append(question)
    visible = (path for path in folder.rglob("[!.]*.py") if not is_junk(path.relative_to(folder)))
    if strays := set(visible) - {question.file for question in found}:
        known = ", ".join(f"{question.name}.py" for question in found) or "none"
        raise UserError(f"{min(strays)}: no tested answer has this id. Rename it. The lab's are: {known}.")
    return found


def _tested_answers(notebook: Notebook) -> Iterator[tuple[Cell, tuple[Cell, ...]]]:
    behind = {test: answers_behind(notebook, test) for test in notebook.cells if test.is_automatic}
    for answer in notebook.cells:
        if reached := [test for test in behind if answer in behind[test]]:
            yield answer, tuple([test for test in reached if is_named_for(test, answer)] or reached)


def _introduces_tested_name(question: Question) -> bool:
    """Otherwise its tests are about other cells, whose objects this one only touches."""
    cells = question.notebook.cells
    earlier = [cell for cell in cells[: cells.index(question.answer)] if cell.kind == "code"]
    new = flow(question.answer.solution).defines.difference(
        *(flow(cell.solution).defines for cell in earlier)
    )
    return any(new & (flow(test.solution).uses | checked_names(test)) for test in question.tests)


def model_answer(course: Course, cell: Cell) -> str:
    """The master's solution as a student might have written it: no delimiters, and no marking scheme."""
    begin, end = delimiters(course, "mark_scheme")
    source = re.sub(f"{re.escape(begin)}.*?{re.escape(end)}", begin, cell.solution, flags=re.DOTALL)
    marks = (begin, *delimiters(course, "solution"))
    return "\n".join(line for line in source.split("\n") if not any(mark in line for mark in marks))
