"""Rounding a fitted network's exponents, all together, to small rationals."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import log

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.findings import LARGEST_DENOMINATOR
from physfeat.discovery.length import FACTOR_COST, HEIGHT_COST
from physfeat.discovery.rows import Array
from physfeat.discovery.space import Candidate, Space
from physfeat.groups.exact import Vector, echelon

# The denominators on offer: those of theory, then the decimals of fitted correlations.
DENOMINATORS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 20, 25, 50, 100, 200, 500, 1000])
# The denominators that a whole row can then have, when units have mixed those on offer.
DIVISORS = np.array([*range(1, 25), 28, 30, 36, 40, 50, 60, 75, 100, 150, 200, 300, 500, 600, 1000])
# Always on offer, for the exponents that the data leave open.
PLAIN = np.array([0.0, 1.0, -1.0, 2.0, -2.0])
# Partial roundings carried along, and the nats by which one may trail the best.
BEAM, TRAIL = 40, 14.0
# Misfit grows slowly past this many variances, as a spline's own bias can move an exponent.
TAILS, STRICT_TAILS = 16.0, 1e6
# A spread below this is round-off: units fix that exponent.
FIXED = 1e-9
# How many echelon forms are rounded.
FORMS = 2


def uncertainty(fit: Fit, prior: float = 1.0) -> Array:
    """Changes of the exponents whose squares sum to their covariance."""
    information = fit.information[0].cpu().numpy()
    values, axes = np.linalg.eigh(np.nan_to_num(information))
    root = (axes / np.sqrt(prior + values.clip(0))).T
    changes: Array = np.tensordot(root, fit.tangents[0].cpu().numpy(), 1)
    return changes


def pivot_choices(groups: Array, changes: Array, fixed: Sequence[int] = ()) -> list[list[int]]:
    """Sets of inputs on which the groups can be normalised, the surest first."""
    size = np.linalg.norm(groups, axis=1, keepdims=True)
    doubt = np.sqrt(np.square(changes / size).sum((0, 1)))
    sure = groups / size / (doubt + 0.03)
    strongest = np.argsort(-np.abs(sure).round(6), axis=1, kind="stable")[:, :4].ravel().tolist()
    free = sorted(set(strongest) - set(fixed))
    choices = [[*fixed, *c] for c in combinations(free, len(groups) - len(fixed))]
    volume = [round(abs(np.linalg.det(sure[:, c])), 6) for c in choices]
    return [c for c, v in sorted(zip(choices, volume, strict=True), key=lambda cv: -cv[1]) if v > 0]


def normalise(
    exponents: Array, changes: Array, pivots: list[int], form: Array
) -> tuple[Array, Array]:
    """The same answer, and its changes, rewritten so that the pivots' exponents are `form`."""
    inverse = np.linalg.inv(exponents[1:, pivots])
    mix = np.eye(len(exponents))
    mix[0, 1:] = (form[0] - exponents[0, pivots]) @ inverse
    mix[1:, 1:] = form[1:] @ inverse
    mixed = mix @ changes
    return mix @ exponents, mixed - mixed[:, :, pivots] @ inverse @ exponents[1:]


def roundings(fit: Fit, space: Space, count: int) -> Iterator[Candidate]:
    """Up to `count` exact candidates from each form of a fit, with their dimensions verified."""
    exponents, changes = fit.network.exponents[0].cpu().numpy(), uncertainty(fit)
    groups = len(exponents) - 1
    moving = space.moving(groups)
    for pivots in pivot_choices(exponents[1:], changes[:, 1:], echelon(space.kept)[1])[:FORMS]:
        mean, spread = normalise(exponents, changes, pivots, np.eye(1 + groups, groups, -1))
        spread = spread[:, moving].reshape(len(spread), mean[moving].size)
        beam = _beam(mean[moving], spread, TAILS)[:count]
        if not groups:  # a pure power law may have decimals, which are followed where they lead
            beam = np.concatenate([beam, _beam(mean[moving], spread, STRICT_TAILS)[:count]])
        for rounded in beam:
            rows = [_exact(row) for row in rounded]
            scale = rows.pop(0) if space.pinned_scale is None else space.pinned_scale
            candidate = Candidate(scale, (*space.kept, *rows))
            if space.allows(candidate):
                yield candidate


