"""Whose code a running frame or a function is."""

import os
from types import CodeType

from IPython.core.compilerop import CachingCompiler

from grader.values.messages import Author

_by_filename: dict[str, Author] = {}
current = Author.LAB  # of the running cell


class Compiler(CachingCompiler):
    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        name = super().get_code_name(raw_code, transformed_code, number)
        _by_filename[name] = current
        return name


def add_modules(names: list[str], author: Author) -> None:
    _by_filename.update({os.path.abspath(name): author for name in names})


def author_of(code: CodeType) -> Author | None:
    """None for a library's."""
    name = code.co_filename
    if name.startswith("<timed ") and code.co_name == "<module>":  # `%time` compiles its cell's code itself
        return current
    return _by_filename.get(name) or _by_filename.get(os.path.abspath(name))
