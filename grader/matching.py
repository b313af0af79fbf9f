"""Which of the master's cells each of a student's cells is: by metadata, then content, then position."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import fuzz

from grader.lab import Cell, Notebook, Role
from grader.names import names_in
from grader.notebooks import Draft

_ALIKE = 80  # per cent
_COMPARED = 1500  # characters
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)\w*[ \t]*$\n?", re.MULTILINE)
_CHECK_PARAMETERS = re.compile(r"check\s+def \w+\(([^)]*)\)")


def squeezed(text: str) -> str:
    return " ".join(text.split())


def as_code(draft: Draft) -> str:
    return draft.source if draft.kind == "code" else _FENCE.sub("", draft.source)


def likeness(draft: Draft, cell: Cell) -> float:
    return fuzz.ratio(draft.source[:_COMPARED].strip(), cell.released[:_COMPARED].strip())


def is_untouched(draft: Draft, cell: Cell) -> bool:
    return squeezed(draft.source) == squeezed(cell.released)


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


class Match:
    """`copies[cell]` lists the drafts that stand for a master cell, in the student's order."""

    def __init__(self, drafts: list[Draft], master: Notebook) -> None:
        self.drafts, self.master = drafts, master
        self.position = {draft: index for index, draft in enumerate(drafts)}
        self.rank = {cell: index for index, cell in enumerate(master.cells)}
        self.copies: dict[Cell, list[Draft]] = defaultdict(list)
        self.free = dict.fromkeys(drafts)
        self._by_labels()
        self._by_text()
        self._by_names_and_position()

    def _claim(self, cell: Cell, draft: Draft) -> None:
        self.copies[cell].append(draft)
        del self.free[draft]

    def _unmatched(self) -> list[Cell]:
        return [cell for cell in self.master.cells if cell not in self.copies]

    def _by_labels(self) -> None:
        by_grade_id = {cell.grade_id: cell for cell in self.master.cells if cell.grade_id}
        labelled = {draft.grade_id for draft in self.drafts}
        lost = {
            n
            for cell, names in answer_names(self.master).items()
            if cell.grade_id not in labelled
            for n in names
        }
        for draft in self.drafts:
            cell = by_grade_id.get(draft.grade_id)
            # An answer that was merged into a fixed cell would be overwritten with it.
            if cell and not (cell.is_fixed and lost & _own_names(draft, cell)):
                self._claim(cell, draft)
        by_id = {cell.id: cell for cell in self._unmatched() if cell.id}
        pairs = [(by_id[draft.id], draft) for draft in self.free if draft.id in by_id]
        # Some editors number cells by position, so ids count only while they agree with the text.
        others = [(cell, draft) for cell, draft in pairs if not cell.is_answer]
        if sum(likeness(draft, cell) >= _ALIKE for cell, draft in others) >= 0.9 * len(others):
            for cell, draft in pairs:
                if not (cell.is_fixed and _own_names(draft, cell)):
                    self._claim(cell, draft)

    def _by_text(self) -> None:
        waiting = defaultdict(list)
        for cell in self._unmatched():
            if not cell.is_answer and cell.released.strip():
                waiting[squeezed(cell.released)].append(cell)
        for draft in list(self.free):
            if cells := waiting.get(squeezed(draft.source)):
                self._claim(cells.pop(0), draft)
        for cell in self._unmatched():
            if not cell.is_answer and cell.released.strip():
                alike = [d for d in self.free if likeness(d, cell) >= _ALIKE and not _own_names(d, cell)]
                if alike:
                    self._claim(cell, max(alike, key=lambda draft: likeness(draft, cell)))

    def _by_names_and_position(self) -> None:
        for cell, names in answer_names(self.master).items():
            if cell not in self.copies:
                defining = [draft for draft in self.free if names & names_in(as_code(draft)).binds]
                gap = set(self._gap(cell))
                defining.sort(key=lambda d: (d not in gap, is_untouched(d, cell), d.kind != "code"))
                if defining and (cell.role is Role.ANSWER or defining[0] in gap):
                    self._claim(cell, defining[0])
        for cell in self._unmatched():
            if cell.is_answer:
                fitting = [
                    draft for draft in self._gap(cell) if draft.source.strip() and _reads_as(draft, cell.kind)
                ]
                if fitting:
                    self._claim(cell, min(fitting, key=lambda draft: draft.kind != cell.kind))

    def _gap(self, cell: Cell) -> list[Draft]:
        """The unmatched drafts between the cell's nearest neighbours that are where they belong."""
        anchors = {self.rank[each]: self.position[draft] for each, draft in self.in_order().items()}
        start = max((position for rank, position in anchors.items() if rank < self.rank[cell]), default=-1)
        stop = min((position for rank, position in anchors.items() if rank > self.rank[cell]), default=None)
        return [draft for draft in self.drafts[start + 1 : stop] if draft in self.free]

    def in_order(self) -> dict[Cell, Draft]:
        """The most cells that are still in the master's order. The others were moved."""
        pairs = [(cell, draft) for cell, drafts in self.copies.items() for draft in drafts]
        pairs.sort(key=lambda pair: self.position[pair[1]])
        return dict(pairs[index] for index in _longest_rise(self.rank[cell] for cell, _ in pairs))

    def kinship(self) -> float:
        """From 0 for another lab's notebook to 1: how much of the master's text and names it has."""
        texts = [cell for cell in self.master.cells if not cell.is_answer and cell.released.strip()]
        same_text = sum(any(likeness(d, cell) >= _ALIKE for d in self.copies.get(cell, ())) for cell in texts)
        wanted = answer_names(self.master)
        bound = (
            {name for draft in self.drafts for name in names_in(as_code(draft)).binds} if wanted else set()
        )
        named = sum(bool(names & bound) for names in wanted.values()) / max(len(wanted), 1)
        labels = {draft.grade_id for draft in self.drafts} - {""}
        foreign = labels - {cell.grade_id for cell in self.master.cells}
        answers = labels & {cell.grade_id for cell in self.master.cells if cell.is_answer}
        if len(foreign) > len(answers) and named < 0.5:
            return 0
        shared = same_text / len(texts) if texts else float(not wanted)
        if named or (answers and not foreign and not wanted):
            return (max(shared, 0.1) + named) / 2
        return shared / 2 if shared >= 0.5 else 0


def _own_names(draft: Draft, cell: Cell) -> frozenset[str]:
    """Names that the draft binds and the master's cell does not."""
    if draft.kind != "code":
        return frozenset()
    return names_in(draft.source).binds - names_in(cell.released).binds


def _reads_as(draft: Draft, kind: str) -> bool:
    names = names_in(as_code(draft))
    if kind == "code":
        return draft.kind == "code" or (names.is_python and bool(names.binds))
    return draft.kind != "code" or not names.is_python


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
