"""Labels, tolerances, free order and typed choices."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from keys import judged

from grader.checks import Mistake, expect
from grader.model.verdicts import PASSED, Outcome

POSTERIOR = pd.Series({"fair": 0.2, "biased": 0.8})
FRAME = pd.DataFrame({"mean": [1.0, 2.0], "sd": [3.0, 4.0]}, ["mu", "tau"])
GRID = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], {"a": ["x", "y"], "b": [0.1, 0.3]})
BY_COUNT = pd.Series([0.1, 0.6, 0.3])
RANKED = pd.DataFrame({"k": [5, 7, 9], "p": [0.6, 0.3, 0.1]})
MIXTURE = {"weights": [0.3, 0.7], "means": np.array([[0.0, 1], [5, 6]]), "sd": 2}


def verdict(expectation, answer, key, **options):
    def a_check(answer):
        expectation(answer, expect.key("answer"), **options)

    return judged(a_check, answer, key)


@pytest.mark.parametrize(
    ("key", "options", "rights", "wrongs"),
    [
        (POSTERIOR, {}, [{"biased": 0.8, "fair": 0.2}, POSTERIOR[::-1], [0.2, 0.8], pd.Series([0.2, 0.8]), POSTERIOR[::-1].to_frame("p"), POSTERIOR[::-1].reset_index(), {"Biased": 0.8, "Fair": 0.2}], [{"biased": 0.2, "fair": 0.8}, [0.8, 0.2], {"a": 0.2, "b": 0.8}, POSTERIOR.set_axis(["biased", "fair"])]),
        (dict(POSTERIOR), {}, [POSTERIOR[::-1], (0.2, 0.8), POSTERIOR[::-1].to_frame().T], [{"fair": 0.2}]),
        (FRAME, {}, [FRAME[::-1], FRAME[["sd", "mean"]], FRAME.T, FRAME.to_numpy(), FRAME.to_dict(), FRAME.to_dict("list"), FRAME.to_dict("records"), FRAME.to_dict("index")], [FRAME.set_axis(["tau", "mu"]), FRAME.set_axis(["sd", "mean"], axis=1), FRAME.to_numpy().T, FRAME["mean"]]),
        (GRID, {}, [GRID.T, GRID[::-1], GRID.to_pandas(), GRID.assign_coords(b=[0.1, 0.1 + 0.2])], [GRID.assign_coords(a=["y", "x"]), GRID.copy(data=GRID.T)]),
        (BY_COUNT, {}, [BY_COUNT.sort_values(), {"2": 0.3, "1": 0.6, "0": 0.1}], [BY_COUNT.set_axis([1, 0, 2])]),
        (RANKED, {}, [RANKED.set_axis([2, 0, 1]), RANKED.set_axis([8, 3, 4])], [RANKED[::-1].reset_index(drop=True)]),
        ((np.ones(2), np.eye(2)), {}, [[[1, 1], [[1, 0], [0, 1]]], {"m": np.ones(2), "c": np.eye(2)}], [np.ones(2), (np.ones(2), np.ones((2, 2))), None]),
        (np.array([1.0, 100]), {"rtol": 0.01}, [[1.009, 99.1]], [[1.02, 100]]),
        (np.array([0.0, 100]), {"atol": 0.01}, [[0.009, 100]], [[0, 100.1]]),
        ((1.0, 2.0, 2.0), {"any_order": True}, [[2, 1, 2]], [[1, 1, 2], [1, 2]]),
        (np.array([[0.3, 1], [0.7, 5]]), {"any_order": True}, [[(0.7, 5), (0.3, 1)]], [[(0.3, 5), (0.7, 1)]]),
        (FRAME, {"any_order": True}, [FRAME[["sd", "mean"]].set_axis(["tau", "mu"])[::-1]], [FRAME.assign(sd=[4, 3])]),
        (([0.3, 0.7], [1, 5]), {"any_order": True}, [([0.7, 0.3], [5, 1]), pd.DataFrame({"w": [0.7, 0.3], "m": [5, 1]})], [([0.7, 0.3], [1, 5]), ([1, 5], [0.3, 0.7])]),
        (MIXTURE, {"any_order": True}, [{"sd": 2, "means": [[5, 6], [0, 1]], "weights": (0.7, 0.3)}], [MIXTURE | {"weights": [0.7, 0.3]}, MIXTURE | {"sd": 3}]),
    ],
)  # fmt: skip
def test_close_goes_by_labels_where_both_have_them(key, options, rights, wrongs):
    for answer in (key, *rights):
        assert verdict(expect.close, answer, key, **options) == PASSED, answer
    for answer in wrongs:
        assert verdict(expect.close, answer, key, **options).outcome is Outcome.FAILED, answer


@given(st.permutations(range(4)), st.permutations(range(3)), st.booleans())
def test_no_order_of_a_table_matters_but_that_of_its_labels(rows, columns, is_transposed):
    key = pd.DataFrame(np.arange(12.0).reshape(4, 3), list("abcd"), list("xyz"))
    moved = key.iloc[rows, columns]
    assert verdict(expect.close, moved.T if is_transposed else moved, key) == PASSED
    assert (verdict(expect.close, moved.set_axis(key.index), key) == PASSED) == (rows == [0, 1, 2, 3])


def test_equal_reads_frames_and_series():
    names = pd.Series({"first": "b", "second": "a"})
    for answer, key in [(names.to_frame(), ["b", "a"]), (names[::-1], names), (["b", "a"], names), (names, {"a", "b"}), (FRAME.T, FRAME)]:  # fmt: skip
        assert verdict(expect.equal, answer, key) == PASSED
    for answer in (names.set_axis(["second", "first"]), ["a", "b"], None, FRAME):
        assert verdict(expect.equal, answer, names).outcome is Outcome.FAILED


@pytest.mark.parametrize(
    ("key", "rights", "wrongs"),
    [
        ("B", ["b", "B ", ["B"], ("b",), {"B"}, "(b)", "b)", "B.", "**B**", "Ｂ", "Option B", "the answer is b", "B) a wider prior, and a flat one", "B - it is a mixture", np.array(["B"])], ["A", "", "AB", "A or B", ["B", "C"], "A) one, B) two", "not B", "A) unlike B", None, 2, ..., "Bayes"]),
        (["A", "C"], [["c", "a"], "A, C", "a and c", "CA", "a c", {"A", "C"}, "(a), (c)", "A) wide; C) flat"], ["A", "ABC", ["A", "B"], []]),
        ("A, C", [["C", "A"]], ["A"]),
        (2, ["2", 2.0, "(2)", "2. the posterior"], [3, "2, 3", 2.5]),
        (True, ["true", "True.", "yes", np.True_], [False, "no", "true or false"]),
        ("negative binomial", ["Negative  Binomial", "negative-binomial", "c) Negative binomial."], ["binomial", "Poisson or negative binomial"]),
        ("prior and data", ["Prior and data"], ["prior"]),
    ],
)  # fmt: skip
def test_a_choice_is_read_as_people_type_it(key, rights, wrongs):
    for answer in (key, *rights):
        assert verdict(expect.choice, answer, key) == PASSED, answer
    for answer in wrongs:
        assert verdict(expect.choice, answer, key).outcome is Outcome.FAILED, answer


def test_a_wrong_choice_can_be_a_named_mistake():
    assert verdict(expect.choice, "(c)", "B", mistakes={Mistake("tail", "?"): "C"}).mistake == "tail"
