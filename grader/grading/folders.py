"""A student's folder in autograded/."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.model.lab import Lab
from grader.model.results import Result
from grader.util.files import write_atomically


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

    def is_finished(self, result: Result) -> bool:
        notebooks = () if result.failure else self.lab.notebooks
        return not self._unsaved.exists() and all(self.notebook(each.name).exists() for each in notebooks)

    def write(self, result: Result, own_files: Mapping[str, Path | bytes]) -> None:
        """Call `finish` once the gradebook has `result`. A failure withdraws the earlier notebooks."""
        if result.failure:
            if self.path.exists():
                self._unsaved.touch()
                for notebook in self.lab.notebooks:
                    self.notebook(notebook.name).unlink(missing_ok=True)
            return
        write_atomically(self._unsaved, b"")
        files: dict[str, Path | bytes] = {name: self.lab.folder / name for name in self.lab.files}
        files |= own_files
        files |= {f"{name}.ipynb": content for name, content in result.notebooks.items()}
        for name, content in files.items():
            # A student's file may have the name of a folder of the lab's, or the reverse.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                write_atomically(self.path / name, content)

    def finish(self) -> None:
        self._unsaved.unlink(missing_ok=True)
