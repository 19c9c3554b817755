"""Strain, rotation, Pope's invariants and tensor basis, and the anisotropy of Reynolds stress.

Every array holds one tensor for each cell, in its last two axes. Pope, J. Fluid Mech. 72 (1975).
"""

from functools import reduce
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError

Array = NDArray[np.float64]
Convention = Literal["dUi/dxj", "dUj/dxi"]

# An eigenvalue this far below its bound is rounding, not an impossible stress.
ROUNDING = 1e-12
# Each of Pope's tensors is the traceless part of a product of S and W plus its transpose.
# Where the product is symmetric already, it is that alone.
BASIS = {
    f"T{n}": product
    for n, product in enumerate(
        ("S", "SW", "SS", "WW", "WSS", "WWS", "WSWW", "SWSS", "WWSS", "WSSWW"), 1
    )
}


def spatial(tensors: ArrayLike, name: str) -> Array:
    """3 x 3 tensors, from 3 x 3 or from the 2 x 2 of a plane flow."""
    values = np.asarray(tensors, dtype=float)
    if values.shape[-2:] == (2, 2):
        return np.pad(values, [(0, 0)] * (values.ndim - 2) + [(0, 1), (0, 1)])
    if values.shape[-2:] != (3, 3):
        raise PhysfeatError(
            f"{name} has shape {values.shape}. Give (cells, 3, 3) or (cells, 2, 2)."
        )
    return values


def strain_and_rotation(gradient: ArrayLike, convention: Convention) -> tuple[Array, Array]:
    """The traceless strain rate S, and the rotation rate W_ij = (dU_i/dx_j - dU_j/dx_i) / 2.

    `convention` says what `gradient[..., i, j]` holds. OpenFOAM's `grad(U)` is "dUj/dxi".
    The wrong one flips the sign of W, and so of T2, T5, T7, T8 and T10.
    """
    if convention not in ("dUi/dxj", "dUj/dxi"):
        raise PhysfeatError(
            f"convention is {convention!r}. Say what gradient[i, j] holds: 'dUi/dxj', or "
            "'dUj/dxi' as in OpenFOAM."
        )
    given = spatial(gradient, "gradient")
    a = given if convention == "dUi/dxj" else given.mT
    return deviator(a + a.mT) / 2, (a - a.mT) / 2


def invariants(strain: Array, rotation: Array) -> dict[str, Array]:
    """I1 to I5: the traces of S², W², S³, W²S and W²S². A plane flow has only two of its own."""
    s, s2, w2 = strain, strain @ strain, rotation @ rotation
    traces = (trace(s2), trace(w2), contract(s2, s), contract(w2, s), contract(w2, s2))
    return {f"I{n}": values for n, values in enumerate(traces, 1)}


def tensor_basis(strain: Array, rotation: Array) -> dict[str, Array]:
    """Pope's symmetric, traceless T1 to T10. The first three span a plane flow's anisotropy."""
    return {name: basis_tensor(name, strain, rotation) for name in BASIS}


def basis_tensor(name: str, strain: Array, rotation: Array) -> Array:
    product = reduce(np.matmul, (strain if each == "S" else rotation for each in BASIS[name]))
    return deviator(product if len(set(BASIS[name])) == 1 else product + product.mT)


def anisotropy(stress: ArrayLike) -> Array:
    """b = <u_i u_j> / (2 k) - I / 3, from 3 x 3 stresses. It is NaN where k is not positive."""
    values = np.asarray(stress, dtype=float)
    if values.shape[-2:] != (3, 3):
        raise PhysfeatError(
            f"stress has shape {values.shape}. Give (cells, 3, 3): ww counts in a plane flow too."
        )
    twice_k = trace(values)
    return deviator(values) / np.where(twice_k > 0, twice_k, np.nan)[..., None, None]


def realisable(b: Array) -> NDArray[np.bool_]:
    """Whether an anisotropy is finite, and has no negative normal stress in any direction."""
    stress = np.asarray(b) + (1 / 3 + ROUNDING) * np.eye(3)
    xx, xy, xz, yy, yz, zz = np.moveaxis(stress[..., *np.triu_indices(3)], -1, 0)
    # It is positive definite if its three pivots are positive. Eigenvalues take ten times as long.
    with np.errstate(all="ignore"):
        second = yy - xy**2 / xx
        third = zz - xz**2 / xx - (yz - xy * xz / xx) ** 2 / second
    return np.asarray(np.isfinite(b).all(axis=(-2, -1)) & (xx > 0) & (second > 0) & (third > 0))


def contract(a: Array, b: Array) -> Array:
    """a : b in each cell."""
    return np.asarray(np.einsum("...ij,...ij", a, b))


def magnitude(rate: Array) -> Array:
    """sqrt(2 A:A), which is dU/dy for both the strain and the rotation of a simple shear."""
    return np.asarray(np.sqrt(2 * contract(rate, rate)))


def trace(tensors: Array) -> Array:
    return np.asarray(np.einsum("...ii", tensors))


def deviator(tensors: Array) -> Array:
    result = np.array(tensors, dtype=float)
    np.einsum("...ii->...i", result)[...] -= trace(tensors)[..., None] / 3
    return result
