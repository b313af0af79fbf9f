"""What a cell's hidden part means for the cells around it."""

import ast
import re
import textwrap
from functools import lru_cache
from itertools import takewhile

from grader.analysis.dependencies import flow
from grader.analysis.imports import imports_in
from grader.analysis.syntax import as_python, parse
from grader.model.lab import Cell, Notebook


@lru_cache(maxsize=1024)
def starts_as_released(cell: Cell) -> bool:
    """Whether the released text is the cell's first statements, so that an error there ends both alike."""
    released, whole = parse(as_python(cell.released)), parse(as_python(cell.source))
    if not (released and released.body and whole):  # `%%capture` alone is an error
        return False
    return list(map(ast.dump, released.body)) == list(map(ast.dump, whole.body[: len(released.body)]))


def visible_lines(cell: Cell) -> int:
    """How many of the cell's first lines are whole statements, none of which has a hidden part."""
    released, whole = parse(as_python(cell.released)), parse(as_python(cell.source))
    pairs = zip(released.body, whole.body, strict=False) if released and whole else ()
    same = takewhile(lambda pair: ast.dump(pair[0]) == ast.dump(pair[1]), pairs)
    return max((statement.end_lineno or 0 for _, statement in same), default=0)


@lru_cache(maxsize=1024)
def changes_libraries(notebook: Notebook, cell: Cell) -> bool:
    """As `np.seterr(...)` or `math.sqrt = None` do, which no variable of the notebook shows."""
    tree = parse(as_python(textwrap.dedent(cell.hidden))) or parse(as_python(cell.source))
    imported = {each.name for other in _code(notebook) for each in imports_in(other.solution)}
    for node in ast.walk(tree) if tree else ():
        match node:
            case (
                ast.Expr(ast.Call(func=target))
                | ast.Call(func=ast.Name("setattr") as target)
                | ast.Subscript(value=target, ctx=ast.Store() | ast.Del())
                | (ast.Attribute(ctx=ast.Store() | ast.Del()) as target)
            ):
                first, *_, last = 2 * re.split(r"[(\[]", ast.unparse(target))[0].split(".")
                if first in {*imported, "setattr", "get_ipython"} and not last.startswith("assert"):
                    return True
    return False


@lru_cache(maxsize=1024)
def trusted_names(notebook: Notebook, test: Cell) -> list[str]:
    """The dotted names that a test calls and that no answer should define, such as `np.allclose` or `abs`."""
    answers = {name for cell in _code(notebook) if cell.is_answer for name in _own_names(cell.solution)}
    tree = parse(as_python(test.source))
    called = {
        ast.unparse(node.func) for node in (ast.walk(tree) if tree else ()) if isinstance(node, ast.Call)
    }
    return sorted(
        name for name in called if re.fullmatch(r"[\w.]+", name) and name.split(".")[0] not in answers
    )


def _own_names(source: str) -> set[str]:
    return flow(source).defines - flow(source).modules


def _code(notebook: Notebook) -> list[Cell]:
    return [cell for cell in notebook.cells if cell.kind == "code"]
