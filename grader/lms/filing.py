"""Put a student's attempts in place: the one that counts in submitted/, all others in attempts/."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path, PurePosixPath

from grader.course.receipts import RECEIPT_FILE, DamagedReceipt, Receipt, read_receipt
from grader.course.settings import Course
from grader.course.timestamps import TIMESTAMP_FILE, read_timestamp, write_timestamp
from grader.gradebook.lateness import DueDates, late_by
from grader.lms.downloads import Attempt, Download
from grader.util.archives import Entry, folder_entries, refuse_oversize
from grader.util.digests import digest
from grader.util.errors import UserError

MAX_ATTEMPT_BYTES = 250_000_000
MAX_STUDENT_BYTES = 1_000_000_000  # over all attempts
MAX_ATTEMPT_FILES = 5_000
_OURS = (RECEIPT_FILE, TIMESTAMP_FILE)
_SHORT = 16  # characters of a digest in a folder's name


class Change(StrEnum):
    NEW = "new"
    REPLACED = "resubmitted"
    RETIMED = "with a changed time"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class _Version:
    receipt: Receipt
    time: datetime | None
    has_notebook: bool
    attempt: Attempt | None = None  # None for the one that is in submitted/
    settled_at: int | None = None  # if staff have settled its time, the `order` that it had then

    @property
    def folder_name(self) -> str:
        return f"{f'{self.time:%Y-%m-%dT%H%M%SZ}' if self.time else 'undated'}-{self.receipt.digest[:_SHORT]}"


def attempts_folder(course: Course, lab_name: str, student: str) -> Path:
    return course.root / "attempts" / student / lab_name


class Filer:
    """The caller holds the lab's lock. A folder is built aside and then renamed, so a crash halves none."""

    def __init__(self, dates: DueDates, download: Download, force: bool) -> None:
        self._dates, self._download, self._force = dates, download, force
        self._course, self._lab_name = dates.course, dates.lab_name
        self._staging = self._course.root / "attempts" / ".partial" / self._lab_name
        self.lapsed: set[str] = set()  # whose settled lateness was about an attempt that no longer counts

    def file(self, student: str, attempts: list[Attempt], cutoff: datetime | None) -> Change | None:
        """With `cutoff`, an attempt made by then beats any later one. None if nothing could be read."""
        offered, room = [], MAX_STUDENT_BYTES
        for attempt in sorted(
            attempts, key=lambda each: (each.time or datetime.min, each.order), reverse=True
        ):
            if version := self._examine(attempt, min(room, MAX_ATTEMPT_BYTES)):
                offered.append(version)
                room -= sum(entry.size for entry in attempt.files.values())
        if not offered:
            return None
        offered.sort(key=lambda version: (*_merit(version, cutoff), *_age(version, offered)))
        best = offered[-1]
        folder = self._course.folder("submitted", self._lab_name, student)
        kept = attempts_folder(self._course, self._lab_name, student)
        current = self._current(student, folder)
        if current is None:
            change = Change.NEW
        elif current.receipt.digest == best.receipt.digest:
            stands = _comes_too_late(best, current, cutoff) and not self._force
            change = Change.UNCHANGED
            if self._force or not (stands or _adds_nothing(best, current)):
                change = _update_details(folder, current, best)
                self.lapsed |= {student} if current.settled_at is not None else set()
            elif not current.receipt.source and current.settled_at is not None:  # its receipt was lost
                best.receipt.write(folder)
        elif self._force or _supersedes(best, current, cutoff, _is_kept(kept, best)):
            change = Change.REPLACED
        else:
            change = Change.UNCHANGED
            self._download.notes.append(
                f"{student}: the attempt already collected still counts, since this one is earlier, late or "
                f"without a notebook. It is in {kept}; --replace makes it count."
            )
        if change in (Change.NEW, Change.REPLACED):
            self._stage(best)
            if current:
                _move(folder, _unused(kept / current.folder_name))
            _move(self._staging, folder)
            current = best
            self.lapsed.add(student)
        for version in offered:
            if current and version.receipt.digest != current.receipt.digest and not _is_kept(kept, version):
                self._stage(version)
                _move(self._staging, kept / version.folder_name)
                if best.has_notebook and not version.has_notebook:
                    self._download.notes.append(f"{student}: an attempt with no notebook is in {kept}.")
        return change

    def _examine(self, attempt: Attempt, max_bytes: int) -> _Version | None:
        download, files = self._download, attempt.files
        folders = {parent for name in files for parent in name.parents}
        for name in list(files):
            if name.parts[0].lower() in _OURS:
                download.reject(files.pop(name), "that name is kept for the time that the LMS reports")
            elif name in folders or PurePosixPath(name.parts[0]) in attempt.cover:
                download.reject(files.pop(name), "its name clashes with another in the same attempt")
        try:
            if len(files) > MAX_ATTEMPT_FILES:
                raise UserError(f"the attempt has more than {MAX_ATTEMPT_FILES:,} files")
            refuse_oversize("the attempt", sum(entry.size for entry in files.values()), max_bytes)
            content = _digest(files.items())
        except UserError as error:
            # All or nothing: what is left of an attempt would be graded as if it were the whole.
            names = [str(entry.path) for entry in files.values()]
            download.unplaced += [(name, f"{attempt.person.label}: {error}") for name in names]
            return None
        details = attempt.order, attempt.time_unknown, attempt.marked_late, attempt.prefix
        return _Version(
            Receipt(download.source, content, *details), attempt.time, _has_notebook(files), attempt
        )

    def _current(self, student: str, folder: Path) -> _Version | None:
        if not folder.is_dir():
            return None
        entries = folder_entries(folder, 100 * MAX_ATTEMPT_FILES)
        files = {entry.path: entry for entry in entries if not entry.problem and str(entry.path) not in _OURS}
        # A receipt describes the files as handed in, so that a TA's repair survives collecting again.
        try:
            receipt = read_receipt(folder)
        except DamagedReceipt:
            receipt = None
        receipt = receipt or Receipt("", _digest(files.items()))
        try:
            time = read_timestamp(folder / TIMESTAMP_FILE, self._course)
        except UserError:
            time = None  # the download's time takes its place
        return _Version(
            receipt, time, _has_notebook(files), settled_at=self._dates.settled_upload(student, receipt)
        )

    def _stage(self, version: _Version) -> None:
        assert version.attempt
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(parents=True)
        for name, entry in (version.attempt.files | version.attempt.cover).items():
            path = self._staging / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(entry.chunks())
            os.utime(path, (entry.modified.timestamp(),) * 2)  # of two notebooks, the newer is graded
        if version.time:
            write_timestamp(self._staging, version.time)
        version.receipt.write(self._staging)


