"""A seeded practice class, drawn from a lab's sample answers."""

import random
import re
import shutil
from datetime import datetime, timedelta
from itertools import count, islice

from grader.analysis.dependencies import answers_behind
from grader.authoring.questions import Question, model_answer, questions
from grader.authoring.samples import Kind
from grader.course.locks import lab_lock
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.course.timestamps import write_timestamp
from grader.gradebook.database import reading, writing
from grader.gradebook.deadlines import due_dates
from grader.gradebook.labs import forget
from grader.gradebook.students import read_students
from grader.gradebook.submitters import (
    add_practice_students,
    practice_students,
    real_submitters,
    remove_practice_students,
)
from grader.model.lab import Cell, Lab, Notebook
from grader.submissions.notebooks import cell_node, write_cells
from grader.submissions.submission import Submission
from grader.util.errors import UserError
from grader.util.terminal import progress

MAX_STUDENTS = 10_000
_HANDED_IN_BY = datetime(2026, 1, 15, 12)  # unless the lab is due sooner
# How likely a student is to get an answer right, and to attempt it. A class of ten has each once.
_STUDENTS = [
    (1, 1),
    (0.6, 0.9),
    (0.85, 1),
    (0.3, 0.8),
    (0, 0),
    (0.85, 0.95),
    (1, 1),
    (0.6, 1),
    (0, 1),
    (0.85, 0.9),
]

Answered = dict[Cell, Kind | None]  # None for a blank


def simulate(course: Course, lab_name: str, students: int, seed: int = 0) -> dict[str, dict[str, float]]:
    """Replace the lab's practice class. Returns what each student deserves from each test, by its id.

    The scores come from the samples' labels alone, with no partial credit. A test is left out where
    they cannot tell: when a wrong answer has several tests, and may fail only one.
    """
    if not 1 <= students <= MAX_STUDENTS:
        raise UserError(f"A practice class cannot have {students} students. Choose 1 to {MAX_STUDENTS:,}.")
    lab = load_lab(course, lab_name)
    if real := real_submitters(course, lab.name):
        raise UserError(
            f"{course.folder('submitted', lab.name, real[0])}: real students have handed in this lab, so a "
            "practice class would not be graded. Practise in another course: run `grader init DIR`."
        )
    author = _Author(course, lab)
    deadline = min(_HANDED_IN_BY, due_dates(course, lab.name).due or _HANDED_IN_BY)
    names = _free_names(course, students)
    deserved = {}
    with lab_lock(course, lab.name):
        _clear(course, lab.name)
        with writing(course) as connection:
            add_practice_students(connection, names)
        for number, student in enumerate(progress(names, "Writing notebooks")):
            stream = random.Random(f"{seed} {student}")
            submission, answered = author.write(student, *_STUDENTS[number % len(_STUDENTS)], stream)
            folder = course.folder("submitted", lab.name, student)
            submission.write(folder)
            write_timestamp(folder, deadline - timedelta(seconds=stream.randrange(60, 3 * 24 * 3600)))
            deserved[student] = author.deserved(answered)
    return deserved


def _free_names(course: Course, how_many: int) -> list[str]:
    """A real student may have an id like a practice student's."""
    taken = {
        *read_students(course).known,
        *(name for lab in course.labs() for name in real_submitters(course, lab)),
    }
    names = (f"practice-{number:03}" for number in count(1))
    return list(islice((name for name in names if name not in taken), how_many))


def clear_practice(course: Course, lab_name: str) -> int:
    """Remove every trace of the lab's practice class. Returns how many students it had."""
    with lab_lock(course, lab_name):
        return _clear(course, lab_name)


