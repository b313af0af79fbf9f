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
    # jsonschema would spend a second building this optional grammar, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Put that right, then run the command again.")


def _fail(message: str) -> None:
    typer.secho(f"Error: {message}", fg="red", err=True)
    sys.exit(2)
