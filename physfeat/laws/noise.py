"""What residuals say about the rows: how they scatter, which are wild, and how many count."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from math import comb, hypot
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from physfeat.laws.evaluate import Array
from physfeat.laws.rows import RARE_ZEROS, Rows

# Neighbours that judge a row, and rows on which their correlation is measured.
NEIGHBOURS = 6
PROBES = 1000
# A row this many deviations from the law, and from its neighbours, is an outlier.
WILD = 6.0
# With fewer rows than this, none is called an outlier.
FEWEST_JUDGES = 20
# A mixture of two kinds of noise must be this many nats likelier than one kind.
MIXTURE = 5.0
# The rows that count toward the kind of noise. Misfit takes the shape of the weights that it was
# fitted under, so it must differ grossly before an error other than the relative one is used.
NOISE_ROWS = 300
MISFIT_ROWS = 3
# Below this share of the prediction a residual is rounding; one this many times it may be wild.
ROUNDING = 1e-12
RESOLVED = 1e3
# Relative errors mean little if many are larger than this.
NEAR = 0.6
# Residuals less correlated than this are noise.
WHITE = 0.15
# Columns of the polynomial that tells noise from misfit.
SMOOTHER = 60


@dataclass(frozen=True)
class Mix:
    """The standard deviations that make up a row's: fixed, and per unit of prediction and scale."""

    additive: float = 0.0
    relative: float = 0.0
    scaled: float = 0.0

    def deviations(self, prediction: Array, scale: Array) -> Array:
        """Each row's standard deviation."""
        parts = ((self.additive, 1.0), (self.relative, prediction), (self.scaled, scale))
        sizes: list[Any] = [np.abs(share * values) for share, values in parts if share]
        return np.full(len(prediction), reduce(np.hypot, sizes or [0.0]))


def rounding_of(prediction: Array) -> Array:
    """Each row's rounding error, which near a zero is that of the terms that cancel."""
    sizes = np.abs(prediction)
    return ROUNDING * (sizes + float(np.quantile(sizes, 0.25))) + 1e-300


