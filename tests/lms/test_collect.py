"""Collecting from the exchange, from hostile archives, and through faults."""

import os
import pwd
import shutil
from datetime import UTC, datetime

import pytest
from courses import configure
from downloads import download, earlier, people, refusal, run, save, snapshot, submitted
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeSubmit

from grader.course.locks import lab_lock
from grader.course.timestamps import read_timestamp
from grader.exchange import publish
from grader.gradebook.submitters import submitters
from grader.lms import filing, sources
from grader.lms.downloads import Context
from grader.util.errors import UserError


@pytest.fixture
def inbound(plain):
    root = plain.folder.parent / "exchange"
    configure(plain.folder, 'c.CourseDirectory.course_id = "course"', f"c.Exchange.root = {str(root)!r}")
    shutil.copytree(plain.folder / "source", plain.folder / "release")
    publish(plain.course, "lab")
    return root / "course" / "inbound"


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def drop(inbound, student, time, content, lab="lab"):
    folder = inbound / f"{student}+{lab}+{time}+AbCdEfGh-_12"
    folder.mkdir()
    (folder / "lab.ipynb").write_text(content)
    return folder


def test_what_nbgrader_submits_is_collected(plain, inbound):
    configure(plain.folder, 'c.Exchange.timezone = "Asia/Dubai"')  # whose times end in +04
    home, config = plain.folder.parent / "home", plain.course.config
    start = now()
    for content in ("first", "second"):
        save(plain, "home/lab/lab.ipynb", content)
        directory = CourseDirectory(config=config, assignment_id="lab", student_id="s1")
        options = {"assignment_dir": str(home), "cache": str(home / "cache"), "config": config}
        ExchangeSubmit(directory, Authenticator(), **options).start()
    assert "from the exchange: 1 new" in run(plain, "collect", "lab").stdout
    assert (submitted(plain, "s1"), earlier(plain, "s1")) == (b"second", [b"first"])
    assert start < read_timestamp(plain.folder / "submitted/s1/lab/timestamp.txt") < now()
    assert submitted(plain, "s1", "submission_secret.txt")
    before = snapshot(plain)
    run(plain, "collect", "lab")
    assert snapshot(plain) == before


def test_links_in_the_exchange_are_listed_and_not_followed(plain, inbound):
    folder = drop(inbound, "s1", "2026-01-15 10:00:00.000000 UTC", "mine")
    (folder / "master.ipynb").symlink_to(plain.folder / "source/lab/lab.ipynb")
    (folder / "source").symlink_to(plain.folder / "source")
    os.mkfifo(folder / "pipe")
    (inbound / "s2+lab+2026-01-15 10:00:00.000000 UTC+AbCdEfGh-_12").symlink_to(plain.folder / "source/lab")
    drop(inbound, "s3", "yesterday", "undated")
    drop(inbound, "s4", "2026-01-15 10:00:00.000000 UTC", "other", lab="other")
    drop(inbound, "..", "2026-01-15 10:00:00.000000 UTC", "upward")
    assert "Files not placed (5)" in run(plain, "collect", "lab").stdout
    found = {str(path.relative_to(plain.folder)) for path in plain.folder.glob("submitted/**/*.ipynb")}
    assert found == {"submitted/s1/lab/lab.ipynb", "submitted/student/lab/lab.ipynb"}


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make a folder for another user")
def test_work_in_another_accounts_name_is_not_placed(plain, inbound):
    os.chown(drop(inbound, "root", "2026-01-15 10:00:00 UTC", "forged"), pwd.getpwnam("nobody").pw_uid, -1)
    assert "in the name of root" in run(plain, "collect", "lab").stdout
    assert submitters(plain.course, "lab") == []


def test_before_due_respects_extensions(plain, inbound):
    run(plain, "due", "lab", "2026-01-15 23:59 UTC")
    run(plain, "extend", "lab", "s2", "--days", 1, "--new")
    for student in ("s1", "s2"):
        for day in (15, 16, 17):
            drop(inbound, student, f"2026-01-{day} 10:00:00.000000 UTC", str(day))
    run(plain, "collect", "lab")
    assert submitted(plain, "s1") == b"17"
    run(plain, "collect", "lab", "--before-due")
    assert (submitted(plain, "s1"), submitted(plain, "s2")) == (b"15", b"16")
    assert set(earlier(plain, "s1")) >= {b"16", b"17"}


def test_an_archive_cannot_write_outside_or_forge_a_time(plain):
    folder = "A B_1_assignsubmission_file"
    bad = ["../../out.ipynb", f"{folder}/../../out.ipynb", str(plain.folder.parent / "out.ipynb")]
    bad += [
        f"{folder}/timestamp.txt",
        f"{folder}/.collected.json",
        f"{folder}/data",
        "C D_2_assignsubmission_file_..",
    ]
    files = dict.fromkeys(
        [*bad, f"{folder}/lab.ipynb", f"{folder}/data/x\x1b[2J.csv", "\x1b[2Jstray"], "2020-01-01 00:00"
    )
    said = run(plain, "collect", "lab", download(plain, files)).stdout
    assert f"Files not placed ({len(bad) + 1})" in said and "\x1b" not in said
    assert not list(plain.folder.parent.rglob("out.ipynb")) + list(plain.folder.rglob("timestamp.txt"))


