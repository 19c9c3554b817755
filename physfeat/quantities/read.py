"""Opening files as quantities."""

import csv
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.files import expanded
from physfeat.quantities.combine import combine
from physfeat.quantities.convert import row_namer
from physfeat.quantities.declare import Constants, Source, Units, declare, quantify
from physfeat.quantities.delimited import read_delimited
from physfeat.quantities.folder import PARQUET, read_folder
from physfeat.quantities.pieces import per_partition
from physfeat.quantities.table import Quantities
from physfeat.quantities.tecplot import is_tecplot, read_tecplot
from physfeat.quantities.textfile import TextFile
from physfeat.quantities.workbook import read_workbook

File = str | os.PathLike[str]

_WORKBOOKS = (".xlsx", ".xlsm")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".zip", ".szplt", ".h5", ".mat", ".npy", ".json")
# What the libraries raise for a file that is cut short, or is not what its suffix says.
_DAMAGED = (BadZipFile, EOFError, LookupError, ParseError, ValueError, csv.Error, zlib.error)


def read(
    path: File | Iterable[File],
    units: Units | None = None,
    constants: Constants | None = None,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    names: Sequence[str] | None = None,
    decimal: str | None = None,
) -> Quantities:
    """Open delimited text, Tecplot point data, an OpenFOAM table, xlsx or Parquet.

    Units come from headers such as `U [m/s]` or `U (m/s)`, from a second header row, or from
    `units`, as in `declare`. Several paths become one table, with each file's name in the label
    column `case` (or `file`, if `case` is taken). A folder of Parquet files opens as a Dask
    dataframe, so it need not fit in memory.

    `encoding` is that of a text file, UTF-8 unless given. `sheet` is the name of a worksheet, or
    its position from 0. `names` are headers for a file that has none, or replace its own.
    `decimal` is "." or ",", for a file whose numbers do not show which it uses.
    """
    if decimal not in (None, ".", ","):
        raise PhysfeatError(f"decimal must be '.' or ',', not {decimal!r}.")
    if isinstance(names, str):
        raise PhysfeatError("names must be a list, with one header for each column.")
    headers = None if names is None else [str(name).strip() for name in names]
    paths = _paths(path)
    tables = []
    for each in paths:
        if os.path.isdir(each):  # noqa: PTH112 - Path.is_dir raises on some errors
            with _explained(each):
                _require_alone(paths, sheet)
                return declare(_renamed(read_folder(each), headers), units, constants)
        with _explained(each):
            frame, source = _cells(each, encoding or "utf-8", sheet, headers, decimal)
        try:
            tables.append(quantify(frame, units, constants, source))
        except PhysfeatError as error:
            raise type(error)(f"{each}: {error}") from None
    return tables[0] if len(tables) == 1 else combine(paths, tables)


def _paths(given: File | Iterable[File]) -> list[Path]:
    several = isinstance(given, Iterable) and not isinstance(given, str | pd.DataFrame)
    paths = list(given) if several else [given]  # type: ignore[arg-type]
    if (
        hasattr(given, "read")
        or not paths
        or not all(isinstance(p, str | os.PathLike) for p in paths)
    ):
        raise PhysfeatError("read takes a path, or a list of paths. For a dataframe, use declare.")
    return [Path(expanded(path)) for path in paths]  # type: ignore[arg-type]


def _cells(
    path: Path, encoding: str, sheet: str | int | None, names: list[str] | None, decimal: str | None
) -> tuple[pd.DataFrame, Source]:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return read_workbook(path, sheet, names, decimal)
    if sheet is not None:
        raise PhysfeatError("It is not a workbook, so it has no sheets. Leave out sheet.")
    if suffix in PARQUET:
        frame = _renamed(pd.read_parquet(path), names)
        return frame, Source(row_namer(frame), decimal)
    if suffix in _UNSUPPORTED:
        raise PhysfeatError(f"{suffix} files are not read. Save it as CSV, xlsx or Parquet.")
    file = TextFile(path, encoding)
    if is_tecplot(file.head):
        with file.open() as lines:
            return read_tecplot(lines, names)
    return read_delimited(file, names, decimal)


def _require_alone(paths: Sequence[Path], sheet: str | int | None) -> None:
    if len(paths) > 1 or sheet is not None:
        raise PhysfeatError(
            "It is a folder, which is read as one Parquet table. Give it alone, with no sheet."
        )


def _renamed(frame: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """A Parquet table with any named index among its columns, under the user's names."""

    def renamed(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.reset_index(drop=not any(rows.index.names))
        if names is not None and len(names) != rows.shape[1]:
            raise PhysfeatError(f"It has {rows.shape[1]} columns, but names lists {len(names)}.")
        return rows if names is None else rows.set_axis(names, axis=1)

    return per_partition(frame, renamed)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever stops a file from opening into one message that names it."""
    try:
        yield
    except PhysfeatError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise PhysfeatError(
            f"{path}: It is not text in UTF-8 or the encoding given. Give its encoding: 'cp1252' "
            "for most files from Windows, or 'utf-16' for Excel's Unicode text."
        ) from None
    except OSError as error:
        raise PhysfeatError(f"{path}: Cannot open it: {error.strerror or error}.") from None
    except _DAMAGED as error:
        raise PhysfeatError(
            f"{path}: Cannot read it ({error}). Check the options, or save the file again."
        ) from error
