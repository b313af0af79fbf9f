"""Which cells a test needs, worked out from the names that each cell defines and uses."""

import ast
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeGuard

from grader.analysis.names import names_in
from grader.analysis.syntax import as_python, parse
from grader.model.lab import Cell, Notebook


@dataclass
class Flow(ast.NodeVisitor):
    """A cell's global names, in order of evaluation: `uses` leaves out those that it has defined by then."""

    uses: set[str] = field(default_factory=set)
    defines: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # as in `model.fit()` or `table["x"] = 1`
    opaque: bool = False  # it may define anything

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self.defines.add(node.id)
        else:
            self.uses |= {node.id} - self.defines
            self.alters |= {node.id} if isinstance(node.ctx, ast.Del) else set()
            self.opaque |= node.id in ("get_ipython", "exec", "globals")

    def visit_alias(self, node: ast.alias) -> None:
        name = node.asname or node.name.partition(".")[0]
        self.defines.add(name)
        self.modules.add(name)
        self.opaque |= name == "*"

    def generic_visit(self, node: ast.AST) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.defines.add(node.name)
                self.functions.add(node.name)
                self.uses |= names_in(ast.unparse(node)).reads - self.defines
                return
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self.uses |= names_in(ast.unparse(node)).reads - self.defines
                return
            case ast.Assign(value=first) | ast.NamedExpr(value=first) | ast.For(iter=first):
                self.visit(first)
            case ast.AugAssign(target=ast.Name(id=name)):
                self.uses |= {name} - self.defines
            case (
                ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)))
                | ast.Attribute(value=owner, ctx=ast.Store() | ast.Del())
                | ast.Subscript(value=owner, ctx=ast.Store() | ast.Del())
                | ast.withitem(context_expr=owner)
            ):
                while isinstance(owner, ast.Attribute | ast.Subscript):
                    owner = owner.value
                if isinstance(owner, ast.Name):
                    self.alters.add(owner.id)
        super().generic_visit(node)


@lru_cache(maxsize=4096)
def flow(source: str) -> Flow:
    found = Flow()
    if tree := parse(as_python(source)):
        found.visit(tree)
    return found


def checked_names(test: Cell) -> set[str]:
    """The notebook variables that a cell's judged checks take."""
    tree = parse(textwrap.dedent(test.hidden)) if test.judged else None
    return {
        argument.arg for node in (tree.body if tree else []) if _is_check(node) for argument in node.args.args
    }


def needs(notebook: Notebook, test: Cell, answers: Mapping[Cell, str] | None = None) -> set[Cell]:
    """The cells whose names reach `test`, with `answers` in place of the master's solutions."""
    cells = [cell for cell in notebook.cells[: notebook.cells.index(test) + 1] if cell.kind == "code"]
    found = [
        flow(cell.released if cell.judged else (answers or {}).get(cell, cell.solution)) for cell in cells
    ]
    modules = set().union(*(each.modules for each in found))
    last = len(cells) - 1
    waiting = [(last, name) for name in found[last].uses | checked_names(test)]
    needed: set[int] = set()

    def providers(name: str, before: int) -> list[int]:
        altering: list[int] = []
        for place in reversed(range(before)):
            if name in found[place].defines:
                return [place, *altering]
            if name in found[place].alters and name not in modules:
                altering.append(place)
        return []

    while waiting:
        user, name = waiting.pop()
        # A function may use a name that a later cell defines, so long as that runs before the test.
        for place in set(providers(name, user) or providers(name, last)) - needed:
            needed.add(place)
            waiting += [(place, used) for used in found[place].uses]
    return {cells[place] for place in needed}


def answers_behind(notebook: Notebook, test: Cell) -> list[Cell]:
    """The answers on which `test` depends. The last is the one that it is about."""
    earlier = notebook.cells[: notebook.cells.index(test)]
    answers = [cell for cell in earlier if cell.is_answer and cell.kind == "code"]
    needed = needs(notebook, test)
    behind = [cell for cell in answers if cell in needed or is_named_for(test, cell)]
    # An answer may act through a file, which no name shows.
    return sorted(behind, key=lambda cell: is_named_for(test, cell)) or answers[-1:]


def is_named_for(test: Cell, answer: Cell) -> bool:
    return test.grade_id.startswith(f"{answer.grade_id}_check")


def key_names(notebook: Notebook, test: Cell) -> list[str]:
    """The variables that a cell's checks may pass to `expect.key`: any that it, or a helper above, quotes."""
    cells = notebook.cells[: notebook.cells.index(test) + 1]
    bound = set().union(
        *(flow(cell.solution).defines for cell in cells if cell.kind == "code" and not cell.judged)
    )
    quoted, asked = set(), set()
    for cell in cells:
        tree = parse(textwrap.dedent(cell.hidden)) if cell.judged else None
        for statement in tree.body if tree else []:
            if cell is test or not _is_check(statement):
                quoted |= {node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)}
                asked |= {
                    each.value
                    for call in _key_calls(statement)
                    for each in call.args
                    if isinstance(each, ast.Constant)
                }
    return sorted(name for name in asked | (quoted & bound) if isinstance(name, str))


def uses_key(notebook: Notebook) -> bool:
    trees = (
        parse(textwrap.dedent(cell.hidden)) for cell in notebook.cells if cell.judged and "key" in cell.hidden
    )
    return any(_key_calls(tree) for tree in trees if tree)


def _key_calls(tree: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "key"]


def _is_check(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    return isinstance(node, ast.FunctionDef) and any(
        ast.unparse(decorator).endswith("check") for decorator in node.decorator_list
    )
