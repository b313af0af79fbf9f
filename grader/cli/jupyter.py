"""The command that opens JupyterLab."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    as_student: Annotated[
        bool, typer.Option("--as-student", help="Fetch, validate and submit as a student does.")
    ] = False,
) -> None:
    """Open JupyterLab with formgrader. Other options, such as --port, go to JupyterLab."""
    from grader.course.settings import Course
    from grader.jupyter.launch import launch

    launch(Course.open(), as_student, context.args)
