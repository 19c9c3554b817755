"""The local state of a turbulent flow, and the dimensionless groups that a closure may use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from physfeat.laws.evaluate import evaluate
from physfeat.rans.tensors import Array, invariants, tensor_basis

# Menter's constants: the ratio of shear stress to k, and the dissipation over k omega.
A1 = 0.31
BETA_STAR = 0.09
# SST's cap on the production of k, in units of its dissipation.
PRODUCTION_LIMIT = 10
KAPPA = 0.41
# Keeps 0/0 out of the groups where the flow is uniform.
TINY = 1e-30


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
        "f_lim": 1 - tau * omega,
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

    @cached_property
    def strain_rate(self) -> Array:
        """|S| = sqrt(2 S:S)."""
        return np.asarray(np.sqrt(2 * contract(self.strain, self.strain)))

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

    @cached_property
    def basis(self) -> dict[str, Array]:
        """T1 to T10, of tau S and tau W."""
        return tensor_basis(*self._scaled)

    def group(self, name: str) -> Array:
        scales = {n: getattr(self, n) for n in ("tau", "k", "omega", "nut", "y", "nu")}
        return evaluate(GROUPS[name], self.invariants | scales)

    @cached_property
    def _scaled(self) -> tuple[Array, Array]:
        tau = self.tau[:, None, None]
        return tau * self.strain, tau * self.rotation


def contract(a: Array, b: Array) -> Array:
    """a : b in each cell."""
    return np.asarray(np.einsum("...ij,...ij", a, b))


def blending_f2(k: Array, omega: Array, y: Array, nu: Array | float) -> Array:
    """SST's F2: 1 in a boundary layer, and 0 far from walls."""
    argument = np.maximum(2 * np.sqrt(k) / (BETA_STAR * omega * y), 500 * nu / (y**2 * omega))
    return np.asarray(np.tanh(np.minimum(argument, 100) ** 2))


def sst_viscosity(k: Array, omega: Array, rate: Array, y: Array, nu: Array | float) -> Array:
    """SST's eddy viscosity at the strain rate |S|."""
    return np.asarray(k / np.maximum(omega, blending_f2(k, omega, y, nu) * rate / A1))
