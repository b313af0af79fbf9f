"""`grader gradescope`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import LabName

commands = typer.Typer()


@commands.command()
def gradescope(
    lab: LabName,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="Default: gradescope/LAB.zip.")
    ] = "",
    notebook: Annotated[str, typer.Option(metavar="NAME", help="Which to grade, in a lab of several.")] = "",
    show_hidden: Annotated[
        bool, typer.Option("--show-hidden", help="Show scores and hints once grades are published.")
    ] = False,
) -> None:
    """Build an otter autograder zip for Gradescope."""
    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.gradescope.build import build_zip
    from grader.util.terminal import say

    course = Course.open()
    loaded = load_lab(course, lab)
    name = "-".join(filter(None, (loaded.name, notebook.removesuffix(".ipynb")))) + ".zip"
    path = Path(output) if output else course.root / "gradescope" / name
    if output.endswith("/") or path.is_dir():
        path /= name
    cells = build_zip(course, loaded, path, notebook, show_hidden).notebook.cells
    automatic = sum(cell.points or 0 for cell in cells if cell.is_automatic)
    by_hand = sum(cell.points or 0 for cell in cells) - automatic
    say(f"Wrote {path}. It holds the hidden checks, so keep it from students.")
    say(f"Upload it to a Gradescope programming assignment with {automatic:g} autograder points.")
    if by_hand:
        say(f"Turn on manual grading there for the other {by_hand:g} points.")
