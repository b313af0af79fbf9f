"""`nbgrader export`, in its usual columns, with no score where it would write an undeserved 0."""

import csv
from collections.abc import Iterator
from typing import Any

from nbgrader import api
from nbgrader.plugins import CsvExportPlugin

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.gradebook.database import reading
from grader.gradebook.status import Standing, standings
from grader.gradebook.submitters import submitters
from grader.gradebook.sync import sync_nbgrader
from grader.gradebook.works import read_works
from grader.jupyter.routes import course_of
from grader.model.verdicts import Status
from grader.util.errors import UserError

_ABOUT = ("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email")
_SCORES = ("raw_score", "late_submission_penalty", "score")
_NOTHING_HANDED_IN = dict.fromkeys(_SCORES, 0.0)

Row = dict[str, Any]


class Export(CsvExportPlugin):
    def export(self, gradebook: api.Gradebook) -> None:
        app: Any = self.parent
        chosen = list(map(str, self.assignment))
        try:
            _, course = course_of(app)
            names = [each.name for each in gradebook.assignments if not chosen or each.name in chosen]
            rows = [row for name in names for row in self._rows(course, gradebook, name)]
        except UserError as error:
            self.log.error("%s", error)
            raise SystemExit(1) from None
        path = self.to or "grades.csv"
        self.log.info("Exporting grades to %s", path)
        with open(path, "w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, [*_ABOUT, *_SCORES, "max_score"], lineterminator="\n")
            table.writeheader()
            table.writerows(rows)
        if empty := sum("score" not in row for row in rows):
            self.log.warning("%d of %d rows have no score. `grader status LAB` says why.", empty, len(rows))

    def _rows(self, course: Course, gradebook: api.Gradebook, name: str) -> Iterator[Row]:
        gradebook.db.commit()  # so that it holds no lock, and reads what is copied next
        sync_nbgrader(course, name)
        with reading(course) as connection:
            graded = {student for student, work in read_works(connection, name).items() if work.inputs}
        lab = load_lab(course, name) if graded and name in course.labs() else None
        ours = {each.student: each for each in standings(course, lab, graded)} if lab else {}
        handed_in = graded.union(submitters(course, name))
        assignment = gradebook.find_assignment(name)
        submissions = {each.student_id: each for each in assignment.submissions}
        people = {each.id: each for each in gradebook.students}
        chosen = list(map(str, self.student))
        for student in [*people, *sorted(handed_in - people.keys())]:
            if chosen and student not in chosen:
                continue
            submission, person = submissions.get(student), people.get(student)
            row = {"assignment": name, "duedate": assignment.duedate, "student_id": student}
            row |= {field: getattr(person, field, None) for field in ("last_name", "first_name", "email")}
            row |= {"timestamp": submission and submission.timestamp, "max_score": assignment.max_score}
            if student in ours:
                yield row | _our_scores(ours[student])
            elif submission:  # nbgrader graded it, or its master is gone
                yield row | _stored_scores(submission)
            else:
                yield row | ({} if student in handed_in else _NOTHING_HANDED_IN)


def _our_scores(standing: Standing) -> Row:
    score = standing.without_scores_in_doubt().score
    if score is None:
        return _NOTHING_HANDED_IN if standing.status is Status.MISSING else {}
    scores = _scores(round(score + standing.penalty, 9), standing.penalty, score)
    return scores | {"max_score": float(standing.max_score)}


def _stored_scores(submission: api.SubmittedAssignment) -> Row:
    raw, penalty = submission.score, submission.late_submission_penalty
    return {} if submission.needs_manual_grade else _scores(raw, penalty, raw - penalty)


def _scores(raw: float, penalty: float, score: float) -> Row:
    return dict(zip(_SCORES, map(float, (raw, penalty, max(0, score))), strict=True))
