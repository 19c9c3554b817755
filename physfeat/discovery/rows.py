"""Choosing the rows and columns that a search reads, whatever order they came in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import dimension
from physfeat.quantities.census import Census
from physfeat.quantities.drawing import draw, numbered
from physfeat.quantities.sieve import Sieve, Sifted, Values, missing, with_weights
from physfeat.quantities.table import Quantities

Array = NDArray[np.float64]

# Fewer rows than this cannot tell a curve from noise.
FEWEST_ROWS = 8
# This many rows fix an exponent to about 0.01 under 20% noise; more only cost time.
MOST_ROWS = 2048
# Values this far below a column's large ones, and this far below all its others, are round-off
# for zero, such as 1e-16 on a wall.
ROUND_OFF, GAP = 1e-13, 1e6
# Zeros in a target of one sign are set aside, unless they are more than this share of it.
RARE_ZEROS = 0.1
# Rows that share their settings are taken for a case only if there are this many, on average.
ROWS_PER_CASE = 5


@dataclass(frozen=True)
class Rows:
    """A sample of the usable rows, in an order of which any prefix is itself a fair sample."""

    inputs: dict[str, Array]
    terms: dict[str, Array]  # the columns of which some inputs are sums
    target: Array
    weight: Array
    case: NDArray[np.intp] | None
    vanishing: frozenset[str]  # inputs that are zero on some row, be it one that is left out
    usable: int
    repeats: int  # sampled rows that were merged with others at the same settings
    left_out: Mapping[str, int]  # the number of rows, by reason


def choose_rows(
    data: Quantities,
    target: str,
    inputs: Sequence[str],
    cases: str | None,
    weights: str | ArrayLike | None,
    seed: int,
) -> Rows:
    """Count the rows that cannot be used, and draw a sample with every case and the extremes."""
    terms = {term for name in inputs for term in data.sums.get(name, ())}
    read = partial(_read, {*inputs, target, *terms})
    frame, weights = with_weights(data.frame, weights)
    census = Census.of(frame, Sieve(read, (missing(sorted([*inputs, target])),), cases, weights))
    names, drawn = _sample(census, data, target, inputs, seed)
    vanishing = frozenset(name for name in inputs if is_zero(drawn.values[name]).any())
    if (fewer := _without_zeros(census, drawn.values, target, inputs)) is not census:
        census, (names, drawn) = fewer, _sample(fewer, data, target, inputs, seed)
    values, chosen = drawn.values, np.arange(len(drawn.case))
    setting = numbered([drawn.case, *(values[name] for name in names)])
    observed, weight = values[target], drawn.weight / drawn.weight.max()
    repeats = len(chosen) - (setting.max() + 1)
    # Repeats share whatever error their setting has, so they are one observation: their median.
    if repeats and len(chosen) - repeats >= FEWEST_ROWS:
        merged = pd.DataFrame({"target": observed, "weight": weight}).groupby(setting).median()
        observed, weight = merged["target"].to_numpy(), merged["weight"].to_numpy()
        chosen = chosen[np.unique(setting, return_index=True)[1]]
    sampled = {name: values[name][chosen] for name in names}
    case: NDArray[np.intp] | None
    if len(chosen) == len(setting) and repeats:
        case, repeats = setting, 0  # too few settings to merge: each is a case
    else:
        case = _shared_settings(sampled) if cases is None else numbered([drawn.case[chosen]])
    return Rows(
        inputs=sampled,
        terms={name: values[name][chosen] for name in terms},
        target=observed,
        weight=weight / weight.mean(),
        case=case,
        vanishing=vanishing,
        usable=census.usable,
        repeats=int(repeats),
        left_out=census.left_out,
    )


def is_zero(values: Array) -> NDArray[np.bool_]:
    """Where a column holds zero, or round-off for it."""
    return np.abs(values) <= _round_off(values)


def _round_off(values: Array) -> float:
    """The size up to which a column's values stand for zero."""
    size = np.abs(values)
    limit = float(ROUND_OFF * np.quantile(size, 0.9))
    zero = size <= limit
    # A column that really spans so many decades has no gap above its small values.
    return (
        0 if zero.any() and not zero.all() and size[~zero].min() < GAP * size[zero].max() else limit
    )


def _read(names: Iterable[str], rows: pd.DataFrame) -> Values:
    return {name: rows[name].to_numpy(float) for name in names}


def _sample(
    census: Census, data: Quantities, target: str, inputs: Sequence[str], seed: int
) -> tuple[list[str], Sifted]:
    """The inputs in an order that their content sets, and rows drawn in that order."""
    if census.usable < FEWEST_ROWS:
        lost = "".join(f" In {count} rows, {reason}." for reason, count in census.left_out.items())
        raise PhysfeatError(
            f"Too few rows to discover what governs {target!r}: {census.usable} usable, and at "
            f"least {FEWEST_ROWS} are needed.{lost} Add rows, or leave incomplete columns out "
            "of `inputs`."
        )

    def content(name: str) -> tuple[object, ...]:
        low, high, total = census.extents[name]
        outline = (float(f"{size:.8e}") for size in (total / census.usable, low, high))
        return (sorted(dimension(data.columns[name].si).items()), *outline, name)

    names = sorted(inputs, key=content)
    drawn = draw(
        census, MOST_ROWS, [*names, target], lambda values: map(values.__getitem__, names), seed
    )
    return names, drawn.rows


def _without_zeros(census: Census, sample: Values, target: str, inputs: Sequence[str]) -> Census:
    """The rows less those whose target is zero and says nothing. The sample tells what zero is."""
    limits = {name: _round_off(sample[name]) for name in (*inputs, target)}
    extent, limit = census.extents[target], limits[target]
    if extent.low > limit or extent.high < -limit:
        return census
    varying = [name for name in sorted(inputs) if census.extents[name].largest > limits[name]]

    def both_zero(values: Values) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        zero = np.abs(values[target]) <= limit
        for name in varying if zero.any() else ():  # 0 = 0 holds under any exponents
            yield (
                f"{target} and {name} are both zero",
                zero & (np.abs(values[name]) <= limits[name]),
            )

    reason, sieve = f"{target} is zero, and has no logarithm", census.sieve.plus(both_zero)
    rest = Census.of(
        census.frame, sieve.plus(lambda values: [(reason, np.abs(values[target]) <= limit)])
    )
    if rest.usable == census.usable:
        return census
    zeros, (low, high, _) = rest.left_out.get(reason, 0), rest.extents[target]
    rare = zeros < RARE_ZEROS * (rest.usable + zeros) and (low > 0 or high < 0)
    return rest if rare or not zeros else Census.of(census.frame, sieve)


def _shared_settings(inputs: Mapping[str, Array]) -> NDArray[np.intp] | None:
    """Cases without labels: the rows that agree in all the columns that seldom change."""
    case = None
    for codes in sorted((pd.factorize(column)[0] for column in inputs.values()), key=np.max):
        finer = codes if case is None else numbered([case, codes])
        if (finer.max() + 1) * ROWS_PER_CASE > len(finer):
            break
        case = finer
    return case
