"""What discloses hidden material, what only deserves a warning, and what deserves neither."""

import html

import nbformat
import pytest
from courses import answer, cell, checked, configure, locked, plain_cells, prose, text, write_master

from grader.authoring.leaks import find_leaks
from grader.authoring.lint import lint_warnings
from grader.authoring.release import build_release, release_lab
from grader.util.errors import UserError

MEDIAN = "ordered = sorted(values)\nmiddle = len(ordered) // 2\nlow = ordered[~middle]\nm = (ordered[middle] + low) / 2"
FIT = "model.fit(x_train, y_train)"
CASES = "\n".join(f"assert cube({n}) == {n**3}" for n in range(4))
ESSAY = "The variance is larger, since the uncertainty in the rate adds to the Poisson noise."


def solved(source, after="", grade_id="q"):
    return answer(grade_id, f"### BEGIN SOLUTION\n{source}\n### END SOLUTION\n{after}")


def leaks(room):
    return find_leaks(room.course, room.lab, build_release(room.course, room.lab))


def outcome(room):
    found = leaks(room)
    return "refused" if any(leak.discloses for leak in found) else "warned" if found else "silent"


def beside(room, name, content):
    path = room.folder / "source/lab" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([text(f"Type `{FIT}` below."), solved(FIT)], "warned"),
        ([cell(f"model = Tree()\n{FIT}"), solved(FIT)], "warned"),
        ([cell(FIT), solved(f"{FIT}\n{MEDIAN}")], "silent"),
        ([solved(MEDIAN), text(f"```\n{MEDIAN}\n```")], "refused"),
        ([solved("x = 1", "### END SOLUTION")], "warned"),
        ([solved("x = 1", "print(x)\n### END SOLUTION")], "warned"),
        ([solved("x = 1", "y = x * 7\n### END SOLUTION")], "refused"),
        ([answer("q", "y = x * 7\n### END SOLUTION")], "warned"),
        ([cell("y = x * 7\n### END SOLUTION")], "refused"),
        ([cell("### begin solution\ny = x * 7\n### end solution")], "refused"),
        ([cell("# Begin solution\n# YOUR CODE HERE\n# End solution")], "warned"),
        ([cell("# begin hidden layer\nh = w @ x"), text("Write below `# begin solution`.\nGo.")], "silent"),
        ([text("Is it A, the posterior predictive?"), prose("q", 1, "A, the posterior predictive")], "warned"),
        ([text(ESSAY), prose("q", 1, ESSAY)], "refused"),
        ([checked("a", 1, "", "assert isinstance(x, float)"), checked("b", 1, "assert isinstance(x, float)")], "warned"),
        ([checked("a", 1, "", 'assert f(9) == 27, "See your code"'), cell('assert f(9) == 27, "See your code"')], "refused"),
        ([checked("a", 1, "", "assert cube(-9) == -729"), checked("b", 1, "assert cube(-9) == -729")], "refused"),
        ([checked("a", 1, "assert cube(-9) == -729", "assert cube(-9) == -729")], "silent"),
        ([checked("a", 1, "", f"{FIT}\nassert model.score(x_test, y_test) > 0.93"), cell(FIT)], "silent"),
        ([checked("a", 1, "", "assert callable(f), 'Define it.'"), checked("b", 1, "assert callable(f), 'Define it.'")], "warned"),
        ([checked("a", 1, CASES), checked("b", 1, "", f"{CASES}\nassert cube(1000) == 10**9\nassert cube(-1000) == -10**9")], "silent"),
        ([text(CASES), checked("b", 1, "", f"{CASES}\nassert cube(1000) == 10**9\nassert cube(-1000) == -10**9")], "refused"),
        ([checked("a", 1, "from grader.checks import check")], "refused"),
    ],
)  # fmt: skip
def test_cells(plain, cells, expected):
    write_master(plain.folder, cells)
    assert outcome(plain) == expected


