"""The MINE critic: a statistics network on the Donsker-Varadhan bound on mutual information.

The critic scores a row's groups with a target divided by that row's scale, and adds a term in
the target alone. The bound is then tightest when the target's entropy given scale and groups
is least, so a scale gains nothing by copying a group.
"""

from dataclasses import replace
from math import log, sqrt
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from physfeat.discovery.critic import Fit
from physfeat.discovery.network import LogNetwork, Step
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Space
from physfeat.discovery.starts import whitened

# Networks trained side by side for each new group, and how many go on to the joint refit.
RESTARTS, REFITTED = 8, 3
# Hidden units in each layer of a statistics network, and rows in a step.
WIDTH, BATCH = 32, 256
# Adam's step sizes. Exponents move in whitened coordinates, so one size suits all tables.
CRITIC_RATE, EXPONENT_RATE = 0.01, 0.03
# Adam's usual settings.
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"amsgrad": False, "maximize": False, "fused": True}
# The L1 penalty on exponents, in nats: enough to empty inputs that say nothing.
SPARSITY = 0.01
# The penalty, in nats, on repeating an earlier group, and its Gaussian's variance in the cosine.
ALIGNMENT, ALIGNMENT_VARIANCE = 1.0, 0.2
# Training stops when the best bound, averaged over a round of steps, has gained less than
# `CONVERGED` for `PATIENCE` rounds running.
ROUND, MOST_ROUNDS, CONVERGED, PATIENCE = 50, 24, 0.01, 3


def mine_starts(
    sample: Sample, space: Space, previous: Fit, rng: np.random.Generator, history: list[Step]
) -> tuple[Array, Array]:
    """Exponents and signs with one more group: found on its own, then refitted with the others."""
    old = previous.network.leading()[0]
    directions = whitened(sample, space)
    new = rng.standard_normal((RESTARTS, 1, len(directions))) @ directions / sqrt(len(directions))
    alone = np.concatenate([np.repeat(old[None, :1], RESTARTS, 0), new], axis=1)
    network = replace(space, kept=()).free_network(sample, alone, 0 * alone)
    network = replace(network, directions=sample.logs.new_tensor(directions))
    found = maximise(sample, network, rng, history, avoid=previous.network.exponents[0, 1:])
    exponents = found[:REFITTED].cpu().numpy()
    if len(old) > 1:
        unit = np.repeat(old[None], REFITTED, 0)
        unit[:, 1 + len(space.kept) :] /= _spread(sample, unit[:, 1 + len(space.kept) :])
        joint = np.concatenate([unit, exponents[:, 1:]], axis=1)
        moving = space.free_network(sample, joint, 0 * joint)
        history.clear()
        found = maximise(sample, replace(moving, directions=network.directions), rng, history)
        exponents = found.cpu().numpy()
    odd = [space.likely_odd(each) for each in exponents]
    return exponents, np.array(odd)


def _spread(sample: Sample, groups: Array) -> Array:
    spread: Array = (groups @ sample.logs.cpu().numpy()).std(-1, keepdims=True).clip(1e-6)
    return spread


