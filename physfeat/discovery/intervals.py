"""The exponents before rounding, and how well the data fix each."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from physfeat.discovery.critic import train
from physfeat.discovery.findings import Exponent, Status
from physfeat.discovery.rounding import FIXED, normalise, pivot_choices, uncertainty
from physfeat.discovery.rows import Array
from physfeat.discovery.scoring import Form
from physfeat.discovery.search import REFIT_STEPS, Search
from physfeat.discovery.space import Candidate
from physfeat.discovery.spline import FINE
from physfeat.groups.exact import echelon

# An interval that reaches further than this cannot tell one simple fraction from the next.
IDENTIFIABLE = 0.5
# The weight left to the prior, so that intervals come from the data; and a margin due to it alone.
FAINT, UNBOUNDED = 1e-6, 50.0


def raw_exponents(search: Search, shown: Candidate, parts: Sequence[str]) -> tuple[Exponent, ...]:
    """Free every exponent of the answer, refit, and express the result in the form `shown`."""
    sample, space, ranking = search.sample, search.space, search.ranking
    form, winner = Form.plain(shown, space), search.winner.fit
    if not space.kept and space.pinned_scale is None and winner.network.groups == len(shown.groups):
        form = Form.like(shown, winner)
    network = space.free_network(sample, form.exponents[None], form.odd[None])
    fit = train(sample, network, FINE, REFIT_STEPS)
    changes = uncertainty(fit, ranking.trust(fit), FAINT)
    exact, names = shown.array, space.dimensions.names
    # Pivots are chosen by the doubt that the answer has in its shown form.
    own = pivot_choices(exact[1:], changes[:, 1:], echelon(space.kept)[1])[0]
    raw = fit.network.exponents[0].cpu().numpy()
    if space.pinned_scale is not None:
        raw, changes = raw.copy(), changes.copy()
        raw[0], changes[:, 0] = exact[0], 0
    raw, changes = normalise(raw, changes, own, exact[:, own])
    pinned = [0] * (space.pinned_scale is not None) + [*range(1, 1 + len(space.kept))]
    raw[pinned], changes[:, pinned] = exact[pinned], 0

    independent = ranking.share * len(sample) - float(fit.flexibility) * ranking.share
    if ranking.cases:
        independent = min(independent, ranking.cases - len(space.directions))
    deviation = np.sqrt(np.square(changes).sum(0))
    margins = deviation * stdtrit(max(independent, 4), 0.975)
    spreads = sample.logs.std(1).cpu().numpy()
    found = []
    for (row, column), margin in np.ndenumerate(margins):
        status: Status = "fitted" if margin < IDENTIFIABLE else "not identifiable"
        if deviation[row, column] < FIXED / FAINT**0.5:
            status = (
                "pinned" if row in pinned else "normalised" if column in own else "fixed by units"
            )
            raw[row, column], margin = exact[row, column], 0.0
        found.append(
            Exponent(
                part=parts[row],
                input=names[column],
                rounded=float(exact[row, column]),
                raw=float(raw[row, column]),
                margin=float(margin) if margin < UNBOUNDED else None,
                status=status,
                vary=names[_to_vary(changes[:, row], column, spreads)]
                if status == "not identifiable"
                else None,
            )
        )
    return tuple(found)


def _to_vary(changes: Array, column: int, spreads: Array) -> int:
    """The input whose own variation would shrink this exponent's interval most."""
    covariance = changes.T @ changes
    # What would be learned if each input in turn varied enough to fix its own exponent.
    learned = covariance[column] ** 2 / (covariance.diagonal() + IDENTIFIABLE**2 / 100)
    helpful = learned > 0.9 * learned.max()
    return int(
        np.where(helpful, spreads.round(6) - 1e-9 * learned / learned.max(), np.inf).argmin()
    )
