"""A table and the results for its rows as CSV, in which text never becomes a formula."""

import csv
from typing import Any

import numpy as np
import pandas as pd

from physfeat.groups.labels import printable
from physfeat.laws.law import Law
from physfeat.laws.uncertainty import Check, outside
from physfeat.quantities.column import Column
from physfeat.quantities.convert import si_values
from physfeat.quantities.table import Quantities
from physfeat.quantities.units import unit_text

# A spreadsheet computes a cell that starts with one of these, quoted or not.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Going to SI and back disturbs the sixteenth digit, or with an offset the thirteenth decimal.
DIGITS, OFFSET_DECIMALS = 15, 11


def with_predictions(data: Quantities, law: Law) -> tuple[str, int]:
    """The rows with the law's value for each, and the number outside its fitted range."""
    predicted = law.predict(data).array.quantity.magnitude
    table = si_values(data, {name: law.columns[name] for name in law.inputs})
    beyond = outside(law, table) if table else np.zeros(len(predicted), dtype=bool)
    header = _header(_unused(f"{law.target} predicted", data), law.columns[law.target])
    added = {header: predicted, _unused("outside fitted range", data): beyond}
    return _as_csv(data, added), int(beyond.sum())


def with_statuses(data: Quantities, check: Check) -> str:
    """The rows with how each stands to the law."""
    names = ("deviation", "status")
    return _as_csv(data, {_unused(name, data): check.rows[name].to_numpy() for name in names})


def _as_csv(data: Quantities, added: dict[str, Any]) -> str:
    columns = {}
    for name, cells in data.frame.items():
        column = data.columns.get(str(name))
        columns[_header(str(name), column)] = _as_given(cells, column).to_numpy()
    frame = pd.DataFrame(columns | added)
    for name, cells in frame.items():
        if cells.dtype.kind not in "biuf" or (cells == -np.inf).any():
            frame[name] = cells.astype(object).map(_inert, na_action="ignore")
    headers = [str(_inert(name)) for name in frame.columns]
    return frame.to_csv(
        index=False, header=headers, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )


def _header(name: str, column: Column | None) -> str:
    return name if column is None else f"{name} [{unit_text(column.given)}]"


def _unused(name: str, data: Quantities) -> str:
    return _unused(f"{name} again", data) if name in data.frame else name


def _as_given(si: pd.Series, column: Column | None) -> pd.Series:
    if column is None or not column.rescales:
        return si
    given = (si - column.offset) / column.factor
    given = given.round(OFFSET_DECIMALS) if column.offset else given
    return given.map(lambda value: float(f"{value:.{DIGITS}g}"))


def _inert(cell: object) -> object:
    if isinstance(cell, float) and np.isfinite(cell):
        return cell
    text = printable(str(cell))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
