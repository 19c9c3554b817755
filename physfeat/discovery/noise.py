"""Finding whether a target's noise is relative, additive, or in step with its scale."""

from dataclasses import replace

import torch

from physfeat.discovery.critic import LEAST_ERROR, Fit, student
from physfeat.discovery.sample import Sample

# Relative errors are kept unless another shape gains this many nats a row.
CLEAR_GAIN = 0.1
# The floors that are tried under relative noise, in medians of the target.
FLOORS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 30.0)


def reshape_errors(sample: Sample, pilot: Fit) -> Sample:
    """The sample with errors sized as the residuals of a first fit show them to be."""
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
