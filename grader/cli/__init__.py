"""The `grader` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from grader.cli import (
    audit,
    authoring,
    collecting,
    corpus,
    deadlines,
    exporting,
    gradescope,
    grading,
    jupyter,
    practice,
    returning,
)
from grader.util.errors import UserError

_STAGES = {
    "Prepare a lab": (authoring, audit, corpus, gradescope, practice),
    "Collect": (collecting, deadlines),
    "Grade and mark": (grading, jupyter),
    "Hand back": (returning, exporting),
}


class _ByStage(TyperGroup):
    """Lists the commands under the stages of a lab's week."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for stage in _STAGES:
            rows = [
                (name.ljust(width), command.help or "")
                for name, command in self.commands.items()
                if getattr(command, "rich_help_panel", None) == stage
            ]
            with formatter.section(stage):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_ByStage,
    help="Release and grade the labs of the course in the current folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # the boxed help prints Python's types, such as <bool> beside every flag
)
for heading, modules in _STAGES.items():
    for module in modules:
        for command in module.commands.registered_commands:
            command.rich_help_panel = heading
        app.add_typer(module.commands)


def main() -> None:
    # jsonschema would spend a second building this optional grammar, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Most objects come from imports and last to the end, so the collector's usual pace is wasted on them.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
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
