"""One sweep of some laws over all rows of a long table, which leaves a few sums for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physfeat.groups.group import Group
from physfeat.laws.evaluate import Array, with_slopes
from physfeat.laws.law import Law
from physfeat.laws.measuring import Ruler, reduced
from physfeat.laws.noise import RESOLVED, ROUNDING, WILD, Mix, rounding_of
from physfeat.laws.picking import FOLDS
from physfeat.laws.rows import SCALE
from physfeat.laws.tally import Fitted, Tally, Yardstick
from physfeat.quantities.sieve import Sifted

# A row is no outlier within this many times the largest miss that the sample's neighbours excused.
BEYOND_EXCUSED = 1.5
# Outliers that happen to be neighbours excuse each other: about one in this many does.
OUTLIERS_PER_EXCUSED = 20
# An error is not stated as a share of a target that it exceeds this many times.
LARGEST_SHARE = 10


@dataclass(frozen=True)
class Scales:
    """Weighs any row as the sample's rows were weighed, and tells the outliers."""

    law: Law
    mix: Mix
    least: float  # deviation: a long table has rows nearer a zero than the law can place it
    limit: float  # in deviations
    trust: float  # the mean of the user's weights on the sample
    rounding: float  # near a zero of the law

    @classmethod
    def of(cls, law: Law, ruler: Ruler) -> "Scales":
        """The scales that go by this law's residuals on the sample."""
        rows, noise = ruler.rows, ruler.noise
        scale, groups = reduced(rows.points, law.scaling)
        prediction = scale * with_slopes(law.form, groups, law.numbers)[0]
        spread = noise.mix.deviations(prediction, rows.points.monomial(rows.points.space.scale))
        least, rounding = float(spread[spread > 0].min()), rounding_of(prediction)
        spread = np.maximum(spread, least)
        misses = np.abs(rows.target - prediction) * np.sqrt(rows.weights) / spread
        excused = np.sort(misses[~noise.wild])[::-1]
        limit = max(
            WILD * 1.4826 * np.median(misses),
            WILD * RESOLVED * np.median(rounding / spread),
            BEYOND_EXCUSED
            * excused[min(noise.wild.sum() // OUTLIERS_PER_EXCUSED, len(excused) - 1)],
        )
        return cls(law, noise.mix, least, float(limit), rows.typical_weight, float(rounding.min()))

    def weigh(self, rows: Sifted) -> tuple[Sifted, Array]:
        """The rows that are no outliers, and the weight on each one's residual."""
        rows = rows._replace(weight=rows.weight / self.trust)
        target, prediction = rows.values[self.law.target], self.law.values(rows.values)
        spread = np.maximum(self.mix.deviations(prediction, rows.values[SCALE]), self.least)
        weights, misses = np.sqrt(rows.weight) / spread, np.abs(target - prediction)
        tame = misses * weights <= self.limit
        if self.law.error.relative:
            tame &= misses < LARGEST_SHARE * np.abs(target)
        return (rows, weights) if tame.all() else (rows.take(tame), weights[tame])


class Trial(NamedTuple):
    """A law with other constants."""

    law: Law
    constants: Mapping[str, float]
    without: Array | None  # the constants that fit all cases but those of a fold, a row for each


class Sums(NamedTuple):
    """What a sweep leaves of one trial."""

    tally: Tally
    folds: Array  # `Tally.products` for the cases of each fold, if they are held out
    offsets: Array  # the sum of weighted residuals in each case


@dataclass(frozen=True)
class Sweep:
    """Sums up some trials on any piece of the table."""

    trials: Sequence[Trial]
    scales: Scales
    yardstick: Yardstick
    cases: int

    def __call__(self, piece: Sifted) -> list[Sums]:
        """The sums of each trial over these rows."""
        rows, weights = self.scales.weigh(piece)
        held_out = self.scales.law.error.held_out is not None
        folds = [np.flatnonzero(rows.case % FOLDS == fold) for fold in range(FOLDS * held_out)]

        @cache
        def values_of(group: Group) -> Array:
            return group.values(rows.values)

        sums = []
        for law, constants, without in self.trials:
            scale = values_of(law.scaling.scale)
            groups = {str(group.name): values_of(group) for group in law.scaling.groups}
            values = scale * with_slopes(law.form, groups, constants)
            fitted = Fitted(
                target=rows.values[law.target],
                trust=rows.weight,
                weights=weights,
                scale=scale,
                groups=groups,
                values=values,
                unseen=None if without is None else _unseen(values, constants, without, rows.case),
                rounding=ROUNDING * np.abs(values[0]) + self.scales.rounding,
            )
            parts = (fitted.system.take(members, axis=1) for members in folds)
            sums.append(
                Sums(
                    Tally.of(fitted, self.yardstick, law.scatter.mix),
                    np.array([part @ part.T for part in parts]),
                    np.bincount(rows.case, fitted.system[0], self.cases).astype(float),
                )
            )
        return sums

    @staticmethod
    def merged(parts: Sequence[list[Sums]]) -> list[Sums]:
        """The sums of each trial over the rows of all parts."""
        by_trial = (zip(*sums, strict=True) for sums in zip(*parts, strict=True))
        return [
            Sums(Tally.merged(tallies), np.sum(folds, axis=0), np.sum(offsets, axis=0))
            for tallies, folds, offsets in by_trial
        ]


def _unseen(
    values: Array, constants: Mapping[str, float], without: Array, case: NDArray[np.intp]
) -> Array:
    """Each row's prediction, to first order, with the constants that its case had no part in."""
    shifts = (without - list(constants.values())).T.take(case % FOLDS, axis=1)
    unseen: Array = values[0] + np.einsum("ij,ij->j", shifts, np.nan_to_num(values[1:]))
    return unseen
