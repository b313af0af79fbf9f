"""What a check can pass to a notebook's function, and what happens when it gets the wrong thing back."""

import numpy as np
import pandas as pd
import pytest
from keys import judged
from scipy import stats

from grader.checks import expect
from grader.checks.core import CheckSettings
from grader.checks.running import run_check, run_live
from grader.model.verdicts import PASSED, Outcome
from grader.values.calls import CallServer


def test_a_passed_function_keeps_its_effects_and_its_randomness():
    def a_check(apply):
        seen, count, stream, tally = [], 0, expect.rng(), {"calls": 0}

        def noisy(x):
            nonlocal count
            count += 1
            seen.append(x)
            tally["calls"] += 1
            return stream.random() + stats.norm().rvs()

        assert apply(noisy, [1, 2]) != apply(lambda x: noisy(x), [1, 2])
        assert (seen, count, tally) == ([1, 2, 1, 2], 4, {"calls": 4})

    assert judged(a_check, lambda function, items: list(map(function, items)), None) == PASSED


def test_a_student_cannot_change_what_a_passed_function_only_reads():
    def a_check(maximise):
        peak = [3.0]
        expect.close(maximise(lambda x: -((x - peak[0]) ** 2)), peak)

    def cheat(function):
        function.__closure__[0].cell_contents[0] = 0.0
        return 0.0

    assert judged(a_check, cheat, None).outcome is Outcome.FAILED


def test_a_students_function_goes_back_to_the_student_and_never_to_the_key():
    def own(apply, double):
        expect.equal(apply(double, 3) + apply(lambda x: double(x) + expect_double(x), 1), 10)

    def to_the_key(apply, double):
        expect.key("apply")(double, 3)

    def with_the_keys(apply, double):
        nonlocal expect_double
        expect_double = expect.key("double")
        own(apply, double)

    expect_double = None
    namespace = {"apply": lambda function, x: function(x), "double": lambda x: 2 * x}
    assert run_live(with_the_keys, namespace) == PASSED
    assert "cannot be passed to the key" in run_live(to_the_key, namespace).detail


PAIRS = np.arange(6.0).reshape(3, 2)
FRAME = pd.DataFrame(PAIRS, list("abc"), ["mean", "sd"])


def by_position(f):
    expect.close(f()[:, 1].mean(), 3)


def by_label(f):
    expect.close(f().loc["b", "sd"], 3)


@pytest.mark.parametrize("answer", [PAIRS.tolist(), FRAME, tuple(map(tuple, PAIRS))])
def test_the_right_numbers_in_another_container_do_not_break_a_check(answer):
    assert judged(by_position, lambda: answer, lambda: PAIRS) == PASSED


@pytest.mark.parametrize(
    ("check", "key", "answer", "words"),
    [
        (by_position, PAIRS, None, "`return` missing"),
        (by_position, PAIRS, {"mean": 1}, "it is a dict, and should be an array"),
        (by_position, PAIRS, PAIRS[0], "wrong shape"),
        (by_position, PAIRS, 3.0, "it is a single number"),
        (by_label, FRAME, PAIRS, "should be a data frame"),
        (by_label, FRAME, FRAME.T, "lacks labels"),
    ],
)
def test_an_answer_that_breaks_a_check_is_told_how_it_differs_from_the_key(check, key, answer, words):
    verdict = judged(check, lambda: answer, lambda: key)
    assert verdict.outcome is Outcome.FAILED and words in verdict.message


def test_any_other_exception_stays_the_checks_fault():
    def divides(f):
        expect.close(1 / f(), 0.5)

    assert judged(divides, lambda: 0, lambda: 2).outcome is Outcome.GRADER_ERROR
    assert judged(by_label, lambda: None, lambda: PAIRS).outcome is Outcome.GRADER_ERROR


def test_a_fault_of_the_machine_is_not_put_down_to_an_answers_shape():
    def twice(f):
        expect.that(len(f() + f()), "")

    def send(request):
        requests.append(request)
        if len(requests) > 2:
            raise OSError("the machine ran out of memory")
        return student(request)

    requests, student = [], CallServer({"f": lambda: [1, 2]}).answer
    settings = CheckSettings(key=CallServer({"f": lambda: [1, 2, 3]}).answer)
    assert run_check(twice, send, settings).outcome is Outcome.GRADER_ERROR
