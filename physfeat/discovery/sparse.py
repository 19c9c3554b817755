"""The sparse route: screening the simplest groups and scales that units allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log

import numpy as np
import torch
from torch import Tensor

from physfeat.discovery.critic import Fit
from physfeat.discovery.length import FACTOR_COST, HEIGHT_COST
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.spline import COARSE, Spline
from physfeat.groups.exact import Vector
from physfeat.groups.span import rays

# Rows for a first look at each of hundreds of candidates.
SCREENED_ROWS = 192
# Limits on the scales and the minimal groups that are screened.
MOST_SCALES, MOST_CIRCUITS = 100, 1500
# Each of the most telling minimal groups is multiplied by each of many others.
TELLING, FACTORS = 4, 30
# The powers to which two minimal groups are raised in a product.
PRODUCTS = ((1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2))
# The best sets of groups are each extended by the best single groups.
PARENTS, PARTNERS = 6, 36
# Simple candidates are also ranked as if there were this few rows, as on smooth real data.
FEW_ROWS = 15
# How many of the best sets are starts for the continuous route.
STARTS = 4
# Sets screened at once: enough to batch well, and few enough to stay in cache.
CHUNK = 96


@dataclass(frozen=True)
class Shortlist:
    """The best sets of groups of one size."""

    exact: list[Candidate]
    starts: tuple[Array, Array]  # exponents and signs for the continuous route, with a scale each


class SparseRoute:
    """Grows sets of groups one at a time, from minimal groups and products of two of them."""

    def __init__(self, sample: Sample, space: Space, breadth: int) -> None:
        self.breadth = breadth
        self.sample, self.space = sample.head(SCREENED_ROWS), space
        self.scales = space.scales[:MOST_SCALES]
        self.scale_array = np.array(self.scales, dtype=float)
        self.scale_odd = np.array([space.odd(v, False) for v in self.scales])
        circuits = np.array(space.dimensions.circuits, dtype=int).reshape(-1, len(self.scales[0]))
        self.pool = circuits[np.argsort((circuits != 0).sum(1), kind="stable")[:MOST_CIRCUITS]]
        self.height = np.zeros(len(self.pool))  # the length of exponents that units leave free
        self.partners: list[int] = []
        self.parents: list[tuple[int, ...]] = []

    def extend(self, pilot: Fit) -> Shortlist:
        """The best sets with one group more than before. `pilot` is the best fit so far."""
        if self.parents:
            grown = (tuple(sorted({*p, i})) for p in self.parents for i in self.partners)
            sets = [s for s in dict.fromkeys(grown) if len(s) > len(self.parents[0])]
            sets, misfit, length = self._screen(sets, pilot)
        else:
            sets, misfit, length = self._first_groups(pilot)
        costs = [rows * misfit + length for rows in (len(self.sample), FEW_ROWS)]
        best = [self._distinct(sets, cost, spans=True) for cost in costs]
        leaders = list(dict.fromkeys(pair for both in zip(*best, strict=True) for pair in both))
        self.parents = [chosen for chosen, _ in leaders[:PARENTS]]
        exact = [pair for cost in costs for pair in self._distinct(sets, cost[:, :-1], spans=False)]
        scales, scale_odd = self._with_pilot(pilot)
        exponents = [np.vstack([scales[s], self._groups([c])[0]]) for c, s in leaders[:STARTS]]
        odd = [
            np.vstack([scale_odd[s], self._odd(self._groups([c]))[0]]) for c, s in leaders[:STARTS]
        ]
        shape = (-1, pilot.network.groups + 2, scales.shape[1])
        candidates = [self._candidate(*pair) for pair in dict.fromkeys(exact)]
        return Shortlist(candidates, (np.reshape(exponents, shape), np.reshape(odd, shape)))

    def _first_groups(self, pilot: Fit) -> tuple[list[tuple[int, ...]], Array, Array]:
        """Screen the minimal groups, then products of the most telling of them."""
        circuits = len(self.pool)
        sets, misfit, length = self._screen([(i,) for i in range(circuits)], pilot)
        order = (len(self.sample) * misfit + length).min(1).argsort(kind="stable")
        telling = [sets[i][0] for i in order]
        products = [
            a * self.pool[i] + b * self.pool[j]
            for place, i in enumerate(telling[:TELLING])
            for j in telling[place + 1 : FACTORS]
            for a, b in PRODUCTS
        ]
        if products:
            whole = rays(np.array(products))
            _, first = np.unique(np.vstack([self.pool, whole]), axis=0, return_index=True)
            whole = whole[np.sort(first[first >= circuits]) - circuits]
            self.pool = np.vstack([self.pool, whole])
            self.height = np.concatenate(
                [self.height, 2 * HEIGHT_COST * np.log(np.abs(whole).max(1))]
            )
            more = self._screen([(i,) for i in range(circuits, len(self.pool))], pilot)
            sets += more[0]
            misfit, length = np.vstack([misfit, more[1]]), np.vstack([length, more[2]])
        order = (len(self.sample) * misfit + length).min(1).argsort(kind="stable")
        best = [sets[i][0] for i in order[: PARTNERS // 4]]
        self.partners = list(dict.fromkeys(best + telling))[:PARTNERS]
        return sets, misfit, length

    def _screen(
        self, sets: Sequence[tuple[int, ...]], pilot: Fit
    ) -> tuple[list[tuple[int, ...]], Array, Array]:
        """The independent sets, with the log error and the length of each under each scale."""
        scales, scale_odd = self._with_pilot(pilot)
        if sets:
            groups = self._groups(sets)
            independent = np.linalg.det(groups @ groups.transpose(0, 2, 1)) > 1e-6
            sets = [s for s, keep in zip(sets, independent, strict=True) if keep]
        if not sets:
            return [], np.zeros((0, len(scales))), np.zeros((0, len(scales)))
        groups, sample = self._groups(sets), self.sample
        tensor = sample.logs.new_tensor
        scale = sample.scale(tensor(scales) @ sample.logs, tensor(scale_odd))
        reduced, by_curve, _ = sample.reduce(scale)
        root = pilot.noise.weight[0, : len(sample)].sqrt()
        reduced = (reduced - reduced.mean(1, True)) * root
        exponents, odd = tensor(groups), tensor(self._odd(groups))
        chunks = (slice(first, first + CHUNK) for first in range(0, len(groups), CHUNK))
        squares = [_unexplained(sample, exponents[c], odd[c], root, reduced) for c in chunks]
        misfit = torch.cat(squares).clamp_min(1e-9).log() / 2 + by_curve.abs().log().mean(1)
        in_groups, in_scale = (groups != 0).any(1), scales != 0
        used = in_groups.sum(1)[:, None] + in_scale.sum(1) - in_groups.astype(float) @ in_scale.T
        factors = (groups != 0).sum((1, 2))[:, None] + in_scale.sum(1)
        heights = self.height[np.array(sets)].sum(1)[:, None]
        length = log(scales.shape[1]) * used + FACTOR_COST * factors + heights
        return list(sets), misfit.cpu().numpy(), length

    def _with_pilot(self, pilot: Fit) -> tuple[Array, Array]:
        """The minimal scales, and last the pilot's own."""
        scale, odd = (rows[0] for rows in pilot.network.leading())
        return np.vstack([self.scale_array, scale]), np.vstack([self.scale_odd, odd])

    def _groups(self, sets: Sequence[tuple[int, ...]]) -> Array:
        kept = np.array(self.space.kept, dtype=float).reshape(-1, self.pool.shape[1])
        chosen = self.pool[np.array(sets)]
        return np.concatenate([np.broadcast_to(kept, (len(sets), *kept.shape)), chosen], axis=1)

    def _odd(self, groups: Array) -> Array:
        odd = np.zeros_like(groups)
        if signed := list(self.space.signed):
            odd[..., signed] = rays(np.rint(groups[..., signed]).astype(np.int64)) % 2
            for i, vector in enumerate(self.space.kept):
                odd[:, i] = self.space.odd(vector, True)
        return odd

    def _candidate(self, chosen: tuple[int, ...], scale: int) -> Candidate:
        groups: Iterator[Vector] = (tuple(map(Fraction, self.pool[i].tolist())) for i in chosen)
        return Candidate(self.scales[scale], (*self.space.kept, *groups))

    def _distinct(
        self, sets: Sequence[tuple[int, ...]], cost: Array, spans: bool
    ) -> list[tuple[tuple[int, ...], int]]:
        """The cheapest pairs of set and scale that differ in span, or else in their answer."""
        if spans:
            rows = cost.min(1).argsort(kind="stable")
            columns = cost.argmin(1)[rows]
        else:
            rows, columns = np.unravel_index(cost.argsort(axis=None, kind="stable"), cost.shape)
        found: dict[bytes, tuple[tuple[int, ...], int]] = {}
        for row, column in zip(rows[:200], columns[:200], strict=True):
            basis = np.linalg.qr(self._groups([sets[row]])[0].T).Q
            across = np.eye(len(basis)) - basis @ basis.T
            key = across if spans else np.vstack([across, across @ self.scale_array[column]])
            found.setdefault(np.rint(key * 1e5).astype(int).tobytes(), (sets[row], int(column)))
            if len(found) == (PARENTS if spans else self.breadth):
                break
        return list(found.values())


def _unexplained(
    sample: Sample, groups: Tensor, odd: Tensor, root: Tensor, reduced: Tensor
) -> Tensor:
    """What a coarse spline in each set leaves of each reduced target: one projection for all."""
    spline = Spline(groups @ sample.logs, sample.signs(odd) if odd.any() else None, COARSE)
    design = spline.values * root
    ridge = torch.cat([root.new_full((1 + groups.shape[1],), 1e-8), 1e-5 / spline.terms.variance])
    factor = torch.linalg.cholesky_ex(design @ design.mT + ridge.diag()).L
    explained = torch.linalg.solve_triangular(factor, design @ reduced.T, upper=False)
    left: Tensor = reduced.square().sum(1) - explained.square().sum(1)
    return left.nan_to_num(torch.inf)
