"""The expectation about a PyMC model itself, which needs no posterior draws.

Priors are compared by simulation, each given the student's own draws of the variables above it, so a wrong
one does not spoil those below. The likelihood is compared exactly, up to a constant.
"""

from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np

from grader.checks.alignment import Axis
from grader.checks.answers import Malformed, reading, subject, wrong_type
from grader.checks.core import Mistake, current
from grader.checks.exact import that
from grader.checks.fits import in_label_order, listed
from grader.model.verdicts import AnswerFailed, BadCheck
from grader.statistics.vectors import Joint
from grader.values.model_queries import OBSERVED, Arrays, compared
from grader.values.models import Model

WRONG_PRIOR = Mistake(
    "wrong prior",
    "Compare its family and its parameters with the exercise. Is a spread an sd, a variance or a rate?",
)
WRONG_LIKELIHOOD = Mistake(
    "wrong likelihood",
    "Look at the observed variable's family, and at how its parameters are made from the others.",
)
WRONG_DATA = Mistake("wrong data", "Look at what you pass as `observed`. Is it all of the data, unchanged?")

_DRAWS, _FEWEST_DRAWS = 20_000, 4_000
_MOST_NUMBERS = 4_000_000  # in all the draws
_POINTS = 100

Flaw = tuple[str, Mistake]


def model(answer: Any, reference: Any, *, names: Iterable[str] = (), what: str = "") -> bool:
    """`answer` has the priors, the likelihood and the data of `reference`, in any parameterisation.

    `names` are the variables that the exercise asks for by name, or else all of the reference's free ones.
    """
    reference = Model.of(reference) or reference
    if not isinstance(reference, Model):
        raise BadCheck('The reference of `expect.model` must be a PyMC model, such as `expect.key("model")`.')
    comparison = _Comparison(reference, listed(names))
    with reading(what):
        if not (isinstance(answer, Model) and callable(answer.ask)):
            raise wrong_type(answer, "a PyMC model")
        flaw = comparison.flaw_of(answer)
        problem, mistakes = (flaw[0], {flaw[1]: True}) if flaw else ("", None)
        return that(not flaw, f"{subject(what)} {problem}", mistakes)
    return False


