"""Collect a lab from the exchange or from an LMS download."""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from grader.course.late_policy import course_zone
from grader.course.locks import lab_lock
from grader.course.settings import Course
from grader.gradebook.database import open_gradebook, transaction
from grader.gradebook.lateness import DueDates, forget_settlements
from grader.gradebook.people import Person
from grader.gradebook.students import Students
from grader.gradebook.sync import update_copies
from grader.lms.downloads import Attempt, Context
from grader.lms.exchange import read_exchange
from grader.lms.filing import Change, Filer
from grader.lms.merging import merge_doubles
from grader.lms.sources import open_download
from grader.model.lab import Lab
from grader.util.errors import UserError
from grader.util.terminal import progress


@dataclass(frozen=True)
class Options:
    worksheet: Path | None = None
    zone: tzinfo | None = None
    before_due: bool = False
    replace: bool = False


@dataclass(frozen=True)
class Collected:
    source: str
    changes: dict[str, Change]  # by student
    unplaced: list[tuple[str, str]]  # file, reason
    notes: list[str]


def collect(course: Course, lab: Lab, path: Path | None, options: Options) -> Collected:
    """From the download at `path`, or else the exchange."""
    if options.worksheet and path is None:
        raise UserError(
            "--worksheet goes with a Moodle download: grader collect LAB DOWNLOAD --worksheet FILE."
        )
    notebooks = frozenset(f"{notebook.name}.ipynb" for notebook in lab.notebooks)
    context = Context(lab.name, notebooks, options.zone or course_zone(course), options.worksheet)
    with (
        lab_lock(course, lab.name),
        open_download(path, context) if path else nullcontext(read_exchange(course, lab.name)) as download,
        open_gradebook(course) as gradebook,
    ):
        session = gradebook.db()
        if options.before_due and DueDates(course, session.connection(), lab.name).due is None:
            raise UserError(f"--before-due needs a due date. Set it with: grader due {lab.name} TIME.")
        attempts: dict[Person, list[Attempt]] = defaultdict(list)
        for attempt in download.attempts:
            attempts[attempt.person].append(attempt)
        students = Students(session)
        download.notes += merge_doubles(course, session, students, list(attempts), locked_lab=lab.name)
        known = set(students.known)
        ids = students.enrol(list(attempts), overwrite=False)
        download.notes += _newcomers(students, ids, known)
        dates = DueDates(course, session.connection(), lab.name)
        # Ids are saved before any folder is named after them, so that a rerun finds the same folders.
        session.commit()

        before_due = options.before_due or course.config.ExchangeCollect.get("before_duedate", False)
        filer = Filer(dates, download, force=options.replace)
        changes = {}
        for person, student in progress(ids.items(), "Collecting", len(ids)):
            cutoff = dates.due_for(student) if before_due else None
            try:
                if change := filer.file(student, attempts[person], cutoff):
                    changes[student] = change
            except UserError as error:  # one student's trouble does not stop the class
                download.unplaced.append((f"The work of {students.describe(student)}", str(error)))
        with transaction(gradebook) as connection:
            for student in filer.lapsed:
                forget_settlements(connection, lab.name, student)
            update_copies(course, connection, lab.name)
    return Collected(download.source, changes, sorted(download.unplaced), list(dict.fromkeys(download.notes)))


def _newcomers(students: Students, ids: dict[Person, str], known: set[str]) -> list[str]:
    notes = []
    for person, student in ids.items():
        if student in known:
            continue
        if namesakes := sorted(students.called(person) & known):
            notes.append(
                f"{students.describe(student)} is new here, as only the name suggests that this "
                f"is {' or '.join(namesakes)}. A Canvas gradebook given to `grader roster`, or a Moodle "
                "worksheet given to `grader collect --worksheet`, joins them up."
            )
        elif known:
            notes.append(f"{students.describe(student)} was not on the roster, and has been added.")
    return notes
