"""A table's rows in the units that they came in, with what a law says of each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from physfeat.laws.checking import judged, outside
from physfeat.laws.law import Law
from physfeat.quantities.column import Column
from physfeat.quantities.convert import in_si_pieces
from physfeat.quantities.units import unit_text

# Going to SI and back disturbs the sixteenth digit, or with an offset the thirteenth decimal.
DIGITS, OFFSET_DECIMALS = 15, 11
# The largest power of ten that a double holds exactly.
EXACT_POWER = 22


def with_predictions(law: Law, columns: Mapping[str, Column], rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, the law's value for each, and last whether it is outside the fitted range."""
    inputs = {name: law.columns[name] for name in law.inputs}
    beyond = np.concatenate(in_si_pieces(rows, inputs, lambda table: outside(law, table)))
    header = _header(_unused(f"{law.target} predicted", rows), law.columns[law.target])
    predicted = law.predict(rows).array.quantity.magnitude
    return _beside(
        rows, columns, {header: predicted, _unused("outside fitted range", rows): beyond}
    )


def with_statuses(
    law: Law, false_alarm: float, columns: Mapping[str, Column], rows: pd.DataFrame
) -> pd.DataFrame:
    """The rows with how each stands to the law."""
    result = judged(law, false_alarm, rows)[0]
    added = {_unused(name, rows): result[name].array for name in ("deviation", "status")}
    return _beside(rows, columns, added)


def _beside(
    rows: pd.DataFrame, columns: Mapping[str, Column], added: Mapping[str, Any]
) -> pd.DataFrame:
    given = {
        _header(name, columns.get(name)): _as_given(rows[name], columns.get(name))
        for name in rows.columns
    }
    return pd.DataFrame({**given, **added}, copy=False)


def _header(name: str, column: Column | None) -> str:
    return name if column is None else f"{name} [{unit_text(column.given)}]"


def _unused(name: str, rows: pd.DataFrame) -> str:
    return _unused(f"{name} again", rows) if name in rows else name


@np.errstate(all="ignore")
def _as_given(si: pd.Series, column: Column | None) -> Any:
    if column is None or not column.rescales:
        return si.array
    given = (si.to_numpy() - column.offset) / column.factor
    given = given.round(OFFSET_DECIMALS) if column.offset else given
    decimals = DIGITS - 1 - np.floor(np.log10(np.abs(given)))
    # Multiplying by an exact power of ten rounds as printing does, and far sooner.
    quick, power = (decimals >= 0) & (decimals <= EXACT_POWER), 10.0**decimals
    slow = ~quick & np.isfinite(decimals)
    given[slow] = [float(f"{value:.{DIGITS}g}") for value in given[slow].tolist()]
    return np.where(quick, np.round(given * power) / power, given)
