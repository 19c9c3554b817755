"""The magnitudes of any number of values, in little room, for their quantiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physfeat.laws.evaluate import Array

# Up to this many magnitudes are kept as they are.
MOST_EXACT = 50_000
# More are rounded to the bits of a double above these, which moves each by under 0.05%.
DROPPED_BITS = np.uint64(42)


class Sizes(NamedTuple):
    """Distinct magnitudes in rising order, and how often each occurs."""

    values: Array
    counts: NDArray[np.intp]

    @classmethod
    def of(cls, values: Array) -> "Sizes":
        """The magnitudes of these values."""
        return cls(*np.unique(_coarse(np.abs(values), len(values)), return_counts=True))

    @classmethod
    def merged(cls, parts: Sequence["Sizes"]) -> "Sizes":
        """The magnitudes of all parts."""
        values, counts = map(np.concatenate, zip(*parts, strict=True))
        distinct, places = np.unique(_coarse(values, counts.sum()), return_inverse=True)
        return cls(distinct, np.bincount(places, counts).astype(np.intp))

    @property
    def total(self) -> int:
        """The number of values."""
        return int(self.counts.sum())

    def ranked(self, ranks: NDArray[np.intp]) -> Array:
        """The magnitudes at these places in rising order, from 0."""
        return self.values[np.searchsorted(self.counts.cumsum(), ranks, side="right")]

    def quantiles(self, shares: ArrayLike) -> Array:
        """As `numpy.quantile` gives them."""
        places = np.asarray(shares) * (self.total - 1)
        low, high = (self.ranked(ends(places).astype(np.intp)) for ends in (np.floor, np.ceil))
        return np.where(low == high, low, low + (high - low) * (places % 1))

    @property
    def typical(self) -> float:
        """The median, or the mean if that is zero."""
        return float(self.quantiles(0.5) or np.average(self.values, weights=self.counts))


def _coarse(sizes: Array, count: int) -> Array:
    if count <= MOST_EXACT:
        return sizes
    half = np.uint64(1) << DROPPED_BITS - np.uint64(1)
    return (sizes.view(np.uint64) + half >> DROPPED_BITS << DROPPED_BITS).view(np.float64)
