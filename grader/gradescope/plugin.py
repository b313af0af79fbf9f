"""The otter plugin. It hands otter's kernel the repaired notebook in place of the student's own."""

import math
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook
from otter.plugins import AbstractOtterPlugin
from otter.run.run_autograder.utils import OtterRuntimeError
from otter.test_files import GradingResults

from grader.gradescope.bundle import Bundle
from grader.submissions.matching import Match
from grader.submissions.notebooks import read_cells
from grader.submissions.repair import repair
from grader.util.errors import Unreadable

# It binds no name, since `grader` is what otter's users call a variable of their own.
_RUN = """\
__import__("sys").path.insert(0, {unpacked!r})
__import__("importlib").import_module("grader.gradescope.kernel").grade({unpacked!r}, {steps!r})
"""


class Plugin(AbstractOtterPlugin):
    def before_execution(self, submission: NotebookNode) -> NotebookNode:
        path = Path(self.submission_path)
        unpacked = path.parent.parent / "source"
        bundle = Bundle.read(unpacked)
        try:
            cells = read_cells(path.name, path.read_bytes())
            match = Match(cells, bundle.notebook, bundle.lab.handed_out.get(bundle.graded, ()))
        except Unreadable as error:
            raise OtterRuntimeError(str(error)) from error
        if not match.similarity():
            raise OtterRuntimeError(
                f"{path.name} has none of {bundle.lab.name}'s questions. Submit that lab."
            )
        for name in bundle.lab.files:
            target = path.parent / name
            if not (name in bundle.lab.editable and target.exists()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(bundle.lab.folder / name, target)
        repaired = repair(match)
        self.notes = repaired.notes
        steps = [
            (step.source, match.rank[step.cell] if step.cell else None)
            for step in repaired.steps
            if step.kind == "code"
        ]
        cell = new_code_cell(_RUN.format(unpacked=str(unpacked), steps=steps))
        kernel = {"name": "python3", "display_name": "Python 3"}
        return new_notebook(cells=[cell], metadata={"kernelspec": kernel})

    def after_grading(self, results: GradingResults) -> None:
        lines = [note.text for note in self.notes]
        if undecided := [name for name in results.test_files if math.isnan(results.get_result(name).score)]:
            for name in undecided:
                results.update_score(name, 0)  # otter's own totals need a number
            # otter has no hook between making results.json and writing it.
            vars(results)["to_gradescope_dict"] = partial(_without_scores, undecided, results)
            lines.insert(0, f"The total is not final: {', '.join(undecided)} could not be graded.")
        if lines:
            results.set_output("\n".join(lines))


def _without_scores(names: list[str], results: GradingResults, config: Any) -> dict[str, Any]:
    """Gradescope lets a test go without a score only if the submission states its total."""
    report = GradingResults.to_gradescope_dict(results, config)
    for test in report["tests"]:
        if test["name"] in names:
            test.pop("score", None)
    return {"score": round(results.total, 5)} | report
