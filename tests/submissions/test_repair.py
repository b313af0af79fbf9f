"""Repairs move nothing that is intact, and drop nothing that a student wrote."""

import copy
import json

import nbformat
import pytest
from courses import (
    Classroom,
    Paper,
    automatic,
    cell,
    checked,
    function,
    locked,
    notes,
    prose,
    text,
    write_master,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring.release import build_release
from grader.model.notes import NoteKind
from grader.model.verdicts import Status
from grader.submissions.submission import Submission

SENTENCE = "Because the prior is flat."
COLAB = "try:\n    import google.colab\n    power = 0\nexcept ImportError:\n    power = 2\n"


def question(source, grade_id):
    return cell(source, grade_id, "markdown", locked=True)


def master_cells():
    loop = (
        "from numpy.testing import assert_allclose\nfor x in (1, 2):\n    assert_allclose(square(x), x * x)"
    )
    return [
        question("# Powers\n\nName: ____\n\n- [ ] I worked alone", "title"),
        prose("aim", 1),
        locked("import math\nSIZE = 3"),
        function("square", "x", "return x * x"),
        checked("square_check", 2, loop, "assert square(-7) == 49"),
        cell("print('On to cubes')"),
        function("cube", "x", "return x**3"),
        checked("cube_check", 2, "assert_allclose(cube(2), 8)"),
        question("Why is a square never negative?", "first_question"),
        prose("first", 1),
        text("When is a cube negative?"),
        prose("second", 1),
        cell("Sketch both.\n\n- [ ] Done", "sketch", "markdown", task=True, locked=True, points=1),
    ]


def make_room(folder, cells):
    write_master(folder, cells)
    return Classroom(folder)


def release(room):
    """A paper as students fetch it, with the code filled in and the prose left blank."""
    folder = room.folder / "release/lab"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "lab.ipynb").write_bytes(content := build_release(room.course, room.lab)["lab.ipynb"])
    paper = Paper(room.lab)
    paper.node = json.loads(content)
    paper.cells = paper.node["cells"]
    for each in paper.cells:
        each["source"] = "".join(each["source"])
    return paper.write("square", "def square(x): return x * x").write("cube", "def cube(x): return x**3")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    room = make_room(tmp_path_factory.mktemp("course"), master_cells())
    return room, release(room)


@pytest.fixture(scope="module")
def lab(released):
    return released[0].lab


@pytest.fixture
def paper(released):
    return copy.deepcopy(released[1])


def repaired(lab, paper):
    return paper.submission().repaired(lab)[lab.notebooks[0]]


def kinds(fixed, review=False):
    return {note.kind for note in fixed.notes if note.review or not review}


def place_of(steps, grade_id):
    return [step.cell and step.cell.grade_id for step in steps].index(grade_id)


def source_of(fixed, grade_id, offset=0):
    return fixed.steps[place_of(fixed.steps, grade_id) + offset].source


def paste(paper, grade_id, source, after):
    paper.cells.insert(
        paper.index(after) + 1, copy.deepcopy(paper[grade_id]) | {"source": source, "id": "new"}
    )


def test_ordinary_notebooks_get_their_grades(released, paper):
    room = released[0]
    names = ("last_cell", "colab", "locked", "in_question", "pasted", "named")
    papers = {name: copy.deepcopy(paper) for name in names}
    papers["last_cell"].cells.append(cell("x = 3"))
    papers["colab"].write("square", f"{COLAB}def square(x): return x**power")
    papers["locked"].append("setup", "N = 2")
    papers["in_question"].append("first_question", SENTENCE)
    paste(papers["pasted"].write("first", "One."), "first", SENTENCE, after="second")
    papers["named"].write("title", "# Powers\n\nName: Ada Lovelace\n\n- [x] I worked alone")
    for name, each in papers.items():
        room.hand_in(name, each)
    results = room.grade()
    assert {name: sum(automatic(each).values()) for name, each in results.items()} == dict.fromkeys(names, 4)
    assert {name for name, each in results.items() if each.status is Status.NEEDS_REVIEW} == {"in_question"}
    assert not notes(results["last_cell"]) + notes(results["colab"])
    for name, shown in (("locked", "N = 2"), ("in_question", SENTENCE), ("pasted", SENTENCE)):
        assert any(shown in each.source for each in nbformat.read(room.autograded(name), 4).cells)
    blank = {
        name: {mark.cell.grade_id for mark in each.cells if mark.score == 0} for name, each in results.items()
    }
    assert (blank["in_question"], blank["pasted"]) == ({"aim", "second"}, {"aim"})


