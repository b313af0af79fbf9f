"""Turn a matched notebook into the cells to run: the student's in order, and the master's restored."""

from collections import defaultdict
from dataclasses import dataclass

from grader.analysis.imports import imports_in
from grader.analysis.names import names_in
from grader.model.lab import Cell, Notebook, Role
from grader.model.notes import Note, NoteKind
from grader.submissions.local_setup import without_local_setup
from grader.submissions.matching import Match, as_code, is_untouched, normalise_spaces, text_similarity
from grader.submissions.notebooks import SubmittedCell
from grader.submissions.placement import Step, place
from grader.util.digests import digest

_REPAIRS = {
    NoteKind.LABELS_LOST: "Cells had lost their nbgrader labels and were recognised by content and position",
    NoteKind.CELL_DUPLICATED: "Duplicated cells were read as one answer",
    NoteKind.CELL_RETYPED: "Cells of the wrong type were changed back",
    NoteKind.CELL_EDITED: "Read-only cells had been changed, and the original text was used",
    NoteKind.IMPORTS_KEPT: "Imports added to read-only cells were kept",
    NoteKind.CELL_MOVED: "Cells were moved back to where they belong",
    NoteKind.CELL_DELETED: "Deleted cells were put back",
    NoteKind.ANSWER_NOT_FOUND: "Answer cells were not found",
    NoteKind.ANSWER_BELOW_CELL: "Text below an untouched answer cell was taken as the answer",
    NoteKind.SETUP_SKIPPED: "Lines that only set up the student's own machine were skipped",
}


@dataclass
class Repaired:
    steps: list[Step]
    notes: list[Note]
    answers: dict[str, str]  # by grade_id: a hash of the work that a mark is for, or "" if there is none


def repair(match: Match) -> Repaired:
    return _Repair(match).run()