def _clear(course: Course, lab_name: str) -> int:
    steps = ("feedback", "autograded", "submitted")  # submitted last: an interrupted run finds them again
    students = [name for step in steps for name in course.students_in(step, lab_name)]
    with reading(course) as connection:
        students = sorted(practice_students(connection).intersection(students))
    forget(course, lab_name, students)
    for step in steps:
        for student in students:
            folder = course.folder(step, lab_name, student)
            if folder.is_dir():
                shutil.rmtree(folder)
                if folder.parent.name == student and not any(folder.parent.iterdir()):
                    folder.parent.rmdir()
    elsewhere = {name for lab in course.labs() for name in course.students_in("submitted", lab)}
    with writing(course) as connection:
        remove_practice_students(connection, set(students) - elsewhere)
    return len(students)


class _Author:
    """Writes one lab's notebooks, in the manner of one student after another."""

    def __init__(self, course: Course, lab: Lab) -> None:
        self.lab = lab
        self.questions = {question.answer: question for question in questions(course, lab)}
        self.behind = {cell: answers_behind(nb, cell) for nb, cell in lab.graded() if cell.is_automatic}
        cells = [cell for notebook in lab.notebooks for cell in notebook.cells]
        self.models = {cell: model_answer(course, cell) for cell in cells if cell.is_answer}

    def write(
        self, student: str, skill: float, effort: float, stream: random.Random
    ) -> tuple[Submission, Answered]:
        answered: Answered = {}
        sources = {}
        for cell, model in self.models.items():
            answered[cell] = None
            if stream.random() >= effort or self._is_stuck(cell, answered):
                continue
            if cell in self.questions:
                is_right = stream.random() < skill
                answered[cell], sources[cell] = self._pick(self.questions[cell], is_right, stream)
            else:
                answered[cell] = Kind.RIGHT
                sources[cell] = model if cell.kind == "code" else _gist(model, stream)
        # No two notebooks run the same code, so a cache cannot flatter a benchmark.
        signature = f"practice_run = ({student!r}, {stream.randrange(10**9)})"
        notebooks = {nb.name: _filled(nb, sources, signature) for nb in self.lab.notebooks}
        return Submission(student, notebooks), answered

    def _is_stuck(self, cell: Cell, answered: Answered) -> bool:
        """What builds on a wrong answer stays blank, since no label says what it would deserve."""
        return any(
            answered.get(earlier, Kind.RIGHT) is not Kind.RIGHT
            for behind in self.behind.values()
            if cell in behind[-1:]
            for earlier in behind[:-1]
        )

    def _pick(self, question: Question, is_right: bool, stream: random.Random) -> tuple[Kind | None, str]:
        if is_right:
            sources = [sample.source for sample in question.of_kind(Kind.RIGHT)]
            return Kind.RIGHT, stream.choice([self.models[question.answer], *sources])
        if wrong := question.of_kind(Kind.WRONG, Kind.MISTAKE):
            return Kind.WRONG, stream.choice(wrong).source
        return None, question.answer.released

    def deserved(self, answered: Answered) -> dict[str, float]:
        scores = {}
        for test, behind in self.behind.items():
            if all(answered[cell] is Kind.RIGHT for cell in behind):
                scores[test.grade_id] = test.points or 0.0
            elif self._surely_fails(test, behind[-1], answered[behind[-1]]):
                scores[test.grade_id] = 0.0
        return scores

    def _surely_fails(self, test: Cell, answer: Cell, kind: Kind | None) -> bool:
        return kind is None or (kind is Kind.WRONG and self.questions[answer].tests == (test,))


def _gist(prose: str, stream: random.Random) -> str:
    """The first sentence or two."""
    sentences = re.split(r"(?<=[.?!]) (?=[A-Z])", prose.strip().split("\n\n")[0])
    return " ".join(sentences[: stream.randint(1, 2)])


def _filled(notebook: Notebook, sources: dict[Cell, str], signature: str) -> bytes:
    nodes = [cell_node(cell.kind, sources.get(cell, cell.released), cell) for cell in notebook.cells]
    own = [place for place, cell in enumerate(notebook.cells) if cell.is_answer and cell.kind == "code"]
    nodes.insert(min(own, default=len(nodes)), cell_node("code", signature, None))
    return write_cells(notebook, nodes)
