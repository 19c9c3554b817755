"""The test of whether new rows still obey a law."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from physfeat.errors import PhysfeatError
from physfeat.laws.evaluate import Array
from physfeat.laws.noise import WILD
from physfeat.laws.sizes import Sizes
from physfeat.laws.uncertainty import deviations, multiple, require_share
from physfeat.quantities.convert import in_si_pieces
from physfeat.quantities.pieces import gather_partitions, is_lazy, per_partition

if TYPE_CHECKING:
    from physfeat.laws.law import Law

# The percentiles of the normalised error that a check reports.
PERCENTILES = (50, 80, 90, 95, 98, 99, 100)

STATUSES = (
    "obeys the law",
    "outside the fitted range",
    "violates the law",
    "violates the law outside the fitted range",
    "not checked",
)


@dataclass(frozen=True, repr=False)
class Check:
    """How new rows stand to a law.

    `rows` has, for each row, its `deviation` in standard deviations, whether it raises an `alarm`,
    whether it is `outside` the fitted range, and a `status` in words. It is lazy if the rows were.
    """

    rows: pd.DataFrame
    counts: Mapping[str, int]  # the number of rows with each status
    false_alarm: float
    percentiles: Mapping[int, float]  # of |error|, over the median |target|
    too_many_alarms: bool  # more than chance explains
    constants_changed: bool  # a refit to these rows would move them more than chance explains

    @property
    def alarms(self) -> int:
        """The number of rows that break the law."""
        return _alarms(self.counts)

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
        errors = ", ".join(f"{p}%: {error:.2g}" for p, error in self.percentiles.items())
        return "\n".join(
            [
                f"The law does not hold: {failures}." if failures else "The law holds.",
                f"{self.alarms:,} alarms in {sum(self.counts.values()):,} rows, "
                f"at a false-alarm rate of {100 * self.false_alarm:g}%",
                *(f"{count:>9,}  {status}" for status, count in self.counts.items() if count),
                f"percentiles of |error| / median |target|: {errors}",
            ]
        )


def _alarms(counts: Mapping[str, int]) -> int:
    return sum(count for status, count in counts.items() if status.startswith("violates"))


def outside(law: "Law", table: Mapping[str, Array]) -> np.ndarray:
    """Whether each row has a group beyond the range that the law was fitted on."""
    result = np.zeros(len(next(iter(table.values()))), dtype=bool)
    for group in law.scaling.groups:
        (low, high), value = law.ranges[str(group.name)], group.values(table)
        result |= (value < low) | (value > high)
    return result


@np.errstate(all="ignore")
def check(law: "Law", frame: pd.DataFrame, false_alarm: float) -> Check:
    """Test rows that hold the target too."""
    require_share("false_alarm", false_alarm)
    judge = partial(judged, law, false_alarm)
    if is_lazy(frame):
        rows = per_partition(frame, lambda part: judge(part)[0])
        summary = gather_partitions(frame, lambda part: judge(part)[1], _merged)
    else:
        rows, summary = judge(frame)
    if not (checked := summary.errors.total):
        raise PhysfeatError(
            f"No row has both a value of {law.target!r} and a finite prediction to check."
        )
    counts = dict(zip(STATUSES, summary.statuses.tolist(), strict=True))
    errors = summary.errors.quantiles(np.array(PERCENTILES) / 100) / summary.targets.typical
    # Rows that err together count as fewer.
    share = min(1, (law.scatter.freedom + len(law.constants)) / law.rows_used)
    count, alarms = max(share * checked, 1), _alarms(counts) / checked
    chance = special.betainc(alarms * count, (1 - alarms) * count + 1, false_alarm) if alarms else 1
    return Check(
        rows,
        counts,
        false_alarm,
        dict(zip(PERCENTILES, errors.tolist(), strict=True)),
        bool(chance < false_alarm / 2),
        bool(_shift(law, summary, share) < false_alarm / 2),
    )


class _Summary(NamedTuple):
    """What the verdict needs of some rows."""

    statuses: np.ndarray  # the number of rows with each
    errors: Sizes
    targets: Sizes
    deviations: Sizes
    # By how many doublings beyond `WILD` rows deviate: their number, and a triangular factor of
    # their standardised slopes and errors.
    rows: Counter[int]
    factors: Mapping[int, Array]


def judged(law: "Law", false_alarm: float, frame: pd.DataFrame) -> tuple[pd.DataFrame, _Summary]:
    """How each row of a table in memory stands to the law, and the summary of them."""
    pieces = in_si_pieces(frame, law.columns, partial(_judge, law, false_alarm))
    deviation, codes, beyond = map(np.concatenate, zip(*(rows for rows, _ in pieces), strict=True))
    status = pd.Categorical.from_codes(codes, pd.Index(STATUSES))
    rows = {"deviation": deviation, "alarm": codes // 2 == 1, "outside": beyond, "status": status}
    return pd.DataFrame(rows, frame.index, copy=False), _merged([each for _, each in pieces])


@np.errstate(all="ignore")
def _judge(
    law: "Law", false_alarm: float, table: Mapping[str, Array]
) -> tuple[tuple[np.ndarray, ...], _Summary]:
    prediction, slopes, noise, doubt = deviations(law, table)
    error, known_doubt = table[law.target] - prediction, np.nan_to_num(doubt)
    checked, beyond = np.isfinite(error), outside(law, table)
    deviation = np.where(error == 0, 0, error / np.hypot(noise, known_doubt))
    # The constants' error is shared by all rows, so it must be allowed for at its worst.
    shared = np.sqrt(special.chdtri(max(len(slopes), 1), false_alarm)) * known_doubt
    alarm = np.abs(error) > np.hypot(multiple(law, false_alarm) * noise, shared)
    codes = np.where(checked, beyond + 2 * alarm, len(STATUSES) - 1).astype(np.int8)
    tested = np.isfinite(deviation) & (noise > 0) & np.isfinite(doubt)
    standardised, levels = np.vstack([slopes, error]) / noise, _doublings(deviation / WILD)
    rows = Counter({level: n for level, n in enumerate(np.bincount(levels[tested]).tolist()) if n})
    return (deviation, codes, beyond), _Summary(
        np.bincount(codes, minlength=len(STATUSES)),
        Sizes.of(error[checked]),
        Sizes.of(table[law.target][checked]),
        Sizes.of(deviation[checked]),
        rows,
        {each: _factor(standardised.compress(tested & (levels == each), 1).T) for each in rows},
    )


def _doublings(values: Array) -> np.ndarray:
    """How often 1 must be doubled to exceed each magnitude."""
    doublings: np.ndarray = np.maximum(np.frexp(values)[1], 0)
    return doublings


def _factor(matrix: Array) -> Array:
    """A few rows whose columns have the same products as those of a tall matrix."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _merged(parts: Sequence[_Summary]) -> _Summary:
    statuses, errors, targets, deviations, rows, factors = zip(*parts, strict=True)
    total = sum(rows, Counter[int]())
    return _Summary(
        np.sum(statuses, axis=0),
        Sizes.merged(errors),
        Sizes.merged(targets),
        Sizes.merged(deviations),
        total,
        {level: _factor(np.vstack([f[level] for f in factors if level in f])) for level in total},
    )


def _shift(law: "Law", summary: _Summary, share: float) -> float:
    """The chance of a pull on the constants as hard as that of these rows."""
    # A change of constants moves most rows. One that stands far out from them is an outlier.
    typical = 1.4826 * summary.deviations.quantiles(0.5)
    levels = [level for level in summary.rows if level <= _doublings(typical / np.sqrt(2))]
    if not (levels and (count := len(law.constants))):
        return 1.0
    share = max(share, 1 / sum(summary.rows[level] for level in levels))
    both = _factor(np.vstack([summary.factors[level] for level in levels]))[:count]
    factor, pull = both[:, :-1], both[:, -1]
    old = factor @ np.array(law.scatter.covariance) @ factor.T
    distance = pull @ np.linalg.solve(old + np.eye(len(pull)) / share, pull)
    return float(special.fdtrc(len(pull), law.scatter.freedom, distance / len(pull)))
