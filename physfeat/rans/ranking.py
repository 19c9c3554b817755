"""Judging closures by the flows that they give, since a good fit to stresses may give a bad one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.rans.channel import solve_channel
from physfeat.rans.closure import Closure, Diverged, distinct
from physfeat.rans.tensors import Array

# The Re_tau at which a closure must do no harm. The last exposes a fit that has learnt the
# Reynolds number of its training flows.
CHANNELS = (180, 395, 1000, 5200, 100_000)


class Trial(Protocol):
    """A flow that some solver can run. `physfeat_openfoam.Case` is one."""

    @property
    def name(self) -> str: ...

    def misfit(self, closure: Closure) -> Array:
        """The converged flow less the reference, scaled so that plain SST's squares sum to 1.

        Raises `rans.Diverged` if the flow does not converge.
        """


@dataclass(frozen=True, repr=False)
class Score:
    """How one closure did. `errors` are mean squared velocity errors, as a share of SST's."""

    closure: Closure
    channel: float  # the largest relative change in a plain channel's bulk velocity
    errors: dict[str, float] = field(default_factory=dict)
    failure: str = ""  # why it is out of the running

    @property
    def mean(self) -> float:
        """The mean of `errors`, by which closures rank. It is infinite after a failure."""
        return math.inf if self.failure else float(np.mean(list(self.errors.values())))

    def __repr__(self) -> str:
        errors = ", ".join(f"{name} {error:.3f}" for name, error in self.errors.items())
        return f"{self.closure}\n    {self.failure or errors}; channel {self.channel:+.1%}"


@dataclass(frozen=True, repr=False)
class Ranking:
    """Scores, best first."""

    scores: tuple[Score, ...]

    @classmethod
    def of(cls, scores: Iterable[Score]) -> "Ranking":
        return cls(tuple(sorted(scores, key=lambda score: score.mean)))

    @property
    def closure(self) -> Closure:
        """The best closure."""
        if not self.scores or self.scores[0].failure:
            raise PhysfeatError(f"No closure passed. Try others, or a wider tolerance.\n{self!r}")
        return self.scores[0].closure

    def __repr__(self) -> str:
        return "\n".join(f"{place:2}  {score!r}" for place, score in enumerate(self.scores, 1))


def rank(
    closures: Iterable[Closure],
    trials: Sequence[Trial],
    *,
    tolerance: float = 0.03,
    channels: Sequence[float] = CHANNELS,
    progress: Callable[[Score], object] | None = None,
) -> Ranking:
    """Run each closure on each trial, and sort by the mean error.

    A closure that changes a plain channel's bulk velocity by more than `tolerance`, at any Re_tau
    in `channels`, is not run. `progress`, such as `print`, is called with each score.
    """
    scores = []
    for closure in distinct(closures, Closure, "closures"):
        scores.append(attempt(closure, trials, tolerance, channels)[0])
        if progress:
            progress(scores[-1])
    return Ranking.of(scores)


def attempt(
    closure: Closure, trials: Sequence[Trial], tolerance: float, channels: Sequence[float]
) -> tuple[Score, Array]:
    """A closure's score, and the misfits of all trials in a row; none after a failure."""
    if not trials or len({trial.name for trial in trials}) < len(trials):
        raise PhysfeatError("Give a list of one or more trials, each with its own name.")
    channel = math.nan
    try:
        channel = float(max(channel_changes(closure, channels), key=abs, default=0))
        if abs(channel) > tolerance:
            return Score(closure, channel, failure="not run: it harms the channel"), np.zeros(0)
        misfits = {trial.name: np.ravel(trial.misfit(closure)) for trial in trials}
    except Diverged as error:
        return Score(closure, channel, failure=str(error)), np.zeros(0)
    errors = {name: float(misfit @ misfit) for name, misfit in misfits.items()}
    if broken := [name for name, error in errors.items() if not math.isfinite(error)]:
        return Score(closure, channel, failure=f"{broken[0]}: The flow is not finite."), np.zeros(0)
    return Score(closure, channel, errors), np.concatenate(list(misfits.values()))


def channel_changes(closure: Closure, channels: Sequence[float] = CHANNELS) -> Array:
    """The relative change from SST's bulk velocity at each Re_tau in `channels`."""
    return np.array([_bulk(re_tau, closure) / _bulk(re_tau, Closure()) - 1 for re_tau in channels])


@lru_cache(maxsize=64)
def _bulk(re_tau: float, closure: Closure) -> float:
    return solve_channel(re_tau, closure).bulk
