"""The fast way through delimited text: pandas reads it, and the result is checked."""

from typing import Any

import numpy as np
import pandas as pd

from physfeat.quantities.body import FOOT_ROWS, SUMMARY
from physfeat.quantities.cells import SPACES
from physfeat.quantities.layout import COMMENT, Layout, Row
from physfeat.quantities.numerals import MISSING, readings
from physfeat.quantities.textfile import TextFile


def read_regular(
    file: TextFile, layout: Layout, first: Row, delimiter: str, decimal: str
) -> pd.DataFrame | None:
    """The table from row `first` on, or None at any sign that its lines need a closer look."""
    width, line = len(layout.headers), file.head[first.number - 1]
    if max(layout.numbers + layout.labels) >= width or len(first.cells) < width:
        return None
    columns = range(len(first.cells))
    kinds: Any = {i: "category" if i in layout.labels else "float64" for i in columns}
    missing: Any = {i: [""] if i in layout.labels else list(MISSING) for i in columns}
    try:
        frame: Any = pd.read_csv(
            file.path.resolve(),
            encoding=file.encoding,
            compression=file.compression,
            skiprows=first.number - 1,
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
        labels = frame[i].cat
        frame[i] = labels.categories.array.take(labels.codes.to_numpy(), allow_fill=True)
    # pandas fills a short row with NaN, so only the separators tell it from a blank last cell.
    gaps = frame[max(layout.numbers + layout.labels)].isna().to_numpy()
    if gaps.any():
        above = sum(text.count(delimiter) for text in file.head[: first.number - 1])
        if delimiter == SPACES or frame.loc[gaps, layout.numbers].isna().all(axis=1).any():
            return None
        if file.count(delimiter) - above != len(frame) * (len(columns) - 1):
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
        or any(COMMENT.match(f"{label},") for label in labels[labels.str.match("[#%!/]")])
        or any(SUMMARY.fullmatch(str(label)) for label in cells.tail(FOOT_ROWS))
    )
