"""The shipped topics lab, on the news stories and on an instructor's books."""

import json
import shutil

import pytest
from courses import ROOT, Classroom, Paper, automatic
from otters import otter_run, scores

from grader.authoring.questions import questions
from grader.authoring.samples import Kind
from grader.gradescope.build import build_zip

pytestmark = pytest.mark.slow


@pytest.fixture
def room(tmp_path):
    for part in ("source", "samples"):
        shutil.copytree(
            ROOT / part / "topics", tmp_path / part / "topics", ignore=shutil.ignore_patterns("books.json")
        )
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    return Classroom(tmp_path, "topics")


def full_marks(lab):
    return {cell.grade_id: cell.points for _, cell in lab.graded() if cell.is_automatic}


def test_no_answer_needs_another(room):
    """One student answers only the odd exercises, and one only the even."""
    lab = room.lab
    answers = [question.answer for question in questions(room.course, lab)]
    expected = {}
    for student, blank in (("odd", answers[1::2]), ("even", answers[::2])):
        paper = Paper(lab)
        for cell in blank:
            paper.write(cell.grade_id, cell.released)
        room.hand_in(student, paper)
        expected[student] = full_marks(lab) | {f"{cell.grade_id}_check": 0 for cell in blank}
    assert {student: automatic(each) for student, each in room.grade().items()} == expected


def test_the_reference_follows_the_books(room):
    letters = "bcdfghjklm"
    chapters = [" ".join(f"{a}o{b}a" for b in letters for _ in range(letters.index(b) + 1)) for a in letters]
    books = {"format": 1, "books": {"Only book": chapters}}
    (room.folder / "source/topics/books.json").write_text(json.dumps(books))
    news = """
        from gensim.test.utils import datapath
        stories = [preprocess_string(line, steps) for line in open(datapath("lee_background.cor"))]
        numbers = Dictionary(stories)
        lda = LdaModel([numbers.doc2bow(story) for story in stories], 7, numbers, eval_every=None)
    """
    room.hand_in("books", Paper(room.lab))
    room.hand_in("news", Paper(room.lab).write("lda", news))
    graded = room.grade()
    assert automatic(graded["books"]) == full_marks(room.lab)
    assert automatic(graded["news"]) == full_marks(room.lab) | {"lda_check": 0}


def test_otter_gives_our_scores(room, tmp_path):
    paper, expected = Paper(room.lab), full_marks(room.lab)
    for number, question in enumerate(questions(room.course, room.lab)):
        wrong = number % 2 == 0
        paper.write(question.name, question.of_kind(Kind.MISTAKE if wrong else Kind.RIGHT)[-1].source)
        paper.add(f"{question.name} = None", after=f"{question.name}_check")
        expected[f"{question.name}_check"] *= not wrong
    build_zip(room.course, room.lab, tmp_path / "topics.zip")
    assert scores(otter_run(tmp_path / "topics.zip", paper.content())) == expected
