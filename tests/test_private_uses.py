"""Each use of a library's private parts, and each patch of one, has an upper version bound and a test."""

import ast
import re
import tomllib
from collections import defaultdict
from typing import NamedTuple

import pytest
import yaml
from courses import ROOT
from packaging.requirements import Requirement

PYTHON = "the standard library"  # it has tests, but no bound


class Use(NamedTuple):
    file: str  # under grader/
    library: str
    names: str  # the private names that it reads, and any that it replaces
    test: str  # under tests/; it fails when the use stops applying


# fmt: off
USES = [
    Use("cli/__init__.py", "jsonschema", "rfc3987_syntax", "cli/test_start_up.py::test_a_command_does_not_build_jsonschemas_grammar_of_addresses"),
    Use("cli/__init__.py", "typer", "rich_help_panel", "cli/test_cli.py::test_help_groups_the_commands_and_gives_flags_no_type"),
    Use("course/autotests.py", "nbgrader", "_execute_code_snippet _instantiate_tests", "course/test_masters.py::test_an_autotest_on_a_set_holds_under_any_hash_seed"),
    Use("gradebook/database.py", "nbgrader", "get_alembic_version", "gradebook/test_new_gradebook.py::test_a_new_gradebook_gets_nbgraders_version_without_the_alembic_program"),
    Use("gradescope/kernel.py", "ipykernel", "ask_exit", "gradescope/test_otter_kernel.py::test_exit_ends_its_cell_and_no_more"),
    Use("gradescope/kernel.py", "otter-grader", "Checker NBMetadataConfig update_score", "gradescope/test_gradescope.py::test_wrong_answers_score_as_with_us_and_only_visible_failures_show"),
    Use("gradescope/plugin.py", "otter-grader", "OtterRuntimeError", "gradescope/test_otter_kernel.py::test_the_student_is_told_of_a_wrong_notebook"),
    Use("gradescope/plugin.py", "otter-grader", "to_gradescope_dict", "gradescope/test_gradescope.py::test_a_broken_check_has_no_score"),
    Use("jupyter/formgrader.py", "nbgrader", "set_extra_headers", "jupyter/test_formgrader.py::test_a_submitted_file_is_shown_but_runs_no_script"),
    Use("jupyter/formgrader.py", "nbgrader", "get_json_body prepare", "jupyter/test_formgrader.py::test_a_due_date_needs_a_real_zone_and_the_penalty_follows_a_mark"),
    Use("jupyter/routes.py", "nbgrader", "start", "jupyter/test_routes.py::test_autograde_is_confined_and_feedback_hides_the_hidden_tests"),
    Use("runner/cores.py", PYTHON, "cpu_count process_cpu_count sched_getaffinity sysconf", "runner/test_cores.py::test_a_notebook_and_its_subprocesses_see_eight_cpus"),
    Use("runner/drawing.py", "ipython", "print_figure", "runner/test_drawing.py::test_a_figure_looks_and_is_left_as_in_jupyter"),
    Use("runner/samplers.py", "numba", "_CacheLocator _cache_path _index_name _index_path ensure_cache_path load save", "runner/test_samplers.py::test_numba_reads_the_shared_cache_and_writes_its_own"),
    Use("runner/samplers.py", "pytensor", "_config_var_dict _module_cache dirname generated_src_dir key_pkl val", "runner/test_samplers.py::test_pytensor_reads_the_shared_cache_and_writes_its_own"),
    Use("runner/seeding.py", "numpy", "randbits", "runner/test_jupyter_behaviour.py::test_unseeded_randomness_repeats_and_follows_the_course_seed"),
    Use("runner/shell.py", "ipython", "_tee", "runner/test_overrides.py::test_ipython_keeps_no_copy_of_what_a_cell_prints"),
    Use("runner/shell.py", "ipython", "_format_exception_for_storage", "runner/test_overrides.py::test_ipython_formats_no_traceback_of_its_own"),
    Use("runner/shell.py", PYTHON, "getpass input", "runner/test_overrides.py::test_a_prompt_fails_at_once"),
    Use("runner/stderr.py", PYTHON, "run", "engine/test_plain_tests.py::test_a_test_may_report_through_a_helper"),
    Use("runner/startup/shared_memory.py", PYTHON, "_multiprocessing _posixshmem _dir_candidates SemLock shm_open", "runner/test_overrides.py::test_locks_and_shared_memory_lie_in_the_notebooks_temporary_folder"),
    Use("runner/startup/shared_memory.py", PYTHON, "sem_unlink shm_unlink", "runner/test_overrides.py::test_named_locks_and_shared_memory_can_be_removed"),
    Use("runner/startup/shared_memory.py", PYTHON, "_rebuild", "runner/test_jupyter_behaviour.py::test_multiprocessing"),
    Use("runner/widgets.py", "comm", "create_comm", "runner/test_widgets.py::test_outputs_are_those_of_a_real_kernel"),
]
# fmt: on

