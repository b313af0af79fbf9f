"""Hand labs and feedback to students through nbgrader's exchange.

Students can add to its `inbound` folder and read from its `feedback` folder, but list neither, and the names
in both hold a random secret. That hides each student's work from the others.
"""

import logging
import math
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseAssignment, ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from grader.course.settings import CONFIG_FILE, Course
from grader.util.errors import UserError
from grader.util.files import write_atomically

SECRET_FILE = "submission_secret.txt"

_quiet = logging.Logger(__name__)
_quiet.addHandler(logging.NullHandler())


class TooLarge(ExchangeError):
    """The release breaks one of nbgrader's limits on size."""


class Publish(ExchangeReleaseAssignment):
    """nbgrader's step, with folders in which one student cannot rename or replace what is another's."""

    def ensure_root(self) -> None:
        is_new = not os.path.exists(self.root)
        os.makedirs(self.root, exist_ok=True)
        if is_new or os.stat(self.root).st_uid == os.getuid():
            os.chmod(self.root, 0o1777 | (stat.S_ISGID if self.coursedir.groupshared else 0))

    def copy_files(self) -> None:
        """nbgrader would first withdraw the published version, and would leave a large file out."""
        limits = self.coursedir
        sizes = {path: path.stat().st_size for path in Path(self.src_path).rglob("*") if path.is_file()}
        total, largest = sum(sizes.values()), max(sizes.values(), default=0)
        broken = {"max_dir_size": total} if total > 1000 * limits.max_dir_size else {}
        if limits.max_file_size and largest > 1000 * limits.max_file_size:
            broken["max_file_size"] = largest
        if broken:
            settings = " and ".join(
                f"c.CourseDirectory.{name} from {getattr(limits, name)} to at least {math.ceil(size / 1000)}"
                for name, size in broken.items()
            )
            message = (
                f"{os.path.normpath(self.src_path)} is too large for the exchange, and was not published. "
                f"Its largest file is {max(sizes, key=sizes.__getitem__).name}. Make the lab smaller, or "
                f"raise {settings} (kB) in {CONFIG_FILE}: yours, and the one that students use."
            )
            self.log.error("%s", message)
            raise TooLarge(message)
        super().copy_files()

    def ensure_directory(self, path: str, mode: int) -> None:
        super().ensure_directory(path, mode)
        # Also where the folder was there already: a copied or restored one may have become listable.
        if os.stat(path).st_uid == os.getuid():
            os.chmod(path, mode | (stat.S_ISVTX if mode & stat.S_IWOTH else 0))


def exchange_root(course: Course) -> Path:
    return course.root / Publish(config=course.config).root


def _placed(course: Course) -> dict[str, Any]:
    """nbgrader would take a relative exchange from the working directory."""
    return {"root": str(exchange_root(course)), "log": _quiet}


def prepare(course: Course) -> None:
    """Make the exchange, without which formgrader and the assignment list show an error."""
    with _explained(course):
        Publish(coursedir=course.directory, config=course.config, **_placed(course)).ensure_root()


def publish(course: Course, lab_name: str) -> Path:
    """Put release/LAB where students fetch it, in place of any earlier version."""
    with _explained(course):
        directory = CourseDirectory(config=course.config, assignment_id=Path(lab_name).name)
        step = Publish(coursedir=directory, config=course.config, force=True, **_placed(course))
        step.start()
        return Path(step.dest_path).absolute()


def publish_feedback(course: Course, lab_name: str, pages: dict[str, list[Path]]) -> list[str]:
    """Post each student's pages, or take back earlier ones where there are none now.

    Returns the students whose pages could not be posted, as they did not submit through the exchange.
    """
    unreached = []
    with _explained(course):
        step = ExchangeReleaseFeedback(coursedir=course.directory, config=course.config, **_placed(course))
        step.init_dest()
        Publish(coursedir=course.directory).ensure_directory(
            step.dest_path, 0o2771 if course.directory.groupshared else 0o711
        )
        for student, own_pages in pages.items():
            places = _feedback_names(course.folder("submitted", lab_name, student))
            if own_pages and not places:
                unreached.append(student)
            paired = _paired(list(places), own_pages) if own_pages else {}
            for notebook, name in places.items():
                if paired:
                    write_atomically(Path(step.dest_path, name), paired[notebook], 0o644)
                else:
                    Path(step.dest_path, name).unlink(missing_ok=True)
    return unreached


def _paired(notebooks: list[str], pages: list[Path]) -> dict[str, Path]:
    """A page for each notebook handed in. However they were renamed, none repeats while another is left."""
    paired = {page.stem: page for page in pages if page.stem in notebooks}
    for name in sorted(set(notebooks) - paired.keys()):
        left = [page for page in pages if page not in paired.values()]
        paired[name] = max(left or pages, key=lambda page: len(page.stem) if page.stem in name else 0)
    return paired


def _feedback_names(submitted: Path) -> dict[str, str]:
    """The assignment list offers feedback only once every notebook handed in has some, whatever its name."""
    path = submitted / SECRET_FILE
    secret = path.read_text(errors="replace") if path.is_file() else ""
    names = [path.stem for path in submitted.glob("*.ipynb")] if secret else []
    return {name: f"{notebook_hash(secret=secret, notebook_id=name)}.html" for name in names}


@contextmanager
def _explained(course: Course) -> Iterator[None]:
    if not course.directory.course_id:
        raise UserError(f"{CONFIG_FILE}: the exchange needs a course name. Set c.CourseDirectory.course_id.")
    try:
        yield
    except TooLarge as error:
        raise UserError(str(error)) from error
    except (ExchangeError, OSError, RuntimeError) as error:
        raise UserError(
            f"{exchange_root(course)}: the exchange cannot be used. {error}\n"
            f"In {CONFIG_FILE}, c.Exchange.root must name a folder that you and your students can write to."
        ) from error
