"""Errors on the raw target, as they are reported."""

import torch
from torch import Tensor

from physfeat.discovery.critic import Fit
from physfeat.discovery.findings import Misfit
from physfeat.discovery.sample import Sample

# A row is wild if the best answer misses it by this many error scales, and by this much at least.
WILD_SCALES, WILD_ERROR = 15.0, 1.0


class Gauge:
    """Measures predictions on the rows that are not wild: one fill value would swamp the rest."""

    def __init__(self, sample: Sample, best: Fit) -> None:
        self.sample = sample
        self.wild = best.residual[0].abs() > (WILD_SCALES * best.noise.error).clamp_min(WILD_ERROR)
        self._weight = sample.weight * ~self.wild

    def predicted(self, fit: Fit) -> Tensor:
        """Each member's prediction by row. A spline is not followed far past the target's range."""
        reduced = self.sample.reduce(fit.scale)[0][:, ~self.wild]
        low, high = reduced.amin(1, keepdim=True) - 1, reduced.amax(1, keepdim=True) + 1
        return self.sample.restore(fit.scale, fit.curve.clamp(low, high))

    def __call__(self, predicted: Tensor) -> Misfit:
        """The errors of one prediction for each row."""
        gap = (self.sample.target - predicted) * self.sample.unit
        return Misfit(self.rms(self.sample.errors(predicted)), self.rms(gap))

    def of_fit(self, fit: Fit) -> Misfit:
        """The errors of a fit on its own rows."""
        return self(self.predicted(fit)[0])

    def rms(self, values: Tensor) -> float:
        """The weighted root mean square."""
        values = torch.where(self.wild, 0, values)
        largest = values.abs().max().clamp_min(1e-300)  # so that squares cannot overflow
        mean_square = (values / largest).square() @ self._weight / self._weight.sum()
        return float(largest * mean_square.sqrt())
