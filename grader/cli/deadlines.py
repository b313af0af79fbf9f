"""Commands for due dates, extensions and late work."""

from datetime import timedelta
from typing import Annotated

import typer

from grader.cli.options import LabName
from grader.util.errors import UserError

commands = typer.Typer()

_STUDENT = "An id, a login, an email or a name in quotes."
_MAX_DAYS = 3650


@commands.command(context_settings={"ignore_unknown_options": True})  # an offset such as -0500 is no option
def due(
    lab_name: LabName,
    time: Annotated[
        list[str] | None,
        typer.Argument(help="Such as 2026-01-15 23:59 America/New_York. Without it: show the due date."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the due date.")] = False,
) -> None:
    """Set or show a lab's due date, with the late policy and the extensions."""
    from grader.course.late_policy import LatePolicy, course_zone
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradebook.deadlines import due_dates, set_due_date
    from grader.util.terminal import console, print_list
    from grader.util.times import parse_time, show_time

    if time and clear:
        raise UserError("Give either a time or --clear.")
    course = Course.open()
    lab_name, zone, policy = load_lab(course, lab_name).name, course_zone(course), LatePolicy(course)
    if time or clear:
        set_due_date(course, lab_name, parse_time(" ".join(time), zone) if time else None)
    dates = due_dates(course, lab_name)
    if dates.due is None:
        console.print(f"{lab_name} has no due date.")
        return
    console.print(f"{lab_name} is due {show_time(dates.due, zone)}. {policy.describe()}")
    lines = (
        f"{student}: until {show_time(dates.due_for(student) or dates.due, zone)}"
        for student in sorted(dates.extensions)
    )
    print_list("Extensions", lines)


@commands.command()
def extend(
    lab_name: LabName,
    student: Annotated[str, typer.Argument(help=_STUDENT)],
    days: Annotated[float, typer.Option(min=0, max=_MAX_DAYS, help="Days past the due date.")] = 0,
    hours: Annotated[float, typer.Option(min=0, max=24 * _MAX_DAYS, help="Hours past the due date.")] = 0,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="The student's own due date.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take the extension back.")] = False,
    new: Annotated[
        bool, typer.Option("--new", help="STUDENT is a login that is not on the roster yet.")
    ] = False,
) -> None:
    """Give a student more time, before or after they hand in. It replaces any earlier extension."""
    from grader.course.late_policy import course_zone
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradebook import deadlines
    from grader.gradebook.extensions import Extension
    from grader.gradebook.students import read_students
    from grader.util.terminal import console
    from grader.util.times import parse_time, show_time

    if sum(map(bool, [days + hours > 0, until, clear])) != 1:
        raise UserError("Say how long, with --days and --hours, or --until TIME, or else give --clear.")
    course = Course.open()
    lab_name, zone = load_lab(course, lab_name).name, course_zone(course)
    extension = (
        Extension(until=parse_time(until, zone)) if until else Extension(timedelta(days, hours=hours) or None)
    )
    student, own = deadlines.extend(course, lab_name, student, extension, new)
    console.print(
        f"{lab_name} is now due {show_time(own, zone)} for {read_students(course).describe(student)}."
    )


@commands.command()
def late(
    lab_name: LabName,
    student: Annotated[
        list[str] | None, typer.Argument(help=f"{_STUDENT} Without any: list late work.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When the work came in.")] = None,
    days: Annotated[
        int | None,
        typer.Option(min=1, max=_MAX_DAYS, help="It came in this many days after the lab's due date."),
    ] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Count it as on time.")] = False,
    rest: Annotated[
        bool, typer.Option("--rest", help="For everyone whose lateness is still unknown.")
    ] = False,
) -> None:
    """List late work, or say how late work was when the LMS does not."""
    from grader.course.late_policy import course_zone
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradebook.deadlines import find_students, late_work, require_due_date, settle
    from grader.gradebook.students import read_students
    from grader.util.terminal import console, print_list
    from grader.util.times import parse_time
    from grader.util.users import current_user

    if sum(map(bool, [at, days, on_time])) != bool(student or rest):
        raise UserError(
            "To settle lateness, give students or --rest, and one of --at TIME, --days N, --on-time."
        )
    course = Course.open()
    lab_name = load_lab(course, lab_name).name
    chosen = find_students(course, lab_name, student or [])
    if rest:
        chosen += [each.student for each in late_work(course, lab_name) if each.unsettled]
    if chosen and on_time:
        settle(course, lab_name, chosen, None, current_user())
    elif chosen:
        due = require_due_date(course, lab_name)
        time = parse_time(at, course_zone(course)) if at else due + timedelta(days or 0)
        settle(course, lab_name, chosen, time, current_user())
    students, found = read_students(course), late_work(course, lab_name)
    print_list("Settled", map(students.describe, chosen))
    print_list("Late, or perhaps late", (f"{students.describe(each.student)}: {each.text}" for each in found))
    if not found:
        console.print(f"No work on {lab_name} counts as late.")
    elif any(each.unsettled for each in found):
        console.print(
            f"Settle each with: grader late {lab_name} STUDENT, and --at TIME, --days N or --on-time"
        )
