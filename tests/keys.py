"""Run a check of one variable in this process, with a key apart from the answer."""

from grader.checks.core import CheckSettings, parameters_of
from grader.checks.running import run_live
from grader.values.calls import CallServer


def judged(check, answer, key, seed=0):
    (name,) = parameters_of(check)
    return run_live(check, {name: answer}, CheckSettings(seed, key=CallServer({name: key}).answer))
