import multiprocessing
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default
from traitlets.config import Config

from grader.course.settings import Course
from grader.exchange import publish, publish_feedback
from grader.util.errors import UserError

STUDENTS = {"first": 60001, "second": 60002}


@pytest.fixture
def course():
    """Not under pytest's folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        shared.chmod(0o755)
        (shared / "course/release/lab").mkdir(parents=True)
        (shared / "course").chmod(0o700)
        (shared / "course/release/lab/lab.ipynb").write_text("released")
        (shared / "course/nbgrader_config.py").write_text(
            f"c.CourseDirectory.course_id = 'stats'\nc.Exchange.root = {str(shared / 'exchange')!r}\n"
        )
        for student in STUDENTS:
            (shared / student).mkdir(mode=0o700)
        yield Course.open(shared / "course")


def student_step(course, student, step):
    home = course.root.parent / student
    places = {"root": course.config.Exchange.root, "cache": f"{home}/.cache", "assignment_dir": str(home)}
    config = Config({"Exchange": places, "ExchangeList": {"cached": True}})
    directory = CourseDirectory(root=str(home), course_id="stats", assignment_id="lab", student_id=student)
    return step(coursedir=directory, authenticator=Authenticator(), config=config).start()


def hand_in(course, student):
    student_step(course, student, default.ExchangeFetchAssignment)
    student_step(course, student, default.ExchangeSubmit)


def collect_with_page(course, student):
    [handed_in] = Path(course.config.Exchange.root, "stats/inbound").glob(f"{student}+*")
    shutil.copytree(handed_in, course.folder("submitted", "lab", student))
    page = course.root / student / "lab.html"
    page.parent.mkdir()
    page.write_text(f"for {student}")
    return [page]


def fetched_feedback(course, student):
    student_step(course, student, default.ExchangeFetchFeedback)
    return {page.read_text() for page in (course.root.parent / student).glob("lab/feedback/*/*.html")}


def test_publishing_again_replaces_the_release(course):
    publish(course, "lab")
    (course.root / "release/lab/lab.ipynb").write_text("corrected")
    assert (publish(course, "lab") / "lab.ipynb").read_text() == "corrected"


def test_publishing_closes_a_folder_that_had_become_listable(course):
    inbound = publish(course, "lab").parents[1] / "inbound"
    inbound.chmod(0o777)
    publish(course, "lab")
    assert stat.S_IMODE(inbound.stat().st_mode) & 0o1777 == 0o1733


def test_an_unusable_exchange_names_the_setting(course):
    Path(course.config.Exchange.root).write_text("a file")
    with pytest.raises(UserError, match="c.Exchange.root"):
        publish(course, "lab")


def test_feedback_reaches_a_renamed_notebook_and_can_be_taken_back(course):
    posted = publish(course, "lab").parents[1] / "feedback"
    student_step(course, "first", default.ExchangeFetchAssignment)
    folder = course.root.parent / "first/lab"
    shutil.copy(folder / "lab.ipynb", folder / "lab (1).ipynb")
    student_step(course, "first", default.ExchangeSubmit)
    pages = collect_with_page(course, "first")

    assert publish_feedback(course, "lab", {"first": pages, "by-email": pages}) == ["by-email"]
    [listed] = student_step(course, "first", default.ExchangeList)
    assert listed["submissions"][0]["has_exchange_feedback"]
    assert fetched_feedback(course, "first") == {"for first"}

    publish_feedback(course, "lab", {"first": []})
    assert list(posted.iterdir()) == []


def test_each_page_arrives_when_several_notebooks_were_renamed(course):
    (course.root / "release/lab/more.ipynb").write_text("released")
    publish(course, "lab")
    student_step(course, "first", default.ExchangeFetchAssignment)
    folder = course.root.parent / "first/lab"
    (folder / "more.ipynb").rename(folder / "Copy of more.ipynb")
    student_step(course, "first", default.ExchangeSubmit)
    [page] = collect_with_page(course, "first")
    page.with_stem("more").write_text("the second page")
    publish_feedback(course, "lab", {"first": [page, page.with_stem("more")]})
    assert fetched_feedback(course, "first") == {"for first", "the second page"}


def as_user(student, action):
    def run():
        os.setgroups([])
        os.setgid(STUDENTS[student])
        os.setuid(STUDENTS[student])
        action()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as two different users.")
def test_students_cannot_see_or_replace_each_others_work(course):
    exchange = publish(course, "lab").parents[1]
    for student, number in STUDENTS.items():
        os.chown(course.root.parent / student, number, number)
        as_user(student, lambda student=student: hand_in(course, student))
    publish_feedback(course, "lab", {student: collect_with_page(course, student) for student in STUDENTS})
    [other] = (exchange / "inbound").glob("first+*")

    def look_around():
        assert fetched_feedback(course, "second") == {"for second"}
        for forbidden in (
            lambda: os.listdir(exchange / "inbound"),
            lambda: os.listdir(exchange / "feedback"),
            lambda: other.rename(other.with_name("mine")),
            lambda: exchange.rename(exchange.with_name("mine")),
            lambda: (exchange / "outbound/lab/lab.ipynb").write_text("changed"),
        ):
            with pytest.raises(PermissionError):
                forbidden()

    as_user("second", look_around)


@pytest.mark.parametrize("setting", ["max_dir_size", "max_file_size"])
def test_a_lab_that_is_too_large_is_told_so_and_the_published_one_stays(course, setting):
    published = publish(course, "lab")
    (course.root / "release/lab/big.csv").write_bytes(bytes(4500))
    course.config.CourseDirectory[setting] = 2
    with pytest.raises(
        UserError, match=f"big.csv.*c.CourseDirectory.{setting} from 2 to at least 5"
    ) as refusal:
        publish(course, "lab")
    assert "c.Exchange.root" not in str(refusal.value)
    assert (published / "lab.ipynb").exists()
    course.config.CourseDirectory[setting] = 5
    assert (publish(course, "lab") / "big.csv").exists()
