"""Which of the master's cells each of a student's cells is: by metadata, then content, then position."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz

from grader.analysis.names import names_in
from grader.model.lab import Cell, Notebook, Role
from grader.submissions.notebooks import SubmittedCell

_ALIKE = 80  # per cent
_COMPARED = 1500  # characters
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)\w*[ \t]*$\n?", re.MULTILINE)
_CHECK_PARAMETERS = re.compile(r"check\s+def \w+\(([^)]*)\)")


def normalise_spaces(text: str) -> str:
    return " ".join(text.split())


def as_code(submitted: SubmittedCell) -> str:
    return submitted.source if submitted.kind == "code" else _FENCE.sub("", submitted.source)


def text_similarity(submitted: SubmittedCell, cell: Cell) -> float:
    return fuzz.ratio(submitted.source[:_COMPARED].strip(), cell.released[:_COMPARED].strip())


def is_untouched(submitted: SubmittedCell, cell: Cell) -> bool:
    return normalise_spaces(submitted.source) == normalise_spaces(cell.released)


def names_tested(test: Cell) -> frozenset[str]:
    if not test.judged:
        return names_in(test.source).reads
    parameters = re.findall(r"\w+", " ".join(_CHECK_PARAMETERS.findall(test.hidden)))
    return names_in(test.released).reads.union(parameters)


@lru_cache(maxsize=16)
def answer_names(master: Notebook) -> dict[Cell, frozenset[str]]:
    """The names by which each automatically graded answer can be recognised."""
    tested = {name for cell in master.cells if cell.is_automatic for name in names_tested(cell)}
    given = {
        name for cell in master.cells if cell.role is Role.LOCKED for name in names_in(cell.source).binds
    }
    answers = [cell for cell in master.cells if cell.is_answer and cell.kind == "code"]
    binds = {cell: names_in(cell.solution).binds for cell in answers}
    found = {cell: names & {cell.grade_id} or (names & tested) - given for cell, names in binds.items()}
    return {cell: names for cell, names in found.items() if names}


@dataclass(frozen=True)
class Stray:
    """A written cell that has one answer's label, and lies in the place of a hand-marked other."""

    label: Cell
    place: Cell
    is_reassigned: bool
    is_ambiguous: bool


