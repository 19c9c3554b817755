"""The models tried on one sample, and which of them are worth going on with."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import suppress
from math import inf

from physfeat.errors import PhysfeatError
from physfeat.laws.algebra import normalised
from physfeat.laws.model import Term, shape
from physfeat.laws.refine import Fit, Sample, refit
from physfeat.laws.simplify import simplified

# Models this many nats apart in cost are of different sizes.
SIZE = 6.0
# The best so many are carried to another sample, beside the best of each size.
CARRIED = 4
# An exact fit with more numbers may be a series, so the search goes on.
CONVINCING = 4
# A shape is fitted from this many starts.
STARTS = 2


def no_law(target: str) -> PhysfeatError:
    """The error for a search that is left with nothing."""
    return PhysfeatError(
        f"No law for {target!r} was found that is finite over the range of the rows and has the "
        "limits and the sign asked for. Check them against the rows, or raise max_terms."
    )


class Pool:
    """The best fit of each shape."""

    def __init__(self, sample: Sample, allowed: Callable[[Fit], bool]) -> None:
        self.sample, self._allowed = sample, allowed
        self.fits: dict[Hashable, Fit] = {}
        self._starts: Counter[Hashable] = Counter()
        self._visited: dict[Hashable, float] = {}
        self._leaders: list[Fit] = []  # those that no cheaper fit beats, best first

    @property
    def best(self) -> Fit:
        """The fit with the shortest description."""
        if not self._leaders:
            raise no_law(self.sample.points.space.found.target)
        return self._leaders[0]

    @property
    def solved(self) -> bool:
        """Whether the best fit is short and exact."""
        best = self.best if self.fits else None
        return bool(best and best.rss <= self.sample.rounding and len(best.slopes) <= CONVINCING)

    def add(self, models: Iterable[Term], steps: int = 20) -> None:
        """Fit models, and simplify those that may then beat the others of their size."""
        for model in models:
            # Python's numbers raise where numpy's become infinite: either way, the model is absurd.
            with suppress(ArithmeticError):
                self._try(normalised(model, self.sample.points.space), steps)
            if self.solved:
                return

    def _try(self, model: Term, steps: int) -> None:
        self._starts[key := shape(model)] += 1
        if self._starts[key] > STARTS or not (fit := refit(model, self.sample, steps)):
            return
        self._keep(fit)
        least = fit.cost - self.sample.per_number * (len(fit.slopes) - 1)
        if fit.score - fit.cost + least < self._rival(max(least, fit.cost / 2)):
            self._keep(simplified(fit, self.sample, self._visited))

    def _rival(self, cost: float) -> float:
        """The best score at this cost or less."""
        return next((fit.score for fit in self._leaders if fit.cost <= cost), inf)

    def _keep(self, fit: Fit) -> None:
        key = shape(fit.model)
        if (key not in self.fits or fit.score < self.fits[key].score) and self._allowed(fit):
            self.fits[key] = fit
            if fit.score < self._rival(fit.cost):
                unbeaten = [f for f in self._leaders if f.cost < fit.cost or f.score < fit.score]
                self._leaders = sorted([*unbeaten, fit], key=lambda fit: fit.score)

    def ranked(self) -> list[Fit]:
        """All fits, best first."""
        return sorted(self.fits.values(), key=lambda fit: fit.score)

    def front(self, skip: Collection[Hashable] = ()) -> list[Fit]:
        """The best fit of each size, smallest first, to a little past the best of all."""
        sizes: dict[int, Fit] = {}
        ranked = sorted(self.fits.items(), key=lambda item: item[1].score)
        for key, fit in ranked:
            if key not in skip and fit.cost <= ranked[0][1].cost + 1.5 * SIZE:
                sizes.setdefault(int(fit.cost / SIZE), fit)
        front: list[Fit] = []
        for _, fit in sorted(sizes.items()):
            if not front or fit.rss < front[-1].rss:
                front.append(fit)
        return front

    def shortlist(self) -> list[Term]:
        """The models worth carrying to another sample, best first."""
        chosen = sorted([*self.ranked()[:CARRIED], *self.front()], key=lambda fit: fit.score)
        return list({shape(fit.model): fit.model for fit in chosen}.values())
