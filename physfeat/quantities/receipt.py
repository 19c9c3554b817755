"""The receipt: how each column was read, for a person to check."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from physfeat.errors import UnitError
from physfeat.quantities.column import Column
from physfeat.quantities.pieces import gather
from physfeat.quantities.units import parse_common_unit, powers_of, unit_text
from physfeat.quantities.vocabulary import REMARKS

FIELDS = ["column", "as typed", "understood as", "example in SI", "range in SI", "missing", "note"]
# Distinct labels are counted up to this many, so that a column of time stamps fills no memory.
MOST_LABELS = 20_000


class _Content(NamedTuple):
    """What one column holds."""

    rows: int
    missing: int
    infinite: int
    # The distinct labels; or of finite numbers, the first that is not zero, the least and the most.
    telling: Any


def receipt(
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    typed: Mapping[str, str],
    notes: Mapping[str, str],
) -> tuple[pd.DataFrame, int]:
    """One row of display strings for each column of `frame`, and the number of its rows."""
    contents = gather(frame, lambda rows: [_content(cells) for _, cells in rows.items()], _merged)
    rows = []
    for name, content in zip(frame.columns, contents, strict=True):
        if name in columns:
            understood, example, span, remark = _quantity(content, columns[name])
        elif frame[name].dtype.kind in "iuf":
            understood, example, span = "no unit", "", _span(content)
            remark = "" if name in notes else _suggestion(name)
        else:
            count = len(content.telling)
            span = f"{count if count <= MOST_LABELS else f'over {MOST_LABELS}'} distinct"
            understood, example, remark = "label", "", ""
        note = " ".join(filter(None, [remark, notes.get(name)]))
        row = [name, typed.get(name, name), understood, example, span, content.missing, note]
        rows.append([_printable(str(cell)) for cell in row])
    return pd.DataFrame(rows, columns=FIELDS, dtype=object), contents[0].rows if contents else 0


def _content(cells: pd.Series) -> _Content:
    missing = int(cells.isna().sum())
    if cells.dtype.kind not in "iuf":
        labels = cells.dropna().drop_duplicates().head(MOST_LABELS + 1)
        return _Content(len(cells), missing, 0, labels)
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if len(finite):  # a zero would show no conversion
        finite = finite[[np.argmax(finite != 0), finite.argmin(), finite.argmax()]]
    return _Content(len(cells), missing, int(np.isinf(values).sum()), pd.Series(finite))


def _merged(parts: Sequence[list[_Content]]) -> list[_Content]:
    merged = []
    for column in zip(*parts, strict=True):
        rows, missing, infinite, telling = zip(*column, strict=True)
        together = _content(pd.concat(telling)).telling
        merged.append(_Content(sum(rows), sum(missing), sum(infinite), together))
    return merged


def _quantity(content: _Content, column: Column) -> tuple[str, str, str, str]:
    powers, example = powers_of(column.given), ""
    if len(content.telling):
        value = content.telling.iloc[0]
        example = _amount(value, unit_text(column.si))
        if column.rescales:
            given = (value - column.offset) / column.factor
            example = f"{_amount(given, unit_text(column.given))} = {example}"
    remarks = [REMARKS[name] for name in powers if name in REMARKS]
    if content.infinite:
        remarks.append(f"{content.infinite} infinite")
    understood = unit_text(column.given) if powers else "dimensionless"
    span = "constant" if column.constant is not None else _span(content)
    return understood, example, span, " ".join(f"{r[0].upper()}{r[1:]}." for r in remarks)


def _amount(value: float, unit: str) -> str:
    return f"{value:.6g}" if unit == "1" else f"{value:.6g} {unit}"


def _span(content: _Content) -> str:
    if not len(content.telling):
        return ""
    _, low, high = content.telling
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
