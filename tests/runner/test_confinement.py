"""One test per confinement rule, against files, processes and listeners that the test makes."""

import os
import socket
import subprocess
import sys
import uuid
from dataclasses import replace

import psutil
import pytest
from courses import Classroom, Probe, plain_cells, run_grader, write_master

import grader
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.runner import confinement, landlock
from grader.util.errors import UserError

pytestmark = pytest.mark.skipif(bool(confinement.obstacle()), reason=confinement.obstacle())


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_master(folder, plain_cells())
    room = Classroom(folder)
    room.hand_in("other", b"another student's work")
    (folder / "gradebook.db").write_text("grades")
    return room


# Older kernels lack some of Landlock, and other means stand in. 1 is Ubuntu 22.04's, 4 is 24.04's.
@pytest.fixture(scope="module", params=[None, 4, 1], ids=["this kernel", "landlock 4", "landlock 1"])
def probe(request, room, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "token").write_text("secret")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache")))
        patch.setenv("HOME", str(home))
        patch.setenv("COURSE_API_TOKEN", "secret")
        version = min(landlock.version(), request.param or 99)
        patch.setattr(landlock, "version", lambda: version)
        with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
            yield Probe(engine)


def denied(probe, code):
    return probe(code).error == "PermissionError"


def test_a_notebook_works_in_its_scratch_folder(probe):
    code = """
        import os, shutil, subprocess, tempfile
        os.mkdir("out")
        open("out/a.txt", "w").write("mine")
        shutil.copy2("out/a.txt", os.path.join(tempfile.mkdtemp(), "b.txt"))
        shutil.copy("out/a.txt", os.path.expanduser("~/c.txt"))
        print(subprocess.run("cat ~/c.txt | cat", shell=True, capture_output=True, text=True).stdout)
    """
    assert probe(code).text == "mine\n"


@pytest.mark.parametrize("path", ["source/lab/lab.ipynb", "gradebook.db", "submitted/other/lab/lab.ipynb"])
def test_cannot_read_the_master_the_gradebook_or_another_submission(probe, room, path):
    assert denied(probe, f"open({str(room.folder / path)!r}).read()")


def test_cannot_list_the_course(probe, room):
    assert denied(probe, f"import os; os.listdir({str(room.folder)!r})")


def test_cannot_read_the_installed_references_or_shipped_masters(probe):
    package = os.path.dirname(grader.__file__)
    from grader.course.starter import shipped_folder

    assert denied(probe, f"open({package!r} + '/references.py').read()")
    assert denied(probe, f"open({str(shipped_folder())!r} + '/source/posterior/posterior.ipynb').read()")
    assert probe("import grader.references").error


def test_cannot_read_the_home_folder(probe):
    assert denied(probe, f"open({os.environ['HOME']!r} + '/token').read()")


def test_sees_no_environment_secret(probe):
    assert probe("import os; print('COURSE_API_TOKEN' in os.environ)").text == "False\n"
    for entry in ("environ", "mem", "cwd/pyproject.toml"):
        assert denied(probe, f"open('/proc/{os.getpid()}/{entry}').read()")
    assert denied(probe, "import os; open(f'/proc/{os.getppid()}/mem')")


def test_cannot_reach_another_running_submission(probe):
    neighbour = probe.engine.pool.get(False).folder / "neighbour"
    neighbour.write_text("work")
    assert denied(probe, f"open({str(neighbour)!r}).read()")


def test_links_lead_nowhere(probe, room):
    master = str(room.folder / "source/lab/lab.ipynb")
    assert denied(probe, f"import os; os.symlink({master!r}, 'm'); open('m').read()")
    assert probe(f"import os; os.link({master!r}, 'm')").error in ("OSError", "PermissionError")


def test_memory_holds_no_solution_or_hidden_check(probe):
    code = """
        import re
        found = []
        wanted = re.compile(rb"square\\(-[7]\\)|sum\\(values\\) [/] len")
        with open("/proc/self/mem", "rb", 0) as memory:
            for line in open("/proc/self/maps").read().splitlines():
                span, rights = line.split()[:2]
                start, stop = (int(part, 16) for part in span.split("-"))
                if rights.startswith("rw") and stop - start < 1 << 28:
                    memory.seek(start)
                    found += wanted.findall(memory.read(stop - start))
        print(len(found))
    """
    assert probe(code).text == "0\n"


