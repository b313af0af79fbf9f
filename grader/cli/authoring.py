"""Commands that start a course and release its labs."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import LabName, Unconfined, open_course

commands = typer.Typer()


@commands.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a new course that holds the shipped labs."""
    from grader.course.starter import init_course

    init_course(folder)
    typer.echo(f"Made a course in {folder}. Go there, and run `grader release posterior`.")


@commands.command()
def release(
    lab: LabName,
    publish: Annotated[bool, typer.Option("--publish", help="Also put it in nbgrader's exchange.")] = False,
    unconfined: Unconfined = False,
) -> None:
    """Check the master, then write the students' version to release/LAB/."""
    from grader.authoring.release import release_lab

    course = open_course(unconfined)
    folder = release_lab(course, lab)
    names = sorted(path.name + "/" * path.is_dir() for path in folder.iterdir())
    typer.echo(f"Released {folder}\nStudents get: {', '.join(names)}")
    if publish:
        from grader import exchange

        typer.echo(f"Published to {exchange.publish(course, Path(lab).name)}")


@commands.command()
def demo(
    labs: Annotated[list[str] | None, typer.Argument(metavar="LAB", help="Default: all four.")] = None,
    unconfined: Unconfined = False,
) -> None:
    """Release the shipped labs in a throwaway course, and grade a practice class."""
    import tempfile

    from grader.cli.demo import CLASS_SIZES, run_demo

    if unknown := set(labs or ()) - CLASS_SIZES.keys():
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(CLASS_SIZES)}.")
    folder = Path(tempfile.mkdtemp(prefix="bayes-demo-"))
    raise typer.Exit(int(not run_demo(folder, list(dict.fromkeys(labs or CLASS_SIZES)), unconfined)))
