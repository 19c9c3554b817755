"""Attaching units to a dataframe."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.column import Column
from physfeat.quantities.convert import (
    dtype_unit,
    in_si_units,
    magnitudes,
    require_frame,
    row_namer,
)
from physfeat.quantities.headers import Header, refuse_duplicates, split_headers
from physfeat.quantities.marker import marked, remarked
from physfeat.quantities.numerals import SAMPLE_CELLS, share_of_numbers, to_numbers
from physfeat.quantities.pieces import first_rows, is_lazy, per_partition
from physfeat.quantities.table import Quantities
from physfeat.quantities.units import unit_text

Units = Mapping[str, str | pint.Unit | None]
Constants = Mapping[str, Any]

_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\d,.])[\s*]*(.*?)\s*")


@dataclass(frozen=True)
class Source:
    """What a reader knows of the file that a frame came from."""

    place: Callable[[int], str]  # names the row at a position, such as "line 12"
    decimal: str | None = None  # the decimal mark, if the user gave it
    usual: str | None = "."  # the decimal mark that the format makes likely
    remark: str = ""  # what was skipped


def declare(
    frame: pd.DataFrame, units: Units | None = None, constants: Constants | None = None
) -> Quantities:
    """Convert the columns that have a unit to SI. `frame` is not changed.

    Units come from `units`, from pint-pandas dtypes, or from headers such as `U [m/s]`.
    `units={"run": None}` leaves a column as it is. `constants={"g": "9.81 m/s^2"}` adds
    quantities that are not columns. Print the result to see how each unit was read.
    A Dask dataframe stays one: it is converted, a partition at a time, whenever it is used.
    """
    require_frame(frame)
    if not is_lazy(frame):
        return quantify(frame, units, constants, None)
    # The first rows settle how each column is read, and every partition is then read that way.
    head = first_rows(remarked(frame), SAMPLE_CELLS)
    first = quantify(head, units, constants, None)
    names = list(first.frame.columns[: len(frame.columns)])
    for name, dtype, (_, cells) in zip(names, frame.dtypes, head.items(), strict=True):
        if name in first.columns and _may_have_commas(dtype, cells):
            raise PhysfeatError(
                f"Column {name!r} holds text, and a partition may not show which decimal mark the "
                "table uses. Convert it to numbers first, as with dask.dataframe.to_numeric."
            )
    return replace(first, frame=per_partition(frame, partial(_read_like, names, first.columns)))


def _may_have_commas(dtype: Any, head: pd.Series) -> bool:
    """Whether a lazy column is text, of which some is unseen or is no plain number."""
    if isinstance(dtype, pd.CategoricalDtype):  # as from folders named `Re=180`
        return bool(pd.to_numeric(pd.Series(dtype.categories), errors="coerce").isna().any())
    return _is_text(head) and pd.api.types.infer_dtype(head) != "decimal"


def _read_like(names: list[str], columns: Mapping[str, Column], rows: pd.DataFrame) -> pd.DataFrame:
    """Rows with these names for their columns, in SI, and with the constants."""
    result = rows.set_axis(names, axis=1)
    for name, column in columns.items():
        if column.constant is not None:
            result[name] = column.constant
        elif column.rescales or result[name].dtype != np.float64:
            result[name] = in_si_units(magnitudes(name, result[name], row_namer(rows)), column)
    return result


def quantify(
    frame: pd.DataFrame, units: Units | None, constants: Constants | None, source: Source | None
) -> Quantities:
    """`declare`, for a dataframe or for the cells of a file, in which numbers may be text."""
    units, constants = _mapping(units, "units"), _mapping(constants, "constants")
    headers = [_named(header, units) for header in split_headers(frame.columns)]
    refuse_duplicates([*(header.name for header in headers), *constants])
    cells = {header.name: frame.iloc[:, i] for i, header in enumerate(headers)}
    _refuse_strays(units, headers, cells, constants)
    in_si = {name: each.si for name, each in marked(frame).items()}
    found = {h.name: _column(h, cells[h.name], units, in_si.get(h.typed)) for h in headers}
    columns = {name: column for name, column in found.items() if column is not None}
    _refuse_second_conversion(frame, columns, cells)

    place = source.place if source else row_namer(frame)
    written = {
        h.name: cells[h.name]
        for h in headers
        if _is_text(cells[h.name])
        and (h.name in columns or (source and _holds_numbers(h, cells[h.name], units)))
    }
    parsed = to_numbers(
        written,
        place,
        decimal=source.decimal if source else None,
        usual=source.usual if source else ".",
        units={name: unit_text(column.given) for name, column in columns.items()},
    )
    values: dict[str, Any] = {}
    for name, each in cells.items():
        # A file's frame belongs to nobody else, so its arrays are converted in place.
        if source and each.dtype == np.float64:
            parsed[name] = np.require(each.array, requirements="W")
        if name in columns:
            given = parsed[name] if name in parsed else magnitudes(name, each, place).copy()
            values[name] = in_si_units(given, columns[name], out=given)
        elif name in parsed:
            values[name] = _whole(parsed[name])
        else:
            values[name] = each.array if source else each.array.copy()

    typed = {header.name: _as_typed(header, cells[header.name], units) for header in headers}
    notes = {h.name: h.note for h in headers if h.note and h.name not in columns}
    if source and source.remark:
        first = headers[0].name
        notes[first] = f"{notes.get(first, '')} {source.remark}".strip()
    for name, amount in constants.items():
        columns[name] = _constant(name, amount, units.get(name))
        values[name] = np.full(len(frame), columns[name].constant)
        typed[name] = f"{name} = {amount}"
    table = pd.DataFrame(values, index=frame.index, copy=False)
    return Quantities(table, columns, typed=typed, notes=notes)


def _mapping(given: Mapping[str, Any] | None, argument: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping | pd.Series):
        raise PhysfeatError(f"{argument} must be a dict by name, not {type(given).__name__}.")
    return {} if given is None else {str(name).strip(): each for name, each in given.items()}


def _named(header: Header, units: Units) -> Header:
    """A unit given for `T` also makes that the name of `T (C)`."""
    by_stem = header.stem in units and header.typed not in units
    return replace(header, name=header.stem) if by_stem and header.note else header


def _is_text(cells: pd.Series) -> bool:
    return dtype_unit(cells) is None and cells.dtype.kind in "OSU"


def _holds_numbers(header: Header, cells: pd.Series, units: Units) -> bool:
    """Whether a file's column without a unit is one of numbers. If exempted, all must be."""
    if header.typed in units or header.name in units:
        return share_of_numbers(cells.drop_duplicates()) == 1
    return share_of_numbers(cells) >= 0.5


