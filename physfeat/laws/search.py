"""The search for a law: propose on a few hundred rows, confirm on all, and weigh the rows anew."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physfeat.laws.evaluate import Array
from physfeat.laws.grammar import LINKS, Vocabulary
from physfeat.laws.growth import neighbours
from physfeat.laws.model import Function, Term, count_terms, shape, values
from physfeat.laws.noise import WHITE, Neighbourhood, Noise
from physfeat.laws.pool import SIZE, Pool
from physfeat.laws.refine import Fit, Sample, refit
from physfeat.laws.rows import Rows
from physfeat.laws.space import Points
from physfeat.laws.sums import Shelf, polynomials, power_law, signed_scale, sparse_sums

# A longer table is searched on this many of its rows. The final constants come from all.
MOST_SEARCHED = 20_000
# Rows on which models are proposed.
SEARCH_ROWS = 300
# Unless the user asks for more: the longest sum, and the most fitted numbers.
MOST_TERMS = 7
MOST_NUMBERS = 10
# However smooth residuals are, they count as this many observations when models are compared.
LEAST_EVIDENCE = 60
# The rows of the limits weigh this many times as much as all others, and are this precise.
LIMIT_WEIGHT = 10.0
LIMIT_PRECISION = 1e-4


class Round(NamedTuple):
    """The libraries to select sums from, and the number of models to grow after that."""

    shelves: Sequence[Shelf]
    grown: int


# Small libraries come first: they are quick, and their terms have fewer look-alikes.
ROUNDS = (
    Round([Shelf(10), Shelf(40), Shelf(40, 150)], 3),
    Round([Shelf(350), Shelf(200, 1000)], 6),
    Round([Shelf(15, 60, reused=True), Shelf(100, 400, reused=True)], 8),
    Round([Shelf(40, 160, reused=True)], 8),
)


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a law."""

    max_terms: int | None = None
    polynomial: bool = False
    terms: Sequence[Function] = ()
    limits: Rows | None = None
    sign: int = 0


def searched(rows: Rows, wishes: Wishes, seed: int) -> "Search":
    """A finished search of these rows."""
    count = len(rows.target)
    if count > MOST_SEARCHED:
        chosen = np.sort(np.random.default_rng(seed).choice(count, MOST_SEARCHED, replace=False))
        search = Search(rows, wishes, seed)
        search.adopt(searched(rows.take(chosen), wishes, seed))
        return search
    search = Search(rows, wishes, seed)
    if wishes.polynomial:
        search.among_polynomials()
        return search
    search.among_all()
    if search.noise.smooth and not search.whole.solved:
        # Every law only approximates, so those that the pick prefers get a search of their own.
        points = Points(search.space.narrowed(), rows.points.table)
        narrow = Search(replace(rows, points=points), wishes, seed)
        narrow.among_all()
        search.adopt(narrow)
    return search