class _Comparison:
    def __init__(self, key: Model, names: list[str]) -> None:
        run = current()
        self.key, self.rate = key, run.spend()
        self.their_seed, self.our_seed, self.rank_seed = run.rng().integers(2**30, size=3).tolist()
        self.outline = key.ask("outline", names)
        if improper := self.outline.get("improper"):
            raise BadCheck(
                f"`expect.model` cannot draw from the flat prior of `{improper[0]}`. "
                "Give it a proper prior, or judge the fit with `expect.posterior`."
            )
        self.shapes: dict[str, tuple[int, ...]] = self.outline["shapes"]
        self.names = list(self.shapes)
        if unknown := set(names) - {*self.names, *self.outline["observed"]}:
            raise BadCheck(f"The reference model has no variable `{min(unknown)}`. Correct `names`.")
        self.structure = key.ask("structure", self.names)
        if shared := self.structure["shared"]:
            raise BadCheck(f"Add `{shared[0]}` to `names`: the model uses it apart from the variables named.")
        self.count = min(_DRAWS, _MOST_NUMBERS // max(1, sum(map(prod, self.shapes.values()))))
        if self.count < _FEWEST_DRAWS:
            raise BadCheck(
                f"`names` hold over {_MOST_NUMBERS // _FEWEST_DRAWS:,} numbers. Name fewer variables."
            )

    def flaw_of(self, answer: Model) -> Flaw | None:
        self.answer, self.theirs = answer, answer.ask("outline", self.names)
        if "improper" in self.theirs:
            named = [f" for `{name}`" for name in self.names if name in self.theirs["improper"]]
            return (
                f"has a flat prior{''.join(named[:1])}, where the exercise gives a proper one.",
                WRONG_PRIOR,
            )
        for name, shape in self.shapes.items():
            if name not in self.theirs["shapes"]:
                raise Malformed(
                    f"has no unobserved variable `{name}`. `pm.Deterministic` can name a derived one."
                )
            if prod(self.theirs["shapes"][name]) != prod(shape):
                raise Malformed(f"has the wrong shape: `{name}` has too many or too few entries.")
        return self._prior_flaw() or self._likelihood_flaw()

    def _like_ours(self, values: Arrays) -> Arrays:
        def axes(outline: dict[str, Any], name: str) -> list[Axis]:
            return [Axis.of(labels, True) if labels else Axis() for labels in outline["labels"][name]]

        arranged = dict(values)
        for name, shape in self.shapes.items():
            array = values[name]
            if array.shape[1:] == shape[::-1] != shape:
                array = np.moveaxis(array.T, -1, 0)
            elif array.shape[1:] == shape:
                array = in_label_order(array, axes(self.theirs, name), axes(self.outline, name))
            arranged[name] = array.reshape(len(array), *shape)
        return arranged

    def _their_draws(self, names: list[str]) -> Arrays:
        try:
            return self._like_ours(self.answer.ask("draw", names, self.count, self.their_seed))
        except AnswerFailed as failure:
            message = f"{failure} Its priors could not be drawn from. Can one of them make a spread negative?"
            raise AnswerFailed(message, failure.detail) from None

    def _differing(self, names: list[str], draws: Arrays, given: list[str]) -> list[str]:
        """The first of `names` that differs, or those that differ only together."""
        if given:
            own, conditions = ({name: draws[name] for name in each} for each in (names, given))
            theirs, ours = self.key.ask("ranks", own, conditions, self.rank_seed)
        else:
            theirs, ours = draws, self.key.ask("draw", names, self.count, self.our_seed)
        rate = self.rate / (2 * len(self.names) + 1)
        for group in [[name] for name in names] + ([names] if len(names) > 1 else []):
            got, wanted = (
                np.nan_to_num(np.hstack([compared(each[name]) for name in group])) for each in (theirs, ours)
            )
            if entries := Joint(wanted).difference(got, rate):
                owners = [name for name in group for _ in compared(ours[name][:1]).T]
                return list(dict.fromkeys(owners[entry] for entry in entries))
        return []

    def _prior_flaw(self) -> Flaw | None:
        draws = self._their_draws(self.names)
        given: list[str] = []
        for generation in self.structure["generations"]:
            if differing := self._differing(generation, draws, given):
                named = " and ".join(f"`{name}`" for name in differing)
                return f"has the wrong {'joint ' * (len(differing) > 1)}prior for {named}.", WRONG_PRIOR
            given += generation
        return None

    def _likelihood_flaw(self) -> Flaw | None:
        ours, theirs = self.outline["data"], self.theirs["data"]
        if not self.theirs["has_likelihood"]:
            return ("has no observed data.", WRONG_DATA) if self.outline["has_likelihood"] else None
        if not self.structure["latent"] and self._has_our_likelihood():
            return None
        if len(theirs) and len(ours) and not _same_numbers(np.sort(theirs), np.sort(ours)):
            return "is fitted to the wrong data.", WRONG_DATA
        if len(ours) and _same_numbers(theirs, ours) and self._has_latent_variables():
            # They cannot be held fixed, so the data are simulated like any other variable.
            if not self._differing([OBSERVED], self._their_draws([*self.names, OBSERVED]), self.names):
                return None
        elif self.structure["latent"] and _same_numbers(theirs, ours):
            raise BadCheck(f"Add `{self.structure['latent'][0]}` to `names`: a potential depends on it.")
        return "has the wrong likelihood.", WRONG_LIKELIHOOD

    def _has_latent_variables(self) -> bool:
        if self.structure["latent"]:
            return True
        free = self.answer.ask("outline", [])["shapes"]
        return sum(map(prod, free.values())) > sum(map(prod, self.shapes.values()))

    def _has_our_likelihood(self) -> bool:
        points, theirs = self.answer.ask("explore", self.names, _POINTS, self.their_seed)
        ours = self.key.ask("likelihood", self._like_ours(points))
        is_finite = np.isfinite(ours) & np.isfinite(theirs)
        if not np.isfinite(ours).any():
            raise BadCheck(
                "The reference's likelihood is zero all around the centre of its priors. Check its data."
            )
        if not is_finite.any():
            return False
        with np.errstate(invalid="ignore"):
            gaps = theirs - ours
            surest = np.argmin(np.where(is_finite, np.abs(ours), np.inf))
            agree = np.abs(gaps - gaps[surest]) <= 1e-6 * (1 + np.abs(ours) + np.abs(theirs))
        # Far out, one way of writing a likelihood may overflow where another does not.
        return bool(np.where(is_finite, agree, np.isfinite(ours) == np.isfinite(theirs)).mean() >= 0.9)


def _same_numbers(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-6, atol=0, equal_nan=True)
