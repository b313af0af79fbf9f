"""Each recipe of docs/authoring.md, with right answers in different styles and wrong ones."""

import pytest

from benchmarks.recipes import RECIPES, write_course
from grader.authoring.audit.running import audit_lab
from grader.authoring.samples import Kind
from grader.course import Course

pytestmark = pytest.mark.slow


def test_each_recipe_passes_right_answers_and_fails_wrong_ones(tmp_path):
    assert len(RECIPES) == 9 and all(len(each.body.splitlines()) <= 3 for each in RECIPES)
    write_course(tmp_path)
    audit = audit_lab(Course.open(tmp_path), "recipes", mutate=False)
    assert audit.faults() == []
    assert [each.name for each in audit.questions] == [each.name for each in RECIPES]
    for question in audit.questions:
        kinds = [
            row.sample.kind for row in audit.rows if row.question is question and row.is_sample and row.runs
        ]
        assert kinds.count(Kind.RIGHT) >= 3 and len(kinds) - kinds.count(Kind.RIGHT) >= 3
