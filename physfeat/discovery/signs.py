"""Products of the signs of inputs, and how well they go with a target."""

from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from physfeat.discovery.rows import Array

# Products of signs are tried with up to this many factors, and up to this many of them.
SIGNED_FACTORS, MOST_SIGNS = 4, 2000
# A product of signs is taken for the target's if the two correlate this well.
SIGN_AGREEMENT = 0.92


def telling_sign(negative: NDArray[np.bool_], values: Array) -> tuple[Array, Array]:
    """The inputs whose signs' product goes best with some values, and that product by row."""
    signed = np.flatnonzero(negative.any(1) & ~negative.all(1)).tolist()
    subsets = (c for size in range(1 + SIGNED_FACTORS) for c in combinations(signed, size))
    chosen = list(islice(subsets, MOST_SIGNS))
    flips: dict[tuple[int, ...], NDArray[np.bool_]] = {(): np.zeros(len(values), dtype=bool)}
    for subset in chosen[1:]:
        flips[subset] = flips[subset[:-1]] ^ negative[subset[-1]]
    flipped = np.einsum("sr,r->s", np.array(list(flips.values())), values)
    best = chosen[np.abs(values.sum() - 2 * flipped).round(9).argmax()]
    return np.isin(range(len(negative)), best).astype(float), 1 - 2.0 * flips[best]


def sign_rule(negative: NDArray[np.bool_], target: Array) -> tuple[Array, Array]:
    """The inputs, if any, whose signs multiply to the target's sign, and that sign by row."""
    # Rows near zero have less say, since noise flips them.
    votes = np.clip(target / (np.median(np.abs(target)) or 1), -1, 1)
    odd, sign = telling_sign(negative, votes)
    if abs(sign @ votes) < SIGN_AGREEMENT * np.abs(votes).sum():
        return 0 * odd, np.ones(len(target))
    return odd, sign * (-1 if sign @ votes < 0 else 1)
