"""Tell a scratch or helper notebook from a version of the lab."""

import re

from grader.analysis.names import names_in
from grader.submissions.matching import Match, answer_names, as_code, is_untouched


def is_fragment(name: str, match: Match, whole: Match) -> bool:
    """Whether the file `name` is only a piece beside `whole`, in which the student has also worked."""
    answers, all_answers = _answers(match), _answers(whole)
    size, whole_size = answers + _given_cells(match), all_answers + _given_cells(whole)
    if size == whole_size or 2 * size > whole_size:
        return False
    # A notebook of nothing but answers is a version, if it has as many.
    return answers <= 1 or answers < all_answers or _runs(whole, name)


def _given_cells(match: Match) -> int:
    return sum(not cell.is_answer for cell in match.copies)


def _answers(match: Match) -> int:
    """Those known by a label or a name. By position alone, any cell of a scratch notebook would be one."""
    names = answer_names(match.master)
    return sum(
        any(
            not is_untouched(each, cell)
            and (each.grade_id or names_in(as_code(each)).binds.intersection(names.get(cell, ())))
            for each in copies
        )
        for cell, copies in match.copies.items()
        if cell.is_answer
    )


def _runs(match: Match, name: str) -> bool:
    line = re.compile(rf"^[ \t]*%run\b.*\b{re.escape(name)}", re.MULTILINE)
    return any(line.search(each.source) for each in match.submitted_cells if each.kind == "code")
