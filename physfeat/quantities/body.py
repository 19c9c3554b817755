"""The rows under a header as a frame of cells. A row that does not fit is an error."""

import re
from array import array
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.quantities.layout import Layout, Row, is_text, trimmed
from physfeat.quantities.numerals import is_missing, readings

# Rows are packed into arrays this many at a time, which bounds the Python strings alive.
BATCH_ROWS = 20_000
# Footnotes and totals are looked for among this many final rows.
FOOT_ROWS = 20

SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|average|avg|mean|std?\.? ?dev|std)[.:]?")
# These may also name a case, so they count only beside one of the above.
_STATISTIC = re.compile(r"(?i)(min(imum)?|max(imum)?|median|count)[.:]?")
_BRACKET = re.compile(r"(?<=.)[(\[]")


def pack(rows: Iterable[Row], text: bool = True) -> tuple[pd.DataFrame, Sequence[int]]:
    """Rows of one width as a frame, and the line that each came from."""
    lines, parts, remaining = array("q"), [], iter(rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        lines.extend(row.number for row in batch)
        cells = [row.cells for row in batch]
        parts.append(pd.DataFrame(cells, dtype=str if text else object))
    if not parts:
        raise PhysfeatError("It has a header but no rows of numbers.")
    frame = pd.concat(parts, ignore_index=True)
    return frame.mask(frame == ""), lines


def data_rows(rows: Iterable[Row], layout: Layout, skipped: list[int]) -> Iterator[Row]:
    """The rows of data, as wide as the header. Other lines under it are added to `skipped`."""
    repeats = [row.cells for row in layout.header_rows]
    waiting: deque[Row] = deque()
    started, above = False, list[Any]()
    for row in rows:
        if row.number <= layout.after:
            continue
        if row.comment or row.cells in repeats:
            if row.cells not in repeats and _is_another_header(row.cells, above, repeats):
                raise PhysfeatError(
                    f"Line {row.number} lists the columns in another order or in other units. "
                    "Split the file there."
                )
            if started:
                skipped.append(row.number)
            above = row.cells
            continue
        started, above = True, []
        waiting.append(row)
        if len(waiting) > FOOT_ROWS:
            yield _fitted(waiting.popleft(), layout)
    summed = any(SUMMARY.fullmatch(_first_text(row)) for row in waiting)
    while len(waiting) > 1 and _is_foot(waiting[-1], waiting[-2], layout, summed):
        skipped.append(waiting.pop().number)
    yield from (_fitted(row, layout) for row in waiting)


def named(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The frame under its headers, without unnamed columns that are empty or count the rows."""
    headers = {}
    for i, header in enumerate(layout.headers):
        cells = frame.iloc[:, i]
        if header or not (cells.isna().all() or _counts_rows(cells)):
            headers[i] = header or f"column {i + 1}"
    unnamed = [i for i in headers if not layout.headers[i] and i in layout.numbers]
    for i in headers:
        if unnamed and i > unnamed[0] and frame[i].isna().all():
            raise PhysfeatError(
                f"Column {unnamed[0] + 1} has numbers but no name, and {headers[i]!r} has a name "
                "but no values. Line the header up with its columns."
            )
    kept = frame if len(headers) == frame.shape[1] else frame.iloc[:, list(headers)]
    return kept.set_axis(list(headers.values()), axis=1)


def remark(skipped: list[int], word: str) -> str:
    """A note for the receipt on the lines under the header that are not data."""
    if not skipped:
        return ""
    shown = ", ".join(map(str, sorted(skipped)[:5])) + (", ..." if len(skipped) > 5 else "")
    return f"Skipped as comments, repeated headers, totals or footnotes: {word} {shown}."


def _is_another_header(cells: list[Any], above: list[Any], header: list[list[Any]]) -> bool:
    """Whether a comment has the header's names, or stands where its row of units did."""

    def names(row: list[Any]) -> Counter[str]:
        return Counter(_BRACKET.split(str(cell))[0].strip() for cell in row)

    return any(
        len(cells) == len(row) and (names(cells) == names(row) or (i and above == header[i - 1]))
        for i, row in enumerate(header)
    )


def _counts_rows(cells: pd.Series) -> bool:
    steps = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float) - np.arange(len(cells))
    return bool((steps == 0).all() or (steps == 1).all())


def _first_text(row: Row) -> str:
    return next(str(cell) for cell in row.cells if cell != "")


def _is_foot(row: Row, before: Row, layout: Layout, summed: bool) -> bool:
    """Whether a last row is a total or a footnote."""
    cells = [cell for cell in row.cells if cell != ""]
    if SUMMARY.fullmatch(str(cells[0])) or (summed and _STATISTIC.fullmatch(str(cells[0]))):
        return cells[0] not in before.cells
    if not is_text(cells[0]) or cells[0] in before.cells:
        return False
    short = len(row.cells) < len(layout.sample[0].cells)
    count = sum(bool(readings(cell)) for cell in cells)
    if row.number > before.number + 1 or short:
        return 2 * count <= len(layout.numbers) and (short or not any(map(is_missing, cells)))
    return len(cells) == 1 and len(layout.numbers) > 1


def _fitted(row: Row, layout: Layout) -> Row:
    width = len(layout.headers)
    if len(row.cells) == width:
        return row
    cells: list[Any] = trimmed(row.cells)
    # Were a number left out of a short row, nothing would show which one.
    absent = range(len(row.cells), width)
    if len(cells) > width or any(layout.headers[i] and i not in layout.labels for i in absent):
        raise PhysfeatError(
            f"Line {row.number} has {len(cells)} cells, but the header has "
            f"{len(trimmed(layout.headers))}. Quote text or numbers that contain the separator, "
            "and write n.a. for a missing value."
        )
    return row._replace(cells=cells + [""] * (width - len(cells)))
