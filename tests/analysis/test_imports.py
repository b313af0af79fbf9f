"""The one reader of imports."""

import pytest

from grader.analysis.imports import imports_in


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("import numpy as np, os.path  # both", {"np": "numpy", "os": "os.path"}),
        (
            "from scipy import (\n    stats,\n    special as sp,\n)",
            {"stats": "scipy.stats", "sp": "scipy.special"},
        ),
        ("%matplotlib inline\n!ls\nx = 1; import math", {"math": "math"}),
        ("%%time\nfrom math import *", {"*": "math"}),
        ('"""\nimport this\n"""\n# import that\nfrom . import sibling', {}),
        ("import json\ndef broken(:", {"json": "json"}),
    ],
)
def test_imports_are_found_however_they_are_written(source, found):
    assert {each.name: each.path for each in imports_in(source)} == found


def test_each_statement_imports_its_name_alone():
    top, other, inner = imports_in("from math import pi as p, e\ndef f():\n    import os")
    names = {}
    exec(top.statement, names)
    assert names.keys() == {"p", "__builtins__"} and other.is_top_level and not inner.is_top_level
