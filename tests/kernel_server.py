"""Real ipykernels that start in a tenth of the time, as forks of a process that has imported ipykernel."""

import gc
import importlib
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import psutil
from jupyter_client import KernelManager
from jupyter_client.channels import AsyncZMQSocketChannel

PRELOADED = [
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "IPython.core.debugger",
    "IPython.core.completerlib",
    "stack_data",
    "sqlite3",
    "pygments.formatters.terminal256",
    "pygments.lexers.python",
]


class Kernel(psutil.Process):
    """As much of `Popen` as jupyter_client uses."""

    stdin = stdout = stderr = None

    def poll(self):
        return None if self.is_running() else 0


@contextmanager
def forked_kernels():
    command = [sys.executable, "-Xfrozen_modules=off", __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def launch(command, env, cwd=None, **_):
            assert command[1:3] == ["-m", "ipykernel_launcher"], command
            request = [command[3:], env, os.path.abspath(cwd or ".")]
            print(json.dumps(request), file=server.stdin, flush=True)
            return Kernel(int(server.stdout.readline()))

        with (
            mock.patch("jupyter_client.provisioning.local_provisioner.launch_kernel", launch),
            short_pauses(),
        ):
            yield


@contextmanager
def short_pauses():
    """jupyter_client idles for 0.2 seconds after each start, and for 0.1 after each end."""
    receive, wait = AsyncZMQSocketChannel.get_msg, KernelManager._async_wait
    with (
        mock.patch.object(
            AsyncZMQSocketChannel,
            "get_msg",
            lambda self, timeout=None: receive(self, 0.01 if timeout == 0.2 else timeout),
        ),
        mock.patch.object(KernelManager, "_async_wait", lambda self: wait(self, 0.005)),
    ):
        yield


def serve():
    del sys.path[0]
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if os.fork():
            continue
        arguments, environment, folder = json.loads(line)
        os.setsid()
        print(os.getpid(), flush=True)  # only now, since jupyter_client signals the whole process group
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        os.chdir(folder)
        os.environ.update(environment)
        os.environ.pop("PYTEST_CURRENT_TEST", None)  # or ipykernel would not capture what programs print
        sys.argv = ["ipykernel_launcher.py", *arguments]
        sys.modules["ipykernel.kernelapp"].launch_new_instance(parent_handle=os.getppid())
        os._exit(0)


if __name__ == "__main__":
    serve()
