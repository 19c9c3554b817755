"""What units alone say: which products are dimensionless, and which can scale a target."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.groups.exact import Vector, echelon, null_space, solve
from physfeat.groups.group import Group, as_fraction
from physfeat.groups.span import ray

Dimension = dict[str, Fraction]

# Past this many sets of repeating variables, a fixed sample of them stands for all.
MOST_BASES = 3000


def dimension(unit: pint.Unit) -> Dimension:
    """The exponents of mass, length, time and so on in a unit."""
    powers = unit.dimensionality.items()
    return {base.strip("[]"): as_fraction(base, float(power)) for base, power in powers}  # type: ignore[arg-type]


def dimension_of(group: Group, units: Mapping[str, pint.Unit]) -> Dimension:
    """The dimension of a group; empty if it is dimensionless."""
    if unknown := [name for name in group.columns if name not in units]:
        raise PhysfeatError(
            f"{group} uses {unknown[0]!r}, which is not a column with a unit. "
            f"Choose from: {', '.join(units)}."
        )
    total: Dimension = {}
    for name, exponent in group.exponents.items():
        first, *others = (dimension(units[column]) for column in group.sums.get(name, [name]))
        if any(other != first for other in others):
            raise UnitError(f"{name!r} adds quantities of different dimensions. Check their units.")
        for base, power in first.items():
            total[base] = total.get(base, Fraction(0)) + exponent * power
    return {base: power for base, power in total.items() if power}


def describe(powers: Dimension) -> str:
    """A dimension in words, such as `length time^-1`."""
    words = (base if p == 1 else f"{base}^{p}" for base, p in sorted(powers.items()))
    return " ".join(words) or "dimensionless"


@dataclass(frozen=True)
class Dimensions:
    """The dimension matrix of some inputs: a row for each base dimension, a column for each."""

    names: tuple[str, ...]
    bases: tuple[str, ...]
    rows: tuple[Vector, ...]

    @classmethod
    def of(cls, units: Mapping[str, pint.Unit]) -> "Dimensions":
        """The matrix of these quantities, in their order."""
        powers = [dimension(unit) for unit in units.values()]
        bases = tuple(sorted({base for each in powers for base in each}))
        rows = tuple(tuple(each.get(base, Fraction(0)) for each in powers) for base in bases)
        return cls(tuple(units), bases, rows)

    def vector(self, group: Group) -> Vector:
        """A group's exponents in the order of `names`."""
        powers = group.powers
        return tuple(powers.get(name, Fraction(0)) for name in self.names)

    def group(self, vector: Sequence[Fraction]) -> Group:
        """The group with these exponents."""
        return Group(dict(zip(self.names, vector, strict=True)))

    @cached_property
    def null_space(self) -> list[Vector]:
        """A basis of the dimensionless groups."""
        return null_space(self.rows, len(self.names))

    def scale(self, wanted: Dimension) -> Vector | None:
        """One product with the wanted dimension, or None if there is none."""
        if not set(wanted) <= set(self.bases):
            return None
        return solve(self.rows, [wanted.get(b, Fraction(0)) for b in self.bases], len(self.names))

    @cached_property
    def circuits(self) -> list[Vector]:
        """The dimensionless groups from which no input can be left out, in coprime integers."""
        identity = np.eye(len(self.names))
        found = (identity - self._through_each_basis(identity)).reshape(-1, len(self.names))
        whole = {ray(v) for v in _distinct_supports(found) if any(v)}
        return [tuple(map(Fraction, each)) for each in sorted(whole)]

    def scales(self, wanted: Dimension) -> list[Vector]:
        """The products with the wanted dimension from which no input can be left out."""
        one = self.scale(wanted)
        if one is None:
            return []
        found = self._through_each_basis(np.array([one], dtype=float))
        return sorted(_distinct_supports(found[:, 0]))

    def _through_each_basis(self, products: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each product's dimension rebuilt from each set of repeating variables."""
        matrix = np.array(echelon(self.rows)[0], dtype=float).reshape(-1, len(self.names))
        rank, carriers = len(matrix), np.flatnonzero(matrix.any(axis=0))
        if not rank:
            return np.zeros((1, *products.shape))
        if comb(len(carriers), rank) <= MOST_BASES:
            subsets = np.array(list(combinations(carriers, rank)))
        else:
            shuffled = np.random.default_rng(0).permuted(np.tile(carriers, (MOST_BASES, 1)), axis=1)
            subsets = np.vstack([shuffled[:, :rank], echelon(self.rows)[1]])
        blocks = matrix[:, subsets].transpose(1, 0, 2)
        regular = np.abs(np.linalg.det(blocks)) > 1e-9
        solved = np.linalg.solve(blocks[regular], matrix @ products.T)
        rebuilt = np.zeros((len(solved), len(self.names), len(products)))
        rebuilt[np.arange(len(solved))[:, None], subsets[regular]] = solved
        return rebuilt.transpose(0, 2, 1)


def _distinct_supports(vectors: NDArray[np.float64]) -> Iterator[Vector]:
    """One exact vector for each pattern of zeros: a minimal product is fixed by its inputs."""
    _, first = np.unique(np.packbits(np.abs(vectors) > 1e-9, axis=1), axis=0, return_index=True)
    for vector in vectors[first]:
        yield tuple(as_fraction("", e) if abs(e) > 1e-9 else Fraction(0) for e in vector)
