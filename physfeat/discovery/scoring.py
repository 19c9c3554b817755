"""Fitting exact candidates on the whole sample, so that they can be ranked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from physfeat.discovery.critic import Fit, Noise
from physfeat.discovery.length import Lengths
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.training import CONVERGED, begin, descend
from physfeat.groups.span import Span

# Steps in each round of fitting. After each, only the candidates that may yet win go on.
ROUNDS = (1, 2, 3, 6)
# They are those within this many nats of the best, after this many more rounds at their pace.
CLOSE, FURTHER_ROUNDS = 8.0, 3

_Item = TypeVar("_Item")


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
        raw, odd = fit.network.leading()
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
    """The candidates fitted so far on one sample, under one ranking."""

    def __init__(self, sample: Sample, space: Space, ranking: Ranking) -> None:
        self.sample, self.space, self.ranking = sample, space, ranking
        self.ranked: list[Scored] = []  # each answer once, in its best fit, and the best first
        self._measure = Lengths(space)
        self._lengths: dict[Span, float] = {}

    def length(self, candidate: Candidate) -> float:
        """The description length of a candidate's answer."""
        if candidate.essence not in self._lengths:
            self._lengths[candidate.essence] = float(self._measure(candidate))
        return self._lengths[candidate.essence]

    def rerank(self, ranking: Ranking) -> None:
        """Score everything again, by another measure of what the rows are worth."""
        self.ranking, before, self.ranked = ranking, self.ranked, []
        self._enter([self._scored([each.candidate], each.fit)[0] for each in before])

    def add(self, forms: Sequence[Form], like: Noise | None = None) -> None:
        """Fit forms that have the same numbers of groups and of axes, starting from `like`."""
        candidates = [form.candidate for form in forms]
        exponents, odd = np.array([f.exponents for f in forms]), np.array([f.odd for f in forms])
        spans = np.array([candidate.array[1:] for candidate in candidates])
        network = self.space.held_network(self.sample, spans, exponents, odd)
        fit = begin(self.sample, network, self.sample.detail, like)
        for steps in ROUNDS:
            before, fit = fit.cost, descend(self.sample, fit, self.sample.detail, steps)
            scored = self._scored(candidates, fit)
            self._enter(scored)
            paces = (before - fit.cost + fit.gain).tolist()
            reach = self.ranked[0].score + CLOSE
            going = [
                i
                for i, (each, pace) in enumerate(zip(scored, paces, strict=True))
                if pace > CONVERGED
                and each.score - FURTHER_ROUNDS * self.ranking.share * pace < reach
            ]
            if not going:
                break
            candidates, fit = [candidates[i] for i in going], fit[going]

    def aside(self, forms: Sequence[Form]) -> Scored:
        """The best of some forms, which do not join the ranking. A known answer keeps its score."""
        apart = Scores(self.sample, replace(self.space, kept=(), pinned_scale=None), self.ranking)
        apart.add(forms)
        best = apart.ranked[0]
        for known in self.ranked:
            if known.candidate.essence == best.candidate.essence:
                return replace(known, candidate=best.candidate)
        pins = apart.length(self.ranked[0].candidate) - self.ranked[0].length
        return replace(best, length=best.length - pins, score=best.score - pins)

    def _scored(self, candidates: Sequence[Candidate], fit: Fit) -> list[Scored]:
        costs = self.ranking.costs(fit, len(candidates[0].groups))
        return [
            Scored(candidate, fit[i : i + 1], self.length(candidate), cost + self.length(candidate))
            for i, (candidate, cost) in enumerate(zip(candidates, costs, strict=True))
        ]

    def _enter(self, scored: Iterable[Scored]) -> None:
        # Rounded, so that round-off does not choose between answers that fit alike.
        best_first = sorted([*self.ranked, *scored], key=lambda each: round(each.score, 4))
        self.ranked = _firsts(best_first, lambda each: each.candidate)


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The first form of each answer."""
    return _firsts(candidates, lambda candidate: candidate)


def _firsts(items: Iterable[_Item], candidate: Callable[[_Item], Candidate]) -> list[_Item]:
    first: dict[Span, _Item] = {}
    for item in items:
        first.setdefault(candidate(item).essence, item)
    return list(first.values())
