"""A written formula measured on its rows: range, errors, intervals and scatter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pint
import sympy as sp
from scipy import special

from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array, evaluate
from physfeat.laws.law import Constant, Error, Law, Scatter
from physfeat.laws.noise import Noise, likeliest_mix, rounding_of
from physfeat.laws.refine import covariance
from physfeat.laws.rows import Rows
from physfeat.laws.uncertainty import gradient, tail_quantiles
from physfeat.quantities.table import Column

# However smooth residuals are, intervals rest on this many degrees of freedom.
LEAST_FREEDOM = 3


def _range(values: Array) -> tuple[float, float]:
    """From the lowest to the highest, with room for another way of rounding."""
    low, high = float(values.min()), float(values.max())
    return low - 1e-13 * abs(low), high + 1e-13 * abs(high)


@dataclass(frozen=True)
class Ruler:
    """What the laws of one fit are measured against."""

    rows: Rows
    noise: Noise
    columns: Mapping[str, Column]
    left_out: Mapping[str, int]
    seed: int
    data_hash: str

    @property
    def units(self) -> dict[str, pint.Unit]:
        """The SI unit of each column."""
        return {name: column.si for name, column in self.columns.items()}

    def law(
        self, scaling: Scaling, form: sp.Expr, constants: Mapping[str, float], unseen: Array | None
    ) -> Law:
        """The law with this formula. `unseen` are its predictions on held-out cases."""
        points, used = self.rows.points, ~self.noise.wild
        groups = {str(g.name): points.monomial(points.space.of(g))[used] for g in scaling.groups}
        scale = points.monomial(points.space.of(scaling.scale))[used]

        def predict(values: Mapping[str, float]) -> Array:
            return np.asarray(scale * evaluate(form, {**groups, **values}))

        prediction, unseen = predict(constants), None if unseen is None else unseen[used]
        scatter = self._scatter(prediction, gradient(predict, constants), scale, unseen)
        halves = special.stdtrit(scatter.freedom, 0.975) * np.sqrt(np.diag(scatter.covariance))
        bounded = zip(constants.items(), halves.tolist(), strict=True)
        inputs = (name for part in (scaling.scale, *scaling.groups) for name in part.columns)
        outliers = {"outlier": int(self.noise.wild.sum())} if self.noise.wild.any() else {}
        return Law(
            scaling=scaling,
            form=form,
            constants=tuple(Constant(name, c, c - half, c + half) for (name, c), half in bounded),
            columns={name: self.columns[name] for name in (scaling.target, *inputs)},
            ranges={name: _range(values) for name, values in groups.items()},
            error=self._error(prediction, unseen),
            scatter=scatter,
            rows_used=len(prediction),
            rows_left_out={**self.left_out, **outliers},
            seed=self.seed,
            data_hash=self.data_hash,
        )

    def _error(self, prediction: Array, unseen: Array | None) -> Error:
        used, relative = ~self.noise.wild, self.noise.relative
        target, weights = self.rows.target[used], self.rows.weights[used]
        size = target if relative else np.abs(target).max()

        def rms(estimate: Array | float) -> float:
            error = np.sqrt(np.average(((estimate - target) / size) ** 2, weights=weights))
            return float(error if relative else error * size)

        constant = np.average(target, weights=weights * (np.abs(size).min() / size) ** 2)
        return Error(
            relative, rms(prediction), rms(constant), None if unseen is None else rms(unseen)
        )

    def _scatter(
        self, prediction: Array, slopes: Array, scale: Array, unseen: Array | None
    ) -> Scatter:
        used, count = ~self.noise.wild, len(slopes)
        target, weights = self.rows.target[used], self.noise.weights[used]
        spare, rounding = max(len(target) - count, 1), rounding_of(prediction)
        freedom = max(self.noise.evidence - count, min(LEAST_FREEDOM, spare))
        rss = np.sum(np.square(np.hypot(target - prediction, rounding) * weights))
        slopes = np.nan_to_num(slopes) * weights
        spread = covariance(slopes @ slopes.T, rss / freedom)
        # A new case errs as a held-out one does.
        residual = (
            (target - prediction) * np.sqrt(len(target) / spare)
            if unseen is None
            else target - unseen
        )
        residual = np.hypot(residual * np.sqrt(self.rows.weights[used]), rounding)
        mix = likeliest_mix(residual, prediction, scale)
        standardised = residual / mix.deviations(prediction, scale)
        size = float(np.sqrt(np.mean(standardised**2)))
        return Scatter(
            additive=size * mix.additive,
            relative=size * mix.relative,
            scaled=size * mix.scaled,
            covariance=tuple(map(tuple, spread.tolist())),
            freedom=float(freedom),
            quantiles=tail_quantiles(standardised / size),
        )
