import re
from html import unescape

import numpy as np
import pytest
from courses import Classroom, Paper, checked, function, plain_cells, prose, run_grader, write_master

from grader.gradebook.database import open_gradebook
from grader.pages.report import Distribution, item_statistics, write_report

SIGN = """
from grader.checks import Mistake, check, expect

@check
def sign(negate):
    expect.close(negate(3), -3, {Mistake("sign kept", "Flip it."): 3, Mistake("halved", "Not half."): -1.5})
"""
WRONG = {"square": "square = abs", "mean": "mean = max", "hypotenuse": "hypotenuse = max"}
# Whether square, mean and hypotenuse are right, and the answer to negate.
CLASS = [
    (1, 1, 1, "-x"),
    (1, 1, 1, "-x"),
    (1, 1, 0, "x"),
    (1, 0, 0, "x"),
    (1, 0, 1, "-x / 2"),
    (1, 0, 0, "-x"),
]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    extra = [function("negate", "x", "return -x"), checked("negate_check", 1, "", SIGN), prose("why", 2)]
    write_master(folder, plain_cells() + extra)
    room = Classroom(folder)
    for number, (*right, negate) in enumerate(CLASS):
        paper = Paper(room.lab).write("negate", f"negate = lambda x: {negate}")
        for (name, source), is_right in zip(WRONG.items(), right, strict=True):
            if not is_right:
                paper.write(name, source)
        room.hand_in(f"s{number}", paper)
    room.hand_in("broken", b"%PDF")
    room.grade()
    with open_gradebook(room.course) as gradebook:
        gradebook.update_or_create_student("absent", first_name="<script>name</script>")
    return room


def test_difficulty_and_discrimination_match_numpy(room):
    earned = np.array([[*row[:3], row[3] == "-x"] for row in CLASS]) * [1, 2, 4, 1]
    square, mean, *_, why = item_statistics(room.lab, list(room.standings().values()))
    assert (square.scored, square.mean_share, square.discrimination) == (6, 1, None)
    assert mean.mean_share == 0.5
    rest = earned.sum(axis=1) - earned[:, 1]
    assert mean.discrimination == pytest.approx(np.corrcoef(earned[:, 1], rest)[0, 1])
    assert why.unmarked and why.mean_share is None


def test_the_page_counts_mistakes_and_names_who_needs_attention(room):
    page = write_report(room.course, "lab").read_text()
    assert "<script" not in page
    shown = " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())
    assert "Final scores" not in shown
    assert "Points from automatic checks 6 of 8 students, out of 8 points. Mean 4.5," in shown
    assert re.search(r"sign kept .* 2 s2; s3 halved .* 1 s4", shown)
    assert re.search(
        r"unreadable broken lab.ipynb is a PDF.* missing <script>name</script> \(absent\)", shown
    )
    assert "may need help s3 Earned 12%" in shown


def test_full_marks_and_extra_credit_fall_in_the_last_bin():
    assert Distribution("", 10, [0, 0.99, 1, 7, 10, 12]).counts == [2, 1, 0, 0, 0, 0, 0, 1, 0, 2]


def test_a_report_before_any_grading_says_what_to_do(plain):
    assert run_grader(plain.folder, "report", "lab").returncode == 0
    assert "Nobody has a score yet" in (plain.folder / "reports/lab.html").read_text()
