"""One test per limit. The first question is worth 1 of 7 points, and breaking a limit there costs only that."""

from dataclasses import replace

import pytest
from courses import Classroom, Paper, Probe, configure, plain_cells, write_master

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.model.verdicts import Outcome, Status
from grader.util.errors import UserError

RIGHT = "def square(x):\n    return x * x\n"


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    write_master(room.folder, plain_cells())
    settings = "memory_mb = 300", "processes = 12", "disk_mb = 20", "text_kb = 10", "output_mb = 1"
    configure(room.folder, "c.Execute.timeout = 5", *(f"c.Grader.{each}" for each in settings))
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        yield Probe(engine)


def test_time_limit_interrupts_a_cell_and_keeps_what_it_defined(probe):
    assert probe(RIGHT + "while True: pass").points == 7
    assert "over 5 seconds" in probe.notes


def test_time_limit_ends_a_cell_that_ignores_the_interrupt(probe):
    assert probe("import time\nwhile True:\n    try: time.sleep(1)\n    except: pass").points == 6


def test_time_limit_of_the_notebook_leaves_checks_not_run_rather_than_zero(probe):
    lab, setup = probe.engine.lab, probe.engine.conditions
    with Engine(lab, replace(setup, limits=replace(setup.limits, notebook_seconds=3))) as engine:
        result = engine.grade(Paper(lab).write("mean", "import time; time.sleep(60)").submission())
    outcomes = [verdict.outcome for verdict in result.verdicts.values()]
    assert outcomes == [Outcome.PASSED, Outcome.NOT_RUN, Outcome.NOT_RUN]
    assert result.verdicts["lab", "mean_check"].score(2) is None


def test_memory_limit_of_one_process(probe):
    assert probe("big = bytearray(400 << 20)\n" + RIGHT).points == 6
    assert probe.error == "MemoryError" and "300 MB" in probe.notes


def test_memory_that_stays_in_use_does_not_cost_later_questions(probe):
    assert probe("kept = []\nwhile True: kept.append([0] * 1000)").points == 6


def test_memory_limit_counts_all_processes_together(probe):
    code = """
        import subprocess, sys
        hog = [sys.executable, "-c", "import time; b = b'x' * (200 << 20); time.sleep(60)"]
        for process in [subprocess.Popen(hog) for _ in range(3)]: process.wait()
    """
    assert probe(code).points == 6 and "300 MB" in probe.notes


@pytest.mark.parametrize("start", ["subprocess.Popen(['sleep', '60'])", "Timer(60, print).start()"])
def test_process_limit_counts_processes_and_threads(probe, start):
    code = (
        f"import subprocess, time\nfrom threading import Timer\nfor _ in range(20): {start}\ntime.sleep(0.01)"
    )
    assert probe(code).points == 6 and "over 12 processes" in probe.notes


def test_disk_limit_of_one_file(probe):
    assert probe("open('big', 'wb').write(bytes(30 << 20))\n" + RIGHT).points == 6


@pytest.mark.parametrize("file", ["open(f'part{n}', 'wb')", "tempfile.TemporaryFile()"])
def test_disk_limit_counts_all_files_also_deleted_ones(probe, file):
    code = f"import tempfile\nfiles = [{file} for n in range(4)]\nfor f in files: f.write(bytes(10 << 20))"
    assert probe(code).points == 6 and "over 20 MB" in probe.notes


@pytest.mark.parametrize(
    "flood", ["for _ in range(400): print('x' * 1_000_000)", "import os; os.system('yes | head -c 50M')"]
)
def test_output_limit_on_text(probe, flood):
    assert probe(RIGHT + flood).points == 7
    assert 10_000 < len(probe.text) < 11_000


def test_output_limit_on_rich_output(probe):
    assert probe(RIGHT + "for _ in range(50): display({'text/html': 'x' * 100_000}, raw=True)").points == 7
    assert len(probe.result.notebooks["lab"]) < 1_200_000 and "over the limit" in probe.text


def test_a_full_disk_under_a_notebook_is_a_grader_error(probe):
    paper = Paper(probe.engine.lab).write("square", "raise OSError(28, 'No space left on device')")
    assert probe.engine.grade(paper.submission()).failure is Status.GRADER_ERROR


def test_a_forged_reply_counts_as_a_crash(probe):
    code = """
        import gc, socket, time
        channel = next(s for s in gc.get_objects() if isinstance(s, socket.socket) and s.getblocking() and s.fileno() > 0)
        channel.sendall(b"\\x04\\0\\0\\0junk")
        time.sleep(60)
    """
    assert probe(code).points == 6 and "crashed" in probe.notes


def test_the_loss_of_the_warm_process_costs_no_grade(probe):
    warm = probe(RIGHT).engine.pool.get(False).process
    warm.kill()
    warm.wait()
    assert probe(RIGHT).points == 7


def test_a_runner_that_cannot_start_is_a_grader_error(probe):
    with Engine(probe.engine.lab, probe.engine.conditions) as engine:
        engine.pool.plan = replace(engine.pool.plan, hidden=[0])
        result = engine.grade(Paper(engine.lab).submission())
    assert result.failure is Status.GRADER_ERROR and not result.verdicts


@pytest.mark.parametrize("line", ["c.Grader.memory = 1", "c.Grader.memory_mb = 'lots'", "c.Grader.seed ="])
def test_a_bad_setting_names_the_file(plain, line):
    configure(plain.folder, line)
    with pytest.raises(UserError, match="nbgrader_config.py"):
        plain.grade()
