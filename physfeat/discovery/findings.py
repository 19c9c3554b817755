"""What a discovery reports beside its groups, as plain data."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["fitted", "fixed by units", "normalised", "pinned", "not identifiable"]

# No rounded exponent has a larger one, so a float of it reads back exactly.
LARGEST_DENOMINATOR = 3600


@dataclass(frozen=True)
class Exponent:
    """One exponent before rounding, with its 95% interval."""

    part: str  # "scale", or a group's name
    input: str
    rounded: float
    raw: float
    margin: float | None  # the interval is `raw` plus or minus this; None if the data set no limit
    status: Status
    vary: str | None = None  # for one that is not identifiable: the quantity to vary next

    @property
    def interval(self) -> tuple[float, float]:
        """The interval's two ends."""
        margin = float("inf") if self.margin is None else self.margin
        return self.raw - margin, self.raw + margin

    @property
    def is_telling(self) -> bool:
        """False if the exponent is plainly zero."""
        return bool(self.rounded or self.vary) or not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Misfit:
    """Root-mean-square errors on the raw target."""

    relative: float  # as a share of each row's size; see `Evidence.measure`
    absolute: float  # in the target's SI unit


@dataclass(frozen=True)
class Evidence:
    """How well the groups predict rows that a fit has not seen, beside two plain models."""

    groups: Misfit  # a spline in the groups, times the scale
    power_law: Misfit  # one power of each input, heedless of dimensions
    constant: Misfit
    floor: Misfit  # an estimate of what no function of these groups can beat
    held_out: Literal["cases", "rows"]
    measure: Literal["relative", "mixed"]  # mixed: sizes have a floor, as under additive noise
    rows: int  # in the sample that was searched and scored
    wild_rows: int  # of those: missed so widely that all the errors here leave them out
    independent_rows: float  # what those rows are worth, given that neighbours share errors
    search_saw_held_out: bool = True  # the curve is refitted in each fold, the exponents are not


@dataclass(frozen=True)
class Share:
    """The information about the target that is lost when one group is left out."""

    group: str
    nats: float
    share: float  # of the sum over the groups


@dataclass(frozen=True)
class Regime:
    """Rows on which the same groups matter."""

    groups: tuple[str, ...]
    share: float  # of the rows
    ranges: dict[str, tuple[float, float]]  # of each group, over the middle 90% of those rows


@dataclass(frozen=True)
class History:
    """The training of the log network, by step."""

    critic: str
    inputs: tuple[str, ...]
    scale: tuple[tuple[float, ...], ...]  # steps x inputs
    groups: tuple[tuple[tuple[float, ...], ...], ...]  # groups x steps x inputs
    bound: tuple[float, ...]  # the lower bound on the mutual information, in nats
