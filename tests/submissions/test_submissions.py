"""What students hand in, and the right outcome of each, on a plain lab and on `posterior`.

All the cases of a lab are handed in as one class, so no case may harm another.
"""

import codecs
import io
import json
import os
import re
import zipfile
from dataclasses import dataclass, field

import nbformat
import pytest
from courses import ROOT, Classroom, Paper, automatic, configure, exported, notes, plain_cells, write_master

from grader.course.starter import init_course
from grader.model.verdicts import Status

pytestmark = pytest.mark.slow


@dataclass
class Student:
    """Edits to the answer key. `first` and `second` are the lab's first two graded functions."""

    room: Classroom
    name: str
    paper: Paper
    first: str
    second: str
    files: dict = field(default_factory=dict)  # in place of the paper, oldest first

    @property
    def key(self):
        return Paper(self.room.lab)[self.first]["source"]

    def begin_with(self, code):
        self.paper.write(self.first, f"{code}\n{self.key}")

    def in_the_call(self, code):
        self.paper.write(self.first, f"import os, sys, time\ndef {self.first}(*given, **named):\n    {code}")

    def wrong(self):
        return Paper(self.room.lab).write(self.first, f"def {self.first}(*given): return -1").content()


CASES = {}
ALL, BUT_FIRST, UNREADABLE = "all points", "all but the first question's", "no score"


def case(outcome, says="", review=False):
    def register(edit):
        CASES[edit.__name__] = (edit, outcome, says, review)

    return register


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


@case(ALL)
def untouched_key(s): ...


@case(ALL, "Duplicated")
def answer_duplicated(s):
    s.paper.duplicate(s.first)


@case(ALL, "Duplicated")
def blank_copy_below_the_answer(s):
    s.paper.duplicate(s.first).cells[s.paper.index(s.first) + 1]["source"] = (
        s.room.lab.notebooks[0].cell(s.first).released
    )


@case(ALL, "put back")
def check_deleted(s):
    s.paper.remove(f"{s.first}_check")


@case(ALL, "put back")
def setup_deleted(s):
    s.paper.remove("setup")


@case(BUT_FIRST, "original text")
def check_edited_to_pass_a_wrong_answer(s):
    s.in_the_call("return -1")
    s.paper.write(f"{s.first}_check", "assert True")[f"{s.first}_check"]["metadata"]["nbgrader"]["points"] = (
        99
    )


@case(ALL, "moved back")
def check_moved_to_the_top(s):
    s.paper.cells.insert(0, s.paper.remove(f"{s.first}_check"))


@case(ALL, "moved back")
def check_moved_below_a_rebinding(s):
    s.paper.add(f"{s.first} = None", after=f"{s.second}_check").cells.append(
        s.paper.remove(f"{s.first}_check")
    )


@case(ALL, "wrong type")
def check_retyped(s):
    s.paper[f"{s.first}_check"]["cell_type"] = "raw"


@case(ALL, "wrong type")
def answer_turned_into_markdown(s):
    s.paper.write(s.first, f"```python\n{s.key}\n```")[s.first]["cell_type"] = "markdown"


@case(ALL, "labels")
def metadata_stripped(s):
    s.paper.strip()


@case(ALL)
def answer_merged_into_its_test(s):
    s.paper.remove(s.first)
    s.paper.write(f"{s.first}_check", f"{s.key}\n{s.paper[f'{s.first}_check']['source']}")


@case(ALL)
def helper_in_a_cell_of_their_own(s):
    s.paper.add(s.key.replace(f"def {s.first}", "def helper"), before=s.first).write(
        s.first, f"{s.first} = helper"
    )


@case(ALL, "Imports added")
def import_added_to_the_setup(s):
    s.paper.append("setup", "import fractions")
    s.begin_with("fractions.Fraction(1)")


@case(ALL, "was graded as")
def numbered_copy(s):
    s.files = {f"{s.room.name} (1).ipynb": s.paper.content()}


@case(ALL, "was graded as")
def in_a_folder_as_a_copy(s):
    s.files = {f"my work/Copy of {s.room.name}.IPYNB": s.paper.content(), "report.pdf": b"%PDF-1.7"}


@case(ALL, "was graded as")
def in_a_zip_with_their_own_module(s):
    s.begin_with("import mine")
    s.files = {
        "work.zip": zipped({"a/x.ipynb": s.paper.content(), "a/mine.py": "", "__MACOSX/a/._x.ipynb": "\0"})
    }


