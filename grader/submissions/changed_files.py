"""A student's copies of the files that the lab ships. The lab's are used, and what they added is shown."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from grader.model.lab import Lab
from grader.model.notes import Note, NoteKind
from grader.submissions.additions import added_lines, fenced
from grader.submissions.notebooks import decode
from grader.submissions.submission import Submission
from grader.util.digests import file_digest

MAX_SHOWN_FILES = 10
MAX_SHOWN_LINES = 200
MAX_SHOWN_CHARACTERS = 20_000
_MAX_COMPARED_BYTES = 64 << 20


def record_if_changed(submission: Submission, lab: Lab, name: str, content: Path | bytes) -> None:
    if isinstance(content, Path) and file_digest(content) == lab.files[name]:
        return
    ours, theirs = _text(lab.folder / name), _text(content)
    if ours is not None and ours == theirs:
        return
    if isinstance(content, bytes) and content == (lab.folder / name).read_bytes():
        return
    submission.replaced_files[name] = content
    if len(submission.replaced_files) > MAX_SHOWN_FILES:
        return
    text = f"The copy of {name} that was handed in differs from the lab's, and the lab's was used."
    submission.notes.append(Note(NoteKind.FILE_CHANGED, text, about=name))
    if ours is not None and theirs is not None and (lines := added_lines(ours, theirs)):
        shown = "\n".join(lines[:MAX_SHOWN_LINES])[:MAX_SHOWN_CHARACTERS]
        rest = "\n\n*The rest is not shown.*" if shown != "\n".join(lines) else ""
        heading = f"*Lines in the handed-in `{name}` that the lab's lacks. They were not used:*"
        submission.appendix.append(f"{heading}\n\n{fenced(shown)}{rest}")


def _text(content: Path | bytes) -> str | None:
    """With one kind of line ending. None for a binary file, or a very large one."""
    if (content.stat().st_size if isinstance(content, Path) else len(content)) > _MAX_COMPARED_BYTES:
        return None
    raw = content.read_bytes() if isinstance(content, Path) else content
    if b"\0" in raw and not raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return None
    return decode(raw).replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
