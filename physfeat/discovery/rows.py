"""Choosing the rows and columns that a search reads, whatever order they came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import dimension
from physfeat.quantities.rows import case_codes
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
    usable: int
    repeats: int  # sampled rows that were merged with others at the same settings
    left_out: Mapping[str, int]  # the number of rows, by reason


def choose_rows(
    data: Quantities,
    target: str,
    inputs: Sequence[str],
    cases: str | None,
    weight: Array,
    seed: int,
) -> Rows:
    """Count the rows that cannot be used, and draw a sample with every case and the extremes."""
    values = {name: data.frame[name].to_numpy(float) for name in (*inputs, target)}
    usable, left_out = _usable(values, target, weight)
    if left_out:
        values = {name: column[usable] for name, column in values.items()}
    case = case_codes(data, cases)[usable] if cases else None

    def content(name: str) -> tuple[object, ...]:
        size = np.abs(values[name])
        outline = (float(f"{s:.8e}") for s in (size.mean(), size.min(), size.max()))
        return (sorted(dimension(data.columns[name].si).items()), *outline, name)

    names = sorted(inputs, key=content)
    chosen = _draw([values[name] for name in (*names, target)], case, seed)
    labels = [] if case is None else [case[chosen]]
    setting = _codes([*labels, *(values[name][chosen] for name in names)])
    observed, weight = values[target][chosen], weight[usable][chosen]
    repeats = len(chosen) - (setting.max() + 1)
    # Repeats share whatever error their setting has, so they are one observation: their median.
    if repeats and len(chosen) - repeats >= FEWEST_ROWS:
        merged = pd.DataFrame({"target": observed, "weight": weight}).groupby(setting).median()
        observed, weight = merged["target"].to_numpy(), merged["weight"].to_numpy()
        chosen = chosen[np.unique(setting, return_index=True)[1]]
    sampled = {name: values[name][chosen] for name in names}
    if len(chosen) == len(setting) and repeats:
        case, repeats = setting, 0  # too few settings to merge: each is a case
    else:
        case = _shared_settings(sampled) if case is None else _codes([case[chosen]])
    terms = {term for name in inputs for term in data.sums.get(name, ())}
    return Rows(
        inputs=sampled,
        terms={name: data.frame[name].to_numpy(float)[usable][chosen] for name in terms},
        target=observed,
        weight=weight / weight.mean(),
        case=case,
        usable=len(values[target]),
        repeats=int(repeats),
        left_out=left_out,
    )


def _codes(columns: Sequence[NDArray[Any]]) -> NDArray[np.intp]:
    """A number for each distinct row of some columns, in order of first appearance."""
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * len(column) + pd.factorize(column)[0])[0]
    return codes


def is_zero(values: Array) -> NDArray[np.bool_]:
    """Where a column holds zero, or round-off for it."""
    size = np.abs(values)
    zero: NDArray[np.bool_] = size <= ROUND_OFF * np.quantile(size, 0.9)
    # A column that really spans so many decades has no gap above its small values.
    if zero.any() and not zero.all() and size[~zero].min() < GAP * size[zero].max():
        return np.equal(size, 0)
    return zero


def _usable(
    values: Mapping[str, Array], target: str, weight: Array
) -> tuple[NDArray[np.bool_], dict[str, int]]:
    usable, left_out = np.ones(len(weight), dtype=bool), {}

    def set_aside(reason: str, rows: NDArray[np.bool_]) -> None:
        if count := int(np.count_nonzero(rows & usable)):
            left_out[reason] = count
            usable[rows] = False

    set_aside("zero weight", weight == 0)
    for name in sorted(values):
        set_aside(f"{name} is missing or infinite", ~np.isfinite(values[name]))
    if usable.any():
        zero = is_zero(np.where(usable, values[target], 0))
        for name in sorted(values.keys() - {target}) if (zero & usable).any() else ():
            vanishes = is_zero(np.where(usable, values[name], 0))
            if not vanishes.all():  # 0 = 0 holds under any exponents
                set_aside(f"{target} and {name} are both zero", zero & vanishes)
        rest = values[target][usable & ~zero]
        if len(rest) > (1 - RARE_ZEROS) * usable.sum() and (rest.min() > 0 or rest.max() < 0):
            set_aside(f"{target} is zero, and has no logarithm", zero)
    if usable.sum() < FEWEST_ROWS:
        lost = "".join(f" In {count} rows, {reason}." for reason, count in left_out.items())
        raise PhysfeatError(
            f"Too few rows to discover what governs {target!r}: {usable.sum()} usable, and at "
            f"least {FEWEST_ROWS} are needed.{lost} Add rows, or leave incomplete columns out "
            "of `inputs`."
        )
    return usable, left_out


def _draw(columns: Sequence[Array], case: NDArray[np.intp] | None, seed: int) -> NDArray[np.intp]:
    """Order rows by a scramble of their own values, which round-off does not disturb."""
    scramble = np.zeros(len(columns[0]))
    factors = np.random.default_rng(seed).uniform(500, 1000, len(columns))
    for factor, column in zip(factors, columns, strict=True):
        size = np.abs(column)
        scramble += factor * (np.log(np.maximum(size, 1e-300)) + (column < 0))
    scramble -= np.floor(scramble)
    # Small cases come up sooner, so that each case gives about as many rows.
    turn = scramble if case is None else scramble * np.bincount(case)[case]
    extremes: list[np.intp] = []
    if len(turn) > MOST_ROWS:
        for column in columns[:-1]:
            for end in (column.min(), column.max()):
                rows = np.flatnonzero(column == end)
                extremes.append(rows[turn[rows].argmin()])
    first = np.argpartition(turn, min(MOST_ROWS, len(turn)) - 1)[:MOST_ROWS]
    chosen = np.concatenate([first[np.argsort(turn[first])], np.array(extremes, dtype=np.intp)])
    return chosen[np.sort(np.unique(chosen, return_index=True)[1])]


def _shared_settings(inputs: Mapping[str, Array]) -> NDArray[np.intp] | None:
    """Cases without labels: the rows that agree in all the columns that seldom change."""
    case = None
    for codes in sorted((pd.factorize(column)[0] for column in inputs.values()), key=np.max):
        finer = codes if case is None else _codes([case, codes])
        if (finer.max() + 1) * ROWS_PER_CASE > len(finer):
            break
        case = finer
    return case
