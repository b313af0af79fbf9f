"""The notebook's visible check rejection_sample_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'rejection_sample_check'
LINES = [
    'checked = rejection_sample(rationed(lambda x: 0.5 + 0 * x), 2, 3, 1, 50, np.random.default_rng(0))',
    'assert np.shape(checked) == (50,), "Return exactly `size` draws, in a flat array or list."',
    'assert 2 <= np.min(checked) and np.max(checked) <= 3, "Every draw lies between `low` and `high`."',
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
