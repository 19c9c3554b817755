"""The spline critic: how little is left unknown about the target, given a network's outputs.

The conditional entropy is bounded (Barber and Agakov) by the likelihood of a spline mean with
Student-t errors and an offset for each case. The spline is integrated out, so flexibility is
paid for, and the same solve gives the Gauss-Newton step in the exponents.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from physfeat.discovery.network import Batch, LogNetwork
from physfeat.discovery.sample import Sample
from physfeat.discovery.spline import Detail, Spline, terms

# Degrees of freedom of the errors: wild rows lose their pull, and normal noise costs 7% precision.
TAILS = 4.0
# No spline is asked to follow the data more closely than this.
LEAST_ERROR = 1e-4
# Prior spreads: of the spline's constant and slopes, and of a step in the scale's exponents.
LEVEL_SPREAD, SCALE_SPREAD = 10.0, 2.0
# Limits on a block's roughness penalty, from next to none to straight, and on one update of it.
PENALTIES, UPDATES = (1e-12, 1e7), (1e-3, 1e3)
# The penalty that a fit starts from, under which a spline can bend a few times.
FIRST_PENALTY = 1e-4
# Limits on the variance of case offsets, as a share of the variance of rows.
CASE_VARIANCES = (1e-3, 1e9)
# One step turns a group by at most this many of its standard deviations.
LONGEST_TURN = 0.7
# This share of a matrix's diagonal is added to it, so that exact fits do not fail on round-off.
ROUND_OFF = 1e-12
# Batches are split so that their design matrices, of about this many numbers, stay in cache.
CACHED = 400_000


@dataclass(frozen=True)
class Noise(Batch):
    """What each fit has learned about errors and smoothness."""

    error: Tensor  # the scale of a row's error
    weight: Tensor  # by row: lower for wild rows
    case_variance: Tensor  # of the offsets, over error^2
    penalty: Tensor  # on the roughness of each block of spline terms

    @classmethod
    def first(cls, sample: Sample, network: LogNetwork, detail: Detail) -> "Noise":
        """A neutral start: equal weights, and a fairly smooth spline."""
        blocks = len(terms(network.groups, detail, sample.logs.device).block)
        ones = sample.weight.new_ones(len(network), 1)
        return cls(
            0.1 * ones[:, 0],
            ones * sample.weight,
            ones[:, 0],
            FIRST_PENALTY * ones.repeat(1, blocks),
        )

    def carried(self, sample: Sample, count: int) -> "Noise":
        """One fit's noise as a start for others, on more or fewer rows, that may bend more."""
        weight = torch.cat([self.weight, sample.weight[None, self.weight.shape[1] :]], 1)
        weight = weight[:, : len(sample)]
        penalty = self.penalty.clamp_max(100 * FIRST_PENALTY)
        return replace(self, weight=weight, penalty=penalty)[[0] * count]


@dataclass(frozen=True)
class Fit(Batch):
    """A batch of networks, each with its best spline. Costs are in nats."""

    network: LogNetwork
    noise: Noise
    cost: Tensor  # minus the log evidence, at these exponents
    case_cost: Tensor  # the part of `cost` that describes the cases' offsets
    freedom: Tensor  # the further cost of having fitted the moving exponents
    flexibility: Tensor  # the spline's effective number of coefficients
    residual: Tensor  # by row, within its case
    scale: Tensor  # by row
    curve: Tensor  # by row
    slopes: Tensor  # of the curve by each log|group|, by row
    step: Tensor  # the next Gauss-Newton step in the exponents
    gain: Tensor  # the fall in cost that the step promises
    tangents: Tensor  # parameters x outputs x inputs: exponents per unit of prior spread
    information: Tensor  # parameters x parameters: what the data tell about them

    @property
    def total(self) -> float:
        """The lowest cost in the batch, with the price of fitting exponents."""
        return float((self.cost + self.freedom).min())

    def best(self) -> "Fit":
        """The member with the lowest total cost."""
        index = int((self.cost + self.freedom).argmin())
        return self[index : index + 1]


