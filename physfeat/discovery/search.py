"""One search: what the levels propose is refitted, rounded, and put in one ranking."""

from collections.abc import Iterator
from dataclasses import replace

from physfeat.discovery.calibration import REFIT_STEPS, WHITE, calibrate
from physfeat.discovery.critic import Fit
from physfeat.discovery.length import GROUP_COST
from physfeat.discovery.levels import PLAIN_SCALES, Levels
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rounding import roundings
from physfeat.discovery.scoring import CLOSE, Form, Scored, Scores, distinct
from physfeat.discovery.space import Candidate
from physfeat.discovery.spline import MEDIUM
from physfeat.discovery.training import descend, train

# Steps after which a refit that is not promising is given up.
FIRST_STEPS = 2
# An answer this many nats shorter than the winner gets a second fit.
CLEARLY_SHORTER = 2.0


class Search:
    """The search of one sample. With `reshape`, it first finds how the target's noise is sized."""

    def __init__(self, levels: Levels, reshape: bool) -> None:
        self.levels, self.space = levels, levels.space
        best = min(levels, key=lambda level: level.start.total)
        self.sample, pilot = calibrate(levels.sample, best.start, reshape)
        if signed := levels.resigned(self.sample, pilot, self.sample.detail):
            self.sample, pilot = calibrate(self.sample, signed, reshape)
        best.refit = self.closest = pilot  # the likeliest fit, with every row counted in full
        self.scores = Scores(self.sample, self.space, Ranking.of(self.sample, pilot))
        self._settle()
        while len(self.winner.candidate.groups) == levels.groups < levels.most_groups:
            levels.grow()
            self._settle()

    @property
    def ranked(self) -> list[Scored]:
        """The answers, best first."""
        return self.scores.ranked

    @property
    def winner(self) -> Scored:
        """The best answer."""
        return self.ranked[0]

    @property
    def ranking(self) -> Ranking:
        """What the sample's rows are worth."""
        return self.scores.ranking

    def _settle(self) -> None:
        """Refit new levels on the whole sample, round them, and score their exact candidates."""
        fresh = [
            (level, level.refit or self._refit(level.start))
            for level in self.levels
            if not level.scored
        ]
        fresh.sort(key=lambda pair: pair[1].total)
        if fresh[0][1].total < self.closest.total:
            self.closest = fresh[0][1]
            self.scores.rerank(Ranking.of(self.sample, self.closest))
        for level, refit in fresh:
            level.refit, level.scored = refit, True
            self._score(level.sparse, refit)
        self._challenge()

    def _refit(self, start: Fit) -> Fit:
        """A start with a group too many would creep on, fitting noise, so it is cut short."""
        fit = train(self.sample, start.network, self.sample.detail, FIRST_STEPS, start.noise)
        leads = start.total <= min(level.start.total for level in self.levels)
        if leads or fit.total < self.closest.total + fit.gain * REFIT_STEPS:
            return descend(self.sample, fit, self.sample.detail, REFIT_STEPS)
        return fit

    def _score(self, sparse: list[Candidate], refit: Fit) -> None:
        space = self.space
        if self._cannot_win(refit):
            forms = [Form.plain(candidate, space) for candidate in sparse[:1]]
        else:
            breadth = self.levels.breadth
            rounded = distinct(
                c for fit in self._views(refit) for c in roundings(fit, space, breadth)
            )
            plain = distinct([*sparse, *(rounded if space.signed else [])])
            forms = [Form.plain(c, space) for c in plain] + [Form.like(c, refit) for c in rounded]
        if forms:
            self.scores.add(forms, refit.noise)

    def _cannot_win(self, refit: Fit) -> bool:
        """With more groups than the winner, no rounding is shorter, or closer than the refit."""
        groups = refit.network.groups
        if not self.ranked or groups <= len(self.winner.candidate.groups):
            return False
        at_best = self.ranking.costs(replace(refit, freedom=0 * refit.freedom), groups)[0]
        return at_best + self.winner.length + GROUP_COST > self.winner.score + CLOSE

    def _views(self, refit: Fit) -> Iterator[Fit]:
        """The refit under each reading of its errors that may suggest other fractions."""
        yield self.ranking.believed(self.sample, refit)
        if self.ranking.share < WHITE:
            yield refit
        # Large offsets let a few cases float apart; without them, the cases have to collapse.
        if self.sample.cases and refit.network.groups and self.ranking.excess_offset(refit) > 1:
            yield train(replace(self.sample, case=None), refit.network, MEDIUM, REFIT_STEPS)

    def _challenge(self) -> None:
        """Fit shorter answers in the winner's form, which may be all that it owes its lead to."""
        winner, *others = self.ranked
        groups, length = winner.candidate.groups, self.scores.length
        if not groups:
            return
        rescaled = [Candidate(scale, groups) for scale in self.space.scales[:PLAIN_SCALES]]
        same = [each.candidate for each in others if len(each.candidate.groups) == len(groups)]
        fewer = [
            each.candidate for each in others if 0 < len(each.candidate.groups) == len(groups) - 1
        ]
        plainer = [
            [c for c in kind if length(c) < winner.length - CLEARLY_SHORTER]
            for kind in (same, rescaled)
        ]
        for rivals in (plainer[0][:1] + plainer[1], fewer[:1] + sorted(fewer[:4], key=length)[:1]):
            if forms := [Form.like(candidate, winner.fit) for candidate in distinct(rivals)]:
                self.scores.add(forms, winner.fit.noise)
