"""Fitted laws, read in wall units."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from physfeat.errors import PhysfeatError, UnitError
from physfeat.laws.law import Law
from physfeat.quantities.units import parse_unit, unit_text
from physfeat.rans.cells import KAPPA
from physfeat.rans.tensors import Array

# What a law's inputs may be. These are all 1 in wall units.
WALL_SCALES = {
    "nu": "m^2/s",
    "u_tau": "m/s",
    "dudy_w": "1/s",
    "tau_w": "Pa",
    "rho": "kg/m^3",
    "mu": "Pa s",
}
DISTANCES = {"y": "m", "y_plus": "1"}
ROLES = {**DISTANCES, "dudy": "1/s", "delta": "m", "tau": "Pa", **WALL_SCALES}
# Below this y+, u+ equals y+ to 0.1%: no fit knows better.
SUBLAYER = 1.0
# Points at which a wall law is checked, across its range.
PROBES = 400


def roles_of(
    law: Law, like: str, given: Mapping[str, str] | None, known: Collection[str]
) -> dict[str, str]:
    """The role of each input: as `given`, or its own name. The target has the unit of `like`."""
    roles = {name: (given or {}).get(name, name) for name in law.inputs}
    for name, role in roles.items():
        if role not in known:
            raise PhysfeatError(
                f"The law's input {name!r} has no role here. Say what it is with "
                f"roles={{{name!r}: ...}}, or fit without it. The roles are: {', '.join(known)}."
            )
    for name, role in {**roles, law.target: like}.items():
        if (unit := law.columns[name].si).dimensionality != parse_unit(ROLES[role]).dimensionality:
            raise UnitError(
                f"The law has {name!r} in {unit_text(unit)}, where {ROLES[role]} is needed. "
                "Check what the law predicts, and roles=."
            )
    return roles


@dataclass(frozen=True)
class WallLaw:
    """A law as u+(y+), continued beyond its fitted range. Make one with `WallLaw.of(law)`."""

    law: Law
    distance: str  # the input that is y+ in wall units; the others are 1
    low: float  # the fitted range of y+
    high: float

    @classmethod
    def of(cls, law: Law, roles: Mapping[str, str] | None = None) -> "WallLaw":
        """Refuses a law that is not of y+ alone, or that would give no unique wall stress."""
        like = "y_plus" if law.columns[law.target].si.dimensionless else "u_tau"
        named = roles_of(law, like, roles, {**DISTANCES, **WALL_SCALES})
        distances = [name for name, role in named.items() if role in DISTANCES]
        groups = law.scaling.groups
        if len(distances) != 1 or not groups or distances[0] not in groups[0].exponents:
            raise PhysfeatError("A wall function needs a law u+ = F(y+). Fit one in wall units.")
        power = float(groups[0].exponents[distances[0]])
        with np.errstate(all="ignore"):
            low, high = np.sort(np.array(law.ranges[str(groups[0].name)]) ** (1 / power))
        if not SUBLAYER < high < np.inf:
            raise PhysfeatError(f"The law's y+ ends at {high:.3g}. Fit it beyond the sublayer.")
        wall = cls(law, distances[0], max(float(low), SUBLAYER), float(high))
        y = np.geomspace(wall.low, wall.high, PROBES)
        if not (rising := np.diff(y * wall.velocity(y), prepend=0) > 0).all():
            raise PhysfeatError(
                f"Near y+ = {y[np.argmin(rising)]:.3g} the law's u+ y+ is undefined or does not "
                "rise, so the wall stress has no unique value. Take another law from its front."
            )
        return wall

    def velocity(self, y_plus: ArrayLike) -> Array:
        """u+: the law within its range, a log law of slope 1/0.41 outside, and never above y+."""
        y = np.atleast_1d(np.asarray(y_plus, dtype=float))
        inside = np.clip(y, self.low, self.high)
        table = {name: np.ones_like(y) for name in self.law.inputs}
        edge = self.law.values(table | {self.distance: inside})
        with np.errstate(divide="ignore"):
            u = edge + np.log(y / inside) / KAPPA
        return np.asarray(np.minimum(y, np.maximum(u, edge * np.minimum(y / inside, 1))))
