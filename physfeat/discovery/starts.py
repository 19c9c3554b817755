"""Starting points for the continuous route."""

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.signs import telling_sign
from physfeat.discovery.space import Space

# Directions along which the inputs vary less than this, relative to the widest, are not started on.
FLAT = 1e-2
# Scales of different signs that are started from.
SCALE_SIGNS = 8


def first_start(sample: Sample, space: Space) -> tuple[Array, Array]:
    """Exponents and signs with no group but the kept ones: one for each sign a scale can have."""
    kept = [np.array(v, dtype=float) for v in space.kept]
    kept_odd = [space.odd(v, True) for v in space.kept]
    scales = {tuple(space.odd(v, False)): v for v in reversed(space.scales)}
    starts = list(scales.items())[: SCALE_SIGNS if sample.crosses_zero else 1]
    return (
        np.array([[np.array(v, dtype=float), *kept] for _, v in starts]),
        np.array([[odd, *kept_odd] for odd, _ in starts]),
    )


def further_starts(
    sample: Sample, space: Space, previous: Fit, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Exponents and signs with one group more than the previous fit.

    A target bends only along its groups, so they span the leading eigenvectors of the centred
    covariance of its gradient. That is read from a quadratic fit.
    """
    old, old_odd = previous.network.leading()
    directions = whitened(sample, space)
    white = directions @ sample.logs.cpu().numpy()
    weight, residual = (t[0].cpu().numpy() for t in (previous.noise.weight, previous.residual))
    reduced = sample.reduce(previous.scale)[0][0].cpu().numpy()
    (trend, bends), (_, left) = _quadratics(white, weight, reduced, residual)

    new = [(each, 0 * old[0]) for each in (*left[:2], rng.standard_normal(len(white)))]
    if space.pinned_scale is not None or sample.crosses_zero:
        new.append((trend, 0 * old[0]))
    if space.signed:
        negative = sample.negative.bool().cpu().numpy()
        odd, sign = telling_sign(negative, weight * residual - np.mean(weight * residual))
        ((growth, folds),) = _quadratics(white, weight, sign * residual)
        new += [(growth, odd), (folds[0], odd)]
    starts = [(np.vstack([old, v @ directions]), np.vstack([old_odd, odd])) for v, odd in new]
    pinned = 1 + len(space.kept)
    if len(old) > pinned:
        afresh = bends[: len(old) + 1 - pinned] @ directions
        starts.append(
            (np.vstack([old[:pinned], afresh]), np.vstack([old_odd[:pinned], 0 * afresh]))
        )
    exponents, signs = map(np.array, zip(*starts, strict=True))
    return exponents, signs


def fewer_starts(space: Space, fit: Fit) -> tuple[Array, Array]:
    """A fit's exponents and signs, with each of its own groups left out in turn."""
    own = range(1 + len(space.kept), 1 + fit.network.groups)
    exponents, odd = fit.network.leading()
    return each_left_out(exponents, own), each_left_out(odd, own)


def each_left_out(rows: Array, places: range) -> Array:
    """A batch of copies of a network's rows, from each of which one is missing."""
    return np.array([np.delete(rows, j, 0) for j in places])


def whitened(sample: Sample, space: Space) -> Array:
    """Dimensionless groups that are uncorrelated on the sample, each with a spread of one."""
    along = space.directions @ sample.logs.cpu().numpy()
    variance, axes = np.linalg.eigh(np.atleast_2d(np.cov(along)))
    gain = np.sqrt(variance.clip(0)) / (variance + FLAT**2 * variance.max() + 1e-12)
    directions: Array = (axes * gain).T @ space.directions
    largest = directions[np.arange(len(directions)), np.abs(directions).round(9).argmax(1), None]
    return directions * np.sign(largest)


def _quadratics(white: Array, weight: Array, *targets: Array) -> list[tuple[Array, Array]]:
    """For each target, the gradient of its quadratic fit, and the Hessian's axes by size."""
    count, rows = white.shape
    i, j = np.triu_indices(count)
    design = np.vstack([np.ones(rows), white, white[i] * white[j]])
    ridge = np.r_[np.full(1 + count, 1e-6), np.full(len(i), len(i) ** 2 / rows / 4)]
    weighted = design * weight
    solved = np.linalg.solve(weighted @ design.T + np.diag(ridge), weighted @ np.array(targets).T)
    found = []
    for coefficients in solved.T:
        hessian = np.zeros((count, count))
        hessian[i, j] = coefficients[1 + count :]
        values, vectors = np.linalg.eigh(hessian + hessian.T)
        found.append((coefficients[1 : 1 + count], vectors.T[np.argsort(-np.abs(values))]))
    return found
