"""The search: both routes propose, with one more group at a time, and one ranking decides."""

from dataclasses import dataclass

import numpy as np

from physfeat.discovery.critic import Fit, train
from physfeat.discovery.mine import mine_starts
from physfeat.discovery.network import Step
from physfeat.discovery.noise import reshape_errors
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rounding import roundings
from physfeat.discovery.sample import Sample
from physfeat.discovery.scoring import Form, Scored, Scores, distinct
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.sparse import SparseRoute
from physfeat.discovery.spline import FINE, MEDIUM
from physfeat.discovery.starts import first_start, further_starts

# Rows on which the starts are trained, before the best goes on to the whole sample.
EXPLORED_ROWS = 512
# The most Gauss-Newton steps from a start, and in a refit.
EXPLORE_STEPS, REFIT_STEPS = 20, 15
# Minimal scales that are scored with no further group.
PLAIN_SCALES = 6
# The noise's shape is read only from residuals that are at least this white.
WHITE = 0.5
# Roundings are also made with this much more trust in the data, to offer finer fractions.
BOLD = 8


@dataclass
class Level:
    """What is known about the answers with one number of groups."""

    start: Fit  # the best of the continuous route, on the first rows
    sparse: list[Candidate]
    history: list[Step]
    refit: Fit | None = None  # on the whole sample


class Search:
    """One search of one sample. `ranked` holds the answers, best first."""

    def __init__(
        self,
        sample: Sample,
        space: Space,
        critic: str,
        seed: int,
        most_groups: int,
        reshape: bool = True,
    ) -> None:
        self.sample, self.space, self.critic = sample, space, critic
        self.levels: list[Level] = []
        self._rng = np.random.default_rng(seed)
        self._most_groups = min(most_groups, len(space.directions))
        self._sparse = SparseRoute(sample, space)

        self._explore()
        while self._can_grow() and self._last_level_pays():
            self._explore()
        if reshape:
            self._reshape()
        self.scores = Scores(self.sample, space)
        self._settle()
        while self._can_grow() and len(self.winner.candidate.groups) == self._groups():
            self._explore()
            self._settle()

    @property
    def ranked(self) -> list[Scored]:
        """The answers, best first."""
        return self.scores.ranked(self.ranking)

    @property
    def winner(self) -> Scored:
        """The best answer."""
        return self.ranked[0]

    @property
    def closest(self) -> Fit:
        """The fit that is likeliest with its exponents free and every row counted."""
        return min((level.refit for level in self.levels if level.refit), key=lambda f: f.total)

    def _groups(self) -> int:
        return self.levels[-1].start.network.groups

    def _can_grow(self) -> bool:
        return self._groups() < self._most_groups

    def _last_level_pays(self) -> bool:
        return len(self.levels) == 1 or self.levels[-1].start.total < self.levels[-2].start.total

    def _explore(self) -> None:
        """Train starts with one more group, on the first rows."""
        head, space = self.sample.head(EXPLORED_ROWS), self.space
        history: list[Step] = []
        if not self.levels:
            starts = [first_start(head, space)]
            sparse = [Candidate(v, space.kept) for v in space.scales[:PLAIN_SCALES]]
        else:
            previous = self.levels[-1].start
            shortlist = self._sparse.extend(previous)
            sparse = shortlist.exact
            if self.critic == "mine":
                starts = [mine_starts(self.sample, space, previous, self._rng, history)]
            else:
                starts = [shortlist.starts, further_starts(head, space, previous, self._rng)]
        network = space.free_network(head, *map(np.concatenate, zip(*starts, strict=True)))
        steps = None if history else history
        best = train(head, network, MEDIUM, EXPLORE_STEPS, history=steps).best()
        if space.signed:  # which signs a group takes shows only once its exponents have settled
            exponents = best.network.exponents.cpu().numpy()
            network = space.free_network(head, exponents, space.likely_odd(exponents[0])[None])
            best = Fit.join([best, train(head, network, MEDIUM, EXPLORE_STEPS)]).best()
        self.levels.append(Level(best, sparse, history))

    def _reshape(self) -> None:
        start = min((level.start for level in self.levels), key=lambda fit: fit.total)
        pilot = train(self.sample, start.network, FINE, 4)
        if self.sample.crosses_zero or Ranking.of(self.sample, pilot).share > WHITE:
            self.sample = reshape_errors(self.sample, pilot)

    def _settle(self) -> None:
        """Refit new levels on the whole sample, round them, and score their exact candidates."""
        fresh = [level for level in self.levels if level.refit is None]
        refits = [train(self.sample, level.start.network, FINE, REFIT_STEPS) for level in fresh]
        for level, refit in zip(fresh, refits, strict=True):
            level.refit = refit
        self.ranking = Ranking.of(self.sample, self.closest)
        for level, refit in zip(fresh, refits, strict=True):
            trust = self.ranking.trust(refit)
            trusts = sorted({trust, min(1.0, BOLD * trust)})
            rounded = distinct(c for each in trusts for c in roundings(refit, self.space, each))
            plain = distinct([*level.sparse, *(rounded if self.space.signed else [])])
            forms = [Form.plain(c, self.space) for c in plain]
            if forms := forms + [Form.like(c, refit) for c in rounded]:
                self.scores.add(forms, self.ranking)
        self._challenge()

    def _challenge(self) -> None:
        """Give the best shorter answer the winner's axes, in case a group only lends the spline one."""
        winner, *others = self.ranked
        count = len(winner.candidate.groups)
        shorter = [each for each in others if 0 < len(each.candidate.groups) == count - 1]
        if shorter:
            self.scores.add([Form.like(shorter[0].candidate, winner.fit)], self.ranking)
