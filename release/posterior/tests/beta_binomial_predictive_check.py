"""The notebook's visible check beta_binomial_predictive_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'beta_binomial_predictive_check'
LINES = [
    'checked = as_flat_array(beta_binomial_predictive(50, 50, 10, 400, np.random.default_rng(0)))',
    'assert checked.size == 400, "Return one number for each of the `size` draws."',
    'assert np.isin(checked.round(9), range(11)).all(), "Each draw is a whole number of heads, from 0 to N."',
    'assert 4 < checked.mean() < 6, "A nearly fair coin should average about 5 heads in 10 flips."',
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
