"""Store a course that uses all of the gradebook, with what each command then prints.

Run it with the Python of a released grader, whose own tests/ must be on PYTHONPATH:

    PYTHONPATH=RELEASE/tests RELEASE/.venv/bin/python freeze.py format-N.zip
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from courses import Classroom, Paper, configure, plain_cells, prose, run_grader, text, write_master
from downloads import DUE, POLICY, download, run, save
from nbgrader.api import Gradebook

COMMANDS = ["export lab", "status lab", "history lab", "late lab", "due lab", "export next", "roster"]


def cells(*questions):
    return [*plain_cells(), *(cell for name in questions for cell in (text(f"On {name}."), prose(name, 3)))]


def hand_in(room):
    def paper(why="Because."):
        return Paper(room.lab).write("why", why).write("aside", "By the way.")

    def dated(student, work, time="2026-01-15 12:00:00 UTC"):
        room.hand_in(student, work)
        room.hand_in(student, time.encode(), "timestamp.txt")

    for student in ("marked", "unmarked", "changed", "flagged", "over", "junk", "versions"):
        dated(student, paper())
    for student in ("late", "extended", "until", "by-nbgrader", "excused"):
        dated(student, paper(), "2026-01-18 12:00:00 UTC")
    for student in ("unclear", "unclear-accepted"):
        dated(student, paper(), "last Tuesday")
    for student in ("package", "package-accepted"):
        dated(student, paper().write("hypotenuse", "from their_own import hypotenuse"))
    repaired = paper().write("mean", "def mean(values): return input()").add("%pip install x", after="setup")
    repaired.remove("square_check")
    dated("repaired", repaired)
    dated("broken", b"{")
    room.hand_in("junk", b"thumbnails", "Thumbs.db")
    room.hand_in("versions", paper("An earlier try."), "lab (1).ipynb")
    canvas = {f"upload_LATE_{number}_{number}0_lab.ipynb": paper().content() for number in (1, 2, 3)}
    run(room, "collect", "lab", download(room, canvas | {"other_4_40_lab.ipynb": paper().content()}))
    return paper


def mark(room):
    with Gradebook(f"sqlite:///{room.folder}/gradebook.db") as gradebook:
        for submission in gradebook.assignment_submissions("lab"):
            student = submission.student_id
            for question, score in (("why", 20 if student == "over" else 2.5), ("aside", 1)):
                if student != "unmarked":
                    grade = gradebook.find_grade(question, "lab", "lab", student)
                    grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_grade("mean_check", "lab", "lab", "marked").extra_credit = 0.5
        for question in ("why", "aside", "mean"):
            gradebook.find_comment(question, "lab", "lab", "marked").manual_comment = f"On {question}: é $x$."
        gradebook.find_submission_notebook("lab", "lab", "flagged").flagged = True
        gradebook.db.commit()
        gradebook.grant_extension("lab", "by-nbgrader", days=2)


def main(target):
    room = Classroom(Path(tempfile.mkdtemp(), "course"))
    write_master(room.folder, cells("aside", "why"))
    write_master(room.folder, plain_cells(), lab="next")
    configure(room.folder, *POLICY)
    roster = "id,canvas id,sid\non-time,1,901\ntwo-days,2,902\nunsettled,3,903\nabsent,5,905\n"
    run(room, "roster", save(room, "roster.csv", roster))
    run(room, "due", "lab", DUE)
    run(room, "simulate", "lab", "--students", 2)
    run(room, "simulate", "next", "--students", 3)
    run(room, "grade", "lab")
    run(room, "grade", "next")
    paper = hand_in(room)
    run_grader(room.folder, "grade", "lab")
    mark(room)
    run(room, "extend", "lab", "extended", "--days", 1)
    run(room, "extend", "lab", "until", "--until", "2026-01-20 12:00")
    run(room, "extend", "lab", "absent", "--days", 9)
    run(room, "late", "lab", "on-time", "excused", "--on-time")
    run(room, "late", "lab", "two-days", "--days", 2)
    room.hand_in("changed", paper("On second thoughts, no."))
    write_master(room.folder, cells("why"))
    run_grader(room.folder, "grade", "lab")
    run(room, "accept", "lab", "package-accepted", "unclear-accepted")
    printed = {each: run(room, *each.split()).stdout.replace(str(room.folder), "COURSE") for each in COMMANDS}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(room.folder.rglob("*")):
            if path.is_file() and ".grader" not in path.parts:
                archive.write(path, path.relative_to(room.folder.parent))
        archive.write(room.folder.parent / "download.zip", "canvas.zip")
        archive.writestr("printed.json", json.dumps(printed))


if __name__ == "__main__":
    main(sys.argv[1])
