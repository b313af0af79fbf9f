"""The notebook's visible check tail_probability_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'tail_probability_check'
LINES = [
    'checked = tail_probability(lambda x: -x, 0, 1, 2000, np.random.default_rng(0))',
    'assert checked is not None and np.size(checked) == 1, "Return a single number."',
    'assert 0 < np.asarray(checked).item() < 1.1, "Return a probability, not its logarithm or a total."',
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
