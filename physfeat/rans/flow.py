"""One flow's fields, checked and in SI."""

from typing import Any

import numpy as np
import pandas as pd
import pint

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.declare import declare
from physfeat.quantities.table import Quantities
from physfeat.rans.cells import GROUPS, Cells, contract, sst_viscosity
from physfeat.rans.closure import Closure
from physfeat.rans.tensors import (
    Array,
    Convention,
    anisotropy,
    realisable,
    spatial,
    strain_and_rotation,
)

UNITS = {
    "gradient": "1/s",
    "k": "m^2/s^2",
    "omega": "1/s",
    "nut": "m^2/s",
    "nu": "m^2/s",
    "wall_distance": "m",
    "volume": "m^3",
    "stress": "m^2/s^2",
    "residual": "m^2/s^3",
}


class Flow:
    """A mean flow, cell by cell, with the reference data that a closure is fitted to.

    Each field is a pint quantity, a pint-pandas column, or plain numbers in SI. A scalar field may
    be one number.

    Args:
        gradient: The mean velocity gradient, of shape (cells, 3, 3), or (cells, 2, 2) if plane.
        convention: What `gradient[:, i, j]` holds: "dUi/dxj", or "dUj/dxi" as in OpenFOAM.
        nut: The eddy viscosity. The default is SST's, from the other fields.
        volume: Each cell's weight in a fit. The default is equal weights.
        stress: The reference Reynolds stress <u_i u_j>, of shape (cells, 3, 3).
        residual: The production that SST's k equation lacks, on the reference fields.
    """

    def __init__(
        self,
        name: str,
        gradient: Any,
        convention: Convention,
        *,
        k: Any,
        omega: Any,
        nu: Any,
        wall_distance: Any,
        nut: Any = None,
        volume: Any = None,
        stress: Any = None,
        residual: Any = None,
    ) -> None:
        self.name = name
        tensors = spatial(in_si(gradient, "gradient"), "gradient")
        if tensors.ndim != 3 or not len(tensors):
            raise PhysfeatError(f"gradient has shape {tensors.shape}. Give one tensor per cell.")
        count = len(tensors)

        def field(values: Any, name: str, *shape: int) -> Array:
            array = in_si(values, name)
            if array.shape != (count, *shape) and (shape or array.ndim):
                raise PhysfeatError(
                    f"{name} has shape {array.shape}, but gradient has {count} cells. "
                    f"Give {(count, *shape)}."
                )
            return np.broadcast_to(array, (count, *shape))

        k, omega, nu = field(k, "k"), field(omega, "omega"), field(nu, "nu")
        y = field(wall_distance, "wall_distance")
        with np.errstate(all="ignore"):
            strain, rotation = strain_and_rotation(tensors, convention)
            rate = np.sqrt(2 * contract(strain, strain))
            nut = sst_viscosity(k, omega, rate, y, nu) if nut is None else field(nut, "nut")
        self.cells = Cells(strain, rotation, k, omega, nut, y, nu)
        self.volume = np.ones(count) if volume is None else field(volume, "volume")
        self.stress = None if stress is None else field(stress, "stress", 3, 3)
        self.residual = None if residual is None else field(residual, "residual")

    def __len__(self) -> int:
        return len(self.volume)

    def __repr__(self) -> str:
        return f"Flow({self.name!r}, {len(self):,} cells)"

    @property
    def sound(self) -> Any:
        """Which cells have finite fields, and positive k, omega, nu, wall distance and volume."""
        c = self.cells
        positive = np.array([c.k, c.omega, c.nu, c.y, self.volume])
        finite = np.isfinite([*positive, c.nut, c.strain_rate, c.rotation.sum(axis=(1, 2))])
        return finite.all(axis=0) & (positive > 0).all(axis=0) & (c.nut >= 0)

    def features(self) -> Quantities:
        """A row for each cell, ready for `discover`: the scales with units, then every group.

        With reference data, also the anisotropy `b_xx` to `b_yz`, and `residual`.
        """
        c = self.cells
        with np.errstate(all="ignore"):
            columns = {
                "S": c.strain_rate,
                "W": np.sqrt(2 * contract(c.rotation, c.rotation)),
                "tau": c.tau,
                **{"k": c.k, "omega": c.omega, "nut": c.nut, "nu": c.nu, "wall_distance": c.y},
                **{name: c.group(name) for name in GROUPS},
            }
        if self.stress is not None:
            b = anisotropy(self.stress)
            pairs = zip(*np.triu_indices(3), strict=True)
            columns |= {f"b_{'xyz'[i]}{'xyz'[j]}": b[:, i, j] for i, j in pairs}
        if self.residual is not None:
            columns["residual"] = self.residual
        units = UNITS | {"S": "1/s", "W": "1/s", "tau": "s"}
        return declare(pd.DataFrame(columns), {name: units.get(name, "1") for name in columns})

    def anisotropy(self, closure: Closure | None = None) -> Array:
        """The modelled anisotropy: the eddy viscosity's, and the closure's on top."""
        c = self.cells
        with np.errstate(all="ignore"):
            extra = (closure or Closure()).evaluate(c)[0]
            return extra - (c.nut / c.k)[:, None, None] * c.strain

    def realisable(self, closure: Closure | None = None) -> float:
        """The share of the sound cells' volume in which the modelled stress is realisable."""
        sound = self.sound
        if not sound.any():
            raise PhysfeatError(f"{self!r} has no cell with positive k, omega and wall distance.")
        inside = realisable(self.anisotropy(closure)[sound])
        return float(np.average(inside, weights=self.volume[sound]))


def in_si(values: Any, name: str) -> Array:
    """A copy of a field's values, in the unit that `UNITS` gives for its name."""
    values = getattr(getattr(values, "array", None), "quantity", values)  # of a pint-pandas column
    if isinstance(values, pint.Quantity):
        try:
            values = (values * 1.0).m_as(UNITS[name])
        except pint.PintError:
            raise UnitError(
                f"{name} is in {values.units}, which is not convertible to {UNITS[name]}. "
                "Give the kinematic quantity: divide by the density if need be."
            ) from None
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise PhysfeatError(f"{name} is not an array of numbers: {error}") from None
