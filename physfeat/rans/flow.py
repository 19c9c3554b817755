"""One flow's fields, checked and in SI."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.declare import declare
from physfeat.quantities.table import Quantities
from physfeat.rans.cells import GROUPS, Cells, blocks, sst_viscosity
from physfeat.rans.closure import Closure
from physfeat.rans.tensors import (
    Array,
    Convention,
    anisotropy,
    magnitude,
    realisable,
    spatial,
    strain_and_rotation,
    trace,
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
# The share of cells that a fit takes to be good.
GOOD_SHARE = 0.95
# A stress and its transpose may differ by this share of the trace, as rounded figures do.
ASYMMETRY = 1e-3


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
        tensors = spatial(in_si(gradient, "gradient", UNITS["gradient"]), "gradient")
        if tensors.ndim != 3 or not len(tensors):
            raise PhysfeatError(f"gradient has shape {tensors.shape}. Give one tensor per cell.")
        count = len(tensors)

        def field(values: Any, name: str, *shape: int) -> Array:
            array = in_si(values, name, UNITS[name])
            if array.shape != (count, *shape) and (shape or array.ndim):
                raise PhysfeatError(
                    f"{name} has shape {array.shape}, but gradient has {count} cells. "
                    f"Give {(count, *shape)}."
                )
            return np.broadcast_to(array, (count, *shape))

        k, omega, nu = field(k, "k"), field(omega, "omega"), field(nu, "nu")
        y = field(wall_distance, "wall_distance")
        strain, rotation = np.empty_like(tensors), np.empty_like(tensors)
        with np.errstate(all="ignore"):
            for at in blocks(count):
                strain[at], rotation[at] = strain_and_rotation(tensors[at], convention)
            del tensors
            rate = magnitude(strain)
            nut = sst_viscosity(k, omega, rate, y, nu) if nut is None else field(nut, "nut")
        self.cells = Cells(strain, rotation, k, omega, nut, y, nu)
        self.volume = np.ones(count) if volume is None else field(volume, "volume")
        self.stress = None if stress is None else _symmetric(field(stress, "stress", 3, 3))
        self.residual = None if residual is None else field(residual, "residual")

    def __len__(self) -> int:
        return len(self.volume)

    def __repr__(self) -> str:
        return f"Flow({self.name!r}, {len(self):,} cells)"

    @cached_property
    def sound(self) -> NDArray[np.bool_]:
        """Which cells have finite fields, and positive k, omega, nu, wall distance and volume."""
        c = self.cells
        sound = (c.nut >= 0) & np.isfinite(c.nut)
        for positive in (c.k, c.omega, c.nu, c.y, self.volume):
            sound &= (positive > 0) & np.isfinite(positive)
        with np.errstate(all="ignore"):
            return sound & np.isfinite(magnitude(c.strain) + magnitude(c.rotation))

    def features(self) -> Quantities:
        """A row for each cell, ready for `discover`: the scales with units, then every group.

        With reference data, also the anisotropy `b_xx` to `b_yz`, and `residual`. In a cell that
        is not `sound`, `tau`, `nut` and the groups are NaN.
        """
        names = list(self._features(slice(1)))
        table = np.empty((len(names), len(self)))
        for at in blocks(len(self)):
            table[:, at] = list(self._features(at).values())
        units = UNITS | {"S": "1/s", "W": "1/s", "tau": "s"}
        frame = pd.DataFrame(table.T, columns=names, copy=False)
        return declare(frame, {name: units.get(name, "1") for name in names})

    def anisotropy(self, closure: Closure | None = None) -> Array:
        """The modelled anisotropy: the eddy viscosity's, and the closure's on top."""
        b = np.empty_like(self.cells.strain)
        for at in blocks(len(self)):
            b[at] = (closure or Closure()).anisotropy(self.cells[at])
        return b

    def realisable(self, closure: Closure | None = None) -> float:
        """The share of the sound cells' volume in which the modelled stress is realisable."""
        if not self.sound.any():
            raise PhysfeatError(f"{self!r} has no cell with positive k, omega and wall distance.")
        modelled = ((closure or Closure()).anisotropy(self.cells[at]) for at in blocks(len(self)))
        inside = np.concatenate([realisable(b) for b in modelled])
        return float(np.average(inside[self.sound], weights=self.volume[self.sound]))

    @np.errstate(all="ignore")
    def _features(self, at: slice) -> dict[str, Array]:
        c, mask = self.cells[at], np.where(self.sound[at], 1, np.nan)
        columns = {
            **{"S": c.strain_rate, "W": magnitude(c.rotation), "tau": c.tau * mask, "k": c.k},
            **{"omega": c.omega, "nut": c.nut * mask, "nu": c.nu, "wall_distance": c.y},
            **{name: c.group(name) * mask for name in GROUPS},
        }
        if self.stress is not None:
            b = anisotropy(self.stress[at])
            pairs = zip(*np.triu_indices(3), strict=True)
            columns |= {f"b_{'xyz'[i]}{'xyz'[j]}": b[:, i, j] for i, j in pairs}
        if self.residual is not None:
            columns["residual"] = self.residual[at]
        return columns


def in_si(values: Any, name: str, unit: str) -> Array:
    """A copy of a field's values in an SI unit, which plain numbers are taken to have.

    Each item of a list, and each column of a dataframe, may carry a unit of its own.
    Masked values become NaN.
    """
    if values is None:
        raise PhysfeatError(f"{name} is None. Give its values in {unit}.")
    if isinstance(values, pd.DataFrame):
        return in_si([column for _, column in values.items()], name, unit).T
    if isinstance(values, list | tuple) and not all(isinstance(v, float | int) for v in values):
        values = [in_si(item, name, unit) for item in values]
    values = getattr(getattr(values, "array", None), "quantity", values)  # of a pint-pandas column
    if isinstance(values, pint.Quantity):
        try:
            values = (values * 1.0).m_as(unit)
        except pint.PintError:
            dynamic = "[mass]" in values.dimensionality
            raise UnitError(
                f"{name} is in {values.units}, which is not convertible to {unit}. "
                + ("Divide it by the density." if dynamic else "Check the field and its unit.")
            ) from None
    try:
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(float), np.nan)
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise PhysfeatError(f"{name} is not an array of numbers: {error}") from None


@np.errstate(all="ignore")
def _symmetric(stress: Array) -> Array:
    parts = (stress[at] for at in blocks(len(stress)))
    lopsided = sum(np.sum(magnitude(s - s.mT) > ASYMMETRY * abs(trace(s))) for s in parts)
    if lopsided > (1 - GOOD_SHARE) * len(stress):
        raise PhysfeatError(
            f"stress is not symmetric in {lopsided:,} cells. Fill in both of its triangles."
        )
    return stress
