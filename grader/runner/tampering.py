"""Signs that a plain test passed without testing the answer.

Such a test runs among the student's objects, so these find the usual tricks and prove nothing.
"""

import ast
import builtins
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from grader.runner import authors
from grader.values.messages import Author, Sign

Value = TypeVar("Value")
_OBSERVED, _ASSERTED = "__observed__", "__asserted__"
_CONTAINERS = (list, tuple, set, frozenset)
_HARMLESS_INTERACTIVITY = ("last_expr", "all", "last", "last_expr_or_assign")


class Observer(ast.NodeTransformer):
    """Passes what the lab's cells compare and assert through `Tampering`, which hands it on unchanged."""

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self.wraps = authors.current is Author.TEST
        return node if authors.current is Author.STUDENT else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A compiler such as numba's would not know our functions, so only asserts change here."""
        wraps, self.wraps = self.wraps, False
        changed = node if node.decorator_list else self.generic_visit(node)
        self.wraps = wraps
        return changed

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        wraps, self.wraps = self.wraps, True
        node.test = _through(_ASSERTED, self.visit(node.test))
        self.wraps = wraps
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not ast.unparse(node.func).rpartition(".")[2].startswith("assert"):
            return _through(_OBSERVED, self.generic_visit(node)) if self.wraps else self.generic_visit(node)
        wraps, self.wraps = self.wraps, True
        self.generic_visit(node)
        self.wraps = wraps
        return _through(_ASSERTED, node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return _through(_OBSERVED, node) if self.wraps and isinstance(node.ctx, ast.Load) else node

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        return node

    visit_match_case = visit_Lambda  # a pattern takes no calls


def _through(function: str, node: Any) -> ast.expr:
    name = ast.copy_location(ast.Name(function, ast.Load()), node)
    return ast.copy_location(ast.Call(name, [node], []), node)


class Tampering:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.signs: set[str] = set()
        self.has_asserted = False
        self.harmless: set[type] = set()
        self.in_test = False
        shell.ast_transformers.append(Observer())
        vars(builtins).update({_OBSERVED: self._observe, _ASSERTED: self._count})
        self.settings = self._settings()

    @contextmanager
    def watching(self, source: str, tools: list[str]) -> Iterator[None]:
        """Run a test within this, and then read `signs`."""
        shell, streams = self.shell, (sys.stdout, sys.stderr)
        self.signs = {
            f"{Sign.SHELL_CHANGED} {name}"
            for name, now in self._settings().items()
            if now != self.settings[name]
        }
        self.has_asserted, self.harmless, self.in_test = False, set(), True
        interactivity = shell.ast_node_interactivity
        if interactivity != "last_expr":  # or a test's closing number would be lost
            shell.ast_node_interactivity = "last_expr"
        sys.stdout, sys.stderr = shell.streams
        try:
            yield
        finally:
            self.in_test = False
            sys.stdout, sys.stderr = streams
            if interactivity != "last_expr":
                shell.ast_node_interactivity = interactivity
        self.signs |= {f"{Sign.TOOL_REPLACED} {name}" for name in tools if self._is_replaced(name)}
        if "assert" in source and not self.has_asserted:
            self.signs.add(Sign.NOTHING_ASSERTED)

    def _settings(self) -> dict[str, object]:
        shell = self.shell
        return {
            "interactivity": shell.ast_node_interactivity in _HARMLESS_INTERACTIVITY,
            "transformers": [
                *shell.ast_transformers,
                *shell.input_transformers_cleanup,
                *shell.input_transformers_post,
            ],
            "exceptions": (shell.custom_exceptions, builtins.AssertionError),
            "results": shell.display_trap.hook,
            "methods": [
                getattr(shell, name) for name in ("run_cell", "run_code", "run_ast_nodes", "transform_ast")
            ],
            "tracing": sys.gettrace(),
        }

    def _count(self, value: Value) -> Value:
        self.has_asserted = True
        return value

    def _observe(self, value: Value, depth: int = 3) -> Value:
        kind = type(value)
        if not self.in_test or kind in self.harmless:
            return value
        if kind in _CONTAINERS or kind is dict:
            items: Any = value
            for item in islice(items.values() if kind is dict else items, 5 if depth else 0):
                self._observe(item, depth - 1)
        elif (_is_students_class(kind) or kind.__module__ == "unittest.mock") and _matches_anything(value):
            self.signs.add(Sign.EQUALS_ANYTHING)
        else:
            self.harmless.add(kind)
        return value

    def _is_replaced(self, dotted: str) -> bool:
        first, *rest = dotted.split(".")
        found = self.shell.user_ns.get(first, getattr(builtins, first, None))
        for name in rest:
            if not inspect.ismodule(found):
                return _is_students_class(type(found)) or _is_stand_in(found, "")
            found = vars(found).get(name)
        return _is_stand_in(found, dotted.rpartition(".")[2])


def _is_stand_in(found: Any, name: str) -> bool:
    while isinstance(found, partial):
        found = found.func
    if inspect.isbuiltin(found):  # as in `assert_equal = print`
        return found.__module__ == "builtins" and found.__name__ != name
    kind = found if inspect.isclass(found) else type(found)
    is_mock = kind.__module__ == "unittest.mock" and not inspect.isclass(found) and not name.isupper()
    return _is_students(found) or _is_students_class(kind) or is_mock or kind.__name__ == "SimpleNamespace"


def _is_students(function: Any) -> bool:
    return inspect.isfunction(function) and authors.author_of(function.__code__) is Author.STUDENT


def _is_students_class(kind: type) -> bool:
    written = (base for base in kind.__mro__ if base.__module__ != "builtins")
    return any(_is_students(member) for base in written for member in vars(base).values())


def _matches_anything(value: Any) -> bool:
    """Only methods of comparison are called, with numbers that no honest value matches both of."""
    low, high = -123_456_789.25, 987_654_321.75
    for trial in (
        lambda: value == low and value == high,
        lambda: not value != low and not value != high,  # noqa: SIM202
        lambda: value < low and value > high,
        lambda: abs(value - low) < 1 and abs(value - high) < 1,
    ):
        with suppress(Exception):
            if trial() is True:
                return True
    return False
