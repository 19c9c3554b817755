"""A written formula measured on its rows: range, errors, intervals and scatter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pint
import sympy as sp

from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array, with_slopes
from physfeat.laws.law import Law
from physfeat.laws.noise import Noise, likeliest_mix, rounding_of
from physfeat.laws.rows import Rows
from physfeat.laws.space import Points
from physfeat.laws.tally import Fitted, Tally, Yardstick
from physfeat.quantities.table import Column


def reduced(points: Points, scaling: Scaling) -> tuple[Array, dict[str, Array]]:
    """The scale and the named groups on each row."""
    space = points.space
    groups = {str(group.name): points.monomial(space.of(group)) for group in scaling.groups}
    return points.monomial(space.of(scaling.scale)), groups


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

    @property
    def yardstick(self) -> Yardstick:
        """The measure of errors that suits the rows."""
        used = ~self.noise.wild
        return Yardstick.of(self.rows.target[used], self.rows.weights[used], self.noise.relative)

    def law(
        self, scaling: Scaling, form: sp.Expr, constants: Mapping[str, float], unseen: Array | None
    ) -> Law:
        """The law with this formula. `unseen` are its predictions on held-out cases."""
        used = ~self.noise.wild
        scale, groups = reduced(self.rows.points, scaling)
        scale, groups = scale[used], {name: values[used] for name, values in groups.items()}
        values = scale * with_slopes(form, groups, constants)
        fitted = Fitted(
            target=self.rows.target[used],
            trust=self.rows.weights[used],
            weights=self.noise.weights[used],
            scale=scale,
            groups=groups,
            values=values,
            unseen=None if unseen is None else unseen[used],
            rounding=rounding_of(values[0]),
        )
        tally = Tally.of(fitted, self.yardstick, likeliest_mix(fitted.misses, values[0], scale))
        inputs = (name for part in (scaling.scale, *scaling.groups) for name in part.columns)
        return Law(
            scaling=scaling,
            form=form,
            columns={name: self.columns[name] for name in (scaling.target, *inputs)},
            rows_left_out=self.with_outliers(int(np.count_nonzero(self.noise.wild))),
            seed=self.seed,
            data_hash=self.data_hash,
            **tally.findings(constants, self.noise.evidence),
        )

    def with_outliers(self, count: int) -> dict[str, int]:
        """The number of rows left out, by reason, with so many outliers."""
        return {**self.left_out, **({"outlier": count} if count else {})}
