import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from courses import (
    ROOT,
    Classroom,
    Paper,
    checked,
    configure,
    function,
    locked,
    plain_cells,
    prose,
    run_grader,
    write_master,
)
from otters import otter, otter_run, scores

from grader.authoring.release import release_lab
from grader.authoring.visible_tests import student_test_files
from grader.gradescope.build import build_zip
from grader.util.errors import UserError

JUDGED = """
from grader.checks import Mistake, check, expect
from grader.checks.core import current

@check
def triples(triple):
    secret = int(expect.file("data/secret.txt").read_text()) + current().settings.seed
    assert secret == 1007, "The course's seed or file is missing."
    expect.close(triple(secret), 3021, {Mistake("added", "Multiply instead.", credit=0.25): 1010})
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    cells = [
        *plain_cells(),
        locked("base = open('data/secret.txt').read()", "reading"),
        function("triple", "x", "return x + x + x"),
        checked("triple_check", 8, "assert triple(1) > 1, 'Too small.'", JUDGED),
        function("half", "x", "return x / 2"),
        checked("half_check", 2, "", "2 if half(1) == 0.5 else 0.5"),
        prose("why", 3, "Model words.\n=== BEGIN MARK SCHEME ===\nScheme words.\n=== END MARK SCHEME ==="),
    ]
    data = write_master(folder, cells).parent / "data"
    data.mkdir()
    (data / "secret.txt").write_text("1000")
    configure(folder, "c.Grader.seed = 7", "c.Execute.timeout = 3")
    (folder / "requirements.txt").write_text("seaborn==0.13.2\n")
    return Classroom(folder)


@pytest.fixture(scope="module")
def autograder(room):
    done = run_grader(room.folder, "gradescope", "lab")
    assert "17 autograder points" in done.stdout and "other 3 points" in done.stdout, done.stderr
    return room.folder / "gradescope" / "lab.zip"


FULL = {"square_check": 1, "mean_check": 2, "hypotenuse_check": 4, "triple_check": 8, "half_check": 2}


@pytest.mark.slow
def test_names_rebound_after_their_checks_keep_their_points_with_cells_stripped_and_deleted(room, autograder):
    paper = Paper(room.lab).add("square = None", after="square_check")
    paper.add("triple = grader = 0\n%pip install nothing\nexit()", after="triple_check")
    paper.remove("mean_check")
    results = otter_run(autograder, paper.strip().content())
    assert scores(results) == FULL
    assert "put back: mean_check" in results["output"]


@pytest.mark.slow
def test_wrong_answers_score_as_with_us_and_only_visible_failures_show(room, autograder):
    paper = Paper(room.lab).write("square", "def square(x): return x + x")
    paper.write("mean", "def mean(values): return 3").write("triple", "def triple(x): return x + 3")
    paper.write("hypotenuse", "while True: pass").write("half", "def half(x): return x // 2")
    results = otter_run(autograder, paper.content())
    assert scores(results) == dict.fromkeys(FULL, 0) | {"triple_check": 2, "half_check": 0.5}
    (public,) = (test["output"] for test in results["tests"] if test["visibility"] == "visible")
    assert "square_check results: All test cases passed" in public
    assert "triple_check results: All test cases passed" in public
    assert "mean_check results:\n" in public and "Multiply" not in public
    assert "Multiply instead." in json.dumps(results)


@pytest.mark.slow
def test_a_broken_check_has_no_score(plain, tmp_path):
    broken = "from grader.checks import check\n@check\ndef squares(square): undefined_name"
    write_master(plain.folder, [*plain_cells(), checked("broken_check", 3, "", broken)])
    build_zip(plain.course, plain.lab, tmp_path / "a.zip")
    results = otter_run(tmp_path / "a.zip", Paper(plain.lab).write("square", "square = abs").content())
    assert scores(results) == {"square_check": 0, "mean_check": 2, "hypotenuse_check": 4}
    assert results["score"] == 6 and "not final: broken_check" in results["output"]
    assert results["tests"][-1]["name"] == "broken_check" and "NaN" not in json.dumps(results)


def test_the_zip_holds_pins_and_checks_but_no_answers(autograder):
    with zipfile.ZipFile(autograder) as archive:
        names = archive.namelist()
        lab = archive.read("lab.json").decode()
        environment = yaml.safe_load(archive.read("environment.yml"))
    assert {"setup.sh", "run_autograder", "grader/checks/core.py"} <= set(names)
    assert not [name for name in names if name.endswith(".ipynb") or "samples/" in name]
    assert not [text for text in ("x + x + x", "x * x", "Model words", "Scheme words") if text in lab]
    pins = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if line[:1].isalnum()]
    assert environment["dependencies"][-1]["pip"] == [*pins, "seaborn==0.13.2"]


@pytest.mark.slow
def test_the_zip_grades_with_its_own_copy_of_the_package(room, autograder, tmp_path):
    """As on Gradescope, where run_otter.py is started beside the unpacked zip."""
    shutil.unpack_archive(autograder, tmp_path / "source")
    for name in ("submission", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "submission_metadata.json").write_text("{}")
    where = f"import grader.engine.judge\nassert grader.engine.judge.__file__.startswith({str(tmp_path)!r})\n"
    paper = Paper(room.lab).write("square", where + "def square(x): return x * x")
    (tmp_path / "submission" / "mine.ipynb").write_bytes(paper.content())
    script = tmp_path / "source" / "run_otter.py"
    script.write_text(script.read_text().replace('"/autograder"', repr(str(tmp_path))))
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run([sys.executable, script], check=True, capture_output=True, env=os.environ | {"PATH": path})
    assert scores(json.loads((tmp_path / "results" / "results.json").read_text())) == FULL


def test_a_lab_of_several_notebooks_must_name_one(plain, tmp_path):
    write_master(plain.folder, plain_cells()[:5], notebook="second")
    with pytest.raises(UserError, match="--notebook with one of: lab, second"):
        build_zip(plain.course, plain.lab, tmp_path / "a.zip")
    build_zip(plain.course, plain.lab, tmp_path / "a.zip", "second")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert [name for name in archive.namelist() if name.startswith("tests/")] == ["tests/square_check.py"]
    assert "tests/second/square_check.py" in student_test_files(plain.lab)


def test_the_output_may_be_a_new_folder(plain):
    run_grader(plain.folder, "gradescope", "lab", "--output", "zips/")
    assert zipfile.is_zipfile(plain.folder / "zips/lab.zip")


def test_checks_that_do_not_load_are_refused(tmp_path):
    write_master(
        tmp_path, [function("f", "", "pass"), checked("f_check", 1, "", "1 / 0\n@check\ndef g(f): pass")]
    )
    room = Classroom(tmp_path)
    with pytest.raises(UserError, match="f_check do not load"):
        build_zip(room.course, room.lab, tmp_path / "a.zip")


@pytest.mark.slow
def test_otter_check_runs_the_visible_checks_of_a_release_at_their_cells(room, tmp_path):
    folder = shutil.copytree(release_lab(room.course, "lab"), tmp_path / "lab")
    tests = "".join(path.read_text() for path in (folder / "tests").iterdir())
    assert not [text for text in ("grader", "49", "3021", "half") if text in tests]
    paper = Paper(room.lab)
    paper.node = json.loads((folder / "lab.ipynb").read_text())
    paper.cells = paper.node["cells"]
    for name in ("square", "mean", "hypotenuse"):
        paper.write(name, room.lab.notebooks[0].cell(name).solution)
    paper.add("square = None", after="square_check").write("triple", "def triple(x): return 0")
    (folder / "lab.ipynb").write_bytes(paper.content())
    shown = otter(folder, "check", "lab.ipynb").stdout
    assert shown.count("All test cases passed") == 3
    assert "assert triple(1) > 1" in shown and "Too small." in shown
