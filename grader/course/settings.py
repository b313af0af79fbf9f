"""A course: its folders and settings, read from nbgrader_config.py as nbgrader reads them."""

import glob
import math
import os
import re
import traceback
from contextlib import chdir
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import Bool, Dict, Float, Int, List, TraitError, Unicode
from traitlets.config import Config, Configurable, PyFileConfigLoader

from grader.course.printing import printing_to_stderr
from grader.course.spelling import refuse_misspellings, refuse_misspelt_labs
from grader.model.limits import Limits
from grader.util.errors import UserError
from grader.util.junk import is_junk

CONFIG_FILE = "nbgrader_config.py"


class Grader(Configurable):
    """`c.Grader.*` in nbgrader_config.py; docs/configuration.md explains each."""

    seed = Int(0, min=0).tag(config=True)
    false_failure_rate = Float(1e-4, min=1e-12, max=0.1).tag(config=True)
    lab_timeouts = Dict(Float(min=0.1)).tag(config=True)
    notebook_seconds = Float(Limits.notebook_seconds, min=0.1).tag(config=True)
    memory_mb = Int(Limits.memory_mb, min=64).tag(config=True)
    processes = Int(Limits.processes, min=1).tag(config=True)
    disk_mb = Int(Limits.disk_mb, min=1).tag(config=True)
    text_kb = Int(Limits.text_kb, min=1).tag(config=True)
    output_mb = Int(Limits.output_mb, min=1, max=50).tag(config=True)
    readable = List(Unicode()).tag(config=True)
    unconfined = Bool(False).tag(config=True)
    hand_out = Dict(List(Unicode())).tag(config=True)


class Deadlines(Configurable):
    """`c.Deadlines.*` in nbgrader_config.py; docs/deadlines.md explains each."""

    timezone = Unicode("").tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)
    percent_per_day = Float(0, min=0, max=100).tag(config=True)
    max_percent = Float(100, min=0, max=100).tag(config=True)

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        if seconds_late <= 60 * self.grace_minutes:
            return None
        days = math.ceil(seconds_late / timedelta(days=1).total_seconds())
        return round(score * min(days * self.percent_per_day, self.max_percent) / 100, 9)


@dataclass(frozen=True)
class Course:
    config: Config
    directory: CourseDirectory
    settings: Grader

    @classmethod
    def open(cls, folder: Path | str = ".") -> "Course":
        folder = Path(folder).resolve()
        config, own = Config(), folder / CONFIG_FILE
        for path in [*(Path(place, CONFIG_FILE) for place in reversed(jupyter_config_path())), own]:
            settings = _load(path, folder) if path.is_file() else Config()
            refuse_misspellings(path, settings, is_shared=path != own)
            config.merge(settings)
        config.CourseDirectory.root = str(folder / config.CourseDirectory.get("root", ""))
        course = cls.configured(config)
        refuse_misspelt_labs(own, settings, course.labs())  # a shared file names other courses' labs
        return course

    @classmethod
    def configured(cls, config: Config) -> "Course":
        if not isinstance(_cell_timeout(config), int | float | None):
            raise UserError(f"{CONFIG_FILE}: c.Execute.timeout is not a number of seconds. Write it as 30.")
        try:
            return cls(config, CourseDirectory(config=config), Grader(config=config))
        except TraitError as error:
            raise UserError(f"{CONFIG_FILE}: {error} Correct that setting.") from error

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    @property
    def state(self) -> Path:
        """Locks and caches. Deleting it loses no grade."""
        return self.root / ".grader"

    def recording(self, lab: str, student: str) -> Path:
        return self.state / "recordings" / lab / student

    @property
    def db_url(self) -> str:
        # nbgrader resolves a relative file from the course root.
        return re.sub(r"^sqlite:///(?!/)", lambda _: f"sqlite:///{self.root}/", self.directory.db_url)

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(os.path.normpath(self.directory.format_path(name, student, lab)))

    def labs(self) -> list[str]:
        return [name for name in self._filling(self.folder("source", "\0")) if not name.startswith(".")]

    def students_in(self, step: str, lab: str) -> list[str]:
        return [name for name in self._filling(self.folder(step, lab, "\0")) if not is_junk(Path(name))]

    @property
    def excluded(self) -> list[str]:
        """The students whom nbgrader is told to leave out."""
        return self.directory.student_id_exclude.split(",")

    @staticmethod
    def _filling(template: Path) -> list[str]:
        """The names that, put in place of the NUL in `template`, give a folder."""
        before, after = str(template).split("\0", 1)
        found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}", include_hidden=True)
        return sorted(path[len(before) : len(path) - len(after)] for path in found if os.path.isdir(path))

    def limits(self, lab: str) -> Limits:
        settings = self.settings
        timeout = settings.lab_timeouts.get(lab, _cell_timeout(self.config))
        cell_seconds = timeout if timeout and timeout > 0 else settings.notebook_seconds
        notebook_seconds = settings.notebook_seconds
        if "notebook_seconds" not in self.config.Grader:
            notebook_seconds = max(notebook_seconds, 5 * cell_seconds)
        return Limits(
            cell_seconds,
            notebook_seconds,
            settings.memory_mb,
            settings.processes,
            settings.disk_mb,
            settings.text_kb,
            settings.output_mb,
        )


def _cell_timeout(config: Config) -> float | None:
    sections = (config[name] for name in ("Execute", "ExecutePreprocessor", "NotebookClient"))
    return next((each["timeout"] for each in sections if "timeout" in each), Limits.cell_seconds)


def _load(path: Path, folder: Path) -> Config:
    try:
        with printing_to_stderr(), chdir(folder):
            return PyFileConfigLoader(CONFIG_FILE, str(path.parent)).load_config()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = "".join([f", line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise UserError(f"{path}{line}: {type(error).__name__}: {error}. Correct that file.") from error
