"""The schools lab through the real engine, with real samplers and their compile caches."""

import json
import shutil

import pytest
from courses import ROOT, Paper, points

from grader.authoring.samples import read_samples
from grader.checks.running import run_live
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.model.verdicts import PASSED

pytestmark = pytest.mark.slow

FULL_MARKS = 14
# Counts what PyTensor's C backend and numba compile, as opposed to load.
COUNT_COMPILES = """
import pathlib
compiled = [path for path in pathlib.Path.home().rglob("*") if path.suffix in (".so", ".nbc")]
print(len(compiled))
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    shutil.copytree(ROOT / "source/schools", folder / "source/schools")
    shutil.copy(ROOT / "nbgrader_config.py", folder)
    course = Course.open(folder)
    lab = load_lab(course, "schools")
    with Engine(lab, Conditions.of(course, lab), jobs=1) as engine:
        yield engine


def sample(words):
    return next(each for each in read_samples(ROOT / "samples/schools/idata.py") if words in each.label)


def grade(engine, paper):
    result = engine.grade(paper.submission())
    assert not result.failure, result.notes
    return result


def printed_by_last_cell(result):
    outputs = json.loads(result.notebooks["schools"])["cells"][-1]["outputs"]
    return "".join("".join(each.get("text", each.get("evalue"))) for each in outputs).split()


def test_the_key_earns_full_marks_draws_every_figure_and_compiles_nothing(engine):
    result = grade(engine, Paper(engine.lab).add(COUNT_COMPILES, after="worth"))
    assert points(engine.lab, result) == FULL_MARKS
    assert result.notebooks["schools"].count(b'"image/png"') == 7
    assert b'"output_type": "error"' not in result.notebooks["schools"]
    assert printed_by_last_cell(result) == ["0"]


def test_a_new_model_samples_on_two_cores_and_its_code_stays_private(engine):
    paper = Paper(engine.lab).write("idata", sample("integrated out").source.replace("cores=1", "cores=2"))
    writes = f"""
        for folder in [path for path in pathlib.Path({str(engine.pool.cache)!r}).rglob("*") if path.is_dir()]:
            try:
                (folder / "planted").write_text("")
            except PermissionError:
                continue
            print(folder)
    """
    paper.add(COUNT_COMPILES + writes.replace("\n        ", "\n").rstrip(), after="worth")
    result = grade(engine, paper)
    assert points(engine.lab, result) == FULL_MARKS
    compiled, *writable = printed_by_last_cell(result)
    assert int(compiled) > 0
    assert not writable


def test_pymcs_default_chains_earn_full_marks_on_any_machine(engine):
    key = engine.lab.notebooks[0].cell("idata").solution
    fit = key[: key.index("pm.sample(")] + "pm.sample(1000)"
    paper = Paper(engine.lab).write("idata", fit).add("print(idata.posterior.sizes['chain'])", after="worth")
    result = grade(engine, paper)
    assert printed_by_last_cell(result) == ["4"]
    assert points(engine.lab, result) == FULL_MARKS


def test_a_share_of_the_draws_answers_only_the_first_question(engine):
    paper = Paper(engine.lab)
    for name, event in (("p_mu_above_5", "> 5"), ("p_mu_above_15", "> 15"), ("p_mu_below_0", "< 0")):
        paper.write(name, f"{name} = (posterior_draws['mu'] {event}).mean()")
    verdicts = grade(engine, paper).verdicts
    assert verdicts["schools", "p_mu_above_5_check"] == PASSED
    assert verdicts["schools", "p_mu_above_15_check"].mistake == "draws not reweighted"
    assert verdicts["schools", "p_mu_below_0_check"].mistake == "share of draws"


@pytest.mark.parametrize(
    "label",
    ["wrong priors; Metropolis", "complete pooling; Metropolis", "the centred fit", "constant chains"],
)
def test_a_wrong_fit_is_named_and_costs_only_its_own_points(engine, label):
    result = grade(engine, Paper(engine.lab).write("idata", sample(label).source))
    assert result.verdicts["schools", "idata_check"].mistake == sample(label).mistake
    assert points(engine.lab, result) == FULL_MARKS - 6


def test_with_no_fit_the_later_questions_can_still_be_answered(engine):
    result = grade(engine, Paper(engine.lab).write("idata", "raise NotImplementedError()"))
    assert points(engine.lab, result) == FULL_MARKS - 6


def test_the_exact_value_is_not_the_answer_for_other_draws(engine):
    paper = Paper(engine.lab).write("idata", sample("no pooling; Metropolis").source)
    result = grade(engine, paper.write("school_a_effect", "school_a_effect = 9.664"))
    assert points(engine.lab, result) == FULL_MARKS - 6 - 2


def jags_listing(lab):
    """The lab's own listing, run for as long as the exercise advises."""
    listing = lab.notebooks[0].cell("jags_text").solution.split("```")[1].removeprefix("python")
    return listing.replace("chains=4", "chains=4, seed=1").replace("2500", "20000") + "idata = samples"


def test_pyjags_earns_full_marks(engine):
    pytest.importorskip("pyjags")
    assert (
        points(engine.lab, grade(engine, Paper(engine.lab).write("idata", jags_listing(engine.lab))))
        == FULL_MARKS
    )


def test_pyjags_as_an_arviz_object_and_with_its_usual_slip(engine):
    pyjags = pytest.importorskip("pyjags")
    (check,) = engine.judge.checks[engine.lab.notebooks[0].cell("idata_check")]
    data = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "sigma": [15, 10, 16, 11, 9, 11, 10, 18]}
    exec(jags_listing(engine.lab), data)
    assert run_live(check, {"idata": pyjags.from_pyjags(data["idata"])}, engine.judge.settings(0)) == PASSED
    exec(jags_listing(engine.lab).replace("1 / pow(sigma[j], 2)", "sigma[j]"), data)
    assert run_live(check, data, engine.judge.settings(0)).mistake == "scale used as a precision"
