"""The notebook's visible check most_common_words_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'most_common_words_check'
LINES = [
    '_pairs = most_common_words({"only book": [["sun", "rain"], ["rain"]]}, 2)',
    'assert [tuple(pair) for pair in _pairs] == [("rain", 2), ("sun", 1)], "Return (word, count) pairs, commonest first."',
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
