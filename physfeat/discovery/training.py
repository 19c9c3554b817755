"""Training a batch of log networks against the spline critic, by Gauss-Newton steps."""

import torch

from physfeat.discovery.critic import Fit, Noise, assess
from physfeat.discovery.network import LogNetwork, Step
from physfeat.discovery.sample import Sample
from physfeat.discovery.spline import Detail

# A fit that has fewer nats than this to gain has converged.
CONVERGED = 0.7


def train(
    sample: Sample,
    network: LogNetwork,
    detail: Detail,
    steps: int,
    like: Noise | None = None,
    history: list[Step] | None = None,
) -> Fit:
    """Fit each start. The batch is a race, in which only the best is sure to converge."""
    fit = begin(sample, network, detail, like)
    return descend(sample, fit, detail, steps, race=True, history=history)


def begin(sample: Sample, network: LogNetwork, detail: Detail, like: Noise | None = None) -> Fit:
    """Each network as it stands, under the noise of one earlier fit, or else a neutral one."""
    if like is None:
        return assess(sample, network, Noise.first(sample, network, detail), detail)
    return assess(sample, network, like.carried(sample, len(network)), detail)


def descend(
    sample: Sample,
    fit: Fit,
    detail: Detail,
    steps: int,
    race: bool = False,
    history: list[Step] | None = None,
) -> Fit:
    """Step until each fit converges or, in a race, cannot catch the best at its present pace."""
    order = torch.arange(len(fit), device=fit.cost.device)
    stride, lowest = torch.ones_like(fit.cost), fit.cost.min()
    done: list[Fit] = []
    done_order: list[torch.Tensor] = []
    for step in range(steps):
        if history is not None:
            leader = min([*done, fit], key=lambda each: each.total).best()
            history.append(Step(leader.network.exponents[0], -float(leader.cost) / len(sample)))
        moved = fit.network.moved(fit.step * stride[:, None, None])
        trial = assess(sample, moved, fit.noise, detail)
        gained = fit.cost - trial.cost
        better = gained > 0
        if better.all():
            fit = trial
        elif better.any():
            members = torch.arange(len(fit), device=order.device)
            fit = Fit.join([fit, trial])[members + len(fit) * better]
        stride = torch.where(better, (2 * stride).clamp_max(1), stride / 3)
        lowest = torch.minimum(lowest, fit.cost.min())
        hope = gained.clamp_min(0) + stride * fit.gain
        going = (hope > CONVERGED) & ((fit.cost - lowest < hope * (steps - step)) | (not race))
        if not going.any():
            break
        if not going.all():
            done.append(fit[~going])
            done_order.append(order[~going])
            fit, order, stride = fit[going], order[going], stride[going]
    return Fit.join([*done, fit])[torch.cat([*done_order, order]).argsort()] if done else fit
