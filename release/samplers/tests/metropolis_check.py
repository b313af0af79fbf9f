"""The notebook's visible check metropolis_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'metropolis_check'
LINES = [
    'checked = metropolis(rationed(lambda x: 0.0), 100.0, 3.0, 2000, np.random.default_rng(0))',
    'assert np.shape(checked) == (2000,), "Return `size` positions, in a flat array or list."',
    'assert abs(checked[0] - 100) < 20, "Begin at `start`."',
    'assert 2.5 < np.std(np.diff(checked)) < 3.5, "On a flat density every proposal is accepted, so the moves have sd `step`."',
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