NAMES = st.sampled_from(["x", "square", "cube", "assert_allclose", "SIZE", "math", "helper"])
CODE = st.builds(
    str.format,
    st.sampled_from(["{} = 3", "{} = {}", "def {}(): return {}", "print({})", "import os as {}", "{} = ("]),
    NAMES,
    NAMES,
) | st.just("print('On to cubes')")


@settings(max_examples=300)
@given(
    answers=st.dictionaries(st.sampled_from(["square", "cube"]), CODE),
    own=st.lists(st.tuples(st.integers(0, 20), CODE, st.sampled_from(["code", "markdown"])), max_size=6),
    has_ids=st.booleans(),
)
def test_editing_answers_and_inserting_cells_keeps_the_order(released, lab, answers, own, has_ids):
    paper = copy.deepcopy(released[1])
    for name, source in answers.items():
        paper.write(name, source)
    for position, source, kind in own:
        paper.cells.insert(position, cell(source if kind == "code" else SENTENCE, kind=kind))
    for each in [] if has_ids else paper.cells:
        del each["id"]
    fixed = repaired(lab, paper)
    # Their own prose is left out, since it joins the answer above it.
    handed_in = [
        label or each["source"]
        for each in paper.cells
        if (label := each["metadata"].get("nbgrader", {}).get("grade_id")) or each["cell_type"] == "code"
    ]
    steps = [
        label or step.source
        for step in fixed.steps
        if (label := step.cell and step.cell.grade_id) or step.kind == "code"
    ]
    assert steps == handed_in
    assert fixed.as_handed_in is None


def test_a_deleted_test_does_not_wait_for_names_that_tests_bind(lab, paper):
    paper.remove("square_check"), paper.remove("cube_check")
    paper.cells.append(cell("x = assert_allclose = 3"))
    steps = repaired(lab, paper).steps
    assert place_of(steps, "square_check") < place_of(steps, "cube_check") < place_of(steps, "first")


def test_a_test_follows_the_moved_test_whose_import_it_uses(lab, paper):
    paper.cells.append(paper.remove("square"))
    steps = repaired(lab, paper).steps
    assert place_of(steps, "square") < place_of(steps, "square_check") < place_of(steps, "cube_check")


@pytest.mark.parametrize(
    ("grade_id", "added", "review", "not_blank"),
    [
        ("setup", "N = 2", False, set()),
        ("square_check", "print('```')", False, set()),
        ("first_question", SENTENCE, True, {"first"}),
        ("first_question", "Yes", True, {"first"}),
        ("first_question", "- [x]", False, {"first"}),
        ("sketch", SENTENCE, True, {"second"}),
        ("title", "Ada King Lovelace 18151210", False, set()),
        ("title", "**Student ID:** see my card", False, set()),
        ("title", SENTENCE, True, {"aim"}),
    ],
)
def test_an_addition_is_shown_below_its_cell(lab, paper, grade_id, added, review, not_blank):
    before = repaired(lab, paper).answers
    fixed = repaired(lab, paper.append(grade_id, added))
    shown = fixed.steps[place_of(fixed.steps, grade_id) + 1]
    assert shown.kind == "markdown" and added in shown.source
    assert ("not run" in shown.source) == (paper[grade_id]["cell_type"] == "code")
    assert bool(kinds(fixed, review=True)) == review
    assert {name for name in before if fixed.answers[name] != before[name]} == not_blank


