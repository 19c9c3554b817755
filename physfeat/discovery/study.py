"""Running the searches that one request calls for, and choosing the one that explains it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import torch

from physfeat.discovery.baselines import Baselines
from physfeat.discovery.request import Request
from physfeat.discovery.rows import Array, Rows, choose_rows
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Space
from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import Dimensions, dimension
from physfeat.groups.exact import Vector
from physfeat.groups.group import Group
from physfeat.quantities.table import Column

# The inputs must beat a constant by this many nats, beyond the answer's length, to count.
INFORMATIVE = 3.0
# Pairs of inputs whose sum and difference are tried.
MOST_PAIRS = 4
# Without saving a group, a sum must cut the error to this share.
CLEAR_CUT = 0.7

Sums = dict[str, dict[str, int]]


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
    def informative(self) -> bool:
        """True if the best answer, or even a power law, predicts better than a constant."""
        ranking = self.search.ranking
        best = min(self.search.winner.score, self.baselines.power_law_score(ranking))
        return best < ranking.costs(self.baselines.constant, 0)[0] - INFORMATIVE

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
        request.data, request.target, request.inputs, request.cases, request.weight, request.seed
    )
    mean = _study(request, rows)
    if not mean.informative:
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
    except (RuntimeError, AssertionError, TypeError) as error:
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
        request, rows, {}, Search(sample, space, request.critic, request.seed, request.max_groups)
    )


def _of_spread(mean: Study, centre: Array | np.float64) -> Study:
    """The same search, of how far the target lies from its centre."""
    distance = np.abs(mean.rows.target - centre)
    # The row at the centre, and any tied with it, would have no logarithm.
    floor = np.quantile(distance[distance > 0], 0.02) if distance.any() else 1.0
    rows = replace(mean.rows, target=np.hypot(distance, floor))
    return replace(_study(mean.request, rows), governs_spread=True)


def _with_paying_sums(plain: Study) -> Study:
    """Search again with sums of inputs that the answer uses together, and keep a clear gain."""
    request, before = plain.request, plain.search
    sums, values = _proposed_sums(plain)
    if not sums:
        return plain
    rows = replace(plain.rows, inputs=plain.rows.inputs | values)
    # Errors are measured as before, so that scores can be compared.
    wider = Sample.of(rows, request.device)
    odd = before.sample.odd + (False,) * len(sums)
    sample = replace(before.sample, logs=wider.logs, negative=wider.negative, odd=odd)
    space, count = _space(request, rows, sums), len(before.winner.candidate.groups)
    after = Search(sample, space, "spline", request.seed, count, reshape=False)
    ranking = min((before, after), key=lambda search: search.closest.total).ranking
    old, new = (
        min(ranking.costs(s.fit, len(s.candidate.groups))[0] + s.length for s in search.ranked)
        for search in (before, after)
    )
    winner = after.winner
    clear = len(winner.candidate.groups) < count
    clear |= bool(winner.fit.noise.error < CLEAR_CUT * before.winner.fit.noise.error)
    if clear and new < old and winner.candidate.array[:, space.proposed].any():
        return Study(request, rows, sums, after)
    return plain


def _proposed_sums(plain: Study) -> tuple[Sums, dict[str, Array]]:
    """Sums and differences of like inputs that a power law of the two does not already give."""
    data, inputs, winner = plain.request.data, plain.rows.inputs, plain.search.winner
    used = [name for name, e in zip(inputs, winner.candidate.array.T, strict=True) if e.any()]
    sums: Sums = {}
    values: dict[str, Array] = {}
    for pair in combinations([name for name in used if name not in data.sums], 2):
        if data.columns[pair[0]].si.dimensionality != data.columns[pair[1]].si.dimensionality:
            continue
        a, b = sorted(pair, key=lambda name: -np.median(inputs[name]))
        for name, sign in ((f"{a} - {b}", -1), (f"{a} + {b}", 1)):
            total, terms = inputs[a] + sign * inputs[b], {a: 1, b: sign}
            known = name in data.frame or terms in data.sums.values()
            if not known and _novelty(total, inputs[a], inputs[b]) > winner.fit.noise.error:
                sums[name], values[name] = terms, total
        if len(sums) >= 2 * MOST_PAIRS:
            break
    return sums, values


def _novelty(total: Array, a: Array, b: Array) -> float:
    """The relative error of the best power law of two inputs, as a stand-in for their sum."""
    present = (total != 0) & (a != 0) & (b != 0)
    if present.sum() < 4:
        return 0.0
    wanted, *logs = np.log(np.abs([total, a, b])[:, present])
    design = np.column_stack([np.ones_like(wanted), *logs])
    return float(np.std(wanted - design @ np.linalg.lstsq(design, wanted)[0]))
