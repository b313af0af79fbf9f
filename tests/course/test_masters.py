"""Masters in another format, with linked data, or with autotests."""

import os
import shutil
import subprocess
import sys
from importlib.resources import files

import nbformat
import pytest
from courses import Paper, answer, cell, checked, locked, text, write_master
from nbformat.v4 import new_raw_cell

from grader.authoring.release import build_release, release_lab
from grader.util.errors import UserError

AUTOTESTS = (files("nbgrader") / "docs/source/user_guide/autotests.yml").read_text()


@pytest.mark.parametrize(
    "cells",
    [
        [new_raw_cell("# BEGIN SOLUTION"), cell("x = 1 # SOLUTION"), new_raw_cell("# END SOLUTION")],
        [new_raw_cell("# ASSIGNMENT CONFIG\ngenerate: true"), cell("x = 1 # SOLUTION")],
        [text("Find x.\n\n```\nBEGIN QUESTION\nname: q1\n```"), cell("x = 1 # SOLUTION")],
    ],
)
def test_an_otter_master_is_named(plain, cells):
    write_master(plain.folder, cells)
    with pytest.raises(UserError, match="cell 1: .*otter-grader's format.*Create Assignment"):
        release_lab(plain.course, "lab")


def test_a_linked_folder_is_released_graded_and_hashed(plain):
    data = plain.folder / "data"
    data.mkdir()
    (data / "n.txt").write_text("7")
    (plain.folder / "source/lab/data").symlink_to("../../data")
    for name, target in {"here": ".", "course": "..", "back": "../source/lab", "itself": "itself"}.items():
        (data / name).symlink_to(target)
    reading = locked("n = int(open('data/n.txt').read())")
    write_master(plain.folder, [reading, answer("m", "m = 2 * n"), checked("m_check", 1, "assert m == 14")])
    assert list(plain.lab.files) == ["data/n.txt"]
    assert (release_lab(plain.course, "lab") / "data/n.txt").read_text() == "7"
    plain.hand_in("ann", Paper(plain.lab))
    assert plain.grade()["ann"].score == 1
    before = plain.lab.digest
    (data / "n.txt").write_text("8")
    assert plain.lab.digest != before
    shutil.rmtree(data)
    with pytest.raises(UserError, match="data: it links to ../../data, which is missing"):
        release_lab(plain.course, "lab")


def released_test(room):
    return nbformat.reads(build_release(room.course, room.lab)["lab.ipynb"].decode(), 4).cells[-1].source


def test_an_autotest_on_a_set_holds_under_any_hash_seed(plain):
    (plain.folder / "autotests.yml").write_text(AUTOTESTS)
    key = "s = set('abcdefgh'); d = {1: s}"
    write_master(
        plain.folder, [answer("s", key), checked("t", 1, "### AUTOTEST s; d\n### HASHED AUTOTEST [s]")]
    )
    test = released_test(plain)
    for seed, source, status in [
        (1, key, 0),
        (2, key.replace("abc", "cba"), 0),
        (1, key.replace("h", "z"), 1),
    ]:
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        done = subprocess.run(
            [sys.executable, "-c", f"{source}\n{test}"], env=environment, capture_output=True
        )
        assert done.returncode == status, done.stderr


def test_an_autotest_is_expanded_once_and_under_the_seed_of_grading(plain, tmp_path):
    (plain.folder / "autotests.yml").write_text(AUTOTESTS)
    runs = tmp_path / "runs"
    cells = [
        cell(f"print(1, file=open({str(runs)!r}, 'a'), flush=True)"),
        answer("s", "s = list(set('abcdefgh'))"),
    ]
    write_master(plain.folder, [*cells, checked("t", 1, "### AUTOTEST s")])
    assert released_test(plain) == plain.lab.notebooks[0].cell("t").released
    assert runs.read_text() == "1\n"
    plain.hand_in("ann", Paper(plain.lab))
    assert plain.grade()["ann"].score == 1
