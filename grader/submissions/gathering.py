"""Find a student's notebooks among the files that they handed in."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from grader.course.receipts import RECEIPT_FILE
from grader.course.timestamps import TIMESTAMP_FILE
from grader.model.lab import Lab, Notebook
from grader.model.notes import Note, NoteKind
from grader.submissions.changed_files import record_if_changed
from grader.submissions.fragments import is_fragment
from grader.submissions.matching import Match, is_untouched
from grader.submissions.notebooks import ASK_AGAIN, MAX_NOTEBOOK_BYTES, NoCells, read_cells
from grader.submissions.submission import Submission, another_lab
from grader.util import archives
from grader.util.digests import digest, file_digest
from grader.util.errors import Unreadable, UserError
from grader.util.junk import JUNK

MAX_BYTES = 1 << 30
MAX_FILES = 10_000
MAX_NOTEBOOKS = 100
REQUIREMENTS = "requirements.txt"
_ZIP_DEPTH = 2
_NOTEBOOK_NAME = re.compile(r"\.ipynb(?:\W{0,2}\d+\)?)?(?:\.(?:json|txt))?$", re.IGNORECASE)
_PAPERWORK = (RECEIPT_FILE, TIMESTAMP_FILE, "submission_secret.txt", ".OTTER_LOG")


@dataclass(eq=False)
class _Upload:
    path: PurePosixPath
    modified: datetime
    content: Path | bytes

    def read(self) -> bytes:
        size = len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size
        if size > MAX_NOTEBOOK_BYTES:
            limit = MAX_NOTEBOOK_BYTES >> 20
            raise Unreadable(f"{self.path} is over {limit} MB. Ask the student to clear its outputs.")
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


def _is_ignored(name: str, ignore: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in (*ignore, *_PAPERWORK))


def _uploads(folder: Path, ignore: list[str]) -> list[_Upload]:
    """Regular files only: a link could point at the master or at another student's work."""
    uploads, total, pending = [], 0, [folder]
    while pending:
        for entry in sorted(os.scandir(pending.pop()), key=lambda entry: entry.name):
            if _is_ignored(entry.name, ignore):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(Path(entry))
            elif entry.is_file(follow_symlinks=False):
                total += entry.stat().st_size
                name = PurePosixPath(Path(entry).relative_to(folder))
                uploads.append(_Upload(name, datetime.fromtimestamp(entry.stat().st_mtime), Path(entry)))
            if total > MAX_BYTES or len(uploads) > MAX_FILES:
                limit = f"{MAX_BYTES >> 20} MB or {MAX_FILES:,} files"
                raise Unreadable(f"The submission holds over {limit}. Remove what the lab does not need.")
    return uploads


def submission_digest(folder: Path, ignore: list[str], junk: tuple[str, ...] = JUNK) -> str:
    try:
        return digest(
            [(str(each.path), file_digest(folder / each.path)) for each in _uploads(folder, [*ignore, *junk])]
        )
    except (Unreadable, OSError) as error:  # `gather` will report it
        return digest(str(error))


def gather(lab: Lab, student: str, folder: Path, ignore: list[str]) -> Submission:
    """Raises Unreadable unless some file is this lab's notebook."""
    problems: list[tuple[_Upload, str]] = []
    ignore = [*ignore, *JUNK]
    handed_in = _uploads(folder, ignore)
    uploads = list(_unzipped(handed_in, lab, ignore, problems, [MAX_BYTES], _ZIP_DEPTH))
    candidates = [each for each in uploads if _NOTEBOOK_NAME.search(each.path.name)]
    candidates = candidates or [each for each in uploads if each.path.suffix in (".json", ".txt", "")]
    if len(candidates) > MAX_NOTEBOOKS:
        raise Unreadable(f"The submission holds over {MAX_NOTEBOOKS} notebooks. Remove those of other labs.")
    submission = Submission(student, {})
    chosen, others = _choose(lab, candidates, problems, submission.notes)
    if not chosen or (problems and len(chosen) < len(lab.notebooks)):
        found = ", ".join(str(each.path) for each in handed_in[:5]) or "nothing"
        causes = " ".join(text for _, text in problems[:3])
        raise Unreadable(causes or f"No notebook was handed in (found: {found}). {ASK_AGAIN}")
    oldest = min(each.modified for each in chosen.values())
    for upload, text in problems[:3]:
        submission.notes.append(
            Note(
                NoteKind.FILE_LEFT_OUT, f"Another file was left out: {text}", review=upload.modified >= oldest
            )
        )
    for notebook, upload in chosen.items():
        submission.notebooks[notebook.name] = upload.read()
        if str(upload.path) != f"{notebook.name}.ipynb":
            submission.notes.append(
                Note(NoteKind.FILE_RENAMED, f"{upload.path} was graded as {notebook.name}.ipynb.")
            )
    home = next(iter(chosen.values())).path.parent
    # Students often hand in the whole released folder, with its tests for `otter check`.
    tests = {f"tests/{cell.grade_id}.py" for _, cell in lab.graded()}
    released = {*lab.files, *tests, REQUIREMENTS} - lab.editable
    released |= {f"{notebook.name}.ipynb" for notebook in lab.notebooks}
    for each in uploads:
        is_version = each in chosen.values() or (_NOTEBOOK_NAME.search(each.path.name) and each not in others)
        if each.path.is_relative_to(home) and not is_version:
            name = str(each.path.relative_to(home))
            if name not in released:
                submission.files[name] = each.content
            elif name in lab.files:
                record_if_changed(submission, lab, name, each.content)
    return submission