def _merit(version: _Version, cutoff: datetime | None) -> tuple[bool, bool]:
    late = late_by(version.time, cutoff) if version.time and cutoff else version.receipt.marked_late
    return version.has_notebook, cutoff is not None and not late


def _comes_too_late(new: _Version, current: _Version, cutoff: datetime | None) -> bool:
    """Whether `new` is late, and `current` is known to have been on time."""
    return not current.receipt.time_unknown and _merit(new, cutoff)[1] < _merit(current, cutoff)[1]


def _age(version: _Version, rivals: list[_Version]) -> tuple[datetime, int]:
    """Times are compared only where all are known, and none was put in by a TA."""
    timed = all(rival.time and rival.settled_at is None for rival in rivals)
    return version.time if timed and version.time else datetime.min, version.receipt.order


def _supersedes(new: _Version, current: _Version, cutoff: datetime | None, seen_before: bool) -> bool:
    if _merit(new, cutoff) != _merit(current, cutoff):
        return _merit(new, cutoff) > _merit(current, cutoff)
    (new_time, new_order), (time, order) = (_age(version, [new, current]) for version in (new, current))
    if new_time != time:
        return new_time > time
    if new.receipt.source == current.receipt.source and new_order != order:
        return new_order > order
    return not seen_before


def _adds_nothing(new: _Version, current: _Version) -> bool:
    """Whether what is known of these same files outranks what `new` says of their time."""
    if current.receipt.marked_late and new.receipt.time_unknown and not new.receipt.marked_late:
        return True
    if current.settled_at is not None:
        return new.receipt.order <= current.settled_at
    return not new.time and bool(current.time or new.receipt.order < current.receipt.order)


def _update_details(folder: Path, current: _Version, new: _Version) -> Change:
    """The same files again, perhaps with a time that was not known before."""
    if new.time and new.time != current.time:
        write_timestamp(folder, new.time)
    elif current.time and not new.time:
        (folder / TIMESTAMP_FILE).unlink()
    if new.receipt != current.receipt:
        new.receipt.write(folder)
    same = (new.time, new.receipt.marked_late) == (current.time, current.receipt.marked_late)
    return Change.UNCHANGED if same else Change.RETIMED


def _digest(files: Iterable[tuple[PurePosixPath, Entry]]) -> str:
    hashes = {}
    for name, entry in files:
        content = hashlib.sha256()
        for chunk in entry.chunks():
            content.update(chunk)
        hashes[str(name)] = content.hexdigest()
    return digest(hashes)


def _has_notebook(names: Iterable[PurePosixPath]) -> bool:
    return any(".ipynb" in name.name.lower() or name.suffix.lower() == ".zip" for name in names)


def _is_kept(kept: Path, version: _Version) -> bool:
    return any(kept.glob(f"*-{version.receipt.digest[:_SHORT]}*"))


def _unused(path: Path) -> Path:
    while path.exists():
        path = path.with_name(f"{path.name}+")
    return path


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
