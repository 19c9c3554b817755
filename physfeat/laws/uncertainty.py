"""How far a law's predictions may be off, from the scatter of rows and from its constants."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from physfeat.errors import PhysfeatError
from physfeat.laws.evaluate import Array, with_limits, with_slopes
from physfeat.laws.sizes import Sizes

if TYPE_CHECKING:
    from physfeat.laws.law import Law

# The shares of rows beyond each of `Scatter.quantiles`.
TAIL_SHARES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0001)
# Thresholds allow for the scatter having been underestimated, but for this chance.
UNDERESTIMATE = 0.05
# The least degrees of freedom of the scatter, rows permitting.
SCATTER_FREEDOM = 20


def tail_quantiles(standardised: Sizes) -> Array:
    """Upper bounds on the quantiles of |residual|, as far into the tail as there are rows."""
    expected = standardised.total * np.array(TAIL_SHARES)
    ranks = np.maximum(expected + special.ndtri(UNDERESTIMATE) * np.sqrt(expected), 0)
    return standardised.ranked(standardised.total - 1 - ranks[expected >= 1].astype(int))


@np.errstate(all="ignore")
def deviations(law: "Law", table: Mapping[str, Array]) -> tuple[Array, Array, Array, Array]:
    """Predictions, their gradient, and their standard deviations from noise and from constants."""
    scaling, scatter = law.scaling, law.scatter

    def target(rows: Mapping[str, Array]) -> Array:
        groups = {str(group.name): group.values(rows) for group in scaling.groups}
        return scaling.scale.values(rows) * with_slopes(law.form, groups, law.numbers)

    both = with_limits(target(table), target, table)
    prediction, slopes = both[0], both[1:]
    noise = scatter.mix.deviations(prediction, scaling.scale.values(table))
    covariance = np.reshape(scatter.covariance, (len(slopes), len(slopes)))
    return prediction, slopes, noise, np.sqrt(np.abs((covariance @ slopes * slopes).sum(axis=0)))


def multiple(law: "Law", share: float) -> float:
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


def require_share(name: str, value: Any) -> None:
    """Raise unless an argument lies between 0 and 1."""
    if not isinstance(value, float) or not 0 < value < 1:
        raise PhysfeatError(f"{name} must be a share between 0 and 1, not {value!r}.")


@np.errstate(all="ignore")
def interval(law: "Law", level: float, scatter: bool, table: Mapping[str, Array]) -> Array:
    """The ends, in SI, of the interval that holds a new row, or without `scatter` the law."""
    prediction, _, noise, doubt = deviations(law, table)
    half = special.stdtrit(law.scatter.freedom, (1 + level) / 2) * doubt
    half = np.hypot(half, multiple(law, 1 - level) * noise) if scatter else half
    return np.array([prediction - half, prediction + half])
