"""The receipt: how each column was read, for a person to check."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from physfeat.errors import UnitError
from physfeat.quantities.column import Column
from physfeat.quantities.units import parse_common_unit, powers_of, unit_text
from physfeat.quantities.vocabulary import REMARKS

FIELDS = ["column", "as typed", "understood as", "example in SI", "range in SI", "missing", "note"]


def receipt(
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    typed: Mapping[str, str],
    notes: Mapping[str, str],
) -> pd.DataFrame:
    """One row of display strings for each column of `frame`."""
    rows = []
    for name in frame.columns:
        cells = frame[name]
        if name in columns:
            understood, example, span, remark = _quantity(cells, columns[name])
        elif cells.dtype.kind in "iuf":
            understood, example, span = "no unit", "", _span(cells)
            remark = "" if name in notes else _suggestion(name)
        else:
            understood, example, span, remark = "label", "", f"{cells.nunique()} distinct", ""
        note = " ".join(filter(None, [remark, notes.get(name)]))
        row = [name, typed.get(name, name), understood, example, span, cells.isna().sum(), note]
        rows.append([_printable(str(cell)) for cell in row])
    return pd.DataFrame(rows, columns=FIELDS, dtype=object)


def _quantity(cells: pd.Series, column: Column) -> tuple[str, str, str, str]:
    powers, values = powers_of(column.given), cells.to_numpy()
    finite = values[np.isfinite(values)]
    example = ""
    if len(finite):
        value = finite[np.argmax(finite != 0)]  # a zero would show no conversion
        example = _amount(value, unit_text(column.si))
        if column.rescales:
            given = (value - column.offset) / column.factor
            example = f"{_amount(given, unit_text(column.given))} = {example}"
    remarks = [REMARKS[name] for name in powers if name in REMARKS]
    if infinite := int(np.isinf(values).sum()):
        remarks.append(f"{infinite} infinite")
    understood = unit_text(column.given) if powers else "dimensionless"
    span = "constant" if column.constant is not None else _span(cells)
    return understood, example, span, " ".join(f"{r[0].upper()}{r[1:]}." for r in remarks)


def _amount(value: float, unit: str) -> str:
    return f"{value:.6g}" if unit == "1" else f"{value:.6g} {unit}"


def _span(cells: pd.Series) -> str:
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if not len(finite):
        return ""
    low, high = finite.min(), finite.max()
    return f"always {low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"


def _suggestion(name: str) -> str:
    """A unit that the name hints at, as `RPM` and `depth_mm` do. A single letter is no hint."""
    last = name.replace("_", " ").rpartition(" ")[2]
    if len(last) > 1 and not last[-1].isdigit():
        with suppress(UnitError):
            return f"Perhaps {unit_text(parse_common_unit(last))}: declare it if so."
    return ""


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
