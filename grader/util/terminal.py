"""Messages and progress for the person at the terminal."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from grader.util.text import tidy

Item = TypeVar("Item")

# Students choose their names and file names, so nothing printed is read as markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def say(text: str, style: str = "") -> None:
    """Print a line, without the control characters by which a file name could steer the terminal."""
    console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style=style or None)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    return track(items, description, total=total, console=errors, refresh_per_second=4)


def print_list(heading: str, lines: Iterable[str], to: Console = console) -> None:
    """Nothing if there are no lines. Control characters, which a terminal would obey, are dropped."""
    if listed := [f"  {tidy(line)}" for line in lines]:
        to.print("\n".join([f"{heading} ({len(listed)}):", *listed]))