class _Cases:
    """Inner products of weighted rows, with the cases' offsets integrated out."""

    def __init__(self, sample: Sample, noise: Noise) -> None:
        self.case, self.count = sample.case, sample.cases
        self.root = noise.weight.sqrt()[:, None]
        self.total = self.sums(self.root)
        self.ratio = noise.case_variance[:, None, None]
        self.shrink = self.ratio / (1 + self.ratio * self.total)

    def sums(self, columns: Tensor) -> Tensor:
        sums = columns.new_zeros(*columns.shape[:2], self.count)
        if self.case is None:
            return sums
        return sums.scatter_add_(2, self.case.expand_as(columns), columns * self.root)

    def inner(self, a: Tensor, a_sums: Tensor, b: Tensor, b_sums: Tensor) -> Tensor:
        plain = a @ b.mT
        return plain if self.case is None else plain - (a_sums * self.shrink) @ b_sums.mT


def assess(sample: Sample, network: LogNetwork, noise: Noise, detail: Detail) -> Fit:
    """Solve for each network's spline, and find the next noise model and step."""
    width = len(terms(network.groups, detail, sample.logs.device).variance) + 8
    size = max(1, CACHED // (width * len(sample)))
    if len(network) <= size:
        return _assess(sample, network, noise, detail)
    parts = (slice(first, first + size) for first in range(0, len(network), size))
    return Fit.join([_assess(sample, network[part], noise[part], detail) for part in parts])


def _assess(sample: Sample, network: LogNetwork, noise: Noise, detail: Detail) -> Fit:
    outputs, straight = network(sample.logs), 1 + network.groups
    signs = sample.signs(network.odd[:, 1:]) if network.odd[:, 1:].any() else None
    spline, cases = Spline(outputs[:, 1:], signs, detail), _Cases(sample, noise)
    scale = sample.scale(outputs[:, 0], network.odd[:, 0])
    reduced, by_curve, by_scale = (each[:, None] for each in sample.reduce(scale))
    response = reduced * by_curve + sample.excess

    design, wanted = spline.values * (by_curve * cases.root), response * cases.root
    sums = cases.sums(design)
    level_penalty = (noise.error[:, None] / LEVEL_SPREAD).square().expand(-1, straight)
    penalty = torch.cat(
        [level_penalty, noise.penalty @ spline.terms.block / spline.terms.variance], 1
    )
    factor = _cholesky(cases.inner(design, sums, design, sums), penalty)
    identity = torch.eye(factor.shape[-1], dtype=factor.dtype, device=factor.device)
    whiten = torch.linalg.solve_triangular(factor, identity, upper=False)
    pull = cases.inner(design, sums, wanted, cases.sums(wanted))
    coefficients = torch.cholesky_solve(pull, factor).mT
    curve = coefficients @ spline.values
    misfit = response - curve * by_curve
    misfit_sums = cases.sums(misfit * cases.root)
    offsets = cases.shrink * misfit_sums
    residual = (misfit if sample.case is None else misfit - offsets[..., sample.case])[:, 0]

    roughness, offset_squares = penalty * coefficients[:, 0].square(), offsets.square().sum((1, 2))
    shrunk = roughness.sum(1) + offset_squares / noise.case_variance
    error, weight, cost = student(sample, residual, shrunk, noise.error)
    offset_cost = (cases.ratio * cases.total).log1p().sum((1, 2)) / 2
    cost += _log_diagonal(factor) - penalty.log().sum(1) / 2 + offset_cost

    # The exponents join the spline's coefficients, as parameters that are linear about here.
    slopes = spline.slopes(coefficients[:, 0])
    unit = cases.root / error[:, None, None]
    tangents, rates = _tangents(sample, network, spline, by_scale * unit, slopes * by_curve * unit)
    rate_sums = cases.sums(rates)
    shared = cases.inner(design, sums, rates, rate_sums)
    overlap = torch.linalg.solve_triangular(factor, shared, upper=False).mT
    own = cases.inner(rates, rate_sums, rates, rate_sums)
    information = own - overlap @ overlap.mT
    outer = _cholesky(information, 1 + ROUND_OFF * own.diagonal(dim1=1, dim2=2))
    slope = cases.inner(rates, rate_sums, misfit * cases.root, misfit_sums) / error[:, None, None]
    change = torch.cholesky_solve(slope, outer)
    step = (change[..., None] * tangents).sum(1)
    turn = ((step[:, 1:] @ sample.logs) / spline.spread).square().mean(-1).sum(-1).sqrt()

    # MacKay's updates: each variance is a sum of squares over the degrees of freedom it has.
    freed = 1 - penalty * whiten.square().sum(1)
    update = (freed[:, straight:] @ spline.terms.block.T) * error[:, None] ** 2
    update /= roughness[:, straight:] @ spline.terms.block.T
    case_variance = noise.case_variance
    if sample.case is not None:
        explained = whiten @ sums
        moved = torch.linalg.solve_triangular(outer, rate_sums - overlap @ explained, upper=False)
        leverage = torch.cat([explained, moved], 1).square().sum(1, True)
        spare = (cases.shrink * (cases.total - cases.shrink * leverage / cases.ratio)).sum((1, 2))
        case_variance = (offset_squares / error**2 / spare.clamp_min(1e-3)).clamp(*CASE_VARIANCES)
    next_penalty = (noise.penalty * update.nan_to_num(1).clamp(*UPDATES)).clamp(*PENALTIES)
    return Fit(
        network=network,
        noise=Noise(error, weight, case_variance, next_penalty),
        cost=cost.nan_to_num(torch.inf, torch.inf, torch.inf),
        case_cost=offset_cost + cases.count * error.log(),
        freedom=_log_diagonal(outer).nan_to_num(torch.inf, torch.inf, torch.inf),
        flexibility=freed.sum(1),
        residual=residual,
        scale=scale,
        curve=curve[:, 0],
        slopes=slopes,
        step=(step * (LONGEST_TURN / turn).clamp_max(1)[:, None, None]).nan_to_num(0, 0, 0),
        gain=(change * slope).sum((1, 2)) / 2,
        tangents=tangents,
        information=information,
    )


def student(
    sample: Sample, residual: Tensor, shrunk: Tensor, guess: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The scale of Student-t errors, each row's weight, and minus their log likelihood."""
    squares, least, count = residual.square(), LEAST_ERROR**2, sample.weight.sum()
    shrunk, pull = shrunk[:, None], sample.weight * (TAILS + 1)
    variance = torch.minimum(residual.abs().mean(1), guess)[:, None].square().clamp_min(least)
    for _ in range(4):
        weight = pull / (TAILS + squares / variance)
        variance = (((weight * squares).sum(1, True) + shrunk) / count).clamp_min(least)
    cost = (squares / (TAILS * variance)).log1p() @ pull
    cost += (shrunk / variance + count * variance.log())[:, 0]
    return variance[:, 0].sqrt(), pull / (TAILS + squares / variance), cost / 2


def _tangents(
    sample: Sample, network: LogNetwork, spline: Spline, by_scale: Tensor, by_group: Tensor
) -> tuple[Tensor, Tensor]:
    """For each free parameter, how the exponents change, and how each row's prediction does."""
    batch, count, inputs = network.directions.shape
    tangents = by_scale.new_zeros(batch, len(network.moving), count, 1 + network.groups, inputs)
    rates = by_scale.new_empty(batch, len(network.moving), count, len(sample))
    along = network.directions @ sample.logs
    for i, output in enumerate(network.moving):
        if output == 0:
            tangents[:, i, :, 0] = SCALE_SPREAD * network.directions
            torch.mul(along, SCALE_SPREAD * by_scale, out=rates[:, i])
            continue
        # A power of a group says the same as the group, so steps are taken across it.
        own, standard = network.exponents[:, output, None], spline.standard[:, output - 1, None]
        length = own.norm(dim=-1, keepdim=True)
        share = along @ standard.mT / len(sample)
        unit = own / spline.spread[:, output - 1, None]
        tangents[:, i, :, output] = length * (network.directions - share * unit)
        across = torch.addcmul(along, share, standard, value=-1)
        torch.mul(across, length * by_group[:, output - 1, None], out=rates[:, i])
    return tangents.flatten(1, 2), rates.flatten(1, 2)


def _cholesky(gram: Tensor, penalty: Tensor) -> Tensor:
    ridge = penalty + ROUND_OFF * gram.diagonal(dim1=1, dim2=2).abs()
    factor: Tensor = torch.linalg.cholesky_ex(gram + ridge.diag_embed()).L
    return factor


def _log_diagonal(factor: Tensor) -> Tensor:
    return factor.diagonal(dim1=1, dim2=2).log().sum(1)
