"""The spline critic: how little is left unknown about the target, given a network's outputs.

The conditional entropy is bounded (Barber and Agakov) by the likelihood of a spline mean with
Student-t errors and an offset for each case. The spline is integrated out, so flexibility is
paid for, and the exponents follow by Gauss-Newton steps.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from physfeat.discovery.network import Batch, LogNetwork, Step
from physfeat.discovery.sample import Sample
from physfeat.discovery.spline import Detail, Spline, terms

# Degrees of freedom of the errors: wild rows lose their pull, and normal noise costs 7% precision.
TAILS = 4.0
# No spline is asked to follow the data more closely than this.
LEAST_ERROR = 1e-4
# Prior spreads: of the spline's constant and slopes, and of a step in the scale's exponents.
LEVEL_SPREAD, SCALE_SPREAD = 10.0, 2.0
# Limits on a block's roughness penalty, from next to none to straight.
PENALTIES = (1e-12, 1e7)
# Limits on the variance of case offsets, as a share of the variance of rows.
CASE_VARIANCES = (1e-3, 1e6)
# One step turns a group by at most this many of its standard deviations.
LONGEST_TURN = 0.7
# A fit that has fewer nats than this to gain has converged.
CONVERGED = 0.5


@dataclass(frozen=True)
class Noise(Batch):
    """What each fit has learned about errors and smoothness."""

    error: Tensor  # the scale of a row's error
    weight: Tensor  # by row: lower for wild rows
    case_variance: Tensor  # of the offsets, over error^2
    penalty: Tensor  # on the roughness of each block of spline terms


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

    def best(self, count: int = 1) -> "Fit":
        """The members with the lowest cost."""
        return self[(self.cost + self.freedom).argsort(stable=True)[:count]]


def train(
    sample: Sample,
    network: LogNetwork,
    detail: Detail,
    steps: int,
    slack: float = 0.0,
    history: list[Step] | None = None,
) -> Fit:
    """Descend from each start, until it converges or cannot come within `slack` of the best."""
    fit = assess(sample, network, _first_noise(sample, network, detail), detail)
    order = torch.arange(len(fit), device=fit.cost.device)
    stride, done, done_order, lowest = torch.ones_like(fit.cost), [], [], fit.cost.min()
    for step in range(steps):
        if history is not None:
            leader = min([*done, fit], key=lambda f: f.total).best()
            history.append(Step(leader.network.exponents[0], -float(leader.cost) / len(sample)))
        trial = assess(
            sample, fit.network.moved(fit.step * stride[:, None, None]), fit.noise, detail
        )
        gained = fit.cost - trial.cost
        better = gained > 0
        if better.all():
            fit = trial
        else:
            fit = Fit.join([fit, trial])[
                torch.arange(len(fit), device=order.device) + len(fit) * better
            ]
        stride = torch.where(better, (2 * stride).clamp_max(1), stride / 3)
        lowest = torch.minimum(lowest, fit.cost.min())
        hope = gained.clamp_min(0) + stride * fit.gain
        going = (hope > CONVERGED) & (fit.cost - lowest < slack + 3 * hope * (steps - step))
        if not going.all():
            done.append(fit[~going])
            done_order.append(order[~going])
            fit, order, stride = fit[going], order[going], stride[going]
        if not len(fit):
            break
    return Fit.join([*done, fit])[torch.cat([*done_order, order]).argsort()]


def _first_noise(sample: Sample, network: LogNetwork, detail: Detail) -> Noise:
    blocks = len(terms(network.groups, detail, sample.logs.device).block)
    ones = sample.weight.new_ones(len(network))
    return Noise(
        0.1 * ones, ones[:, None] * sample.weight, ones, 1e-4 * ones[:, None].repeat(1, blocks)
    )


class _Errors:
    """Inner products of rows, under row weights and with the cases' offsets integrated out."""

    def __init__(self, sample: Sample, noise: Noise) -> None:
        self.case, self.weight = sample.case, noise.weight[:, None]
        self.count = 0 if self.case is None else int(self.case.max()) + 1
        self.total = self.by_case(torch.ones_like(self.weight))
        self.ratio = noise.case_variance[:, None, None]
        self.shrink = self.ratio / (1 + self.ratio * self.total)

    def by_case(self, columns: Tensor) -> Tensor:
        sums = columns.new_zeros(*columns.shape[:2], self.count)
        if self.case is None:
            return sums
        return sums.scatter_add_(2, self.case.expand_as(columns), columns * self.weight)

    def inner(self, a: Tensor, a_sums: Tensor, b: Tensor, b_sums: Tensor) -> Tensor:
        return (a * self.weight) @ b.mT - (a_sums * self.shrink) @ b_sums.mT


