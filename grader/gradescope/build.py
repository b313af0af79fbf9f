"""Build a lab's autograder zip with `otter generate`, and add the lab and this package to it."""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from otter import generate

from grader import PACKAGE_FOLDER
from grader.analysis.dependencies import uses_key
from grader.authoring.lint import refuse_lint_errors
from grader.authoring.release import require_full_marks
from grader.course.settings import Course
from grader.course.starter import package_modules, shipped_folder
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.judge import Judge
from grader.gradescope.bundle import BUNDLE_FILE, FILES_FOLDER, KEY_FILE, Bundle
from grader.model.lab import Lab
from grader.submissions.submission import Submission
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.terminal import errors

_TEST_FILE = '''\
"""Reports the verdict that {name} got when the notebook reached it. The check itself is in lab.json."""

from otter.test_files import test_case

from grader.gradescope.kernel import REPORTS

OK_FORMAT = False
name = {name!a}


@test_case(name="visible part", points=0, success_message={note!a})
def visible():
    assert not REPORTS[name].public, REPORTS[name].public


@test_case(name="whole check", points={points!r}, hidden=True)
def whole():
    assert not REPORTS[name].hidden, REPORTS[name].hidden
'''


def build_zip(course: Course, lab: Lab, path: Path, notebook: str = "", show_hidden: bool = False) -> Bundle:
    """With `show_hidden`, students see their scores and hints once grades are published."""
    refuse_lint_errors(lab)
    conditions = Conditions.of(course, lab)
    graded = _choose(lab, notebook)
    bundle = Bundle(
        lab, graded, conditions.limits, conditions.seed, conditions.false_failure_rate, show_hidden
    )
    _refuse_ungradable(bundle)
    stored_key = _stored_key(lab, conditions) if uses_key(bundle.notebook) else b""
    with tempfile.TemporaryDirectory() as scratch:
        built = _generate(bundle, _requirements(course), Path(scratch))
        with zipfile.ZipFile(built, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(BUNDLE_FILE, bundle.to_json())
            archive.writestr(KEY_FILE, stored_key)
            for name in lab.files:
                archive.write(lab.folder / name, f"{FILES_FOLDER}/{name}")
            for module in package_modules():
                archive.write(module, module.relative_to(PACKAGE_FOLDER.parent).as_posix())
        write_atomically(path, built.read_bytes())
    return bundle


def _stored_key(lab: Lab, conditions: Conditions) -> bytes:
    with (
        errors.status(f"Running the answer key of {lab.name}"),
        Engine(lab, conditions, expected=1) as engine,
    ):
        require_full_marks(lab, engine.grade(Submission.answer_key(lab)))
        return engine.stored_key()


def _choose(lab: Lab, notebook: str) -> str:
    names = [each.name for each in lab.notebooks]
    chosen = notebook.removesuffix(".ipynb") or (names[0] if len(names) == 1 else "")
    if chosen not in names:
        raise UserError(
            f"{lab.folder}: otter grades one notebook for each Gradescope assignment. "
            f"Give --notebook with one of: {', '.join(names)}."
        )
    return chosen


def _refuse_ungradable(bundle: Bundle) -> None:
    master = bundle.lab.folder / f"{bundle.graded}.ipynb"
    if not any(cell.is_automatic and cell.points for cell in bundle.notebook.cells):
        raise UserError(f"{master}: no test cell has points, so an autograder has nothing to do. Add one.")
    for cell, problem in Judge(bundle.lab, bundle.limits, bundle.false_failure_rate).broken.items():
        raise UserError(f"{master}: the checks of {cell.grade_id} do not load. Correct them.\n{problem}")


def _requirements(course: Course) -> str:
    """The pinned packages, and then any that the course adds."""
    files = [shipped_folder() / "requirements.lock", course.root / "requirements.txt"]
    return "\n".join(file.read_text("utf-8-sig") for file in files if file.is_file())


def _generate(bundle: Bundle, requirements: str, scratch: Path) -> Path:
    for cell in bundle.notebook.cells:
        if cell.is_automatic:
            note = "Hidden tests also count, and are not reported here." if cell.hidden else None
            text = _TEST_FILE.format(name=cell.grade_id, points=cell.points, note=note)
            write_atomically(scratch / "tests" / f"{cell.grade_id}.py", text.encode())
    config = {
        "plugins": ["grader.gradescope.plugin.Plugin"],
        "show_hidden": bundle.show_hidden,
        "logo": False,
    }
    (scratch / "config.json").write_text(json.dumps(config))
    (scratch / "requirements.txt").write_text(requirements, "utf-8")
    generate.main(
        tests_dir=str(scratch / "tests"),
        output_path=str(scratch / "autograder.zip"),
        config=str(scratch / "config.json"),
        requirements=str(scratch / "requirements.txt"),
        overwrite_requirements=True,
        no_environment=True,
        # The lock picks packages by Python version, so this gives Gradescope the ones used here.
        python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
    )
    return scratch / "autograder.zip"