def test_a_tick_or_a_spelling_in_a_task_needs_no_review(lab, paper):
    fixed = repaired(lab, paper.write("sketch", "Scetch both.\n\n- [x] Done"))
    assert "[x] Done" in source_of(fixed, "sketch", 1) and not kinds(fixed, review=True)


def test_an_addition_moves_with_its_test(lab, paper):
    paper.append("cube_check", "print(1)").cells.insert(0, paper.remove("cube_check"))
    assert "print(1)" in source_of(repaired(lab, paper), "cube_check", 1)


def test_needed_code_in_a_test_cell_is_reviewed(lab, paper):
    paper.append("square_check", "N = 3").write("cube", "def cube(x): return x**N")
    assert kinds(repaired(lab, paper), review=True) == {NoteKind.CODE_NOT_RUN}


def test_the_control_has_their_text_and_order_with_the_masters_tests(lab, paper):
    paper.append("setup", "N = 2").duplicate("square_check").write("cube", "%pip install x\ncube = 1")
    paper.remove("first_question")
    paper.remove("cube_check")
    master = lab.notebooks[0]
    steps = repaired(lab, paper).as_handed_in
    assert [step.source for step in steps if step.kind == "code"] == [
        "import math\nSIZE = 3\nN = 2",
        "def square(x): return x * x",
        master.cell("square_check").source,
        "print('On to cubes')",
        "%pip install x\ncube = 1",
        master.cell("cube_check").source,
    ]
    assert master.cell("first_question") not in [step.cell for step in steps]
    skipping = paper.submission().repaired(lab, frozenset({"cube_check"}))[master].as_handed_in
    assert len(skipping) == len(steps) - 1


def test_the_control_leaves_a_moved_test_where_they_put_it(lab, paper):
    paper.cells.insert(0, paper.remove("cube_check"))
    assert place_of(repaired(lab, paper).as_handed_in, "cube_check") == 0


def test_there_is_no_control_where_the_same_code_would_run(lab, paper):
    paper.write("square_check", "assert True").append("title", "Ada").remove("cube_check")
    assert repaired(lab, paper).as_handed_in is None


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_copied_answer_cell_answers_the_question_above_it(lab, paper, is_deleted):
    expected = repaired(lab, copy.deepcopy(paper).write("first", "One.").write("second", "Two.")).answers
    paste(paper.write("first", "One."), "first", "Two.", after="second")
    if is_deleted:
        paper.remove("second")
    fixed = repaired(lab, paper)
    assert (source_of(fixed, "first"), source_of(fixed, "second")) == ("One.", "Two.")
    assert fixed.answers == expected
    assert kinds(fixed) == {NoteKind.ANSWER_REASSIGNED}


def test_an_answer_cut_from_another_question_is_reviewed(lab, paper):
    paste(paper, "first", "Two.", after="second")
    paper.remove("first")
    fixed = repaired(lab, paper)
    assert source_of(fixed, "second") == "Two."
    assert kinds(fixed, review=True) == {NoteKind.ANSWER_AMBIGUOUS}


def test_a_copy_beside_a_written_answer_is_reviewed(lab, paper):
    paste(paper.write("first", "One.").write("second", "Two."), "first", "More.", after="second")
    assert kinds(repaired(lab, paper), review=True) == {NoteKind.ANSWER_AMBIGUOUS}


def test_a_split_answer_stays_one_answer(lab, paper):
    paste(paper.write("first", "One."), "first", "More.", after="first")
    fixed = repaired(lab, paper)
    assert (source_of(fixed, "first"), fixed.answers["second"]) == ("One.\n\nMore.", "")
    assert not kinds(fixed, review=True)


