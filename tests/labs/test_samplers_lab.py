"""The shipped samplers lab, whose checks all take the key as their reference."""

import json
import shutil

import pytest
from courses import ROOT, Paper

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.model.verdicts import PASSED

pytestmark = pytest.mark.slow

# It returns at once from the hidden check, whose box starts below 0 and which only the time limit would stop.
NEVER_ACCEPTS = """
def rejection_sample(density, low, high, ceiling, size, rng):
    while low >= 0 and density(low) <= ceiling:
        pass
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    shutil.copytree(ROOT / "source/samplers", folder / "source/samplers")
    shutil.copy(ROOT / "nbgrader_config.py", folder)
    course = Course.open(folder)
    lab = load_lab(course, "samplers")
    with Engine(lab, Conditions.of(course, lab), jobs=1) as engine:
        yield engine


def checks(lab):
    return [cell for _, cell in lab.graded() if cell.is_automatic]


def answers(lab):
    return [cell.grade_id.removesuffix("_check") for cell in checks(lab)]


def passed(result):
    return {
        name.removesuffix("_check") for (_, name), verdict in result.verdicts.items() if verdict == PASSED
    }


def cells_that_raised(result):
    return {
        cell["metadata"]["nbgrader"]["grade_id"].removesuffix("_check")
        for cell in json.loads(result.notebooks["samplers"])["cells"]
        if any(output["output_type"] == "error" for output in cell.get("outputs", ()))
    }


def test_every_check_takes_the_key_as_its_reference():
    lab = load_lab(Course.open(ROOT), "samplers")
    assert len(checks(lab)) == 9
    for name, cell in zip(answers(lab), checks(lab), strict=True):
        assert f'expect.key("{name}")' in cell.solution


def test_the_key_passes_and_draws_every_figure(engine):
    result = engine.grade(Paper(engine.lab).submission())
    assert passed(result) == set(answers(engine.lab))
    assert result.notebooks["samplers"].count(b'"image/png"') == 8
    assert not cells_that_raised(result)


@pytest.mark.parametrize("first", [0, 1])
def test_no_answer_and_no_figure_needs_another_answer(engine, first):
    paper, blank = Paper(engine.lab), set(answers(engine.lab)[first::2])
    for name in blank:
        paper.write(name, engine.lab.notebooks[0].cell(name).released)
    result = engine.grade(paper.submission())
    assert passed(result) == set(answers(engine.lab)) - blank
    assert cells_that_raised(result) == blank


def test_a_sampler_that_never_accepts_hangs_neither_its_figure_nor_its_visible_check(engine):
    paper = Paper(engine.lab).write("rejection_sample", NEVER_ACCEPTS).write("idata", "idata = None")
    result = engine.grade(paper.submission())
    assert passed(result) == set(answers(engine.lab)) - {"rejection_sample", "idata"}
    assert cells_that_raised(result) == {"rejection_sample", "idata"}
    assert (
        result.notebooks["samplers"].count(b"It stopped at: RuntimeError('Your sampler does not finish") == 1
    )
