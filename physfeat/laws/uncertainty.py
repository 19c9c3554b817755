"""Intervals on a law's predictions, and the test of whether new rows still obey it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from physfeat.errors import PhysfeatError
from physfeat.laws.evaluate import Array
from physfeat.laws.noise import WILD

if TYPE_CHECKING:
    from physfeat.laws.law import Law

# The shares of rows beyond each of `Scatter.quantiles`.
TAIL_SHARES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0001)
# The percentiles of the normalised error that a check reports.
PERCENTILES = (50, 80, 90, 95, 98, 99, 100)
# Thresholds allow for the scatter having been underestimated, but for this chance.
UNDERESTIMATE = 0.05
# The least degrees of freedom of the scatter, rows permitting.
SCATTER_FREEDOM = 20
# The relative step of central differences, near the cube root of the rounding error.
STEP = 1e-6

STATUSES = (
    "obeys the law",
    "outside the fitted range",
    "violates the law",
    "violates the law outside the fitted range",
    "not checked",
)


def gradient(
    function: Callable[[Mapping[str, float]], Array], constants: Mapping[str, float]
) -> Array:
    """A function's derivative by each of its constants, a row for each."""

    def slope(name: str, step: float) -> Array:
        up, down = (function({**constants, name: constants[name] + s}) for s in (step, -step))
        return (up - down) / (2 * step)

    with np.errstate(all="ignore"):
        return np.array(
            [slope(name, STEP * (abs(value) or 1)) for name, value in constants.items()]
        )


def tail_quantiles(standardised: Array) -> tuple[float, ...]:
    """Upper bounds on the quantiles of |residual|, as far into the tail as there are rows."""
    sizes = np.sort(np.abs(standardised))[::-1]
    expected = len(sizes) * np.array(TAIL_SHARES)
    ranks = np.maximum(expected + special.ndtri(UNDERESTIMATE) * np.sqrt(expected), 0)
    return tuple(sizes[ranks[expected >= 1].astype(int)].tolist())


def _deviations(law: "Law", table: Mapping[str, Array]) -> tuple[Array, Array, Array, Array]:
    """Predictions, their gradient, and their standard deviations from noise and from constants."""
    prediction, scatter = law.values(table), law.scatter
    slopes = gradient(lambda c: law.values(table, c), {c.name: c.value for c in law.constants})
    slopes = slopes.reshape(len(law.constants), len(prediction))
    with np.errstate(all="ignore"):
        scale = law.scaling.scale.values(table) if scatter.scaled else 0
        noise = np.hypot(
            np.hypot(scatter.additive, scatter.relative * prediction), scatter.scaled * scale
        )
        covariance = np.reshape(scatter.covariance, (len(slopes), len(slopes)))
        doubt = np.sqrt(np.abs((covariance @ slopes * slopes).sum(axis=0)))
    return prediction, slopes, noise, doubt


def _multiple(law: "Law", share: float) -> float:
    """The standard deviations that no more than `share` of rows exceed, be their tails heavy."""
    # Residuals that err together show their size better than their mean.
    freedom = max(law.scatter.freedom, min(law.rows_used - len(law.constants), SCATTER_FREEDOM))
    quantiles = np.array(law.scatter.quantiles)
    inflation = np.sqrt(freedom / special.chdtri(freedom, 1 - UNDERESTIMATE))
    normal = float(-special.ndtri(share / 2))
    shares = np.array(TAIL_SHARES[: len(quantiles)])
    ratios = quantiles / -special.ndtri(shares / 2)
    seen = np.interp(-np.log(share), -np.log(shares), ratios) if len(quantiles) else 1
    return float(normal * max(inflation, seen))


def _require_share(name: str, value: Any) -> None:
    if not isinstance(value, float) or not 0 < value < 1:
        raise PhysfeatError(f"{name} must be a share between 0 and 1, not {value!r}.")


@np.errstate(all="ignore")
def interval(
    law: "Law", table: Mapping[str, Array], level: float, scatter: bool
) -> tuple[Array, Array]:
    """The ends, in SI, of the interval that holds a new row, or without `scatter` the law."""
    _require_share("level", level)
    prediction, _, noise, doubt = _deviations(law, table)
    half = special.stdtrit(law.scatter.freedom, (1 + level) / 2) * doubt
    half = np.hypot(half, _multiple(law, 1 - level) * noise) if scatter else half
    return prediction - half, prediction + half


def outside(law: "Law", table: Mapping[str, Array]) -> Any:
    """Whether each row has a group beyond the range that the law was fitted on."""
    result = np.zeros(len(next(iter(table.values()))), dtype=bool)
    for group in law.scaling.groups:
        (low, high), value = law.ranges[str(group.name)], group.values(table)
        result |= (value < low) | (value > high)
    return result


