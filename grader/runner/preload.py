"""Everything that is the same for all submissions, done once before the fork."""

import asyncio
import gc
import os
import pkgutil
from contextlib import suppress

import psutil

from grader.runner import cores, drawing, samplers, seeding
from grader.runner.plan import Plan
from grader.runner.shell import ZMQInteractiveShell
from grader.runner.widgets import OutputsWithWidgets
from grader.values.messages import RunCell


class StartsThreads(Exception):
    """Importing this module left a thread running, which a fork would lose."""


def preload(plan: Plan) -> ZMQInteractiveShell:
    gc.disable()  # nearly all that is made here is kept
    cores.install()
    seeding.install()
    seeding.seed(0)
    outputs = OutputsWithWidgets(plan.limits)
    outputs.install()
    shell = ZMQInteractiveShell.start(outputs)
    # Plotly's choice in a real kernel. Elsewhere it would add megabytes of script to the output.
    os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"
    drawing.install(shell)
    threads = psutil.Process().num_threads()
    for module in plan.modules:
        with suppress(Exception, SystemExit):  # the notebook's own import will report it
            pkgutil.resolve_name(module)
        if psutil.Process().num_threads() > threads and not plan.fresh:
            raise StartsThreads(module)
    loop = asyncio.new_event_loop()
    draws = any(module.startswith(("matplotlib", "seaborn")) for module in plan.modules)
    names = set(shell.user_ns)
    source = f"%matplotlib inline\n{drawing.REHEARSAL}" if draws else "%time pass"
    shell.execute(RunCell(source), loop, store_history=False)
    loop.close()
    for name in set(shell.user_ns) - names:
        del shell.user_ns[name]
    samplers.warm_up(plan.modules)
    shell.outputs.clear()
    # The collector would otherwise touch, and so copy, every inherited page in each child.
    gc.freeze()
    gc.enable()
    return shell
