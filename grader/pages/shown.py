"""The part of an autograded notebook that its student may see.

That notebook holds hidden tests and marking schemes, so the text of each fixed cell comes from the release.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from nbconvert.filters.ansi import strip_ansi

from grader.markup.image_files import FolderImages
from grader.markup.rendering import code_html, markdown_html, output_html
from grader.markup.sanitising import sanitise_outputs
from grader.model.lab import Cell, Lab, Notebook

# Shorter lines, such as `else:`, turn up by chance and give nothing away.
_SHORTEST_SECRET = 10
_STRING = re.compile(r"""(["'])(.*?)\1""")
_WITHHELD = Markup('<p class="muted">This output is left out, because it quotes a hidden check.</p>')


@dataclass(frozen=True)
class ShownCell:
    master: Cell | None  # None for a cell with no nbgrader role
    kind: str
    body: Markup
    outputs: list[Markup]


def shown_cells(lab: Lab, notebook: Notebook, cells: list[Any], own: FolderImages) -> Iterator[ShownCell]:
    masters = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id}
    given = {cell.released for cell in notebook.cells}
    labs = FolderImages(lab.folder)
    allowed = list(_allowed(masters, cells))
    secrets = _Secrets(notebook, "\n".join(source for _, source, _ in allowed))
    for master, source, cell in allowed:
        kind = cell["cell_type"]
        if kind == "markdown":
            body = markdown_html(source, cell.get("attachments"))
            body = (labs if source in given else own).embedded_in(body)
        else:
            body = code_html(source) if kind == "code" else Markup("<pre>{}</pre>").format(source)
        # What a hidden test printed or raised gives away its inputs and its expected values.
        ran_hidden = source != "".join(cell["source"]) or master is not None and bool(master.hidden)
        outputs = [] if ran_hidden else sanitise_outputs(cell.get("outputs", []))
        if source.strip() or master is not None:
            yield ShownCell(
                master,
                kind,
                body,
                [
                    _WITHHELD if secrets.are_in(each) else own.embedded_in(output_html(each))
                    for each in outputs
                ],
            )


def _allowed(masters: dict[str, Cell], cells: list[Any]) -> Iterator[tuple[Cell | None, str, Any]]:
    for cell in cells:
        role = cell["metadata"].get("nbgrader", {})
        master = masters.get(role.get("grade_id"))
        source = "".join(cell["source"])
        if master is not None:
            yield master, master.released if master.is_fixed or source == master.source else source, cell
        # A fixed cell that the master has lost since grading may still hold its hidden tests.
        elif role.get("solution") or not any(map(role.get, ("grade", "locked", "task"))):
            yield None, source, cell


class _Secrets:
    """Format 1 ran hidden tests in the process whose output is shown, and its notebooks may quote them."""

    def __init__(self, notebook: Notebook, known: str) -> None:
        def distinctive(texts: Iterable[str]) -> list[str]:
            return [text for text in set(texts) if len(text) >= _SHORTEST_SECRET and text not in known]

        hidden = "".join(cell.hidden for cell in notebook.cells if not cell.judged)
        self.lines = distinctive(line.strip() for line in hidden.splitlines())
        # A helper that a hidden test defined may raise its own message from a later cell.
        strings = (found[2] for found in _STRING.finditer(hidden))
        self.messages = distinctive(part.strip() for text in strings for part in re.split(r"\{.*?\}", text))

    def are_in(self, output: dict[str, Any]) -> bool:
        texts = [output.get("text", ""), output.get("evalue", ""), *output.get("traceback", [])]
        texts += [text for kind, text in output.get("data", {}).items() if kind.startswith("text/")]
        text = strip_ansi("\n".join(texts))
        text += html.unescape(text) if "data" in output else ""
        secrets = self.lines + self.messages if output["output_type"] == "error" else self.lines
        return any(secret in text for secret in secrets)
