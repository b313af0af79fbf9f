"""A graded notebook as TAs see it, and its folder in autograded/."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.files import write_whole
from grader.inert import inert_attachments, inert_markdown, inert_outputs
from grader.lab import Lab, Notebook
from grader.notebooks import cell_node, write_cells
from grader.placement import Step
from grader.results import Result


def graded_notebook(master: Notebook, steps: list[Step], outputs: Mapping[Step, list[Any]]) -> bytes:
    """TAs open it in formgrader, so students' markup is made inert."""
    counts = {step: count for count, step in enumerate((step for step in steps if step.kind == "code"), 1)}
    nodes = [
        _code(step, outputs.get(step, []), counts[step]) if step in counts else _text(step) for step in steps
    ]
    return write_cells(master, nodes)


def _code(step: Step, outputs: list[Any], count: int) -> dict[str, Any]:
    numbered = {"execution_count": count}
    shown = [each | numbered if "execution_count" in each else each for each in inert_outputs(outputs)]
    return cell_node("code", step.source, step.cell) | {"outputs": shown} | numbered


def _text(step: Step) -> dict[str, Any]:
    if not step.is_written:
        return cell_node(step.kind, step.source, step.cell)
    attachments = (step.cell.attachments if step.cell else {}) | inert_attachments(step.attachments)
    # Markdown even if it was raw: nbconvert copies a raw cell into the page as it is.
    node = cell_node("markdown", inert_markdown(step.source, attachments), step.cell)
    return node | {"attachments": attachments} if attachments else node


@dataclass(frozen=True)
class GradedFolder:
    lab: Lab
    path: Path

    @property
    def _unsaved(self) -> Path:
        """Exists from the first file written until the gradebook has the result."""
        return self.path / ".unsaved"

    def notebook(self, name: str) -> Path:
        return self.path / f"{name}.ipynb"

    def is_finished(self, notebooks: list[str]) -> bool:
        return not self._unsaved.exists() and all(self.notebook(name).exists() for name in notebooks)

    def write(self, result: Result, own_files: Mapping[str, Path | bytes]) -> None:
        """Call `finish` once the gradebook has `result`. A failure withdraws the earlier notebooks."""
        if result.failure:
            if self.path.exists():
                self._unsaved.touch()
                for notebook in self.lab.notebooks:
                    self.notebook(notebook.name).unlink(missing_ok=True)
            return
        write_whole(self._unsaved, b"")
        files: dict[str, Path | bytes] = {name: self.lab.folder / name for name in self.lab.files}
        files |= own_files
        files |= {f"{name}.ipynb": content for name, content in result.notebooks.items()}
        for name, content in files.items():
            # A student's file may have the name of a folder of the lab's, or the reverse.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                write_whole(self.path / name, content)

    def finish(self) -> None:
        self._unsaved.unlink(missing_ok=True)
