"""The notebook's visible check normal_posterior_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'normal_posterior_check'
LINES = [
    'checked = as_flat_array(normal_posterior(np.array([4.0]), 1.0, 0.0, 1.0), ("mean", "variance"))',
    'assert checked.size == 2, "Return two numbers, (mean, variance)."',
    'assert np.allclose(checked, [2, 0.5]), "One measurement of 4, as precise as a N(0, 1) prior, should give N(2, 0.5)."',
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
