"""`expect.model`, on models unlike the recipe's."""

import numpy as np
import pymc as pm
import pytest
from keys import judged

from grader.checks import expect
from grader.model.verdicts import PASSED, Outcome

pytestmark = pytest.mark.slow

STREAM = np.random.default_rng(0)
X = np.linspace(-3, 3, 40)
Y, COUNTS, HEADS = 1 + X + STREAM.normal(size=40), STREAM.poisson(3, 40), STREAM.integers(2, size=40)
GROUP = np.arange(40) % 4
VAGUE = "a, b = Normal('a', 0, 100), Normal('b', 0, 100)\n"
LINE = "a, b, s = Normal('a', 0, 10), Normal('b', 0, 10), HalfNormal('s', 2)\n"
SWITCH = "at, r = DiscreteUniform('at', 0, 39), Exponential('r', 0.5, shape=2)\n"
GROUPS = "m, t = Normal('m'), Exponential('t', 1)\n"
NESTED = GROUPS + "u = Normal('u', m, t, shape=4)\nNormal('y', u, 1, observed=Y[:4])"

# The names, the key, right answers, and wrong ones with the words that they are told.
CASES = {
    "line": ("a b s y", LINE + "Normal('y', a + b * X, s, observed=Y)", [
        "w = Normal('w', 0, 10, shape=2)\na, b = Deterministic('a', w[0]), Deterministic('b', w[1])\n"
        "s = Truncated('s', Normal.dist(0, 2), lower=0)\nNormal('obs', a + b * X[::-1], s, observed=Y[::-1])",
        LINE + "Normal('one', a + b * X[:9], s, observed=Y[:9]); Normal('two', a + b * X[9:], s, observed=Y[9:])",
        LINE + "Normal('y', a + b * X.astype('f'), s, observed=Y.astype('f'))",
    ], {
        LINE + "StudentT('y', nu=30, mu=a + b * X, sigma=s, observed=Y)": "wrong likelihood",
        LINE + "Normal('y', a + b * X, s**2, observed=Y)": "wrong likelihood",
        LINE + "Normal('y', a + b * X[1:], s, observed=Y[1:])": "wrong data",
        LINE + "Normal('y', a + b * X, s)": "no observed data",
        LINE + "Normal('y', a + b * X, s, observed=Y); Potential('more', -(b**2))": "wrong likelihood",
        LINE.replace("Normal('b', 0, 10)", "Flat('b')") + "Normal('y', a + b * X, s, observed=Y)": "flat prior for `b`",
        LINE.replace("'s', 2", "'s', 2.5") + "Normal('y', a + b * X, s, observed=Y)": "prior for `s`",
        LINE.replace("HalfNormal('s', 2)", "Normal('s', 0, 2)") + "Normal('y', a + b * X, s, observed=Y)": "prior for `s`",
        LINE.replace("'b'", "'slope'") + "Normal('y', a + b * X, s, observed=Y)": "no unobserved variable `b`",
        "a, s = Normal('a', 0, 10), HalfNormal('s', 2)\nb = Deterministic('b', -a)\nNormal('y', a + b * X, s, observed=Y)": "joint prior for `a` and `b`",
    }),
    "vague priors under a log link": ("a b", VAGUE + "Poisson('y', np.exp(a + 300 * b * X), observed=COUNTS)", [
        VAGUE + "rate = Deterministic('rate', np.exp(a) * np.exp(300 * b * X))\nPoisson('y', rate, observed=COUNTS)",
    ], {VAGUE + "Poisson('y', np.exp(a - 300 * b * X), observed=COUNTS)": "wrong likelihood"}),
    "logistic": ("a b", VAGUE + "Bernoulli('y', logit_p=a + b * X, observed=HEADS)", [
        VAGUE + "Binomial('y', 1, 1 / (1 + np.exp(-a - b * X)), observed=HEADS)",
    ], {VAGUE + "Bernoulli('y', math.invprobit(a + b * X), observed=HEADS)": "wrong likelihood"}),
    "a sufficient statistic": ("", "Bernoulli('y', Beta('p', 2, 3), observed=HEADS)", [
        "Binomial('k', 40, Beta('p', mu=0.4, nu=5), observed=HEADS.sum())",
    ], {"Binomial('k', 40, Beta('p', 2, 3), observed=HEADS.sum() + 1)": "wrong data"}),
    "a switch point": ("", SWITCH + "Poisson('y', math.switch(np.arange(40) < at, r[0], r[1]), observed=COUNTS)", [
        SWITCH + "Poisson('y', r[1 * (at <= np.arange(40))], observed=COUNTS)",
    ], {SWITCH + "Poisson('y', math.switch(np.arange(40) <= at, r[0], r[1]), observed=COUNTS)": "wrong likelihood"}),
    "a non-centred key": ("m t u", GROUPS + "u = m + t * Normal('z', shape=4)\nDeterministic('u', u)\nNormal('y', u[GROUP], 1, observed=Y)", [
        GROUPS + "Normal('y', Normal('u', m, t, shape=4)[GROUP], 1, observed=Y)",
    ], {GROUPS + "Normal('y', Normal('u', m, 0.8 * t, shape=4)[GROUP], 1, observed=Y)": "prior for `u`"}),
    "effects that may be integrated out": ("m t", NESTED, [
        GROUPS + "Normal('y', m, np.sqrt(1 + t**2), observed=Y[:4])",
    ], {GROUPS + "Normal('y', m, 1.25 * np.sqrt(1 + t**2), observed=Y[:4])": "wrong likelihood"}),
    "a latent scale": ("m", "StudentT('y', nu=4, mu=Normal('m'), sigma=1, observed=Y[:5])", [
        "Normal('y', Normal('m'), tau=Gamma('w', 2, 2, shape=5), observed=Y[:5])",
    ], {"Normal('y', Normal('m'), tau=Gamma('w', 2, 4, shape=5), observed=Y[:5])": "wrong likelihood"}),
    "a truncated level": ("", "Normal('y', TruncatedNormal('v', Normal('m', 2), 1, lower=0), 1, observed=Y)", [
        "Normal('y', Truncated('v', Normal.dist(Normal('m', 2), 1), lower=0), 1, observed=Y)",
    ], {"Normal('y', TruncatedNormal('v', Normal('m', 2), 2, lower=0), 1, observed=Y)": "prior for `v`"}),
    "labelled weights": ("", "model.add_coord('k', list('abc'))\nMultinomial('y', 9, Dirichlet('w', [1, 2, 5], dims='k'), observed=[1, 3, 5])", [
        "model.add_coord('j', list('cab'))\ng = Gamma('g', [5, 1, 2], 1)\nMultinomial('y', 9, Deterministic('w', g / g.sum(), dims='j'), observed=[5, 1, 3])",
    ], {"Multinomial('y', 9, Dirichlet('w', [2, 4, 10]), observed=[1, 3, 5])": "prior for `w`"}),
}  # fmt: skip


