"""Errors in a master that its answer key would pass over, and that cost a grade or give an answer away."""

import ast
import re
import textwrap
from collections.abc import Iterator

import nbformat
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, SchemaTooOldError, ValidationError

from grader.analysis.dependencies import checked_names, flow, needs
from grader.analysis.imports import imports_in
from grader.analysis.syntax import as_python, parse
from grader.course.master import cell_place
from grader.model.lab import Cell, Lab, Notebook, Role
from grader.submissions.notebooks import cell_node
from grader.util.errors import UserError


def refuse_lint_errors(lab: Lab) -> None:
    found = [error for notebook in lab.notebooks for error in _errors(lab, notebook)]
    if found:
        listed = "".join(f"\n- {error}" for error in found)
        raise UserError(f"{lab.folder} has faults.{listed}\nCorrect the master, and run the command again.")


def lint_warnings(lab: Lab) -> Iterator[str]:
    """What is probably an error, but which an nbgrader course may do on purpose."""
    if not lab.max_score:
        yield "No cell has points. Set the cells' types in nbgrader's Create Assignment panel."
    for notebook, test in lab.graded():
        if test.is_automatic:
            where = cell_place(notebook, test)
            if not any(cell.is_answer for cell in needs(notebook, test)):
                yield f"{where} uses nothing from an answer cell. Is its solution in a cell of another type?"
            for name in _idle_tests(notebook, test):
                yield f"{where}: nothing calls `{name}`, so it tests nothing."


def _errors(lab: Lab, notebook: Notebook) -> Iterator[str]:
    if len(lab.notebooks) > 1 and re.fullmatch(r"Untitled\d*", notebook.name):
        yield f"{notebook.name}.ipynb would count as part of the lab. Move it out, or give it a name."
    validator = MetadataValidator()
    for cell in notebook.cells:
        where = cell_place(notebook, cell)
        try:
            validator.validate_cell(nbformat.from_dict(cell_node(cell.kind, cell.released, cell)))
        except (SchemaTooOldError, SchemaTooNewError):
            pass  # only a release minds, and there nbgrader says what to do
        except ValidationError as error:
            cause = ": ".join([*map(str, error.path), error.message])
            yield f"{where}: {cause}. Correct that in the Create Assignment panel."
        if cell.is_automatic and (
            cell.judged or any(each.package == "grader" for each in imports_in(cell.source))
        ):
            for name in _idle_tests(notebook, cell):
                yield f"{where}: `{name}` would never run. Put `@check` above it."
        if given := _given_away(notebook, cell):
            yield (
                f"{cell_place(notebook, given)} has no type, so students would get the code that "
                f"{cell.grade_id} checks. Make it an Autograded answer, or Read-only if it is no solution."
            )


def _idle_tests(notebook: Notebook, test: Cell) -> list[str]:
    """The hidden functions that state an expectation, have no decorator, and are named nowhere else."""
    tree = parse(as_python(textwrap.dedent(test.hidden)))
    trees = (parse(as_python(cell.solution)) for cell in notebook.cells if cell.kind == "code")
    used = {node.id for each in trees if each for node in ast.walk(each) if isinstance(node, ast.Name)}
    return [
        node.name
        for node in (tree.body if tree else [])
        if isinstance(node, ast.FunctionDef) and not node.decorator_list and node.name not in used
        if re.search(r"\bassert|\bexpect\.", ast.unparse(node))
    ]


def _given_away(notebook: Notebook, test: Cell) -> Cell | None:
    """The cell that defines what `test` checks, if only cells without a type do."""
    earlier = [cell for cell in notebook.cells[: notebook.cells.index(test)] if cell.kind == "code"]
    names = checked_names(test)
    definers = [
        cell for cell in earlier if names & (flow(cell.solution).defines | flow(cell.solution).alters)
    ]
    return definers[-1] if definers and all(cell.role is Role.GIVEN for cell in definers) else None
