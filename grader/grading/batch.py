"""Grade whatever is stale in a lab, and store each result as it arrives."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import create_engine

from grader.course.locks import lab_lock
from grader.course.master import load_lab
from grader.course.receipts import TIMESTAMP_FILE
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine, Options
from grader.gradebook.database import open_gradebook, reporting_errors, sync_lab
from grader.gradebook.penalties import handed_in, refresh_penalties
from grader.gradebook.schema import Record, read_records
from grader.gradebook.writer import Change, Scores, ScoreWriter, automatic_scores, changes, stored_scores
from grader.grading.folders import GradedFolder
from grader.grading.staleness import ONLY_THE_MASTER, Basis, current_bases, why_stale
from grader.model.lab import Lab
from grader.model.notes import Note, NoteKind
from grader.model.results import Result
from grader.submissions.gathering import gather
from grader.submissions.matching import Match
from grader.submissions.notebooks import read_cells
from grader.submissions.repair import repair
from grader.submissions.submission import Submission
from grader.util.errors import Unreadable
from grader.util.files import write_atomically
from grader.util.terminal import progress


@dataclass
class Summary:
    lab: Lab
    up_to_date: int = 0
    graded: dict[str, Record] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # why each was stale
    changes: dict[str, list[Change]] = field(default_factory=dict)  # of those who had scores before


def grade_lab(
    course: Course,
    lab_name: str,
    students: Collection[str] | None = None,
    jobs: int | None = None,
    force: bool = False,
    dry_run: bool = False,
    scheduler: str | None = None,
) -> Summary:
    lab = load_lab(course, lab_name)
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(lab_lock(course, lab.name))
        batch = _Batch(course, lab, force)
        batch.find_stale(students)
        results = batch.start(stack, jobs, scheduler)
        if dry_run:
            batch.collect(results, None)
        else:
            gradebook = stack.enter_context(open_gradebook(course))
            sync_lab(gradebook, lab)
            batch.collect(results, ScoreWriter(gradebook, lab))
            refresh_penalties(course, gradebook, lab.name)
    return batch.summary


class _Batch:
    def __init__(self, course: Course, lab: Lab, force: bool) -> None:
        self.course, self.lab, self.force = course, lab, force
        self.setup = Conditions.of(course, lab)
        self.summary = Summary(lab)
        self.bases: dict[str, Basis] = {}
        self.own_files: dict[str, dict[str, Path | bytes]] = {}
        self.earlier: dict[str, Record] = {}
        self.earlier_scores: dict[str, Scores] = {}
        database = create_engine(course.db_url)
        if database.name != "sqlite" or os.path.exists(database.url.database or ""):  # a dry run creates none
            with reporting_errors(course), database.connect() as connection:
                self.earlier = read_records(connection, lab.name)
                self.earlier_scores = stored_scores(connection, lab.name)
        database.dispose()

    def submitted(self, student: str) -> Path:
        return self.course.folder("submitted", self.lab.name, student)

    def autograded(self, student: str) -> GradedFolder:
        return GradedFolder(self.lab, self.course.folder("autograded", self.lab.name, student))

    def find_stale(self, students: Collection[str] | None) -> None:
        self.bases = current_bases(self.course, self.lab, self.setup, students)
        for student, basis in self.bases.items():
            reason = why_stale(self.earlier.get(student), basis, self.autograded(student))
            if reason or self.force:
                self.summary.reasons[student] = reason or "forced"
            else:
                self.summary.up_to_date += 1

    def start(self, stack: ExitStack, jobs: int | None, scheduler: str | None) -> Iterator[Result]:
        stale = list(self.summary.reasons)
        if not stale:
            return iter(())
        if scheduler:
            from grader.engine.cluster import Cluster

            cluster = stack.enter_context(Cluster(scheduler, self.lab, self.setup, len(stale)))
            return cluster.map(map(self.prepare, stale))
        engine = stack.enter_context(Engine(self.lab, self.setup, jobs, len(stale)))
        if self.force or any(reason != ONLY_THE_MASTER for reason in self.summary.reasons.values()):
            engine.warm_up()

        def work(student: str) -> Result:
            job = self.prepare(student)
            return job if isinstance(job, Result) else engine.grade(*job)

        return engine.spread(work, stale)

    def prepare(self, student: str) -> tuple[Submission, Options] | Result:
        try:
            submission = gather(self.lab, student, self.submitted(student), self.course.directory.ignore)
        except Exception as error:
            return Result.failed(student, error)
        self.own_files[student] = submission.files
        recording = self.course.recording(self.lab.name, student)
        reusable = not self.force and recording.exists()
        return submission, Options(recording=recording.read_bytes() if reusable else b"")

    def collect(self, results: Iterator[Result], writer: ScoreWriter | None) -> None:
        stale = self.summary.reasons
        for result in progress(results, f"Grading {self.lab.name}", len(stale)) if stale else ():
            student = result.student
            earlier = self.earlier.get(student) or self.graded_by_nbgrader(student)
            timestamp, is_clear = handed_in(self.course, self.lab.name, student)
            if not is_clear:
                result.notes.append(
                    Note(
                        NoteKind.LATENESS_UNKNOWN,
                        f"{TIMESTAMP_FILE} holds no clear time, so lateness is unknown.",
                        True,
                    )
                )
            # Marks outlive a failure and their cell's removal, so the answers that they were for do too.
            answers = (earlier.answers if earlier else {}) | result.answers
            record = Record(
                self.bases[student],
                result.failure,
                result.notes,
                result.verdicts,
                answers,
                [*result.notebooks],
            )
            changed = changes(self.earlier_scores.get(student, {}), automatic_scores(self.lab, record))
            if writer:
                self.write_files(result)
                writer.save(student, record, earlier, timestamp, changed, stale[student])
                self.autograded(student).finish()
            self.summary.graded[student] = replace(record, answers={})
            if changed and student in self.earlier_scores:
                self.summary.changes[student] = changed
            self.own_files.pop(student, None)

    def graded_by_nbgrader(self, student: str) -> Record | None:
        """The answers in nbgrader's own autograded notebooks, which any marks so far were given for."""
        if student not in self.earlier_scores:
            return None
        record = Record({})
        for notebook in self.lab.notebooks:
            path = self.autograded(student).notebook(notebook.name)
            with suppress(OSError, Unreadable):
                answers = repair(Match(read_cells(path.name, path.read_bytes()), notebook)).answers
                record.answers |= {(notebook.name, name): answer for name, answer in answers.items()}
        return record

    def write_files(self, result: Result) -> None:
        student = result.student
        files = dict(self.own_files.get(student, {}))
        stamp = self.submitted(student) / TIMESTAMP_FILE
        if stamp.is_file() and not stamp.is_symlink():
            files[TIMESTAMP_FILE] = stamp
        self.autograded(student).write(result, files)
        if result.recording:
            write_atomically(self.course.recording(self.lab.name, student), result.recording)
