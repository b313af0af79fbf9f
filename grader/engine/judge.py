"""A lab's hidden checks, loaded in the grader's own process."""

import ast
import functools
import inspect
import linecache
import textwrap
import traceback
from types import CodeType, FunctionType
from typing import Any

from grader import checks as library
from grader.analysis.dependencies import flow
from grader.analysis.imports import imports_in
from grader.analysis.names import names_in
from grader.checks.core import Check, CheckSettings, note_assert, parameters_of
from grader.checks.running import collecting
from grader.engine.watchdog import Interruption
from grader.model.lab import Cell, Lab, Notebook
from grader.model.limits import Limits
from grader.values.messages import Ask


class Judge:
    """Loaded once, and shared by every thread."""

    def __init__(self, lab: Lab, limits: Limits, false_failure_rate: float) -> None:
        self.lab, self.limits = lab, limits
        self.checks: dict[Cell, list[Check]] = {}
        self.broken: dict[Cell, str] = {}
        for notebook in lab.notebooks:
            loader = _Loader(notebook)
            for cell in notebook.cells:
                if cell.judged:
                    try:
                        self.checks[cell] = loader.load(cell)
                    except Exception:
                        self.broken[cell] = traceback.format_exc(limit=-2)
        self.budget = false_failure_rate / max(1, sum(map(len, self.checks.values())))

    def settings(self, seed: int, counts_asserts: bool = False, key: Ask | None = None) -> CheckSettings:
        return CheckSettings(seed, self.budget, self.lab.folder, counts_asserts, key)

    def parameters(self, cell: Cell) -> list[str]:
        """The notebook's variables that the cell's checks take."""
        return list(
            dict.fromkeys(name for check in self.checks.get(cell, []) for name in parameters_of(check))
        )


class _Loader:
    """Live, a check runs as soon as it is defined. Here it runs later, and must see what it saw then."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self.done: list[CodeType] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        """The checks so far keep the old namespace and its objects."""
        self.namespace: dict[str, Any] = {name: getattr(library, name) for name in library.__all__}
        self.namespace |= {
            "__name__": "checks",
            "__asserted__": note_assert,
            "__interruption__": Interruption,
        }
        self.in_use: set[str] = set()
        with collecting():
            for code in self.done:
                exec(code, self.namespace)

    def load(self, cell: Cell) -> list[Check]:
        filename = f"{self.notebook.name}.ipynb: {cell.grade_id}"
        source = textwrap.dedent(cell.hidden)
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        tree = ast.parse(source, filename)
        self._borrow_imports(names_in(source).reads - names_in(source).binds)
        checks = []
        for statement in tree.body:
            names = flow(ast.unparse(statement))
            changed = (names.defines - names.modules) | {name for name in names.alters if self._is_data(name)}
            if changed & self.in_use or any(self._is_data(name) for name in names.modules & self.in_use):
                self._start_afresh()
            module = ast.fix_missing_locations(_Instrumenter().visit(ast.Module([statement], [])))
            with collecting(self._frozen) as found:
                self._execute(compile(module, filename, "exec"))
            checks += found
            self.in_use |= self.namespace.keys() if found else set()
        return checks

    def _execute(self, code: CodeType) -> None:
        exec(code, self.namespace)
        self.done.append(code)

    def _is_data(self, name: str) -> bool:
        return not (callable(self.namespace.get(name)) or inspect.ismodule(self.namespace.get(name)))

    def _frozen(self, check: Any) -> Check:
        """For a check that is defined in a loop, whose variable moves on."""
        if not isinstance(check, FunctionType) or check.__globals__ is not self.namespace:
            return check
        copy = FunctionType(
            check.__code__,
            {**self.namespace, check.__name__: check},
            None,
            check.__defaults__,
            check.__closure__,
        )
        copy.__kwdefaults__ = check.__kwdefaults__
        return functools.update_wrapper(copy, check)

    def _borrow_imports(self, wanted: frozenset[str]) -> None:
        """A live check sees the `np` of the setup cell, so a judged one does too."""
        for cell in self.notebook.cells:
            if cell.kind == "code" and not cell.is_answer:
                for each in imports_in(cell.released):
                    if each.is_top_level and each.name in wanted - self.namespace.keys():
                        self._execute(compile(each.statement, "<import>", "exec"))


class _Instrumenter(ast.NodeTransformer):
    """Has a check report its assertions, and keeps a bare `except` from catching an interruption."""

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.Try) and node.handlers:
            let_pass = ast.ExceptHandler(_ours("__interruption__", "GeneratorExit"), None, [ast.Raise()])
            node.handlers.insert(0, ast.copy_location(let_pass, node))
        if isinstance(node, ast.stmt) and _asserts(node):
            note = ast.Expr(ast.Call(_ours("__asserted__", "bool"), [], []))
            return [ast.copy_location(note, node), node]
        return node


def _ours(name: str, otherwise: str) -> ast.expr:
    """A function that is passed to a student's process leaves the judge's names behind."""
    lookup = ast.Attribute(ast.Call(ast.Name("globals", ast.Load()), [], []), "get", ast.Load())
    return ast.Call(lookup, [ast.Constant(name), ast.Name(otherwise, ast.Load())], [])


def _asserts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert():
            return True
        case ast.Expr(ast.Call(func=function)) | ast.With([ast.withitem(ast.Call(func=function)), *_]):
            return ast.unparse(function).rpartition(".")[2].startswith(("assert", "raises"))
        case ast.If() | ast.Try():  # as in `if wrong: raise AssertionError`
            branches = [*statement.body, *statement.orelse]
            return any(isinstance(each, ast.Raise | ast.Assert) for each in branches)
    return False
