"""Rosters, and who is who across files and labs."""

import csv

import pytest
from courses import plain_cells, write_master
from downloads import download, people, refusal, run, save, submitted, worth
from hypothesis import given
from hypothesis import strategies as st

from grader.gradebook.submitters import submitters
from grader.lms.roster import read_roster
from grader.util.errors import UserError

CLEAN = 'id,first_name,last_name,email\ns1,Zoë,Élève,s1@example.edu\ns2,Second,"Comma, Jr.",s2@example.edu\n'
EXPECTED = [("s1", "Zoë", "Élève", "s1@example.edu"), ("s2", "Second", "Comma, Jr.", "s2@example.edu")]


def read(tmp_path, content):
    path = tmp_path / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        (p.keys.get("roster"), p.first_name, p.last_name, p.keys.get("email")) for p in read_roster(path)[0]
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,,\n"),
        f"Class list, spring\n\n{CLEAN}Total: 2\n",
        CLEAN + CLEAN,
        "sep=;\nStudent ID;Surname;Given Name;E-Mail\n"
        "s1;Élève;Zoë;s1@example.edu\ns2;Comma, Jr.;Second;s2@example.edu",
        "ID, First, Last, Email\n s1 , Zoë, Élève\u00a0, s1@example.edu\n"
        's2, Second, "Comma, Jr.", s2@example.edu',
        "Name\tid\temail\nÉlève, Zoë\ts1\ts1@example.edu\nComma, Jr., Second\ts2\ts2@example.edu\n",
    ],
)
def test_as_spreadsheets_save_it(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("s1,A\ns2,B\n", "Begin it with a header"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00" * 9, "not CSV"),
        (CLEAN.replace('"', ""), "line 3: it has more cells"),
        (CLEAN.replace("Zoë", '"Zoë'), "line 2"),
        (CLEAN.replace("s2,", "s1,"), "line 3: s1 is also on line 2"),
        ("id,name\n1.23457E+11,A B\n", "rounded"),
        ("name\nName Same\nName Same\n", "line 3: a second Name Same"),
    ],
)
def test_unclear_rosters_are_refused(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_utf8_is_never_mistaken_for_another_encoding(tmp_path):
    assert read(tmp_path, CLEAN + "s3,葫哩椽悸,x,\n")[:2] == EXPECTED


NAME = st.text("aZé李,;\"'|=- ", min_size=1, max_size=8).map(lambda name: " ".join(f"x{name}".split()))


@given(st.lists(st.tuples(NAME, NAME), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_names_come_through(tmp_path_factory, names, delimiter):
    rows = [(f"s{number}", *name, None) for number, name in enumerate(names)]
    folder = tmp_path_factory.mktemp("roster")
    with open(folder / "written", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "first", "last", "email"), *rows])
    assert read(folder, (folder / "written").read_bytes()) == rows


def test_roster_adds_updates_and_shows_who_is_missing(plain):
    assert "Added (2)" in run(plain, "roster", save(plain, "roster.csv", CLEAN)).stdout
    plain.hand_in("s1", b"{}")
    said = run(plain, "roster", save(plain, "roster.csv", "id,email\nS1,new@example.edu\ns3,\n")).stdout
    assert "Details changed (1):\n  s1" in said and "Not in the file, and kept (1):\n  s2" in said
    assert "Missing from lab (2):\n  s2 (Second Comma, Jr.)\n  s3" in said
    assert people(plain)["s1"] == ("Zoë", "Élève", "new@example.edu", None)


def test_ids_are_safe_as_folder_names(plain):
    run(plain, "roster", save(plain, "roster.csv", "id\n../up\n=cmd\na+b\n*x\n.hidden\n"))
    assert len(people(plain)) == 5
    assert all(
        student.replace("-", "").isalnum() and student.startswith("student") for student in people(plain)
    )


@pytest.mark.parametrize(
    "name",
    [
        "elevezoe_77_1_lab.ipynb",
        "Zoe\u0308 Élève_5_assignsubmission_file/lab.ipynb",
        "ÉLÈVE Zoë_5_assignsubmission_file/lab.ipynb",
        "Lab_S1_attempt_2026-01-15-10-00-00_lab.ipynb",
    ],
)
def test_a_download_joins_the_roster(plain, name):
    run(plain, "roster", save(plain, "roster.csv", CLEAN))
    run(plain, "collect", "lab", download(plain, {name: "{}"}))
    assert submitters(plain.course, "lab") == ["s1"] and len(people(plain)) == 2


def test_ids_hold_across_labs_a_change_of_name_and_a_later_roster(plain):
    write_master(plain.folder, plain_cells(), lab="second")
    run(
        plain, "collect", "lab", download(plain, {"oldname_77_1_lab.ipynb": "{}", "commajrsecond_78_1_a": ""})
    )
    run(plain, "collect", "second", download(plain, {"newname_77_9_second.ipynb": "{}"}))
    assert submitters(plain.course, "second") == ["oldname-77"]
    run(plain, "roster", save(plain, "roster.csv", CLEAN))
    assert people(plain)["commajrsecond-78"] == ("Second", "Comma, Jr.", "s2@example.edu", "78")


NAMESAKES = "id,name,email\nsame1,Name Same,same1@example.edu\nsame2,Name Same,same2@example.edu\n"


def test_a_namesake_is_never_guessed_and_joins_up_later(plain):
    run(plain, "roster", save(plain, "roster.csv", NAMESAKES))
    archive = download(plain, {"Name Same_12_assignsubmission_file/lab.ipynb": "mine"})
    assert "same1 or same2" in run(plain, "collect", "lab", archive).stdout
    assert submitters(plain.course, "lab") == ["name-same-12"]
    sheet = save(
        plain, "w.csv", "Identifier,Full name,Email address\nParticipant 12,Name Same,same2@example.edu\n"
    )
    run(plain, "collect", "lab", archive, "--worksheet", sheet)
    run(plain, "collect", "lab", archive)
    assert submitters(plain.course, "lab") == ["same2"] and submitted(plain, "same2") == b"mine"
    assert sorted(people(plain)) == ["same1", "same2"]


def test_joining_keeps_the_id_that_has_grades(plain):
    run(plain, "roster", save(plain, "roster.csv", NAMESAKES))
    run(plain, "due", "lab", "2026-01-15 23:59 UTC")
    run(plain, "extend", "lab", "same2", "--days", 1)
    assert "could be same1" in refusal(plain, "extend", "lab", "Name Same", "--days", 1)
    run(plain, "collect", "lab", download(plain, {"samename_102_1_lab.ipynb": worth(plain, 7)}))
    plain.grade()
    run(plain, "roster", save(plain, "g.csv", 'Student,ID,SIS Login ID,Section\n"Same, Name",102,same2,A\n'))
    run(plain, "roster", save(plain, "roster.csv", NAMESAKES))
    assert {student: each.score for student, each in plain.standings().items()} == {
        "same1": None,
        "samename-102": 7,
    }
    assert people(plain)["samename-102"] == ("Name", "Same", "same2@example.edu", "102")
    assert "samename-102: until Fri 2026-01-16" in run(plain, "due", "lab").stdout


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("last name,first name\nSum,Given\nTotal,1\n", (None, "Given", "Sum", None)),
        ("id\nsum2\nTotal 1\n", ("sum2", "", "", None)),
    ],
)
def test_a_student_is_not_taken_for_a_total(tmp_path, content, expected):
    assert read(tmp_path, content) == [expected]
