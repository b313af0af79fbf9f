"""The notebook's visible check idata_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'idata_check'
LINES = [
    'try:',
    '    checked = by_chain(idata)',
    'except (KeyError, TypeError, ValueError, IndexError):',
    '    raise AssertionError("idata should hold draws of `mu`, of `tau`, and of `theta` with eight entries.") from None',
    'assert len(checked["mu"]) >= 4, "Run at least four chains."',
    'assert np.all(np.abs(checked["mu"]) <= 20), "The prior keeps mu between -20 and 20."',
    'assert np.all((checked["tau"] >= 0) & (checked["tau"] <= 10)), "The prior keeps tau between 0 and 10."',
]


def first_failure(env):
    source = get_ipython().transform_cell("\n".join(LINES))
    try:
        exec(compile(source, name, "exec"), env)
    except Exception as error:
        number = traceback.extract_tb(error.__traceback__)[1].lineno
        return f"{source.splitlines()[number - 1].strip()}\n{type(error).__name__}: {error}"


# otter divides by the total, so each check counts 1 here, whatever it is worth in the lab.
@test_case(name=name, points=1)
def visible(env):
    failure = first_failure(env)
    assert not failure, failure
