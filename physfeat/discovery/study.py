"""Running the searches that one request calls for, and choosing the one that explains it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from physfeat.discovery.baselines import Baselines
from physfeat.discovery.critic import Fit
from physfeat.discovery.levels import Levels
from physfeat.discovery.misfit import Gauge
from physfeat.discovery.request import Request
from physfeat.discovery.rows import Array, Rows, choose_rows
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Space
from physfeat.discovery.sums import Sums, columns_of
from physfeat.discovery.widening import with_paying_sums
from physfeat.errors import PhysfeatError
from physfeat.groups.exact import Vector
from physfeat.groups.group import Group
from physfeat.quantities.table import Column

# The inputs must beat a constant by this many nats, beyond the answer's length, to count.
INFORMATIVE = 3.0
# They must also leave less than this share of its error.
LEAST_CUT = 0.99
# A free power law with under this share of the answer's error points to a missing quantity.
MISSING = 0.5


@dataclass(frozen=True)
class Study:
    """A search, with the rows that it read and the names of its inputs."""

    request: Request
    rows: Rows
    sums: Sums  # the inputs that the search added
    search: Search
    governs_spread: bool = False

    @cached_property
    def baselines(self) -> Baselines:
        """Plain models of the same sample."""
        return Baselines.of(self.search.sample)

    @cached_property
    def gauge(self) -> Gauge:
        """The measure of reported errors."""
        return Gauge(self.search.sample, self.search.winner.fit)

    @cached_property
    def informative(self) -> bool:
        """True if the best answer predicts better than a constant."""
        return self._beats_constant(self.search.winner.fit, self.search.winner.length)

    @cached_property
    def lacks_a_quantity(self) -> bool:
        """True if a power law that ignores dimensions is far better than the best answer."""
        free, best = self.baselines.power_law, self.search.winner.fit
        closer = self.gauge.of_fit(free).relative < MISSING * self.gauge.of_fit(best).relative
        settings = self.search.sample.cases or len(self.search.sample)
        has_room = settings > len(self.rows.inputs) + 2  # or it merely passes through each setting
        return (
            closer and has_room and self._beats_constant(free, INFORMATIVE * len(self.rows.inputs))
        )

    def _beats_constant(self, fit: Fit, length: float) -> bool:
        # Offsets between cases are no fault in a constant: they may be all that there is.
        ranking, constant = replace(self.search.ranking, offset_prior=0), self.baselines.constant
        gain = ranking.costs(constant, 0)[0] - ranking.costs(fit, fit.network.groups)[0]
        closer = self.gauge.of_fit(fit).relative < LEAST_CUT * self.gauge.of_fit(constant).relative
        return closer and gain > length + INFORMATIVE

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The declared columns, and the added sums."""
        return {**self.request.data.columns, **columns_of(self.request.data, self.sums)}

    @property
    def table(self) -> dict[str, Array]:
        """The sampled values of the inputs, and of the columns that declared sums are made of."""
        return self.rows.terms | self.rows.inputs

    def group(self, vector: Vector) -> Group:
        """The group with these exponents, its factors in the order of the table's columns."""
        exponents = self.search.space.dimensions.group(vector).exponents
        ordered = {name: exponents[name] for name in self.columns if name in exponents}
        return Group(ordered, sums={**self.request.data.sums, **self.sums})


def study(request: Request) -> Study:
    """Search the target's mean; then with sums of inputs; and its spread if the mean is empty."""
    _require_device(request.device)
    rows = choose_rows(
        request.data, request.target, request.inputs, request.cases, request.weights, request.seed
    )
    mean = _study(request, rows)
    if not mean.informative:
        if mean.lacks_a_quantity:
            return mean
        spread = _of_spread(mean, np.median(rows.target))
        return spread if spread.informative else mean
    if request.critic == "mine" and not mean.search.winner.candidate.groups:
        sample, fit = mean.search.sample, mean.search.winner.fit
        spread = _of_spread(
            mean, (sample.restore(fit.scale, fit.curve)[0] * sample.unit).cpu().numpy()
        )
        if spread.informative and spread.search.winner.candidate.groups:
            return spread
    return Study(request, *with_paying_sums(request, rows, mean.search))


def _require_device(device: str) -> None:
    try:
        torch.zeros(1, dtype=torch.float64, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise PhysfeatError(f"The device {device!r} cannot be used: {error}. Use 'cpu'.") from None


def _study(request: Request, rows: Rows) -> Study:
    sample, space = Sample.of(rows, request.device), Space.of(request, rows, {})
    levels = Levels(sample, space, request.critic, request.seed, request.max_groups)
    return Study(request, rows, {}, Search(levels, reshape=True))


def _of_spread(mean: Study, centre: Array | np.float64) -> Study:
    """The same search, of how far the target lies from its centre."""
    distance = np.abs(mean.rows.target - centre)
    # The row at the centre, and any tied with it, would have no logarithm.
    floor = np.quantile(distance[distance > 0], 0.02) if distance.any() else 1.0
    rows = replace(mean.rows, target=np.hypot(distance, floor))
    return replace(_study(mean.request, rows), governs_spread=True)