class _Repair:
    def __init__(self, match: Match) -> None:
        self.match, self.master = match, match.master
        self.in_order = match.in_order()
        self.done: dict[NoteKind, list[str]] = defaultdict(list)
        # Each cell starts as one of the student's own, and is then claimed, merged or dropped.
        self.steps = {d: Step(d.kind, d.source, attachments=d.attachments) for d in match.submitted_cells}

    def run(self) -> Repaired:
        for cell in self.master.cells:
            if copies := self.match.copies.get(cell):
                if cell.is_fixed:
                    self.restore(cell, copies)
                elif cell.is_answer:
                    self.choose(cell, copies)
                else:
                    self.steps[self.in_order.get(cell, copies[0])].cell = cell
                if cell.grade_id and not any(submitted.grade_id for submitted in copies):
                    self.done[NoteKind.LABELS_LOST].append(cell.grade_id)
        steps = [each for step in self.steps.values() for each in (step, *step.followers)]
        lost = [cell for cell in self.master.cells if cell.grade_id and cell not in self.match.copies]
        for cell in lost:
            self.done[NoteKind.ANSWER_NOT_FOUND if cell.is_answer else NoteKind.CELL_DELETED].append(
                cell.grade_id
            )
        for step in steps:
            if step.kind == "code" and step.is_students:
                step.source, skipped = without_local_setup(step.source)
                self.done[NoteKind.SETUP_SKIPPED] += skipped
        self.done[NoteKind.CELL_MOVED] = place(steps, lost, set(self.in_order), self.match.rank)
        notes = [
            Note(kind, f"{text}: {_listed(self.done[kind])}.")
            for kind, text in _REPAIRS.items()
            if self.done[kind]
        ]
        return Repaired(steps, notes, _answers(self.master, steps, set(lost)))

    def following(self, submitted: SubmittedCell) -> list[SubmittedCell]:
        """The unmatched cells right after `submitted`."""
        run = []
        for later in self.match.submitted_cells[self.match.position[submitted] + 1 :]:
            if later not in self.match.free:
                break
            run.append(later)
        return [each for each in run if each in self.steps and each.source.strip()]

    def restore(self, cell: Cell, copies: list[SubmittedCell]) -> None:
        kept = max(
            copies,
            key=lambda submitted: (text_similarity(submitted, cell), submitted is self.in_order.get(cell)),
        )
        if kept is not self.in_order.get(cell):
            self.in_order.pop(cell, None)
        step = self.steps[kept] = Step.of(cell)
        if kept.kind != cell.kind:
            self.done[NoteKind.CELL_RETYPED].append(cell.grade_id)
        edited = not is_untouched(kept, cell)
        if edited:
            self.done[NoteKind.CELL_EDITED].append(cell.grade_id)
            own = [each for each in imports_in(kept.source) if each not in imports_in(cell.released)]
            added = [each.statement for each in own if each.is_top_level]
            if added and cell.role is Role.LOCKED and cell.kind == "code":
                step.followers.append(Step("code", "\n".join(added)))
                self.done[NoteKind.IMPORTS_KEPT].append(cell.grade_id)
        # A copy, or the other half of a split cell, would run the master's lines twice.
        lines = set(map(normalise_spaces, cell.released.splitlines())) | {""}
        for other in [*copies, *(self.following(kept)[:1] if edited else [])]:
            if other is not kept and lines.issuperset(map(normalise_spaces, other.source.splitlines())):
                del self.steps[other]
                self.done[NoteKind.CELL_DUPLICATED] += [cell.grade_id] * (other in copies)

    def choose(self, cell: Cell, copies: list[SubmittedCell]) -> None:
        written = [submitted for submitted in copies if not is_untouched(submitted, cell)] or copies[:1]
        kept = self.in_order[cell] if self.in_order.get(cell) in written else written[-1]
        if len(copies) > 1:
            self.done[NoteKind.CELL_DUPLICATED].append(cell.grade_id)
        if any(submitted.kind != cell.kind for submitted in written):
            self.done[NoteKind.CELL_RETYPED].append(cell.grade_id)
        for submitted in set(copies).difference(written):
            del self.steps[submitted]
        if cell.kind == "code":
            self.choose_code(cell, written, kept)
        else:
            self.merge_prose(cell, written, kept)
        self.steps[kept].cell = cell

    def choose_code(self, cell: Cell, written: list[SubmittedCell], kept: SubmittedCell) -> None:
        """Copies that differ all run, as they did for the student."""
        below = self.following(kept)
        halves = [d for d in below if kept.kind == d.kind != "code" and names_in(as_code(d)).is_python]
        for submitted in [*written, *halves]:
            self.steps[submitted] = Step("code", as_code(submitted))
        for submitted in [*written, *below[:1]]:
            beside = abs(self.match.position[submitted] - self.match.position[kept]) < max(len(written), 2)
            repeated = beside and submitted.source == kept.source and submitted in written
            if submitted is not kept and (repeated or is_untouched(submitted, cell)):
                del self.steps[submitted]

    def merge_prose(self, cell: Cell, written: list[SubmittedCell], kept: SubmittedCell) -> None:
        below = [submitted for submitted in self.following(kept) if submitted.kind != "code"]
        if below and is_untouched(kept, cell):
            self.done[NoteKind.ANSWER_BELOW_CELL].append(cell.grade_id)
            parts = below
        else:
            parts = written + below
        attachments = {name: image for part in parts for name, image in part.attachments.items()}
        for part in parts:
            if part is not kept:
                del self.steps[part]
        text = "\n\n".join(dict.fromkeys(part.source for part in parts))
        self.steps[kept] = Step(cell.kind, text, attachments=attachments)


def _listed(names: list[str]) -> str:
    names = [name[:80] for name in dict.fromkeys(names)]
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _answers(master: Notebook, steps: list[Step], lost: set[Cell]) -> dict[str, str]:
    """An answer is its cell and the student's own cells around it, since they may have written there."""
    work: dict[Cell | None, list[object]] = defaultdict(list)
    answer = None
    for before, step in zip([None, *steps], steps, strict=False):
        if step.cell and step.cell.is_answer:
            answer = step.cell
            if before and before.kind != "code" and before.is_written:
                work[answer].append(before.source)
        elif step.cell:
            answer = None
        if step.is_written:
            work[answer].append([step.source, step.attachments])
    hashes, latest = {}, None
    for cell in master.cells:
        latest = cell if cell.is_answer else latest
        if cell.is_answer:
            hashes[cell.grade_id] = digest(work[cell]) if work[cell] or cell in lost else ""
        elif cell.is_automatic:
            hashes[cell.grade_id] = digest(work[latest])
        elif cell.points is not None:
            hashes[cell.grade_id] = digest([step.source for step in steps if step.is_written])
    return hashes
