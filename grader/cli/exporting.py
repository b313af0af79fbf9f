"""The command that writes scores out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import LabName

commands = typer.Typer()


@commands.command()
def export(
    lab_name: LabName,
    canvas: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fill in this gradebook, exported from Canvas.")
    ] = None,
    moodle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fill in this grading worksheet from Moodle.")
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="TITLE", help="The sheet's column for the scores, if it is not found."),
    ] = None,
    scale: Annotated[
        bool | None, typer.Option(help="Whether to convert scores when the LMS has another maximum.")
    ] = None,
) -> None:
    """Write a lab's scores as CSV on standard output."""
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradebook.export import attention, score_table
    from grader.gradebook.status import standings
    from grader.gradebook.students import read_students
    from grader.gradebook.sync import sync_nbgrader
    from grader.lms import uploads
    from grader.lms.sheets import write_rows
    from grader.model.notes import NoteKind
    from grader.util.errors import UserError
    from grader.util.terminal import errors, print_list

    sheet = canvas or moodle
    if canvas and moodle:
        raise UserError("Give either --canvas or --moodle.")
    if not sheet and (column or scale is not None):
        raise UserError("--column and --scale go with --canvas FILE or --moodle FILE.")
    course = Course.open()
    lab = load_lab(course, lab_name)
    form = (
        (uploads.canvas_form if canvas else uploads.moodle_form)(sheet, lab.name, column) if sheet else None
    )
    sync_nbgrader(course, lab.name)
    everyone = standings(course, lab)
    if form:
        upload = uploads.fill(form, lab, everyone, read_students(course), scale)
        rows = upload.rows
        errors.print(f"Filled in {upload.filled} of {len(form.people)} rows of {form.title!r}.")
        print_list("Left out", upload.left_out, errors)
    else:
        rows = score_table(lab, everyone)
        to_review = (each for each in everyone if any(note.review for note in each.notes))
        print_list("To review", (f"{each.student}: {attention(each)}" for each in to_review), errors)
        if unfinished := sum(not each.finished for each in everyone):
            errors.print(
                f"{unfinished} of {len(everyone)} have no finished score; the status column says why."
            )
    notes = ((each.student, note) for each in everyone for note in each.notes if not note.review)
    late = (f"{student}: {note.text}" for student, note in notes if note.kind is NoteKind.LATENESS_UNKNOWN)
    print_list("Late", late, errors)
    sys.stdout.buffer.write(write_rows(rows).encode(errors="replace"))
