"""The files beside a master, which students get and notebooks are graded with."""

import errno
import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.util.digests import file_digest
from grader.util.errors import UserError


def support_files(folder: Path, ignore: Sequence[str]) -> dict[str, str]:
    """Each one's hash, by relative name. These are nbgrader's files, and those in linked folders."""
    found = _walk(folder, [*ignore, "*.ipynb"], ())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in sorted(found)}


def _walk(folder: Path, ignore: list[str], above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if any(each.is_relative_to(real) for each in above):
        return  # a link back up would never end, and would take in the rest of the course
    ignored = {name for pattern in ignore for name in glob.glob(pattern, root_dir=folder)}
    for path in folder.iterdir():
        if path.name in ignored:
            continue
        if path.is_dir():
            yield from _walk(path, ignore, (*above, real))
        elif path.is_file():
            yield path
        elif path.is_symlink():
            _refuse_broken_link(path)


def _refuse_broken_link(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        if error.errno != errno.ELOOP:  # a link to itself hides no data
            raise UserError(
                f"{path}: it links to {path.readlink()}, which is missing. Restore that, or remove the link."
            ) from error
