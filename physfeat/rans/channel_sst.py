"""k-omega SST with a correction, across half a channel, in wall units.

The finite volumes, constants and wall treatment are those of OpenFOAM's kOmegaSST, so that a
closure behaves here as it will there.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dgtsv

from physfeat.rans.cells import (
    A1,
    BETA_STAR,
    KAPPA,
    PRODUCTION_LIMIT,
    Cells,
    blending_f2,
    sst_viscosity,
)
from physfeat.rans.closure import Closure, Diverged
from physfeat.rans.tensors import Array, contract, strain_and_rotation

# Menter's constants (2003): near the wall, then far from it.
SIGMA_K = (0.85, 1.0)
SIGMA_OMEGA = (0.5, 0.856)
GAMMA = (5 / 9, 0.44)
BETA = (0.075, 0.0828)
# The share of each update that is kept. Full updates oscillate between two profiles.
RELAXATION = 0.6
# A closure with a sharp switch needs less: the share is halved after each so many iterations.
PATIENCE = 150
# A relative change in the velocity below this, for a full update, ends the iteration.
TOLERANCE = 1e-6
# Plain SST needs under a tenth of these.
MAX_ITERATIONS = 1200
# k never falls to zero, where its equation would stay.
K_FLOOR = 1e-30
# Keeps the cross-diffusion positive in F1, and is far below its size at any Reynolds number.
TINY_CROSS = 1e-30


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells from the wall to the plane of symmetry."""

    faces: Array

    @cached_property
    def y(self) -> Array:
        return (self.faces[1:] + self.faces[:-1]) / 2

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.faces)

    @cached_property
    def gaps(self) -> Array:
        """From each centre down to the next centre, or to the wall."""
        return np.diff(self.y, prepend=0)

    def below(self, values: Array, wall: float) -> Array:
        """Values on each cell's lower face."""
        result = np.interp(self.faces[:-1], self.y, values)
        result[0] = wall
        return result

    def gradient(self, values: Array, wall: float) -> Array:
        return np.diff(self.below(values, wall), append=values[-1]) / self.widths

    def solve(self, eddy: Array, sink: Array, source: Array, first: float | None = None) -> Array:
        """x in `((1 + eddy) x')' - sink x + source = 0`: zero at the wall, or `first` beside it."""
        lower = (1 + self.below(eddy, 0)) / self.gaps
        upper = np.append(lower[1:], 0)
        diagonal, right = lower + upper + sink * self.widths, source * self.widths
        if first is not None:
            diagonal[0], upper[0], right[0] = 1, 0, first
        return np.asarray(dgtsv(-lower[1:], diagonal, -upper[:-1], right)[3])


@np.errstate(all="ignore")  # an overflow ends in Diverged
def solve_sst(grid: Grid, closure: Closure) -> tuple[Array, Array, Array, Array]:
    """u+, nut+, k+ and omega+ at the cell centres."""
    y, total = grid.y, 1 - grid.faces[:-1] / grid.faces[-1]
    k = (1 - 0.75 * y / y[-1]) * np.tanh(y / 20) ** 2 / np.sqrt(BETA_STAR)
    omega = _wall_omega(k, y)
    nut, u, extra_stress = k / omega, np.zeros_like(y), np.zeros_like(y)
    for iteration in range(MAX_ITERATIONS):
        share = RELAXATION / 2 ** min(iteration // PATIENCE, 2)
        slopes = (total - grid.below(extra_stress, 0)) / (1 + grid.below(nut, 0))
        previous, u = u, np.cumsum(slopes * grid.gaps)
        change = np.abs(u - previous).max()
        if change < TOLERANCE * share * u[-1]:
            return u, nut, k, omega
        if not np.isfinite(change):
            break
        dudy = grid.gradient(u, 0)
        stress, rate = _corrections(closure, dudy, k, omega, nut, y)
        extra_stress += share * (stress - extra_stress)
        k, omega = _transport(grid, np.abs(dudy), k, omega, nut, rate)
        nut = nut + share * (sst_viscosity(k, omega, np.abs(dudy), y, 1) - nut)
    raise Diverged(
        f"The channel at Re_tau {grid.faces[-1]:g} does not converge with this closure. "
        "Try smaller coefficients."
    )


def _wall_omega(k: Array, y: Array) -> Array:
    """The viscous and the logarithmic solutions, blended."""
    return np.asarray(np.hypot(6 / (BETA[0] * y**2), np.sqrt(k) / (BETA_STAR**0.25 * KAPPA * y)))


def _corrections(
    closure: Closure, dudy: Array, k: Array, omega: Array, nut: Array, y: Array
) -> tuple[Array, Array]:
    """The closure's extra shear stress -<uv>, and its extra production over k."""
    if not closure.terms:
        return np.zeros_like(y), np.zeros_like(y)
    gradient = np.zeros((len(y), 3, 3))
    gradient[:, 0, 1] = dudy
    cells = Cells(*strain_and_rotation(gradient, "dUi/dxj"), k, omega, nut, y, np.ones_like(y))
    b, production = closure.evaluate(cells)
    limit = PRODUCTION_LIMIT * BETA_STAR * omega
    rate = production / k - 2 * contract(b, cells.strain)
    return -2 * k * b[:, 0, 1], np.clip(rate, -limit, limit)


def _transport(
    grid: Grid, shear: Array, k: Array, omega: Array, nut: Array, rate: Array
) -> tuple[Array, Array]:
    """One relaxed update of omega, then of k."""
    y = grid.y
    cross = 2 * SIGMA_OMEGA[1] * grid.gradient(k, 0) * grid.gradient(omega, omega[0]) / omega
    near = np.maximum(np.sqrt(k) / (BETA_STAR * omega * y), 500 / (y**2 * omega))
    near = np.minimum(near, 4 * SIGMA_OMEGA[1] * k / (np.maximum(cross, TINY_CROSS) * y**2))
    f1 = np.tanh(np.minimum(near, 10) ** 4)
    sigma_k, sigma_omega, gamma, beta = (
        outer + f1 * (inner - outer) for inner, outer in (SIGMA_K, SIGMA_OMEGA, GAMMA, BETA)
    )

    k_by_nut = np.maximum(omega, blending_f2(k, omega, y, 1) * shear / A1)
    source = gamma * np.minimum(shear**2, PRODUCTION_LIMIT * BETA_STAR * omega * k_by_nut)
    signed = gamma * rate * k_by_nut + (1 - f1) * cross
    # Newton's linearisation of the sink beta omega^2; what is negative goes on the diagonal.
    sink = 2 * beta * omega + np.maximum(-signed, 0) / omega
    source += beta * omega**2 + np.maximum(signed, 0)
    solved = grid.solve(sigma_omega * nut, sink, source, _wall_omega(k[:1], y[:1])[0])
    omega = omega + RELAXATION * (solved - omega)

    source = np.minimum(nut * shear**2, PRODUCTION_LIMIT * BETA_STAR * k * omega)
    sink = BETA_STAR * omega + np.maximum(-rate, 0)
    solved = grid.solve(sigma_k * nut, sink, source + np.maximum(rate, 0) * k)
    return np.maximum(k + RELAXATION * (solved - k), K_FLOOR), omega