def _unzipped(
    uploads: list[_Upload],
    lab: Lab,
    ignore: list[str],
    problems: list[tuple[_Upload, str]],
    room: list[int],
    depth: int,
) -> Iterator[_Upload]:
    """`room` holds the bytes that all archives together may still expand to."""
    for upload in uploads:
        yield upload
        if depth and upload.path.suffix.lower() == ".zip" and str(upload.path) not in lab.files:
            try:
                members = list(archives.members(upload.content, room[0], MAX_FILES))
            except UserError as error:
                problems.append((upload, f"{upload.path}: {str(error).partition(': ')[2]}"))
                continue
            room[0] -= sum(len(content) for _, _, content in members)
            inside = [
                _Upload(upload.path / path, modified, content)
                for path, modified, content in members
                if not any(_is_ignored(part, ignore) for part in path.parts)
            ]
            yield from _unzipped(inside, lab, ignore, problems, room, depth - 1)


def _choose(
    lab: Lab, candidates: list[_Upload], problems: list[tuple[_Upload, str]], notes: list[Note]
) -> tuple[dict[Notebook, _Upload], list[_Upload]]:
    """The file to grade for each master, and the notebooks that are no version of any."""
    expected = {f"{notebook.name}.ipynb": notebook for notebook in lab.notebooks}
    if sorted(str(each.path) for each in candidates) == sorted(expected):
        return {expected[str(each.path)]: each for each in candidates}, []
    versions: dict[Notebook, dict[str, tuple[_Upload, Match]]] = {}
    others = []
    for upload in sorted(candidates, key=lambda each: _age_order(each, expected)):
        try:
            submitted_cells = read_cells(str(upload.path), upload.read())
        except Unreadable as error:
            if not isinstance(error, NoCells) or len(candidates) == 1 or upload.path.name in expected:
                problems.append((upload, str(error)))
            continue
        matches = [Match(submitted_cells, each, lab.handed_out.get(each.name, ())) for each in lab.notebooks]
        match = max(matches, key=lambda each: (each.similarity(), each.master.name in upload.path.name))
        if not match.similarity():
            if len(candidates) == 1 or upload.path.name in expected:
                problems.append((upload, another_lab(str(upload.path), lab)))
            others.append(upload)
            continue
        untouched = not match.free and all(is_untouched(d, c) for c, ds in match.copies.items() for d in ds)
        found = versions.setdefault(match.master, {})
        key = "" if untouched else digest([submitted.source for submitted in submitted_cells])
        found.pop(key, None)
        found[key] = upload, match
    chosen = {}
    for notebook, found in versions.items():
        worked = dict(version for key, version in found.items() if key)
        fragments = [
            upload
            for upload, match in worked.items()
            if any(is_fragment(upload.path.name, match, whole) for whole in worked.values())
        ]
        others += fragments
        real = [upload for upload in worked if upload not in fragments] or [found[""][0]]
        chosen[notebook] = real[-1]
        if len(real) > 1:
            older = ", ".join(str(each.path) for each in real[:-1][:5])
            notes.append(
                Note(
                    NoteKind.SEVERAL_VERSIONS,
                    f"Several versions were handed in. The newest is {real[-1].path}; also: {older}.",
                    True,
                )
            )
    return chosen, others


def _age_order(upload: _Upload, expected: Mapping[str, Notebook]) -> tuple[object, ...]:
    """Oldest first. Among files of one time, `lab (2)` is later than `lab (1)`."""
    copy_number = [int(number[:9]) for number in re.findall(r"\((\d+)\)", upload.path.name)]
    return upload.modified, copy_number, upload.path.name in expected, str(upload.path)
