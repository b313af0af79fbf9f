"""Lines that only prepare the student's own machine: installing packages, mounting a drive."""

import ast
import re
from collections.abc import Iterator

from grader.analysis.syntax import as_python, parse

_SETUP = r"""
    (?: [%!]|(?=(?:pip3?|conda)[ ]install[ ]) ) [ ]* (?:sudo[ ]+)?
        (?: \S*(?:python[\d.]*|executable\}"?)[ ]+-m[ ]+ )?
        (?:pip3?|uv|conda|mamba|micromamba|apt|apt-get|brew) \b
  | (?: from[ ]+google\.colab\b | import[ ]+google\.colab\b | from[ ]+google[ ]+import[ ]+colab\b )
  | (?: (?:google\.colab\.)?drive\.(?:mount|flush_and_unmount)\( | files\.download\( )
  | (?: \w+[ ]*=[ ]* )? files\.upload\(
  | nltk\.download\(
  | (?: %?cd[ ]+ | os\.chdir\([ ]*r? ) ["']?
        (?: /content | /Users | /home | /mnt | /kaggle | ~ | [A-Za-z]:[\\/] | g?drive/ )
"""
# Long strings are matched first, so that a line inside one is left alone.
_LINE = re.compile(
    rf"""\"\"\"[^\0]*?(?:\"\"\"|\Z) | '''[^\0]*?(?:'''|\Z)
        | ^(?P<indent>[ \t]*) (?P<line> (?:{_SETUP}) (?:.*\\\n)* .* )""",
    re.MULTILINE | re.VERBOSE,
)
_SETUP_START = re.compile(_SETUP, re.VERBOSE)
_SHELL_LINE = re.compile(r"[%!]|(?:pip3?|conda|cd) ")
_SHELL_CELL = re.compile(r"\s*%%(?:bash|sh|shell)\b")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\s#.*""")
_RUNS_A_PROGRAM = re.compile(r"\b(?:uv|conda|mamba|micromamba) +run\b")
_MARK = "_setup_line_"


def without_local_setup(source: str) -> tuple[str, list[str]]:
    """`source` with those lines switched off where no branch or other code depends on it, and the lines."""
    lines = [found for found in _LINE.finditer(source) if found["line"] and _is_only_setup(found["line"])]
    if not lines:
        return source, []
    if _SHELL_CELL.match(source):
        nothing, lines = "true", [found for found in lines if _SHELL_LINE.match(found["line"])]
    else:
        # Python's own parser tells where each line stands, once a name has taken its place.
        marks = {f"{_MARK}{found.start()}": found for found in lines}
        tree = parse(as_python(_replaced(source, {found: mark for mark, found in marks.items()})))
        nothing, lines = "pass", list(_free_standing(tree.body, marks)) if tree else []
    switched_off = {found: _switched_off(found["line"], nothing) for found in lines}
    return _replaced(source, switched_off), [found["line"] for found in lines]


def as_hashed(source: str) -> str:
    """`source` as it enters an answer's hash. Stored marks depend on this form, whichever lines are run."""
    lines = [found for found in _LINE.finditer(source) if found["line"] and _is_balanced(found["line"])]
    return _replaced(source, {found: _switched_off(found["line"], "pass") for found in lines})


def _switched_off(line: str, nothing: str) -> str:
    return f"{nothing}  # skipped: {' '.join(line.split())}"


def _replaced(source: str, texts: dict[re.Match[str], str]) -> str:
    parts, end = [], 0
    for found, text in texts.items():
        parts += [source[end : found.start("line")], text]
        end = found.end()
    return "".join(parts) + source[end:]


def _is_balanced(line: str) -> bool:
    return line.count("(") == line.count(")")


def _is_only_setup(line: str) -> bool:
    if _SHELL_LINE.match(line):
        others = re.split(r"&&|\|\||;", _QUOTED.sub("", line).replace("\\\n", " "))[1:]
        are_setup = all(_SETUP_START.match(f"!{each.strip()}") for each in others if each.strip())
        return are_setup and _is_balanced(line) and not _RUNS_A_PROGRAM.search(line)
    tree = parse(line)
    return tree is not None and all(map(_is_setup_statement, tree.body))


def _is_setup_statement(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=names):
            return all(f"{alias.name}.".startswith("google.colab.") for alias in names)
        case ast.ImportFrom(module=module, names=names):
            return all(f"{module}.{alias.name}.".startswith("google.colab.") for alias in names)
        case ast.Expr(value=ast.Call(func=called)) | ast.Assign(value=ast.Call(func=called)):
            is_one_call = not any(isinstance(node, ast.Call) for node in ast.walk(called))
            return is_one_call and bool(_SETUP_START.match(ast.unparse(statement)))
    return False


def _free_standing(block: list[ast.stmt], marks: dict[str, re.Match[str]]) -> Iterator[re.Match[str]]:
    """The marked lines whose failure nothing could catch or wait for: only `if` and `for` are entered."""
    for position, statement in enumerate(block):
        match statement:
            case ast.If() | ast.For():
                yield from _free_standing(statement.body, marks)
                yield from _free_standing(statement.orelse, marks)
            case ast.Expr(value=ast.Name(id=mark)) if mark in marks:
                if not _is_probe(marks[mark]["line"], block[position + 1 :]):
                    yield marks[mark]


def _is_probe(line: str, later: list[ast.stmt]) -> bool:
    """Whether `line` is an import, and the statements after it record that it worked: `IN_COLAB = True`."""
    for position, statement in enumerate(later if line.startswith(("import", "from")) else []):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=value)):
                is_flag = isinstance(value, bool)
                if is_flag and "colab" in name.lower():
                    return True
                # Nobody imports the bare package in order to use it.
                if position == 0 and (is_flag or line.startswith("import")):
                    return True
    return False
