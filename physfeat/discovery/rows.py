"""Choosing the rows and columns that a search reads, whatever order they came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
# A value this far below a column's largest is round-off for zero, such as 1e-16 on a wall.
ROUND_OFF = 1e-14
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
    sampled = {name: values[name][chosen] for name in names}
    weight = weight[usable][chosen]
    terms = {term for name in inputs for term in data.sums.get(name, ())}
    return Rows(
        inputs=sampled,
        terms={name: data.frame[name].to_numpy(float)[usable][chosen] for name in terms},
        target=values[target][chosen],
        weight=weight / weight.mean(),
        case=_shared_settings(sampled) if case is None else pd.factorize(case[chosen])[0],
        usable=len(values[target]),
        left_out=left_out,
    )


def is_zero(values: Array) -> NDArray[np.bool_]:
    """Where a column holds zero, or round-off for it."""
    size = np.abs(values)
    zero = size <= ROUND_OFF * size.max()
    # A column that really spans so many decades has no gap above its small values.
    gap = not zero.any() or zero.all() or size[~zero].min() > 1e6 * size[zero].max()
    return zero if gap else size == 0  # type: ignore[no-any-return]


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
        scramble += factor * (np.log(size + (ROUND_OFF * size.max() or 1)) + (column < 0))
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
    # A row that repeats another in every column is no further evidence.
    repeated = pd.DataFrame(np.column_stack([column[chosen] for column in columns])).duplicated()
    distinct = chosen[~repeated.to_numpy()]
    return distinct if len(distinct) >= FEWEST_ROWS else first


def _shared_settings(inputs: Mapping[str, Array]) -> NDArray[np.intp] | None:
    """Cases without labels: the rows that agree in all the columns that seldom change."""
    case = None
    for codes in sorted((pd.factorize(column)[0] for column in inputs.values()), key=np.max):
        finer = codes if case is None else pd.factorize(case * len(codes) + codes)[0]
        if (finer.max() + 1) * ROWS_PER_CASE > len(finer):
            break
        case = finer
    return case
