"""Fitting exact candidates on the whole sample, so that they can be ranked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from physfeat.discovery.critic import Fit, train
from physfeat.discovery.length import Lengths
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.spline import FINE
from physfeat.groups.exact import Vector

# The most steps that a candidate gets to settle its spline and its noise.
STEPS = 10
# A candidate that trails by more nats than this is not polished further.
HOPELESS = 30.0


@dataclass(frozen=True)
class Form:
    """A candidate, and the way of writing it from which its fit starts."""

    candidate: Candidate
    exponents: Array
    odd: Array

    @classmethod
    def plain(cls, candidate: Candidate, space: Space) -> "Form":
        """The candidate as it is written."""
        return cls(candidate, candidate.array, space.parities(candidate))

    @classmethod
    def like(cls, candidate: Candidate, fit: Fit) -> "Form":
        """The candidate in the form nearest to a fit's, which may have more axes than it needs."""
        raw, odd = (t[0].cpu().numpy() for t in (fit.network.exponents, fit.network.odd))
        groups = candidate.array[1:]
        onto = np.linalg.pinv(groups) @ groups
        scale = candidate.array[0] + (raw[0] - candidate.array[0]) @ onto
        return cls(candidate, np.vstack([scale, raw[1:] @ onto]), odd * candidate.array.any(0))


@dataclass(frozen=True)
class Scored:
    """An exact candidate with its fit, and its length and score in nats."""

    candidate: Candidate
    fit: Fit
    length: float
    score: float


class Scores:
    """The candidates fitted so far on one sample."""

    def __init__(self, sample: Sample, space: Space) -> None:
        self.sample, self.space, self._measure = sample, space, Lengths(space)
        self._fits: list[tuple[Candidate, Fit]] = []
        self._lengths: dict[tuple[Vector, ...], float] = {}

    def length(self, candidate: Candidate) -> float:
        """The description length of a candidate's answer."""
        if candidate.essence not in self._lengths:
            self._lengths[candidate.essence] = float(self._measure(candidate))
        return self._lengths[candidate.essence]

    def add(self, forms: Sequence[Form], ranking: Ranking) -> None:
        """Fit forms that have the same numbers of groups and of axes, as one batch."""
        spans = np.array([form.candidate.array[1:] for form in forms])
        exponents, odd = np.array([f.exponents for f in forms]), np.array([f.odd for f in forms])
        network = self.space.held_network(self.sample, spans, exponents, odd)
        fits = train(self.sample, network, FINE, STEPS, slack=HOPELESS / ranking.share)
        self._fits += [(form.candidate, fits[i : i + 1]) for i, form in enumerate(forms)]

    def aside(self, forms: Sequence[Form], ranking: Ranking) -> Scored:
        """The best of some forms, which do not join the ranking. A known answer keeps its score."""
        apart = Scores(self.sample, replace(self.space, kept=(), pinned_scale=None))
        apart.add(forms, ranking)
        best = apart.ranked(ranking)[0]
        pins = apart.length(self.ranked(ranking)[0].candidate) - self.ranked(ranking)[0].length
        same = [s for s in self.ranked(ranking) if s.candidate.essence == best.candidate.essence]
        if same:
            return replace(same[0], candidate=best.candidate)
        return replace(best, length=best.length - pins, score=best.score - pins)

    def ranked(self, ranking: Ranking) -> list[Scored]:
        """Each answer once, in its best fit, and the best answer first."""
        scored = (
            Scored(c, fit, self.length(c), ranking.cost(fit, len(c.groups)) + self.length(c))
            for c, fit in self._fits
        )
        return _first_of_each(sorted(scored, key=lambda each: round(each.score, 4)))


def _first_of_each(scored: Iterable[Scored]) -> list[Scored]:
    first: dict[tuple[Vector, ...], Scored] = {}
    for each in scored:
        first.setdefault(each.candidate.essence, each)
    return list(first.values())


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The first form of each answer."""
    first: dict[tuple[Vector, ...], Candidate] = {}
    for candidate in candidates:
        first.setdefault(candidate.essence, candidate)
    return list(first.values())