# Python documents these for such use.
DOCUMENTED = {"_asdict", "_exit", "_fields", "_getframe", "_replace", "argv", "stderr", "stdout", "tempdir"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def is_private(name):
    return re.fullmatch(r"_[^_]\w*", name) is not None


def root_name(node):
    """Of `a.b.c` or `vars(a.b)`, "a"."""
    match node:
        case ast.Attribute(value=inner) | ast.Call(func=ast.Name("vars"), args=[inner]):
            return root_name(inner)
        case ast.Name(name):
            return name


def library_names(tree):
    """The names that are imported from a library, and their plain aliases."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                if (getattr(node, "module", None) or each.name).split(".")[0] != "grader":
                    names.add(each.asname or each.name.split(".")[0])
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(alias)], value) | ast.AnnAssign(ast.Name(alias), _, value):
                if root_name(value) in names:
                    names.add(alias)
    return names


def private_uses(source):
    """What the text shows. A patch of an object that a library returned does not, so list that by hand."""
    tree = ast.parse(source)
    libraries, found = library_names(tree), set()
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    read = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                own.add(name)
            case ast.Attribute(owner, name, ast.Store() | ast.Del()) if root_name(owner) in libraries:
                found.add(name)
            case ast.Attribute(owner, name) if is_private(name):
                (found if root_name(owner) in libraries else read).add(name)
            case ast.Import(names) | ast.ImportFrom(_, names):
                paths = [f"{getattr(node, 'module', '')}.{each.name}" for each in names]
                found.update(
                    filter(is_private, ".".join(p for p in paths if not p.startswith("grader.")).split("."))
                )
            case ast.Call(ast.Name("getattr" | "setattr" as call), [owner, ast.Constant(str(name)), *_]):
                if is_private(name) or call == "setattr" and root_name(owner) in libraries:
                    found.add(name)
            case ast.Subscript(
                ast.Call() | ast.Attribute(attr="modules") as owner, ast.Constant(name), ast.Store()
            ):
                if root_name(owner) in libraries:
                    found.add(name)
            case ast.Call(ast.Attribute(ast.Call() as owner, "update"), _, keywords) if (
                root_name(owner) in libraries
            ):
                found.update(each.arg for each in keywords)
            case ast.Call(
                ast.Attribute(ast.Attribute(attr="modules"), "setdefault"), [ast.Constant(name), _]
            ):
                found.add(name)
    for node in ast.walk(tree):
        # A private method that nothing here calls is there for its base class to call.
        if isinstance(node, ast.ClassDef) and any(root_name(base) in libraries for base in node.bases):
            methods = {
                each.name for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
            }
            own |= methods
            found.update(filter(is_private, methods - read))
    return (found | read - own) - DOCUMENTED


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("def f(figure): return figure._layout", "_layout"),
        ("def f(figure): return getattr(figure, '_layout')", "_layout"),
        ("from scipy._lib import _util", "_lib _util"),
        ("import _thread", "_thread"),
        ("from a import b\nb.C.draw = print", "draw"),
        ("import a\nalias: type = a.C\nalias.draw = print", "draw"),
        ("import a\nsetattr(a, 'draw', print)", "draw"),
        ("import a\nvars(a.b)['draw'] = print\nvars(a).update(show=print)", "draw show"),
        ("import sys\nsys.modules['a'] = None\nsys.modules.setdefault('b', None)", "a b"),
        (
            "from a import B\nclass C(B):\n def _hook(self): self._own(self._theirs)\n def _own(self): pass",
            "_hook _theirs",
        ),
        ("import os\nfrom grader import a\nclass C:\n def f(self): self._x = a.b = 1; os._exit(self._x)", ""),
    ],
)
def test_private_uses_are_found(source, names):
    assert private_uses(source) == set(names.split())


def test_every_private_use_is_listed():
    listed = defaultdict(set)
    for use in USES:
        listed[use.file].update(use.names.split())
    sources = {
        path.relative_to(ROOT / "grader").as_posix(): path.read_text()
        for path in (ROOT / "grader").rglob("*.py")
    }
    unlisted = {
        file: names for file, source in sources.items() if (names := private_uses(source) - listed[file])
    }
    assert not unlisted, "Use a public interface, or add these to USES."


@pytest.mark.parametrize("use", USES, ids=lambda use: f"{use.file}:{use.names.split()[0]}")
def test_a_listed_use_exists_and_has_a_bound_and_a_test(use):
    assert set(use.names.split()) <= set(re.findall(r"\w+", (ROOT / "grader" / use.file).read_text()))
    assert use.library == PYTHON or "<" in {each.operator for each in REQUIRED[use.library]}
    file, test = use.test.split("::")
    assert f"\ndef {test}(" in (ROOT / "tests" / file).read_text()


def test_the_bounds_admit_every_locked_version():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text())
    assert REQUIRED.keys() <= {name for name, _ in pins}
    assert not [
        (name, version) for name, version in pins if name in REQUIRED and version not in REQUIRED[name]
    ]


def test_conda_has_the_same_bounds():
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    ranges = [
        Requirement(each.replace("-base", "")) for each in listed if isinstance(each, str) and ">" in each
    ]
    assert ranges and {each.name: each.specifier for each in ranges}.items() <= REQUIRED.items()