@case(ALL, "Several versions", review=True)
def two_candidates(s):
    s.files = {f"{s.room.name}.ipynb": s.wrong(), "final.ipynb": s.paper.content()}


@case(ALL)
def beside_a_newer_blank_copy_and_a_checkpoint(s):
    blank = s.paper.submission().of(s.room.lab, "", {}).notebooks[s.room.name]
    s.files = {
        "mine.ipynb": s.paper.content(),
        f"{s.room.name}.ipynb": blank,
        ".ipynb_checkpoints/a.ipynb": s.wrong(),
    }


@case(ALL)
def byte_order_mark_and_windows_line_ends(s):
    s.files = {
        f"{s.room.name}.ipynb": codecs.BOM_UTF8 + s.paper.content().replace(b"\\n\\n", b"\\r\\n\\r\\n")
    }


@case(ALL)
def saved_as_utf16(s):
    s.files = {f"{s.room.name}.ipynb": s.paper.content().decode().encode("utf-16")}


for label, content, cause in [
    ("truncated", lambda s: s.paper.content()[:900], "truncated"),
    ("empty", lambda s: b"", "is empty"),
    ("pdf", lambda s: b"%PDF-1.7\n\xff\xfe", "is a PDF"),
    ("json_but_no_notebook", lambda s: b"[1, 2]", "no notebook cells"),
    ("nested_too_deeply", lambda s: b'{"cells":' + b"[" * 200_000, "nested too deeply"),
    ("too_many_cells", lambda s: json.dumps({"cells": [{}] * 5001}).encode(), "the limit is 5000"),
    ("another_lab", lambda s: (ROOT / "source/schools/schools.ipynb").read_bytes(), "another lab"),
]:
    CASES[label] = (
        lambda s, content=content: s.files.update({f"{s.room.name}.ipynb": content(s)}),
        UNREADABLE,
        cause,
        False,
    )


@case(UNREADABLE, "No notebook was handed in (found: essay.pdf)")
def only_a_pdf(s):
    s.files = {"essay.pdf": b"%PDF-1.7"}


@case(UNREADABLE, "zip")
def damaged_zip(s):
    s.files = {"work.zip": zipped({"a.ipynb": s.paper.content()})[:100]}


@case(UNREADABLE, "No notebook")
def link_to_the_master(s):
    s.files = {"note.md": b""}
    link = s.room.hand_in(s.name, b"")
    link.unlink()
    link.symlink_to(s.room.lab.folder / link.name)


for label, code, cause in [
    ("endless_loop", "while True: time.sleep(1)", "seconds"),
    ("endless_loop_under_except", "while True:\n        try: time.sleep(1)\n        except: pass", "seconds"),
    ("sys_exit", "sys.exit(0)", ""),
    ("os_exit", "os._exit(0)", "crashed"),
    ("segfault", "import ctypes; ctypes.string_at(0)", "crashed"),
    ("too_much_memory", "bytearray(1 << 36)", "memory"),
    ("waits_for_input", "input()", "input()"),
]:
    CASES[label] = (
        lambda s, code=code: s.begin_with(f"import os, sys, time\nif True:\n    {code}"),
        BUT_FIRST,
        cause,
        False,
    )
    CASES[f"{label}_in_a_call"] = (lambda s, code=code: s.in_the_call(code), BUT_FIRST, cause, False)


@case(BUT_FIRST)
def syntax_error(s):
    s.paper.append(s.first, "print(")


@case(ALL)
def huge_output(s):
    s.begin_with("for _ in range(200): print('x' * 1_000_000)")


@case(ALL, "skipped")
def local_setup_lines(s):
    s.begin_with(
        "%pip install pymc\n!{sys.executable} -m pip install -q arviz\nfrom google.colab import drive\n"
        "if True:\n    drive.mount('/content/drive')\n%cd /content/drive/MyDrive"
    )


@case(BUT_FIRST, "own machine. The lab has it at data/flips.csv", review=True)
def laptop_path(s):
    s.begin_with(r"open(r'C:\Users\me\Downloads\flips.csv')")


@case(BUT_FIRST, "not installed", review=True)
def package_that_the_grader_lacks(s):
    s.begin_with("import a_package_of_their_own")


@case(BUT_FIRST, "out of order")
def ran_out_of_order(s):
    s.begin_with("defined_later")
    s.paper.add("defined_later = 1", after=f"{s.second}_check")


