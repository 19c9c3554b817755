"""The mark by which `Quantities.frame`, and any slice of it, is known to be in SI.

pandas deep-copies `attrs` at every step and writes it to Parquet as JSON, so it is one string.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from physfeat.quantities.column import Column
from physfeat.quantities.units import unit_text

KEY = "physfeat.si"


class Converted(NamedTuple):
    """A column's SI unit, the unit it was converted from, and if those differ, its range in SI."""

    si: str
    given: str
    low: float
    high: float


def mark(frame: pd.DataFrame, columns: Mapping[str, Column]) -> None:
    """Record on `frame` that these columns are in SI."""
    marks = {
        name: Converted(unit_text(column.si), unit_text(column.given), *(column.span or (0, 0)))
        for name, column in columns.items()
    }
    frame.attrs[KEY] = json.dumps(marks)


def marked(frame: pd.DataFrame) -> dict[str, Converted]:
    """The columns of `frame` that physfeat converted to SI."""
    return {name: Converted(*each) for name, each in json.loads(frame.attrs.get(KEY, "{}")).items()}
