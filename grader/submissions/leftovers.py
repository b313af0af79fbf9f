"""The cells of questions that have left the master since the student fetched the lab."""

from enum import Enum, auto
from itertools import takewhile

from grader.submissions.matching import Match, is_untouched, normalise_spaces
from grader.submissions.notebooks import SubmittedCell


class Leftover(Enum):
    LABS_TEXT = auto()  # a question, a test, or an answer cell that was never filled in
    ANSWER = auto()
    UNKNOWN_ANSWER = auto()  # release/ lacks its label too


def find_leftovers(match: Match) -> dict[SubmittedCell, Leftover]:
    labels = {cell.grade_id for cell in match.master.cells} | {""}
    handed_out = dict(match.handed_out)
    removed_texts = {normalise_spaces(text) for label, text in match.handed_out if not label}
    removed_texts -= {"", *(normalise_spaces(cell.released) for cell in match.master.cells)}
    found = {}
    for submitted in match.free:
        if submitted.grade_id in labels:
            if removed_texts and normalise_spaces(submitted.source) in removed_texts:
                found[submitted] = Leftover.LABS_TEXT
            continue
        if submitted.is_as_released or not submitted.is_solution:
            found[submitted] = Leftover.LABS_TEXT
        else:
            found[submitted] = (
                Leftover.ANSWER if submitted.grade_id in handed_out else Leftover.UNKNOWN_ANSWER
            )
        if submitted.is_solution and submitted.grade_id not in handed_out:
            found |= dict.fromkeys(_question_above(match, submitted), Leftover.LABS_TEXT)
    return found


def _question_above(match: Match, answer: SubmittedCell) -> list[SubmittedCell]:
    """A question need have no label. It is taken to be the text above, from its heading if it has one."""
    above = list(
        takewhile(
            lambda each: each in match.free and not each.grade_id and each.kind != "code",
            reversed(match.submitted_cells[: match.position[answer]]),
        )
    )
    start = match.position[answer] - len(above)
    # Below a blank answer cell, the first text may be that answer, and must not be taken for a heading.
    follows_blank = any(
        match.position[each] == start - 1 and is_untouched(each, cell)
        for cell, copies in match.copies.items()
        if cell.is_answer
        for each in copies
    )
    for count, submitted in enumerate(above[:-1] if follows_blank else above, 1):
        if submitted.source.startswith("#"):
            return above[:count]
    return above[:1]