class Search:
    """One search. `whole` holds its fits to all rows, under the `noise` that the best one shows."""

    def __init__(self, rows: Rows, wishes: Wishes, seed: int) -> None:
        self.rows, self.wishes, self.space = rows, wishes, rows.points.space
        self.around = Neighbourhood(rows)
        self._max_terms = wishes.max_terms or MOST_TERMS
        self._random = np.random.default_rng(seed)
        self._grown: set[Hashable] = set()
        self._seen: list[Term] = []
        size = np.abs(rows.target)
        crosses = rows.target.min() <= 0 <= rows.target.max()
        weights = np.sqrt(rows.weights) / (size + crosses * (np.median(size) or size.mean()))
        self._first = Sample(rows.points, rows.target, weights, min(len(size), 100))
        self._weigh(values(power_law(self._first, self.space.scale, []), rows.points))

    def candidates(self) -> list[Term]:
        """The models from which a front can be drawn."""
        return [*(fit.model for fit in self.whole.ranked()), *self._seen]

    def adopt(self, other: "Search") -> None:
        """Take over the candidates of another search, and the noise of the most accurate."""
        self._seen = [*self.candidates(), *other.candidates()]
        self._weigh(values(min(self._seen, key=self.whole.sample.rss), self.rows.points))

    def allowed(self, fit: Fit) -> bool:
        """Whether a fit is short enough, and has the sign asked for."""
        most = min(max(MOST_NUMBERS, self._max_terms), max(len(self.rows.target) // 2, 1))
        short = count_terms(fit.model) <= self._max_terms and len(fit.slopes) <= most
        return short and not (fit.values * self.wishes.sign < 0).any()

    def among_polynomials(self) -> None:
        """Search the polynomials in the discovered groups."""
        for _ in range(3):
            sample = self.whole.sample
            models = polynomials(sample, self.wishes.terms, self._max_terms)
            fits = [fit for model in models if (fit := refit(model, sample, steps=0))]
            fits.sort(key=lambda fit: fit.score)
            self._seen = [fit.model for fit in fits]
            self._weigh(fits[0].values)

    def among_all(self) -> None:
        """Search the whole grammar, the plain forms first."""
        space, first = self.space, self._first
        law = power_law(first, signed_scale(first), space.basis)
        for _ in range(2):
            self._weigh(values(law, first.points))
            law = getattr(refit(law, self.whole.sample), "model", law)
        level = Term(float(self.wishes.sign or 1), space.magnitude(space.scale))
        self.whole.add(
            [law, *(power_law(first, space.scale, g) for g in (space.groups, [])), level]
        )
        if self.whole.solved or not (space.circuits or space.signed):
            return
        chosen, chances = self._draw()
        sample = self.whole.sample
        words = Vocabulary(sample.points.take(chosen), self.wishes.terms, sample.per_number)
        for each in ROUNDS:
            sample, settled = self._condensed(chosen, chances)
            best = self.whole.best
            if settled and len(best.slopes) == 1 and not (best.model.factors or self.wishes.terms):
                return
            pool = Pool(replace(sample, points=words.points), self.allowed)
            pool.add(self.whole.shortlist(), steps=3)
            if each is ROUNDS[0]:
                self._seen += polynomials(pool.sample.lenient, (), self._max_terms, logarithms=True)
                pool.add(self._seen)
            self._propose(pool, words, law, each)
            self._seen += {len(fit.slopes): fit.model for fit in reversed(pool.ranked())}.values()
            self._confirm(pool.shortlist())
            if self.whole.solved:
                return

    def _propose(self, pool: Pool, words: Vocabulary, law: Term, round_: Round) -> None:
        for shelf in round_.shelves:
            functions = (
                words.reused(fit.model for fit in pool.ranked()) if shelf.reused else words.plain
            )
            for link in LINKS:
                if not pool.solved:
                    pool.add(
                        sparse_sums(
                            pool.sample, words, link, law, shelf, functions, self._max_terms
                        )
                    )
        # The best model not yet grown of each size has its turn, the smallest first.
        floor = 0.0
        for _ in range(round_.grown):
            if pool.solved or not (front := pool.front(skip=self._grown)):
                return
            fit = next((fit for fit in front if fit.cost >= floor), front[0])
            floor = (fit.cost // SIZE + 1) * SIZE
            self._grown.add(shape(fit.model))
            pool.add(neighbours(fit, pool.sample, words))

    def _confirm(self, models: Iterable[Term]) -> None:
        """Fit models to all rows, weighed by the residuals of the best."""
        known = {shape(model): model for model in (*self.whole.shortlist(), *models)}
        fits = [
            fit for model in known.values() if (fit := refit(model, self.whole.sample, steps=3))
        ]
        self._weigh(min(fits, key=lambda fit: fit.rss).values)
        self.whole.add(fit.model for fit in sorted(fits, key=lambda fit: fit.score))

    def _weigh(self, prediction: Array) -> None:
        rows, limits = self.rows, self.wishes.limits
        self.noise: Noise = self.around.noise(prediction[: len(rows.target)])
        weights = self.noise.weights
        sample = Sample(
            rows.points,
            rows.target,
            weights,
            self._evidence(self.noise.evidence),
            0,
            self.noise.smooth,
        )
        if limits:
            total = float(np.sum(np.square(weights * rows.target)))
            pull = np.sqrt(LIMIT_WEIGHT * total * limits.weights / len(limits.weights))
            sample = Sample(
                rows.points.joined(limits.points),
                np.append(rows.target, limits.target),
                np.append(weights, pull),
                sample.evidence,
                LIMIT_PRECISION**2 * total,
                sample.smooth,
            )
        self.whole: Pool = Pool(sample, self.allowed)

    def _evidence(self, measured: float) -> float:
        return max(measured, min(len(self.rows.target), LEAST_EVIDENCE))

    def _draw(self) -> tuple[NDArray[np.intp], Array]:
        """The rows to propose on, and their chances: the extremes for sure, and weighty rows often."""
        sample, count = self.whole.sample, len(self.rows.target)
        share = np.square(sample.weights * sample.target)[:count]
        chances = np.ones(len(sample.target))
        if count > 2 * SEARCH_ROWS:
            chances[:count] = np.minimum(SEARCH_ROWS * (share / share.sum() + 1 / count) / 2, 1)
            chances[self.around.extremes] = 1
        chosen = np.flatnonzero(self._random.random(len(chances)) < chances)
        return chosen, chances[chosen]

    def _condensed(self, chosen: NDArray[np.intp], chances: Array) -> tuple[Sample, bool]:
        """A few rows that stand for all, and whether the best fit leaves nothing but noise.

        Where the rest is noise, the few rows take the values of a smooth fit to all rows.
        """
        whole, best, real = self.whole.sample, self.whole.best, slice(len(self.rows.target))
        weights = whole.weights[chosen] / np.sqrt(chances)
        raw = replace(whole, target=whole.target[chosen], weights=weights)
        if len(chosen) == len(whole.target):
            return raw, False
        residual = ((whole.target - best.values) * whole.weights)[real]
        slopes = np.vstack([fit.slopes[:, real] for fit in self.whole.fits.values()])
        rest, settled = self.around.roughness(residual, (best.values * whole.weights)[real], slopes)
        if self.around.correlation(rest) > WHITE:
            return replace(raw, evidence=min(raw.evidence, len(chosen))), False
        target = whole.target.copy()
        target[real] -= np.where(self.noise.wild, 0, rest / whole.weights[real])
        evidence, unexplained = (
            self._evidence(self.around.evidence(rest)),
            whole.unexplained + rest @ rest,
        )
        return Sample(
            whole.points, target[chosen], weights, evidence, unexplained
        ), settled and not self.wishes.limits
