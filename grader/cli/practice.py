"""`grader simulate`."""

from typing import Annotated

import typer

from grader.cli.options import LabName

commands = typer.Typer()


@commands.command()
def simulate(
    lab: LabName,
    students: Annotated[int, typer.Option(metavar="N", help="How many notebooks to write.")] = 30,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same class.")] = 0,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the practice class and its grades.")] = False,
) -> None:
    """Write a practice class of right, wrong and blank notebooks, in place of the last one."""
    from grader.authoring import simulate as practice
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.util.terminal import console

    course = Course.open()
    name = load_lab(course, lab).name
    if clear:
        console.print(f"Practice students removed from {name}: {practice.clear_practice(course, name)}.")
        return
    written = list(practice.simulate(course, name, students, seed))
    console.print(f"Wrote {written[0]} to {written[-1]} in {course.directory.submitted_directory}/.")
    console.print(f"Next: grader grade {name}")
