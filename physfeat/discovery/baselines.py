"""The plain models that an answer has to beat."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from physfeat.discovery.critic import Fit
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import fixed_network
from physfeat.discovery.spline import COARSE
from physfeat.discovery.training import train

# Enough for the weights of wild rows to settle.
STEPS = 12


@dataclass(frozen=True)
class Baselines:
    """A constant, and a product of one free power of each input, whatever its dimensions."""

    constant: Fit
    power_law: Fit

    @classmethod
    def of(cls, sample: Sample) -> "Baselines":
        """Fit both, with the errors that candidates are fitted with."""
        inputs = len(sample.logs)
        held = fixed_network(sample, np.zeros((1, 1, inputs)), np.zeros((1, 1, inputs)))
        every = torch.eye(inputs, dtype=torch.float64, device=sample.logs.device)[None]
        free = replace(held, directions=every, moving=(0,))
        return cls(train(sample, held, COARSE, STEPS), train(sample, free, COARSE, STEPS))
