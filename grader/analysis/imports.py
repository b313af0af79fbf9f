"""What a cell imports."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from grader.analysis.syntax import as_python, parse


@dataclass(frozen=True)
class Import:
    """One name of an import statement."""

    path: str  # such as scipy.stats, also for `from scipy import stats`
    name: str  # that it binds; * for any
    statement: str  # which imports this alone
    is_top_level: bool  # not within a function or a branch

    @property
    def package(self) -> str:
        return self.path.partition(".")[0]


@lru_cache(maxsize=512)
def imports_in(source: str) -> tuple[Import, ...]:
    """In a cell that does not parse, those on a line of their own."""
    if tree := parse(as_python(source)):
        return tuple(_imports(tree))
    lines = (parse(line) for line in source.splitlines() if line.startswith(("import ", "from ")))
    return tuple(found for tree in lines if tree for found in _imports(tree))


def _imports(tree: ast.Module) -> Iterator[Import]:
    top_level = set(tree.body)
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                for alias in names:
                    name, alone = alias.asname or alias.name.partition(".")[0], ast.Import([alias])
                    yield Import(alias.name, name, ast.unparse(alone), node in top_level)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                for alias in names:
                    path = module if alias.name == "*" else f"{module}.{alias.name}"
                    statement = ast.unparse(ast.ImportFrom(module, [alias], 0))
                    yield Import(path, alias.asname or alias.name, statement, node in top_level)