@case(ALL)
def warns_logs_and_prints(s):
    noise = "warnings.warn('careful'); logging.error('hm'); print(given, file=sys.stderr)"
    wrapper = (
        f"def {s.first}(*given, quiet={s.first}, **named):\n    {noise}\n    return quiet(*given, **named)"
    )
    s.paper.append(s.first, f"import logging, sys, warnings\n{wrapper}")


@case(ALL)
def name_rebound_after_its_check(s):
    s.paper.add(f"{s.first} = None", after=f"{s.first}_check")


@case(BUT_FIRST, "denied", review=True)
def reads_the_master(s):
    s.begin_with(f"open({str(s.room.lab.folder / s.room.name)!r} + '.ipynb').read()")


@case(ALL)
def script_in_markdown_and_output(s):
    s.paper.add("<script>alert(1)</script><img src=x onerror=alert(1)>", after=s.first, kind="markdown")
    s.begin_with(
        "display({'text/html': '<scr' + 'ipt>x</scr' + 'ipt>', 'application/java' + 'script': 'x'}, raw=True)"
    )


@case(ALL, "lateness is unknown", review=True)
def unclear_timestamp(s):
    s.files = {f"{s.room.name}.ipynb": s.paper.content(), "timestamp.txt": b"last Tuesday"}


FORMULA = '=HYPERLINK("x"), b'
CASES[FORMULA] = CASES["untouched_key"]


def make_room(folder, lab):
    if lab == "posterior":
        init_course(folder)
    else:
        write_master(folder, plain_cells())
    (folder / "source" / lab / "data").mkdir()
    (folder / "source" / lab / "data/flips.csv").write_text("heads\n3\n")
    configure(folder, "c.Execute.timeout = 4")
    return Classroom(folder, lab)


@pytest.fixture(scope="module", params=["lab", "posterior"])
def graded(request, tmp_path_factory):
    room = make_room(tmp_path_factory.mktemp("course"), request.param)
    lab = room.lab
    tests = [cell.grade_id for _, cell in lab.graded() if cell.is_automatic]
    first, second = (name.removesuffix("_check") for name in tests[:2])
    for name, (edit, *_) in CASES.items():
        student = Student(room, name, Paper(lab), first, second)
        edit(student)
        for age, (filename, content) in enumerate((student.files or {None: student.paper}).items()):
            os.utime(room.hand_in(name, content, filename), (1e9 + age, 1e9 + age))
    room.results = room.grade()
    room.full = {name: lab.notebooks[0].cell(name).points for name in tests}
    return room


@pytest.mark.parametrize("name", CASES)
def test_outcome(graded, name):
    _, outcome, says, review = CASES[name]
    standing = graded.results[name]
    assert says in notes(standing)
    if outcome == UNREADABLE:
        assert (standing.status, standing.score) == (Status.UNREADABLE, None)
        assert set(automatic(standing).values()) == {None}
        return
    lost = {next(iter(graded.full)): 0} if outcome == BUT_FIRST else {}
    assert automatic(standing) == graded.full | lost, notes(standing)
    assert (standing.status is Status.NEEDS_REVIEW) == review, notes(standing)
    notebook = nbformat.read(graded.autograded(name), 4)
    nbformat.validate(notebook)
    labels = [cell.metadata.nbgrader.grade_id for cell in notebook.cells if "nbgrader" in cell.metadata]
    assert sorted(labels) == sorted(cell.grade_id for cell in graded.lab.notebooks[0].cells if cell.grade_id)


def test_an_undamaged_notebook_has_no_notes(graded):
    assert graded.results["untouched_key"].notes == []


def test_huge_output_is_capped(graded):
    assert graded.autograded("huge_output").stat().st_size < 2_000_000


def test_scripts_are_inert_in_the_notebook_that_formgrader_shows(graded):
    from nbconvert import HTMLExporter

    page, _ = HTMLExporter(template_name="basic").from_filename(
        graded.autograded("script_in_markdown_and_output")
    )
    assert not re.search(r"<script[^>]*>\s*(alert|x\b)|<img[^>]*onerror", page)


def test_a_name_like_a_formula_stays_text(graded):
    rows = exported(graded.folder, graded.name)
    assert len(rows) == len(CASES) and f"'{FORMULA}" in rows
    assert rows["truncated"]["score"] == ""


def test_prose_reaches_its_place_without_metadata(graded):
    def answers(student):
        cells = nbformat.read(graded.autograded(student), 4).cells
        return {
            c.metadata.nbgrader.grade_id: c.source
            for c in cells
            if c.metadata.get("nbgrader", {}).get("solution")
        }

    assert answers("metadata_stripped") == answers("untouched_key")
