"""Which of the names that a test binds may be read after it."""

import ast
import re
from collections.abc import Iterable
from functools import lru_cache

from grader.analysis.dependencies import flow
from grader.analysis.names import names_in
from grader.analysis.syntax import as_python, parse

_HISTORY = re.compile(r"In|Out|_[io]h|_{1,3}|_i{1,3}|_i?\d+|history_manager")
_BY_COMPUTED_NAME = re.compile(
    r"(?<![\w.])(?:eval|exec|globals)\(|\b(?:dir|vars|locals)\(\)|\buser_ns\b|%who|%run +(?:-i|.*\.ipy)"
    r"|(?:import|from) +__main__|__main__\.|modules\[.__main__"
)
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_RUN_LATER = _DEFINITIONS | ast.Lambda | ast.GeneratorExp
_SURE_TO_BIND = _DEFINITIONS | ast.Assign | ast.Import | ast.ImportFrom


def names_read(earlier: Iterable[str], later: list[str]) -> set[str]:
    """By the `later` cells, or by the functions of any cell."""
    return set().union(*map(_read_by_functions, [*earlier, *later]), *map(_read_before_bound, later))


def may_read_any_name(earlier: Iterable[str], later: list[str]) -> bool:
    """As `eval` and `dir()` do."""
    sources = [*later, *(code for source in earlier for code in _functions(source))]
    return any(map(_BY_COMPUTED_NAME.search, sources))


def reads_history(names: set[str]) -> bool:
    return any(map(_HISTORY.fullmatch, names))


@lru_cache(maxsize=4096)
def _read_before_bound(source: str) -> frozenset[str]:
    if flow(source).opaque:
        return _words(source)
    read: set[str] = set()
    bound: set[str] = set()
    tree = parse(as_python(source))
    for statement in tree.body if tree else ():
        names = flow(ast.unparse(statement))
        read |= names.uses - bound
        bound |= names.defines if isinstance(statement, _SURE_TO_BIND) else set()
    return frozenset(read)


@lru_cache(maxsize=4096)
def _read_by_functions(source: str) -> frozenset[str]:
    found = [
        names_in(code).reads if names_in(code).is_python else _words(code) for code in _functions(source)
    ]
    return frozenset().union(*found)


@lru_cache(maxsize=4096)
def _functions(source: str) -> tuple[str, ...]:
    """The code that may run after its cell has ended."""
    tree = parse(as_python(source))
    found = [ast.unparse(node) for node in (ast.walk(tree) if tree else ()) if isinstance(node, _RUN_LATER)]
    if flow(source).opaque:  # a magic or `exec` may define more, in a string
        strings = [node.value for node in (ast.walk(tree) if tree else ()) if isinstance(node, ast.Constant)]
        found += [
            each for each in strings if isinstance(each, str) and re.search(r"\b(def|lambda|for)\b", each)
        ]
        found += re.findall(r"%run +(?:-i|.*\.ipy)", source)
    return tuple(found)


def _words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))
