"""The notebook's visible check gibbs_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'gibbs_check'
LINES = [
    'checked = gibbs(np.array([-1.0, 1.0]), np.array([3.0, 7.0]), 0.01, 100.0, (5.0, 2.0), 50, np.random.default_rng(0))',
    'assert np.shape(checked["intercept"]) == np.shape(checked["slope"]) == (50,), "Return `size` draws of each unknown."',
    'assert np.allclose(checked["slope"], 2, atol=0.5), "With hardly any noise, the line passes through both points."',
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
