"""The notebook's visible check recover_topics_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'recover_topics_check'
LINES = [
    '_found = np.asarray(recover_topics([[(0, 9), (1, 7)], [(2, 8), (3, 5), (4, 6)]], 2))',
    'assert _found.shape == (2, 5), "Return a row for each topic and a column for each word."',
    'assert np.allclose(_found.sum(axis=1), 1, atol=1e-3), "Each row should sum to 1."',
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