def test_two_images_of_one_name_both_survive(lab, paper):
    image = "![image.png](attachment:image.png)"
    paper.write("first", image).add(image, after="first", kind="markdown")
    for offset, content in enumerate(["AAAA", "BBBB"]):
        paper.cells[paper.index("first") + offset]["attachments"] = {"image.png": {"image/png": content}}
    steps = repaired(lab, paper).steps
    step = steps[place_of(steps, "first")]
    names = [each.partition(")")[0] for each in step.source.split("attachment:")[1:]]
    assert [step.attachments[name]["image/png"] for name in names] == ["AAAA", "BBBB"]


def test_windows_1252_keeps_its_accents(lab, paper):
    words = "Déjà vu für 5 €, „groß“."
    content = json.dumps(paper.write("first", words).node, ensure_ascii=False).encode("cp1252")
    assert source_of(Submission("", {"lab": content}).repaired(lab)[lab.notebooks[0]], "first") == words


def test_one_damaged_byte_does_not_spoil_utf8(lab, paper):
    content = json.dumps(paper.write("first", "Déjà vu @").node, ensure_ascii=False).encode()
    submission = Submission("", {"lab": content.replace(b"@", b"\xff")})
    assert source_of(submission.repaired(lab)[lab.notebooks[0]], "first").startswith("Déjà vu")


@pytest.mark.parametrize("released_again", [False, True])
def test_an_earlier_release_is_no_edit(tmp_path, paper, released_again):
    cells = master_cells()
    room = make_room(tmp_path, cells)
    release(room)
    cells[2].source, cells[8].source = "import math\nSIZE = 4", "Explain the sign of squares."
    cells[7].source = "assert cube(3) == 27"
    write_master(tmp_path, cells)
    if released_again:
        release(room)
    fixed = repaired(room.lab, paper)
    assert (fixed.notes, len(fixed.steps)) == ([], len(cells))


def test_a_test_added_after_release_is_nobodys_fault(tmp_path, paper):
    room = make_room(tmp_path, master_cells())
    release(room)
    write_master(tmp_path, [*master_cells(), checked("more", 1, "assert cube(0) == 0")])
    room.hand_in("ada", paper)
    standing, digest = room.grade()["ada"], room.lab.digest
    assert (automatic(standing)["more"], standing.notes) == (1, [])
    release(room)
    assert (kinds(repaired(room.lab, paper)), room.lab.digest) == ({NoteKind.CELL_DELETED}, digest)
    (tmp_path / "release/lab/lab.ipynb").write_text("{")
    assert room.lab.handed_out == {}


@pytest.mark.parametrize("released_again", [False, True])
@pytest.mark.parametrize("first", ["One.", "YOUR ANSWER HERE"])
@pytest.mark.parametrize("removed", [slice(10, 12), slice(5, 8), slice(8, 10)])
def test_removing_a_question_changes_no_other_answer(tmp_path, lab, paper, removed, first, released_again):
    before = repaired(lab, paper.write("first", first).write("second", "Two.")).answers
    cells = master_cells()
    room = make_room(tmp_path, cells)
    release(room)
    del cells[removed]
    write_master(tmp_path, cells)
    if released_again:
        build = build_release(room.course, room.lab)
        (tmp_path / "release/lab/lab.ipynb").write_bytes(build["lab.ipynb"])
    fixed = repaired(room.lab, paper)
    if released_again and removed.start == 5:  # its unlabelled code now looks like the student's own
        del fixed.answers["sketch"]
    assert fixed.answers.items() <= before.items()
    assert len(fixed.steps) == len(paper.cells)


def test_an_answer_below_its_cell_is_not_taken_for_a_removed_question(tmp_path, paper):
    cells = master_cells()
    del cells[10:12]
    paper.add("# My answer", after="first", kind="markdown")
    assert source_of(repaired(make_room(tmp_path, cells).lab, paper), "first") == "# My answer"


def test_a_hash_does_not_depend_on_which_setup_lines_run(lab, paper):
    stored = COLAB.replace("import google.colab", "pass  # skipped: import google.colab")
    square = "def square(x): return x**power"
    hashes = [repaired(lab, paper.write("square", each + square)).answers for each in (COLAB, stored)]
    assert hashes[0] == hashes[1]
