"""Selecting and fitting a closure's terms on the converged velocity itself.

One run for each term gives the flow's response to it. On that linear model the sparse selector
proposes a closure, within a trust region. Each proposal is run, and its outcome corrects the
model (Broyden's update) before the next.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.laws.selector import DenseLibrary, select
from physfeat.rans.cells import blocks
from physfeat.rans.closure import Closure, Diverged, Term, distinct
from physfeat.rans.flow import Flow
from physfeat.rans.ranking import CHANNELS, Ranking, Score, Trial, attempt, channel_changes
from physfeat.rans.rows import NEGLIGIBLE
from physfeat.rans.tensors import Array, contract

# A probe changes the stress or the production by this share: well above the solver's tolerance.
NUDGE = 0.15
# The first cost of moving a coefficient by one nudge, in units of SST's squared error.
DAMPING = 3e-4
# That cost grows by this factor after a proposal that is no better.
CAUTION = 3.0
# Costs of using up the whole channel tolerance, in the same units, tried in turn.
CHANNEL_PRICES = np.geomspace(1e-3, 10, 41)
# Proposals aim at this share of the tolerance, since the linear model is not exact.
MARGIN = 0.9
# The search ends when a proposal's mean error is this close to the best so far.
SETTLED = 2e-4
# Proposals that the channel solver may turn down in each round.
SCREENINGS = 8
# Coefficients are rounded before they are run, so that the printed closure is the scored one.
DIGITS = 3


def calibrate(
    start: Closure,
    terms: Iterable[Term],
    trials: Sequence[Trial],
    flows: Sequence[Flow],
    *,
    keep: Iterable[Term] = (),
    max_terms: int = 5,
    rounds: int = 8,
    tolerance: float = 0.03,
    channels: Sequence[float] = CHANNELS,
    progress: Callable[[Score], object] | None = None,
) -> Ranking:
    """The closures tried in a search for the least mean error, with up to `max_terms` terms.

    The search starts at `start`, and chooses among its terms and `terms`. Each trial runs once
    for each of those, and once in each of `rounds`. `flows` only size the probes: give the
    training flows. `tolerance`, `channels` and `progress` are as in `rank`.

    The terms in `keep` stay as they are in `start`, and do not count towards `max_terms`. Use it
    for those that the stresses pin down and the velocity hardly does.
    """
    kept = Closure({term: start.terms.get(term, 0) for term in distinct(keep, Term, "keep")})
    offered = dict.fromkeys([*start.terms, *distinct(terms, Term, "terms")])
    pool = [term for term in offered if term not in kept.terms]
    if max_terms < 1 or rounds < 1 or not pool or not flows or not tolerance > 0:
        raise PhysfeatError("Give terms and flows, and positive max_terms, rounds and tolerance.")
    sizes = {term: max(_size(term, flow) for flow in flows) for term in pool}
    if idle := [term for term in pool if sizes[term] < NEGLIGIBLE]:
        raise PhysfeatError(f"These terms are zero on all the flows: {idle}. Leave them out.")
    nudges = NUDGE / np.array([sizes[term] for term in pool])

    def run(closure: Closure, limit: float = np.inf) -> tuple[Score, Array]:
        score, misfit = attempt(closure, trials, limit, channels)
        if progress:
            progress(score)
        return score, misfit

    first, misfit = run(start)
    if first.failure:
        raise PhysfeatError(f"The starting closure fails. {first.failure}")
    model = _Model(pool, nudges, kept, start, misfit, tolerance, channels)
    for i, term in enumerate(pool):
        # More production and more eddy viscosity are the stable directions.
        for sign in (1, -1) if term.part == "R" else (-1, 1):
            probe = start + Closure({term: sign * nudges[i]})
            score, misfit = run(probe)
            if not score.failure:
                model.learn(probe, misfit)
                break

    allowed = (
        len(start.terms.keys() - kept.terms.keys()) <= max_terms and abs(first.channel) <= tolerance
    )
    scores = [first] if allowed else []
    for _ in range(rounds):
        closure = model.propose(max_terms)
        if any(closure == score.closure for score in scores):
            break
        score, misfit = run(closure, tolerance)
        best = min((each.mean for each in scores), default=np.inf)
        scores.append(score)
        if not score.failure:
            model.learn(closure, misfit)
        if abs(score.mean - best) < SETTLED:
            break
        if score.mean < best:
            model.move(closure, misfit)
        else:
            model.damping *= CAUTION
    return Ranking.of(scores)


class _Model:
    """The misfits and the channel's changes, as linear in the coefficients, counted in nudges."""

    def __init__(
        self,
        pool: list[Term],
        nudges: Array,
        kept: Closure,
        start: Closure,
        misfit: Array,
        tolerance: float,
        channels: Sequence[float],
    ) -> None:
        self._pool, self._nudges, self._tolerance = pool, nudges, tolerance
        self._kept, self._channels = kept, channels
        self.move(start, misfit)
        self._slopes = np.zeros((len(misfit), len(pool)))
        self._channel_slopes = np.zeros((len(self._channel), len(pool)))
        self.damping = DAMPING

    def move(self, closure: Closure, misfit: Array) -> None:
        self._centre, self._misfit = self._point(closure), misfit
        self._channel = channel_changes(closure, self._channels)

    def learn(self, closure: Closure, misfit: Array) -> None:
        self._update(self._slopes, closure, misfit - self._misfit)
        self._update(
            self._channel_slopes, closure, channel_changes(closure, self._channels) - self._channel
        )

    def propose(self, max_terms: int) -> Closure:
        """The model's best closure, revised until the channel solver has no objection."""
        for _ in range(SCREENINGS):
            point = self._select(max_terms) * self._nudges
            values = zip(self._pool, point, strict=True)
            closure = self._kept + Closure(
                {term: float(f"{c:.{DIGITS}g}") for term, c in values if c}
            )
            try:
                changes = channel_changes(closure, self._channels)
            except Diverged:
                self.damping *= CAUTION
                continue
            if np.abs(changes).max(initial=0) <= self._tolerance:
                break
            self._update(self._channel_slopes, closure, changes - self._channel)
        return closure

    def _select(self, max_terms: int) -> Array:
        """The best sparse point, at the least price on the channel that keeps it in bounds."""
        count = len(self._pool)
        flows = np.linalg.qr(np.column_stack([self._slopes, self._misfit]), mode="r")
        channel = np.column_stack([self._channel_slopes, self._channel]) / self._tolerance
        trust = np.sqrt(self.damping) * np.eye(count, count + 1)
        for price in CHANNEL_PRICES:
            table = np.vstack([flows, np.sqrt(price) * channel, trust])
            slopes, now = table[:, :-1], table[:, -1]
            best = select(DenseLibrary(slopes), slopes @ self._centre - now, max_terms=max_terms)[
                -1
            ]
            point = np.zeros(count)
            point[list(best.indices)] = best.coefficients
            if np.abs(channel @ np.append(point - self._centre, 1)).max(initial=0) <= MARGIN:
                break
        return point

    def _point(self, closure: Closure) -> Array:
        return np.asarray([closure.terms.get(term, 0) for term in self._pool] / self._nudges)

    def _update(self, slopes: Array, closure: Closure, change: Array) -> None:
        if (step := self._point(closure) - self._centre).any():
            slopes += np.outer(change - slopes @ step, step / (step @ step))


def _size(term: Term, flow: Flow) -> float:
    """The rms of a term with coefficient 1, as a share of SST's own production or stress."""
    sound, squares = np.flatnonzero(flow.sound), np.zeros(2)
    for block in blocks(len(sound)):
        cells, volume = flow.cells[sound[block]], flow.volume[sound[block]]
        b, production = Closure({term: 1}).evaluate(cells)
        if term.part == "R":
            # Production counts per turnover time, or thin layers at walls would decide its size.
            both = np.square([production * cells.tau, cells.production * cells.tau])
        else:
            both = cells.k**2 * np.array([contract(b, b), cells.invariants["I1"]])
        squares += both @ volume
    extra, own = squares
    return float(np.sqrt(extra / own)) if own else 0.0
