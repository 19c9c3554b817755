"""Fully developed channel flow, solved across its half-height in wall units."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.optimize import brentq

from physfeat.errors import PhysfeatError
from physfeat.laws.law import Law
from physfeat.rans.channel_sst import Grid, solve_sst
from physfeat.rans.closure import Closure
from physfeat.rans.tensors import Array
from physfeat.rans.wall import ROLES, roles_of

Model = Law | Callable[[Mapping[str, Array]], ArrayLike]

# From the lowest that stays turbulent to ten times a long pipeline's.
RE_TAU_RANGE = (50, 1e7)
# Twice as many move the bulk velocity by under 0.1%.
CELLS = 200
# The velocity gradient is sought up to this multiple of the laminar one, so that a fitted eddy
# viscosity may dip a little below zero at the wall.
STEEPEST = 2
# Enough to narrow that bracket to rounding.
BISECTIONS = 70


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """A solved channel in wall units, at the cell centres. `k` and `omega` come from SST only."""

    re_tau: float
    y: Array
    u: Array
    nut: Array
    bulk: float  # the mean of u+ across the channel
    k: Array | None = None
    omega: Array | None = None

    def velocity(self, y_plus: ArrayLike) -> Array:
        """u+ at any distances from the lower wall, up to twice Re_tau."""
        y = np.concatenate([[0], self.y, 2 * self.re_tau - self.y[::-1], [2 * self.re_tau]])
        u = np.concatenate([[0], self.u, self.u[::-1], [0]])
        return np.asarray(PchipInterpolator(y, u, extrapolate=False)(np.asarray(y_plus, float)))

    def __repr__(self) -> str:
        return f"Profile(Re_tau={self.re_tau:g}, bulk u+={self.bulk:.4g})"


def solve_channel(
    re_tau: float,
    closure: Closure | None = None,
    *,
    eddy_viscosity: Model | None = None,
    mixing_length: Model | None = None,
    roles: Mapping[str, str] | None = None,
    first_y_plus: float = 0.5,
) -> Profile:
    """The mean velocity by k-omega SST with a `closure`, or by one algebraic model instead.

    A model is a `Law`, or a function of a mapping from the names in `ROLES` to arrays in wall
    units: `mixing_length=lambda q: 0.41 * q["y"]`.

    Args:
        roles: The role of each of a law's inputs that is named otherwise, as in `{"h": "delta"}`.
        first_y_plus: The first cell centre. The default is that of a usual wall-resolved mesh.
            As in OpenFOAM, SST feels it: at 0.01 its bulk velocity is some 3% lower.
    """
    if not RE_TAU_RANGE[0] <= re_tau <= RE_TAU_RANGE[1]:
        raise PhysfeatError(f"re_tau is {re_tau}. Give a value from 50 to 1e7.")
    if not 1e-3 <= first_y_plus <= 1:
        raise PhysfeatError(f"first_y_plus is {first_y_plus}. Give a value from 0.001 to 1.")
    if sum(model is not None for model in (closure, eddy_viscosity, mixing_length)) > 1:
        raise PhysfeatError("Give only one of closure, eddy_viscosity and mixing_length.")
    if not isinstance(closure, Closure | None):
        raise PhysfeatError(
            f"closure is a {type(closure).__name__}. Give a rans.Closure, "
            "or pass a law as eddy_viscosity= or mixing_length=."
        )
    grid, k, omega = _stretched(re_tau, 2 * first_y_plus), None, None
    if eddy_viscosity is not None:
        u, nut = _integrate(grid, _in_wall_units(eddy_viscosity, "nu", roles, re_tau))
    elif mixing_length is not None:
        length = _in_wall_units(mixing_length, "y", roles, re_tau)
        u, nut = _integrate(grid, lambda y, dudy: length(y, dudy) ** 2 * dudy)
    else:
        u, nut, k, omega = solve_sst(grid, closure or Closure())
    return Profile(re_tau, grid.y, u, nut, float(u @ grid.widths / re_tau), k, omega)


def _stretched(re_tau: float, first: float) -> Grid:
    """Cells that grow by a constant ratio from the width `first`."""
    count = min(CELLS, math.floor(re_tau / first) - 1)
    steps = np.arange(count)
    ratio = brentq(lambda r: first * np.sum(r**steps) - re_tau, 1, 2)
    faces = np.cumsum(np.append(0, ratio**steps))
    return Grid(faces * (re_tau / faces[-1]))


def _in_wall_units(
    model: Model, like: str, roles: Mapping[str, str] | None, re_tau: float
) -> Callable[[Array, Array], Array]:
    """A model as a function of y+ and du+/dy+. A law has no unit of its own, so it holds there."""
    named = roles_of(model, like, roles, ROLES) if isinstance(model, Law) else {}

    def values(y: Array, dudy: Array) -> Array:
        known = {"y": y, "y_plus": y, "dudy": dudy, "tau": 1 - y / re_tau}
        known["delta"] = np.full_like(y, re_tau)
        table = {role: known.get(role, np.ones_like(y)) for role in ROLES}
        if isinstance(model, Law):
            return model.values({name: table[role] for name, role in named.items()})
        return np.broadcast_to(np.asarray(model(table), dtype=float), y.shape)

    return values


def _integrate(grid: Grid, viscosity: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """Solve (1 + nut) du/dy = total stress midway between the centres, and sum the steps."""
    y = grid.y - grid.gaps / 2
    total = 1 - y / grid.faces[-1]
    low, high = np.zeros_like(y), STEEPEST * total
    for _ in range(BISECTIONS):
        dudy = (low + high) / 2
        nut = viscosity(y, dudy)
        above = (1 + nut) * dudy > total
        low, high = np.where(above, low, dudy), np.where(above, dudy, high)
    if not (balanced := np.isclose((1 + nut) * dudy, total, rtol=1e-6)).all():
        at = int(np.argmin(balanced))
        raise PhysfeatError(
            f"The model gives nut/nu = {nut[at]:.3g} at y+ = {y[at]:.3g}, and no velocity gradient "
            "balances the stress there. Fit it over the whole channel, or take a simpler law."
        )
    return np.cumsum(dudy * grid.gaps), np.interp(grid.y, y, nut)