def built(code):
    with pm.Model() as model:
        exec(code, vars(pm) | globals() | {"model": model})
    return model


def compare(answer, key, names):
    def a_check(model):
        expect.model(model, expect.key("model"), names=names.split())

    return judged(a_check, built(answer), built(key))


@pytest.mark.parametrize(("names", "key", "rights", "wrongs"), CASES.values(), ids=CASES)
def test_any_parameterisation_passes_and_the_wrong_part_is_named(names, key, rights, wrongs):
    for right in (key, *rights):
        assert compare(right, key, names) == PASSED, right
    for wrong, words in wrongs.items():
        verdict = compare(wrong, key, names)
        assert verdict.outcome is Outcome.FAILED and words in verdict.message, (wrong, verdict)


@pytest.mark.parametrize(
    ("key", "names", "words"),
    [
        ("Normal('y', Flat('m'), 1, observed=Y)", "", "flat prior of `m`"),
        (NESTED, "m sigma", "no variable `sigma`"),
        (
            "p = Gamma('p', 2, 2)\nDeterministic('s', p**-0.5)\nNormal('y', 0, tau=p, observed=Y)",
            "s",
            "Add `p`",
        ),
    ],
)
def test_a_model_that_cannot_be_judged_is_refused_to_its_author(key, names, words):
    verdict = compare(key, key, names)
    assert verdict.outcome is Outcome.GRADER_ERROR and words in verdict.detail


def test_what_is_no_model_is_told_so():
    def a_check(model):
        expect.model(model, expect.key("model"))

    assert "a PyMC model" in judged(a_check, {"m": 1}, built(NESTED)).message
