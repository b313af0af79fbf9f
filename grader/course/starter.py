"""The labs that come with the package, and new courses made from them."""

import shutil
from pathlib import Path

from grader import PACKAGE_FOLDER
from grader.util.errors import UserError
from grader.util.junk import JUNK

_PARTS = ("source", "samples", "data", "nbgrader_config.py")
_OWN_BOOKS = "books.json"
_PRIVATE = (
    "submitted autograded feedback reports exchange attempts student-view gradescope .grader gradebook.db*"
)


def shipped_folder() -> Path:
    """Inside a wheel, or else the checkout around the package."""
    packaged = PACKAGE_FOLDER / "starter"
    return packaged if packaged.is_dir() else PACKAGE_FOLDER.parent


def init_course(folder: Path) -> None:
    if taken := [name for name in _PARTS if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} exists already, and nothing was changed. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    left_out = shutil.ignore_patterns(*JUNK, _OWN_BOOKS)
    for name in _PARTS:
        source = shipped_folder() / name
        if source.is_dir():
            shutil.copytree(source, folder / name, ignore=left_out, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(source, folder / name)
    with open(folder / ".gitignore", "a") as ignored:
        ignored.write("\n# Student work and grades\n" + "".join(f"/{name}\n" for name in _PRIVATE.split()))
        ignored.write(f"# Your own books, from `grader corpus`\n{_OWN_BOOKS}\n")


def package_modules() -> list[Path]:
    """This package's own code, without the masters and sample answers that an installed one also holds."""
    return sorted(
        path for path in PACKAGE_FOLDER.rglob("*.py") if PACKAGE_FOLDER / "starter" not in path.parents
    )
