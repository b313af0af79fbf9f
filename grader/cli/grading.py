"""Commands that grade a lab and show where it stands."""

from typing import Annotated

import typer

from grader.cli.options import Jobs, LabName, Unconfined, open_course

commands = typer.Typer()


@commands.command()
def grade(
    lab: LabName,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this student; may repeat.")
    ] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Run every notebook again, stale or not.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change; write nothing.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade what is new or changed in submitted/. Exits with 1 if anyone is left ungraded."""
    from grader.cli.overview import print_dry_run, print_overview
    from grader.gradebook.status import standings
    from grader.grading.batch import grade_lab

    course = open_course(unconfined)
    summary = grade_lab(course, lab, student, jobs, force, dry_run, scheduler)
    if dry_run:
        print_dry_run(summary)
    else:
        everyone = standings(course, summary.lab, student or None)
        print_overview(summary, everyone, student or ())
        raise typer.Exit(int(any(each.is_ungraded for each in everyone)))


@commands.command()
def status(lab: LabName) -> None:
    """List each student's status, score, repairs and reasons for review."""
    from grader.cli.summary import print_standings
    from grader.course.master import load_lab
    from grader.gradebook.status import standings
    from grader.gradebook.sync import sync_nbgrader

    course = open_course()
    loaded = load_lab(course, lab)
    sync_nbgrader(course, loaded.name)
    print_standings(loaded, standings(course, loaded))


@commands.command()
def accept(lab: LabName, students: Annotated[list[str], typer.Argument(metavar="STUDENT")]) -> None:
    """Say that you have reviewed these students' work, and that their marks stand."""
    from grader.cli.summary import print_standings
    from grader.course.master import load_lab
    from grader.gradebook import review
    from grader.gradebook.status import standings
    from grader.util.users import current_user

    course = open_course()
    loaded = load_lab(course, lab)
    review.accept(course, loaded.name, students, current_user())
    print_standings(loaded, standings(course, loaded, students))


@commands.command()
def history(lab: LabName, student: Annotated[str | None, typer.Option(metavar="ID")] = None) -> None:
    """Show every change to the automatic scores, with its time and reason."""
    from grader.cli.summary import print_history
    from grader.course.master import load_lab
    from grader.gradebook.status import history as read_history

    course = open_course()
    loaded = load_lab(course, lab)
    print_history(loaded, read_history(course, loaded.name, [student] if student else None))
