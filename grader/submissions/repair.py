"""Turn a matched notebook into the cells to run: the student's in order, and the master's restored."""

from collections import defaultdict
from dataclasses import dataclass, replace

from grader.analysis.imports import imports_in
from grader.analysis.names import names_in
from grader.model.lab import Cell, Role
from grader.model.notes import Note, NoteKind
from grader.submissions.additions import Addition, addition_to
from grader.submissions.answers import answer_hashes
from grader.submissions.handed_in import as_handed_in
from grader.submissions.leftovers import find_leftovers
from grader.submissions.local_setup import as_hashed, without_local_setup
from grader.submissions.matching import Match, as_code, is_untouched, normalise_spaces, text_similarity
from grader.submissions.notebooks import SubmittedCell
from grader.submissions.placement import Step, place
from grader.submissions.prose import joined
from grader.util.digests import digest

_REPAIRS = {
    NoteKind.LABELS_LOST: "Cells had lost their nbgrader labels and were recognised by content and position",
    NoteKind.CELL_DUPLICATED: "Duplicated cells were read as one answer",
    NoteKind.CELL_RETYPED: "Cells of the wrong type were changed back",
    NoteKind.CELL_EDITED: "Read-only cells had been changed, and the original text was used",
    NoteKind.IMPORTS_KEPT: "Imports added to read-only cells were kept",
    NoteKind.CELL_MOVED: "Cells were moved back to where they belong",
    NoteKind.CELL_DELETED: "Cells that the lab has and this notebook lacks were put back",
    NoteKind.ANSWER_NOT_FOUND: "Answer cells were not found",
    NoteKind.ANSWER_BELOW_CELL: "Text below an untouched answer cell was taken as the answer",
    NoteKind.SETUP_SKIPPED: "Lines that only set up the student's own machine were skipped",
    NoteKind.ANSWER_REASSIGNED: "Cells with another answer's label were given to the question above them",
    NoteKind.ANSWER_AMBIGUOUS: "It is unclear which question a pasted cell answers",
    NoteKind.ANSWER_IN_FIXED_CELL: "Text added to read-only cells may be an answer, and is shown below them",
    NoteKind.CODE_NOT_RUN: "Other cells need code that was added to test cells, where it does not run",
}
_FOR_REVIEW = (NoteKind.ANSWER_AMBIGUOUS, NoteKind.ANSWER_IN_FIXED_CELL, NoteKind.CODE_NOT_RUN)


@dataclass
class Repaired:
    steps: list[Step]
    notes: list[Note]
    answers: dict[str, str]  # by grade_id: a hash of the work that a mark is for, or "" if there is none
    as_handed_in: list[Step] | None = None  # without the repairs; None where the same code would run


def repair(match: Match) -> Repaired:
    return _Repair(match).run()


