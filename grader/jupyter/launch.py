"""Start JupyterLab on a course, as staff or as a student sees it."""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from traitlets.config import PyFileConfigLoader

from grader.course.settings import CONFIG_FILE, Course
from grader.course.starter import shipped_folder
from grader.exchange import exchange_root, prepare
from grader.util.errors import UserError
from grader.util.files import write_atomically

STUDENT_FOLDER = "student-view"
_HIDDEN_FROM_STAFF = ("assignment-list", "course-list")
_HIDDEN_FROM_STUDENTS = ("formgrader", "create-assignment", "course-list")


def launch(course: Course, as_student: bool, jupyter_options: list[str]) -> NoReturn:
    if not course.labs():
        raise UserError(
            f"{course.root}: there is no lab here. Go to a course folder, or run `grader init DIR`."
        )
    if as_student or "root" in course.config.Exchange and course.directory.course_id:
        prepare(course)
    folder = course.root / STUDENT_FOLDER if as_student else Path.cwd()
    folder.mkdir(exist_ok=True)
    settings = _write_settings(course, as_student)
    places = filter(None, (str(settings), os.environ.get("JUPYTER_CONFIG_PATH")))
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(places)
    # So that `grader` and `otter` work in JupyterLab's terminal.
    os.environ["PATH"] = os.pathsep.join(
        (str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath))
    )
    os.chdir(folder)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *jupyter_options])


def _write_settings(course: Course, as_student: bool) -> Path:
    folder = course.state / "jupyter-v1" / ("student" if as_student else "staff")
    hidden = _HIDDEN_FROM_STUDENTS if as_student else _HIDDEN_FROM_STAFF
    plugins = [f"@jupyter/nbgrader:{name}" for name in hidden] + [
        "@jupyterlab/apputils-extension:announcements"
    ]
    _write_json(
        folder / "labconfig" / "page_config.json", {"disabledExtensions": dict.fromkeys(plugins, True)}
    )
    servers = {f"nbgrader.server_extensions.{name}": False for name in ("formgrader", "course_list")}
    _write_json(
        folder / "jupyter_server_config.json",
        {"ServerApp": {"jpserver_extensions": servers} if as_student else {}},
    )
    settings = _student_settings(course) if as_student else _routes()
    lines = [f"c.{name} = {value!a}\n" for name, value in settings.items()]
    write_atomically(folder / CONFIG_FILE, "".join(lines).encode())
    return folder


def _routes() -> dict[str, Any]:
    """The shipped settings that name our classes. A course that nbgrader alone made has none of its own."""
    shipped = PyFileConfigLoader(CONFIG_FILE, str(shipped_folder())).load_config()
    settings = {f"{section}.{name}": value for section in shipped for name, value in shipped[section].items()}
    return {name: value for name, value in settings.items() if "'grader." in repr(value)}


def _student_settings(course: Course) -> dict[str, Any]:
    return {
        "CourseDirectory.course_id": course.directory.course_id,
        "Exchange.root": str(exchange_root(course)),
        "Exchange.cache": str(course.root / STUDENT_FOLDER / ".submitted"),
        # Validate would otherwise stop a model's fit after 30 seconds.
        "Execute.timeout": math.ceil(max(course.limits(lab).cell_seconds for lab in course.labs())),
    }


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content).encode())
