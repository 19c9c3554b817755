"""The rows that a law is fitted to, and why the others are not."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.groups.dimensions import describe, dimension, dimension_of
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array
from physfeat.laws.space import Points, Space
from physfeat.quantities.fingerprint import fingerprint
from physfeat.quantities.rows import case_codes, row_weights
from physfeat.quantities.table import Quantities

# A constant and its interval need more rows than this.
FEWEST_ROWS = 4
# Zeros of a one-signed target have no relative error, and are left out if rarer than this.
RARE_ZEROS = 0.25
# Squares of the target, of a group and of their reciprocals must stay doubles.
EXTREME = 1e120


@dataclass(frozen=True)
class Rows:
    """Usable rows, in an order that depends on their values alone."""

    points: Points
    target: Array
    weights: Array  # the user's, on squared residuals
    cases: NDArray[np.intp] | None

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        """Some of the rows."""
        cases = None if self.cases is None else self.cases[rows]
        return Rows(self.points.take(rows), self.target[rows], self.weights[rows], cases)

    def joined(self, other: "Rows") -> "Rows":
        """These rows, then the other's, without their cases."""
        table = {n: np.append(v, other.points.table[n]) for n, v in self.points.table.items()}
        target, weights = (
            np.append(self.target, other.target),
            np.append(self.weights, other.weights),
        )
        return Rows(Points(self.points.space, table), target, weights, None)


def usable_rows(
    data: Quantities, found: Scaling, weights: str | ArrayLike | None
) -> tuple[Rows, dict[str, int], str]:
    """The usable rows, how many are left out for each reason, and a hash of the values."""
    _check_dimensions(data, found)
    parts = (found.scale, *found.groups)
    sums = {**data.sums, **{name: terms for part in parts for name, terms in part.sums.items()}}
    needed = list(dict.fromkeys(name for part in parts for name in part.powers))
    spare = [name for name in found.inputs if name in data.columns and name != found.target]

    def factor(name: str) -> Array:
        return Group({name: 1}, sums=sums).values(data.frame)

    target, weight = factor(found.target), row_weights(data, weights)
    table = {name: factor(name) for name in (*needed, *spare)}
    usable, left_out = np.ones(len(target), dtype=bool), {}

    def leave_out(reason: str, rows: NDArray[np.bool_]) -> None:
        if count := int((rows & usable).sum()):
            left_out[reason] = count
            usable[rows] = False

    leave_out("zero weight", weight == 0)
    for name, column in {found.target: target, **{name: table[name] for name in needed}}.items():
        leave_out(f"{name} is missing or infinite", ~np.isfinite(column))
    values = {str(group.name): group.values(data.frame) for group in found.groups}
    for name, column in {"the scale": found.scale.values(data.frame), **values}.items():
        leave_out(f"{name} is undefined", ~np.isfinite(column))
    leave_out("the scale is zero", found.scale.values(data.frame) == 0)
    signs = np.sign(target[usable])
    if signs.size and np.ptp(signs) == 1 and np.mean(signs == 0) < RARE_ZEROS:
        leave_out(f"{found.target} is zero", target == 0)
    _check_enough(target[usable], found.target, left_out)
    for name, column in {found.target: target, **values}.items():
        _check_size(column[usable], name)

    table = {
        n: v for n, v in sorted(table.items()) if np.isfinite(v[usable]).all() and v[usable].any()
    }
    if empty := [name for name in needed if name not in table]:
        raise PhysfeatError(f"{empty[0]!r} is zero on every row. Leave it out of the scaling.")
    order = np.flatnonzero(usable)
    order = order[np.lexsort([column[order] for column in (*table.values(), target)])]
    table = {name: column[order] for name, column in table.items()}
    table = table or {found.target: np.ones(len(order))}  # a constant law has no inputs
    space = Space(found, table, data.units, sums)
    points = Points(space, table | {name: column[order] for name, column in values.items()})
    cases = (
        case_codes(data, found.cases)[order] if found.cases and found.cases in data.frame else None
    )
    cases = cases if cases is not None and np.ptp(cases) else None
    return (
        Rows(points, target[order], weight[order] / weight[order].mean(), cases),
        left_out,
        fingerprint(data, {found.target, *spare, *(c for part in parts for c in part.columns)}),
    )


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


def _check_enough(target: Array, name: str, left_out: Mapping[str, int]) -> None:
    if len(target) < FEWEST_ROWS:
        reasons = "".join(f" {count} left out: {reason}." for reason, count in left_out.items())
        raise PhysfeatError(
            f"A law needs {FEWEST_ROWS} usable rows or more, and there are {len(target)}.{reasons}"
        )
    if not target.any():
        raise PhysfeatError(f"{name!r} is zero on every row, so there is no law to fit.")


def _check_size(values: Array, name: str) -> None:
    if values.any() and not 1 / EXTREME < np.abs(values).max() < EXTREME:
        raise PhysfeatError(
            f"{name!r} reaches {np.abs(values).max():g} in SI, too extreme to square. Rescale it."
        )
