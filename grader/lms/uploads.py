"""Fill in the Canvas gradebook or Moodle worksheet that the instructor downloaded."""

import math
from dataclasses import dataclass
from pathlib import Path

from grader.gradebook.export import attention, number
from grader.gradebook.people import Person, is_lab_kind
from grader.gradebook.status import Standing
from grader.gradebook.students import Students
from grader.lms import canvas, moodle
from grader.lms.sheets import Row, Sheet, read_sheet
from grader.model.lab import Lab
from grader.model.verdicts import Status
from grader.util.errors import UserError


@dataclass(frozen=True)
class Form:
    """A sheet, and where in it the scores go."""

    sheet: Sheet
    people: list[tuple[Row, Person]]
    column: int
    maximum: str  # what the LMS marks the assignment out of, if the sheet says

    @property
    def title(self) -> str:
        return self.sheet.header[self.column].strip()


@dataclass(frozen=True)
class Upload:
    rows: list[list[str]]
    filled: int
    left_out: list[str]  # who, and why


def canvas_form(path: Path, lab_name: str, title: str | None) -> Form:
    sheet = read_sheet(path)
    people = canvas.gradebook_people(sheet)
    column, points = canvas.score_column(sheet, lab_name, title), canvas.points_row(sheet)
    return Form(sheet, people, column, points.cells[column] if points else "")


def moodle_form(path: Path, lab_name: str, title: str | None) -> Form:
    sheet = read_sheet(path)
    people = moodle.worksheet_people(sheet, lab_name)
    if sheet.column("Scale") is not None:
        raise UserError(
            f"{path}: the assignment is graded on a scale. In Moodle, set its grade type to Point."
        )
    column = moodle.score_column(sheet, title)
    at = sheet.column("Maximum Grade")
    if at is None and sheet.column("Identifier") is None and column + 1 < len(sheet.header):
        at = column + 1
    return Form(sheet, people, column, "" if at is None else sheet.rows[0].cells[at])


def fill(form: Form, lab: Lab, standings: list[Standing], students: Students, scale: bool | None) -> Upload:
    """Only finished scores are written; every other cell stays as it was."""
    factor = _factor(form, lab, scale)
    unlisted = {each.student: each for each in standings if not each.is_practice}
    matched = students.match([person for _, person in form.people])
    scores, left_out = {}, []
    for row, person in form.people:
        standing = unlisted.pop(matched.get(person, ""), None)
        present = row.cells[form.column].strip()
        if standing is None:
            reason = "no submission is known to be theirs"
        elif not standing.finished or standing.score is None:
            reason = attention(standing)
        elif present.upper() == "EX":
            reason = "excused in the LMS"
        elif not _is_same_person(person, students.known[standing.student]):
            reason = f"the work with this number was handed in as {students.describe(standing.student)}"
        else:
            scores[row.line] = number(round(standing.score * factor, 2) if factor != 1 else standing.score)
            continue
        stays = f" The sheet's {present!r} stays." if present and present.upper() != "EX" else ""
        who = students.describe(matched[person]) if person in matched else person.label
        left_out.append(f"line {row.line}, {who}: {reason.rstrip('.')}.{stays}")
    left_out += [
        f"{students.describe(student)}: handed work in, but no row of the sheet is known to be theirs."
        for student, standing in unlisted.items()
        if standing.status is not Status.MISSING
    ]
    rows = [form.sheet.header]
    for row in form.sheet.rows:
        rows.append(list(row.cells))
        rows[-1][form.column] = scores.get(row.line, row.cells[form.column])
    return Upload(rows, len(scores), left_out)


def _is_same_person(listed: Person, student: Person) -> bool:
    """In a group assignment, Moodle names a folder by the group's number, which may be some participant's."""
    shared = listed.keys.keys() & student.keys.keys()
    return listed.could_be_called(student) or any(
        not listed.differs(student, [kind]) for kind in shared if not is_lab_kind(kind)
    )


def _factor(form: Form, lab: Lab, scale: bool | None) -> float:
    if scale is False or (scale is None and not form.maximum.strip()):
        return 1
    where = f"{form.sheet.path}: {form.title!r}"
    try:
        maximum = float(form.maximum.replace(",", "."))
    except ValueError:
        maximum = math.nan
    if math.isclose(maximum, lab.max_score):
        return 1
    if not 0 < maximum < math.inf or not lab.max_score:
        raise UserError(f"{where} is out of {form.maximum!r}. Give it points in the LMS, or use --no-scale.")
    if scale is None:
        raise UserError(
            f"{where} is out of {number(maximum)}, but {lab.name} is out of {number(lab.max_score)}. "
            "Use --scale to convert the scores, or --no-scale to write them as they are."
        )
    return maximum / lab.max_score
