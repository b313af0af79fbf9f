"""What the runner replaces in IPython and in the standard library has its effect."""

import pytest


def test_ipython_keeps_no_copy_of_what_a_cell_prints(probe):
    code = """
        print("printed")
        print("printed" in repr(get_ipython().history_manager.outputs))
    """
    assert probe(code).text.split()[-1] == "False"


def test_ipython_formats_no_traceback_of_its_own(probe):
    failing = """
        asked = []
        class Fault(Exception):
            def _render_traceback_(self):
                asked.append(1)
                return []
        raise Fault
    """
    assert probe(failing, "print(asked)").text == "[]\n"


def test_exit_ends_only_its_cell(probe):
    assert probe("def square(x): return x * x\nexit()\nsquare = None").points == 7
    assert probe.error == "SystemExit"


@pytest.mark.parametrize("code", ["input()", "import getpass; getpass.getpass()"])
def test_a_prompt_fails_at_once(probe, code):
    assert probe(code).error == "StdinNotImplementedError"


@pytest.mark.parametrize(
    "making",
    [
        "mp.get_context('fork').Lock()",
        "mp.get_context('spawn').Lock()",
        "mp.RawArray('b', 1 << 20)",
        "shared_memory.SharedMemory(create=True, size=8)",
    ],
)
def test_locks_and_shared_memory_lie_in_the_notebooks_temporary_folder(probe, making):
    code = f"""
        import multiprocessing as mp, tempfile
        from multiprocessing import shared_memory
        made = {making}
        print(tempfile.gettempdir() in open("/proc/self/maps").read())
    """
    assert (probe(code).error, probe.text) == (None, "True\n")


def test_named_locks_and_shared_memory_can_be_removed(probe):
    code = """
        import multiprocessing as mp, pathlib, tempfile
        from multiprocessing import shared_memory
        def files(): return sum(path.is_file() for path in pathlib.Path(tempfile.gettempdir()).iterdir())
        lock, memory = mp.get_context("spawn").Lock(), shared_memory.SharedMemory(create=True, size=8)
        print(files())
        del lock
        memory.unlink()
        print(files())
    """
    assert (probe(code).error, probe.text) == (None, "2\n0\n")
