"""Strain, rotation, Pope's invariants and tensor basis, and the anisotropy of Reynolds stress.

Every array holds one tensor for each cell, in its last two axes. Pope, J. Fluid Mech. 72 (1975).
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError

Array = NDArray[np.float64]
Convention = Literal["dUi/dxj", "dUj/dxi"]

# An eigenvalue this far below its bound is rounding, not an impossible stress.
ROUNDING = 1e-12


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
    s2, w2 = strain @ strain, rotation @ rotation
    products = (s2, w2, s2 @ strain, w2 @ strain, w2 @ s2)
    return {f"I{n}": trace(product) for n, product in enumerate(products, 1)}


def tensor_basis(strain: Array, rotation: Array) -> dict[str, Array]:
    """Pope's symmetric, traceless T1 to T10. The first three span a plane flow's anisotropy."""
    s, w = strain, rotation
    s2, w2 = s @ s, w @ w
    halves = [s / 2, s @ w, s2 / 2, w2 / 2, w @ s2, w2 @ s]
    halves += [w @ s @ w2, s @ w @ s2, w2 @ s2, w @ s2 @ w2]
    return {f"T{n}": deviator(half + half.mT) for n, half in enumerate(halves, 1)}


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
    finite = np.asarray(np.isfinite(b).all(axis=(-2, -1)))
    lowest = np.linalg.eigvalsh(np.where(finite[..., None, None], b, 0))[..., 0]
    return np.asarray(finite & (lowest >= -1 / 3 - ROUNDING))


def trace(tensors: Array) -> Array:
    return np.asarray(np.einsum("...ii", tensors))


def deviator(tensors: Array) -> Array:
    return tensors - trace(tensors)[..., None, None] * np.eye(3) / 3
