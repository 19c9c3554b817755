"""One flow as rows of a weighted least-squares problem, in which no few cells can dominate."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.laws.selector import Subset
from physfeat.rans.cells import Cells, blocks
from physfeat.rans.closure import Closure, Term, groups_of
from physfeat.rans.flow import GOOD_SHARE, Flow
from physfeat.rans.tensors import Array, anisotropy, contract, magnitude, realisable

# A misfit this many times that of any good cell is a fault in the data.
WILD = 5
# omega follows the velocity gradient, which in reference flows stays below it. No flow has this
# ratio, and the limited time scale would make such a cell look ordinary.
STEEPEST = 100
# A misfit this far below the target is rounding.
ROUNDING = 1e-9
# A term this far below SST's own stress or production is rounding, as Q is in parallel shear.
NEGLIGIBLE = 1e-12
# Cells of one flow on which the whole library is searched. More seldom change the shortlist.
SAMPLE_CELLS = 30_000
# Entries of the library that exist at once (16 MB).
BLOCK_ENTRIES = 2_000_000

_UPPER = np.triu_indices(3)
# An entry off the diagonal stands for two, so that a sum of squares is the same in any frame.
_MULTIPLICITY = np.where(_UPPER[0] == _UPPER[1], 1, np.sqrt(2))


class Rows:
    """The target is the missing stress or production, and a cell weighs as its volume.

    A cell that is larger than all the good ones weighs as the largest of them. Only a few numbers
    are held for each cell; terms are computed in blocks when they are needed.
    """

    def __init__(self, flow: Flow, terms: list[Term]) -> None:
        self.flow, self._terms = flow, terms
        self._production = terms[0].part == "R"
        name = "residual" if self._production else "stress"
        if getattr(flow, name) is None:
            raise PhysfeatError(f"{flow!r} has no {name}. Give it as Flow(..., {name}=...).")
        self._reference: Array = getattr(flow, name)
        surveys = zip(*map(self._survey, blocks(len(flow))), strict=True)
        sound, possible, steep, size, scale, spin = map(np.concatenate, surveys)
        self._faults = {
            "a field is missing or not positive, or a term undefined": int((~sound).sum()),
            "the reference is missing or unrealisable": int((sound & ~possible).sum()),
            f"the gradient is over {STEEPEST} times omega": int((sound & possible & steep).sum()),
        }
        self._usable = np.flatnonzero(sound & possible & ~steep)
        self._size = size[self._usable]  # of the target
        if not self._size.any():
            raise PhysfeatError(f"{flow!r} leaves nothing to fit. Cells left out: {self._faults}.")
        self._floor = ROUNDING * _good(self._size)
        # Rotation is the one unbounded input of the terms, which hold its square and higher powers.
        self._damping = _damping(scale[self._usable]) * _damping(spin[self._usable]) ** 4
        self._kept = np.ones(len(self._usable), dtype=bool)

    @cached_property
    def compressed(self) -> Array:
        """The triangular factor of [terms, target]. The target has length 1 in every flow."""
        usable = self._usable[self._kept]
        weights = np.sqrt(self.flow.volume[usable]) * self._damping[self._kept]
        width = len(self._terms) + 1
        factor, own = np.zeros((0, width)), 0.0
        for block in blocks(len(usable), max(BLOCK_ENTRIES // (width * len(_MULTIPLICITY)), width)):
            cells = self.flow.cells[usable[block]]
            table = self._table(self._terms, cells, usable[block])
            table = table[:, table.any(axis=(0, 2))]  # a plane flow has idle components
            table *= weights[block]
            rows = np.hstack([factor.T, table.reshape(width, -1)]).T
            factor = np.asarray(np.linalg.qr(rows, mode="r")) if len(rows) else factor
            own += float(np.sum((weights[block] * self._scale(cells)) ** 2))
        lengths = np.linalg.norm(factor, axis=0)
        factor[:, np.flatnonzero(lengths[:-1] < NEGLIGIBLE * np.sqrt(own))] = 0
        return np.asarray(factor / lengths[-1])

    @property
    def left_out(self) -> dict[str, int]:
        reasons = self._faults | {"far from any fit": int((~self._kept).sum())}
        return {reason: count for reason, count in reasons.items() if count}

    def error(self, subset: Subset) -> float:
        fitted = self.compressed[:, list(subset.indices)] @ subset.coefficients
        return float(np.linalg.norm(fitted - self.compressed[:, -1]))

    def sample(self) -> "Rows":
        """The rows of at most `SAMPLE_CELLS` cells; `self` if there are no more than that.

        They are evenly spaced in the order of their share of the target, which is the same in any
        frame, units or order of cells.
        """
        if len(self._usable) <= SAMPLE_CELLS:
            return self
        order = np.argsort(self.flow.volume[self._usable] * (self._size * self._damping) ** 2)
        at = np.sort(order[np.linspace(0, len(order) - 1, SAMPLE_CELLS).astype(np.intp)])
        per_cell = ("_usable", "_size", "_damping", "_kept")
        return self._with(**{name: getattr(self, name)[at] for name in per_cell})

    def narrowed(self, terms: list[Term]) -> "Rows":
        """The same cells, with some of the terms."""
        return self._with(_terms=terms)

    def ordinary(self) -> "Rows":
        """The rows of the cells in which nothing is extreme, as a start that bad cells miss."""
        cells = self.flow.cells[self._usable]
        table = np.array(
            [self._scale(cells), self._size, *map(cells.group, groups_of(self._terms))]
        )
        low, high = np.quantile(table, [1 - GOOD_SHARE, GOOD_SHARE], axis=1, keepdims=True)
        return self._keeping(((table >= low) & (table <= high)).all(axis=0))

    @np.errstate(over="ignore")  # an infinite misfit is wild
    def trimmed(self, closure: Closure) -> tuple["Rows", float]:
        """The rows of the cells that a closure does not miss wildly; `self` if unchanged.

        Also the log of its mean squared misfit over all usable cells, with the wild ones capped.
        """
        coefficients, misfit = [*closure.terms.values(), -1], self._damping.copy()
        for block in blocks(len(misfit)):
            at = self._usable[block]
            table = self._table(list(closure.terms), self.flow.cells[at], at)
            misfit[block] *= np.linalg.norm(np.tensordot(coefficients, table, 1), axis=0)
        wild = WILD * max(_good(misfit), self._floor)
        squares = np.clip(misfit, self._floor, wild) ** 2
        error = np.log(np.average(squares, weights=self.flow.volume[self._usable]))
        return self._keeping(misfit <= wild), float(error)

    def _keeping(self, kept: NDArray[np.bool_]) -> "Rows":
        if (kept == self._kept).all() or not self._size[kept].any():
            return self
        return self._with(_kept=kept)

    def _with(self, **changes: Any) -> "Rows":
        other = copy(self)
        vars(other).pop("compressed", None)
        vars(other).update(changes)
        return other

    @np.errstate(all="ignore")
    def _survey(self, at: slice) -> tuple[NDArray[Any], ...]:
        """Three masks, then the size of each cell's target, its scale and its rotation."""
        cells, sound = self.flow.cells[at], self.flow.sound[at]
        groups = {name: cells.group(name) for name in groups_of(self._terms)}
        for term in {term.powers: term for term in self._terms}.values():
            sound = sound & np.isfinite(term.values(groups))
        size = np.linalg.norm(self._target(cells, at), axis=0)
        possible = np.isfinite(size)
        if not self._production:
            possible &= realisable(anisotropy(self._reference[at]))
        spin = 1 + contract(cells.rotation, cells.rotation) * cells.tau**2
        steep = np.maximum(cells.strain_rate, magnitude(cells.rotation)) > STEEPEST * cells.omega
        return sound, possible, steep, size, self._scale(cells), spin

    def _scale(self, cells: Cells) -> Array:
        return cells.production if self._production else cells.k

    def _target(self, cells: Cells, at: slice | NDArray[np.intp]) -> Array:
        if self._production:
            return self._reference[None, at]
        return _stress(cells, anisotropy(self._reference[at]) - Closure().anisotropy(cells))

    def _table(self, terms: list[Term], cells: Cells, at: NDArray[np.intp]) -> Array:
        """The terms and then the target, each of shape (components, cells)."""
        groups = {name: cells.group(name) for name in groups_of(terms)}
        parts = {
            part: cells.production if part == "R" else _stress(cells, cells.tensor(part))
            for part in {term.part for term in terms}
        }
        target = self._target(cells, at)
        table = np.empty((len(terms) + 1, *target.shape))
        for term, column in zip(terms, table, strict=False):
            np.multiply(term.values(groups), parts[term.part], out=column)
        table[-1] = target
        return table


def _stress(cells: Cells, b: Array) -> Array:
    return np.asarray(np.multiply(b[:, *_UPPER].T, 2 * cells.k * _MULTIPLICITY[:, None], order="C"))


def _damping(sizes: Array) -> Array:
    """Weights that bring every size down to that of a good cell."""
    usual = _good(sizes)
    return np.asarray(np.divide(usual, sizes, out=np.ones_like(sizes), where=sizes > usual))


def _good(sizes: Array) -> float:
    """The largest size among the good cells. Cells of size zero, as in a free stream, are idle."""
    return float(np.quantile(sizes[sizes > 0], GOOD_SHARE)) if sizes.any() else 0.0
