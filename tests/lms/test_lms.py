"""From each LMS's download, through grading, to the upload sheet."""

import re
import zipfile
from datetime import datetime

import pytest
from courses import Paper, configure, plain_cells, prose, write_master
from downloads import (
    DUE,
    POLICY,
    download,
    earlier,
    people,
    refusal,
    run,
    save,
    scores,
    snapshot,
    submitted,
    table,
    worth,
)

from grader.course.timestamps import read_timestamp
from grader.gradebook.database import open_gradebook

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (40),Lab 1: Arithmetic (41),Current Score
    Points Possible,,,,,5.00,7.00,(read only)
"Élève, Zoë",101,0071,zeleve,A,4.00,,80.00
"Same, Name",102,0072,same1,A,EX,,
"Same, Name",103,0073,same2,B,3.50,,70.00
"Comma, Jr., Second",104,0074,comma,B,,1.00,
"Absent, Always",105,0075,absent,B,,,
"Student, Test",999,,abc123,A,,,
"""
MOODLE = """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 11","Zoë Élève",zeleve@example.edu,"Submitted for grading",,7.00,Yes,\
"Thursday, 15 January 2026, 9:05 PM",-,
"Participant 12","Name Same",same1@example.edu,"Submitted for grading",,7.00,Yes,\
"Thursday, 15 January 2026, 11:59 PM",-,
"Participant 13","Name Same",same2@example.edu,"Submitted for grading - 1 day late",,7.00,Yes,\
"Saturday, 17 January 2026, 1:00 AM",-,"Good, thanks"
"Participant 14","Second Comma, Jr.",comma@example.edu,"Submitted for grading",,7.00,Yes,\
"Thursday, 15 January 2026, 1:00 PM",-,
"Participant 15","Always Absent",absent@example.edu,"No submission",,7.00,Yes,-,-,
"""


@pytest.fixture
def room(plain):
    configure(plain.folder, *POLICY)
    run(plain, "due", "lab", DUE)
    return plain


def time_of(room, student):
    return read_timestamp(room.folder / "submitted" / student / "lab" / "timestamp.txt")


def collect_twice(room, *arguments):
    done = run(room, "collect", "lab", *arguments)
    before = snapshot(room)
    assert "new" not in run(room, "collect", "lab", *arguments).stdout.splitlines()[0]
    assert snapshot(room) == before
    return done.stdout


def filled(sheet, column, values):
    rows = table(sheet.lstrip("\ufeff"))
    for line, value in values.items():
        rows[line][column] = value
    return rows


def feedback_archive(room):
    """Each name in the archive, with the total on its page."""
    run(room, "feedback", "lab", "--archive", "back.zip")
    with zipfile.ZipFile(room.folder / "back.zip") as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    return {name: re.search(r'id="total">\s*<b>(.*?)<', page)[1] for name, page in pages.items()}


def test_canvas_from_download_to_upload(room):
    sheet = save(room, "gradebook.csv", CANVAS)
    run(room, "roster", sheet)
    files = {
        "élèvezoë_101_5001_lab.ipynb": worth(room, 1),
        "samename_102_5002_lab (1).ipynb": worth(room, 3),
        "samename_LATE_103_5003_lab.ipynb": worth(room, 5),
        "commajrsecond_104_5004_my_lab_2_final.ipynb": worth(room, 6),
        "notes.txt": "stray",
    }
    first = download(room, files, "first")
    said = collect_twice(room, first)
    assert "from Canvas: 4 new" in said and "notes.txt" in said and "Missing (1):\n  absent" in said
    del files["élèvezoë_101_5001_lab.ipynb"]
    files["élèvezoë_101_5009_lab-1.ipynb"] = worth(room, 7)
    assert "1 resubmitted, 3 unchanged" in collect_twice(room, download(room, files, "second", unzipped=True))
    run(room, "collect", "lab", first)
    assert (submitted(room, "zeleve"), earlier(room, "zeleve")) == (worth(room, 7), [worth(room, 1)])
    assert people(room)["zeleve"] == ("Zoë", "Élève", None, "101")

    room.grade()
    done = run(room, "export", "lab", "--canvas", sheet)
    assert table(done.stdout) == filled(CANVAS, 6, {2: "7", 3: "3", 5: "6"})
    assert "line 5, same2 (Name Same): needs review: Canvas marked this late" in done.stderr
    assert "line 7, absent (Always Absent): missing" in done.stderr

    run(room, "late", "lab", "same2", "--days", 2)
    run(room, "collect", "lab", first)
    done = run(room, "export", "lab", "--canvas", sheet)
    assert table(done.stdout) == filled(CANVAS, 6, {2: "7", 3: "3", 4: "4", 5: "6"})
    assert feedback_archive(room) == {
        "élèvezoë_101_5009_lab.html": "7",
        "samename_102_5002_lab.html": "3",
        "samename_LATE_103_5003_lab.html": "4",
        "commajrsecond_104_5004_lab.html": "6",
    }


def moodle_files(room):
    return {
        "Zoë Élève_11_assignsubmission_file/lab.ipynb": worth(room, 1),
        "Name Same_12_assignsubmission_file_/lab.ipynb": worth(room, 3),
        "Name Same_13_assignsubmission_file_lab.ipynb": worth(room, 5),
        "Second Comma, Jr._14_assignsubmission_file/work/lab.ipynb": worth(room, 6),
    }


def test_moodle_from_download_to_upload(room):
    sheet, files = save(room, "worksheet.csv", MOODLE), moodle_files(room)
    old_sheet = save(room, "old.csv", MOODLE.replace("9:05 PM", "8:00 AM"))
    assert "from Moodle: 4 new" in collect_twice(room, download(room, files), "--worksheet", old_sheet)
    files["Zoë Élève_11_assignsubmission_file/lab.ipynb"] = worth(room, 7)
    assert "1 resubmitted" in collect_twice(room, download(room, files), "--worksheet", sheet)
    assert earlier(room, "zeleve") == [worth(room, 1)]
    assert time_of(room, "zeleve") == datetime(2026, 1, 16, 2, 5)
    assert people(room)["zeleve"] == ("Zoë", "Élève", "zeleve@example.edu", None)
    room.grade()
    done = run(room, "export", "lab", "--moodle", sheet)
    assert table(done.stdout) == filled(MOODLE, 4, {1: "7", 2: "3", 3: "4", 4: "6"})
    assert "Always Absent" in done.stderr
    totals = {"Zoë Élève_11": "7", "Name Same_12": "3", "Name Same_13": "4", "Second Comma, Jr._14": "6"}
    assert feedback_archive(room) == {
        f"{owner}_assignsubmission_file_/lab.html": total for owner, total in totals.items()
    }


def test_moodle_work_without_times_waits_for_the_worksheet(room):
    sheet, archive = save(room, "worksheet.csv", MOODLE), download(room, moodle_files(room))
    assert "--worksheet" in collect_twice(room, archive)
    room.grade()
    assert table(run(room, "export", "lab", "--moodle", sheet).stdout) == filled(MOODLE, 4, {})
    assert "4 with a changed time" in run(room, "collect", "lab", archive, "--worksheet", sheet).stdout
    run(room, "collect", "lab", archive)
    done = run(room, "export", "lab", "--moodle", sheet)
    assert table(done.stdout) == filled(MOODLE, 4, {1: "1", 2: "3", 3: "4", 4: "6"})


def test_a_localised_moodle_worksheet_is_filled_by_position(plain):
    run(plain, "collect", "lab", download(plain, moodle_files(plain)))
    plain.grade()
    sheet = (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)\n"
        'Teilnehmer/in13,Name Same,same2@example.edu,Abgegeben,,"7,00",-\n'
        'Teilnehmer/in12,Name Same,same1@example.edu,Abgegeben,,"7,00",-\n'
    )
    done = run(plain, "export", "lab", "--moodle", save(plain, "bewertung.csv", sheet))
    assert table(done.stdout) == filled(sheet, 4, {1: "5", 2: "3"})
    assert "(Zoë Élève): handed work in, but no row" in done.stderr


def test_another_assignments_worksheet_or_a_groups_number_gets_no_score(plain):
    files = moodle_files(plain) | {"Group Blue_15_assignsubmission_file/lab.ipynb": worth(plain, 7)}
    archive, sheet = download(plain, files), save(plain, "worksheet.csv", MOODLE)
    run(plain, "collect", "lab", archive, "--worksheet", sheet, "--timezone", "UTC")
    plain.grade()
    assert table(run(plain, "export", "lab", "--moodle", sheet).stdout)[5][4] == ""
    other = MOODLE.replace("Participant 1", "Participant 2")
    done = run(plain, "export", "lab", "--moodle", save(plain, "other.csv", other))
    assert table(done.stdout) == filled(other, 4, {})
    assert "lists nobody" in refusal(
        plain, "collect", "lab", archive, "--worksheet", save(plain, "o.csv", other)
    )


def test_the_right_moodle_download_puts_a_wrong_one_right(room):
    wrong = {re.sub(r"_1(\d_)", r"_2\1", name): "another lab" for name in moodle_files(room)}
    other = save(room, "other.csv", MOODLE.replace("Participant 1", "Participant 2"))
    run(room, "collect", "lab", download(room, wrong), "--worksheet", other)
    sheet = save(room, "worksheet.csv", MOODLE)
    run(room, "collect", "lab", download(room, moodle_files(room)), "--worksheet", sheet, "--replace")
    assert set(room.grade()) == {"zeleve", "same1", "same2", "comma"}
    done = run(room, "export", "lab", "--moodle", sheet)
    assert table(done.stdout) == filled(MOODLE, 4, {1: "1", 2: "3", 3: "4", 4: "6"})


def blackboard_files(room):
    files = {}
    for login, name, moment, points in [
        ("z_eleve", "Zoë Élève", datetime(2026, 1, 14, 10), 1),
        ("z_eleve", "Zoë Élève", datetime(2026, 1, 15, 23, 58, 30), 7),
        ("same1", "Name Same", datetime(2026, 1, 15, 12), 3),
        ("same2", "Name Same", datetime(2026, 1, 15, 12), 2),
        ("same2", "Name Same", datetime(2026, 1, 17, 1), 5),
        ("comma", "Second Comma, Jr.", datetime(2026, 1, 15, 12), 6),
    ]:
        stem = f"Lab_1_2026, part A_{login}_attempt_{moment:%Y-%m-%d-%H-%M-%S}"
        files[f"{stem}_lab.ipynb"] = worth(room, points)
        files[f"{stem}.txt"] = (
            f"Name: {name} ({login})\r\nAssignment: Lab_1_2026, part A\r\n"
            f"Date Submitted: {moment:%A, %B %d, %Y %I:%M:%S %p} EST\r\nCurrent Grade: Needs Grading\r\n"
        )
    return files


def test_blackboard_download(room):
    files = blackboard_files(room)
    assert "from Blackboard: 4 new" in collect_twice(room, download(room, files))
    assert people(room)["z_eleve"][:2] == ("Zoë", "Élève")
    assert time_of(room, "z_eleve") == datetime(2026, 1, 16, 4, 58, 30)
    assert earlier(room, "z_eleve") == [worth(room, 1)]
    room.grade()
    expected = {"z_eleve": "7", "same1": "3", "same2": "4", "comma": "6"}
    assert scores(room) == {student: ("graded", score) for student, score in expected.items()}
    regraded = {
        name: text.replace("Needs Grading", "7") if ".txt" in name else text for name, text in files.items()
    }
    assert "4 unchanged" in run(room, "collect", "lab", download(room, regraded)).stdout
    run(room, "collect", "lab", download(room, files), "--before-due")
    assert submitted(room, "same2") == worth(room, 2)
    assert scores(room)["same2"] == ("needs review", "")


def test_blackboard_times_are_not_guessed_without_a_zone(plain):
    files = {name: content for name, content in blackboard_files(plain).items() if ".txt" not in name}
    assert "--timezone" in run(plain, "collect", "lab", download(plain, files)).stdout
    assert (time_of(plain, "z_eleve"), submitted(plain, "z_eleve")) == (None, worth(plain, 7))
    run(plain, "collect", "lab", download(plain, files), "--timezone", "Europe/Paris")
    assert time_of(plain, "z_eleve") == datetime(2026, 1, 15, 22, 58, 30)


def gradescope_files(room, records):
    files, metadata = {}, "---\n"
    for number, created, points, submitters in records:
        files[f"assignment_9_export/submission_{number}/lab.ipynb"] = worth(room, points)
        metadata += f"submission_{number}:\n  :submitters:\n"
        for name, sid, login in submitters:
            metadata += f"  - :name: {name}\n    :sid: {sid}\n    :email: {login}@example.edu\n"
        metadata += f"  :created_at: {created}\n  :score: 0.0\n"
    return files | {"assignment_9_export/submission_metadata.yml": metadata}


def test_gradescope_download(room):
    group = [("Second Comma, Jr.", "", "comma"), ("Group Mate", "'0075'", "mate")]
    records = [
        (1, "2026-01-14 10:00:00.000000000 -08:00", 1, [("!binary Wm/DqyDDiWzDqHZl", "0071", "zeleve")]),
        (2, "2026-01-15 20:58:00.123456000 -08:00", 3, [("Name Same", "'0072'", "same1")]),
        (
            3,
            "!ruby/object:Time {utc: 2026-01-17 06:00:00.000000000 Z}",
            5,
            [("Name Same", "'0073'", "same2")],
        ),
        (4, "2026-01-15 12:00:00 Z", 6, group),
    ]
    files = gradescope_files(room, records) | {"assignment_9_export/submission_77/lab.ipynb": "{}"}
    said = collect_twice(room, download(room, files))
    assert "from Gradescope: 5 new" in said and "submission_77/lab.ipynb" in said
    records[0] = (8, "2026-01-15 10:00:00 -08:00", 7, records[0][3])
    assert "1 resubmitted" in collect_twice(room, download(room, gradescope_files(room, records)))
    assert people(room)["0071"] == ("Zoë", "Élève", "zeleve@example.edu", None)
    assert earlier(room, "0071") == [worth(room, 1)]
    room.grade()
    expected = {"0071": "7", "0072": "3", "0073": "4", "comma": "6", "0075": "6"}
    assert scores(room) == {student: ("graded", score) for student, score in expected.items()}


def test_a_canvas_late_mark_is_reported_where_there_is_no_policy(plain):
    run(plain, "collect", "lab", download(plain, {"samename_LATE_103_5003_lab.ipynb": worth(plain, 7)}))
    plain.grade()
    done = run(plain, "export", "lab", "--canvas", save(plain, "gradebook.csv", CANVAS))
    assert table(done.stdout)[4][6] == "7" and "Canvas marked this late" in done.stderr


def test_settled_lateness_lapses_with_a_resubmission(room):
    run(room, "collect", "lab", download(room, {"a_LATE_1_10_lab.ipynb": worth(room, 3)}))
    run(room, "late", "lab", "--rest", "--on-time")
    assert room.grade()["a-1"].finished
    run(room, "collect", "lab", download(room, {"a_LATE_1_11_lab.ipynb": worth(room, 7)}))
    assert not room.grade()["a-1"].finished
    run(room, "late", "lab", "1", "--at", "2026-01-16 09:30")
    assert scores(room) == {"a-1": ("graded", "6.3")}


def test_only_finished_scores_reach_a_sheet(plain):
    write_master(plain.folder, [*plain_cells(), prose("essay", 3)])
    files = {f"x_{user}_1_lab.ipynb": worth(plain, 7) for user in (101, 102, 103, 104)}
    run(plain, "collect", "lab", download(plain, files | {"x_105_1_lab.ipynb": "%PDF-1.4"}))
    plain.grade()
    with open_gradebook(plain.course) as gradebook:
        for student, mark in {"x-101": 2.5, "x-102": 3, "x-103": 30}.items():
            grade = gradebook.find_grade("essay", "lab", "lab", student)
            grade.manual_score, grade.needs_manual_grade = mark, False
        gradebook.db.commit()
    text = CANVAS.replace("5.00,7.00", "5.00,100.00").replace("EX,,", ",EX,")
    sheet = save(plain, "gradebook.csv", text)
    assert "out of 100, but lab is out of 10" in refusal(plain, "export", "lab", "--canvas", sheet)
    done = run(plain, "export", "lab", "--canvas", sheet, "--scale")
    assert table(done.stdout) == filled(text, 6, {2: "95"})
    for reason in (
        "excused",
        "the mark 30 is outside",
        "needs marking. The sheet's '1.00' stays",
        "unreadable",
    ):
        assert reason in done.stderr
    done = run(plain, "export", "lab", "--canvas", sheet, "--no-scale", "--column", "quiz")
    assert table(done.stdout) == filled(text, 5, {2: "9.5", 3: "10"})
    assert "'Quiz (40)'" in refusal(plain, "export", "lab", "--canvas", sheet, "--column", "Exam")
    assert "not like 'Participant 12'" in refusal(plain, "export", "lab", "--moodle", sheet)
    assert "Student and ID" in refusal(plain, "export", "lab", "--canvas", save(plain, "m.csv", MOODLE))


def test_practice_students_never_reach_a_sheet(plain):
    run(plain, "simulate", "lab", "--students", 1)
    assert plain.grade()["practice-001"].score == 7
    text = "Student,ID,SIS Login ID,Section,lab (1)\npractice-001,1,practice-001,A,\n"
    assert table(run(plain, "export", "lab", "--canvas", save(plain, "g.csv", text)).stdout) == table(text)


def test_plain_export(plain):
    write_master(plain.folder, plain_cells()[:5], notebook="more")
    for student in ("=1+1", "a,b"):
        plain.hand_in(student, worth(plain, 5))
        plain.hand_in(student, Paper(plain.lab, "more"), "more.ipynb")
    run(plain, "roster", save(plain, "roster.csv", "id\nabsent\n"))
    plain.grade()
    header, *rows = table(run(plain, "export", "lab").stdout)
    cells = ["lab/square_check", "mean_check", "hypotenuse_check", "more/square_check"]
    assert header == ["student", "status", "score", "max_score", *cells]
    assert [[row[0], *row[3:7]] for row in rows[:2]] == [
        [name, "8", "1", "0", "4"] for name in ("'=1+1", "a,b")
    ]
    assert rows[2] == ["absent", "missing", "", "8", "", "", "", ""]


def test_canvas_copies_of_numbered_notebooks_stay_apart(plain):
    write_master(plain.folder, plain_cells(), notebook="lab-2")
    files = {"a_1_10_lab-1.ipynb": "first", "a_1_11_lab-2-1.ipynb": "second"}
    run(plain, "collect", "lab", download(plain, files))
    assert (submitted(plain, "a-1"), submitted(plain, "a-1", "lab-2.ipynb")) == (b"first", b"second")


def test_before_due_keeps_the_time_of_work_that_is_handed_in_again_late(room):
    run(room, "collect", "lab", download(room, {"a_1_10_lab.ipynb": worth(room, 7)}))
    again = download(room, {"a_LATE_1_11_lab-1.ipynb": worth(room, 7)})
    assert "Late" not in run(room, "collect", "lab", again, "--before-due").stdout
    assert "Canvas marked this late" in run(room, "collect", "lab", again).stdout
