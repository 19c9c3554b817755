"""Finding the basis, if any, in which a law is a sum or a product of one-group functions."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from math import gcd

import numpy as np

from physfeat.discovery.calibration import WHITE
from physfeat.discovery.critic import Fit
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Candidate, fixed_network
from physfeat.discovery.spline import COARSE, Detail
from physfeat.discovery.training import train
from physfeat.groups.span import ray

# The powers of the given groups that are multiplied together, by the number of groups.
POWERS = {2: range(-2, 3), 3: range(-1, 2)}
# Over narrow ranges anything separates in some long basis, so one may add only so many factors.
MORE_FACTORS = 2
# Rows for a first look at every basis, and how many go on to the whole sample.
SCREENED_ROWS, FINALISTS = 512, 4
# Another basis must separate better than the given one by this many nats.
CLEAR_GAIN = 15.0
# It must also make up this share of what the given basis loses without interactions.
MADE_UP = 0.85
# With its bend this far above the target, sinh is a straight line.
STRAIGHT = 1e4


def separated(search: Search, given: Candidate) -> tuple[Candidate, bool] | None:
    """The groups in which the law separates, if `given` are not, and whether it is as a sum."""
    sample, candidates = search.sample, _bases(given)
    # Under smooth errors, a fit without interactions can look as good by chance.
    if len(candidates) < 2 or search.ranking.share < WHITE:
        return None
    as_sum = replace(sample, crosses_zero=True, linear=STRAIGHT)
    links = [as_sum] if sample.crosses_zero else [as_sum, sample]
    options, as_given = [], np.inf
    for link in links:
        first = _additive(search, link.head(SCREENED_ROWS), candidates, COARSE, 2)
        chosen = [candidates[i] for i in first.cost.argsort(stable=True)[:FINALISTS]]
        *costs, own = _additive(search, link, [*chosen, given], sample.detail, 6).cost.tolist()
        options += [(cost, c, link is as_sum) for cost, c in zip(costs, chosen, strict=True)]
        as_given = min(as_given, own)
    cost, candidate, is_sum = min(options, key=lambda option: option[0])
    lost = as_given - float(search.winner.fit.cost)
    if as_given - cost > max(CLEAR_GAIN, MADE_UP * lost):
        return candidate, is_sum
    return None


def _bases(given: Candidate) -> list[Candidate]:
    """The answer in each basis of small products of its groups that is not much longer to read."""
    count = len(given.groups)
    if count not in POWERS:
        return []
    whole = np.array([ray(group) for group in given.groups])
    mixes = [m for m in product(POWERS[count], repeat=count) if m > (0,) * count and gcd(*m) == 1]
    mixes.sort(key=lambda mix: sum(map(abs, mix)))
    bases = (mix @ whole for mix in combinations(mixes, count) if round(np.linalg.det(mix)))
    return [
        Candidate(given.scale, tuple(tuple(map(Fraction, row)) for row in basis.tolist()))
        for basis in bases
        if np.count_nonzero(basis) <= np.count_nonzero(whole) + MORE_FACTORS
    ]


def _additive(
    search: Search, sample: Sample, candidates: list[Candidate], detail: Detail, steps: int
) -> Fit:
    exponents = np.array([c.array for c in candidates])
    odd = np.array([search.space.parities(c) for c in candidates])
    return train(sample, fixed_network(sample, exponents, odd), replace(detail, mixed=0), steps)
