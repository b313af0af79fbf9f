"""The `grader` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import importlib
import pkgutil
import sys

import typer

from grader.errors import UserError

app = typer.Typer(
    help="Release and grade the labs of the course in the current folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(__path__):
    app.add_typer(importlib.import_module(f"{__name__}.{module.name}").commands)


def main() -> None:
    try:
        app()
    except (UserError, OSError) as error:
        typer.secho(f"Error: {error}", fg="red", err=True)
        sys.exit(2)
