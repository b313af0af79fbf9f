"""Grade whatever is stale in a lab, and store each result as it arrives."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import create_engine

from grader.conditions import Setup, grader_version, package_set
from grader.course import PRACTICE_PREFIX, Course
from grader.deadlines import read_timestamp, refresh_penalties
from grader.digests import digest
from grader.engine import Engine, Options
from grader.errors import Unreadable, UserError
from grader.files import write_whole
from grader.gradebook import open_gradebook, reporting_errors, sync_lab
from grader.lab import Lab
from grader.locks import lab_lock
from grader.master import load_lab
from grader.matching import Match
from grader.notebooks import read_cells
from grader.receipts import TIMESTAMP_FILE
from grader.repair import repair
from grader.results import Note, Result
from grader.scores import Change, Scores, ScoreWriter, automatic_scores, changes, stored_scores
from grader.submission import Submission, gather, submission_digest
from grader.tables import Record, read_records
from grader.terminal import progress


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
        self.setup = Setup.of(course, lab)
        self.summary = Summary(lab)
        self.bases: dict[str, dict[str, str]] = {}
        self.own_files: dict[str, dict[str, Path | bytes]] = {}
        self.earlier: dict[str, Record] = {}
        self.earlier_scores: dict[str, Scores] = {}
        database = create_engine(course.db_url)
        if database.name != "sqlite" or os.path.exists(database.url.database or ""):  # a dry run creates none
            with reporting_errors(course), database.connect() as connection:
                self.earlier = read_records(connection, lab.name)
                self.earlier_scores = stored_scores(connection, lab.name)
        database.dispose()

    def folder(self, step: str, student: str) -> Path:
        return self.course.folder(step, self.lab.name, student)

    def find_stale(self, students: Collection[str] | None) -> None:
        everyone = self.course.submitters(self.lab.name)
        for student in students or ():
            if student not in everyone:
                aside = " The practice class is set aside." if student.startswith(PRACTICE_PREFIX) else ""
                raise UserError(
                    f"{self.folder('submitted', student)}: nothing to grade.{aside} Check the id."
                )
        shared = {
            "master": self.lab.digest,
            "seed": str(self.setup.seed),
            "settings": digest(
                self.setup.limits, self.setup.false_failure_rate, self.course.settings.readable
            ),
            "packages": digest(package_set(), grader_version()),
        }
        for student in dict.fromkeys(students or everyone):
            work = submission_digest(self.folder("submitted", student), self.course.directory.ignore)
            self.bases[student] = {"submission": work, **shared}
            if reason := self.staleness(student):
                self.summary.reasons[student] = reason
            else:
                self.summary.up_to_date += 1

    def staleness(self, student: str) -> str:
        record = self.earlier.get(student)
        if record is None:
            return "first grading"
        if different := [part for part, now in self.bases[student].items() if record.basis.get(part) != now]:
            return f"changed {', '.join(different)}"
        if record.has_grader_error:
            return "earlier grader error"
        folder = self.folder("autograded", student)
        if self.unsaved(student).exists() or not all(
            (folder / f"{name}.ipynb").exists() for name in record.notebooks
        ):
            return "unfinished files"
        return "forced" if self.force else ""

    def unsaved(self, student: str) -> Path:
        """Exists from the first file written for a student until the gradebook has their result."""
        return self.folder("autograded", student) / ".unsaved"

    def start(self, stack: ExitStack, jobs: int | None, scheduler: str | None) -> Iterator[Result]:
        stale = list(self.summary.reasons)
        if not stale:
            return iter(())
        if scheduler:
            from grader.cluster import Cluster

            cluster = stack.enter_context(Cluster(scheduler, self.lab, self.setup, len(stale)))
            return cluster.map(map(self.prepare, stale))
        engine = stack.enter_context(Engine(self.lab, self.setup, jobs, len(stale)))
        if self.force or any(reason != "changed master" for reason in self.summary.reasons.values()):
            engine.warm_up()

        def work(student: str) -> Result:
            job = self.prepare(student)
            return job if isinstance(job, Result) else engine.grade(*job)

        return engine.spread(work, stale)

    def prepare(self, student: str) -> tuple[Submission, Options] | Result:
        try:
            submission = gather(
                self.lab, student, self.folder("submitted", student), self.course.directory.ignore
            )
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
            timestamp = self.timestamp(result)
            # After a failure, the answers that TAs marked are still the earlier ones.
            answers = earlier.answers if result.failure and earlier else result.answers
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
                self.unsaved(student).unlink(missing_ok=True)
            self.summary.graded[student] = replace(record, answers={})
            if changed and student in self.earlier_scores:
                self.summary.changes[student] = changed
            self.own_files.pop(student, None)

    def timestamp(self, result: Result) -> datetime | None:
        path = self.folder("submitted", result.student) / TIMESTAMP_FILE
        try:
            return None if path.is_symlink() else read_timestamp(path, self.course)
        except (UserError, OSError):
            result.notes.append(
                Note(f"{TIMESTAMP_FILE} holds no clear time, so lateness is unknown.", review=True)
            )
            return None

    def graded_by_nbgrader(self, student: str) -> Record | None:
        """The answers in nbgrader's own autograded notebooks, which any marks so far were given for."""
        if student not in self.earlier_scores:
            return None
        record = Record({})
        for notebook in self.lab.notebooks:
            path = self.folder("autograded", student) / f"{notebook.name}.ipynb"
            with suppress(OSError, Unreadable):
                answers = repair(Match(read_cells(path.name, path.read_bytes()), notebook)).answers
                record.answers |= {(notebook.name, name): answer for name, answer in answers.items()}
        return record

    def write_files(self, result: Result) -> None:
        student = result.student
        folder = self.folder("autograded", student)
        if result.failure:
            if folder.exists():
                self.unsaved(student).touch()
                for notebook in self.lab.notebooks:
                    (folder / f"{notebook.name}.ipynb").unlink(missing_ok=True)
            return
        write_whole(self.unsaved(student), b"")
        stamp = self.folder("submitted", student) / TIMESTAMP_FILE
        files: dict[str, Path | bytes] = {name: self.lab.folder / name for name in self.lab.files}
        files |= self.own_files[student] | (
            {TIMESTAMP_FILE: stamp} if stamp.is_file() and not stamp.is_symlink() else {}
        )
        files |= {f"{name}.ipynb": content for name, content in result.notebooks.items()}
        for name, content in files.items():
            with suppress(
                FileExistsError, NotADirectoryError, IsADirectoryError
            ):  # a clash of the student's making
                write_whole(folder / name, content)
        if result.recording:
            write_whole(self.course.recording(self.lab.name, student), result.recording)
