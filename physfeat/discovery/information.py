"""How much each group tells about the target, and on which rows."""

from collections.abc import Sequence

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.findings import Regime, Share
from physfeat.discovery.rows import Array
from physfeat.discovery.search import Search
from physfeat.discovery.space import Candidate, fixed_network
from physfeat.discovery.spline import MEDIUM
from physfeat.discovery.starts import each_left_out
from physfeat.discovery.training import begin, descend

# A group matters on a row if it has this share of all groups' effect there, and of the usual one.
LOCAL_SHARE, USUAL_SHARE = 0.2, 0.1
# A regime with fewer of the rows than this is the border between two others.
SMALLEST_REGIME = 0.04
# Fewer nats than this are too few to share out.
LEAST_INFORMATION = 0.05


def shares(search: Search, shown: Candidate, names: Sequence[str]) -> tuple[Share, ...]:
    """The rise in the target's conditional entropy when each group is left out in turn."""
    if not names:
        return ()
    sample, odd = search.sample, search.space.parities(shown)
    without = (each_left_out(rows, range(1, 1 + len(names))) for rows in (shown.array, odd))
    fits = descend(sample, begin(sample, fixed_network(sample, *without), MEDIUM), MEDIUM, 2)
    nats = (_entropy(search, fits) - _entropy(search, search.winner.fit)).clip(0)
    return tuple(
        Share(name, float(each), float(each / max(nats.sum(), LEAST_INFORMATION)))
        for name, each in zip(names, nats, strict=True)
    )


def _entropy(search: Search, fit: Fit) -> Array:
    """Up to a constant. The offsets of cases count as error, since groups do not predict them."""
    variance = fit.noise.error.square() * (1 + bool(search.ranking.cases) * fit.noise.case_variance)
    return (variance.log() / 2).cpu().numpy()


def regimes(search: Search, shown: Candidate, values: dict[str, Array]) -> tuple[Regime, ...]:
    """Sort the rows by the groups that the fitted curve depends on there, first group first."""
    if not values:
        return ()
    sample, fit = search.sample, search.winner.fit
    _, by_curve, by_scale = sample.reduce(fit.scale)
    exponents, groups = fit.network.exponents[0].cpu().numpy(), shown.array[1:]
    # The fit may have used another form: convert its slopes to the groups as they are shown.
    mix = (exponents - np.eye(len(exponents), 1) * shown.array[0]) @ np.linalg.pinv(groups)
    slopes = np.vstack([by_scale.cpu().numpy(), (fit.slopes * by_curve)[0].cpu().numpy()])
    spread = (groups @ sample.logs.cpu().numpy()).std(1, keepdims=True)
    effect = np.abs(mix.T @ slopes) * spread
    total = effect.sum(0)
    matters = (effect > LOCAL_SHARE * total) & (effect > USUAL_SHARE * np.median(total))
    kinds, kind = np.unique(matters.T, axis=0, return_inverse=True)
    found = []
    for index in sorted(range(len(kinds)), key=lambda i: _place(kinds[i])):
        rows = kind.ravel() == index
        if rows.mean() >= SMALLEST_REGIME:
            ends = {
                name: np.nanquantile(v[rows], [0.05, 0.95], method="nearest")
                for name, v in values.items()
            }
            found.append(
                Regime(
                    groups=tuple(name for name, m in zip(values, kinds[index], strict=True) if m),
                    share=float(rows.mean()),
                    ranges={name: (float(low), float(high)) for name, (low, high) in ends.items()},
                )
            )
    return tuple(found)


def _place(matters: np.ndarray) -> float:
    return float(np.flatnonzero(matters).mean()) if matters.any() else np.inf
