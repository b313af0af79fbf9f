"""A cell's source as Python's syntax tree."""

import ast
import re
import warnings

from IPython.core.inputtransformer2 import TransformerManager


def as_python(source: str) -> str:
    """A cell without IPython's own syntax. One that IPython cannot read stays as it is."""
    try:
        return TransformerManager().transform_cell(re.sub(r"\A\s*%%(time|capture)\b.*", "", source))
    except Exception:  # such as an IndentationError, or a RuntimeError after 500 magics
        return source


def parse(python: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(python)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