def maximise(
    sample: Sample,
    network: LogNetwork,
    rng: np.random.Generator,
    history: list[Step],
    avoid: Tensor | None = None,
) -> Tensor:
    """Train a batch of log networks with their critics, and return their exponents, best first."""
    logs, start, directions = (
        t.float() for t in (sample.logs, network.exponents, network.directions)
    )
    size = sample.target.abs()
    target = torch.stack([size.clamp_min(1e-6 * size.mean()).log(), sample.target.sign()]).float()
    count, outputs, _ = start.shape
    shift = start.new_zeros(count, outputs, directions.shape[-2]).requires_grad_()
    moves = start.new_tensor([[output in network.moving] for output in range(outputs)])
    joint = _Perceptrons(count, network.groups + 2, rng, start)
    alone = _Perceptrons(count, 2, rng, start)
    optimisers = (
        _Adam([shift], EXPONENT_RATE),
        _Adam([*joint.parameters, *alone.parameters], CRITIC_RATE),
    )
    chances = (sample.weight / sample.weight.sum()).cpu().numpy()
    standard_target = _standard(target)
    best, stalled = -np.inf, 0
    for _ in range(MOST_ROUNDS):
        draws = torch.tensor(rng.choice(len(sample), (ROUND, BATCH), p=chances), device=logs.device)
        bounds, merits, path = [], [], []
        for rows in draws:
            exponents = start + (moves * shift) @ directions
            values = exponents @ logs[:, rows]
            pairs = torch.cat([rows, rows.roll(1)])  # each row's own target, then another's
            reduced = target[0, pairs] - values[:, 0].repeat(1, 2)
            seen = [
                _standard(values[:, 1:]).repeat(1, 1, 2),
                _standard(reduced[:, None], like=BATCH),
                standard_target[1, pairs].expand(count, 1, -1),
            ]
            marginal = alone(standard_target[:, rows].expand(count, -1, -1))
            own, other = joint(torch.cat(seen, 1)).chunk(2, 1)
            bound = (
                (own + marginal).mean(1) - (other + marginal.roll(1, 1)).logsumexp(1) + log(BATCH)
            )
            merit = bound - _penalty(exponents, avoid)
            torch.autograd.backward(-merit.sum())
            for optimiser in optimisers:
                optimiser.step()
            bounds.append(bound.detach())
            merits.append(merit.detach())
            path.append(exponents.detach())
        order = torch.stack(merits).mean(0).argsort(descending=True)
        mean_bound, mean_exponents = (torch.stack(t).mean(0)[order] for t in (bounds, path))
        history += (
            Step(e[order[0]], float(b[order[0]])) for e, b in zip(path, bounds, strict=True)
        )
        stalled = stalled + 1 if mean_bound[0] < best + CONVERGED else 0
        best = max(best, float(mean_bound[0]))
        if stalled >= PATIENCE:
            break
    # Training is in single precision; what is handed on is dimensionless to double precision.
    basis: Tensor = torch.linalg.qr(network.directions.mT).Q
    moved = (mean_exponents.double() - network.exponents[order]) * moves
    return network.exponents[order] + moved @ basis @ basis.mT


def _standard(values: Tensor, like: int | None = None) -> Tensor:
    """Centred and scaled along the rows, by the first `like` of them, with far values drawn in."""
    spread, mean = torch.std_mean(values[..., :like], -1, keepdim=True)
    return ((values - mean) / (spread + 1e-6)).asinh()


def _penalty(exponents: Tensor, avoid: Tensor | None) -> Tensor:
    """L1 on the scale and on each group's direction, and a Gaussian against earlier groups."""
    groups = torch.nn.functional.normalize(exponents[:, 1:], dim=-1)
    penalty = SPARSITY * (exponents[:, 0].abs().sum(1) + groups.abs().sum((1, 2)))
    if avoid is None:
        return penalty
    cosine = (groups @ torch.nn.functional.normalize(avoid.float(), dim=-1).T).abs()
    return penalty + ALIGNMENT * (-((1 - cosine) ** 2) / ALIGNMENT_VARIANCE).exp().sum((1, 2))


class _Adam:
    """torch's Adam step. Its optimiser classes load the compiler, which alters `os.environ`."""

    def __init__(self, parameters: list[Tensor], rate: float) -> None:
        self.parameters, self.rate = parameters, rate
        self.means, self.squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
        self.steps = [p.new_zeros(()) for p in parameters]

    @torch.no_grad()
    def step(self) -> None:
        """Follow the gradients, and clear them."""
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self.parameters]
        adam(
            self.parameters,
            gradients,
            self.means,
            self.squares,
            [],
            self.steps,
            lr=self.rate,
            **_ADAM,
        )
        for parameter in self.parameters:
            parameter.grad = None


class _Perceptrons:
    """A batch of independent networks with two hidden layers, seeded without global state."""

    def __init__(self, count: int, inputs: int, rng: np.random.Generator, like: Tensor) -> None:
        def drawn(rows: int, columns: int, spread: float) -> Tensor:
            return like.new_tensor(rng.normal(0, spread, (count, rows, columns))).requires_grad_()

        shapes = ((WIDTH, inputs, 1.0), (WIDTH, WIDTH, 1.0), (1, WIDTH, 0.1))
        self.layers = [
            (drawn(r, c, gain / sqrt(c)), drawn(r, 1, gain / 2)) for r, c, gain in shapes
        ]
        self.parameters = [tensor for layer in self.layers for tensor in layer]

    def __call__(self, values: Tensor) -> Tensor:
        for weights, bias in self.layers[:-1]:
            values = torch.baddbmm(bias, weights, values).relu()
        weights, bias = self.layers[-1]
        return torch.baddbmm(bias, weights, values)[:, 0]
