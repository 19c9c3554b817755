"""The search for a law: propose on a few hundred rows, confirm on all, and weigh the rows anew."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import NamedTuple

from physfeat.laws.evaluate import Array
from physfeat.laws.grammar import LINKS, Vocabulary
from physfeat.laws.growth import neighbours
from physfeat.laws.model import Function, Term, count_terms, is_vouched, shape, values
from physfeat.laws.noise import Neighbourhood, Noise
from physfeat.laws.pool import SIZE, Pool
from physfeat.laws.refine import Fit, Sample, refit
from physfeat.laws.rows import Rows
from physfeat.laws.sampling import Draw, unweighed, weighed
from physfeat.laws.space import Points, Space
from physfeat.laws.sums import Shelf, polynomials, power_law, signed_scale, sparse_sums

# Unless the user asks for more: the longest sum, and the most fitted numbers.
DEFAULT_TERMS = 7
MOST_NUMBERS = 10
# The most in a short approximation, beside one for each group. Longer ones would crowd it out.
NARROW_NUMBERS = 5
# Each fitted number after the first needs this many rows.
ROWS_PER_NUMBER = 4
# A fit that is exact on this many rows more than it has numbers is no accident.
SPARE_ROWS = 3


class Round(NamedTuple):
    """The libraries to select sums from, and the number of models to grow after that."""

    shelves: Sequence[Shelf]
    grown: int


# Small libraries come first: they are quick, and their terms have fewer look-alikes.
ROUNDS = (
    Round([Shelf(10), Shelf(40), Shelf(40, 150)], 2),
    Round([Shelf(350), Shelf(16, 240), Shelf(200, 1000)], 6),
    Round([Shelf(15, 60, reused=True), Shelf(100, 400, reused=True)], 8),
    Round([Shelf(40, 160, reused=True)], 8),
)
# A short approximation starts from the models of the full search, which has tried the rest.
NARROW_ROUNDS = (
    Round([Shelf(10), Shelf(40, 150)], 2),
    Round([Shelf(16, 240)], 6),
    Round([Shelf(15, 60, reused=True)], 8),
    Round([Shelf(40, 160, reused=True)], 8),
)
# After this many, or one fewer where only noise is left, a round with no gain ends the search.
SURE_ROUNDS = 3
# A leap lowers the logarithm of the error by this much, past what it costs.
LEAP = 0.7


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
    search = Search(rows, wishes, seed)
    if wishes.polynomial:
        search.among_polynomials()
        return search
    search.among_all()

    def also_in(space: Space, known: Sequence[Term] = ()) -> None:
        other = Search(replace(rows, points=Points(space, rows.points.table)), wishes, seed)
        other.among_all(known)
        search.adopt(other)

    space = search.space
    # A sum such as c + v may be only a part of the law, and it hides the plain groups.
    if not search.whole.solved and space.sums.keys() & space.names:
        also_in(space.restricted(plain=True))
    # Where every law only approximates, those that the pick prefers get a search of their own.
    if not search.whole.solved and search.noise.smooth:
        known = [model for model in search.candidates() if is_vouched(model, space)]
        also_in(space.restricted(narrow=True), known)
    return search


class Search:
    """One search. `whole` holds its fits to all rows, under the `noise` that the best one shows."""

    def __init__(self, rows: Rows, wishes: Wishes, seed: int) -> None:
        self.rows, self.wishes, self.space = rows, wishes, rows.points.space
        self.around = Neighbourhood(rows)
        self._max_terms = wishes.max_terms or DEFAULT_TERMS
        self._seed = seed
        self._grown: set[Hashable] = set()
        self._seen: list[Term] = []
        self._weigh(values(power_law(unweighed(rows), self.space.scale, []), rows.points))

    def candidates(self) -> list[Term]:
        """The models from which a front can be drawn."""
        return [*(fit.model for fit in self.whole.ranked()), *self._seen]

    def adopt(self, other: "Search") -> None:
        """Take over the candidates of another search, and the noise of the most accurate."""
        self._seen = [*self.candidates(), *other.candidates()]
        closest = min(self._seen, key=self.whole.sample.rss)
        self._weigh(values(closest, self.rows.points))
        self.whole.add([closest], steps=3)

    def allowed(self, fit: Fit) -> bool:
        """Whether a fit is short enough, and has the sign asked for."""
        rows = len(self.rows.target)
        exact = fit.rss <= self.whole.sample.rounding
        supported = rows - SPARE_ROWS if exact else 0
        most = min(max(MOST_NUMBERS, self._max_terms), max(rows // ROWS_PER_NUMBER + 1, supported))
        if self.space.narrow:
            most = min(most, NARROW_NUMBERS + len(self.space.basis))
        short = count_terms(fit.model) <= self._max_terms and len(fit.slopes) <= most
        return short and not (fit.values * self.wishes.sign < 0).any()

    def among_polynomials(self) -> None:
        """Search the polynomials in the discovered groups."""
        for _ in range(3):  # the weights settle by then
            sample = self.whole.sample
            models = polynomials(sample, self.wishes.terms, self._max_terms)
            fits = [fit for model in models if (fit := refit(model, sample, steps=0))]
            fits.sort(key=lambda fit: fit.score)
            self._seen = [fit.model for fit in fits]
            if fits:
                self._weigh(fits[0].values)

    def among_all(self, known: Sequence[Term] = ()) -> None:
        """Search the whole grammar, the plain forms first. `known` models join the first round."""
        law = self._start()
        if self.whole.solved or not (self.space.circuits or self.space.signed):
            return
        draw, progress = Draw(self.whole.sample, self.around, self._seed), inf
        words = Vocabulary(draw.points, self.wishes.terms, self.whole.sample.per_number)
        for number, round_ in enumerate(NARROW_ROUNDS if self.space.narrow else ROUNDS):
            sample, settled = draw.condensed(self.whole)
            if not self._goes_on(number, progress, sample, settled):
                return
            pool = Pool(sample, self.allowed)
            pool.add(self.whole.shortlist(), steps=3)
            if not number:
                self._seen += polynomials(sample.lenient, (), self._max_terms, logarithms=True)
                pool.add(self._seen)
                pool.add(known, steps=3)
            self._select(pool, words, law, round_.shelves)
            if not (number or pool.solved) and (bare := refit(law, sample)):
                pool.add(neighbours(bare, sample, words, every_factor=True))
            self._grow(pool, words, round_.grown)
            self._seen += {len(fit.slopes): fit.model for fit in reversed(pool.ranked())}.values()
            progress = self._confirm(pool.shortlist())
            if self.whole.solved:
                return

    def _goes_on(self, done: int, progress: float, sample: Sample, settled: bool) -> bool:
        """Whether another round may pay, given the nats that the last one gained."""
        best, asked = self.whole.best, self.wishes.terms or self.wishes.limits
        if settled and len(best.slopes) == 1 and not (best.model.factors or asked):
            return False
        if self.space.narrow:
            return done < SURE_ROUNDS or progress >= 1
        # Where no law fits, only a leap suggests that one will. A short table shows that sooner.
        short = sample.smooth and len(sample.target) >= len(self.rows.target)
        needed = LEAP * sample.evidence if sample.smooth else 1
        return done < SURE_ROUNDS - (settled or short) or progress >= needed

    def _start(self) -> Term:
        """Fill the pool with power laws, and return the one in all groups."""
        space, first = self.space, unweighed(self.rows)
        law = power_law(first, signed_scale(first), space.basis)
        for _ in range(2):
            self._weigh(values(law, first.points))
            law = fit.model if (fit := refit(law, self.whole.sample)) else law
        self.whole.add([law, power_law(first, space.scale, space.groups)])
        self.whole.add([Term(1.0, space.scale), Term(1.0, space.magnitude(space.scale))])
        return law

    def _select(self, pool: Pool, words: Vocabulary, law: Term, shelves: Sequence[Shelf]) -> None:
        for shelf, link in product(shelves, LINKS):
            if pool.solved:
                return
            best = (fit.model for fit in pool.ranked())
            functions = words.reused(best) if shelf.reused else words.plain
            pool.add(sparse_sums(pool.sample, words, link, law, shelf, functions, self._max_terms))

    def _grow(self, pool: Pool, words: Vocabulary, count: int) -> None:
        """Give the best model not yet grown of each size its turn, the smallest first."""
        floor = 0.0
        for _ in range(count):
            if pool.solved or not (front := pool.front(skip=self._grown)):
                return
            fit = next((fit for fit in front if fit.cost >= floor), front[0])
            floor = (fit.cost // SIZE + 1) * SIZE
            self._grown.add(shape(fit.model))
            pool.add(neighbours(fit, pool.sample, words))

    def _confirm(self, models: Iterable[Term]) -> float:
        """Fit models to all rows, weighed by the most accurate. Returns the nats gained."""
        known = {shape(model): model for model in (*self.whole.shortlist(), *models)}
        trials = (refit(model, self.whole.sample, steps=3) for model in known.values())
        fits, previous = sorted(filter(None, trials), key=lambda fit: fit.score), self.whole.best
        self._weigh(min([*fits, previous], key=lambda fit: fit.rss).values)
        self.whole.add(fit.model for fit in fits)
        before = refit(previous.model, self.whole.sample, steps=3)
        return before.score - self.whole.best.score if before else inf

    def _weigh(self, prediction: Array) -> None:
        self.noise: Noise = self.around.noise(prediction[: len(self.rows.target)])
        self.whole: Pool = Pool(weighed(self.rows, self.noise, self.wishes.limits), self.allowed)
