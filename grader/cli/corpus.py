"""`grader corpus`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.util.errors import UserError

if TYPE_CHECKING:
    from grader.authoring.corpus.books import Book

commands = typer.Typer()
LAB = "topics"
FEW_CHAPTERS = 30


@commands.command()
def corpus(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="Plain-text books, in reading order.")
    ] = None,
    pattern: Annotated[
        str, typer.Option(metavar="REGEX", help="Matches heading lines, in the books that have them.")
    ] = "",
    headings: Annotated[bool, typer.Option("--headings", help="List every chapter found.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to gensim's news stories.")] = False,
) -> None:
    """Give the topics lab your own books."""
    from grader.authoring.corpus.books import BOOKS_FILE, read_book, write_books
    from grader.course.settings import Course
    from grader.gradebook.submitters import real_submitters
    from grader.util.terminal import progress, say

    course = Course.open()
    folder = course.folder("source", LAB)
    if not folder.is_dir():
        raise UserError(f"{folder}: no such lab. Go to a course folder, or run `grader init DIR`.")
    if reset == bool(files):
        raise UserError("Name the books, as in `grader corpus books/*.txt`, or give --reset alone.")
    if not files:
        (folder / BOOKS_FILE).unlink(missing_ok=True)
        say("The lab is back on gensim's news stories.")
    else:
        try:
            compiled = re.compile(pattern) if pattern else None
        except re.error as error:
            raise UserError(f"--pattern is not a regular expression: {error}. Correct it.") from error
        books = [read_book(path, compiled) for path in progress(list(dict.fromkeys(files)), "Reading")]
        if pattern and not any(book.split_by_pattern for book in books):
            raise UserError("--pattern finds chapters in none of these books. Correct it, or leave it out.")
        for book in books:
            say(_describe(book, headings))
        total = sum(len(book.sections) for book in books)
        say(f"Wrote {total} documents to {write_books(books, folder).relative_to(course.root)}.")
        if total < FEW_CHAPTERS:
            say(f"Seven topics are hard to make out in fewer than {FEW_CHAPTERS} documents.")
    handed_out = course.folder("release", LAB) / BOOKS_FILE
    if real_submitters(course, LAB) and _content(handed_out) != _content(folder / BOOKS_FILE):
        undo = f"copy {handed_out} to {folder}" if handed_out.exists() else "run `grader corpus --reset`"
        say(
            f"Work has been handed in, and would now be graded on other texts. To undo this, {undo}.",
            "yellow",
        )
    else:
        say(f"Next: grader release {LAB}")


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _describe(book: "Book", every_heading: bool) -> str:
    count = len(book.chapters)
    extras = "".join(
        f" and {name}" for name, has in (("a prologue", book.prologue), ("an epilogue", book.epilogue)) if has
    )
    summary = f"{book.path.name}: {count} chapter{'s' * (count != 1)}{extras}"
    if not every_heading:
        return f'{summary}, from "{book.chapters[0].heading[:40]}" to "{book.chapters[-1].heading[:40]}"'
    return "\n".join(
        [summary, *(f"  {len(each.text.split()):6,} words  {each.heading}" for each in book.sections)]
    )
