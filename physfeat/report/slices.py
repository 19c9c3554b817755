"""A law in the coordinates of a discovery, whose scale and groups need not be the law's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from physfeat.groups.group import Group
from physfeat.laws.evaluate import Array, evaluate
from physfeat.laws.law import Law

# Each of the law's groups as powers of the magnitudes of the basis, and powers of its signs.
Recipe = tuple[Array, tuple[int, ...]]


@dataclass(frozen=True)
class Slice:
    """`target/scale` by a law, as some groups vary and any others stay at their medians."""

    law: Law
    held: Mapping[Group, float]
    recipes: tuple[Recipe, ...]  # of the law's groups, then of its scale over the plot's

    @classmethod
    def of(
        cls, law: Law, scale: Group, varied: Sequence[Group], table: Mapping[str, Array]
    ) -> "Slice":
        """The slice along `varied`, through the middle of the rows of `table`."""
        basis, parts = list(varied), [*law.scaling.groups, law.scaling.scale / scale]
        recipes = []
        for part in parts:
            if (recipe := _recipe(part, basis, table)) is None:
                recipe = (np.eye(len(basis) + 1)[-1], (*[0] * len(basis), 1))
                basis.append(part)
            recipes.append(recipe)
        held = {group: median(group.values(table)) for group in basis[len(varied) :]}
        return cls(law, held, tuple(recipes))

    def at(self, *varied: Array | float) -> tuple[Array, NDArray[np.bool_]]:
        """The law's values, and whether each lies in the range that it was fitted on."""
        basis = np.broadcast_arrays(*varied, *self.held.values())

        def follow(recipe: Recipe) -> Array:
            factors = zip(basis, *recipe, strict=False)
            sizes = (np.abs(b) ** power * np.sign(b) ** odd for b, power, odd in factors)
            return np.asarray(np.prod([np.ones_like(basis[0]), *sizes], axis=0))

        with np.errstate(all="ignore"):
            *values, ratio = map(follow, self.recipes)
            groups = dict(zip((str(g.name) for g in self.law.scaling.groups), values, strict=True))
            constants = {constant.name: constant.value for constant in self.law.constants}
            inside = np.ones(ratio.shape, dtype=bool)
            for name, value in groups.items():
                low, high = self.law.ranges[name]
                inside &= (value >= low - 1e-3 * abs(low)) & (value <= high + 1e-3 * abs(high))
            return ratio * evaluate(self.law.form, groups | constants), inside


def median(values: Array) -> float:
    """The middle one of the finite values, which unlike a mean of two is one that occurs."""
    finite = np.sort(values[np.isfinite(values)])
    return float(finite[len(finite) // 2]) if finite.size else np.nan


def _recipe(part: Group, basis: Sequence[Group], table: Mapping[str, Array]) -> Recipe | None:
    """How `part` follows from `basis`; None if it does not."""
    names = list(dict.fromkeys(name for group in (part, *basis) for name in group.exponents))
    vectors = np.array([[float(g.exponents.get(n, 0)) for n in names] for g in (part, *basis)])
    powers = np.linalg.lstsq(vectors[1:].T, vectors[0])[0].round(12)
    if not np.allclose(powers @ vectors[1:], vectors[0]):
        return None
    signs = np.sign([group.values(table) for group in (part, *basis)])
    signs = signs[:, (np.abs(signs) == 1).all(axis=0)]
    for odd in product((0, 1), repeat=len(basis)):
        if (signs[1:][np.flatnonzero(odd)].prod(axis=0) == signs[0]).all():
            return powers, odd
    return None