def test_a_solution_that_is_shown_on_purpose_can_be_tagged(plain):
    cells = [solved(MEDIAN), text(MEDIAN)]
    cells[0].metadata["tags"] = ["may-repeat"]
    write_master(plain.folder, cells)
    assert outcome(plain) == "silent"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("solutions.pdf", "%PDF", "refused"),
        ("answer_key.docx", "PK", "refused"),
        ("hw1_sol.html", "<p>42</p>", "refused"),
        ("HW1Solutions.PDF", "%PDF", "refused"),
        ("lab2-key.png", "PNG", "refused"),
        ("solutions/one.png", "PNG", "refused"),
        ("answers.csv", "q1,42", "refused"),
        ("answers.txt", "1. 42", "refused"),
        ("solution.py", "def cube(x):\n    return x**3", "refused"),
        ("solution.py", "# TODO: tidy\ndef square(x):\n    return x * x", "refused"),
        ("solution.py", "def square(x):\n    raise NotImplementedError", "silent"),
        ("solution.py", 'def square(x):\n    """Fill this in."""\n    pass', "silent"),
        ("solution.py", "", "silent"),
        ("answers.txt", "Name:\n1.\n2. ____", "silent"),
        ("resolution.csv", "1,2", "silent"),
        ("solar_keywords.txt", "sun", "silent"),
        ("survey_answers.csv", "1,2", "warned"),
        ("answer_sheet.pdf", "%PDF", "warned"),
        ("README.md", "Write between # BEGIN SOLUTION and # END SOLUTION.\nThen hand in.", "silent"),
        ("tools.py", "### BEGIN SOLUTION\n# Fill in the loop.\npass\n### END SOLUTION", "warned"),
        ("tools.py", "### BEGIN SOLUTION\nx = f(3)\n### END SOLUTION", "refused"),
        ("old.json", '{"cells": [{"source": [\n"### BEGIN SOLUTION\\n",\n"x = f(3)\\n",', "refused"),
    ],
)
def test_files(plain, name, content, expected):
    beside(plain, name, content)
    assert outcome(plain) == expected


def test_an_export_of_the_master_is_refused(plain):
    source = html.escape(plain.lab.notebooks[0].cell("square").solution)
    beside(plain, "lab.html", "\n".join(f"<span class='c'>{line}</span>" for line in source.splitlines()))
    assert outcome(plain) == "refused"


def test_many_short_solutions_in_one_file_are_refused(plain):
    lines = [f"estimate_{n} = draws[{n}].mean()" for n in range(4)]
    write_master(plain.folder, [solved(line, grade_id=f"q{n}") for n, line in enumerate(lines)])
    beside(plain, "notes.py", "\n".join(lines))
    assert outcome(plain) == "refused"


def test_only_a_notebook_with_answer_cells_may_be_named_solutions(plain):
    write_master(plain.folder, [solved("x = 1", grade_id="answer_1"), checked("answers", 1, "assert x")], notebook="solutions")  # fmt: skip
    assert outcome(plain) == "silent"
    write_master(plain.folder, [cell("x = 1")], notebook="solutions")
    assert outcome(plain) == "refused"


def test_a_file_of_answers_is_released_once_the_author_says_so(plain):
    beside(plain, "solutions.pdf", "%PDF")
    with pytest.raises(UserError, match=r'c.Grader.hand_out = {"lab": \["solutions.pdf"\]}'):
        release_lab(plain.course, "lab")
    configure(plain.folder, 'c.Grader.hand_out = {"lab": ["solutions.pdf"]}')
    assert (release_lab(plain.course, "lab") / "solutions.pdf").exists()


def test_a_link_to_students_work_is_refused(plain):
    plain.hand_in("ann", b"mine", "notes.txt")
    (plain.folder / "source/lab/data").symlink_to(plain.folder / "submitted")
    assert outcome(plain) == "refused"


def test_cells_are_counted_in_the_file_that_holds_them(plain):
    for name, cells in {"head": [text("A"), text("B")], "foot": [text("C"), text(MEDIAN)]}.items():
        nbformat.write(nbformat.v4.new_notebook(cells=cells), plain.folder / f"{name}.ipynb")
    configure(plain.folder, "c.IncludeHeaderFooter.update(header='head.ipynb', footer='foot.ipynb')")
    write_master(plain.folder, [solved(MEDIAN), text(MEDIAN), checked("idle", 1, "assert True")])
    assert [leak.text.split(" repeats")[0] for leak in leaks(plain)] == [
        "lab.ipynb, cell 2",
        "foot.ipynb, cell 2",
    ]
    assert next(lint_warnings(plain.lab)).startswith("lab.ipynb, cell 3 (idle)")
    for faulty, message in [
        (answer("open", "### BEGIN SOLUTION"), r"lab.ipynb, cell 1 \(open\): no end"),
        (checked("free", None), r"lab.ipynb, cell 1 \(free\): its points"),
        (locked("1 / 0\nimport math", "zero"), r"lab.ipynb, cell 1 \(zero\) raises"),
    ]:
        write_master(plain.folder, [faulty, *plain_cells()[2:]])
        with pytest.raises(UserError, match=message):
            release_lab(plain.course, "lab")
