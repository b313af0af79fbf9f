"""The notebook's visible check summarise_check, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = 'summarise_check'
LINES = [
    'checked = summarise({"fixed": np.full((2, 50), 7.0)}, 0.8)',
    'assert isinstance(checked, pd.DataFrame) and list(checked.index) == ["fixed"], "Return a data frame with a row for each variable."',
    'assert set(checked.columns) == {"mean", "sd", "lower", "upper"}, "Name the columns mean, sd, lower and upper."',
    'assert np.isclose(checked.loc["fixed", "mean"], 7), "Draws that are all 7 have a mean of 7."',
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
