"""Every monomial up to a degree, as a library that is never built.

A monomial is a sorted list of `degree` factors drawn from (1, x0, x1, ...). Cut in the middle, it
is a left half times a right half. With L and R the tables of such halves, the products of all
monomials with a vector v are entries of L diag(v) R'.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.laws.beam import RESOLUTION, Floats, Indices

# A screening takes time in proportion to monomials times rows: tens of seconds at 100,000 rows.
MAX_MONOMIALS = 5_000_000
# Beyond this, float64 cannot tell neighbouring powers of a column apart.
MAX_DEGREE = 30
# Odds against a term that fits only noise, beyond those of the extended BIC.
CAUTION = 10
# The fewest rows on which a term's overlap with the chosen ones is estimated, to some 10%.
PROBE_ROWS = 256
# Leading terms whose estimated length is checked on all rows; bad estimates rise to the top.
AUDITED = 8
# Single precision screens twice as fast. It serves unless a term outside the basis has less than
# this share of its square outside its span, or a squared length is below this.
SINGLE_NOVELTY, SINGLE_SQUARE = 1e-5, 1e-20
# Below this many monomials times rows, it saves too little to be worth its digits.
SINGLE_ENTRIES = 1_000_000
# Entries of the half tables held at once (2 MB, to stay in cache), and the fewest rows in them.
CHUNK_ENTRIES, CHUNK_ROWS = 250_000, 256
# Left halves in one matrix product: enough for BLAS, few enough to skip most repeated monomials.
TILE = 16


def count_monomials(features: int, degree: int) -> int:
    """The size of the library, with the constant. Refuses one past the limits."""
    if degree > MAX_DEGREE:
        raise PhysfeatError(f"degree={degree} is past the limit of {MAX_DEGREE}. Lower the degree.")
    size = comb(features + degree, degree)
    if size > MAX_MONOMIALS:
        raise PhysfeatError(
            f"{features:,} columns at degree={degree} make {size:,} monomials, past the limit of "
            f"{MAX_MONOMIALS:,}. Lower the degree or pass fewer columns."
        )
    return size


def evaluate(x: Floats, powers: Indices) -> Floats:
    """The monomials with the given rows of powers, of shape (rows of x, rows of powers)."""
    values = np.ones((len(powers), len(x)))
    for row, power in zip(values, powers, strict=True):
        for feature in np.repeat(np.arange(len(power)), power):
            row *= x[:, feature]
    return values.T


class Monomials:
    """The monomials in the columns of `x`, each row times its `weight`. Term 0 is the constant.

    The columns should be scaled to about 1, so that their powers stay within float64.
    """

    def __init__(self, x: Floats, degree: int, weight: Floats) -> None:
        rows, features = x.shape
        self.size = count_monomials(features, degree)
        self._factors = np.ones((features + 1, rows))
        self._factors[1:] = x.T
        self._weight = weight

        # Left halves are ordered by their last factor and right halves by their first, so the
        # right halves that may follow a left one are a tail of their table.
        self._left = features - _halves(features, degree // 2)[::-1, ::-1]
        self._right = _halves(features, degree - degree // 2)
        self._tails = np.searchsorted(self._right[:, 0], self._left.max(axis=1, initial=0))
        self._offsets = np.concatenate([[0], np.cumsum(len(self._right) - self._tails)])

        # Name the degree, then the monomial among those of that degree, then its coefficient.
        alike = [max(comb(features + d - 1, d), 1) if d else 1 for d in range(degree + 1)]
        self._costs = np.log(np.array(alike) * degree * np.sqrt(rows) * CAUTION)

    def powers(self, indices: Indices) -> Indices:
        """The terms' exponents, one row each."""
        powers = np.zeros((len(indices), len(self._factors)), dtype=np.intp)
        np.add.at(powers, (np.arange(len(indices))[:, None], self._factor_lists(indices)), 1)
        return powers[:, 1:]

    def columns(self, indices: Indices) -> Floats:
        values = evaluate(self._factors[1:].T, self.powers(indices))
        values *= self._weight[:, None]
        return values

    def costs(self, indices: Indices) -> Floats:
        costs: Floats = self._costs[np.count_nonzero(self._factor_lists(indices), axis=1)]
        return costs

    def screen(self, residual: Floats, basis: Floats) -> Floats:
        squares, novel = self._probe(basis)
        crowded = np.count_nonzero(novel < SINGLE_NOVELTY) > basis.shape[1]
        small = self.size * len(residual) < SINGLE_ENTRIES
        kind = np.float64 if small or crowded or squares.min() < SINGLE_SQUARE else np.float32
        vector = residual * self._weight
        size = np.abs(vector).max() or 1
        tables = self._tables(self._factors.astype(kind, copy=False))
        products = size * self._sums(tables, (vector / size).astype(kind))
        gains = products**2 / novel
        # The probe can miss the rows that carry a heavy-tailed term, which then ranks too high.
        leaders = np.argpartition(_ratio(gains, squares), -min(AUDITED, self.size))[-AUDITED:]
        true = np.square(self.columns(leaders)).sum(axis=0)
        trusted = squares.all() and np.allclose(squares[leaders], true, rtol=0.5, atol=0)
        return _ratio(gains, squares if trusted else self._squares)

    def _factor_lists(self, indices: Indices) -> Indices:
        left = np.searchsorted(self._offsets, indices, side="right") - 1
        right = self._tails[left] + indices - self._offsets[left]
        return np.hstack([self._left[left], self._right[right]])

    @cached_property
    def _squares(self) -> Floats:
        return self._sums(self._tables(self._factors**2), self._weight**2)

    def _probe(self, basis: Floats) -> tuple[Floats, Floats]:
        """Each term's squared length and the share of it outside the basis, from sampled rows."""
        # Sampling by leverage keeps the rows that tell the basis vectors apart.
        leverage = np.einsum("ij,ij->i", basis, basis) / max(basis.shape[1], 1)
        count = PROBE_ROWS + 4 * basis.shape[1]
        chance = np.minimum(count * (leverage + 1 / len(basis)) / 2, 1)
        probe = np.flatnonzero(np.diff(np.floor(np.cumsum(chance)), prepend=0))
        stretch = 1 / np.sqrt(chance[probe])
        factors, weight = self._factors.take(probe, axis=1), self._weight[probe] * stretch
        squares = self._sums(self._tables(factors**2), weight**2)
        tables, inside = list(self._tables(factors)), np.zeros(self.size)
        for direction in np.linalg.qr(basis[probe] * stretch[:, None]).Q.T:
            inside += self._sums(tables, direction * weight) ** 2
        return squares, np.maximum(1 - _ratio(inside, squares), RESOLUTION)

    def _sums(self, tables: Iterable[tuple[slice, Floats, Floats]], vector: Floats) -> Floats:
        """The product of every monomial with `vector`."""
        tiles = [slice(at, at + TILE) for at in range(0, len(self._left), TILE)]
        starts = self._tails[::TILE]
        totals = [
            np.zeros((len(self._tails[tile]), len(self._right) - start))
            for tile, start in zip(tiles, starts, strict=True)
        ]
        for rows, left, right in tables:
            left = left * vector[rows]
            for tile, start, total in zip(tiles, starts, totals, strict=True):
                total += left[tile] @ right[start:].T
        return np.concatenate(
            [
                total[np.arange(start, len(self._right)) >= self._tails[tile, None]]
                for tile, start, total in zip(tiles, starts, totals, strict=True)
            ]
        )

    def _tables(self, factors: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """A few rows at a time, with the values of the left and right halves on them."""
        step = max(CHUNK_ROWS, CHUNK_ENTRIES // (len(self._left) + len(self._right)))
        for at in range(0, factors.shape[1], step):
            rows = slice(at, at + step)
            left = _table(factors[::-1, rows], self._left.shape[1])[::-1]
            yield rows, left, _table(factors[:, rows], self._right.shape[1])


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def _halves(features: int, degree: int) -> Indices:
    """The sorted lists of `degree` factors, in lexicographic order."""
    lists = list(combinations_with_replacement(range(features + 1), degree))
    return np.array(lists, dtype=np.intp).reshape(len(lists), degree)


def _table(factors: Floats, degree: int) -> Floats:
    """The values of `_halves`, one row each."""
    count, rows = factors.shape
    table = factors if degree else np.ones((1, rows), factors.dtype)
    for lower in range(1, degree):
        longer, at = np.empty((comb(count + lower, lower + 1), rows), factors.dtype), 0
        for first, factor in enumerate(factors):
            tail = table[-comb(count - first + lower - 1, lower) :]
            np.multiply(tail, factor, out=longer[at : at + len(tail)])
            at += len(tail)
        table = longer
    return table
