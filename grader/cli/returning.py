"""Commands that return results, to students and to staff."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import LabName

commands = typer.Typer()


@commands.command()
def feedback(
    lab_name: LabName,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this student; repeatable.")
    ] = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="Also hand the pages back through the exchange.")
    ] = False,
    archive: Annotated[
        Path | None, typer.Option(metavar="FILE.zip", help="Also pack the pages for the LMS.")
    ] = None,
) -> None:
    """Write each student's feedback page."""
    from grader.course.settings import Course
    from grader.exchange import publish_feedback
    from grader.model.verdicts import Status
    from grader.pages.archive import write_archive
    from grader.pages.feedback import write_feedback
    from grader.util.errors import UserError
    from grader.util.terminal import print_list, say

    course = Course.open()
    written = write_feedback(course, lab_name, student or None)
    lab, everyone, pages, served = written.lab, written.everyone, written.pages, written.served
    unreached = publish_feedback(course, lab.name, pages) if publish else []
    if not served:
        raise UserError(f"There is no graded work to write feedback on. Run `grader grade {lab.name}` first.")
    say(
        f"Wrote feedback for {len(served)} of {len(everyone)} students, such as {pages[served[0].student][0]}"
    )
    left_out = [each for each in everyone if not pages[each.student] and each.status is not Status.MISSING]
    print_list(
        f"No page, as there is no current result; `grader status {lab.name}` says why",
        (each.student for each in left_out),
    )
    if unfinished := Counter(each.status for each in served if not each.finished):
        reasons = ", ".join(f"{count} {status}" for status, count in unfinished.items())
        say(f"Pages with no final score yet: {reasons}.")
    if publish:
        say(f"Published the feedback of {len(served) - len(unreached)} to the exchange.")
        print_list("Not handed in through the exchange, so use --archive", unreached)
    if archive:
        write_archive(course, lab.name, pages, archive)
        say(f"Packed the pages for the LMS in {archive}")
    if not publish and not archive:
        say("To hand it back, add --publish for the exchange or --archive FILE.zip for an LMS.")
    if unreached:
        raise typer.Exit(1)


@commands.command()
def report(lab_name: LabName) -> None:
    """Write one page on the class, for staff."""
    from grader.course.settings import Course
    from grader.pages.report import write_report
    from grader.util.terminal import say

    say(f"Wrote {write_report(Course.open(), lab_name)}")
