"""What an autograder zip knows about its lab: the cells and checks, but no solution or marking scheme."""

import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from grader.analysis.names import names_in
from grader.model.lab import Cell, Lab, Notebook, Role
from grader.model.limits import Limits
from grader.util.errors import UserError

FORMAT = 1
BUNDLE_FILE = "lab.json"
KEY_FILE = "key.bin"  # only what the checks ask `expect.key` for
FILES_FOLDER = "lab-files"


@dataclass(frozen=True)
class Bundle:
    lab: Lab
    graded: str  # the name of the one notebook that otter is given
    limits: Limits
    seed: int
    false_failure_rate: float
    show_hidden: bool

    @property
    def notebook(self) -> Notebook:
        return next(notebook for notebook in self.lab.notebooks if notebook.name == self.graded)

    def to_json(self) -> str:
        notebooks = [
            asdict(replace(notebook, cells=tuple(map(_without_answers, notebook.cells))))
            for notebook in self.lab.notebooks
        ]
        lab = {each.name: getattr(self.lab, each.name) for each in fields(Lab)}
        lab |= {"notebooks": notebooks, "editable": sorted(self.lab.editable), "folder": None}
        return json.dumps(vars(self) | {"format": FORMAT, "lab": lab, "limits": asdict(self.limits)})

    @classmethod
    def read(cls, unpacked: Path) -> "Bundle":
        stored = json.loads((unpacked / BUNDLE_FILE).read_text())
        if stored.pop("format") != FORMAT:
            raise UserError(
                f"{BUNDLE_FILE} is from another version of grader. Run `grader gradescope` again."
            )
        lab = stored["lab"]
        lab |= {
            "notebooks": tuple(map(_notebook, lab["notebooks"])),
            "editable": frozenset(lab["editable"]),
            "folder": unpacked / FILES_FOLDER,
        }
        return cls(**stored | {"lab": Lab(**lab), "limits": Limits(**stored["limits"])})


def _notebook(stored: dict[str, Any]) -> Notebook:
    cells = tuple(Cell(**cell | {"role": Role(cell["role"])}) for cell in stored["cells"])
    return Notebook(stored["name"], cells, stored["metadata"])


def _without_answers(cell: Cell) -> Cell:
    """Matching a student's cells needs only the names that a solution defines."""
    names = sorted(names_in(cell.solution).binds) if cell.kind == "code" else []
    source = cell.source if cell.kind == "code" and cell.role in (Role.TEST, Role.LOCKED) else cell.released
    return replace(cell, solution="".join(f"{name} = ...\n" for name in names), source=source, scheme="")
