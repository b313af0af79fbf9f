"""The labs that come with the package, and new courses made from them."""

import shutil
from pathlib import Path

from grader.errors import UserError

_PARTS = ("source", "samples", "data", "nbgrader_config.py")
_OWN_BOOKS = "books.json"
_PRIVATE = (
    "submitted autograded feedback reports exchange attempts student-view gradescope .grader gradebook.db*"
)


def shipped_folder() -> Path:
    """Inside a wheel, or else the checkout around the package."""
    package = Path(__file__).parent
    return package / "starter" if (package / "starter").is_dir() else package.parent


def init_course(folder: Path) -> None:
    if taken := [name for name in _PARTS if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} exists already, and nothing was changed. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    litter = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__", _OWN_BOOKS)
    for name in _PARTS:
        source = shipped_folder() / name
        if source.is_dir():
            shutil.copytree(source, folder / name, ignore=litter, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(source, folder / name)
    with open(folder / ".gitignore", "a") as ignored:
        ignored.write("\n# Student work and grades\n" + "".join(f"/{name}\n" for name in _PRIVATE.split()))
        ignored.write(f"# Your own books, from `grader corpus`\n{_OWN_BOOKS}\n")
