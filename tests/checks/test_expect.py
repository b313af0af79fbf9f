"""The check library, as an author and a student meet it."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, floating_dtypes, integer_dtypes
from matplotlib.figure import Figure
from scipy import stats

from grader.checks import Mistake, expect
from grader.checks.core import CheckSettings
from grader.checks.running import run_live
from grader.model.verdicts import PASSED, Outcome
from grader.values import decode, encode, flatten

SLIP = Mistake("slip", "Look again.", credit=0.25)
OTHER = Mistake("other", "Look elsewhere.")


def judge(expectation, value, *arguments, settings=None, **options):
    def a_check(answer):
        expectation(answer, *arguments, **options)

    return run_live(a_check, {"answer": value}, settings)


def failure(*arguments, **options):
    verdict = judge(*arguments, **options)
    assert verdict.outcome is Outcome.FAILED, verdict
    return verdict.message


CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "array": np.array,
    "single precision": np.float32,
    "objects": lambda values: np.array(values, object),
    "column": lambda values: np.reshape(values, (-1, 1)),
    "row": lambda values: [list(values)],
    "arrays of one": lambda values: [values[0], *(np.array([value]) for value in values[1:])],
    "series": pd.Series,
    "frame": lambda values: pd.DataFrame({"x": values}),
    "generator": lambda values: (value for value in values),
    "fractions": lambda values: [Fraction(value) for value in values],
}


@pytest.mark.parametrize("pack", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_passes(pack):
    assert judge(expect.close, pack([0.1, 7.0]), (0.1, 7)) == PASSED
    assert judge(expect.draws, lambda size, rng: pack(rng.normal(size=size)), stats.norm()) == PASSED


def test_labels_may_come_one_to_a_series():
    assert judge(expect.draws, [pd.Series([n % 2]) for n in range(80)], {0: 0.5, 1: 0.5}, size=80) == PASSED


def test_parts_and_keys_are_matched_by_name():
    parts = ("mean", "variance")
    assert judge(expect.close, {"variance": 2, "mean": 1}, (1, 2), parts=parts) == PASSED
    assert judge(expect.close, {"b": 2, "a": 1}, {"a": 1, "b": 2}) == PASSED
    assert "its variance" in failure(expect.close, (1, 3), (1, 2), parts=parts)
    assert "keys" in failure(expect.close, {"a": 1, "c": 2}, {"a": 1, "b": 2})


def test_close_allows_rounding_error_at_any_scale_and_nothing_more():
    assert judge(expect.close, [0.1 + 0.2 - 0.3, 1], [0, 1]) == PASSED
    assert judge(expect.close, -np.inf, -np.inf) == PASSED
    assert judge(expect.close, 4.28, 4.2817, decimals=2) == PASSED
    assert "not right" in failure(expect.close, 0, 1e-30)
    assert "not right" in failure(expect.close, 4.27, 4.2817, decimals=2)
    assert "round" in failure(expect.close, 0.3333, 1 / 3)


class Agreeable:
    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (None, "`return` missing"),
        ("17, 29", "text"),
        ({17, 29}, "a set"),
        (Agreeable(), "`Agreeable`"),
        (np.array([17j, 29]), "complex"),
        (17, "too few"),
        ([17, 29, 1], "too many"),
        ([17, [29, 1]], "differ in length"),
        ([17, np.nan], "NaN"),
        ([17, np.inf], "infinite"),
        ([17, 10**400], "too large"),
    ],
)
def test_each_malformed_value_has_its_own_message(value, words):
    message = failure(expect.close, value, (17, 29))
    assert words in message
    assert "17" not in message and "29" not in message


@pytest.mark.parametrize(
    ("sampler", "words"),
    [
        (lambda size, rng: rng.poisson(3, 10), "too few draws"),
        (lambda size, rng: rng.poisson(3), "too few draws"),
        (lambda size, rng: rng.poisson(3, size + 1), "too many draws"),
        (lambda size, rng: rng.poisson(3, (size, 2)), "wrong shape"),
        (lambda size, rng: np.full(size, np.nan), "NaN"),
        (lambda size, rng: np.append(rng.poisson(3, size - 1), -1), "never give"),
        (lambda size, rng: np.append(rng.poisson(3, size - 1), 2.5), "never give"),
        (lambda size, rng: [3] * size, "repeats one value"),
        (lambda size, rng: rng.poisson(3.5, size), "right distribution"),
        (lambda size, rng: {}[size], "raised KeyError"),
    ],
)
def test_each_faulty_sampler_has_its_own_message(sampler, words):
    message = failure(expect.draws, sampler, stats.poisson(3))
    assert words in message
    assert not set(message) & set("123456789")


def weather(chance):
    return lambda size, rng: rng.choice(["rain", "sun"], size, p=[chance, 1 - chance])


def gamma_poisson(shape):
    return lambda size, rng: rng.poisson(rng.gamma(shape, 2, size))


# How the author states the right answer and the mistake, and a sampler of each.
FORMS = {
    "continuous": (
        (stats.t(3), stats.norm()),
        (lambda size, rng: rng.standard_t(3, size), lambda size, rng: rng.normal(size=size)),
    ),
    "random variable": (
        (stats.Normal(mu=1, sigma=2), stats.Normal(mu=1, sigma=4)),
        (lambda size, rng: rng.normal(1, 2, size), lambda size, rng: rng.normal(1, 4, size)),
    ),
    "piled up at its ends": (
        (stats.beta(0.02, 0.02), stats.beta(0.02, 0.04)),
        (lambda size, rng: rng.beta(0.02, 0.02, size), lambda size, rng: rng.beta(0.02, 0.04, size)),
    ),
    "discrete": ((stats.nbinom(3, 1 / 3), stats.nbinom(4, 1 / 3)), (gamma_poisson(3), gamma_poisson(4))),
    "simulated": ((gamma_poisson(3), gamma_poisson(4)),) * 2,
    "simulated, with rounding error": (
        (lambda size, rng: rng.binomial(10, 0.4, size) / 10, lambda size, rng: rng.random(size)),
        (lambda size, rng: rng.binomial(10, 0.4, size) * 0.1, lambda size, rng: rng.random(size)),
    ),
    "labels": (({"rain": 0.3, "sun": 0.7}, {"rain": 0.7, "sun": 0.3}), (weather(0.3), weather(0.7))),
    "simulated labels": ((weather(0.3), weather(0.7)),) * 2,
}


@pytest.mark.parametrize(("stated", "samplers"), FORMS.values(), ids=FORMS)
def test_draws_are_judged_by_their_distribution(stated, samplers):
    for seed in range(3):
        right, wrong = (
            judge(expect.draws, f, stated[0], {SLIP: stated[1]}, settings=CheckSettings(seed))
            for f in samplers
        )
        assert right == PASSED
        assert (wrong.mistake, wrong.hint, wrong.credit) == ("slip", "Look again.", 0.25)


def test_a_close_mistake_raises_the_sample_size():
    sizes = []

    def sampler(size, rng):
        sizes.append(size)
        return rng.normal(0.08, 1, size)

    judge(expect.draws, sampler, stats.norm(), {SLIP: stats.norm(3)})
    assert judge(expect.draws, sampler, stats.norm(), {SLIP: stats.norm(0.08)}).mistake == "slip"
    assert sizes[0] == 5000 < sizes[-1]


def test_stored_draws_need_the_number_that_the_exercise_asked_for():
    draws = np.random.default_rng(0).normal(size=1500)
    assert judge(expect.draws, draws, stats.norm(), size=1000) == PASSED
    assert "at least 2,000" in failure(expect.draws, draws, stats.norm(), size=2000)


@pytest.mark.parametrize(
    ("expectation", "answer", "stated"),
    [
        (expect.draws, lambda size, rng: rng.exponential(size=size), stats.expon()),
        (expect.draws, weather(0.3), {"rain": 0.3, "sun": 0.7}),
        (expect.draws, gamma_poisson(3), gamma_poisson(3)),
        (expect.estimate, lambda size, rng: rng.lognormal(size=size).mean(), stats.lognorm(1)),
        (expect.estimate, lambda size, rng: np.mean(rng.random(size) < 0.1), stats.bernoulli(0.1)),
    ],
)
def test_false_failures_stay_within_a_budget_loose_enough_to_measure(expectation, answer, stated):
    # A check's first random test gets half of its budget.
    runs = [
        judge(expectation, answer, stated, size=200, settings=CheckSettings(seed, 0.2)) for seed in range(200)
    ]
    assert sum(verdict != PASSED for verdict in runs) <= 0.1 * len(runs)


def test_estimates_pass_by_any_sound_method():
    chance = stats.norm.sf(1)
    right, mistakes = stats.bernoulli(chance), {SLIP: 1 - chance, OTHER: stats.bernoulli(2 * chance)}

    def estimator(event):
        return lambda size, rng: event(rng.normal(size=size)).mean()

    assert judge(expect.estimate, estimator(lambda z: z > 1), right, mistakes) == PASSED
    assert judge(expect.estimate, chance, right, mistakes, size=1000) == PASSED
    assert judge(expect.estimate, estimator(lambda z: z < 1), right, mistakes).mistake == "slip"
    assert judge(expect.estimate, estimator(lambda z: abs(z) > 1), right, mistakes).mistake == "other"
    assert "single number" in failure(expect.estimate, [0.1, 0.2], right, size=1000)


def test_an_estimate_is_compared_with_a_simulation():
    def squares(size, rng):
        return rng.random(size) ** 2

    assert judge(expect.estimate, 0.335, squares, size=10_000) == PASSED
    assert "Monte Carlo error" in failure(expect.estimate, 0.25, squares, size=10_000)


def test_a_mistake_is_named_only_if_it_fits_every_input():
    def a_check(f):
        for x in (2, 3):
            expect.close(f(x), x + 10, {SLIP: x * 2, OTHER: x**2})

    answers = (lambda x: x * x, lambda x: x + x, lambda x: 4, lambda x: 4 if x == 2 else 13)
    assert [run_live(a_check, {"f": f}).mistake for f in answers] == ["other", "slip", "", ""]


def test_equal_ignores_the_container_but_not_the_order():
    assert judge(expect.equal, (np.array(["a", "b"]), ("c",)), [["a", "b"], ["c"]]) == PASSED
    assert judge(expect.equal, ["b", "a"], {"a", "b"}) == PASSED
    assert judge(expect.equal, ["b", "a"], ["a", "b"], {SLIP: ["b", "a"]}).mistake == "slip"
    assert "not right" in failure(expect.equal, Agreeable(), "a")


def drawn(method, x, y):
    panel = Figure().subplots()
    panel.axvline(0.3)
    getattr(panel, method)(x, y)
    return panel


@pytest.mark.parametrize("method", ["plot", "scatter", "fill_between", "bar", "stem"])
def test_a_curve_is_recognised_in_any_style(method):
    x, counts = np.linspace(0, 1, 40), np.arange(11)
    right, swapped = stats.beta(0.5, 4), stats.beta(4, 0.5)
    inside = np.geomspace(1e-4, 0.99, 40)
    assert judge(expect.curve, drawn(method, inside, right.pdf(inside)), right) == PASSED
    assert judge(expect.curve, drawn(method, x, x**2).figure, np.square) == PASSED
    assert (
        judge(expect.curve, drawn(method, counts, stats.binom.pmf(counts, 10, 0.3)), stats.binom(10, 0.3))
        == PASSED
    )
    wrong = drawn(method, 1 - inside, swapped.pdf(1 - inside))
    assert judge(expect.curve, wrong, right, {SLIP: swapped}).mistake == "slip"


def test_a_curve_must_be_there_and_show_the_bulk():
    tail = np.linspace(3, 4, 50)
    assert "too little" in failure(expect.curve, drawn("plot", tail, stats.norm.pdf(tail)), stats.norm())
    assert "right curve" in failure(expect.curve, drawn("plot", 9 * tail, 0 * tail), stats.norm())
    assert "no curve" in failure(expect.curve, Figure(), stats.norm())
    assert "`return` missing" in failure(expect.curve, None, stats.norm())


def test_labels_are_found_and_cross_the_codec():
    panel = drawn("plot", [0, 1], [0, 1])
    panel.set_xlabel("x")
    assert "y axis" in failure(expect.labelled, (panel.figure, panel))
    panel.set_ylabel("y")
    assert judge(expect.labelled, panel) == PASSED
    assert decode(encode(flatten(panel))).y_labels == ["y"]


def test_an_authors_slip_is_a_grader_error():
    for stated in ("normal", {"rain": 0.3}, stats.norm([0, 1])):
        assert judge(expect.draws, weather(0.3), stated).outcome is Outcome.GRADER_ERROR
    assert judge(expect.estimate, 0.5, stats.norm()).outcome is Outcome.GRADER_ERROR


def test_inputs_follow_the_seed_and_files_come_from_the_master(tmp_path):
    seen = []

    def a_check():
        seen.append((expect.rng().random(), expect.file("data.csv")))

    for seed in (1, 1, 2):
        run_live(a_check, {}, CheckSettings(seed, folder=tmp_path))
    assert seen[0] == seen[1] != seen[2]
    assert seen[0][1] == tmp_path / "data.csv"


ANYTHING = st.recursive(
    st.none()
    | st.floats()
    | st.integers()
    | st.text(max_size=3)
    | st.complex_numbers()
    | arrays(floating_dtypes() | integer_dtypes(), array_shapes(min_dims=0, min_side=0, max_side=3))
    | st.sampled_from(
        [
            pd.DataFrame(),
            pd.DataFrame({"a": [1, "x"], "b": 2}),
            pd.DataFrame({"a": []}),
            pd.Series({"a": 1, "b": None}),
            len,
        ]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.sampled_from("ab"), inner)
    ),
    max_leaves=6,
)


PAIR = stats.multivariate_normal([17.5, 29.5])
EXPECTATIONS = [
    lambda f: expect.close(f(), (17.5, 29.5), {SLIP: (1, 2)}, parts=("a", "b")),
    lambda f: expect.close(f(), {"a": 17.5, "b": 29.5}),
    lambda f: expect.close(f(), {"a": [17.5, 29.5], "b": 3.5}, any_order=True),
    lambda f: expect.close(f(), pd.DataFrame({"a": [17.5, 29.5], "b": 3.5})),
    lambda f: expect.equal(f(), {"a": ["x"], "b": {"y"}}),
    lambda f: expect.equal(f(), pd.DataFrame({"a": ["x", "y"], "b": 3.5})),
    lambda f: expect.choice(f(), ["Q", "Z"]),
    lambda f: expect.draws(f, {"rain": 0.3, "sun": 0.7}, size=2),
    lambda f: expect.draws(f, stats.uniform(17.5, 0.1), size=2),
    lambda f: expect.draws(f(), PAIR.rvs(300, 0), size=4),
    lambda f: expect.estimate(f(), stats.norm(17.5), size=5000),
    lambda f: expect.posterior(f(), [stats.norm(), stats.norm()]),
    lambda f: expect.posterior(f(), {"a": stats.norm()}),
    lambda f: expect.converged(f()),
    lambda f: expect.curve(f(), np.square),
]


@settings(max_examples=max(150, settings.default.max_examples))
@given(ANYTHING)
def test_no_answer_breaks_an_expectation(value):
    def a_check(f):
        expectation(f)

    for expectation in EXPECTATIONS:  # noqa: B007
        verdict = run_live(a_check, {"f": lambda *_: value})
        assert verdict.outcome is Outcome.FAILED, verdict.detail


def test_the_library_loads_no_heavy_package():
    heavy = "{'scipy.stats', 'pandas', 'matplotlib', 'arviz', 'gensim'}"
    code = f"import sys, grader.checks; sys.exit(sorted({heavy} & set(sys.modules)) or None)"
    subprocess.run([sys.executable, "-c", code], check=True)
