"""Attaching units to a dataframe."""

import re
from collections.abc import Mapping

import pandas as pd
import pint

from physfeat.quantities.table import Column, Quantities


def declare(
    frame: pd.DataFrame,
    units: Mapping[str, str | pint.Unit] | None = None,
    constants: Mapping[str, str] | None = None,
) -> Quantities:
    """Convert the columns that have a unit to SI."""
    registry = pint.get_application_registry()
    values, columns = {}, {}
    for header in frame.columns:
        match = re.fullmatch(r"(.*?)\s*\[(.*)\]", header)
        name, unit = match.groups() if match else (header, None)
        unit = (units or {}).get(name, unit)
        values[name] = frame[header]
        if unit is not None:
            one = registry.Quantity(1.0, unit)
            si = one.to_base_units()
            columns[name] = Column(one.units, si.units, si.magnitude)
            values[name] = frame[header].astype(float) * si.magnitude
    for name, text in (constants or {}).items():
        given = registry.Quantity(text)
        si = given.to_base_units()
        columns[name] = Column(given.units, si.units, constant=si.magnitude)
        values[name] = si.magnitude
    return Quantities(pd.DataFrame(values), columns)