class Match:
    """`copies[cell]` lists the submitted cells that stand for a master cell, in the student's order."""

    def __init__(
        self,
        submitted_cells: list[SubmittedCell],
        master: Notebook,
        handed_out: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`handed_out` is the notebook's entry in `Lab.handed_out`, if it has one."""
        self.submitted_cells, self.master, self.handed_out = submitted_cells, master, handed_out
        self.position = {submitted: index for index, submitted in enumerate(submitted_cells)}
        self.rank = {cell: index for index, cell in enumerate(master.cells)}
        self.copies: dict[Cell, list[SubmittedCell]] = defaultdict(list)
        self.free = dict.fromkeys(submitted_cells)
        self._by_labels()
        self._by_text()
        self.strays = self._by_question()
        self._by_names_and_position()

    def _claim(self, cell: Cell, submitted: SubmittedCell) -> None:
        self.copies[cell].append(submitted)
        del self.free[submitted]

    def _unmatched(self) -> list[Cell]:
        return [cell for cell in self.master.cells if cell not in self.copies]

    def _by_labels(self) -> None:
        by_grade_id = {cell.grade_id: cell for cell in self.master.cells if cell.grade_id}
        labelled = {submitted.grade_id for submitted in self.submitted_cells}
        lost = {
            n
            for cell, names in answer_names(self.master).items()
            if cell.grade_id not in labelled
            for n in names
        }
        for submitted in self.submitted_cells:
            cell = by_grade_id.get(submitted.grade_id)
            # An answer that was merged into a fixed cell would be overwritten with it.
            if cell and not (cell.is_fixed and lost & _own_names(submitted, cell)):
                self._claim(cell, submitted)
        by_id = {cell.id: cell for cell in self._unmatched() if cell.id}
        pairs = [(by_id[submitted.id], submitted) for submitted in self.free if submitted.id in by_id]
        # Some editors number cells by position, so ids count only while they agree with the text.
        others = [(cell, submitted) for cell, submitted in pairs if not cell.is_answer]
        if sum(text_similarity(submitted, cell) >= _ALIKE for cell, submitted in others) >= 0.9 * len(others):
            for cell, submitted in pairs:
                if not (cell.is_fixed and _own_names(submitted, cell)):
                    self._claim(cell, submitted)

    def _by_text(self) -> None:
        waiting = defaultdict(list)
        for cell in self._unmatched():
            if not cell.is_answer and cell.released.strip():
                waiting[normalise_spaces(cell.released)].append(cell)
        for submitted in list(self.free):
            if cells := waiting.get(normalise_spaces(submitted.source)):
                self._claim(cells.pop(0), submitted)
        for cell in self._unmatched():
            if not cell.is_answer and cell.released.strip():
                alike = [
                    d for d in self.free if text_similarity(d, cell) >= _ALIKE and not _own_names(d, cell)
                ]
                if alike:
                    self._claim(cell, max(alike, key=lambda submitted: text_similarity(submitted, cell)))

    def _by_question(self) -> list[Stray]:
        """A pasted cell keeps its label, so the question above it says more about what it answers."""
        under = self._answers_expected()
        written = {
            cell: [submitted for submitted in copies if not is_untouched(submitted, cell)]
            for cell, copies in self.copies.items()
            if cell.is_answer
        }
        at_home = {cell: [d for d in copies if cell in under[d]] for cell, copies in written.items()}
        strays: list[Stray] = []
        for cell, copies in written.items():
            names = answer_names(self.master).get(cell, frozenset())
            for submitted in copies:
                is_spare = at_home[cell][:1] not in ([], [submitted])
                if not is_spare and (at_home[cell] or cell.role is not Role.MANUAL):
                    continue
                places = self._places(submitted, cell, under[submitted])
                if not places or names & names_in(as_code(submitted)).binds:
                    continue
                if vacant := [place for place in places if not at_home.get(place)]:
                    place = min(vacant, key=lambda each: any(each is stray.place for stray in strays))
                    # With no question between them, it may as well be the second half of its own answer.
                    may_be_half = cell in under[submitted] and place not in self.copies
                    strays.append(Stray(cell, place, True, len(vacant) > 1 or may_be_half))
                    self._reassign(submitted, cell, place)
                elif is_spare and cell.kind != "code" and submitted.source != at_home[cell][0].source:
                    strays.append(Stray(cell, places[0], False, True))
        return strays

    def _answers_expected(self) -> dict[SubmittedCell, list[Cell]]:
        """For each submitted cell, the answers that the master has right after the question above it."""
        runs: dict[SubmittedCell, list[Cell]] = {}
        first: list[Cell] = []
        run = first
        for cell in self.master.cells:
            if cell.is_answer:
                run.append(cell)
            elif cell in self.copies:
                run = []
                runs |= dict.fromkeys(self.copies[cell], run)
        expected, run = {}, first
        for submitted in self.submitted_cells:
            run = expected[submitted] = runs.get(submitted, run)
        return expected

    def _places(self, submitted: SubmittedCell, label: Cell, expected: list[Cell]) -> list[Cell]:
        """The hand-marked answers among `expected` that `submitted` could be."""
        if label in expected:
            expected = [
                cell
                for cell in expected[expected.index(label) + 1 :]
                if all(self.position[d] < self.position[submitted] for d in self.copies.get(cell, ()))
            ]
        return [cell for cell in expected if cell.role is Role.MANUAL and _reads_as(submitted, cell.kind)]

    def _reassign(self, submitted: SubmittedCell, label: Cell, place: Cell) -> None:
        self.copies[label].remove(submitted)
        if not self.copies[label]:
            del self.copies[label]
        self.copies[place] = sorted([*self.copies[place], submitted], key=self.position.__getitem__)

    def _by_names_and_position(self) -> None:
        for cell, names in answer_names(self.master).items():
            if cell not in self.copies:
                defining = [
                    submitted for submitted in self.free if names & names_in(as_code(submitted)).binds
                ]
                gap = set(self._gap(cell))
                defining.sort(key=lambda d: (d not in gap, is_untouched(d, cell), d.kind != "code"))
                if defining and (cell.role is Role.ANSWER or defining[0] in gap):
                    self._claim(cell, defining[0])
        for cell in self._unmatched():
            if cell.is_answer:
                fitting = [
                    submitted
                    for submitted in self._gap(cell)
                    if submitted.source.strip() and _reads_as(submitted, cell.kind)
                ]
                if fitting:
                    self._claim(cell, min(fitting, key=lambda submitted: submitted.kind != cell.kind))

    def _gap(self, cell: Cell) -> list[SubmittedCell]:
        """The unmatched cells between the cell's nearest neighbours that are where they belong."""
        anchors = {self.rank[each]: self.position[submitted] for each, submitted in self.in_order().items()}
        start = max((position for rank, position in anchors.items() if rank < self.rank[cell]), default=-1)
        stop = min((position for rank, position in anchors.items() if rank > self.rank[cell]), default=None)
        return [submitted for submitted in self.submitted_cells[start + 1 : stop] if submitted in self.free]

    def in_order(self) -> dict[Cell, SubmittedCell]:
        """The most cells that are still in the master's order. The others were moved."""
        pairs = [
            (cell, submitted)
            for cell, submitted_cells in self.copies.items()
            for submitted in submitted_cells
        ]
        pairs.sort(key=lambda pair: self.position[pair[1]])
        return dict(pairs[index] for index in _longest_rise(self.rank[cell] for cell, _ in pairs))

    def similarity(self) -> float:
        """From 0 for another lab's notebook to 1: how much of the master's text and names it has."""
        texts = [cell for cell in self.master.cells if not cell.is_answer and cell.released.strip()]
        same_text = sum(
            any(text_similarity(d, cell) >= _ALIKE for d in self.copies.get(cell, ())) for cell in texts
        )
        wanted = answer_names(self.master)
        bound = (
            {name for submitted in self.submitted_cells for name in names_in(as_code(submitted)).binds}
            if wanted
            else set()
        )
        named = sum(bool(names & bound) for names in wanted.values()) / max(len(wanted), 1)
        labels = {submitted.grade_id for submitted in self.submitted_cells} - {""}
        foreign = labels - {cell.grade_id for cell in self.master.cells} - dict(self.handed_out).keys()
        answers = labels & {cell.grade_id for cell in self.master.cells if cell.is_answer}
        if len(foreign) > len(answers) and named < 0.5:
            return 0
        shared = same_text / len(texts) if texts else float(not wanted)
        if named or (answers and not foreign and not wanted):
            return (max(shared, 0.1) + named) / 2
        return shared / 2 if shared >= 0.5 else 0


def _own_names(submitted: SubmittedCell, cell: Cell) -> frozenset[str]:
    """Names that the submitted cell binds and the master's cell does not."""
    if submitted.kind != "code":
        return frozenset()
    return names_in(submitted.source).binds - names_in(cell.released).binds


def _reads_as(submitted: SubmittedCell, kind: str) -> bool:
    names = names_in(as_code(submitted))
    if kind == "code":
        return submitted.kind == "code" or (names.is_python and bool(names.binds))
    return submitted.kind != "code" or not names.is_python


def _longest_rise(values: Iterable[int]) -> list[int]:
    """Indices of a longest strictly rising subsequence."""
    tops: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, value in enumerate(values):
        length = bisect_left(tops, value)
        previous.append(ends[length - 1] if length else -1)
        tops[length : length + 1], ends[length : length + 1] = [value], [index]
    chain = ends[-1:]
    while chain and previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]