def assess(sample: Sample, network: LogNetwork, noise: Noise, detail: Detail) -> Fit:
    """Solve for each network's spline, and find the next noise model and step."""
    outputs = network(sample.logs)
    signs = sample.signs(network.odd[:, 1:]) if network.odd[:, 1:].any() else None
    spline = Spline(outputs[:, 1:], signs, detail)
    scale = sample.scale(outputs[:, 0], network.odd[:, 0])
    reduced, by_curve, by_scale = sample.reduce(scale)
    response = (reduced * by_curve + (sample.target - sample.anchor) / sample.size)[:, None]
    design = spline.values * by_curve[:, None]

    errors = _Errors(sample, noise)
    sums = errors.by_case(design)
    straight = (noise.error[:, None] / LEVEL_SPREAD).square().expand(-1, 1 + network.groups)
    penalty = torch.cat([straight, noise.penalty @ spline.terms.block / spline.terms.variance], 1)
    factor = _cholesky(errors.inner(design, sums, design, sums), penalty)
    pull = errors.inner(response, errors.by_case(response), design, sums)
    coefficients = torch.cholesky_solve(pull.mT, factor).mT
    misfit = response - coefficients @ design
    misfit_sums = errors.by_case(misfit)
    offsets = errors.shrink * misfit_sums
    residual = (misfit if sample.case is None else misfit - offsets[..., sample.case])[:, 0]

    roughness = penalty * coefficients[:, 0].square()
    offset_squares = offsets.square().sum((1, 2))
    shrunk = roughness.sum(1) + offset_squares / noise.case_variance
    error, weight, cost = student(sample, residual, shrunk)
    offset_cost = (errors.ratio * errors.total).log1p().sum((1, 2)) / 2
    cost += _log_diagonal(factor) - penalty.log().sum(1) / 2 + offset_cost

    # The exponents join the spline's coefficients as linear parameters about this point.
    slopes = spline.slopes(coefficients[:, 0])
    tangents, rates = _tangents(sample, network, spline, by_scale, slopes * by_curve[:, None])
    rate_sums = errors.by_case(rates)
    whiten = torch.linalg.solve_triangular(factor, _identity(factor), upper=False)
    overlap = errors.inner(rates, rate_sums, design, sums) @ whiten.mT
    variance = error.square()[:, None, None]
    information = (
        errors.inner(rates, rate_sums, rates, rate_sums) - overlap @ overlap.mT
    ) / variance
    outer = _cholesky(information, information.new_ones(information.shape[:2]))
    slope = errors.inner(rates, rate_sums, misfit, misfit_sums) / variance
    change = torch.cholesky_solve(slope, outer)
    step = torch.einsum("bq,bqom->bom", change[..., 0], tangents)
    turn = ((step[:, 1:] @ sample.logs) / spline.spread).square().mean(-1).sum(-1).sqrt()

    # MacKay's updates: each variance is a sum of squares over the degrees of freedom it has.
    freed = 1 - penalty * whiten.square().sum(1)
    used = freed[:, 1 + network.groups :] @ spline.terms.block.T
    rough = roughness[:, 1 + network.groups :] @ spline.terms.block.T / variance[:, 0]
    explained = whiten @ sums
    moved = torch.linalg.solve_triangular(outer, rate_sums - overlap @ explained, upper=False)
    leverage = explained.square().sum(1, True) + moved.square().sum(1, True) / variance
    spare = (errors.shrink * (errors.total - errors.shrink * leverage / errors.ratio)).sum((1, 2))
    return Fit(
        network=network,
        noise=Noise(
            error=error,
            weight=weight,
            case_variance=(offset_squares / error**2 / spare.clamp_min(1e-3)).clamp(
                *CASE_VARIANCES
            ),
            penalty=(noise.penalty * (used / rough).nan_to_num(1).clamp(1e-3, 1e3)).clamp(
                *PENALTIES
            ),
        ),
        cost=cost.nan_to_num(torch.inf, torch.inf, torch.inf),
        case_cost=offset_cost + errors.count * error.log(),
        freedom=_log_diagonal(outer),
        flexibility=freed.sum(1),
        residual=residual,
        scale=scale,
        curve=(coefficients @ spline.values)[:, 0],
        slopes=slopes,
        step=(step * (LONGEST_TURN / turn).clamp_max(1)[:, None, None]).nan_to_num(0, 0, 0),
        gain=(change * slope).sum((1, 2)) / 2,
        tangents=tangents,
        information=information,
    )


def student(sample: Sample, residual: Tensor, shrunk: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The scale of Student-t errors, each row's weight, and minus their log likelihood."""
    squares = residual.square()
    least = LEAST_ERROR**2
    variance = (residual.abs().mean(1, True).square() + shrunk[:, None] / len(sample)).clamp_min(
        least
    )
    for _ in range(4):
        weight = sample.weight * (TAILS + 1) / (TAILS + squares / variance)
        total = (weight * squares).sum(1, True) + shrunk[:, None]
        variance = (total / sample.weight.sum()).clamp_min(least)
    cost = (TAILS + 1) * (squares / (TAILS * variance)).log1p() @ sample.weight
    cost += shrunk / variance[:, 0] + sample.weight.sum() * variance[:, 0].log()
    return variance[:, 0].sqrt(), weight, cost / 2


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
            rates[:, i] = SCALE_SPREAD * along * by_scale[:, None]
            continue
        # A power of a group says the same as the group, so steps are taken across it.
        own, standard = network.exponents[:, output, None], spline.standard[:, output - 1, None]
        length = own.norm(dim=-1, keepdim=True)
        share = along @ standard.mT / len(sample)
        unit = own / spline.spread[:, output - 1, None]
        tangents[:, i, :, output] = length * (network.directions - share * unit)
        rates[:, i] = (along - share * standard) * (length * by_group[:, output - 1, None])
    return tangents.flatten(1, 2), rates.flatten(1, 2)


def _cholesky(gram: Tensor, penalty: Tensor) -> Tensor:
    # The small multiple of the diagonal keeps exact fits from failing on round-off.
    ridge = penalty + 1e-13 * gram.diagonal(dim1=1, dim2=2).abs()
    factor: Tensor = torch.linalg.cholesky_ex(gram + ridge.diag_embed()).L
    return factor


def _identity(like: Tensor) -> Tensor:
    return torch.eye(like.shape[-1], dtype=like.dtype, device=like.device)


def _log_diagonal(factor: Tensor) -> Tensor:
    return factor.diagonal(dim1=1, dim2=2).log().sum(1)
