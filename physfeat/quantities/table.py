"""A table in SI, with the unit in which each quantity was given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
import pint


@dataclass(frozen=True)
class Column:
    """How one quantity was declared: `si value = given value * factor + offset`."""

    given: pint.Unit
    si: pint.Unit
    factor: float = 1.0
    offset: float = 0.0
    constant: float | None = None  # the SI value of a quantity declared as a constant


@dataclass(frozen=True)
class Quantities:
    """Named quantities. `frame` holds float64 SI values, constants, sums and label columns."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    sums: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    @property
    def units(self) -> dict[str, pint.Unit]:
        """The SI unit of each column that has one."""
        return {name: column.si for name, column in self.columns.items()}
