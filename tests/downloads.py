"""LMS downloads and sheets for tests, and a way to run commands on them in this process."""

import csv
import io
import zipfile
from contextlib import chdir

from courses import Paper
from typer.testing import CliRunner

from grader.cli import app
from grader.gradebook.database import open_gradebook
from grader.util.errors import UserError

POLICY = ('c.Deadlines.timezone = "America/New_York"', "c.Deadlines.percent_per_day = 10")
DUE = "2026-01-15 23:59 America/New_York"


def run(room, *arguments):
    with chdir(room.folder):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def refusal(room, *arguments):
    try:
        done = run(room, *arguments)
    except UserError as error:
        return str(error)
    raise AssertionError(f"accepted: {done.output}")


def worth(room, points):
    """A notebook that earns that many of the plain lab's 7 points."""
    paper = Paper(room.lab)
    for value, name in ((1, "square"), (2, "mean"), (4, "hypotenuse")):
        if not points & value:
            paper.write(name, f"def {name}(*arguments):\n    return -1")
    return paper.content()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def download(room, files, name="download", unzipped=False):
    if not unzipped:
        return save(room, f"{name}.zip", zipped(files))
    for path, content in files.items():
        save(room, f"{name}/{path}", content)
    return room.folder.parent / name


def save(room, name, content):
    path = room.folder.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def table(text):
    return list(csv.reader(io.StringIO(text)))


def scores(room):
    return {row[0]: (row[1], row[2]) for row in table(run(room, "export", room.name).stdout)[1:]}


def people(room):
    with open_gradebook(room.course) as gradebook:
        return {s.id: (s.first_name, s.last_name, s.email, s.lms_user_id) for s in gradebook.students}


def submitted(room, student, name="lab.ipynb"):
    return (room.folder / "submitted" / student / room.name / name).read_bytes()


def earlier(room, student):
    return sorted(path.read_bytes() for path in (room.folder / "attempts" / student).rglob("*.ipynb"))


def snapshot(room):
    """Everything that collecting may change."""
    paths = [path for name in ("submitted", "attempts") for path in (room.folder / name).rglob("*")]
    files = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths if path.is_file()}
    return files, people(room)