def _whole(values: NDArray[np.float64]) -> NDArray[Any]:
    """Whole numbers, such as those of runs, as integers."""
    parts = (values[:SAMPLE_CELLS], values)  # the first few settle most columns
    exact = all(((part == part.round()) & (np.abs(part) < 2**53)).all() for part in parts)
    return values.astype(np.int64) if exact else values


def _as_typed(header: Header, cells: pd.Series, units: Units) -> str:
    unit = units.get(header.typed, units.get(header.name, dtype_unit(cells)))
    if unit is None:
        return header.typed
    return f"{header.typed}: {unit_text(unit) if isinstance(unit, pint.Unit) else unit}"


def _column(header: Header, cells: pd.Series, units: Units, in_si: str | None) -> Column | None:
    """A column's unit. Where it is stated twice, the two must agree. `in_si` is that of a mark."""
    name, carried = header.name, dtype_unit(cells)
    key = header.typed if header.typed in units else name
    if key in units and units[key] is None:
        return None
    stated = [Column.of(unit, name) for unit in (units.get(key), carried) if unit is not None]
    if header.unit is not None and header.typed not in units:
        try:
            stated.append(Column.of(header.unit, name))
        except UnitError as error:
            if not stated:
                raise UnitError(f"{error} A unit given in units overrules this header.") from None
    if not stated:
        return Column.of(in_si) if in_si and cells.dtype == np.float64 else None
    for other in stated[1:]:
        if not other.converts_like(stated[0]):
            remedy = f"To overrule the header, use all of it as the key: {header.typed!r}."
            raise UnitError(
                f"Column {name!r} is given both in {unit_text(stated[0].given)} and in "
                f"{unit_text(other.given)}. {remedy if carried is None else 'Remove one of them.'}"
            )
    # A header such as `case [-]` is also put over labels.
    plain = key not in units and unit_text(stated[0].given) == "1"
    return None if plain and _is_text(cells) and not share_of_numbers(cells) else stated[0]


def _refuse_strays(
    units: Units, headers: list[Header], cells: Mapping[str, pd.Series], constants: Constants
) -> None:
    """Refuse a unit for an absent column, unless `units` is simply that of a wider table."""
    known = {*constants, *cells, *(header.typed for header in headers)}
    strays = [name for name in units if name not in known]
    covered = all(name in units for name, each in cells.items() if each.dtype.kind == "f")
    if strays and not (covered and len(strays) < len(units)):
        raise PhysfeatError(
            f"units names {strays[0]!r}, which is not a column. Choose from: {', '.join(cells)}."
        )


def _refuse_second_conversion(
    frame: pd.DataFrame, columns: Mapping[str, Column], cells: Mapping[str, pd.Series]
) -> None:
    for name, before in marked(frame).items():
        column = columns.get(name)
        if column is None or not column.rescales:
            continue
        if unit_text(column.given) == before.given and cells[name].dtype == np.float64:
            values = cells[name].dropna()
            if values.any() and values.between(before.low, before.high).all():
                raise UnitError(
                    f"Column {name!r} was already converted from {before.given} to {before.si}. "
                    "Declare rows of `data.frame` with `data.units`. If the values really are in "
                    f"{before.given} again, call `frame.attrs.clear()` first."
                )


def _constant(name: str, amount: object, unit: object) -> Column:
    """A constant from "9.81 m/s^2", a pint quantity, or a number in `unit`."""
    value = amount
    own: object = None
    if isinstance(amount, pint.Quantity):
        value, own = amount.magnitude, amount.units
    elif isinstance(amount, str) and (match := _AMOUNT.fullmatch(amount)):
        value, own = float(match[1]), match[2] or None
    if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
        raise PhysfeatError(
            f"The constant {name!r} must be one finite number, with a decimal point and any unit, "
            f"as in '9.81 m/s^2'. It is {str(amount)[:40]!r}."
        )
    first, *others = [Column.of(u, name) for u in (own, unit) if u is not None] or [Column.of("1")]
    if others and first.si.dimensionality != others[0].si.dimensionality:
        raise UnitError(f"The constant {name!r} has another dimension in units. Remove it there.")
    return replace(first, constant=float(value) * first.factor + first.offset)
