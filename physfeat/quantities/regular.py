"""The fast way through delimited text: pandas reads it, and the result is checked."""

from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from physfeat.quantities.body import FOOT_ROWS, SUMMARY
from physfeat.quantities.cells import SPACES
from physfeat.quantities.layout import COMMENT, Layout, Row
from physfeat.quantities.numerals import MISSING, readings
from physfeat.quantities.stripping import MARKERS
from physfeat.quantities.textfile import TextFile, count_bytes


def read_regular(
    file: TextFile,
    layout: Layout,
    first: Row,
    delimiter: str,
    decimal: str,
    rows: bytes | None = None,
) -> pd.DataFrame | None:
    """The table from row `first` on, or None at any sign that its lines need a closer look.

    `rows` stands for the file, and starts at row `first`.
    """
    above = first.number - 1 if rows is None else 0
    width, line = len(layout.headers), file.head[first.number - 1]
    if max(layout.numbers + layout.labels) >= width or len(first.cells) < width:
        return None
    columns = range(len(first.cells))
    kinds: Any = {i: "category" if i in layout.labels else "float64" for i in columns}
    missing: Any = {i: [""] if i in layout.labels else list(MISSING) for i in columns}
    last = max(layout.numbers + layout.labels)
    # Between spaces no cell is blank, so pandas can be left to refuse the blank of a short row.
    if refuses_short := delimiter == SPACES and last not in layout.labels:
        missing[last].remove("")
    try:
        frame: Any = pd.read_csv(
            file.path.resolve() if rows is None else BytesIO(rows),
            encoding=file.encoding,
            compression=file.compression if rows is None else None,
            skiprows=above,
            header=None,
            sep=r"\s+" if delimiter == SPACES else delimiter,
            skipinitialspace=delimiter != SPACES and f"{delimiter} " in line,
            decimal=decimal,
            dtype=kinds,
            keep_default_na=False,
            na_values=missing,
        )
    except ValueError:
        return None
    if frame.shape[1] != len(columns) or any(frame.pop(i).notna().any() for i in columns[width:]):
        return None
    # A stray quote above the table makes pandas skip rows of it too.
    starts = [readings(first.cells[i]).get(decimal, np.nan) for i in layout.numbers]
    if not np.allclose([frame.at[0, i] for i in layout.numbers], starts, atol=0, equal_nan=True):
        return None
    for i in layout.labels:
        if not _plain_labels(frame[i], delimiter):
            return None
        labels, codes = frame[i].cat.categories.array, frame[i].cat.codes.to_numpy()
        frame[i] = labels.take(codes, allow_fill=bool(codes.min() < 0))
    # pandas fills a short row with NaN, so only the separators tell it from a blank last cell.
    if not refuses_short and (gaps := np.flatnonzero(frame[last].isna())).size:
        blank = [pd.isna(frame[i].array[gaps]) for i in layout.numbers]
        if delimiter == SPACES or np.all(blank, axis=0).any():
            return None
        with file.open_bytes() if rows is None else BytesIO(rows) as stream:
            count = count_bytes(stream, delimiter)
        count -= sum(text.count(delimiter) for text in file.head[:above])
        if count != len(frame) * (len(columns) - 1):
            return None
    return pd.DataFrame(frame)


def _plain_labels(cells: pd.Series, delimiter: str) -> bool:
    """Whether no label is a comment or a total, needs trimming, or holds a separator."""
    labels = cells.cat.categories
    if labels.inferred_type != "string":  # pandas has made `007` or `TRUE` into something else
        return False
    odd = labels.str.contains(f"[\n\r{delimiter}]") | (labels != labels.str.strip())
    return not (
        odd.any()
        or any(
            COMMENT.match(label + delimiter) for label in labels[labels.str.match(f"[{MARKERS}]")]
        )
        or any(SUMMARY.fullmatch(str(label)) for label in cells.tail(FOOT_ROWS))
    )
