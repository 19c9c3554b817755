"""Best-subset least squares: the one sparse selector behind every law.

A beam grows subsets a term at a time, swaps terms while that helps, and prunes back to the smaller
sizes. A library too large to hold is searched through a pool of its columns, which screening
against the residual refills until the best subset stops improving.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from physfeat.errors import PhysfeatError
from physfeat.laws.beam import Beam, Floats, Indices, Subset, Terms, factor, unit_columns

__all__ = ["DenseLibrary", "Library", "Subset", "select"]

# Libraries of up to this many entries (32 MB) are searched whole.
WHOLE_ENTRIES = 4_000_000
# Terms that one screening adds to the pool. More would slow the QR and seldom hold a true term.
RECRUITS = 24


class Library(Protocol):
    """Candidate terms, numbered from 0, which need not all exist as columns at once."""

    @property
    def size(self) -> int:
        """The number of terms."""

    def columns(self, indices: Indices) -> Floats:
        """The terms' values, of shape (rows, len(indices))."""

    def costs(self, indices: Indices) -> Floats:
        """The terms' description lengths, in nats."""

    def screen(self, residual: Floats, basis: Floats) -> Floats:
        """For every term, about how far adding it lowers the residual sum of squares.

        `basis` has orthonormal columns that span the terms so far; `residual` is orthogonal to it.
        """


class DenseLibrary:
    """Explicit columns, with a cost in nats for each or for all. The default is log(size)."""

    def __init__(self, matrix: ArrayLike, costs: ArrayLike | None = None) -> None:
        self._matrix = np.asarray(matrix, dtype=float)
        self.size: int = self._matrix.shape[1]
        costs = np.log(max(self.size, 1)) if costs is None else costs
        self._costs = np.broadcast_to(np.asarray(costs, dtype=float), self.size)

    def columns(self, indices: Indices) -> Floats:
        return self._matrix[:, indices]

    def costs(self, indices: Indices) -> Floats:
        return self._costs[indices]

    def screen(self, residual: Floats, basis: Floats) -> Floats:
        columns, _ = unit_columns(self._matrix)
        novelty = 1 - np.square(basis.T @ columns).sum(axis=0)
        gains: Floats = np.square(residual @ columns) / np.maximum(novelty, 1e-14)
        return gains


def select(
    library: Library,
    target: ArrayLike,
    *,
    max_terms: int,
    forced: Sequence[int] = (),
    start: Sequence[int] = (),
    width: int = 8,
    pairs: int = 0,
    evidence: float | None = None,
    patience: int | None = None,
) -> list[Subset]:
    """The best subset found of each size, smallest first, starting with `forced` alone.

    Subsets are ranked by `Subset.score`, evidence / 2 * log(rss) plus the terms' costs. The front
    ends at `max_terms`, at an exact fit, or where no independent column is left. Columns that are
    zero or not finite are never chosen. To weight rows, scale the columns and the target.

    Args:
        max_terms: The largest size, counting the forced terms.
        forced: Independent terms that every subset holds, such as the constant.
        start: Terms worth trying first in a large library, such as those of an earlier fit.
        width: Subsets kept at each size.
        pairs: Two terms often fit well only together. This many are tried beside every other.
        evidence: The number of independent observations. The default is the number of rows.
        patience: Stop this many sizes past the best score. The default is to go on to `max_terms`.
    """
    values = np.asarray(target, dtype=float)
    if not np.isfinite(values).all():
        raise PhysfeatError("The target has values that are not finite. Leave those rows out.")
    fixed = np.asarray(forced, dtype=np.intp)

    def search(pool: Indices, known: list[Terms]) -> list[Subset]:
        terms = np.concatenate([fixed, np.setdiff1d(pool, fixed)])
        beam = Beam(
            terms,
            library.columns(terms),
            library.costs(terms),
            values,
            forced=len(fixed),
            evidence=evidence or len(values),
            width=width,
            pairs=pairs,
        )
        return beam.front(max_terms, patience, known)

    if library.size * len(values) <= WHOLE_ENTRIES:
        return search(np.arange(library.size), [])

    front = search(np.asarray(start, dtype=np.intp), [tuple({*forced, *start})])
    while True:
        best = min(front, key=lambda subset: subset.score)
        if best.exact:
            return front
        known = [subset.indices for subset in front]
        kept = np.array([term for terms in known for term in terms], dtype=np.intp)
        recruits = _recruits(library, values, front[-1] if patience is None else best, kept)
        previous, front = front, search(np.concatenate([kept, recruits]), known)
        if _progress(front, patience) >= _progress(previous, patience):
            return front


def _progress(front: list[Subset], patience: int | None) -> tuple[float, ...]:
    """Lower is better: the best score, then the length of the front if all of it is wanted."""
    best = min(subset.score for subset in front)
    return (round(best, 2), -len(front) if patience is None else 0)


def _recruits(library: Library, target: Floats, subset: Subset, kept: Indices) -> Indices:
    """The terms outside the pool that promise most beside `subset`."""
    columns, _ = unit_columns(library.columns(np.array(subset.indices, dtype=np.intp)))
    basis, _ = factor(columns)
    residual = unit_columns(target[:, None])[0][:, 0]
    for _ in range(2):  # the second pass removes the rounding of the first
        residual = residual - basis @ (residual @ basis)
    gains = library.screen(residual, basis)
    gains[kept] = 0
    count = min(RECRUITS, library.size)
    return np.argpartition(-gains, count - 1)[:count]
