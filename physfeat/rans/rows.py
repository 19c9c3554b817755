"""One flow as rows of a weighted least-squares problem, in which no few cells can dominate."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.laws.selector import Subset
from physfeat.rans.cells import contract
from physfeat.rans.closure import Closure, Term, groups_of
from physfeat.rans.flow import Flow
from physfeat.rans.tensors import Array, anisotropy, realisable

# The share of cells taken to be good. A cell larger than all of them weighs as the largest.
GOOD_SHARE = 0.95
# A misfit this many times that of any good cell is a fault in the data.
WILD = 5
# A misfit this far below the target is rounding.
ROUNDING = 1e-9
# Entries of the library that exist at once (16 MB).
BLOCK_ENTRIES = 2_000_000

_UPPER = np.triu_indices(3)
# An entry off the diagonal stands for two, so that a sum of squares is the same in any frame.
_MULTIPLICITY = np.where(_UPPER[0] == _UPPER[1], 1, np.sqrt(2))


class Rows:
    """The target is the missing stress or production, and a cell weighs as its volume.

    `compressed` is the triangular factor of [terms, target], scaled to a target of length 1, so
    that each flow counts equally.
    """

    def __init__(self, flow: Flow, terms: list[Term]) -> None:
        self.flow, self._terms = flow, terms
        cells, sound = flow.cells, flow.sound
        with np.errstate(all="ignore"):
            if terms[0].part == "R":
                self._target = _given(flow, "residual", flow.residual)[:, None]
                self._parts = {"R": cells.production[:, None]}
                possible = np.isfinite(self._target[:, 0])
            else:
                b = anisotropy(_given(flow, "stress", flow.stress))
                self._target = self._stress(b - flow.anisotropy())
                self._parts = {p: self._stress(cells.basis[p]) for p in {t.part for t in terms}}
                possible = realisable(b)
            self._groups = {name: cells.group(name) for name in groups_of(terms)}
        for term in terms:
            sound = sound & np.isfinite(term.values(self._groups))
        self._usable = np.flatnonzero(sound & possible)
        self._faults = {
            "a field is missing or not positive, or a term undefined": int((~sound).sum()),
            "the reference is missing or unrealisable": int((sound & ~possible).sum()),
        }
        if not self._target[self._usable].any():
            raise PhysfeatError(f"{flow!r} leaves nothing to fit. Cells left out: {self._faults}.")
        self._scale = cells.production if "R" in self._parts else cells.k
        self._floor = ROUNDING * _good(np.linalg.norm(self._target[self._usable], axis=1))
        self._damping = self._dampen()
        self._kept = np.ones(len(self._usable), dtype=bool)
        self.compressed = self._compress()

    @property
    def left_out(self) -> dict[str, int]:
        reasons = self._faults | {"far from any fit": int((~self._kept).sum())}
        return {reason: count for reason, count in reasons.items() if count}

    def error(self, subset: Subset) -> float:
        fitted = self.compressed[:, list(subset.indices)] @ subset.coefficients
        return float(np.linalg.norm(fitted - self.compressed[:, -1]))

    def ordinary(self) -> "Rows":
        """The rows of the cells in which nothing is extreme, as a start that bad cells miss."""
        sizes = [self._scale, np.linalg.norm(self._target, axis=1), *self._groups.values()]
        table = np.array(sizes)[:, self._usable]
        low, high = np.quantile(table, [1 - GOOD_SHARE, GOOD_SHARE], axis=1, keepdims=True)
        return self._keeping(((table >= low) & (table <= high)).all(axis=0))

    def trimmed(self, closure: Closure) -> "Rows":
        """The rows of the cells that a closure does not miss wildly; `self` if unchanged."""
        misfit, usual = self._misfit(closure)
        return self._keeping(misfit <= WILD * usual)

    def robust_error(self, closure: Closure) -> float:
        """The log of a closure's mean squared misfit over all usable cells, wild ones capped."""
        misfit, usual = self._misfit(closure)
        squares = np.clip(misfit, self._floor, WILD * usual) ** 2
        return float(np.log(np.average(squares, weights=self.flow.volume[self._usable])))

    def _keeping(self, kept: NDArray[np.bool_]) -> "Rows":
        if (kept == self._kept).all() or not self._target[self._usable[kept]].any():
            return self
        other = copy(self)
        other._kept = kept
        other.compressed = other._compress()
        return other

    def _misfit(self, closure: Closure) -> tuple[Array, float]:
        """In each usable cell, and the largest among the good ones."""
        fitted = self._columns(list(closure.terms), self._usable) @ list(closure.terms.values())
        target = self._target[self._usable]
        misfit = np.linalg.norm(fitted - target, axis=1) * self._damping
        return misfit, max(_good(misfit), self._floor)

    def _stress(self, b: Array) -> Array:
        return np.asarray(2 * self.flow.cells.k[:, None] * b[:, *_UPPER] * _MULTIPLICITY)

    def _dampen(self) -> Array:
        """Weights below 1 for cells whose scale or rotation is out of proportion."""
        cells, at = self.flow.cells, self._usable
        # Rotation is the one unbounded input of the terms, which hold its square and higher powers.
        spin = 1 + contract(cells.rotation[at], cells.rotation[at]) * cells.tau[at] ** 2
        damping = np.ones(len(at))
        for size, power in ((self._scale[at], 1), (spin, 4)):
            large = size > (usual := _good(size))
            damping[large] *= (usual / size[large]) ** power
        return damping

    def _columns(self, terms: list[Term], at: NDArray[np.intp]) -> Array:
        """Of shape (cells, components, terms)."""
        groups = {name: values[at, None] for name, values in self._groups.items()}
        parts = {name: values[at] for name, values in self._parts.items()}
        return np.stack([term.values(groups) * parts[term.part] for term in terms], axis=-1)

    def _compress(self) -> Array:
        cells = self._usable[self._kept]
        weights = np.sqrt(self.flow.volume[cells]) * self._damping[self._kept]
        width = len(self._terms) + 1
        step = max(BLOCK_ENTRIES // (width * self._target.shape[1]), width)
        factor = np.zeros((0, width))
        for start in range(0, len(cells), step):
            at = cells[start : start + step]
            block = np.dstack([self._columns(self._terms, at), self._target[at]])
            block = (block * weights[start : start + step, None, None]).reshape(-1, width)
            block = block[block.any(axis=1)]  # a plane flow has idle components
            factor = np.asarray(np.linalg.qr(np.vstack([factor, block]), mode="r"))
        return np.asarray(factor / np.linalg.norm(factor[:, -1]))


def _good(sizes: Array) -> float:
    """The largest size among the good cells. Cells of size zero, as in a free stream, are idle."""
    return float(np.quantile(sizes[sizes > 0], GOOD_SHARE)) if sizes.any() else 0.0


def _given(flow: Flow, name: str, values: Array | None) -> Array:
    if values is None:
        raise PhysfeatError(f"{flow!r} has no {name}. Give it as Flow(..., {name}=...).")
    return values