def likeliest_mix(residual: Array, prediction: Array, scale: Array, most: int = NOISE_ROWS) -> Mix:
    """The likeliest kind of noise, by a Laplace law so as to resist outliers."""
    sizes = [np.ones(len(residual)), np.abs(prediction), np.abs(scale)]
    units = np.diag([1 / (np.median(size) or size.mean() or 1) for size in sizes])
    options = [(units[1], 0.0), (units[0], 1.0), (units[2], 2.0)]
    options += [
        (units[1] + share * units[other], MIXTURE + other)
        for other in (0, 2)
        for share in (0.03, 0.3, 1, 5)
    ]
    rows = slice(None, None, len(residual) // 2000 + 1)

    def length(option: tuple[Array, float]) -> float:
        spread = Mix(*option[0]).deviations(prediction[rows], scale[rows])
        misses = np.abs(residual[rows]) / spread
        nats = (
            np.log(np.minimum(misses, 5 * np.quantile(misses, 0.9)).mean() + 1e-300)
            + np.log(spread).mean()
        )
        return float(min(len(residual), most) * nats + option[1]) if spread.all() else np.inf

    return Mix(*min(options, key=length)[0].tolist())


@dataclass(frozen=True)
class Noise:
    """The reading of one model's residuals."""

    wild: NDArray[np.bool_]
    mix: Mix  # the scatter from which `weights` come
    weights: Array  # on residuals: they even out the scatter, and are zero on wild rows
    evidence: float  # the number of independent observations
    smooth: bool  # whether residuals are misfit more than noise
    relative: bool  # whether errors are best stated as shares of the target


class Neighbourhood:
    """Which rows lie next to which, and which share a case."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self._cases = rows, rows.cases
        self._positions = rows.points.positions(rows.points.space.basis)

    @property
    def extremes(self) -> NDArray[np.intp]:
        """The rows on which some group is lowest or highest."""
        return np.append(self._positions.argmin(axis=0), self._positions.argmax(axis=0))

    def noise(self, prediction: Array) -> Noise:
        """What is left of the rows by these predictions."""
        rows, trust = self.rows, np.sqrt(self.rows.weights)
        scale, rounding = rows.points.monomial(rows.points.space.scale), rounding_of(prediction)
        residual = (rows.target - prediction) * trust
        exact = np.median(np.abs(residual) / rounding) < 1
        # Under a relative error, many zeros would pull the whole law to zero.
        many_zeros = np.mean(rows.target == 0) >= RARE_ZEROS
        prediction = scale if many_zeros else prediction
        mix = likeliest_mix(np.hypot(residual, rounding), prediction, scale)
        shares = np.abs(residual / rows.target)
        near = (rows.target * rows.target[0] > 0).all() and np.quantile(shares, 0.9) < NEAR
        if (
            near
            and not exact
            and self.correlation(residual / mix.deviations(prediction, scale)) > WHITE
        ):
            mix = likeliest_mix(residual, prediction, scale, MISFIT_ROWS)
        spread = mix.deviations(prediction, scale)
        wild = self._outliers(residual / spread, RESOLVED * float(np.median(rounding / spread)))
        wild &= rows.target[~wild].any()  # if only zeros are left, the wild rows are the signal
        even = np.where(wild | exact, 0, residual / spread)
        return Noise(
            wild=wild,
            mix=Mix(mix.additive, 0, hypot(mix.relative, mix.scaled)) if many_zeros else mix,
            weights=np.where(wild, 0, trust / spread),
            evidence=self.evidence(even),
            smooth=self.correlation(even) > WHITE,
            relative=bool(near and (mix.relative or mix.scaled) and shares[~wild].max() < 10),
        )

    def roughness(self, residual: Array, size: Array, slopes: Array) -> tuple[Array, bool]:
        """What `slopes` and `size` times a polynomial leave of residuals, and if that is all."""
        count = self._positions.shape[1]
        degree = max(d for d in range(9) if comb(count + d, d) <= SMOOTHER)
        factors = combinations_with_replacement([np.ones(len(size)), *self._positions.T], degree)
        columns = np.vstack([*(reduce(np.multiply, each, size) for each in factors), slopes])
        columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-150
        spectrum, axes = np.linalg.eigh(columns @ columns.T)
        kept = spectrum > 1e-13 * spectrum[-1]
        smooth = axes[:, kept] @ (columns @ residual @ axes[:, kept] / spectrum[kept]) @ columns
        rest, freedom = residual - smooth, kept.sum()
        return rest, bool(smooth @ smooth < np.mean(rest**2) * (freedom + 3 * np.sqrt(2 * freedom)))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._positions, balanced_tree=False)

    def _nearest(self, rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        count = min(count, len(self._positions) - 1)
        found = np.asarray(self._tree.query(self._positions[rows], count + 1, eps=0.5)[1])
        others = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :count]
        return np.take_along_axis(found, others, axis=1)

    @cached_property
    def _pairs(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows = np.arange(0, len(self._positions), len(self._positions) // PROBES + 1)
        return rows, self._nearest(rows, 1)[:, 0]

    def _outliers(self, residual: Array, rounding: float) -> NDArray[np.bool_]:
        """Wild rows. A region that the law misses is none: its rows agree with each other."""
        # The law may bend toward a few rows, and they show their scatter poorly.
        wild = np.zeros(len(residual), dtype=bool)
        if len(residual) < FEWEST_JUDGES:
            return wild
        limit = (
            WILD
            * (1 + FEWEST_JUDGES / len(residual))
            * max(1.4826 * np.median(np.abs(residual)), rounding)
        )
        suspects = np.flatnonzero(~(np.abs(residual) <= limit))
        if suspects.size:
            around = np.median(np.abs(residual[self._nearest(suspects, NEIGHBOURS)]), axis=1)
            wild[suspects] = ~(np.abs(residual[suspects]) <= WILD * 1.4826 * around)
        return wild

    def correlation(self, residual: Array) -> float:
        """Between neighbours' residuals, less what chance would give."""
        limit = 3 * np.quantile(np.abs(residual), 0.8)
        own, other = (np.clip(residual[rows], -limit, limit) for rows in self._pairs)
        correlation = float(own @ other / (np.sqrt((own @ own) * (other @ other)) + 1e-300))
        return correlation if correlation > 3 / np.sqrt(len(own)) else 0.0

    def evidence(self, residual: Array) -> float:
        """The number of independent observations that residuals amount to."""
        rows, correlation = len(residual), self.correlation(residual)
        inflation = (1 + correlation) / max(1 - correlation, 1e-9)
        if self._cases is not None and residual.any():
            sums = np.bincount(self._cases, residual)
            inflation = max(inflation, float(sums @ sums / (residual @ residual)))
        return rows / inflation
