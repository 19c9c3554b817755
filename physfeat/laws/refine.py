"""Fitting a model's numbers, then rounding or dropping those that do not pay for themselves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import inf, log
from typing import NamedTuple

import numpy as np

from physfeat.laws.algebra import normalised
from physfeat.laws.evaluate import Array
from physfeat.laws.model import (
    EXP,
    EXTENSION,
    ONE,
    SUM,
    Factor,
    Power,
    Term,
    description_length,
    fitted,
    is_fitted,
    numbers,
    places,
    slopes,
    values,
    with_fitted,
)
from physfeat.laws.space import Points, rational_cost

# A relative error below this is rounding: the fit is exact.
EXACT = 1e-11
# Below this relative error, only an exact fit or plain noise justifies a longer law.
PRECISE = 1e-4
# A fit has converged when a step promises less than this many nats.
CONVERGED = 0.03
# The least damping, near the rounding error of the curvature.
UNDAMPED = 1e-13
# No fitted exponent is larger: such a power is an exponential in disguise.
STEEPEST = 9.0
# Exponents are rounded to fractions with these denominators.
DENOMINATORS = (1, 2, 3, 4, 5)
# Coefficients are rounded only to these, and only when known to within this share.
ROUND = tuple(map(Fraction, ("1", "2", "1/2", "3", "1/3", "4", "1/4")))
KNOWN = 0.02
# On this many rows or fewer, a number pays in full for the digits that it is fitted to.
FEW = 4
# Simplifying stops after this many roundings have failed.
MOST_FAILURES = 2


@dataclass(frozen=True)
class Sample:
    """Weighted rows that stand for a table."""

    points: Points
    target: Array
    weights: Array
    evidence: float  # the number of independent observations
    unexplained: float = 0.0  # the table's sum of squares that is absent here, and no model removes
    smooth: bool = False  # whether the best model leaves misfit rather than noise

    @cached_property
    def rounding(self) -> float:
        """The sum of squares of an exact fit."""
        return float(EXACT**2 * np.sum(np.square(self.weights * self.target)))

    @property
    def lenient(self) -> "Sample":
        """The same rows, on which misfit below `PRECISE` counts for little."""
        floor = self.rounding * (PRECISE / EXACT) ** 2
        return replace(self, unexplained=self.unexplained + floor) if self.smooth else self

    @property
    def per_number(self) -> float:
        """The cost of a fitted number: its digits, and its order of magnitude."""
        return 0.5 * log(self.evidence) + 2

    def rss(self, model: Term) -> float:
        """A model's weighted sum of squared residuals; infinite where it is undefined."""
        residual = (self.target - values(model, self.points)) * self.weights
        total = float(residual @ residual)
        return total if total < inf else inf

    def misfit(self, rss: float) -> float:
        """The description length of residuals with this sum of squares, up to a constant."""
        return self.evidence / 2 * log(max(rss + self.unexplained, self.rounding))


@dataclass(frozen=True)
class Fit:
    """A model fitted to a sample."""

    model: Term
    rss: float
    cost: float
    score: float  # misfit plus cost, in nats
    values: Array
    slopes: Array  # of the weighted values, a row for each fitted number


class _Point(NamedTuple):
    position: Array
    model: Term
    rss: float
    values: Array
    residual: Array
    slopes: Array


def refit(model: Term, sample: Sample, steps: int = 15) -> Fit | None:
    """Levenberg-Marquardt from the model's present numbers. None if it is not finite there."""
    exponents = [not isinstance(node, Term) for number, node in numbers(model) if is_fitted(number)]
    weighted = sample.target * sample.weights

    def measure(position: Array) -> _Point:
        trial = with_fitted(model, position.tolist())
        value, derivatives = slopes(trial, sample.points)
        derivatives *= sample.weights
        if is_fitted(model.coefficient):
            # The leading coefficient is linear, and may have far to go: solve for it outright.
            best = derivatives[0] @ weighted / (derivatives[0] @ derivatives[0])
            change, trial = best / position[0], trial._replace(coefficient=float(best))
            position, value = np.append(best, position[1:]), value * change
            derivatives[1:] *= change
        residual = weighted - value * sample.weights
        rss, steepest = float(residual @ residual), np.abs(position[exponents]).max(initial=0)
        sound = np.isfinite(rss + derivatives.sum()) and steepest < STEEPEST
        return _Point(position, trial, rss if sound else inf, value, residual, derivatives)

    here, damping = measure(fitted(model)), UNDAMPED
    if here.rss == inf:
        return None
    for _ in range(steps if exponents else 0):
        lengths, spectrum, axes = _curvature(here.slopes)
        pull = (here.slopes @ here.residual / lengths) @ axes
        promise = pull**2 @ (1 / (spectrum + UNDAMPED)) * sample.evidence / 2
        if promise < CONVERGED * (here.rss + sample.unexplained + sample.rounding * 1e-4):
            break
        inverse = (axes / (spectrum + damping)) @ axes.T / lengths / lengths[:, None]
        step = inverse @ (here.slopes @ here.residual)
        there = measure(here.position + step)
        if here.rss < there.rss < inf:
            # In a curved valley the step has left the floor. The same slopes lead back to it.
            bend = there.residual - here.residual + step @ here.slopes
            there = measure(there.position + inverse @ (here.slopes @ bend))
        if there.rss < here.rss:
            here, damping = there, max(damping / 10, UNDAMPED)
        elif (damping := max(damping * 8, spectrum[0], 1e-9)) > 1e3:
            break
    position, model, rss, value, _, derivatives = here
    cost = description_length(model, sample.points.space, sample.per_number)
    # Few rows overstate what many numbers explain: each number can take one row's error away.
    rows, digits = (
        len(sample.target),
        log(max(sample.rounding / EXACT**2 / (rss + sample.unexplained + sample.rounding), 1)) / 2,
    )
    cost += len(position) * (len(position) + FEW * digits) / max(rows - len(position) - 1, 1e-3)
    return Fit(model, rss, cost, sample.misfit(rss) + cost, value, derivatives)


