"""The notebook's visible check beta_posterior_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'beta_posterior_check'
LINES = [
    'checked = as_flat_array(beta_posterior(2, 4, 1, 1), ("a", "b"))',
    'assert checked.size == 2, "Return two numbers, (a, b)."',
    'assert np.allclose(checked, [3, 3]), "Two heads in four flips should turn Beta(1, 1) into Beta(3, 3)."',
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
