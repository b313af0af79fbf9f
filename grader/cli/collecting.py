"""Commands that bring in students and their work."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import LabName

commands = typer.Typer()


@commands.command()
def collect(
    lab_name: LabName,
    download: Annotated[
        Path | None,
        typer.Argument(
            help="A zip or folder from Canvas, Moodle, Blackboard or Gradescope. Without it: the exchange."
        ),
    ] = None,
    worksheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Moodle's grading worksheet, for times and emails.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of the LMS's times, if not the course's.")
    ] = None,
    before_due: Annotated[
        bool, typer.Option("--before-due", help="Prefer a student's last attempt on time to a late one.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let this download count even over a later attempt.")
    ] = False,
) -> None:
    """Put students' work in submitted/, from the exchange or an LMS download."""
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradebook.deadlines import late_work
    from grader.gradebook.students import read_students
    from grader.lms import collect as collecting
    from grader.lms.filing import Change
    from grader.lms.roster import missing
    from grader.util.terminal import console, print_list
    from grader.util.times import find_zone

    course = Course.open()
    lab = load_lab(course, lab_name)
    options = collecting.Options(worksheet, find_zone(timezone) if timezone else None, before_due, replace)
    collected = collecting.collect(course, lab, download, options)
    students, late = read_students(course), late_work(course, lab.name)
    counts = Counter(collected.changes.values())
    summary = ", ".join(f"{counts[change]} {change}" for change in Change if counts[change])
    console.print(f"Collected {lab.name} from {collected.source}: {summary or 'nothing was handed in'}.")
    resubmitted = sorted(
        student for student, change in collected.changes.items() if change is Change.REPLACED
    )
    print_list("Resubmitted; the earlier work is in attempts/", map(students.describe, resubmitted))
    print_list("Late, or perhaps late", (f"{students.describe(each.student)}: {each.text}" for each in late))
    print_list("Missing", map(students.describe, missing(course, students, lab.name)))
    print_list("Notes", collected.notes)
    print_list("Files not placed", (f"{name}: {reason}" for name, reason in collected.unplaced))
    if counts[Change.NEW] or counts[Change.REPLACED]:
        console.print(f"Next: grader grade {lab.name}")


@commands.command()
def roster(
    file: Annotated[
        Path | None, typer.Argument(help="A CSV file with a row per student. Without it: list the class.")
    ] = None,
) -> None:
    """Add students from a file, and show who has not handed in which lab."""
    from grader.course.settings import Course
    from grader.gradebook.students import read_students
    from grader.gradebook.submitters import submitters
    from grader.lms.roster import add_roster, missing
    from grader.util.errors import UserError
    from grader.util.terminal import console, print_list

    course = Course.open()
    if not course.labs():
        raise UserError(f"{course.root}: there are no labs here. Go to a course folder.")
    enrolment = add_roster(course, file) if file else None
    students = read_students(course)
    if enrolment:
        print_list("Added", map(students.describe, enrolment.added))
        print_list("Details changed", map(students.describe, enrolment.changed))
        print_list("Not in the file, and kept", map(students.describe, enrolment.absent))
        print_list("Notes", enrolment.notes)
    else:
        emails = {student: person.keys.get("email", "") for student, person in sorted(students.known.items())}
        print_list("Students", (f"{students.describe(student)} {email}" for student, email in emails.items()))
    console.print(f"Students on the roster: {len(students.known)}.")
    for lab_name in course.labs():
        if not students.known.keys().isdisjoint(submitters(course, lab_name)):
            print_list(
                f"Missing from {lab_name}", map(students.describe, missing(course, students, lab_name))
            )
