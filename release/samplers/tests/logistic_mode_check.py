"""The notebook's visible check logistic_mode_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'logistic_mode_check'
LINES = [
    'checked = logistic_mode(np.array([1.0, 1, 2, 2]), np.array([0, 1, 0, 1]), 1.0)',
    'assert np.size(checked) == 2, "Return two numbers: the intercept and the slope."',
    'assert np.allclose(checked, 0, atol=0.01), "If half fail at every age, the log-odds are 0 throughout."',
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
