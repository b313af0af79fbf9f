"""The shipped topics lab, on the news stories and on an instructor's books."""

import json
import shutil

import numpy as np
import pandas as pd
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


def outputs(room, student, grade_id):
    cells = json.loads(room.autograded(student).read_text())["cells"]
    return next(
        each["outputs"] for each in cells if each["metadata"].get("nbgrader", {}).get("grade_id") == grade_id
    )


def test_the_topics_to_be_named_do_not_depend_on_the_students_fit(room):
    unseeded = """
        np.random.shuffle(corpus)
        lda = LdaModel(corpus, 7, dictionary, eval_every=None)
        dictionary.filter_extremes()
    """
    room.hand_in("key", Paper(room.lab))
    room.hand_in("unseeded", Paper(room.lab).write("lda", unseeded))
    room.hand_in("blank", Paper(room.lab).write("lda", "raise NotImplementedError()"))
    room.grade()
    for figure in ("top_word_charts", "coherence_sweep"):
        [key], *others = (outputs(room, student, figure) for student in ("key", "unseeded", "blank"))
        assert [other["data"]["image/png"] for [other] in others] == [key["data"]["image/png"]] * 2


def test_every_right_gibbs_step_finds_the_planted_topics(room):
    cells = {cell.grade_id: cell.solution for cell in room.lab.notebooks[0].cells}
    right = {each.name: each.of_kind(Kind.RIGHT) for each in questions(room.course, room.lab)}
    steps = [(cells["topic_probabilities"], cells["resample_topic"])]
    steps += [
        (a.source, b.source)
        for a, b in zip(right["topic_probabilities"], right["resample_topic"], strict=True)
    ]
    for step in steps:
        np.random.seed(0)
        names = {"np": np, "pd": pd}
        exec("\n".join([*step, cells["gibbs_figure"].partition("panels =")[0]]), names)
        distances = np.abs(names["blocks"][:, None] - names["estimates"][-1]).sum(axis=2) / 2
        assert distances.min(axis=1).max() < 0.35, step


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
