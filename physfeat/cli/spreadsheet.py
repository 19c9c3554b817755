"""Writing rows as they come: as Parquet, or as CSV in which text never becomes a formula."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from physfeat.cli.terminal import say
from physfeat.files import write
from physfeat.groups.labels import printable
from physfeat.quantities.folder import PARQUET
from physfeat.quantities.pieces import PIECE_ROWS

# A spreadsheet computes a cell that starts with one of these, quoted or not.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_rows(parts: Iterable[pd.DataFrame], path: Path | None, overwrite: bool) -> None:
    """Write the parts of one table to a file, in the format of its suffix, or to the screen."""
    if path is None:
        for lines in _as_csv(parts):
            say(lines.decode().removesuffix("\n"))
    elif path.suffix.lower() in PARQUET:
        write(path, partial(_write_parquet, parts), overwrite=overwrite)
    else:
        write(path, lambda file: file.writelines(_as_csv(parts)), overwrite=overwrite)


def _write_parquet(parts: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    with ExitStack() as stack:
        writer = None
        for part in parts:
            table = pa.table({name: _storable(cells) for name, cells in part.items()})
            writer = writer or stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table.cast(writer.schema))


def _storable(cells: pd.Series) -> pd.Series:
    """Labels as text, since categories and the types of objects differ from part to part."""
    return cells.astype("str") if cells.dtype.kind == "O" else cells


def _as_csv(parts: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    first = True
    for part in parts:
        for start in range(0, len(part) or first, PIECE_ROWS):
            rows, lines = part.iloc[start : start + PIECE_ROWS], pa.BufferOutputStream()
            columns = [_inert_cells(cells) for _, cells in rows.items()]
            table = pa.table(columns, names=[_inert(name) for name in rows.columns])
            csv.write_csv(table, lines, csv.WriteOptions(include_header=first))
            first = False
            yield lines.getvalue().to_pybytes()


def _inert_cells(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind in "biuf" and not (cells == -np.inf).any():
        return pa.array(cells)
    codes, distinct = pd.factorize(cells)
    texts = pa.array([_inert(cell) for cell in distinct.tolist()], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def _inert(cell: object) -> str:
    text = printable(str(cell))
    is_number = isinstance(cell, float) and np.isfinite(cell)
    return f"'{text}" if not is_number and text.lstrip().startswith(_FORMULA_STARTS) else text
