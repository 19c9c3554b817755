"""Reading from a first fit how the target's noise is sized, and how fine a spline it needs."""

from dataclasses import replace

import torch

from physfeat.discovery.critic import LEAST_ERROR, Fit, student
from physfeat.discovery.ranking import Ranking
from physfeat.discovery.sample import Sample
from physfeat.discovery.training import train

# Relative errors are kept unless another shape gains this many nats a row.
CLEAR_GAIN = 0.1
# The floors that are tried under relative noise, in medians of the target.
FLOORS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 30.0)
# Residuals count as noise, whose shape can be read, if this share of them is independent.
WHITE = 0.5
# The most Gauss-Newton steps of a fit to the whole sample.
REFIT_STEPS = 15
# A spline's terms are doubled while that gains this many nats, up to this many for each group.
FINER_GAIN, FINEST = 15.0, 88


def calibrate(sample: Sample, start: Fit, reshape: bool) -> tuple[Sample, Fit]:
    """The sample as it should be fitted, and the best start refitted to it."""
    pilot = _refit(sample, start)
    while True:
        ranking = Ranking.of(sample, pilot)
        if reshape and (sample.crosses_zero or ranking.share > WHITE):
            before, sample = sample, _reshaped(sample, pilot)
            pilot = pilot if sample is before else _refit(sample, pilot)
        if not pilot.network.groups or sample.detail.single >= FINEST:
            return sample, pilot
        finer = replace(sample, detail=replace(sample.detail, single=2 * sample.detail.single))
        both = Fit.join([pilot, train(finer, pilot.network, finer.detail, 1, pilot.noise)])
        coarse_cost, fine_cost = ranking.costs(both, 0)
        if coarse_cost - fine_cost < FINER_GAIN:
            return sample, pilot
        sample, pilot = finer, _refit(finer, pilot)


def _refit(sample: Sample, fit: Fit) -> Fit:
    return train(sample, fit.network, sample.detail, REFIT_STEPS, fit.noise)


def _reshaped(sample: Sample, pilot: Fit) -> Sample:
    """Errors sized as relative, with an additive floor, or with a floor in step with the scale."""
    fitted = sample.restore(pilot.scale, pilot.curve)[0]
    floors = fitted.new_tensor(FLOORS)[:, None]
    typical = fitted.abs().median().clamp_min(1e-3 * sample.size.median())
    shapes = [floors * typical * torch.ones_like(fitted)]
    shapes.append(floors * pilot.scale.abs() if sample.crosses_zero else 0 * fitted[None])
    sizes = torch.hypot(fitted, torch.cat(shapes))
    misfit = (sample.target - fitted) / sizes
    level = misfit.abs().median(1).values.clamp_min(LEAST_ERROR)
    cost = student(sample, misfit / level[:, None], 0 * level, torch.ones_like(level))[2]
    cost = cost / len(sample) + sizes.log().mean(1) + level.log()
    best = int(cost.argmin())
    if not sample.crosses_zero and cost[best] > cost[-1] - CLEAR_GAIN:
        return sample
    # Sizes keep their level, so that an error still reads as a share of a typical value.
    size = sizes[best] * (torch.hypot(fitted, 0.01 * typical) / sizes[best]).median()
    return replace(sample, anchor=fitted, size=size)
