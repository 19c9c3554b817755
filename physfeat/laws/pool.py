"""The models tried on one sample, and which of them are worth going on with."""

from collections.abc import Callable, Collection, Hashable, Iterable
from math import inf

from physfeat.laws.algebra import normalised
from physfeat.laws.model import Term, shape
from physfeat.laws.refine import Fit, Sample, refit, simplified

# Models this many nats apart in cost are of different sizes.
SIZE = 6.0
# The best so many are carried to another sample, beside the best of each size.
CARRIED = 4
# An exact fit with more numbers may be a series, so the search goes on.
CONVINCING = 4
# A shape is fitted from this many starts.
STARTS = 2


class Pool:
    """The best fit of each shape."""

    def __init__(self, sample: Sample, allowed: Callable[[Fit], bool]) -> None:
        self.sample, self._allowed = sample, allowed
        self.fits: dict[Hashable, Fit] = {}
        self._starts: dict[Hashable, int] = {}

    @property
    def best(self) -> Fit:
        """The fit with the shortest description."""
        return min(self.fits.values(), key=lambda fit: fit.score)

    @property
    def solved(self) -> bool:
        """Whether the best fit is short and exact."""
        best = self.best if self.fits else None
        return bool(best and best.rss <= self.sample.rounding and len(best.slopes) <= CONVINCING)

    def add(self, models: Iterable[Term], steps: int = 20) -> None:
        """Fit models, and simplify those that may then beat the others of their size."""
        for given in models:
            model = normalised(given, self.sample.points.space)
            self._starts[key] = self._starts.get(key := shape(model), 0) + 1
            if self._starts[key] > STARTS or not (fit := refit(model, self.sample, steps)):
                continue
            self._keep(fit)
            least = fit.cost - self.sample.per_number * (len(fit.slopes) - 1)
            rivals = (f.score for f in self.fits.values() if f.cost <= max(least, fit.cost / 2))
            if fit.score - fit.cost + least < min(rivals, default=inf):
                self._keep(simplified(fit, self.sample))
            if self.solved:
                return

    def _keep(self, fit: Fit) -> None:
        key = shape(fit.model)
        if (key not in self.fits or fit.score < self.fits[key].score) and self._allowed(fit):
            self.fits[key] = fit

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
