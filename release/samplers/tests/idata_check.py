"""The notebook's visible check idata_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'idata_check'
LINES = [
    'assert hasattr(idata, "posterior"), "Let `idata` be what `pm.sample` returns."',
    'assert {"intercept", "slope", "noise"} <= set(idata.posterior.data_vars), "Keep the names of the three variables."',
    'assert idata.posterior.sizes["chain"] >= 4, "Run at least four chains."',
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
