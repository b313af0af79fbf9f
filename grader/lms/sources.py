"""Open a download, zipped or not, and recognise which LMS made it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from grader.lms import blackboard, canvas, gradescope, moodle
from grader.lms.downloads import Context, Download
from grader.lms.filing import MAX_ATTEMPT_BYTES
from grader.util.archives import Entry, folder_entries, refuse_oversize, zip_entries
from grader.util.errors import UserError

MAX_DOWNLOAD_FILES = 200_000
MAX_DOWNLOAD_BYTES = 20_000_000_000
# Notebooks shrink about tenfold; an archive made to fill a disk, a thousandfold.
MAX_EXPANSION, FREE_EXPANSION_BYTES = 50, 500_000_000

Reader = Callable[[list[Entry], Context], Download]


@contextmanager
def open_download(path: Path, context: Context) -> Iterator[Download]:
    """Its files can be read until the block ends."""
    with ExitStack() as stack:
        if path.is_dir():
            entries, limit = folder_entries(path, MAX_DOWNLOAD_FILES), MAX_DOWNLOAD_BYTES
        elif path.is_file():
            entries = stack.enter_context(zip_entries(path, MAX_DOWNLOAD_FILES))
            limit = min(MAX_DOWNLOAD_BYTES, FREE_EXPANSION_BYTES + MAX_EXPANSION * path.stat().st_size)
        else:
            raise UserError(
                f"{path}: no such file or folder. Give the zip from your LMS, or its unzipped folder."
            )
        usable = [entry for entry in entries if not entry.problem]
        # A file past its own limit is never read, and so must not stop the rest of the class.
        refuse_oversize(path, sum(entry.size for entry in usable if entry.size <= MAX_ATTEMPT_BYTES), limit)
        reader = _recognise(path, usable)
        if context.worksheet and reader is not moodle.read_download:
            raise UserError(f"{path}: it is not from Moodle, so --worksheet does not apply. Leave that out.")
        download = reader(usable, context)
        download.unplaced += [(str(entry.path), entry.problem) for entry in entries if entry.problem]
        yield download


def _recognise(path: Path, entries: list[Entry]) -> Reader:
    """By majority, since a student's own file may be named like anything."""
    votes = Counter(reader for entry in entries if (reader := _reader_for(entry.path)))
    if not votes:
        holds = f"it holds files such as {str(entries[0].path)!r}" if entries else "it holds no usable file"
        raise UserError(
            f"{path}: not a Canvas, Moodle, Blackboard or Gradescope download; {holds}. "
            "Give the download with its names unchanged, or put files in submitted/STUDENT/LAB/ yourself."
        )
    return votes.most_common(1)[0][0]


def _reader_for(path: PurePosixPath) -> Reader | None:
    for part in path.parts:
        if moodle.PART_NAME.fullmatch(part):
            return moodle.read_download
        if gradescope.PART_NAME.fullmatch(part):
            return gradescope.read_download
    if blackboard.FILE_NAME.fullmatch(path.name):
        return blackboard.read_download
    return canvas.read_download if canvas.FILE_NAME.fullmatch(path.name) else None
