"""The notebook's visible check resample_topic_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'resample_topic_check'
LINES = [
    '# A corpus of one word, which has to move from topic 0 to topic 1.',
    '_step = resample_topic(0, 0, 0, np.array([[1, 0]]), np.array([[1], [0]]), np.array([0.0, 1.0]), np.random.default_rng(0))',
    'assert _step is not None and len(_step) == 3, "Return the new topic, doc_topic and topic_word."',
    'assert np.ravel(_step[0]).tolist() == [1], "The new topic is a number, and here it can only be 1."',
    'assert np.ravel(_step[1]).tolist() == np.ravel(_step[2]).tolist() == [0, 1], "Both tables should now count the word under topic 1 alone."',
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
