"""The rows that a law is fitted to, and why the others are not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.groups.dimensions import describe, dimension, dimension_of
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array
from physfeat.laws.space import Points, Space
from physfeat.quantities.census import Census
from physfeat.quantities.drawing import draw
from physfeat.quantities.fingerprint import fingerprint
from physfeat.quantities.sieve import Sieve, Values, missing, with_weights
from physfeat.quantities.table import Quantities

# A constant and its interval need more rows than this.
FEWEST_ROWS = 4
# Zeros of a one-signed target have no relative error, and are left out if rarer than this.
RARE_ZEROS = 0.25
# Squares of the target, of a group and of their reciprocals must stay doubles.
EXTREME = 1e120
# A longer table is searched on this many of its rows. The constants and errors come from all.
MOST_SEARCHED = 20_000
# This share of them is split equally among the cases. With more, small cases would outvote the
# table on what is noise, and a large case could pass for outliers.
EVEN_SHARE = 0.1
# Among a row's values, the key of the scale: unlike text, it cannot be a column's name.
SCALE = ("scale",)


@dataclass(frozen=True)
class Rows:
    """Usable rows, in an order that depends on their values alone."""

    points: Points
    target: Array
    weights: Array  # the user's, on squared residuals
    cases: NDArray[np.intp] | None
    typical_weight: float = 1.0  # by which the user's were divided

    def joined(self, other: "Rows") -> "Rows":
        """These rows, then the other's, without their cases."""
        table = {n: np.append(v, other.points.table[n]) for n, v in self.points.table.items()}
        target, weights = (
            np.append(self.target, other.target),
            np.append(self.weights, other.weights),
        )
        return Rows(Points(self.points.space, table), target, weights, None)


class Whole(NamedTuple):
    """The table that some `Rows` are, or were drawn from."""

    census: Census
    copies: float  # how often it holds each of those rows
    data_hash: str


def usable_rows(
    data: Quantities, found: Scaling, weights: str | ArrayLike | None, seed: int = 0
) -> tuple[Rows, Whole]:
    """The usable rows, or of a long table a sample with every case and the extremes."""
    _check_dimensions(data, found)
    parts, target = (found.scale, *found.groups), found.target
    sums = {**data.sums, **{name: terms for part in parts for name, terms in part.sums.items()}}
    needed = list(dict.fromkeys(name for part in parts for name in part.powers))
    spare = [name for name in found.inputs if name in data.columns and name != target]
    factors = {name: Group({name: 1}, sums=sums) for name in (target, *needed, *spare)}
    groups = {str(group.name): group for group in found.groups}
    frame, weights = with_weights(data.frame, weights)
    sieve = Sieve(
        partial(_read, {**factors, **groups, SCALE: found.scale}),
        (missing([target, *needed]), partial(_undefined, list(groups))),
        found.cases if found.cases in frame.columns else None,
        weights,
    )
    census = _without_rare_zeros(Census.of(frame, sieve), target)
    _check_enough(census, target)
    for name in (target, *groups):
        _check_size(census.extents[name].largest, name)
    names = [n for n in sorted({*needed, *spare}) if 0 < census.extents[n].largest < np.inf]
    if empty := [name for name in needed if name not in names]:
        raise PhysfeatError(f"{empty[0]!r} is zero on every row. Leave it out of the scaling.")

    watched = partial(_watched, [*names, *groups, SCALE])
    drawn, copies = draw(census, MOST_SEARCHED, [*names, target], watched, seed, EVEN_SHARE)
    values, weight, case = drawn.take(np.lexsort([drawn.values[n] for n in (*names, target)]))
    table = {name: values[name] for name in names} or {target: np.ones(len(case))}  # a constant
    points = Points(Space(found, table, data.units, sums), table | {n: values[n] for n in groups})
    typical = float(weight.max() * (weight / weight.max()).mean())  # which cannot overflow
    hashed = {target, *spare, *(column for part in parts for column in part.columns)}
    return (
        Rows(points, values[target], weight / typical, case if np.ptp(case) else None, typical),
        Whole(census, copies, fingerprint(data, hashed)),
    )


def _read(groups: Mapping[Any, Group], rows: pd.DataFrame) -> Values:
    """The columns of these groups, and the groups."""
    needed = {column for group in groups.values() for column in group.columns}
    columns = {name: rows[name].to_numpy(float) for name in needed}
    return columns | {key: g.values(columns) for key, g in groups.items() if key not in columns}


def _undefined(groups: Sequence[str], values: Values) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    yield "the scale is undefined", ~np.isfinite(values[SCALE])
    for name in groups:
        yield f"{name} is undefined", ~np.isfinite(values[name])
    yield "the scale is zero", values[SCALE] == 0


def _without_rare_zeros(census: Census, target: str) -> Census:
    low, high, _ = census.extents[target]
    if (low == 0) == (high == 0):
        return census
    sieve = census.sieve.plus(lambda values: [(f"{target} is zero", values[target] == 0)])
    rest = Census.of(census.frame, sieve)
    return rest if census.usable - rest.usable < RARE_ZEROS * census.usable else census


def _watched(keys: Sequence[Any], values: Values) -> Iterator[Array]:
    """The extremes of a law's range, and the zeros of signed values, on which it must be finite."""
    for key in keys:
        yield values[key]
        yield np.abs(values[key])


def _check_dimensions(data: Quantities, found: Scaling) -> None:
    units = data.units
    if found.target not in units:
        raise PhysfeatError(
            f"The target {found.target!r} is not a column with a unit. "
            f"Choose from: {', '.join(units)}."
        )
    named = (found.reduced, *found.groups) if found.name else found.groups
    names = [group.name for group in named]
    for group in named:
        if names.count(group.name) > 1 or (
            group.has_own_name and group.name in {*units, *group.sums}
        ):
            raise PhysfeatError(
                f"The name {group.name!r} is used twice. Rename the group {group.text}."
            )
    wanted: Mapping[str, object] = dimension(units[found.target])
    for part in (found.scale, *found.groups):
        if found.target in part.columns:
            raise PhysfeatError(
                f"{part} holds the target {found.target!r}. Write it in the inputs."
            )
        if (given := dimension_of(part, units)) != wanted:
            role = "the target's dimension" if part is found.scale else "no dimension"
            raise UnitError(
                f"{part} must have {role}, but is {describe(given)} here. "
                f"Check the units of {', '.join(part.columns)}."
            )
        wanted = {}


def _check_enough(census: Census, target: str) -> None:
    if census.usable < FEWEST_ROWS:
        reasons = "".join(f" {n} left out: {reason}." for reason, n in census.left_out.items())
        raise PhysfeatError(
            f"A law needs {FEWEST_ROWS} usable rows or more, and there are {census.usable}."
            + reasons
        )
    if not census.extents[target].largest:
        raise PhysfeatError(f"{target!r} is zero on every row, so there is no law to fit.")


def _check_size(largest: float, name: str) -> None:
    if largest and not 1 / EXTREME < largest < EXTREME:
        raise PhysfeatError(
            f"{name!r} reaches {largest:g} in SI, too extreme to square. Rescale it."
        )
