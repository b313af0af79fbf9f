"""Read the files of a zip archive or a folder that someone else made, within bounds."""

import io
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from grader.util.errors import UserError
from grader.util.junk import SYSTEM_JUNK, is_junk

MAX_DEPTH = 32
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 700
_CHUNK = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_LINK = "it is a link or a special file, and those are never followed"


@dataclass(frozen=True)
class Entry:
    """One file. Where `problem` says why it cannot be used, `path` is fit only for a message."""

    path: PurePosixPath
    modified: datetime  # naive, by the clock of whoever wrote it
    size: int
    chunks: Callable[[], Iterator[bytes]]  # at most `size` bytes in all; raises UserError
    problem: str = ""

    def read(self) -> bytes:
        return b"".join(self.chunks())


def members(
    source: Path | bytes, max_total_bytes: int, max_files: int
) -> Iterator[tuple[PurePosixPath, datetime, bytes]]:
    """Each ordinary file of a zip. Links, and what macOS and Windows add of their own, are left out."""
    with zip_entries(source, max_files) as entries:
        refuse_oversize(_label(source), sum(entry.size for entry in entries), max_total_bytes)
        for entry in entries:
            if entry.problem and entry.problem != _LINK:
                raise UserError(f"{_label(source)}: {entry.path}: {entry.problem}. Zip the files again.")
        yield from ((entry.path, entry.modified, entry.read()) for entry in entries if not entry.problem)


def refuse_oversize(label: object, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(
            f"{label}: it holds {size / 1e6:,.1f} MB, over the limit of {limit / 1e6:,.1f} MB. "
            "Take out the large files."
        )


@contextmanager
def zip_entries(source: Path | bytes, max_files: int) -> Iterator[list[Entry]]:
    label = _label(source)
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except _DAMAGE as error:
        raise UserError(f"{label}: not a whole zip archive ({error}). Get a fresh copy.") from error
    with archive:
        _refuse_too_many(label, len(archive.infolist()), max_files)
        files = (info for info in archive.infolist() if not info.filename.endswith(("/", "\\")))
        entries = (_zip_entry(archive, info, label) for info in files)
        yield [entry for entry in entries if not is_junk(entry.path, SYSTEM_JUNK)]


def folder_entries(root: Path, max_files: int, below: str = "") -> list[Entry]:
    """The files under `root`/`below`. No link under `root` is followed, now or when they are read."""
    entries = []
    pending, seen = [PurePosixPath(below)], 0
    while pending:
        folder = pending.pop()
        with _opened(root, folder, os.O_DIRECTORY) as descriptor, os.scandir(descriptor) as listing:
            for item in listing:
                seen += 1
                _refuse_too_many(root / below, seen, max_files)
                path, status = folder / item.name, item.stat(follow_symlinks=False)
                if is_junk(path, SYSTEM_JUNK):
                    continue
                problem = _path_problem(path)
                if stat.S_ISDIR(status.st_mode) and not problem:
                    pending.append(path)
                    continue
                if not stat.S_ISREG(status.st_mode):
                    problem = problem or _LINK
                modified = datetime.fromtimestamp(min(max(status.st_mtime, 0), 2**32))
                chunks = partial(_file_chunks, root, path, status)
                entries.append(Entry(path.relative_to(below), modified, status.st_size, chunks, problem))
    return sorted(entries, key=lambda entry: entry.path)


def _label(source: Path | bytes) -> str:
    return "The archive" if isinstance(source, bytes) else str(source)


def _refuse_too_many(label: object, count: int, limit: int) -> None:
    if count > limit:
        raise UserError(f"{label}: it holds more than {limit:,} files. Take out those that are not needed.")


def _path_problem(path: PurePosixPath) -> str:
    if path.is_absolute() or ".." in path.parts or PureWindowsPath(str(path)).is_absolute() or not path.parts:
        return "its path leads out of the archive"
    sizes = [len(os.fsencode(part)) for part in path.parts]
    if len(sizes) > MAX_DEPTH or max(sizes) > MAX_NAME_BYTES or sum(sizes) > MAX_PATH_BYTES:
        return "its path is too long"
    return ""


def _zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo, label: str) -> Entry:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        # Many archivers write UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    path = PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))
    problem = _path_problem(path)
    if stat.S_ISLNK(info.external_attr >> 16):
        problem = _LINK
    elif info.flag_bits & _ENCRYPTED:
        problem = "it needs a password"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile expands bzip2 and LZMA in one step, whatever size the entry declares.
        problem = "it is not compressed in the usual way (deflate)"
    modified = datetime(1980, 1, 1)
    with suppress(ValueError):
        modified = datetime(*info.date_time)
    return Entry(path, modified, info.file_size, partial(_zip_chunks, archive, info, label), problem)


def _zip_chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo, label: str) -> Iterator[bytes]:
    try:
        with archive.open(info) as file:
            yield from iter(partial(file.read, _CHUNK), b"")
    except _DAMAGE as error:
        raise UserError(f"{label}: {info.filename} is damaged ({error}). Get a fresh copy.") from error


def _file_chunks(root: Path, path: PurePosixPath, listed: os.stat_result) -> Iterator[bytes]:
    with _opened(root, path, os.O_NONBLOCK) as descriptor:
        if not os.path.samestat(listed, os.fstat(descriptor)):
            raise UserError(f"{root / path}: it was replaced while being read. Try again.")
        left = listed.st_size
        while chunk := os.read(descriptor, min(left, _CHUNK)):
            left -= len(chunk)
            yield chunk


@contextmanager
def _opened(root: Path, path: PurePosixPath, flags: int) -> Iterator[int]:
    """One step at a time, since the owner may swap any folder on the way for a link."""
    with ExitStack() as stack:
        try:
            descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            for depth, part in enumerate(path.parts, 1):
                kind = flags if depth == len(path.parts) else os.O_DIRECTORY
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | kind, dir_fd=descriptor)
                stack.callback(os.close, descriptor)
        except OSError as error:
            raise UserError(f"{root / path}: {error.strerror}. Make it readable, and not a link.") from error
        yield descriptor
