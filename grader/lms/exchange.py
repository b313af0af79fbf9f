"""nbgrader's exchange. Students own what lies in it, so nothing there is taken on trust."""

import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path

from grader.course.settings import CONFIG_FILE, Course
from grader.course.timestamps import TIMESTAMP_FILE, parse_timestamp
from grader.exchange import exchange_root
from grader.gradebook.people import LOGIN, Person
from grader.lms.downloads import Attempt, Download
from grader.lms.filing import MAX_ATTEMPT_FILES
from grader.util.archives import folder_entries
from grader.util.errors import UserError


def read_exchange(course: Course, lab_name: str) -> Download:
    inbound = _inbound(course)
    download = Download("the exchange")
    people: dict[str, Person] = {}
    for name in sorted(os.listdir(inbound)):
        login, separator, rest = name.partition(f"+{lab_name}+")
        if not separator:
            if name.count("+") < 2:
                download.unplaced.append((name, "it is not named STUDENT+LAB+TIME"))
            continue
        try:
            person = people.setdefault(login, Person({LOGIN: login}))
            if person.keys.get(LOGIN) != login:
                raise UserError("it does not begin with a login")
            attempt = Attempt(person, time=parse_timestamp(_time_text(rest), course))
            _check_owner(course, inbound / name, login, download)
            entries = folder_entries(inbound, MAX_ATTEMPT_FILES, below=name)
        except UserError as error:
            download.unplaced.append((name, str(error)))
            continue
        for entry in entries:
            if entry.problem:
                download.unplaced.append((f"{name}/{entry.path}", entry.problem))
            elif str(entry.path) != TIMESTAMP_FILE:
                attempt.files[entry.path] = entry
        download.attempts.append(attempt)
    return download


def _inbound(course: Course) -> Path:
    advice = "To collect an LMS download instead, give its path: grader collect LAB DOWNLOAD."
    if not course.directory.course_id:
        raise UserError(f"{CONFIG_FILE}: the exchange needs c.CourseDirectory.course_id. {advice}")
    inbound = exchange_root(course) / course.directory.course_id / "inbound"
    if not inbound.is_dir():
        raise UserError(f"{inbound}: no such folder, so nothing was published to the exchange. {advice}")
    return inbound


def _time_text(rest: str) -> str:
    """From TIME or TIME+RANDOM, where the time's own zone may be +03."""
    time, separator, tail = rest.rpartition("+")
    return time if separator and len(tail) > len("00:00") else rest


def _check_owner(course: Course, folder: Path, login: str, download: Download) -> None:
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode):
        raise UserError("it is a link or a file, not a folder, and links are never followed")
    if status.st_uid in (0, os.geteuid()) or not course.config.ExchangeCollect.get("check_owner", True):
        return
    owner = f"user {status.st_uid}"
    with suppress(KeyError):
        owner = pwd.getpwuid(status.st_uid).pw_name
    with suppress(KeyError):
        if pwd.getpwnam(login).pw_uid != status.st_uid:
            raise UserError(f"it is in the name of {login}, but {owner} made it")
        return
    if not owner.endswith(f"-{login}"):  # a hub may put a prefix before each login
        download.notes.append(
            f"{folder.name}: it is in the name of {login}, but {owner} made it. Check that."
        )
