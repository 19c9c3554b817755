"""The search: both routes propose, with one more group at a time, and one ranking decides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from physfeat.discovery.critic import Fit, train
from physfeat.discovery.noise import reshape_errors
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rounding import roundings
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.sparse import SparseRoute
from physfeat.discovery.spline import FINE, MEDIUM
from physfeat.discovery.starts import first_start, further_starts
from physfeat.groups.exact import Vector

# Rows on which the starts are trained, before the best go on to the whole sample.
EXPLORED_ROWS = 512
# The most Gauss-Newton steps: from a start, in a refit, and for an exact candidate.
EXPLORE_STEPS, REFIT_STEPS, SCORE_STEPS = 20, 15, 10
# Candidates scored on the whole sample, for each number of groups.
FINALISTS = 4
# The noise's shape is read only from residuals that are at least this white.
WHITE = 0.5


@dataclass(frozen=True)
class Scored:
    """An exact candidate with its fit, and its length and score in nats."""

    candidate: Candidate
    fit: Fit
    length: float
    score: float


@dataclass
class Level:
    """What is known about the answers with one number of groups."""

    starts: Fit
    sparse: list[Candidate]
    history: list[Fit]
    refit: Fit | None = None
    scored: list[tuple[Candidate, Fit]] = field(default_factory=list)


class Search:
    """One search of one sample. `run` returns the candidates, best first."""

    def __init__(self, sample: Sample, space: Space, seed: int, most_groups: int) -> None:
        self.sample, self.space = sample, space
        self.rng = np.random.default_rng(seed)
        self.most_groups = min(most_groups, len(space.directions))
        self.sparse = SparseRoute(sample, space)
        self.levels: list[Level] = []

    def run(self) -> list[Scored]:
        self._explore()
        while self._can_grow() and (len(self.levels) == 1 or self._last_level_pays()):
            self._explore()
        pilot = min((level.starts.best() for level in self.levels), key=_total)
        pilot = train(self.sample, pilot.network, FINE, 4)
        if self.sample.crosses_zero or Ranking.of(self.sample, pilot).share > WHITE:
            self.sample = reshape_errors(self.sample, pilot)
        while True:
            ranked = self._settle()
            if len(ranked[0].candidate.groups) < self._groups() or not self._can_grow():
                return ranked
            self._explore()

    def _groups(self) -> int:
        return self.levels[-1].starts.network.groups

    def _can_grow(self) -> bool:
        return self._groups() < self.most_groups

    def _last_level_pays(self) -> bool:
        before, last = (_total(level.starts.best()) for level in self.levels[-2:])
        return last < before

    def _explore(self) -> None:
        """Train starts with one more group, on the first rows."""
        head = self.sample.head(EXPLORED_ROWS)
        if self.levels:
            previous = self.levels[-1].starts.best()
            shortlist = self.sparse.extend(previous)
            exponents, odd = further_starts(head, self.space, previous, self.rng)
            if len(shortlist.exponents):
                exponents = np.concatenate([shortlist.exponents, exponents])
                odd = np.concatenate([shortlist.odd, odd])
            sparse = shortlist.exact
        else:
            exponents, odd = first_start(head, self.space)
            sparse = [Candidate(v, self.space.kept) for v in self.space.scales[: 2 * FINALISTS]]
        history: list[Fit] = []
        network = self.space.free_network(head, exponents, odd)
        self.levels.append(Level(train(head, network, MEDIUM, EXPLORE_STEPS, history=history), sparse, history))

    def _settle(self) -> list[Scored]:
        """Refit on the whole sample, round, and rank all the exact candidates."""
        fresh = [level for level in self.levels if level.refit is None]
        for level in fresh:
            level.refit = train(self.sample, level.starts.best().network, FINE, REFIT_STEPS)
        closest = min((level.refit for level in self.levels if level.refit), key=_total)
        self.ranking = Ranking.of(self.sample, closest)
        for level in fresh:
            level.scored = self._score(level)
        best: dict[tuple[Vector, ...], Scored] = {}
        for candidate, fit in (pair for level in self.levels for pair in level.scored):
            length = self.space.length(candidate)
            scored = Scored(candidate, fit, length, self.ranking.cost(fit)[0] + length)
            if candidate.essence not in best or scored.score < best[candidate.essence].score:
                best[candidate.essence] = scored
        return sorted(best.values(), key=lambda scored: round(scored.score, 4))

    def _score(self, level: Level) -> list[tuple[Candidate, Fit]]:
        refit, space = level.refit, self.space
        assert refit is not None
        trusts = {self.ranking.trust(refit), min(1.0, 8 * self.ranking.trust(refit))}
        rounded = [c for trust in sorted(trusts) for c in roundings(refit, space, trust)]
        shortest: dict[tuple[Vector, ...], Candidate] = {}
        for candidate in sorted([*level.sparse, *rounded], key=space.length):
            shortest.setdefault(candidate.essence, candidate)
        forms: dict[tuple[Vector, ...], list[tuple[Array, Array]]] = {key: [] for key in shortest}
        for key, candidate in {c.essence: c for c in reversed(level.sparse)}.items():
            forms[key].append((candidate.array, space.parities(candidate)))
        for key, candidate in {c.essence: c for c in reversed(rounded)}.items():
            forms[key].append(_like(refit, candidate))
            if space.signed:
                forms[key].append((candidate.array, space.parities(candidate)))
        owners = [shortest[key] for key, each in forms.items() for _ in each]
        exponents, odd = (np.array(a) for a in zip(*(f for each in forms.values() for f in each), strict=True))
        network = space.held_network(self.sample, exponents, odd)
        fits = train(self.sample, network, FINE, SCORE_STEPS, race=False)
        return [(candidate, fits[[i]]) for i, candidate in enumerate(owners)]


def _total(fit: Fit) -> float:
    return float(fit.cost + fit.freedom)


def _like(fit: Fit, candidate: Candidate) -> tuple[Array, Array]:
    """A candidate in the form nearest to a fit's, with that fit's signs."""
    raw, odd = (t[0].cpu().numpy() for t in (fit.network.exponents, fit.network.odd))
    groups = candidate.array[1:]
    onto = np.linalg.pinv(groups) @ groups
    scale = candidate.array[0] + (raw[0] - candidate.array[0]) @ onto
    return np.vstack([scale, raw[1:] @ onto]), odd * candidate.array.any(0)
