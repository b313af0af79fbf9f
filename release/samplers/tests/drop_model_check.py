"""The notebook's visible check drop_model_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'drop_model_check'
LINES = [
    'assert isinstance(drop_model, pm.Model), "Let `drop_model` be a PyMC model."',
    'assert {"intercept", "slope"} <= set(drop_model.named_vars), "Name the variables `intercept` and `slope`."',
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
