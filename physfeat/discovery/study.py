"""Running the searches that one request calls for, and choosing the one that explains it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from physfeat.discovery.baselines import Baselines
from physfeat.discovery.critic import Fit
from physfeat.discovery.misfit import Gauge
from physfeat.discovery.request import Request
from physfeat.discovery.rows import Array, Rows, choose_rows
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Space
from physfeat.discovery.sums import Sums, propose_sums, total
from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import Dimensions, dimension
from physfeat.groups.exact import Vector
from physfeat.groups.group import Group
from physfeat.quantities.table import Column

# The inputs must beat a constant by this many nats, beyond the answer's length, to count.
INFORMATIVE = 3.0
# They must also leave less than this share of its error.
LEAST_CUT = 0.99
# A free power law with under this share of the answer's error points to a missing quantity.
MISSING = 0.5
# Without saving a group, a sum must cut the error to this share.
CLEAR_CUT = 0.7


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
        return _with_sums(self.request, self.sums)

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
    return _with_paying_sums(mean)


def _require_device(device: str) -> None:
    try:
        torch.zeros(1, dtype=torch.float64, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise PhysfeatError(f"The device {device!r} cannot be used: {error}. Use 'cpu'.") from None


def _with_sums(request: Request, sums: Sums) -> dict[str, Column]:
    declared = request.data.columns
    units = {name: declared[next(iter(terms))].si for name, terms in sums.items()}
    return {**declared, **{name: Column(unit, unit) for name, unit in units.items()}}


def _space(request: Request, rows: Rows, sums: Sums) -> Space:
    columns = _with_sums(request, sums)
    dimensions = Dimensions.of({name: columns[name].si for name in rows.inputs})
    return Space(
        dimensions=dimensions,
        wanted=dimension(columns[request.target].si),
        pinned_scale=None if request.scale is None else dimensions.vector(request.scale),
        kept=tuple(map(dimensions.vector, request.keep)),
        signed=tuple(i for i, values in enumerate(rows.inputs.values()) if values.min() < 0),
        proposed=tuple(i for i, name in enumerate(rows.inputs) if name in sums),
    )


def _study(request: Request, rows: Rows) -> Study:
    sample, space = Sample.of(rows, request.device), _space(request, rows, {})
    return Study(
        request,
        rows,
        {},
        Search(sample, space, request.critic, request.seed, request.max_groups, True),
    )


def _of_spread(mean: Study, centre: Array | np.float64) -> Study:
    """The same search, of how far the target lies from its centre."""
    distance = np.abs(mean.rows.target - centre)
    # The row at the centre, and any tied with it, would have no logarithm.
    floor = np.quantile(distance[distance > 0], 0.02) if distance.any() else 1.0
    rows = replace(mean.rows, target=np.hypot(distance, floor))
    return replace(_study(mean.request, rows), governs_spread=True)


def _with_paying_sums(plain: Study) -> Study:
    """Search again with sums of like inputs, and keep only those that clearly pay."""
    sums = propose_sums(plain.request.data, plain.rows.inputs, plain.search.winner)
    if not sums:
        return plain
    best = _widened(plain, sums)
    if not _pays(best.search, plain.search):
        return plain
    used = {name: sums[name] for name in _used(best) if name in sums}
    if not used:
        return plain
    if len(used) < len(sums):
        best = _widened(plain, used)
    for name in list(used):
        fewer = {other: terms for other, terms in used.items() if other != name}
        if fewer and not _pays(best.search, (without := _widened(plain, fewer)).search):
            best, used = without, fewer
    return best if used.keys() & _used(best) and _pays(best.search, plain.search) else plain


def _used(study: Study) -> list[str]:
    exponents = study.search.winner.candidate.array.T
    return [name for name, each in zip(study.rows.inputs, exponents, strict=True) if each.any()]


def _widened(plain: Study, sums: Sums) -> Study:
    """The search with sums as further inputs. Errors are measured as before, so scores compare."""
    request, before, inputs = plain.request, plain.search, plain.rows.inputs
    values = {name: total(terms, inputs) for name, terms in sums.items()}
    rows = replace(plain.rows, inputs=inputs | values)
    wider = Sample.of(rows, request.device)
    odd = before.sample.odd + (False,) * len(sums)
    sample = replace(before.sample, logs=wider.logs, negative=wider.negative, odd=odd)
    space, count = _space(request, rows, sums), len(before.winner.candidate.groups)
    return Study(request, rows, sums, Search(sample, space, "spline", request.seed, count, False))


def _pays(richer: Search, plainer: Search) -> bool:
    """True if a search with more sums scores better, and saves a group or much of the error."""
    ranking = min((richer, plainer), key=lambda search: search.closest.total).ranking
    new, old = richer.winner, plainer.winner
    scores = [ranking.costs(s.fit, len(s.candidate.groups))[0] + s.length for s in (new, old)]
    saves_group = len(new.candidate.groups) < len(old.candidate.groups)
    cuts_error = bool(new.fit.noise.error < CLEAR_CUT * old.fit.noise.error)
    return scores[0] < scores[1] and (saves_group or cuts_error)
