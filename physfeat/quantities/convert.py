"""Between the units that quantities are given in and SI."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.column import Column
from physfeat.quantities.headers import Header, refuse_duplicates, split_headers
from physfeat.quantities.marker import marked, remarked
from physfeat.quantities.numerals import to_numbers
from physfeat.quantities.pieces import in_slices, is_lazy
from physfeat.quantities.table import Quantities
from physfeat.quantities.units import unit_text

T = TypeVar("T")


def si_values(
    rows: pd.DataFrame | Quantities, columns: Mapping[str, Column]
) -> dict[str, NDArray[np.float64]]:
    """The SI values of these quantities on new rows. The arrays may be read-only views.

    A column's unit comes from its pint-pandas dtype or its header. A bare column is in SI if it
    comes from `Quantities.frame`, and otherwise in the unit that the quantity was declared in,
    unless its values suggest that it came from that frame and lost the mark: that is refused.
    A constant is filled in where the rows lack it.
    """
    frame = frame_of(rows)
    headers = split_headers(frame.columns)
    in_si = {name: each.si for name, each in marked(frame).items()}
    values, bare = {}, {}
    for name, declared in columns.items():
        at = [i for i, header in enumerate(headers) if name in (header.name, header.typed)]
        at = at or [i for i, header in enumerate(headers) if name == header.stem]
        refuse_duplicates([name] * len(at))
        if at:
            cells, header = frame.iloc[:, at[0]], headers[at[0]]
            unit = _stated(name, cells, header, in_si)
            numbers = magnitudes(name, cells, row_namer(frame))
            values[name] = in_si_units(numbers, _on_new_rows(name, declared, unit))
            if unit is None and declared.span:
                bare[name] = numbers
        elif declared.constant is not None:
            values[name] = np.full(len(frame), declared.constant)
        else:
            raise PhysfeatError(
                f"The rows have no column {name!r}. Add it, in {unit_text(declared.given)}. "
                f"They have: {', '.join(header.name for header in headers)}."
            )
    _refuse_unmarked_si(bare, values, columns)
    return values


def si_table(frame: pd.DataFrame, columns: Mapping[str, Column]) -> dict[str, NDArray[np.float64]]:
    """`si_values`, or where a constant needs none, one array that tells the number of rows."""
    return si_values(frame, columns) or {"": np.ones(len(frame))}


def in_si_pieces(
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    function: Callable[[Mapping[str, NDArray[np.float64]]], T],
) -> list[T]:
    """A function of the `si_values` of each piece of the rows."""
    table = si_table(frame, columns)
    return in_slices(len(frame), lambda rows: function({n: v[rows] for n, v in table.items()}))


def frame_of(rows: pd.DataFrame | Quantities) -> pd.DataFrame:
    """The rows as a dataframe. That of `Quantities` is marked as being in SI."""
    if isinstance(rows, Quantities):
        return rows.marked_frame
    require_frame(rows)
    return remarked(rows)


def as_given(si: NDArray[np.float64], column: Column, index: Any, name: str) -> pd.Series:
    """SI values as a pint-pandas column, in the unit that the quantity was given in."""
    import pint_pandas

    values = (si - column.offset) / column.factor if column.rescales else si
    dtype = pint_pandas.PintType(column.given, "float64")  # type: ignore[no-untyped-call]
    array = pint_pandas.PintArray(values, dtype)  # type: ignore[no-untyped-call]
    return pd.Series(array, index=index, name=name, copy=False)


def require_frame(frame: object) -> None:
    """Raise unless `frame` is a dataframe."""
    if not (isinstance(frame, pd.DataFrame) or is_lazy(frame)):
        raise PhysfeatError(
            f"Expected a pandas DataFrame or a Dask one, not {type(frame).__name__}. "
            "Use pandas.DataFrame(...) for arrays, or physfeat.read for a file."
        )


def row_namer(frame: pd.DataFrame) -> Callable[[int], str]:
    """Names a row of `frame` by its index label, for messages."""
    return lambda position: f"row {frame.index[position]}"


def dtype_unit(cells: pd.Series) -> pint.Unit | None:
    """The unit of a pint-pandas column."""
    unit = getattr(cells.dtype, "units", None)
    return unit if isinstance(unit, pint.Unit) else None


def magnitudes(name: str, cells: pd.Series, place: Callable[[int], str]) -> NDArray[np.float64]:
    """A column's numbers as float64, before any conversion, which would truncate integers."""
    if dtype_unit(cells) is not None:
        cells = pd.Series(cells.array.quantity.magnitude)
    if cells.dtype == np.float64:
        return cells.to_numpy()
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    if cells.dtype.kind in "bcmM":
        raise PhysfeatError(
            f"Column {name!r} holds {cells.dtype} values. Convert them to real numbers first."
        )
    return to_numbers({name: cells}, place)[name]


def in_si_units(
    values: NDArray[np.float64], column: Column, out: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """Values in the column's given unit, in SI. Those already in SI are not copied."""
    if not column.rescales:
        return values
    si = np.multiply(values, column.factor, out=out)
    if column.offset:
        si += column.offset
    return si


def _refuse_unmarked_si(
    bare: Mapping[str, NDArray[np.float64]],
    converted: Mapping[str, NDArray[np.float64]],
    columns: Mapping[str, Column],
) -> None:
    """Refuse bare numbers that all fit the declared table as SI, but not in the declared units."""
    if not all(columns[name].spans(numbers) for name, numbers in bare.items()):
        return
    for name in bare:
        if not columns[name].spans(converted[name]):
            given, si = unit_text(columns[name].given), unit_text(columns[name].si)
            raise UnitError(
                f"Column {name!r} has no unit here. It was declared in {given}, but its values "
                f"look like those of `data.frame`, in {si}. Say which: name it '{name} [{given}]' "
                f"or '{name} [{si}]', or declare the rows with `data.units`."
            )


def _stated(name: str, cells: pd.Series, header: Header, in_si: Mapping[str, object]) -> object:
    if (unit := dtype_unit(cells)) is not None:
        return unit
    if header.typed == name:
        return in_si.get(name)
    if header.unit is None:
        raise UnitError(
            f"The header {header.typed!r} gives no usable unit for {name!r}. {header.note} "
            f"Rename it to {name!r} if it is in the declared unit."
        )
    return header.unit


def _on_new_rows(name: str, declared: Column, unit: object) -> Column:
    if unit is None:
        return declared
    column = Column.of(unit, name)
    if column.si.dimensionality != declared.si.dimensionality:
        raise UnitError(
            f"Column {name!r} is in {unit_text(column.given)} here, but was declared in "
            f"{unit_text(declared.given)}, which has another dimension. Correct the unit."
        )
    if column.offset and unit_text(declared.given).startswith("delta_"):
        here = unit_text(column.given)
        raise UnitError(
            f"Column {name!r} is in {here} here, but was declared as a temperature difference. "
            f"Write 'delta_{here}' or 'K'."
        )
    return column
