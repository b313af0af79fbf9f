"""Grade whatever is stale in a lab, and store each result as it arrives."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.course.locks import lab_lock
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.course.timestamps import TIMESTAMP_FILE
from grader.engine.conditions import Conditions
from grader.engine.controls import Controls
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.gradebook.database import open_gradebook, reading, transaction
from grader.gradebook.history import Change, Reason, changes
from grader.gradebook.labs import sync_lab
from grader.gradebook.sync import update_copies
from grader.gradebook.works import Inputs, read_works
from grader.gradebook.writer import ResultWriter, copied_scores
from grader.grading.folders import GradedFolder
from grader.grading.staleness import current_inputs, why_stale
from grader.model.lab import Lab
from grader.model.results import CellKey, Result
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
    reasons: dict[str, list[Reason]] = field(default_factory=dict)  # why each of the others was graded
    failures: dict[str, Result] = field(default_factory=dict)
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
        batch = _Batch(course, lab, force, dry_run)
        batch.find_stale(students)
        results = batch.start(stack, jobs, scheduler)
        if dry_run:
            batch.collect(results, None)
        else:
            gradebook = stack.enter_context(open_gradebook(course))
            sync_lab(gradebook, lab)
            batch.collect(results, ResultWriter(gradebook, lab))
            with transaction(gradebook) as connection:
                update_copies(course, connection, lab.name)
    return batch.summary


class _Batch:
    def __init__(self, course: Course, lab: Lab, force: bool, is_dry_run: bool) -> None:
        self.course, self.lab, self.force, self.is_dry_run = course, lab, force, is_dry_run
        self.key_recording = course.state / "key-recordings" / lab.name
        self.conditions = Conditions.of(course, lab)
        self.summary = Summary(lab)
        self.inputs: dict[str, Inputs] = {}
        self.own_files: dict[str, dict[str, Path | bytes]] = {}
        with reading(course) as connection:
            self.works = read_works(connection, lab.name)
            self.earlier_scores = copied_scores(connection, lab.name)

    def submitted(self, student: str) -> Path:
        return self.course.folder("submitted", self.lab.name, student)

    def autograded(self, student: str) -> GradedFolder:
        return GradedFolder(self.lab, self.course.folder("autograded", self.lab.name, student))

    def find_stale(self, students: Collection[str] | None) -> None:
        self.inputs = current_inputs(self.course, self.lab, self.conditions, students)
        for student, inputs in self.inputs.items():
            reasons = why_stale(self.works.get(student), inputs, self.autograded(student))
            if reasons or self.force:
                self.summary.reasons[student] = reasons or [Reason.FORCED]
            else:
                self.summary.up_to_date += 1

    def start(self, stack: ExitStack, jobs: int | None, scheduler: str | None) -> Iterator[Result]:
        stale = list(self.summary.reasons)
        if not stale:
            return iter(())
        if scheduler:
            from grader.engine.cluster import Cluster

            cluster = stack.enter_context(Cluster(scheduler, self.lab, self.conditions, len(stale)))
            return cluster.map(map(self.prepare, stale))
        key_folder = None if self.is_dry_run else self.course.state / "key-replies" / self.lab.name
        engine = stack.enter_context(Engine(self.lab, self.conditions, jobs, len(stale), key_folder))
        if self.force or any(reasons != [Reason.MASTER] for reasons in self.summary.reasons.values()):
            engine.warm_up()

        controls = Controls(engine, self.recording(self.key_recording))
        if not self.is_dry_run:
            stack.callback(lambda: write_atomically(self.key_recording, controls.key_recording))

        def work(student: str) -> Result:
            job = self.prepare(student)
            return job if isinstance(job, Result) else controls.grade(*job)

        return engine.spread(work, stale)

    def prepare(self, student: str) -> tuple[Submission, Options] | Result:
        try:
            submission = gather(self.lab, student, self.submitted(student), self.course.directory.ignore)
        except Exception as error:
            return Result.failed(student, error)
        self.own_files[student] = submission.files
        return submission, Options(recording=self.recording(self.course.recording(self.lab.name, student)))

    def recording(self, path: Path) -> bytes:
        return path.read_bytes() if not self.force and path.exists() else b""

    def collect(self, results: Iterator[Result], writer: ResultWriter | None) -> None:
        stale = self.summary.reasons
        for result in progress(results, f"Grading {self.lab.name}", len(stale)) if stale else ():
            student = result.student
            changed = changes(self.earlier_scores.get(student, {}), result.scores(self.lab))
            if writer:
                marked_answers = self.answers_graded_by_nbgrader(student)
                self.write_files(result)
                writer.save(result, self.inputs[student], stale[student], changed, marked_answers)
                self.autograded(student).finish()
            if result.failure:
                self.summary.failures[student] = result
            if changed and student in self.earlier_scores:
                self.summary.changes[student] = changed
            self.own_files.pop(student, None)

    def answers_graded_by_nbgrader(self, student: str) -> dict[CellKey, str]:
        """Those in nbgrader's own autograded notebooks, which any marks so far were given to."""
        found: dict[CellKey, str] = {}
        if student in self.earlier_scores and self.summary.reasons[student] == [Reason.FIRST]:
            for notebook in self.lab.notebooks:
                path = self.autograded(student).notebook(notebook.name)
                with suppress(OSError, Unreadable):
                    cells = read_cells(path.name, path.read_bytes())
                    answers = repair(
                        Match(cells, notebook, self.lab.handed_out.get(notebook.name, ()))
                    ).answers
                    found |= {(notebook.name, name): answer for name, answer in answers.items()}
        return found

    def write_files(self, result: Result) -> None:
        student = result.student
        # nbgrader's tools would take any notebook there for a graded one.
        files = {
            name: each
            for name, each in self.own_files.get(student, {}).items()
            if not name.endswith(".ipynb")
        }
        stamp = self.submitted(student) / TIMESTAMP_FILE
        if stamp.is_file() and not stamp.is_symlink():
            files[TIMESTAMP_FILE] = stamp
        self.autograded(student).write(result, files)
        recording = self.course.recording(self.lab.name, student)
        if result.recording:
            write_atomically(recording, result.recording)
        elif result.has_grader_error:
            recording.unlink(missing_ok=True)
