"""The exponents before rounding, and how well the data fix each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from physfeat.discovery.calibration import REFIT_STEPS
from physfeat.discovery.critic import Fit
from physfeat.discovery.findings import Exponent, Status
from physfeat.discovery.ranking import USUAL_OFFSET
from physfeat.discovery.rounding import FIXED, normalise, pivot_choices, uncertainty
from physfeat.discovery.rows import Array
from physfeat.discovery.scoring import Form
from physfeat.discovery.search import Search
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.training import train
from physfeat.groups.exact import echelon

# An interval that reaches further than this share of the largest exponent
# cannot tell one simple fraction from the next.
IDENTIFIABLE = 0.5
# The weight left to the prior, so that intervals come from the data; and a margin due to it alone.
FAINT, UNBOUNDED = 1e-6, 50.0
# Normalisations that are tried, of which the one with the narrowest intervals is reported.
PIVOT_CHOICES = 8
# Below this, Student's quantile grows faster than the real doubt.
LEAST_FREEDOM = 4


def raw_exponents(
    search: Search, shown: Candidate, parts: Sequence[str], borrowed: int
) -> tuple[Exponent, ...]:
    """Refit the answer with all exponents free but the user's, and write it in the form `shown`.

    The last `borrowed` of the kept groups came from another target, and so are freed too.
    """
    sample, exact, ranking = search.sample, shown.array, search.ranking
    space = replace(search.space, kept=search.space.kept[: len(search.space.kept) - borrowed])
    pinned = sorted({*range(len(exact))} - {*space.moving(len(shown.groups))})
    fit = _freed(search, space, shown, bool(pinned))
    raw = fit.network.exponents[0].cpu().numpy()
    # With hardly more cases than exponents, the fit hides their offsets, so usual ones are assumed.
    hidden = ranking.cases - len(space.directions) < LEAST_FREEDOM
    changes = uncertainty(ranking.believed(sample, fit, USUAL_OFFSET * hidden), FAINT)
    choices = pivot_choices(exact[1:], changes[:, 1:], echelon(space.kept)[1])[:PIVOT_CHOICES]
    forms = [normalise(raw, changes, pivots, exact[:, pivots]) for pivots in choices]
    doubts = [
        round(np.log1p(np.square(spread[:, 1:]).sum(0) / IDENTIFIABLE**2).sum(), 6)
        for _, spread in forms
    ]
    pivots, (raw, changes) = choices[np.argmin(doubts)], forms[np.argmin(doubts)]
    changes[:, pinned] = 0

    deviation = np.sqrt(np.square(changes).sum(0))
    is_fitted = deviation > FIXED / FAINT**0.5
    margins = is_fitted * deviation * stdtrit(_freedom(search, fit), 0.975)
    names, spreads = space.dimensions.names, sample.logs.std(1).cpu().numpy()
    found = []
    for (row, column), margin in np.ndenumerate(margins):
        status: Status = "fixed by units"
        if row in pinned:
            status = "pinned"
        elif is_fitted[row, column]:
            sure = margin < IDENTIFIABLE * max(1, np.abs(exact[row]).max())
            status = "fitted" if sure else "not identifiable"
        elif column in pivots and is_fitted[row].any():
            status = "normalised"
        vary = status == "not identifiable" and names[_to_vary(changes[:, row], column, spreads)]
        found.append(
            Exponent(
                part=parts[row],
                input=names[column],
                rounded=float(exact[row, column]),
                raw=float((raw if is_fitted[row, column] else exact)[row, column]),
                margin=float(margin) if margin < UNBOUNDED else None,
                status=status,
                vary=vary or None,
            )
        )
    return tuple(found)


def _freed(search: Search, space: Space, shown: Candidate, has_pins: bool) -> Fit:
    """The answer refitted with free exponents, from the form that fitted best if pins allow."""
    sample, winner = search.sample, search.winner.fit
    reuse = winner.network.groups == len(shown.groups) and not has_pins
    form = Form.like(shown, winner) if reuse else Form.plain(shown, space)
    network = space.free_network(sample, form.exponents[None], form.odd[None])
    return train(sample, network, sample.detail, REFIT_STEPS, winner.noise if reuse else None)


def _freedom(search: Search, fit: Fit) -> float:
    """Student's degrees of freedom: with cases, their offsets' variance is the least known."""
    ranking = search.ranking
    freedom = ranking.share * (ranking.rows - float(fit.flexibility))
    if ranking.cases:
        freedom = min(freedom, ranking.cases - len(search.space.directions))
    return max(freedom, LEAST_FREEDOM)


def _to_vary(changes: Array, column: int, spreads: Array) -> int:
    """The input whose own variation would shrink this exponent's interval most."""
    covariance = changes.T @ changes
    # What would be learned if each input in turn varied enough to fix its own exponent.
    learned = covariance[column] ** 2 / (covariance.diagonal() + IDENTIFIABLE**2 / 100)
    helpful = learned > 0.9 * learned.max()
    return int(
        np.where(helpful, spreads.round(6) - 1e-9 * learned / learned.max(), np.inf).argmin()
    )
