"""A smoothing spline in several groups, in the eigenbasis of its roughness penalty."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from math import pi

import numpy as np
import torch
from torch import Tensor

# A term's prior variance falls with this power of its frequency: about a quintic's smoothness.
DECAY = 6.0
# The share of the basis's interval left empty at each end, so that end slopes are free.
MARGIN = 0.15
# Past this many standard deviations a group's axis is compressed, since rows are sparse there.
WARP = 1.5
# No mixed term that is used has a frequency above this, divided by the number of groups.
HIGHEST_MIXED = 18


@dataclass(frozen=True)
class Detail:
    """How finely a spline resolves: terms in each single group, and terms in several."""

    single: int
    mixed: int


COARSE, MEDIUM, FINE = Detail(7, 6), Detail(12, 15), Detail(22, 40)


@dataclass(frozen=True)
class Terms:
    """The terms of a spline: first a constant and a slope for each group, then cosine products."""

    frequency: Tensor  # curved terms x groups
    variance: Tensor  # curved terms: relative prior variance
    block: Tensor  # blocks x curved terms: 1 for the terms in one set of groups
    derivative: Tensor  # groups x curved terms x all terms: by the cosine of the group's angle


@cache
def terms(groups: int, detail: Detail, device: torch.device) -> Terms:
    """Every single-group term up to the detail's limit, and the smoothest mixed ones."""
    single = [
        tuple(f * (j == axis) for j in range(groups))
        for axis in range(groups)
        for f in range(1, detail.single + 1)
    ]
    mixed = [
        f
        for f in product(range(HIGHEST_MIXED // max(groups, 2)), repeat=groups)
        if f.count(0) < groups - 1
    ]
    mixed.sort(key=lambda f: sum(each**2 for each in f))
    chosen = single + mixed[: detail.mixed * max(groups - 1, 0)]
    frequency = torch.tensor(chosen, dtype=torch.long, device=device).reshape(len(chosen), groups)
    pattern = ((frequency > 0) * 2 ** torch.arange(groups, device=device)).sum(1)
    return Terms(
        frequency=frequency,
        variance=frequency.double().square().sum(1) ** (-DECAY / 2),
        block=(pattern == torch.arange(1, 2**groups, device=device)[:, None]).double(),
        derivative=_derivative(chosen, groups).to(device),
    )


def _derivative(curved: list[tuple[int, ...]], groups: int) -> Tensor:
    """cos(f a) is a Chebyshev polynomial in cos(a), so its derivative is a sum of lower terms."""
    place = {(0,) * groups: 0} | {f: 1 + groups + i for i, f in enumerate(curved)}
    matrix = np.zeros((groups, len(curved), 1 + groups + len(curved)))
    for (i, f), j in product(enumerate(curved), range(groups)):
        for lower in range(f[j] - 1, -1, -2):
            matrix[j, i, place[*f[:j], lower, *f[j + 1 :]]] = f[j] * (2 if lower else 1)
    return torch.from_numpy(matrix)


class Spline:
    """The terms' values on the rows, for a batch of sets of groups.

    `logs` (batch x groups x rows) is log|group|. A group that takes both signs runs along one
    axis from its most negative value, through zero, to its most positive.
    """

    def __init__(self, logs: Tensor, signs: Tensor | None, detail: Detail) -> None:
        batch, groups, rows = logs.shape
        self.terms = terms(groups, detail, logs.device)
        centred = logs - logs.mean(-1, keepdim=True)
        self.spread = centred.square().mean(-1, keepdim=True).sqrt().clamp_min(1e-6)
        self.standard = centred / self.spread
        warped = (self.standard / WARP).asinh()
        low = warped.amin(-1, keepdim=True)
        width = (warped.amax(-1, keepdim=True) - low).clamp_min(1e-3)
        position, self._gain = (warped - low) / width, pi * (1 - 2 * MARGIN) / width
        if signs is not None:
            signed = (signs != signs[..., :1]).any(-1, keepdim=True)
            position = torch.where(signed, (1 + signs * position) / 2, position)
            self._gain = torch.where(signed, self._gain * signs / 2, self._gain)
        self._angle = pi * (MARGIN + (1 - 2 * MARGIN) * position)
        orders = torch.arange(detail.single + 1, dtype=logs.dtype, device=logs.device)
        cosines = (self._angle[:, :, None] * orders[:, None]).cos_()
        mixed = self.terms.frequency[groups * detail.single :]
        parts = [logs.new_ones(batch, 1, rows), self.standard, *cosines[:, :, 1:].unbind(1)]
        if len(mixed):
            parts.append(cosines[:, 0].index_select(1, mixed[:, 0]))
            for j in range(1, groups):
                parts[-1] *= cosines[:, j].index_select(1, mixed[:, j])
        self.values = torch.cat(parts, 1)

    def slopes(self, coefficients: Tensor) -> Tensor:
        """The derivative of the fitted curve by each log|group|: batch x groups x rows."""
        groups = self.standard.shape[1]
        by_cosine = (coefficients[:, 1 + groups :] @ self.terms.derivative).transpose(0, 1)
        by_angle = -(by_cosine @ self.values) * self._angle.sin()
        curved = by_angle * self._gain / (WARP**2 + self.standard**2).sqrt()
        return (curved + coefficients[:, 1 : 1 + groups, None]) / self.spread
