"""Sums over rows from which a formula's errors, scatter and intervals follow.

Those of a table's pieces merge into the table's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import special

from physfeat.laws.evaluate import Array
from physfeat.laws.law import Constant, Error, Scatter
from physfeat.laws.noise import Mix
from physfeat.laws.refine import covariance
from physfeat.laws.sizes import Sizes
from physfeat.laws.uncertainty import tail_quantiles

# However smooth residuals are, intervals rest on this many degrees of freedom.
LEAST_FREEDOM = 3
# A range has this much room for another way of rounding.
SLACK = 1e-13


@dataclass(frozen=True)
class Fitted:
    """A formula on some rows."""

    target: Array
    trust: Array  # the user's weights, on squared residuals
    weights: Array  # on residuals: they even out the scatter too
    scale: Array
    groups: Mapping[str, Array]
    values: Array  # the prediction, then its slope by each constant
    unseen: Array | None  # the prediction from the other cases
    rounding: Array

    @cached_property
    def misses(self) -> Array:
        """The size of each row's error, were it a new one. A new case errs as a held-out one."""
        residual = self.target - (self.values[0] if self.unseen is None else self.unseen)
        misses: Array = np.maximum(np.abs(residual) * np.sqrt(self.trust), self.rounding)
        return misses

    @cached_property
    def system(self) -> Array:
        """The weighted residual, then the weighted slopes."""
        system = self.values * self.weights
        system[0] = (self.target - self.values[0]) * self.weights
        if not np.isfinite(system[1:].sum()):
            np.nan_to_num(system[1:], copy=False)
        return system


class Yardstick(NamedTuple):
    """Errors as shares of each row's target, or else of `unit`."""

    relative: bool
    unit: float
    centre: float  # near the best constant, so that its error is not lost in cancellation

    @classmethod
    def of(cls, target: Array, trust: Array, relative: bool) -> "Yardstick":
        """The yardstick for these rows."""
        unit = float(np.abs(target).min() if relative else np.abs(target).max())
        weights = trust * (unit / target) ** 2 if relative else trust
        return cls(relative, unit, float(np.average(target, weights=weights)))

    def sums(self, rows: Fitted) -> Array:
        """What `error` needs, summed over rows."""
        size, target = rows.target if self.relative else self.unit, rows.target
        fitted = (rows.values[0] - target) / size
        unseen = fitted if rows.unseen is None else (rows.unseen - target) / size
        offset, step = (target - self.centre) / size, np.full(len(target), self.unit) / size
        pairs = [(fitted, fitted), (unseen, unseen), (offset, offset), (offset, step), (step, step)]
        return np.array([rows.trust.sum(), *(np.einsum("i,i,i", rows.trust, *p) for p in pairs)])

    def error(self, sums: Array, held_out: bool) -> Error:
        """The errors of the formula, of the best constant, and on held-out cases."""
        trust, fitted, unseen, offsets, both, steps = sums
        squares = np.array([fitted, max(offsets - both**2 / steps, 0), unseen]) / trust
        errors = (np.sqrt(squares) * (1 if self.relative else self.unit)).tolist()
        return Error(self.relative, errors[0], errors[1], errors[2] if held_out else None)


class Findings(TypedDict):
    """The fields of a `Law` that its rows decide."""

    constants: tuple[Constant, ...]
    ranges: Mapping[str, tuple[float, float]]
    error: Error
    scatter: Scatter
    rows_used: int


@dataclass(frozen=True)
class Tally:
    """A formula's sums over some rows."""

    yardstick: Yardstick
    mix: Mix  # the kind of scatter, whose size the rows are to give
    held_out: bool
    errors: Array  # the yardstick's sums
    products: Array  # of the rows of `Fitted.system`
    rss: float  # the weighted sum of squared residuals, with rounding
    ends: Mapping[str, tuple[float, float]]
    misses: Sizes  # in deviations of `mix`
    squared_misses: float

    @classmethod
    def of(cls, rows: Fitted, yardstick: Yardstick, mix: Mix) -> "Tally":
        """The sums over these rows."""
        misses = rows.misses / mix.deviations(rows.values[0], rows.scale)
        products = rows.system @ rows.system.T
        return cls(
            yardstick=yardstick,
            mix=mix,
            held_out=rows.unseen is not None,
            errors=yardstick.sums(rows),
            products=products,
            rss=float(products[0, 0] + np.square(rows.rounding * rows.weights).sum()),
            ends={name: _ends(values) for name, values in rows.groups.items()},
            misses=Sizes.of(misses),
            squared_misses=float(np.square(misses).sum()),
        )

    @staticmethod
    def merged(parts: Sequence["Tally"]) -> "Tally":
        """The sums over the rows of all parts."""
        some = [part for part in parts if part.misses.total] or parts
        return replace(
            parts[0],
            errors=np.sum([part.errors for part in parts], axis=0),
            products=np.sum([part.products for part in parts], axis=0),
            rss=sum(part.rss for part in parts),
            ends={name: _ends(np.array([p.ends[name] for p in some])) for name in parts[0].ends},
            misses=Sizes.merged([part.misses for part in parts]),
            squared_misses=sum(part.squared_misses for part in parts),
        )

    def findings(self, constants: Mapping[str, float], evidence: float) -> Findings:
        """What the sums say of a formula, if its rows amount to so many independent ones."""
        rows, count = self.misses.total, len(constants)
        spare = max(rows - count, 1)
        freedom = float(max(evidence - count, min(LEAST_FREEDOM, spare)))
        spread = covariance(self.products[1:, 1:], self.rss / freedom)
        halves = special.stdtrit(freedom, 0.975) * np.sqrt(np.diag(spread))
        bounded = zip(constants.items(), halves.tolist(), strict=True)
        typical = float(np.sqrt(self.squared_misses / rows))
        # Scatter is that of a row of mean weight. A fit hides one row's error for each constant.
        size = typical * float(
            np.sqrt(rows / self.errors[0] * (1 if self.held_out else rows / spare))
        )
        return Findings(
            constants=tuple(Constant(name, c, c - half, c + half) for (name, c), half in bounded),
            ranges={
                name: (low - SLACK * abs(low), high + SLACK * abs(high))
                for name, (low, high) in self.ends.items()
            },
            error=self.yardstick.error(self.errors, self.held_out),
            scatter=Scatter(
                additive=size * self.mix.additive,
                relative=size * self.mix.relative,
                scaled=size * self.mix.scaled,
                covariance=tuple(map(tuple, spread.tolist())),
                freedom=freedom,
                quantiles=tuple((tail_quantiles(self.misses) / typical).tolist()),
            ),
            rows_used=rows,
        )


def _ends(values: Array) -> tuple[float, float]:
    return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
