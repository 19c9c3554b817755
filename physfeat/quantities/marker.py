"""The mark by which `Quantities.frame`, and any slice of it, is known to be in SI.

pandas deep-copies `attrs` at every step and writes it to Parquet as JSON, so it is one string.
"""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd

from physfeat.quantities.column import Column
from physfeat.quantities.pieces import is_lazy, no_rows, per_partition
from physfeat.quantities.units import unit_text

KEY = "physfeat.si"


class Converted(NamedTuple):
    """A column's SI unit, the unit it was converted from, and if those differ, its range in SI."""

    si: str
    given: str
    low: float
    high: float


def marker(columns: Mapping[str, Column]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """A function that gives rows back with the mark that these columns are in SI."""
    marks = {
        name: Converted(unit_text(column.si), unit_text(column.given), *(column.span or (0, 0)))
        for name, column in columns.items()
    }
    return partial(_with_mark, json.dumps(marks))


def _with_mark(text: str, rows: pd.DataFrame) -> pd.DataFrame:
    same = rows.copy(deep=False)
    same.attrs[KEY] = text
    return same


def remarked(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its mark on every partition: Dask's shuffles keep it only for the whole."""
    if is_lazy(frame) and (text := no_rows(frame).attrs.get(KEY)):
        return per_partition(frame, partial(_with_mark, text))
    return frame


def marked(frame: pd.DataFrame) -> dict[str, Converted]:
    """The columns of `frame` that physfeat converted to SI."""
    return {name: Converted(*each) for name, each in json.loads(frame.attrs.get(KEY, "{}")).items()}