def test_size_limits(plain, monkeypatch):
    archive = download(plain, {"a_1_1_lab.ipynb": "small", "b_2_2_lab.ipynb": "x" * 300_000})
    with monkeypatch.context() as patch:
        patch.setattr(sources, "FREE_EXPANSION_BYTES", 0)
        assert "over the limit" in refusal(plain, "collect", "lab", archive)
    assert not (plain.folder / "submitted").exists()
    monkeypatch.setattr(filing, "MAX_ATTEMPT_BYTES", 1000)
    assert "b_2_2_lab.ipynb: b: the attempt" in run(plain, "collect", "lab", archive).stdout
    assert submitters(plain.course, "lab") == ["a-1"]


def test_one_students_trouble_does_not_stop_the_class(plain):
    run(plain, "collect", "lab", download(plain, {"a_1_1_lab.ipynb": "first"}))
    (plain.folder / "submitted/a-1/lab/.collected.json").write_text('{"format": 99}')
    said = run(
        plain, "collect", "lab", download(plain, {"a_1_2_lab.ipynb": "x", "b_2_3_lab.ipynb": "y"})
    ).stdout
    assert "The work of a-1" in said and (submitted(plain, "a-1"), submitted(plain, "b-2")) == (
        b"first",
        b"y",
    )


def test_what_is_not_a_download_is_refused(plain):
    assert "not a Canvas" in refusal(plain, "collect", "lab", download(plain, {"lab.ipynb": "{}"}))
    assert "not a whole zip" in refusal(plain, "collect", "lab", save(plain, "cut.zip", b"PK\x03\x04"))
    assert "no such file" in refusal(plain, "collect", "lab", "nowhere.zip")
    assert "course_id" in refusal(plain, "collect", "lab")
    assert people(plain) == {}


def test_a_repair_survives_and_is_kept_when_replaced(plain):
    first = download(plain, {"a_1_1_lab.ipynb": "broken"}, "first")
    run(plain, "collect", "lab", first)
    plain.hand_in("a-1", b"repaired")
    run(plain, "collect", "lab", first)
    assert submitted(plain, "a-1") == b"repaired"
    run(plain, "collect", "lab", download(plain, {"a_1_2_lab.ipynb": "second"}))
    run(plain, "collect", "lab", download(plain, {"a_1_3_lab.pdf": "no notebook"}))
    assert (submitted(plain, "a-1"), earlier(plain, "a-1")) == (b"second", [b"repaired"])
    run(plain, "collect", "lab", first, "--replace")
    assert submitted(plain, "a-1") == b"broken"


def test_collecting_does_not_overlap_with_grading(plain):
    with lab_lock(plain.course, "lab"):
        assert "locked by" in refusal(plain, "collect", "lab", download(plain, {"a_1_1_lab.ipynb": "{}"}))


@pytest.mark.parametrize("moves", range(4))
def test_a_rerun_finishes_after_a_crash(plain, monkeypatch, moves):
    run(plain, "collect", "lab", download(plain, {f"a_{n}_1_lab.ipynb": "old" for n in (1, 2)}))
    archive = download(plain, {f"a_{n}_2_lab.ipynb": "new" for n in (1, 2)})
    move, left = shutil.move, iter(range(moves))

    def failing(*paths):
        if next(left, None) is None:
            raise OSError("No space left on device")
        move(*paths)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(shutil, "move", failing)
        run(plain, "collect", "lab", archive)
    run(plain, "collect", "lab", archive)
    assert [(submitted(plain, s), earlier(plain, s)) for s in ("a-1", "a-2")] == [(b"new", [b"old"])] * 2


PIECES = ["a", "é", "_", "_1", "_2_", "LATE", "/", "..", ".txt", ".ipynb", "_assignsubmission_file"]
PIECES += ["_attempt_2026-01-15-10-00-00", "_attempt_2026-99-15-10-00-00", "anon_", " ", ","]


@settings(max_examples=300)
@given(
    st.sets(
        st.lists(st.sampled_from(PIECES), max_size=7).map(lambda p: "".join(["a", *p]).rstrip("/")),
        max_size=5,
    )
)
def test_every_file_is_placed_or_listed(plain, names):
    try:
        with sources.open_download(
            download(plain, dict.fromkeys(names, "x")), Context("lab", frozenset())
        ) as found:
            placed = [name for attempt in found.attempts for name in [*attempt.files, *attempt.cover]]
    except UserError as error:
        assert "download" in str(error)
        return
    assert len(placed) + len(found.unplaced) == len(names)
    assert not any(name.is_absolute() or ".." in name.parts for name in placed)
