"""Grade one answer through the engine, with the key everywhere else and only the cells that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from grader.analysis.dependencies import checked_names, flow, needs
from grader.authoring.questions import Question
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.model.lab import Cell, Role
from grader.model.results import Result
from grader.model.verdicts import Verdict
from grader.submissions.submission import Submission
from grader.util.errors import UserError

Run = dict[str, Verdict]  # under one seed, by the test's grade_id

_REPEATS_PER_PROCESS = 50


def grade(engine: Engine, submission: Submission, options: Options) -> Result:
    result = engine.grade(submission, options)
    if result.failure:
        causes = " ".join(note.text for note in result.notes)
        raise UserError(f"{engine.lab.folder}: the audit could not run the lab. {causes}")
    return result


def seed_batches(question: Question, source: str, seeds: Sequence[int]) -> list[Sequence[int]]:
    """Seeds that one run can serve. Checks can call a function again, but a variable must be made again."""
    cells = [cell for cell in question.notebook.cells if cell.kind == "code" and cell is not question.answer]
    functions = flow(source).functions.union(*(flow(cell.solution).functions for cell in cells))
    repeatable = all(test.judged and checked_names(test) <= functions for test in question.tests)
    size = _REPEATS_PER_PROCESS if repeatable else 1
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def try_answer(
    engine: Engine, question: Question, source: str, seeds: Sequence[int], whole: bool
) -> list[Run]:
    """`whole` runs every cell, for a lab whose cells depend on each other in ways that no name shows."""
    lab, notebook = engine.lab, question.notebook
    kept = {cell for each in lab.notebooks for cell in each.cells} if whole else _needed(question, source)
    # A cell with no id cannot be named in `skip`, so it is left out of the notebook.
    cells = tuple(cell for cell in notebook.cells if cell in kept or cell.grade_id or cell.kind != "code")
    answers = {cell.grade_id: cell.solution for cell in cells if cell.is_answer}
    answers[question.answer.grade_id] = source
    submission = Submission.answer_key(lab)
    shortened = replace(lab, notebooks=(replace(notebook, cells=cells),))
    submission.notebooks |= Submission.of(shortened, "", answers).notebooks
    skip = {cell.grade_id for each in lab.notebooks for cell in each.cells} - {cell.grade_id for cell in kept}
    options = Options(seeds[0], repeats=tuple(seeds[1:]), figures=False, skip=frozenset(skip - {""}))
    result = grade(engine, submission, options)
    keys = [(notebook.name, test.grade_id) for test in question.tests]
    columns = [[result.verdicts[key], *result.repeats.get(key, [])] for key in keys]
    return [
        {name: verdict for (_, name), verdict in zip(keys, row, strict=True)}
        for row in zip(*columns, strict=True)
    ]


def _needed(question: Question, source: str) -> set[Cell]:
    notebook = question.notebook
    earlier = notebook.cells[: notebook.cells.index(question.tests[-1])]
    code = [cell for cell in earlier if cell.kind == "code"]
    opening = takewhile(lambda cell: cell.role is Role.LOCKED, code)
    opaque = (cell for cell in code if not cell.is_automatic and flow(cell.solution).opaque)
    # The key's needs too: a sample that defines less must not be failed by what the audit left out.
    needed = (
        needs(notebook, test, {question.answer: source}) | needs(notebook, test) for test in question.tests
    )
    return {*opening, *opaque, question.answer, *question.tests}.union(*needed)
