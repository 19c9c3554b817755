"""Searching again with sums of like inputs, and keeping those that clearly pay.

Exploring the levels is the cheap part of a search. So each set of sums is explored, and the
search is finished only if its levels leave the outcome open.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import hypot, log
from typing import NamedTuple

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.levels import EXPLORED_ROWS, Levels
from physfeat.discovery.request import Request
from physfeat.discovery.rows import Rows
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Space
from physfeat.discovery.spline import Detail
from physfeat.discovery.sums import Sums, columns_of, propose_sums, total
from physfeat.discovery.training import train

# Without saving a group, a sum must cut the error to this share.
CLEAR_CUT = 0.7
# An error this small may be the spline's own, which any change of variables can happen to cut.
SPLINE_ERROR = 1e-3
# A level has few rows and few steps, so finishing may yet cut its error to this share.
LEEWAY = 0.8
# Steps in which a settled fit takes to a finer spline.
STEPS = 4


class Widened(NamedTuple):
    """A search of rows to whose inputs some sums were added."""

    rows: Rows
    sums: Sums
    search: Search

    @property
    def used(self) -> Sums:
        """The sums that the best answer has."""
        exponents = zip(self.rows.inputs, self.search.winner.candidate.array.T, strict=True)
        return {n: self.sums[n] for n, each in exponents if each.any() and n in self.sums}

    @property
    def mimics(self) -> set[str]:
        """Sums that only stand in for a curve: an odd power of `a + b` fits many an `F(a/b)`."""
        answer = self.search.winner.candidate
        parts = zip(self.rows.inputs, answer.scale, answer.array[1:].T, strict=True)
        odd = {n for n, power, in_groups in parts if power.denominator > 2 and not in_groups.any()}
        return {name for name in odd & self.sums.keys() if min(self.sums[name].values()) > 0}


def with_paying_sums(request: Request, rows: Rows, search: Search) -> Widened:
    """The search with the sums that pay, each beside the others; `search` itself if none does."""
    plain = Widened(rows, {}, search)
    sums = propose_sums(request.data, rows.inputs, search.winner)
    if not sums or not (trial := _Trial.of(request, plain, sums)).may_pay_over(search):
        return plain
    best = trial.finished()
    while mimics := best.mimics:
        if not (sums := {name: terms for name, terms in sums.items() if name not in mimics}):
            return plain
        best = _Trial.of(request, plain, sums).finished()
    if not best.used or not _pays(best.search, search):
        return plain
    used = best.used
    if len(used) < len(sums):
        narrow = _Trial.of(request, plain, used).finished()
        best = best if _pays(best.search, narrow.search) else narrow
    for name in list(used):
        fewer = {other: terms for other, terms in used.items() if other != name}
        if fewer and (trial := _Trial.of(request, plain, fewer)).may_match(best.search):
            without = trial.finished()
            if not _pays(best.search, without.search):
                best, used = without, fewer
    return best if best.used and _pays(best.search, search) else plain


def _pays(richer: Search, plainer: Search) -> bool:
    """True if a search with more sums scores better, and saves a group or much of the error."""
    ranking = min((richer, plainer), key=lambda search: search.closest.total).ranking
    new, old = richer.winner, plainer.winner
    scores = [ranking.costs(s.fit, len(s.candidate.groups))[0] + s.length for s in (new, old)]
    saves_group = len(new.candidate.groups) < len(old.candidate.groups)
    cuts_error = _ratio(float(new.fit.noise.error), float(old.fit.noise.error)) < CLEAR_CUT
    return scores[0] < scores[1] and (saves_group or cuts_error)


def _ratio(error: float, other: float) -> float:
    return hypot(error, SPLINE_ERROR) / hypot(other, SPLINE_ERROR)


class _Prospect(NamedTuple):
    """The most that a level can hope for, against the winner of another search."""

    more_groups: int
    error_ratio: float
    may_outscore: bool


@dataclass(frozen=True)
class _Trial:
    """A search with sums, of which only the levels have been explored."""

    rows: Rows
    sums: Sums
    levels: Levels

    @classmethod
    def of(cls, request: Request, plain: Widened, sums: Sums) -> "_Trial":
        values = {name: total(terms, plain.rows.inputs) for name, terms in sums.items()}
        rows = replace(plain.rows, inputs=plain.rows.inputs | values)
        sample = plain.search.sample.widened(np.array(list(values.values())))
        space = Space.of(request, rows, columns_of(request.data, sums))
        most_groups = len(plain.search.winner.candidate.groups)
        return cls(rows, sums, Levels(sample, space, "spline", request.seed, most_groups))

    def finished(self) -> Widened:
        return Widened(self.rows, self.sums, Search(self.levels, reshape=False))

    def may_pay_over(self, plainer: Search) -> bool:
        """False if no level comes near to saving a group, or much of the error."""
        return any(
            (each.more_groups < 0 and each.may_outscore) or each.error_ratio < CLEAR_CUT
            for each in self._prospects(plainer)
        )

    def may_match(self, richer: Search) -> bool:
        """False if a search with more sums is sure to pay over every level."""
        return any(
            each.may_outscore or (each.more_groups <= 0 and CLEAR_CUT * each.error_ratio < 1)
            for each in self._prospects(richer)
        )

    def _prospects(self, rival: Search) -> Iterator[_Prospect]:
        ranking, winner, detail = rival.ranking, rival.winner, rival.sample.detail
        known = _error(rival.sample, winner.fit, detail)
        for level in self.levels:
            error = LEEWAY * _error(self.levels.sample, level.start, detail)
            lost = log(hypot(error, ranking.tolerance) / hypot(known, ranking.tolerance))
            yield _Prospect(
                more_groups=level.start.network.groups - len(winner.candidate.groups),
                error_ratio=_ratio(error, known),
                may_outscore=ranking.share * ranking.rows * lost < winner.length,
            )


def _error(sample: Sample, fit: Fit, detail: Detail) -> float:
    """A fit's error on the rows that levels are explored on, with a spline of this detail."""
    return float(
        train(sample.head(EXPLORED_ROWS), fit.network, detail, STEPS, fit.noise).noise.error
    )
