"""A student's notebooks and files, ready to be graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.model.lab import Lab, Notebook
from grader.model.notes import Note, NoteKind
from grader.submissions.matching import Match
from grader.submissions.notebooks import cell_node, read_cells, write_cells
from grader.submissions.placement import Step
from grader.submissions.repair import Repaired, repair
from grader.util.errors import Unreadable


@dataclass
class Submission:
    student: str
    notebooks: dict[str, bytes]  # by the name of the master notebook
    files: dict[str, Path | bytes] = field(default_factory=dict)  # the student's own, beside the notebook
    notes: list[Note] = field(default_factory=list)
    replaced_files: dict[str, Path | bytes] = field(default_factory=dict)  # their versions of the lab's
    appendix: list[str] = field(default_factory=list)  # Markdown, shown at the end of the last notebook

    @classmethod
    def of(cls, lab: Lab, student: str, answers: Mapping[Any, str]) -> "Submission":
        """The released notebooks, with `answers` filled in, which go by grade_id or (notebook, grade_id)."""

        def filled(notebook: Notebook) -> bytes:
            sources = [
                answers.get((notebook.name, cell.grade_id), answers.get(cell.grade_id, cell.released))
                for cell in notebook.cells
            ]
            nodes = [cell_node(c.kind, source, c) for c, source in zip(notebook.cells, sources, strict=True)]
            return write_cells(notebook, nodes)

        return cls(student, {notebook.name: filled(notebook) for notebook in lab.notebooks})

    @classmethod
    def answer_key(cls, lab: Lab) -> "Submission":
        answers = {(nb.name, c.grade_id): c.solution for nb in lab.notebooks for c in nb.cells if c.is_answer}
        return cls.of(lab, "key", answers)

    def repaired(self, lab: Lab, skip: frozenset[str] = frozenset()) -> dict[Notebook, Repaired]:
        """The cells to run, without those whose grade_id is in `skip`. Raises Unreadable."""
        repaired = {}
        for notebook in lab.notebooks:
            name, handed_in = f"{notebook.name}.ipynb", notebook.name in self.notebooks
            content = (self if handed_in else Submission.of(lab, "", {})).notebooks[notebook.name]
            match = Match(read_cells(name, content), notebook, lab.handed_out.get(notebook.name, ()))
            if not match.similarity():
                raise Unreadable(another_lab(name, lab))
            fixed = repaired[notebook] = repair(match)
            for steps in (fixed.steps, fixed.as_handed_in or []):
                steps[:] = [step for step in steps if not (step.cell and step.cell.grade_id in skip)]
            which = notebook.name if len(lab.notebooks) > 1 else ""
            answers = {cell for cell in notebook.cells if cell.is_answer}
            if not handed_in:
                fixed.notes.append(
                    Note(
                        NoteKind.NOTEBOOK_ABSENT,
                        "It was not handed in, and counts as unanswered.",
                        review=True,
                        about=which,
                    )
                )
            elif answers and answers.isdisjoint(match.copies):
                fixed.notes.append(
                    Note(
                        NoteKind.NO_ANSWERS_FOUND,
                        "None of the answer cells was found. Is it the right file?",
                        review=True,
                        about=which,
                    )
                )
        repaired[lab.notebooks[-1]].steps += [Step("markdown", text) for text in self.appendix]
        return repaired

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.notebooks.items():
            (folder / f"{name}.ipynb").write_bytes(content)


def another_lab(name: str, lab: Lab) -> str:
    return f"{name} is another lab's notebook: it lacks {lab.name}'s questions. Ask for the right one."
