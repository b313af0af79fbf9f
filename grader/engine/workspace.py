"""The folder in which a submission's notebooks run, one after another."""

import shutil
import tempfile
from pathlib import Path

from grader.model.lab import Notebook
from grader.runner.scratch import Files, copy_folder, fill_folder, remove_tree
from grader.submissions.notebooks import cell_node, write_cells
from grader.submissions.placement import Step


class Workspace:
    """A later notebook finds what the earlier ones wrote, but nothing of their hidden work."""

    def __init__(self, parent: Path, files: Files) -> None:
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.scratch, self.files = self.root / "scratch", files
        self.inherited: Path | None = None
        self.saved: Path | None = None

    def reset(self) -> None:
        """To what the present notebook starts with."""
        remove_tree(self.scratch)
        if self.inherited:
            shutil.copytree(self.inherited, self.scratch)
        else:
            fill_folder(self.scratch, self.files)

    def save(self) -> None:
        """For the next notebook. No notebook can read the copy."""
        if self.scratch.exists():  # not if the notebook ran no cell
            self.saved = Path(tempfile.mkdtemp(dir=self.root))
            copy_folder(self.scratch, self.saved)

    def next_notebook(self) -> None:
        self.inherited, self.saved = self.saved or self.inherited, None

    def close(self) -> None:
        remove_tree(self.root)


def visible_copy(notebook: Notebook, steps: list[Step]) -> bytes:
    """The student's notebook without hidden parts, for `%run` and for tests that read it."""
    return write_cells(notebook, [cell_node(step.kind, step.visible_source, step.cell) for step in steps])