def _curvature(derivatives: Array) -> tuple[Array, Array, Array]:
    """The lengths of the derivatives, and the eigenvalues and vectors of their cosines."""
    products = derivatives @ derivatives.T
    lengths = np.sqrt(products.diagonal()) + 1e-150
    cosines = products / lengths / lengths[:, None]
    spectrum, axes = np.linalg.eigh(cosines if np.isfinite(cosines.sum()) else np.eye(len(cosines)))
    return lengths, np.maximum(spectrum, 1e-15), axes


def covariance(derivatives: Array, variance: float) -> Array:
    """Of least-squares constants; huge along a direction that the rows do not determine."""
    lengths, spectrum, axes = _curvature(derivatives)
    scaled = axes / lengths[:, None]
    result: Array = variance * (scaled / spectrum) @ scaled.T
    return result


def simplified(fit: Fit, sample: Sample) -> Fit:
    """Make numbers exact, the surest first, for as long as the description gets shorter."""
    failures = 0
    while True:
        edits = (_roundings, _without_ones, _reflections, _other_pivots)
        for model in (model for edit in edits for model in edit(fit, sample)):
            trial = refit(normalised(model, sample.points.space), sample, steps=8)
            if trial and trial.score < fit.score:
                fit = trial
                break
            if (failures := failures + 1) > MOST_FAILURES:
                return fit
        else:
            return fit


def _without_ones(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Models without a term whose coefficient is exact, where the others dwarf it."""
    tolerated = sample.misfit(fit.rss) + sample.per_number
    for term, put in places(fit.model, sample.points.space):
        if not is_fitted(term.coefficient) and sample.misfit(sample.rss(put())) < tolerated:
            yield put()


def _reflections(fit: Fit, sample: Sample) -> Iterator[Term]:
    """`1/(exp(x) - 1)` for `exp(-x)/(1 - exp(-x))`, in case the two exponentials are alike."""
    model = fit.model
    others = [factor for factor in model.factors if factor.function is not EXP]
    for factor in others if len(others) < len(model.factors) else ():
        inside = [f for term in factor.terms for f in term.factors if f.function is EXP]
        if inside and factor.function is SUM:
            divided = tuple(term.times(inside[0]._replace(exponent=-ONE)) for term in factor.terms)
            yield model._replace(
                factors=tuple(f._replace(terms=divided) if f is factor else f for f in others)
            )


def _other_pivots(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Roundings of `x**a * (1 + c*x**b)` as `x**(a + b) * (x**-b + c)`, in case a + b is exact."""
    model, space = fit.model, sample.points.space
    if not (model.powers and len(model.factors) == 1):
        return
    function, terms, exponent = model.factors[0]
    for pivot in terms if function is SUM and not is_fitted(exponent) else ():
        if pivot.powers:
            inverse = tuple(Power(group, -power) for group, power in pivot.powers)
            outer = tuple(Power(group, power * exponent) for group, power in pivot.powers)
            divided = tuple(term._replace(powers=term.powers + inverse) for term in terms)
            other = Term(
                model.coefficient,
                model.monomial,
                (Factor(SUM, divided, exponent),),
                model.powers + outer,
            )
            if same := refit(normalised(other, space), sample, steps=0):
                yield from islice(_roundings(same, sample), 1)


def _roundings(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Models with one more exact number, and the others moved to make up for it."""
    position = fitted(fit.model)
    if not len(position):
        return
    variance = max(fit.rss + sample.unexplained, sample.rounding) / sample.evidence
    spread = covariance(fit.slopes, variance)
    holders = [node for number, node in numbers(fit.model) if is_fitted(number)]
    offers = []
    for i, (value, node) in enumerate(zip(position.tolist(), holders, strict=True)):
        if not isinstance(node, Term):
            nearest = {Fraction(round(value * d), d) for d in DENOMINATORS}
        elif node is fit.model:
            continue
        elif spread[i, i] < (KNOWN * value) ** 2 and not node.powers:
            nearest = {size if value > 0 else -size for size in ROUND}
        else:
            nearest = {Fraction(0)}
        lengths = sorted(
            ((value - number) ** 2 / (2 * spread[i, i]) + _cost(number), number)
            for number in nearest
        )
        if lengths[0][0] < sample.per_number:
            runner_up = min(lengths[1][0] if lengths[1:] else inf, sample.per_number)
            offers.append((lengths[0][0] - runner_up, spread[i, i], i, lengths[0][1]))
    for *_, i, number in sorted(offers):
        moved = position + spread[i] / spread[i, i] * (float(number) - position[i])
        starts = [
            with_fitted(fit.model, [*p[:i], number, *p[i + 1 :]])
            for p in (moved.tolist(), position.tolist())
        ]
        yield min(starts, key=sample.rss)


def _cost(number: Fraction) -> float:
    """About what an exact number adds to a model's cost. Zero removes a part."""
    return rational_cost(number) - rational_cost(ONE) if number else -EXTENSION
