"""Fitting a model's numbers to a sample, and the length of the description that results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite, log
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyev

from physfeat.laws.evaluate import Array
from physfeat.laws.model import Term, description_length, is_fitted, values, with_fitted
from physfeat.laws.slopes import Curve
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
# With this many rows to spare or fewer, a number pays in full for the digits that it is fitted to.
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
    def weighted(self) -> Array:
        """The target times the weights."""
        return self.target * self.weights

    @cached_property
    def signal(self) -> float:
        """The sum of squares that there is to explain."""
        return float(self.weighted @ self.weighted)

    @cached_property
    def rounding(self) -> float:
        """The sum of squares of an exact fit."""
        return EXACT**2 * self.signal

    @property
    def lenient(self) -> "Sample":
        """The same rows, on which misfit below `PRECISE` counts for little."""
        floor = self.rounding * (PRECISE / EXACT) ** 2
        return replace(self, unexplained=self.unexplained + floor) if self.smooth else self

    @cached_property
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
    rss: float
    values: Array
    residual: Array
    slopes: Callable[[], Array]


def _measured(curve: Curve, position: Array, sample: Sample, scaled: bool) -> _Point:
    """A leading coefficient is linear, and may have far to go: if `scaled`, it is solved for."""
    weights, size = sample.weights, 1.0
    if scaled:
        position[0] = 1
    value, slopes = curve.at(position)
    weighted = value * weights
    if scaled:
        position[0] = size = weighted.dot(sample.weighted) / weighted.dot(weighted)
    residual = sample.weighted - weighted * size

    def rescaled() -> Array:
        table = slopes(weights * size)
        if scaled:
            table[0] = weighted
        return table

    rss = float(residual.dot(residual))
    sound = rss < inf and all(abs(position[at]) < STEEPEST for at in curve.exponents)
    return _Point(position, rss if sound else inf, value * size, residual, rescaled)


def refit(model: Term, sample: Sample, steps: int = 15) -> Fit | None:
    """Levenberg-Marquardt from the model's present numbers. None if it is not finite there."""
    curve, scaled = Curve(model, sample.points), is_fitted(model.coefficient)
    here, damping = _measured(curve, np.array(curve.start), sample, scaled), UNDAMPED
    if here.rss == inf or not isfinite((slopes := here.slopes()).sum()):
        return None
    moved = True
    for _ in range(steps if len(slopes) > scaled else 0):
        if moved:
            axes, spectrum = _curvature(slopes.dot(slopes.T))
            pull = slopes.dot(here.residual).dot(axes)
            promise = pull.dot(pull / (spectrum + UNDAMPED)) * sample.evidence / 2
            if promise < CONVERGED * (here.rss + sample.unexplained + sample.rounding * 1e-4):
                break
        damped = axes / (spectrum + damping)
        step = damped.dot(pull)
        there = _measured(curve, here.position + step, sample, scaled)
        if here.rss < there.rss < inf:
            # In a curved valley the step has left the floor. The same slopes lead back to it.
            bend = there.residual - here.residual + step.dot(slopes)
            step = damped.dot(slopes.dot(bend).dot(axes))
            there = _measured(curve, there.position + step, sample, scaled)
        if moved := there.rss < here.rss and isfinite((ahead := there.slopes()).sum()):
            here, slopes, damping = there, ahead, max(damping / 10, UNDAMPED)
        elif (damping := max(damping * 8, spectrum[0], 1e-9)) > 1e3:
            break
    position, rss, value = here[:3]
    model = with_fitted(model, position.tolist())
    cost = description_length(model, sample.points.space, sample.per_number)
    # Few rows overstate what many numbers explain: each number can take one row's error away.
    signal, noise = sample.signal, rss + sample.unexplained + sample.rounding
    rows, digits = len(value), log(max(signal / noise, 1)) / 2
    spare = max(rows - len(position) - 1, 1e-3)
    cost += len(position) * (len(position) / spare + digits * min(FEW / spare, 1))
    return Fit(model, rss, cost, sample.misfit(rss) + cost, value, slopes)


def _curvature(products: Array) -> tuple[Array, Array]:
    """The eigenvectors of slopes' cosines, per length of each slope, and their eigenvalues."""
    lengths = np.sqrt(products.diagonal()) + 1e-150
    column = lengths[:, None]
    cosines = products / lengths / column
    # LAPACK is called directly: on a matrix this small, numpy's checks take longer than it does.
    spectrum, axes, failed = dsyev(cosines)
    if failed or not isfinite(spectrum[0]):
        spectrum, axes = np.ones(len(lengths)), np.eye(len(lengths))
    return axes / column, np.maximum(spectrum, 1e-15)


def covariance(products: Array, variance: float) -> Array:
    """Of least-squares constants, from their slopes' products; huge where the rows are silent."""
    if not len(products):
        return products
    axes, spectrum = _curvature(products)
    result: Array = variance * (axes / spectrum) @ axes.T
    return result
