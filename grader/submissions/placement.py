"""Where the master's cells go when a student has deleted or moved them.

Students' own cells never move, nor do cells that are in the master's order. Any other check runs after
the cells that it depends on, and before the next question can rebind their names.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from grader.analysis.dependencies import checked_names, flow
from grader.analysis.names import Names, names_in
from grader.model.lab import Cell, Role
from grader.submissions.matching import names_tested, normalise_spaces


@dataclass(eq=False)
class Step:
    """One cell of the autograded notebook."""

    kind: str
    source: str
    cell: Cell | None = None  # the master's cell that it stands for
    attachments: dict[str, Any] = field(default_factory=dict)
    followers: list["Step"] = field(default_factory=list)  # added right after it

    @classmethod
    def of(cls, cell: Cell) -> "Step":
        return cls(cell.kind, cell.source if cell.is_fixed else cell.released, cell)

    @property
    def visible_source(self) -> str:
        return (
            self.cell.released
            if self.cell and self.cell.is_fixed and self.source == self.cell.source
            else self.source
        )

    @property
    def is_students(self) -> bool:
        return not (self.cell and self.cell.is_fixed)

    @property
    def is_written(self) -> bool:
        """The student wrote something here."""
        given = normalise_spaces(self.cell.released) if self.cell else ""
        return self.is_students and (normalise_spaces(self.source) not in ("", given) or self.has_own_images)

    @property
    def has_own_images(self) -> bool:
        return bool(self.attachments) and not (self.cell and self.cell.attachments)

    @property
    def names(self) -> Names:
        if self.kind != "code":
            return Names()
        if self.cell and self.cell.is_automatic:
            return _names_of_test(self.cell)
        return names_in(self.source)


@lru_cache(maxsize=512)
def _names_of_test(test: Cell) -> Names:
    """A name that the test binds before it reads it, such as a loop's variable, needs no other cell."""
    source = test.released if test.judged else test.source
    binds = names_in(source).binds
    return Names(binds, names_tested(test) - (binds - flow(source).uses - checked_names(test)))


def place(steps: list[Step], lost: list[Cell], in_order: set[Cell], rank: dict[Cell, int]) -> list[str]:
    """Put `lost` cells into `steps` and move misplaced ones, in place. Returns the ids of the moved."""
    labelled = [step.cell for step in steps if step.cell and step.cell.grade_id]
    if labelled == sorted(labelled, key=rank.__getitem__):
        in_order.update(labelled)  # whatever the unlabelled cells were taken for
    layout = _Layout(steps, in_order, rank)
    present = {step.cell: step for step in steps if step.cell and step.cell.is_fixed}
    moved = []
    # Checks go last, because they depend on where everything else is.
    for cell in sorted([*lost, *present], key=lambda cell: (cell.is_automatic, rank[cell])):
        step = present.get(cell) or Step.of(cell)
        was = steps.index(step) if cell in present else None
        if was is not None:
            del steps[was]
        target = layout.for_check(step, was) if cell.is_automatic else layout.for_other(step, was)
        steps.insert(target, step)
        if was is None or target != was:
            moved += [cell.grade_id] * (was is not None)
            if not cell.is_automatic:
                in_order.add(cell)
            elif was is not None:
                in_order.discard(cell)
    return moved


@dataclass
class _Layout:
    steps: list[Step]
    in_order: set[Cell]
    rank: dict[Cell, int]

    def rank_of(self, step: Step) -> int:
        assert step.cell
        return self.rank[step.cell]

    def next_anchor(self, step: Step, start: int) -> int:
        """The first place from `start` on where a later cell of the master stands in order."""
        for position in range(start, len(self.steps)):
            other = self.steps[position]
            if other.cell in self.in_order and self.rank_of(other) > self.rank_of(step):
                return position
        return len(self.steps)

    def earlier(self, step: Step) -> list[tuple[int, Step]]:
        """The steps that come before `step` in the master, with their places."""
        return [(p, s) for p, s in enumerate(self.steps) if s.cell and self.rank_of(s) < self.rank_of(step)]

    def for_other(self, step: Step, was: int | None) -> int:
        if was is not None and (step.cell in self.in_order or not self.breaks_something(step, was)):
            return was
        anchors = [(position, other) for position, other in self.earlier(step) if other.cell in self.in_order]
        start, previous = anchors[-1] if anchors else (-1, None)
        if previous and previous.cell and previous.cell.is_answer:  # it may go on in the student's own cells
            return self.next_anchor(step, start + 1)
        # A moved cell that needs this one must still come after it.
        needing = (p for p, other in enumerate(self.steps[: start + 1]) if self.needs(other, step))
        return next(needing, start + 1) if not step.names.reads - step.names.binds else start + 1

    def needs(self, user: Step, step: Step) -> bool:
        later = user.cell is None or self.rank_of(user) > self.rank_of(step)
        return later and bool(user.names.reads & step.names.binds)

    def breaks_something(self, step: Step, position: int) -> bool:
        before, after = self.steps[:position], self.steps[position:]
        bound = {name for other in before for name in other.names.binds}
        awaited = {name for other in before for name in other.names.reads} - bound
        too_early = any(other.names.binds & (step.names.reads - step.names.binds - bound) for other in after)
        return step.kind != "code" or too_early or bool(awaited & step.names.binds)

    def for_check(self, step: Step, was: int | None) -> int:
        needed = self.closure(step.names.reads)
        earlier = self.earlier(step)
        answers = [(self.rank_of(s), p) for p, s in earlier if s.cell and s.cell.role is Role.ANSWER]
        in_order = was is not None and step.cell in self.in_order
        # Tests often repeat an import or a variable, so one needs another only for a name that it lacks.
        lacking = (
            needed.difference(*(other.names.binds for other in self.steps[:was])) if in_order else needed
        )
        inputs = [
            position
            for position, other in earlier
            if other.names.binds & (lacking if other.cell and other.cell.is_automatic else needed)
        ]
        start = max([*inputs, max(answers, default=(0, -1))[1]]) + 1
        if was is not None and was >= start and in_order:
            return was
        anchors = [position + 1 for position, other in earlier if other.cell in self.in_order]
        return self.once_bound(needed, self.next_anchor(step, max([start, *anchors])))

    def closure(self, names: frozenset[str]) -> frozenset[str]:
        """`names`, and all that the cells which bind them read."""
        reads: dict[str, list[Names]] = {}
        for step in self.steps:
            for name in (found := step.names).binds:
                reads.setdefault(name, []).append(found)
        needed, pending, seen = set(names), list(names), set()
        while pending:
            for found in reads.get(pending.pop(), ()):
                if found not in seen:
                    seen.add(found)
                    pending += found.reads - needed
                    needed |= found.reads
        return frozenset(needed)

    def once_bound(self, names: frozenset[str], position: int) -> int:
        """`position`, or further on if only a later cell of the student's own defines one of `names`."""
        unbound = set(names).difference(*(step.names.binds for step in self.steps[:position]))
        for later, step in enumerate(self.steps[position:] if unbound else [], position):
            if step.cell is None and unbound & step.names.binds:
                position = later + 1
            unbound -= step.names.binds
        return position
