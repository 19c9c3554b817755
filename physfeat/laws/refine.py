"""Fitting a model's numbers to a sample, and the length of the description that results."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np

from physfeat.laws.evaluate import Array
from physfeat.laws.model import (
    Term,
    description_length,
    fitted,
    is_fitted,
    numbers,
    slopes,
    values,
    with_fitted,
)
from physfeat.laws.space import Points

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
# On this many rows or fewer, a number pays in full for the digits that it is fitted to.
FEW = 4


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
        lengths, spectrum, axes = _curvature(here.slopes @ here.slopes.T)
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
    signal, noise = float(weighted @ weighted), rss + sample.unexplained + sample.rounding
    rows, digits = len(weighted), log(max(signal / noise, 1)) / 2
    cost += len(position) * (len(position) + FEW * digits) / max(rows - len(position) - 1, 1e-3)
    return Fit(model, rss, cost, sample.misfit(rss) + cost, value, derivatives)


def _curvature(products: Array) -> tuple[Array, Array, Array]:
    """From slopes' products: their lengths, and the eigenvalues and vectors of their cosines."""
    lengths = np.sqrt(products.diagonal()) + 1e-150
    cosines = products / lengths / lengths[:, None]
    spectrum, axes = np.linalg.eigh(cosines if np.isfinite(cosines.sum()) else np.eye(len(cosines)))
    return lengths, np.maximum(spectrum, 1e-15), axes


def covariance(products: Array, variance: float) -> Array:
    """Of least-squares constants, from their slopes' products; huge where the rows are silent."""
    lengths, spectrum, axes = _curvature(products)
    scaled = axes / lengths[:, None]
    result: Array = variance * (scaled / spectrum) @ scaled.T
    return result
