"""Starting points for the continuous route."""

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Space

# Directions along which the inputs vary less than this, relative to the widest, are not started on.
FLAT = 1e-2


def first_start(sample: Sample, space: Space) -> tuple[Array, Array]:
    """Exponents and signs with no group but the kept ones: one for each sign a scale can have."""
    kept = [np.array(v, dtype=float) for v in space.kept]
    kept_odd = [space.odd(v, True) for v in space.kept]
    scales = {tuple(space.odd(v, False)): v for v in reversed(space.scales)}
    starts = list(scales.items())[: 8 if sample.crosses_zero else 1]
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
    old, old_odd = (t[0].cpu().numpy() for t in (previous.network.exponents, previous.network.odd))
    directions = whitened(sample, space)
    white = directions @ sample.logs.cpu().numpy()
    weight = previous.noise.weight[0].cpu().numpy()
    reduced = sample.reduce(previous.scale)[0][0].cpu().numpy()
    (trend, bends), (_, left) = _quadratics(
        white, weight, reduced, previous.residual[0].cpu().numpy()
    )

    new = [*left[:2], rng.standard_normal(len(white))]
    if space.pinned_scale is not None or sample.crosses_zero:
        new.append(trend)
    starts = [np.vstack([old, each @ directions]) for each in new]
    odd = [np.vstack([old_odd, np.zeros(old.shape[1])])] * len(starts)
    pinned = 1 + len(space.kept)
    if len(old) > pinned:
        starts.append(np.vstack([old[:pinned], bends[: len(old) + 1 - pinned] @ directions]))
        odd.append(np.vstack([old_odd[:pinned], np.zeros_like(starts[-1][pinned:])]))
    exponents = np.array(starts)
    lengths = np.linalg.norm(exponents[:, pinned:], axis=-1, keepdims=True)
    exponents[:, pinned:] /= lengths.clip(1e-30)
    return exponents, np.array(odd)


def whitened(sample: Sample, space: Space) -> Array:
    """Dimensionless groups that are uncorrelated on the sample, each with a spread of one."""
    along = space.directions @ sample.logs.cpu().numpy()
    variance, axes = np.linalg.eigh(np.atleast_2d(np.cov(along)))
    gain = np.sqrt(variance.clip(0)) / (variance + FLAT**2 * variance.max() + 1e-12)
    directions: Array = (axes * gain).T @ space.directions
    largest = directions[np.arange(len(directions)), np.abs(directions).round(9).argmax(1), None]
    return directions * np.sign(largest)  # type: ignore[no-any-return]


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
