"""Finding the basis, if any, in which a law is a sum or a product of one-group functions."""

from dataclasses import replace
from itertools import combinations, product
from math import gcd

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Candidate, fixed_network, integers
from physfeat.discovery.spline import COARSE, Detail
from physfeat.discovery.training import train
from physfeat.groups.exact import Vector

# The powers of the given groups that are multiplied together, by the number of groups.
POWERS = {2: range(-2, 3), 3: range(-1, 2)}
# Rows for a first look at every basis, and how many go on to the whole sample.
SCREENED_ROWS, FINALISTS = 512, 4
# Another basis must separate better than the given one by this many nats.
CLEAR_GAIN = 15.0
# It counts as separating if it is this near, in nats a row, to the spline with interactions.
AS_GOOD = 0.05
# With its bend this far above the target, sinh is a straight line.
STRAIGHT = 1e4


def separated(search: Search, given: Candidate) -> tuple[Candidate, bool] | None:
    """The groups in which the law separates, if `given` are not, and whether it is as a sum."""
    count, sample = len(given.groups), search.sample
    if count not in POWERS:
        return None
    whole = np.array([integers(v) for v in given.groups], dtype=object)
    mixes = [m for m in product(POWERS[count], repeat=count) if m > (0,) * count and gcd(*m) == 1]
    groups: dict[tuple[int, ...], Vector] = {
        m: tuple(given.scale[0] * 0 + e for e in np.dot(m, whole)) for m in mixes
    }
    bases = [
        b
        for b in combinations(sorted(mixes, key=lambda m: sum(map(abs, m))), count)
        if round(np.linalg.det(b))
    ]
    candidates = [Candidate(given.scale, tuple(groups[m] for m in basis)) for basis in bases]
    links = [replace(sample, crosses_zero=True, linear=STRAIGHT)] + [sample] * (
        not sample.crosses_zero
    )
    options, as_given = [], np.inf
    for link in links:
        first = _additive(search, link.head(SCREENED_ROWS), candidates, COARSE, 2)
        chosen = [candidates[i] for i in first.cost.argsort(stable=True)[:FINALISTS]]
        *costs, own = _additive(search, link, [*chosen, given], sample.detail, 6).cost.tolist()
        options += [(cost, c, link is not sample) for cost, c in zip(costs, chosen, strict=True)]
        as_given = min(as_given, own)
    cost, candidate, is_sum = min(options, key=lambda option: option[0])
    separates = cost < float(search.winner.fit.cost) + AS_GOOD * len(sample)
    if separates and search.ranking.share * (as_given - cost) > CLEAR_GAIN:
        return candidate, is_sum
    return None


def _additive(
    search: Search, sample: Sample, candidates: list[Candidate], detail: Detail, steps: int
) -> Fit:
    exponents = np.array([c.array for c in candidates])
    odd = np.array([search.space.parities(c) for c in candidates])
    return train(sample, fixed_network(sample, exponents, odd), replace(detail, mixed=0), steps)
