"""The notebook's visible check generate_document_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'generate_document_check'
LINES = [
    '# A document that is all topic 1, which only ever says word 2.',
    '_words = generate_document(np.array([0.0, 1.0]), np.array([[0.5, 0.5, 0], [0, 0, 1]]), 6, np.random.default_rng(0))',
    '_words = np.ravel(list(_words))',
    'assert len(_words) == 6, "Return exactly n_words words."',
    'assert list(_words) == [2] * 6, "Return word indices. This document can hold only word 2."',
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
