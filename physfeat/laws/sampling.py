"""The samples that models are fitted to: all rows, or a few hundred that stand for them."""

from dataclasses import replace

import numpy as np

from physfeat.laws.noise import WHITE, Neighbourhood, Noise
from physfeat.laws.pool import Pool
from physfeat.laws.refine import Sample
from physfeat.laws.rows import EXTREME, Rows

# Rows on which models are proposed.
SEARCH_ROWS = 300
# However smooth residuals are, they count as this many observations when models are compared.
LEAST_EVIDENCE = 60
# The search for a short approximation counts no more than this many.
NARROW_EVIDENCE = 35
# The rows of the limits weigh this many times as much as all others, and are this precise.
LIMIT_WEIGHT = 10.0
LIMIT_PRECISION = 1e-4


def unweighed(rows: Rows) -> Sample:
    """The rows before anything is known of their noise, under a roughly relative error."""
    size = np.abs(rows.target) + np.abs(rows.target).max() / EXTREME
    crosses = rows.target.min() <= 0 <= rows.target.max()
    weights = np.sqrt(rows.weights) / (size + crosses * (np.median(size) or size.mean()))
    return Sample(rows.points, rows.target, weights, _evidence(rows, 0))


def weighed(rows: Rows, noise: Noise, limits: Rows | None) -> Sample:
    """All rows under their noise, followed by those of the limits."""
    evidence = _evidence(rows, noise.evidence)
    if limits is None:
        return Sample(rows.points, rows.target, noise.weights, evidence, smooth=noise.smooth)
    both, total = rows.joined(limits), float(np.sum(np.square(noise.weights * rows.target)))
    pull = np.sqrt(LIMIT_WEIGHT * total * limits.weights / len(limits.weights))
    weights, floor = np.append(noise.weights, pull), LIMIT_PRECISION**2 * total
    return Sample(both.points, both.target, weights, evidence, floor, noise.smooth)


def _evidence(rows: Rows, measured: float) -> float:
    least = min(len(rows.target), LEAST_EVIDENCE)
    return min(least, NARROW_EVIDENCE) if rows.points.space.narrow else max(measured, least)


class Draw:
    """A few rows of a sample: the extremes and the limits for sure, and weighty rows often."""

    def __init__(self, whole: Sample, around: Neighbourhood, seed: int) -> None:
        self._around, count = around, len(around.rows.target)
        share = np.square(whole.weights * whole.target)[:count]
        chances = np.ones(len(whole.target))
        if count > 2 * SEARCH_ROWS:
            chances[:count] = np.minimum(SEARCH_ROWS * (share / share.sum() + 1 / count) / 2, 1)
            chances[around.extremes] = 1
        self._chosen = np.flatnonzero(np.random.default_rng(seed).random(len(chances)) < chances)
        self._chances = chances[self._chosen]
        self.points = whole.points.take(self._chosen)

    def condensed(self, pool: Pool) -> tuple[Sample, bool]:
        """These rows in place of the pool's, and whether its best fit leaves nothing but noise.

        Where a smooth fit to all rows leaves only noise, the few rows take that fit's values, so
        that they rank models almost as all rows would.
        """
        whole, best, around, chosen = pool.sample, pool.best, self._around, self._chosen
        weights = whole.weights[chosen] / np.sqrt(self._chances)
        raw = replace(whole, points=self.points, target=whole.target[chosen], weights=weights)
        if len(chosen) == len(whole.target):
            return raw, False
        real = slice(len(around.rows.target))
        size, target = (best.values * whole.weights)[real], whole.target.copy()
        slopes = np.vstack([fit.slopes[:, real] for fit in pool.fits.values()])
        rest, settled = around.roughness((target * whole.weights)[real] - size, size, slopes)
        if around.correlation(rest) > WHITE:
            return replace(raw, evidence=min(raw.evidence, len(chosen))), False
        target[real] -= np.where(whole.weights[real] > 0, rest / whole.weights[real], 0)
        evidence = _evidence(around.rows, around.evidence(rest))
        unexplained = whole.unexplained + float(rest @ rest)
        return Sample(self.points, target[chosen], weights, evidence, unexplained), settled
