"""Lists for the terminal, of text that students and other systems chose."""

from collections.abc import Iterable

from rich.console import Console

from grader.lms.people import tidy
from grader.terminal import console


def print_list(heading: str, lines: Iterable[str], to: Console = console) -> None:
    """Nothing if there are no lines. Control characters, which a terminal would obey, are dropped."""
    if listed := [f"  {tidy(line)}" for line in lines]:
        to.print("\n".join([f"{heading} ({len(listed)}):", *listed]))
