"""The notebook's visible check topic_probabilities_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'topic_probabilities_check'
LINES = [
    '# One document of three words. Without the word in question, the two topics are exactly alike.',
    '_tables = np.array([[2, 1]]), np.array([[1, 1], [0, 1]])',
    '_chances = np.ravel(list(topic_probabilities(0, 0, 0, *_tables, 1.0, 1.0)))',
    'assert _chances.shape == (2,), "Return one probability for each topic."',
    'assert np.isclose(_chances.sum(), 1), "The probabilities should sum to 1."',
    'assert np.allclose(_chances, 0.5), "Once the word itself is left out, these two topics are equally likely."',
    'assert [table.tolist() for table in _tables] == [[[2, 1]], [[1, 1], [0, 1]]], "Leave the tables as you found them."',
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
