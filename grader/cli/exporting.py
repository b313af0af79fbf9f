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
    from grader.gradebook.database import open_gradebook
    from grader.gradebook.export import attention, score_table
    from grader.gradebook.penalties import late_notes
    from grader.gradebook.status import standings
    from grader.gradebook.students import Students
    from grader.lms import uploads
    from grader.lms.sheets import write_rows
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
    everyone = standings(course, lab)
    if form:
        with open_gradebook(course) as gradebook:
            upload = uploads.fill(form, lab, everyone, Students(gradebook.db()), scale)
        rows = upload.rows
        errors.print(f"Filled in {upload.filled} of {len(form.people)} rows of {form.title!r}.")
        print_list("Left out", upload.left_out, errors)
    else:
        rows = score_table(lab, everyone)
        doubtful = (each for each in everyone if any(note.review for note in each.notes))
        print_list("To review", (f"{each.student}: {attention(each)}" for each in doubtful), errors)
        if unfinished := sum(not each.finished for each in everyone):
            errors.print(
                f"{unfinished} of {len(everyone)} have no finished score; the status column says why."
            )
    unpenalised = {student: note for student, note in late_notes(course, lab.name).items() if not note.review}
    print_list("Late", (f"{student}: {note.text}" for student, note in unpenalised.items()), errors)
    sys.stdout.buffer.write(write_rows(rows).encode(errors="replace"))
