"""Linear algebra on exponents, in exact rationals."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

Vector = tuple[Fraction, ...]


def echelon(rows: Iterable[Sequence[Fraction]]) -> tuple[list[Vector], list[int]]:
    """The reduced row echelon form without its zero rows, and the pivot of each row."""
    done: list[Vector] = []
    pivots: list[int] = []
    for given in rows:
        row = _eliminate(given, done, pivots)
        pivot = next((i for i, entry in enumerate(row) if entry), None)
        if pivot is not None:
            row = tuple(entry / row[pivot] if entry else entry for entry in row)
            done = [*(_eliminate(other, [row], [pivot]) for other in done), row]
            pivots.append(pivot)
    order = sorted(range(len(pivots)), key=pivots.__getitem__)
    return [done[i] for i in order], sorted(pivots)


def _eliminate(vector: Sequence[Fraction], rows: Sequence[Vector], pivots: Sequence[int]) -> Vector:
    """`vector`, less the multiples of echelon `rows` that make it zero at their pivots."""
    for row, pivot in zip(rows, pivots, strict=True):
        if factor := vector[pivot]:
            vector = [a - factor * b if b else a for a, b in zip(vector, row, strict=True)]
    return tuple(vector)


def null_space(rows: Iterable[Sequence[Fraction]], width: int) -> list[Vector]:
    """A basis of the vectors that every row maps to zero."""
    reduced, pivots = echelon(rows)
    basis = []
    for free in sorted(set(range(width)) - set(pivots)):
        entries = {p: -row[free] for p, row in zip(pivots, reduced, strict=True)}
        basis.append(tuple(entries.get(i, Fraction(i == free)) for i in range(width)))
    return basis


def solve(rows: Sequence[Vector], right: Sequence[Fraction], width: int) -> Vector | None:
    """One `x` with `rows @ x == right`, using the earliest columns; None if there is none."""
    reduced, pivots = echelon((*row, b) for row, b in zip(rows, right, strict=True))
    if width in pivots:
        return None
    entries = {p: row[-1] for p, row in zip(pivots, reduced, strict=True)}
    return tuple(entries.get(i, Fraction(0)) for i in range(width))
