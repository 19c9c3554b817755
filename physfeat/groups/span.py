"""Every product of powers of some groups, as integer vectors of exponents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import gcd, lcm

import numpy as np
from numpy.typing import NDArray

# A direction: exponents up to a common factor, in coprime integers with the first one positive.
Ray = tuple[int, ...]

# Twelve quantities give under a thousand; past this, the first ones found stand for all.
MOST_SPARSE = 1000


def ray(exponents: Iterable[Fraction | int]) -> Ray:
    """The direction of a vector of exponents."""
    exact = list(exponents)
    multiple = lcm(*(e.denominator for e in exact))
    return _coprime([e.numerator * (multiple // e.denominator) for e in exact])


def rays(vectors: NDArray[np.int64]) -> NDArray[np.int64]:
    """`ray` of many vectors of whole numbers at once, along the last axis."""
    first = np.take_along_axis(vectors, (vectors != 0).argmax(-1, keepdims=True), -1)
    common = np.gcd.reduce(vectors, axis=-1, keepdims=True).clip(1)
    directions: NDArray[np.int64] = vectors // common * np.sign(first)
    return directions


def _coprime(vector: Sequence[int]) -> Ray:
    common = gcd(*vector) or 1
    common = common if next(filter(None, vector), 1) > 0 else -common
    return tuple(vector) if common == 1 else tuple(e // common for e in vector)


def _without(vector: Ray, row: Ray, column: int) -> Ray:
    """The combination of `vector` and `row` that is zero in `column`."""
    a, b = row[column], vector[column]
    return _coprime([a * v - b * r for v, r in zip(vector, row, strict=True)]) if b else vector


@dataclass(frozen=True)
class Span:
    """A space of exponent vectors. Its rows, in reduced echelon form, forget how it was given."""

    rows: tuple[tuple[int, Ray], ...] = ()  # each with its pivot

    def plus(self, vectors: Iterable[Ray]) -> "Span":
        """The span with these directions as well."""
        span = self
        for vector in vectors:
            if any(rest := span._rest(vector)):
                pivot = next(i for i, e in enumerate(rest) if e)
                rows = [(p, _without(row, rest, pivot)) for p, row in span.rows]
                span = Span(tuple(sorted([*rows, (pivot, rest)])))
        return span

    def _rest(self, vector: Ray) -> Ray:
        for pivot, row in self.rows:
            vector = _without(vector, row, pivot)
        return vector

    def __contains__(self, vector: Ray) -> bool:
        return not any(self._rest(vector))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def sparse(self) -> list[Ray]:
        """The directions from which no quantity can be left out. They include a basis."""
        rows = [row for _, row in self.rows]
        return sorted({*rows, *islice(_eliminations(rows, 0), MOST_SPARSE)})


def _eliminations(rows: list[Ray], start: int) -> Iterator[Ray]:
    """What is left of echelon rows after each way to cancel all but one, from column `start` on."""
    if len(rows) <= 1:
        yield from rows
        return
    for column in range(start, len(rows[0])):
        holders = [row for row in rows if row[column]]
        if holders:
            rest = [_without(row, holders[0], column) for row in rows if row is not holders[0]]
            if len(Span().plus(row[column + 1 :] for row in rest)) < len(rest) - 1:
                return  # the later columns cannot cancel enough
            yield from _eliminations(rest, column + 1)
