"""MCMC diagnostics, exact posteriors, and the expectations that rest on them."""

import subprocess
import sys

import arviz as az
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import signal, special, stats

from grader.checks import Mistake, expect
from grader.checks.running import run_live
from grader.model.verdicts import PASSED, Outcome
from grader.references import HierarchicalNormal, complete_pooling, no_pooling
from grader.statistics import chains

Y, SIGMA = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
NORMAL = {"x": stats.norm()}


def autoregressive(rho, shape=(4, 2000), seed=0):
    """Chains whose stationary distribution is standard normal."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


def judge(expectation, fit, *arguments, **options):
    def a_check(fit):
        expectation(fit, *arguments, **options)

    verdict = run_live(a_check, {"fit": fit})
    assert verdict.outcome is not Outcome.GRADER_ERROR, verdict.detail
    return verdict


def test_the_schools_posterior_has_its_known_values():
    exact = HierarchicalNormal(Y, SIGMA, stats.uniform(-20, 40), stats.uniform(0, 10))
    mu, tau = exact["mu"], exact["tau"]
    moments = [mu.mean(), mu.std(), tau.mean(), tau.std(), exact["theta"][0].mean()]
    assert moments == pytest.approx([7.777, 4.424, 4.280, 2.741, 9.664], abs=0.005)
    chances = [mu.sf(5), mu.sf(15), mu.cdf(0), exact.average(lambda mu, tau: special.ndtr(-mu / tau))]
    assert chances == pytest.approx([0.736, 0.052, 0.041, 0.107], abs=0.0006)


def test_other_priors_give_the_means_that_posteriordb_publishes():
    exact = HierarchicalNormal(Y, SIGMA, stats.norm(0, 5), stats.halfcauchy(0, 5))
    assert [exact["mu"].mean(), exact["tau"].mean()] == pytest.approx([4.41, 3.60], abs=0.03)


def test_very_wide_priors_give_the_posterior_of_flat_ones():
    flat = HierarchicalNormal(Y, SIGMA, stats.uniform(-100, 200), stats.uniform(0, 100))
    wide = HierarchicalNormal(Y, SIGMA, stats.norm(0, 1e6), stats.halfcauchy(0, 1e4))
    for name in ("mu", "tau"):
        assert wide[name].ppf([0.05, 0.5, 0.95]) == pytest.approx(flat[name].ppf([0.05, 0.5, 0.95]), abs=0.05)


def test_the_two_kinds_of_pooling_are_the_limits_of_the_hierarchy():
    for tau, limit in [(1e-3, complete_pooling(Y, SIGMA)), (1e4, no_pooling(Y, SIGMA))]:
        exact = HierarchicalNormal(Y, SIGMA, stats.uniform(-50, 100), stats.uniform(tau, tau))
        for ours, theirs in zip(exact["theta"], limit["theta"], strict=True):
            assert ours.ppf([0.1, 0.5, 0.9]) == pytest.approx(theirs.ppf([0.1, 0.5, 0.9]), abs=0.1)


@pytest.mark.parametrize("shape", [(4, 1000), (2, 301), (7, 40)])
@pytest.mark.parametrize("rho", [-0.5, 0, 0.8, 0.995])
def test_r_hat_and_effective_size_are_those_of_arviz(rho, shape):
    plain = autoregressive(rho, shape)
    cases = np.array([plain, plain.round(), np.exp(plain) * np.arange(1, shape[0] + 1)[:, None]])
    r_hat, effective = chains.convergence(cases)
    assert r_hat == pytest.approx([float(az.rhat(case)) for case in cases], rel=1e-9)
    assert effective == pytest.approx([float(az.ess(case)) for case in cases], rel=0.01)


@pytest.mark.parametrize("rho", [0, 0.9])
def test_monte_carlo_errors_are_as_wide_as_they_claim(rho):
    marginal = chains.Marginal(stats.norm.ppf((np.arange(2000) + 0.5) / 2000))
    errors = np.array([marginal.errors(fit)[0] for fit in autoregressive(rho, (200, 4, 1500))])
    assert np.sqrt(np.mean(errors**2, axis=0)) == pytest.approx([1, 1, 1], abs=0.13)


def test_every_container_gives_the_same_draws():
    x, v = autoregressive(0.5), np.stack([autoregressive(0.5, seed=n) + n for n in (1, 2, 3)], axis=-1)
    group = xr.Dataset({"x": (("chain", "draw"), x), "v": (("chain", "draw", "k"), v)})
    reference = NORMAL | {"v": [stats.norm(n) for n in (1, 2, 3)]}
    for fit in [
        group,
        group.transpose("k", "draw", "chain"),
        xr.DataTree.from_dict({"posterior": group}),
        {"x": x, "v": v, "note": "text"},
        {"x": x[..., None], "v": v},
        {"x": x.T[None], "v": v.T},
    ]:
        assert judge(expect.posterior, fit, reference) == PASSED
        assert "`v`" in judge(expect.posterior, fit, reference | {"v": reference["v"][::-1]}).message


GOOD = autoregressive(0.5)
JITTER = np.random.default_rng(1).normal(0, 1e-3, GOOD.shape)


@pytest.mark.parametrize(
    ("draws", "mistake", "words"),
    [
        (GOOD[[0, 0, 0, 0]], "copied chains", "repeats"),
        (GOOD[[0, 1, 2, 2]] + JITTER, "copied chains", "repeats"),
        (np.array([np.roll(GOOD[0], 300 * n) for n in range(4)]), "copied chains", "repeats"),
        (np.vstack([GOOD[:2], GOOD[:2, ::-1]]), "copied chains", "repeats"),
        (np.tile(GOOD[:, :500], 4), "copied chains", "repeats"),
        (np.vstack([GOOD[:3], np.zeros(2000)]), "unconverged chains", "never changes"),
        (np.repeat(GOOD[:, :1], 2000, axis=1), "constant chains", "never changes"),
        (GOOD + [[0], [0], [0], [2]], "unconverged chains", "R-hat"),
        (GOOD * [[1], [1], [1], [5]], "unconverged chains", "R-hat"),
        (GOOD + np.linspace(0, 3, 2000), "unconverged chains", "R-hat"),
        (GOOD[:, :150], "unconverged chains", "effective draws"),
        (GOOD[:3], "", "too few chains"),
        (GOOD[:, :9], "", "too few draws"),
        (np.where(GOOD > 3, np.nan, GOOD), "", "NaN"),
        (GOOD.ravel(), "", "too few chains"),
    ],
)
def test_each_kind_of_bad_chain_has_its_message(draws, mistake, words):
    for verdict in (
        judge(expect.converged, {"x": draws}, ["x"]),
        judge(expect.posterior, {"x": draws}, NORMAL),
    ):
        assert verdict.mistake == mistake
        assert words in verdict.message


@pytest.mark.parametrize(
    "draws",
    [np.repeat(GOOD, 5, axis=1), GOOD.round(1), GOOD.astype("float32"), GOOD > 1, (3 * GOOD).astype(int)],
)
def test_rejections_rounding_and_discrete_values_are_not_copying(draws):
    assert judge(expect.converged, {"x": draws}, "x") == PASSED


def test_noise_converges_and_is_not_the_posterior():
    noise = {"x": autoregressive(0)}
    assert judge(expect.converged, noise, ["x"]) == PASSED
    for wrong in stats.norm(0.2), stats.norm(0, 1.2), stats.laplace(0, 0.5**0.5):
        assert "Monte Carlo error" in judge(expect.posterior, noise, {"x": wrong}).message
    assert "does not allow" in judge(expect.posterior, noise, {"x": stats.truncnorm(-3, 3)}).message


@pytest.mark.parametrize(
    "stated", [stats.poisson(3), lambda size, rng: rng.poisson(3, size)], ids=["exact", "simulated"]
)
def test_a_discrete_posterior_and_a_simulated_one(stated):
    def counts(mean):
        return {"x": stats.poisson(mean).ppf(special.ndtr(GOOD))}

    assert judge(expect.posterior, counts(3), {"x": stated}) == PASSED
    assert judge(expect.posterior, counts(3.6), {"x": stated}) != PASSED


def test_a_function_of_the_variables_sees_what_marginals_cannot():
    reference = {"a": stats.norm(), "b": stats.norm(), lambda a, b: a - b: stats.norm(0, 2**0.5)}
    assert judge(expect.posterior, {"a": GOOD, "b": autoregressive(0.5, seed=1)}, reference) == PASSED
    assert (
        "joint distribution of `a` and `b`"
        in judge(expect.posterior, {"a": GOOD, "b": -GOOD}, reference).message
    )


def diverging(draws):
    groups = {"posterior": {"x": draws}, "sample_stats": {"diverging": GOOD > 2.3}}
    return xr.DataTree.from_dict(
        {
            group: xr.Dataset({name: (("chain", "draw"), array) for name, array in each.items()})
            for group, each in groups.items()
        }
    )


def test_a_mistake_is_named_unless_divergences_may_be_the_cause():
    mistakes = {Mistake("far", "?"): {"x": stats.norm(5)}, Mistake("near", "?"): [{"x": stats.norm(1)}]}
    assert judge(expect.posterior, {"x": GOOD + 1}, NORMAL, mistakes).mistake == "near"
    assert judge(expect.posterior, {"x": GOOD + 2}, NORMAL, mistakes).mistake == ""
    assert judge(expect.posterior, diverging(GOOD + 1), NORMAL, mistakes).mistake == "unconverged chains"
    assert judge(expect.posterior, diverging(GOOD), NORMAL, mistakes) == PASSED


@pytest.mark.parametrize("fit", [None, 3, "idata", [GOOD, 0.4], {}, {"x": [[1, 2]]}, xr.Dataset()])
def test_what_is_not_a_fit_fails_plainly(fit):
    assert judge(expect.posterior, fit, NORMAL).outcome is Outcome.FAILED


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.dictionaries(st.sampled_from("xv"), arrays(float, array_shapes(max_dims=3, min_side=0, max_side=25)))
)
def test_no_dict_of_arrays_breaks_the_check(fit):
    reference = NORMAL | {"v": [stats.norm()] * 2}
    assert judge(expect.posterior, fit, reference, chains=1, effective_draws=1000) != PASSED


def test_the_judge_needs_no_sampler_library():
    code = (
        "import sys, grader.checks, grader.references; print({'arviz', 'pymc', 'xarray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
