"""The recipes of docs/authoring.md as a course, with the sample answers in recipe_samples/."""

import re
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path

import nbformat

SAMPLES = Path(__file__).with_name("recipe_samples")
_SECTION = (Path(__file__).parents[1] / "docs" / "authoring.md").read_text().partition("## Recipes")[2]
TEMPLATE, SETUP, *_BLOCKS = re.findall(r"```python\n(.*?)```", _SECTION, re.DOTALL)


@dataclass(frozen=True)
class Recipe:
    solution: str
    body: str

    @property
    def name(self) -> str:
        return re.findall(r'expect\.key\("(\w+)"\)', self.body)[0]

    @property
    def hidden(self) -> str:
        check = f"def is_right({self.name}):\n{textwrap.indent(self.body, '    ')}"
        return re.sub(r"def is_right.*\n.*\n", lambda _: check, TEMPLATE)


RECIPES = [Recipe(*pair) for pair in zip(_BLOCKS[::2], _BLOCKS[1::2], strict=True)]


def _cell(source: str, grade_id: str, **flags: object) -> nbformat.NotebookNode:
    role = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": role | {"grade_id": grade_id} | flags})


def write_course(folder: Path) -> None:
    cells = [_cell(SETUP, "setup", locked=True)]
    for each in RECIPES:
        cells.append(_cell(each.solution, each.name, solution=True))
        cells.append(_cell(each.hidden, f"{each.name}_check", grade=True, locked=True, points=1))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (folder / "source/recipes").mkdir(parents=True)
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "source/recipes/recipes.ipynb"
    )
    shutil.copytree(SAMPLES, folder / "samples/recipes")
    (folder / "nbgrader_config.py").write_text("c.Execute.timeout = 180\n")
