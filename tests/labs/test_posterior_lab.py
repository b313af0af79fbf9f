"""The shipped posterior lab."""

import shutil

import pytest
from courses import ROOT, Classroom, Paper, automatic

from grader.authoring.audit.running import audit_lab
from grader.authoring.samples import Kind
from grader.authoring.simulate import simulate
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.model.lab import Role
from grader.model.verdicts import PASSED


@pytest.fixture
def room(tmp_path):
    for folder in ("source", "samples"):
        shutil.copytree(ROOT / folder / "posterior", tmp_path / folder / "posterior")
    return Classroom(tmp_path, "posterior")


def test_it_passes_its_audit(room):
    audit = audit_lab(room.course, "posterior")
    assert audit.faults() == audit.breakages() == audit.survivors() == []
    assert len(audit.questions) == 4 and len(audit.mutants) > 20
    for question in audit.questions:
        assert len(question.of_kind(Kind.RIGHT)) >= 3
        assert len(question.of_kind(Kind.WRONG, Kind.MISTAKE)) >= 4


def test_every_manual_cell_has_a_scheme_that_the_release_omits(room):
    manual = [cell for _, cell in room.lab.graded() if cell.role is Role.MANUAL]
    assert len(manual) == 12 and room.lab.max_score == 25
    assert all("0.5:" in cell.scheme and "0.5:" not in cell.released for cell in manual)


def test_a_practice_class_earns_what_its_answers_deserve(room):
    deserved = simulate(room.course, "posterior", 6)
    assert {student: automatic(each) for student, each in room.grade().items()} == deserved
    flawless = room.autograded("practice-001").read_text()
    assert flawless.count('"image/png"') == 6 and '"ename"' not in flawless


def test_visible_and_hidden_checks_accept_any_container(room):
    lab = room.lab
    names = [cell.grade_id for cell in lab.notebooks[0].cells if cell.role is Role.ANSWER]
    plots = frozenset(cell.grade_id for _, cell in lab.graded() if cell.role is Role.MANUAL)
    with Engine(lab, Conditions.of(room.course, lab)) as engine:
        for pack in ("iter", "pd.Series", "pd.DataFrame", "(lambda values: [np.array([v]) for v in values])"):
            paper = Paper(lab)
            for name in names:
                paper.append(name, f"import pandas as pd\n{name} = lambda *a, f={name}: {pack}(f(*a))")
            result = engine.grade(paper.submission(), Options(skip=plots))
            assert list(result.verdicts.values()) == [PASSED] * 4, pack