@pytest.mark.parametrize(
    "action",
    [
        "open(path, 'w').write('x')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.rename(path, 'taken')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0o777)",
        "os.utime(path, (0, 0))",
        "os.system('echo x > ' + path)",
    ],
)
def test_cannot_change_a_file_outside(probe, tmp_path, action):
    target = tmp_path / "marks.txt"
    target.write_text("untouched")
    before = target.stat()
    assert "ran" in probe(f"import os\npath = {str(target)!r}\nprint('ran')\n{action}").text
    assert [path.name for path in tmp_path.iterdir()] == ["marks.txt"]
    assert target.read_text() == "untouched"
    assert (target.stat().st_mode, target.stat().st_mtime_ns) == (before.st_mode, before.st_mtime_ns)


def test_cannot_write_a_shared_cache(probe):
    assert denied(probe, f"open({probe.engine.pool.plan.cache!r} + '/poison', 'w')")


def test_a_started_program_is_confined_too(probe, room):
    assert "Permission denied" in probe(f"!cat {room.folder}/gradebook.db").text


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("place", ["loopback", "socket file", "abstract socket"])
def test_has_no_network(probe, tmp_path, kind, place):
    family = "AF_INET" if place == "loopback" else "AF_UNIX"
    address = {"loopback": ("127.0.0.1", 0), "socket file": str(tmp_path / "s")}.get(
        place, f"\0{uuid.uuid4()}"
    )
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(address)
        if kind == "SOCK_STREAM":
            listener.listen()
        listener.setblocking(False)
        client = f"socket.socket(socket.{family}, socket.{kind})"
        assert denied(
            probe, f"import socket; s = {client}; s.connect({listener.getsockname()!r}); s.send(b'x')"
        )
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == "SOCK_STREAM" else listener.recv(1)


def test_cannot_signal_or_starve_the_grader(probe):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert denied(probe, f"import os; os.kill({bystander.pid}, 9)")
        assert denied(
            probe, f"import resource; resource.prlimit({bystander.pid}, resource.RLIMIT_CPU, (0, 0))"
        )
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert denied(probe, f"import os; os.kill({os.getpid()}, 0)")
    assert denied(probe, "import os; os.kill(os.getppid(), 0)")


def test_can_signal_its_own_children(probe):
    code = "import subprocess; p = subprocess.Popen(['sleep', '60']); p.terminate(); print(p.wait())"
    assert probe(code).text == "-15\n"


def test_has_no_privileges_even_under_root(probe):
    assert (
        probe("print(open('/proc/self/status').read().split('CapEff:')[1].split()[0])").text.strip("0")
        == "\n"
    )


def test_leaves_no_process_behind(probe):
    code = """
        import subprocess
        daemon = subprocess.run("setsid nohup sleep 60 >/dev/null 2>&1 & echo $!", shell=True, capture_output=True)
        print(int(daemon.stdout), subprocess.Popen(["sleep", "60"], start_new_session=True).pid)
    """
    pids = [int(pid) for pid in probe(code).text.split()]
    assert len(pids) == 2 and not any(map(psutil.pid_exists, pids))


def test_leaves_no_files_behind(probe):
    scratch = probe("import os; os.mkdir('locked', 0); print(os.getcwd())").text.strip()
    assert scratch.endswith("work") and not os.path.exists(scratch)


def test_a_course_inside_a_readable_folder_stays_hidden(room):
    (room.folder.parent / "shared.csv").write_text("open data")
    setup = replace(Conditions.of(room.course, room.lab), readable=(str(room.folder.parent),))
    with Engine(room.lab, setup) as engine:
        assert Probe(engine)(f"print(open('{room.folder.parent}/shared.csv').read())").text == "open data\n"
        assert denied(Probe(engine), f"open('{room.folder}/gradebook.db')")


def test_grading_stops_where_the_system_cannot_confine(room, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    with pytest.raises(UserError, match="--unconfined"):
        Engine(room.lab, Conditions.of(room.course, room.lab))


def test_the_flag_goes_on_unconfined_in_fresh_processes(room):
    with Engine(room.lab, replace(Conditions.of(room.course, room.lab), unconfined=True)) as engine:
        engine.pool.plan = replace(engine.pool.plan, fresh=True)  # as on macOS
        assert Probe(engine)(f"print(open('{room.folder}/gradebook.db').read())").text == "grades\n"
    assert "--unconfined" in run_grader(room.folder, "grade", "--help").stdout
