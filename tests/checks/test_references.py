"""Random answers against a reference that has an error of its own."""

from functools import partial

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from keys import judged
from scipy import signal, stats

from grader.checks import Mistake, expect
from grader.model.verdicts import PASSED, Outcome


def verdict(expectation, answer, key, seed=0, **options):
    def a_check(answer):
        expectation(answer, expect.key("answer"), **options)

    return judged(a_check, answer, key, seed)


def refusal(*arguments, **options):
    refused = verdict(*arguments, **options)
    assert refused.outcome is Outcome.GRADER_ERROR, refused
    return refused.detail


def normal(shape, seed=0, rho=0):
    """Along its last axis, a chain whose stationary distribution is standard normal."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


def linked(correlation, size, rng):
    return rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], size)


def test_stored_draws_are_a_reference_however_many_the_student_has():
    for seed in range(40):
        assert verdict(expect.draws, normal(200_000, seed + 99), normal(500, seed), seed) == PASSED
    assert verdict(expect.draws, normal(2000, 1) + 0.4, np.sort(normal(2000))) != PASSED
    assert "at least 2,000" in verdict(expect.draws, normal(30, 1), normal(2000)).message


@pytest.mark.parametrize("expectation", [expect.draws, expect.posterior])
def test_a_resampled_reference_is_no_better_than_its_source(expectation):
    def against(source, draws, seed):
        def a_check(answer):
            def resample(size, rng):
                return rng.choice(source, size)

            expectation(*((answer, resample) if draws.ndim == 1 else ({"x": answer}, {"x": resample})))

        return judged(a_check, draws, None, seed)

    shape = 20_000 if expectation is expect.draws else (4, 5000)
    assert all(against(normal(1500, n, rho=0.5), normal(shape, n + 99), n) == PASSED for n in range(60))
    assert against(normal(1500), normal(shape, 1) + 0.7, 0).outcome is Outcome.FAILED


def test_a_reference_that_would_fail_right_answers_is_refused():
    assert "Markov chain" in refusal(expect.draws, normal(5000), normal(5000, rho=0.8))
    assert "200 draws" in refusal(expect.draws, normal(5000), normal(50))
    assert "effective draws" in refusal(expect.posterior, normal(5000), normal(300))
    assert "R-hat" in refusal(expect.posterior, normal(5000), normal((2, 5000)) + [[0], [3]])


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        (partial(linked, 0.5), lambda n, rng: tuple(linked(0.5, n, rng).T), partial(linked, 0.3)),
        (stats.multivariate_normal([0, 0], [[1, 0.99], [0.99, 1]]), partial(linked, 0.99), partial(linked, 0.98)),
        (stats.dirichlet([2, 2, 2]), lambda n, rng: rng.dirichlet([2, 2, 2], n).astype("f"), lambda n, rng: rng.beta(2, 4, (n, 3))),
        (lambda n, rng: rng.multinomial(5, [0.5, 0.3, 0.2], n), lambda n, rng: [rng.multinomial(5, [0.5, 0.3, 0.2]) for _ in range(n)], lambda n, rng: rng.binomial(5, [0.5, 0.3, 0.2], (n, 3))),
        (stats.multivariate_normal(np.zeros(20)), lambda n, rng: rng.normal(size=(20, n)), lambda n, rng: rng.normal(size=(n, 10)).repeat(2, 1)),
        (lambda n, rng: rng.normal(size=(n, 2)) / rng.gamma(2, 0.5, (n, 1)) ** 0.5, lambda n, rng: stats.multivariate_t([0, 0], df=4).rvs(n, rng), lambda n, rng: rng.standard_t(4, (n, 2))),
    ],
)  # fmt: skip
def test_the_dependence_of_a_vectors_entries_is_tested(key, right, wrong):
    assert all(verdict(expect.draws, right, key, seed) == PASSED for seed in range(3))
    assert verdict(expect.draws, wrong, key).mistake == "wrong dependence"


def test_a_close_mistake_in_a_vector_is_exposed_and_named():
    mistakes = {Mistake("weak", "?"): partial(linked, 0.4)}
    assert (
        verdict(expect.draws, partial(linked, 0.4), partial(linked, 0.5), mistakes=mistakes).mistake == "weak"
    )


def test_the_usual_faults_of_a_predictive_are_named_unasked():
    def predictive(theta):
        return lambda size, rng: rng.binomial(20, theta(size, rng), size)

    key = predictive(lambda size, rng: rng.beta(3, 7, size))
    assert verdict(expect.draws, predictive(lambda *_: 0.25), key).mistake == "too little spread"
    once = [verdict(expect.draws, predictive(lambda _, rng: rng.beta(3, 7)), key, seed) for seed in range(30)]
    assert {each.mistake for each in once} == {"one parameter value for all draws"}
    assert "too large" in verdict(expect.draws, predictive(lambda n, rng: rng.beta(7, 3, n)), key).message


def shifted(size, rng, threshold=4):
    z = rng.normal(threshold, 1, size)
    return np.mean((z > threshold) * np.exp(threshold**2 / 2 - threshold * z))


def test_a_rare_event_is_judged_sharply():
    truth = stats.norm.sf(4)
    for answer in (truth, shifted(5000, np.random.default_rng(1))):
        assert verdict(expect.estimate, answer, shifted, size=5000) == PASSED
    for answer in (0, -0.001, 30 * truth, 2 * truth):
        assert verdict(expect.estimate, answer, shifted, size=5000).outcome is Outcome.FAILED
    mistakes = {Mistake("near", "?"): partial(shifted, threshold=3.98), Mistake("unweighted", "?"): 0.5}
    assert (
        verdict(expect.estimate, partial(shifted, threshold=3.98), shifted, mistakes=mistakes).mistake
        == "near"
    )
    unweighted = verdict(
        expect.estimate, lambda n, rng: np.mean(rng.normal(size=n) > 0), shifted, mistakes=mistakes
    )
    assert unweighted.mistake == "unweighted"


def test_several_numbers_can_be_estimated_at_once_and_one_may_be_zero():
    def moments(size, rng, scale=1):
        draws = rng.normal(0, scale, size)
        return {"mean": draws.mean(), "variance": draws.var()}

    assert verdict(expect.estimate, lambda *_: {"variance": 1, "mean": 0}, moments) == PASSED
    assert verdict(expect.estimate, partial(moments, scale=1.1), moments).outcome is Outcome.FAILED
    for key in (stats.norm(), lambda n, rng: rng.normal(size=n), lambda n, rng: rng.normal(size=n).mean()):
        assert verdict(expect.estimate, 0.01, key, size=1000) == PASSED


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (stats.bernoulli(stats.norm.sf(4)), "from zero"),
        (lambda size, rng: np.mean(rng.normal(size=size) > 5), "from zero"),
        (lambda size, rng: rng.normal(size=size) > 5, "from zero"),
        (lambda size, rng: shifted(size, np.random.default_rng(0)), "its own seed"),
        (lambda size, rng: 1 + 1e-9 * rng.pareto(0.4), "heavier tails"),
        (3e-5, "one value"),
    ],
)
def test_an_estimate_that_cannot_be_judged_is_refused_to_the_author(key, words):
    assert words in refusal(expect.estimate, shifted, key)


def fit(shape, seed, correlation=0.6):
    a, b = normal((2, *shape), seed, rho=0.5)
    return {"a": a, "b": correlation * a + np.sqrt(1 - correlation**2) * b}


def as_dataset(draws):
    coords = dict(zip(("chain", "draw"), map(range, draws["a"].shape), strict=True))
    return xr.Dataset({name: (("chain", "draw"), each) for name, each in draws.items()}, coords)


def test_a_fit_is_judged_against_the_keys_in_any_container():
    key, four, one = as_dataset(fit((4, 1000), 0)), fit((4, 1500), 1), fit((6000,), 2)
    rows = as_dataset(four).to_dataframe()
    for answer in [
        az.extract(as_dataset(four)), rows, rows.reset_index(),
        one, {name: list(each) for name, each in one.items()}, pd.DataFrame(one)[["b", "a"]],
        np.c_[one["a"], one["b"]], (one["a"], one["b"]), np.stack([four["a"], four["b"]], axis=-1),
        np.stack([four["a"].T, four["b"].T], axis=-1), [fit((2000,), seed) for seed in (3, 4)],
    ]:  # fmt: skip
        assert verdict(expect.posterior, answer, key, names=["a", "b"]) == PASSED, answer
    assert "too few chains" in verdict(expect.posterior, one, key, chains=4).message
    assert "joint distribution of `a` and `b`" in verdict(expect.posterior, fit((4, 1000), 1, 0), key).message
    assert "named `b`" in verdict(expect.posterior, {"a": one["a"]}, key).message


def test_entries_are_matched_by_their_coordinates():
    def schools(order, labels):
        draws = np.moveaxis(normal((3, 4, 1000), len(order) + order[0]), 0, -1) + order
        return xr.Dataset({"theta": (("chain", "draw", "school"), draws)}, {"school": list(labels)})

    assert verdict(expect.posterior, schools([2, 0, 1], "cab"), schools([0, 1, 2], "abc")) == PASSED
    assert verdict(expect.posterior, schools([2, 0, 1], "abc"), schools([0, 1, 2], "abc")) != PASSED


def test_sampling_for_longer_never_hurts():
    assert all(
        verdict(expect.posterior, fit((4, 10_000), n + 99), fit((4, 500), n), n) == PASSED for n in range(30)
    )


def test_a_sampler_that_seeds_itself_is_judged_on_one_chain():
    def a_check(sampler):
        expect.posterior(
            {"x": np.array([sampler(2000, expect.rng()) for _ in range(4)])}, {"x": stats.norm()}
        )

    assert judged(a_check, lambda size, rng: normal(size, rho=0.7), None) == PASSED
    assert "Monte Carlo error" in judged(a_check, lambda size, rng: 2 * normal(size), None).message