def _exact(row: Array) -> Vector:
    zero = Fraction(0)
    return tuple(
        Fraction(e).limit_denominator(LARGEST_DENOMINATOR) if abs(e) > 1e-6 else zero
        for e in row.tolist()
    )


def _beam(rows: Array, spread: Array, tails: float) -> Array:
    """Snap the most certain exponent first, and condition the others on it. The best come first."""
    factor_cost = FACTOR_COST + log(rows.shape[1])
    beam, cost, prices = rows.reshape(1, -1), np.zeros(1), np.zeros(1)
    unset, chosen = np.ones(rows.size, dtype=bool), np.zeros(rows.size, dtype=bool)
    while True:
        deviation = np.sqrt(np.square(spread).sum(0))
        settled = unset & (deviation < FIXED)
        cost = cost + factor_cost * (np.abs(beam[:, settled]) > 1e-6).sum(1)
        unset &= ~settled
        if not unset.any():
            break
        # Rounded, so that round-off does not choose among exponents that units tie together.
        at = np.where(unset, deviation.astype(np.float32), np.inf).argmin()
        unset[at], chosen[at] = False, True
        values, price = _offers(beam[:, at])
        shift = (values - beam[:, at, None]) / deviation[at]
        total = cost[:, None] + price + factor_cost * (values != 0)
        total += (tails + 1) / 2 * np.log1p(shift**2 / tails)
        best = np.flatnonzero(total <= total.min() + TRAIL)
        best = best[total.ravel()[best].argsort(kind="stable")[:BEAM]]
        member, offer = np.divmod(best, values.shape[1])
        axis = spread[:, at] / deviation[at]
        response = axis @ spread
        beam, cost = beam[member] + shift[member, offer, None] * response, total[member, offer]
        prices = prices[member] + price[member, offer]
        spread = spread - np.outer(axis, response)
    # Prices were guesses, an exponent at a time. Whole rows are measured as the ranking does.
    found = beam.reshape(len(beam), *rows.shape)
    free = ((np.abs(found) > 1e-6) & chosen.reshape(rows.shape)).sum(2)
    if tails == TAILS:
        cost = cost - prices + HEIGHT_COST * ((free + 1) * np.log(_heights(found))).sum(1)
    best_first: Array = found[cost.round(6).argsort(kind="stable")]
    return best_first


def _heights(rows: Array) -> Array:
    """The largest whole number in each row, once it is multiplied out by its denominator."""
    multiples = rows[..., rows.any((0, 1))] * DIVISORS[:, None, None, None]
    whole = (np.abs(multiples - np.rint(multiples)) < 1e-5).all(-1)
    denominator = np.where(whole.any(0), DIVISORS[whole.argmax(0)], LARGEST_DENOMINATOR)
    heights: Array = denominator * np.abs(rows).max(-1).clip(1)
    return heights


def _offers(means: Array) -> tuple[Array, Array]:
    """The rationals next to each mean, and the nats that each takes; infinite for a repeat."""
    below = np.floor(means.clip(-1e6, 1e6)[:, None] * DENOMINATORS).astype(int)
    top, bottom = np.hstack([below, below + 1]), np.tile(DENOMINATORS, 2)
    repeat = (np.gcd(top, bottom) > 1) | ((bottom == 1) & (np.abs(top) <= PLAIN.max()))
    price = np.where(repeat, np.inf, 2 * np.log(np.maximum(np.abs(top), bottom)))
    plain = np.broadcast_to(PLAIN, (len(means), len(PLAIN)))
    return np.hstack([plain, top / bottom]), np.hstack([2 * np.log(np.abs(plain).clip(1)), price])
