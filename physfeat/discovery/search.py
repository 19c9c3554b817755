"""The search: both routes propose, with one more group at a time, and one ranking decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.length import GROUP_COST
from physfeat.discovery.training import descend, train
from physfeat.discovery.mine import mine_starts
from physfeat.discovery.network import Step
from physfeat.discovery.noise import reshape_errors
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rounding import roundings
from physfeat.discovery.sample import Sample
from physfeat.discovery.scoring import CLOSE, Form, Scored, Scores, distinct
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.sparse import SparseRoute
from physfeat.discovery.spline import FINE, MEDIUM
from physfeat.discovery.starts import first_start, further_starts

# Rows on which the starts are trained, before the best goes on to the whole sample.
EXPLORED_ROWS = 512
# The most Gauss-Newton steps from a start, and in a refit.
EXPLORE_STEPS, REFIT_STEPS = 20, 15
# Steps after which a refit that is not promising is given up.
FIRST_STEPS = 2
# Minimal scales that are scored with no further group.
PLAIN_SCALES = 6
# The noise's shape is read only from residuals that are at least this white.
WHITE = 0.5
# Candidates taken from each list of proposals. A sample with few rows affords twice as many.
BREADTH = 4


@dataclass
class Level:
    """What is known about the answers with one number of groups."""

    start: Fit  # the best of the continuous route, on the first rows
    sparse: list[Candidate]
    history: list[Step]
    refit: Fit | None = None  # on the whole sample
    scored: bool = False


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
        self._breadth = BREADTH if len(sample) > EXPLORED_ROWS // 2 else 2 * BREADTH
        self._sparse = SparseRoute(sample, space, self._breadth)

        self._explore()
        while self._can_grow() and self._last_level_pays():
            self._explore()
        best = min(self.levels, key=lambda level: level.start.total)
        best.refit = train(self.sample, best.start.network, FINE, REFIT_STEPS, best.start.noise)
        if reshape and (sample.crosses_zero or Ranking.of(sample, best.refit).share > WHITE):
            self.sample = reshape_errors(sample, best.refit)
        if self.sample is not sample:
            pilot = best.refit
            best.refit = train(self.sample, pilot.network, FINE, REFIT_STEPS, pilot.noise)
        self.scores = Scores(self.sample, space, Ranking.of(self.sample, best.refit))
        self._settle()
        while self._can_grow() and len(self.winner.candidate.groups) == self._groups():
            self._explore()
            self._settle()

    @property
    def ranked(self) -> list[Scored]:
        """The answers, best first."""
        return self.scores.ranked

    @property
    def ranking(self) -> Ranking:
        """What the sample's rows are worth."""
        return self.scores.ranking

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

    def _settle(self) -> None:
        """Refit new levels on the whole sample, round them, and score their exact candidates."""
        fresh, closest = [level for level in self.levels if not level.scored], self.closest
        for level in fresh:
            level.refit = level.refit or self._refit(level.start, closest)
        if self.closest is not closest:
            self.scores.rerank(Ranking.of(self.sample, self.closest))
        for level, refit in sorted(
            ((each, each.refit) for each in fresh if each.refit), key=lambda pair: pair[1].total
        ):
            level.scored = True
            self._score(level.sparse, refit)
        self._challenge()

    def _refit(self, start: Fit, closest: Fit) -> Fit:
        """A start that has one group too many creeps on for long, fitting noise, so it is cut short."""
        behind = start.total > min(level.start.total for level in self.levels)
        fit = train(
            self.sample, start.network, FINE, FIRST_STEPS if behind else REFIT_STEPS, start.noise
        )
        if behind and fit.total < closest.total + fit.gain * REFIT_STEPS:
            return descend(self.sample, fit, FINE, REFIT_STEPS)
        return fit

    def _score(self, sparse: list[Candidate], refit: Fit) -> None:
        space, groups = self.space, refit.network.groups
        if self.ranked and groups > len(self.winner.candidate.groups):
            # No rounding fits better than the free exponents, or is shorter than the best answer.
            at_best = self.ranking.costs(replace(refit, freedom=0 * refit.freedom), groups)[0]
            if at_best + self.winner.length + GROUP_COST > self.winner.score + CLOSE:
                if sparse:
                    self.scores.add([Form.plain(sparse[0], space)], refit.noise)
                return
        rounded = distinct(c for fit in self._views(refit) for c in roundings(fit, space, self._breadth))
        forms = [
            Form.plain(c, space) for c in distinct([*sparse, *(rounded if space.signed else [])])
        ]
        if forms := forms + [Form.like(c, refit) for c in rounded]:
            self.scores.add(forms, refit.noise)

    def _views(self, refit: Fit) -> Iterator[Fit]:
        """The refit under each reading of its errors that may suggest other fractions."""
        yield self.ranking.believed(self.sample, refit)
        if self.ranking.share < WHITE:
            yield refit
        # Large offsets let a few cases float apart; without them, the cases have to collapse.
        if self.sample.cases and refit.network.groups and self.ranking.excess_offset(refit) > 1:
            pooled = replace(self.sample, case=None)
            yield train(pooled, refit.network, MEDIUM, REFIT_STEPS)

    def _challenge(self) -> None:
        """Give the best shorter answer the winner's axes, in case a group only lent the spline one."""
        winner, *others = self.ranked
        count = len(winner.candidate.groups)
        shorter = [each for each in others if 0 < len(each.candidate.groups) == count - 1]
        if shorter:
            self.scores.add([Form.like(shorter[0].candidate, winner.fit)], winner.fit.noise)