@dataclass(frozen=True, repr=False)
class Check:
    """How new rows stand to a law.

    `rows` has, for each row, its `deviation` in standard deviations, whether it raises an `alarm`,
    whether it is `outside` the fitted range, and a `status` in words.
    """

    rows: pd.DataFrame
    false_alarm: float
    percentiles: Mapping[int, float]  # of |error|, over the median |target|
    too_many_alarms: bool  # more than chance explains
    constants_changed: bool  # a refit to these rows would move them more than chance explains

    @property
    def alarms(self) -> int:
        """The number of rows that break the law."""
        return int(self.rows["alarm"].sum())

    @property
    def holds(self) -> bool:
        """Whether the rows as a whole obey the law."""
        return not (self.too_many_alarms or self.constants_changed)

    def __repr__(self) -> str:
        reasons = {
            "too many alarms": self.too_many_alarms,
            "its constants have changed": self.constants_changed,
        }
        failures = ", and ".join(reason for reason, applies in reasons.items() if applies)
        counts = self.rows["status"].value_counts(sort=False)
        errors = ", ".join(f"{p}%: {error:.2g}" for p, error in self.percentiles.items())
        return "\n".join(
            [
                f"The law does not hold: {failures}." if failures else "The law holds.",
                f"{self.alarms:,} alarms in {len(self.rows):,} rows, "
                f"at a false-alarm rate of {100 * self.false_alarm:g}%",
                *(f"{count:>9,}  {status}" for status, count in counts.items() if count),
                f"percentiles of |error| / median |target|: {errors}",
            ]
        )


@np.errstate(all="ignore")
def check(law: "Law", table: Mapping[str, Array], index: Any, false_alarm: float) -> Check:
    """Test rows of SI values, the target among them."""
    _require_share("false_alarm", false_alarm)
    target = table[law.target]
    prediction, slopes, noise, doubt = _deviations(law, table)
    error = target - prediction
    checked = np.isfinite(error)
    if not checked.any():
        raise PhysfeatError(
            f"No row has both a value of {law.target!r} and a finite prediction to check."
        )
    deviation = np.where(error == 0, 0, error / np.hypot(noise, np.nan_to_num(doubt)))
    # The constants' error is shared by all rows, so it must be allowed for at its worst.
    shared = np.sqrt(special.chdtri(max(len(slopes), 1), false_alarm)) * np.nan_to_num(doubt)
    alarm = checked & (np.abs(error) > np.hypot(_multiple(law, false_alarm) * noise, shared))
    sizes = np.abs(target[checked])
    errors = np.percentile(np.abs(error[checked]), PERCENTILES) / (np.median(sizes) or sizes.mean())
    # A change of constants moves most rows. One that stands far out from them is an outlier.
    typical = max(1.4826 * float(np.median(np.abs(deviation[checked]))), 1)
    tested = checked & (noise > 0) & np.isfinite(doubt) & (np.abs(deviation) <= WILD * typical)
    shift = _shift(law, slopes[:, tested] / noise[tested], error[tested] / noise[tested])
    beyond = outside(law, table)
    codes = np.where(checked, beyond + 2 * alarm, len(STATUSES) - 1)
    status = pd.Categorical.from_codes(codes, pd.Index(STATUSES))
    # Rows that err together count as fewer.
    share = min(1, (law.scatter.freedom + len(slopes)) / law.rows_used)
    count, alarms = max(share * checked.sum(), 1), alarm.sum() / checked.sum()
    chance = special.betainc(alarms * count, (1 - alarms) * count + 1, false_alarm) if alarms else 1
    return Check(
        pd.DataFrame(
            {"deviation": deviation, "alarm": alarm, "outside": beyond, "status": status}, index
        ),
        false_alarm,
        dict(zip(PERCENTILES, errors.tolist(), strict=True)),
        bool(chance < false_alarm / 2),
        bool(shift < false_alarm / 2),
    )


def _shift(law: "Law", slopes: Array, residual: Array) -> float:
    """The chance of a pull on the constants this hard, from standardised slopes and errors."""
    if not slopes.size:
        return 1.0
    share = max(min(1, (law.scatter.freedom + len(slopes)) / law.rows_used), 1 / len(residual))
    axes, factor = np.linalg.qr(slopes.T)
    old = factor @ np.array(law.scatter.covariance) @ factor.T
    pull = residual @ axes
    distance = pull @ np.linalg.solve(old + np.eye(len(pull)) / share, pull)
    return float(special.fdtrc(len(pull), law.scatter.freedom, distance / len(pull)))
