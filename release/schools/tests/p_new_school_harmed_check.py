"""The notebook's visible check p_new_school_harmed_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'p_new_school_harmed_check'
LINES = [
    'checked = as_frame({"mu": np.zeros((4, 1000)), "tau": np.ones((4, 1000)), "theta": np.zeros((4, 1000, 8))})',
    'checked = p_new_school_harmed(checked, np.random.default_rng(0))',
    'assert checked is not None and np.size(checked) == 1, "Return a single number."',
    'assert abs(np.asarray(checked).item() - 0.5) < 0.06, "If mu is 0 in every draw, half of all new schools are harmed."',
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