class _Repair:
    def __init__(self, match: Match) -> None:
        self.match, self.master = match, match.master
        self.in_order = match.in_order()
        self.done: dict[NoteKind, list[str]] = defaultdict(list)
        # Each cell starts as one of the student's own, and is then claimed, merged or dropped.
        self.steps = {d: Step(d.kind, d.source, attachments=d.attachments) for d in match.submitted_cells}
        self.handed_out = dict(match.handed_out)
        self.leftovers = find_leftovers(match)
        self.additions: dict[Cell, Addition] = {}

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
            if not self.handed_out or cell.grade_id in self.handed_out:
                kind = NoteKind.ANSWER_NOT_FOUND if cell.is_answer else NoteKind.CELL_DELETED
                self.done[kind].append(cell.grade_id)
        hashed = {}
        for step in steps:
            if step.kind == "code" and step.is_students:
                hashed[step] = replace(step, source=as_hashed(step.source))
                step.source, skipped = without_local_setup(step.source)
                self.done[NoteKind.SETUP_SKIPPED] += skipped
        moved = self.done[NoteKind.CELL_MOVED] = place(steps, lost, set(self.in_order), self.match.rank)
        leftovers = {
            hashed.get(self.steps[submitted], self.steps[submitted]): leftover
            for submitted, leftover in self.leftovers.items()
        }
        answers = answer_hashes(self.master, [hashed.get(step, step) for step in steps], set(lost), leftovers)
        self.note_strays()
        self.weigh_additions(steps, answers)
        unrepaired = as_handed_in(self.match, self.steps, steps, set(moved))
        notes = [
            Note(kind, f"{text}: {_listed(self.done[kind])}.", review=kind in _FOR_REVIEW)
            for kind, text in _REPAIRS.items()
            if self.done[kind]
        ]
        return Repaired(self.with_additions(steps), notes, answers, unrepaired)

    def note_strays(self) -> None:
        kept_own = {cell for cell, copies in self.match.copies.items() if _has_own_answer(cell, copies)}
        for stray in self.match.strays:
            label, place = stray.label.grade_id, stray.place.grade_id
            if stray.is_reassigned:
                self.done[NoteKind.ANSWER_REASSIGNED].append(f"{place} (labelled {label})")
            # Where its own question is left without an answer, the cell may only have slipped.
            if stray.is_ambiguous or stray.label not in kept_own:
                self.done[NoteKind.ANSWER_AMBIGUOUS].append(f"{label} or {place}")

    def weigh_additions(self, steps: list[Step], answers: dict[str, str]) -> None:
        """Ask for a review where an addition may be work, and keep an answer beside it from being blank."""
        for cell, addition in self.additions.items():
            rank = self.match.rank[cell]
            beside = self.master.cells[max(rank - 1, 0) : rank + 2]
            marked = [each for each in beside if each.role is Role.MANUAL]
            blank = [each for each in marked if not answers[each.grade_id]]
            if addition.is_prose(is_only_answer=cell.role is Role.TASK or bool(blank)):
                if marked or cell.role is Role.TASK:
                    self.done[NoteKind.ANSWER_IN_FIXED_CELL].append(cell.grade_id)
            else:
                blank = [each for each in blank if self.match.rank[each] > rank and addition.may_answer(each)]
            answers.update({each.grade_id: digest(addition.text, addition.attachments) for each in blank})
            # The notebook as handed in has the master's tests too, so running it would not show this loss.
            if cell.is_automatic and addition.binds:
                unbound = addition.binds.difference(*(step.names.binds for step in steps))
                if any(step.names.reads & unbound for step in steps):
                    self.done[NoteKind.CODE_NOT_RUN].append(cell.grade_id)

    def with_additions(self, steps: list[Step]) -> list[Step]:
        shown = []
        for step in steps:
            shown.append(step)
            if step.cell in self.additions:
                shown.append(self.additions[step.cell].step())
        return shown

    def following(self, submitted: SubmittedCell) -> list[SubmittedCell]:
        """The unmatched cells right after `submitted`."""
        run = []
        for later in self.match.submitted_cells[self.match.position[submitted] + 1 :]:
            if later not in self.match.free or later in self.leftovers:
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
            originals = [cell.released, self.handed_out.get(cell.grade_id, cell.released)]
            by_student = not kept.is_as_released and kept.source != originals[-1]
            # Also those of an earlier release, since the answers were written with them at hand.
            own = [each for each in imports_in(kept.source) if each not in imports_in(cell.released)]
            added = [each.statement for each in own if each.is_top_level]
            keeps_imports = bool(added) and cell.role is Role.LOCKED and cell.kind == "code"
            if keeps_imports:
                step.followers.append(Step("code", "\n".join(added)))
            if by_student:
                self.done[NoteKind.CELL_EDITED].append(cell.grade_id)
                self.done[NoteKind.IMPORTS_KEPT] += [cell.grade_id] * keeps_imports
                if addition := addition_to(cell, kept, originals, is_first=not self.match.rank[cell]):
                    self.additions[cell] = addition
        # A copy, or the other half of a split cell, would run the master's lines twice.
        lines = set(map(normalise_spaces, cell.released.splitlines())) | {""}
        for other in [*copies, *(self.following(kept)[:1] if edited else [])]:
            if other is not kept and lines.issuperset(map(normalise_spaces, other.source.splitlines())):
                del self.steps[other]
                self.done[NoteKind.CELL_DUPLICATED] += [cell.grade_id] * (other in copies)

    def choose(self, cell: Cell, copies: list[SubmittedCell]) -> None:
        written = [submitted for submitted in copies if not is_untouched(submitted, cell)] or copies[:1]
        kept = self.in_order[cell] if self.in_order.get(cell) in written else written[-1]
        if sum(submitted.grade_id in ("", cell.grade_id) for submitted in copies) > 1:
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
        for part in parts:
            if part is not kept:
                del self.steps[part]
        text, attachments = joined(parts)
        self.steps[kept] = Step(cell.kind, text, attachments=attachments)


def _listed(names: list[str]) -> str:
    names = [name[:80] for name in dict.fromkeys(names)]
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _has_own_answer(cell: Cell, copies: list[SubmittedCell]) -> bool:
    return any(each.grade_id in ("", cell.grade_id) and not is_untouched(each, cell) for each in copies)
