"""Small changes to a solution, each of which a sharp check should notice."""

import ast
import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from grader.analysis.syntax import as_python, parse

_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_OPPOSITES = [
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
    (ast.Lt, ast.Gt),
    (ast.LtE, ast.GtE),
]
_BOUNDARIES = [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE)]
_COMPARISONS = [pair for a, b in _OPPOSITES + _BOUNDARIES for pair in ((a, b), (b, a))]
_DROPPED_FUNCTIONS = {"sqrt", "exp", "log", "abs", "square", "sorted"}
_DROPPED_METHODS = {"lower", "strip"}
_CONFUSED = {"min": "max", "argmin": "argmax", "std": "var", "any": "all"}
_CONFUSED |= {second: first for first, second in _CONFUSED.items()} | {"sum": "mean", "mean": "sum"}
_CONSTANTS = ("0", "1", "0.5", "__import__('numpy').zeros_like(({}))")
# These decide how a computation runs or is shown, and never what a right answer is.
_PLUMBING_CALLS = {
    "print",
    "display",
    "seed",
    "default_rng",
    "RandomState",
    "run_line_magic",
    "run_cell_magic",
}
_PLUMBING_OPTIONS = {"seed", "random_seed", "random_state", "cores", "progressbar", "progress_bar", "verbose"}


@dataclass(frozen=True)
class Mutant:
    source: str  # the whole cell
    before: str  # the line that changed
    after: str
    is_constant: bool = False  # a function now returns the same, whatever it is given

    def is_among(self, lines: str) -> bool:
        return _spelling(self.after) in map(_spelling, lines.splitlines())


def mutants(solution: str, begin: str, end: str) -> list[Mutant]:
    """Of the code between the delimiters, or of the whole cell if it has none."""
    python = as_python(solution)
    tree = parse(python)
    if tree is None:
        return []
    lines = _solution_lines(python, begin, end)
    original = ast.unparse(tree)
    sources = dict.fromkeys(ast.unparse(tree) for _ in _mutate(tree, lines))
    return [_describe(original, source) for source in sources if source != original]


def constant_mutants(solution: str, names: Collection[str]) -> list[Mutant]:
    """Each function among `names`, made to return a constant: a number, or one in the shape of its result."""
    tree = parse(as_python(solution))
    if tree is None:
        return []
    original, found = ast.unparse(tree), []
    for function in (each for each in tree.body if isinstance(each, ast.FunctionDef) and each.name in names):
        returns = {node: node.value for node in _own_returns(function) if node.value}
        for constant in _CONSTANTS:
            for node, value in returns.items():
                node.value = ast.parse(constant.format(ast.unparse(value)), mode="eval").body
            if (source := ast.unparse(tree)) != original:
                found.append(replace(_describe(original, source), is_constant=True))
        for node, value in returns.items():
            node.value = value
    return found


def _own_returns(parent: ast.AST) -> Iterator[ast.Return]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Return):
            yield node
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _own_returns(node)


def _solution_lines(python: str, begin: str, end: str) -> set[int]:
    lines, inside = set(), begin not in python
    for number, line in enumerate(python.split("\n"), 1):
        inside = (inside or begin in line) and end not in line
        if inside:
            lines.add(number)
    return lines


def _mutate(parent: ast.AST, lines: set[int]) -> Iterator[None]:
    """Change the tree in place, pausing at each mutant, and leave it as it was."""
    for name, value in ast.iter_fields(parent):
        children = value if isinstance(value, list) else [value]
        for place, node in enumerate(children):
            if not isinstance(node, ast.AST) or _is_plumbing(node):
                continue
            for variant in _variants(node) if getattr(node, "lineno", None) in lines else ():
                changed = [*children[:place], variant, *children[place + 1 :]]
                setattr(parent, name, changed if isinstance(value, list) else variant)
                yield
            setattr(parent, name, value)
            yield from _mutate(node, lines)


def _is_plumbing(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Assert | ast.Raise | ast.JoinedStr)
        or (isinstance(node, ast.keyword) and node.arg in _PLUMBING_OPTIONS)
        or (isinstance(node, ast.Call) and _called(node) in _PLUMBING_CALLS)
    )


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=0.5)):
            yield node.left
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in _OPERATORS:
            yield _with(node, op=_OPERATORS[type(node.op)]())
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div):
                yield _with(node, left=node.right, right=node.left)
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield node.operand
        case ast.Compare(ops=[first, *rest]):
            yield from (_with(node, ops=[new(), *rest]) for old, new in _COMPARISONS if type(first) is old)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(2 * value or 1)
        case ast.Return(value=ast.Tuple(elts=[first, second, *rest]) as pair):
            yield _with(node, value=_with(pair, elts=[second, first, *rest]))
        case ast.Call():
            yield from _call_variants(node)


def _call_variants(call: ast.Call) -> Iterator[ast.AST]:
    name = _called(call)
    if name in _DROPPED_FUNCTIONS and call.args:
        yield call.args[0]
    if name in _DROPPED_METHODS and isinstance(call.func, ast.Attribute):
        yield call.func.value
    if name in _CONFUSED:
        renamed = {"attr" if isinstance(call.func, ast.Attribute) else "id": _CONFUSED[name]}
        yield _with(call, func=_with(call.func, **renamed))
    if name in ("min", "max"):
        return  # the order of their arguments is free
    for place in range(len(call.args) - 1):
        first, second = call.args[place : place + 2]
        if not (_is_text(first) or _is_text(second)):
            yield _with(call, args=[*call.args[:place], second, first, *call.args[place + 2 :]])


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _describe(original: str, source: str) -> Mutant:
    pairs = zip_longest(original.split("\n"), source.split("\n"), fillvalue="")
    before, after = next((old, new) for old, new in pairs if old != new)
    return Mutant(source, before.strip(), after.strip())


def _spelling(line: str) -> str:
    """The same for a line as the audit prints it and as an editor reformats it."""
    tree = parse(line.strip())
    return "".join((ast.unparse(tree) if tree else line).split()).replace('"', "'")
