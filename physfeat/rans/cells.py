"""The local state of a turbulent flow, and the dimensionless groups that a closure may use."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from physfeat.laws.evaluate import evaluate
from physfeat.rans.tensors import Array, basis_tensor, invariants, magnitude

# Menter's constants: the ratio of shear stress to k, and the dissipation over k omega.
A1 = 0.31
BETA_STAR = 0.09
# SST's cap on the production of k, in units of its dissipation.
PRODUCTION_LIMIT = 10
KAPPA = 0.41
# Keeps 0/0 out of the groups where the flow is uniform.
TINY = 1e-30
# Cells whose tensors exist at once. They stay in the processor's cache, whatever the mesh.
BLOCK_CELLS = 8192


def _groups() -> dict[str, sp.Expr]:
    i1, i2, tau, k, omega, nut, y, nu = sp.symbols("I1 I2 tau k omega nut y nu")
    gradient_squared = i1 - i2 + TINY
    # Spalart's r_d is 1 in a log layer, about 1/3 at its lowest in a channel, and 0 in free shear.
    r_d = (nut + nu) * tau / (KAPPA**2 * y**2 * sp.sqrt(gradient_squared))
    return {
        **{f"I{n}": sp.Symbol(f"I{n}") for n in range(1, 6)},
        "P_eps": sp.Min(2 * i1 * nut / (BETA_STAR * k * omega * tau**2), PRODUCTION_LIMIT),
        "Re_y": sp.Min(sp.sqrt(k) * y / (50 * nu), 2),
        "chi": nut / (nut + 100 * nu),
        "Q": -(i1 + i2) / gradient_squared,
        "f_d": 1 - sp.tanh((4 * r_d) ** 3),
        # The first factor spares the buffer layer, where r_d dips; the second the log layer.
        "f_o": sp.tanh((nut / (20 * nu)) ** 2) * (1 - sp.tanh((2 * r_d) ** 3)),
        # This is 1 - tau omega, without the rounding that would stand for zero in most cells.
        "f_lim": sp.Max(1 - A1 * tau * omega / sp.sqrt(2 * i1 + TINY), 0),
    }


# The one definition of each group: numpy evaluates it here, and exporters print it.
GROUPS = _groups()


@dataclass(frozen=True, eq=False)
class Cells:
    """Mean gradients and turbulence scales in consistent units, with one entry for each cell."""

    strain: Array
    rotation: Array
    k: Array
    omega: Array
    nut: Array
    y: Array  # the distance to the nearest wall
    nu: Array

    def __getitem__(self, at: slice | NDArray[np.intp]) -> "Cells":
        """Some of the cells. What is computed on them is freed with them."""
        return Cells(*(getattr(self, field.name)[at] for field in fields(self)))

    @cached_property
    def strain_rate(self) -> Array:
        """|S| = sqrt(2 S:S)."""
        return magnitude(self.strain)

    @cached_property
    def tau(self) -> Array:
        """SST's limited time scale. With 1/omega, a few cells would decide a fit."""
        return np.asarray(1 / np.maximum(self.omega, self.strain_rate / A1))

    @cached_property
    def production(self) -> Array:
        """k tau |S|^2: SST's production of k, wherever F2 is 1 or the limiter is idle."""
        return self.k * self.tau * self.strain_rate**2

    @cached_property
    def invariants(self) -> dict[str, Array]:
        return invariants(*self._scaled)

    def tensor(self, name: str) -> Array:
        """One of T1 to T10, of tau S and tau W."""
        return basis_tensor(name, *self._scaled)

    def group(self, name: str) -> Array:
        scales = {n: getattr(self, n) for n in ("tau", "k", "omega", "nut", "y", "nu")}
        return evaluate(GROUPS[name], self.invariants | scales)

    @cached_property
    def _scaled(self) -> tuple[Array, Array]:
        tau = self.tau[:, None, None]
        return tau * self.strain, tau * self.rotation


def blocks(count: int, size: int = BLOCK_CELLS) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def blending_f2(k: Array, omega: Array, y: Array, nu: Array | float) -> Array:
    """SST's F2: 1 in a boundary layer, and 0 far from walls."""
    argument = np.maximum(2 * np.sqrt(k) / (BETA_STAR * omega * y), 500 * nu / (y**2 * omega))
    return np.asarray(np.tanh(np.minimum(argument, 100) ** 2))


def sst_viscosity(k: Array, omega: Array, rate: Array, y: Array, nu: Array | float) -> Array:
    """SST's eddy viscosity at the strain rate |S|."""
    return np.asarray(k / np.maximum(omega, blending_f2(k, omega, y, nu) * rate / A1))
