"""Excel workbooks. openpyxl is called directly, since pandas hides error cells and formats."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.quantities.body import data_rows, named, pack, remark
from physfeat.quantities.declare import Source
from physfeat.quantities.layout import COMMENT, HEAD_ROWS, Row, find_layout, trimmed
from physfeat.quantities.numerals import readings

# A sheet with fewer rows of several numbers is a cover or notes, if another sheet has a table.
FEWEST_ROWS = 3


def read_workbook(
    path: Path, sheet: str | int | None, names: Sequence[str] | None, decimal: str | None
) -> tuple[pd.DataFrame, Source]:
    """The cells of one sheet: the one named, or the only one with a table."""
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        page = _choose(book.worksheets, sheet)
        head = list(islice(_rows(page), HEAD_ROWS))
        width = max((len(row.cells) for row in head), default=0)
        layout = find_layout([_padded(row, width) for row in head], names)
        skipped: list[int] = []
        rows = (_padded(row, width) for row in _rows(page))
        frame, numbers = pack(data_rows(rows, layout, skipped), text=False)
    source = Source(lambda at: f"row {numbers[at]}", decimal, ".", remark(skipped, "row"))
    return named(frame, layout).infer_objects(), source


def _choose(pages: list[Any], sheet: str | int | None) -> Any:
    if sheet is None:
        tables = [page for page in pages if _has_table(page)] or pages
        tables = [page for page in tables if page.sheet_state == "visible"] or tables
        if len(tables) == 1:
            return tables[0]
        titles = ", ".join(repr(page.title) for page in tables)
        raise PhysfeatError(f"It has several sheets: {titles}. Choose one with sheet=...")
    by_key = {**dict(enumerate(pages)), **{page.title: page for page in pages}}
    if sheet not in by_key:
        titles = ", ".join(repr(page.title) for page in pages)
        raise PhysfeatError(f"It has no sheet {sheet!r}. Choose from: {titles}.")
    return by_key[sheet]


def _has_table(page: Any) -> bool:
    rows = islice(_rows(page), HEAD_ROWS)
    full = (row for row in rows if sum(bool(readings(cell)) for cell in row.cells) > 1)
    return len(list(islice(full, FEWEST_ROWS))) == FEWEST_ROWS


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, row in enumerate(page.iter_rows(), 1):
        if cells := trimmed([_value(cell) for cell in row]):
            marker = COMMENT.match(f"{cells[0]},") if isinstance(cells[0], str) else None
            if marker:
                cells[0] = cells[0][marker.end() :].strip()
            if any(cell != "" for cell in cells):
                yield Row(number, cells, marker is not None)


def _value(cell: Any) -> object:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    # A cell that shows 20% holds 0.2. Under a header in percent, that must not become 0.002.
    if type(value) in (int, float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * value:.15e}%"
    return value


def _padded(row: Row, width: int) -> Row:
    return row._replace(cells=row.cells + [""] * (width - len(row.cells)))
