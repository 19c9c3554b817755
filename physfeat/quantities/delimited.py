"""Delimited text. pandas reads a regular table; any other is stripped, or read line by line."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.quantities import openfoam
from physfeat.quantities.body import data_rows, named, pack, remark
from physfeat.quantities.cells import SPACES, find_delimiters, recut, split_rows
from physfeat.quantities.declare import Source
from physfeat.quantities.layout import Layout, Row, find_layout, trimmed, typical_rows
from physfeat.quantities.numerals import readings
from physfeat.quantities.regular import read_regular
from physfeat.quantities.stripping import strip_to_rows
from physfeat.quantities.textfile import TextFile


def read_delimited(
    file: TextFile, names: Sequence[str] | None, decimal: str | None
) -> tuple[pd.DataFrame, Source]:
    """The cells of the table in a text file."""
    vectors, head = openfoam.has_vectors(file.head), openfoam.plain_head(file.head)
    delimiter, rows, layout = _table(head, [SPACES] if vectors else find_delimiters(head), names)
    # Semicolons are what a spreadsheet saves where the decimal mark is a comma.
    usual = None if delimiter == ";" else "."
    skipped: list[int] = []

    @cache
    def line_by_line() -> tuple[pd.DataFrame, Sequence[int]]:
        with file.open() as text:
            lines = map(openfoam.without_brackets, text) if vectors else text
            return pack(data_rows(split_rows(lines, delimiter), layout, skipped))

    def place(position: int) -> str:
        return f"line {line_by_line()[1][position]}"

    frame = None
    if (mark := decimal or _decimal_mark(layout, usual)) and mark != delimiter and not vectors:
        first = next(row for row in rows if row.number > layout.after and not row.comment)
        commented = any(row.comment and row.number > first.number for row in rows)
        # After an empty line that ends in a bare return, pandas drops a row's blank first cell.
        if not (commented or file.has_bare_returns):
            frame = read_regular(file, layout, first, delimiter, mark)
        if frame is None and (stripped := strip_to_rows(file, layout, delimiter)):
            frame = read_regular(file, layout, first, delimiter, mark, stripped.content)
            skipped += [] if frame is None else stripped.skipped
    frame = named(line_by_line()[0] if frame is None else frame, layout)
    return frame, Source(place, decimal, usual, remark(skipped, "line"))


def _table(
    head: list[str], delimiters: list[str], names: Sequence[str] | None
) -> tuple[str, list[Row], Layout]:
    """The first separator under which the header fits too. `0,5 A 1,5` could have either."""
    errors, too_narrow = [], []
    for delimiter in delimiters:
        try:
            rows = _head_rows(head, delimiter)
            layout = find_layout(rows, names)
        except PhysfeatError as error:
            errors.append(error)
            continue
        if len(trimmed(layout.sample[0].cells)) <= len(layout.headers):
            return delimiter, rows, layout
        too_narrow.append((delimiter, rows, layout))
    if too_narrow:
        return too_narrow[0]  # reading it will name the line that is too long
    raise errors[0]


def _head_rows(head: list[str], delimiter: str) -> list[Row]:
    """The first rows. Above columns that blanks set apart, names may be spaced another way."""
    rows = list(split_rows(head, delimiter, complete=False))
    if delimiter not in (SPACES, "\t"):
        return rows
    sample = typical_rows(rows)
    width = sorted(len(trimmed(row.cells)) for row in sample)[len(sample) // 2]
    widest = max(len(row.cells) for row in sample)
    for i, row in enumerate(rows[: rows.index(sample[0])]):
        line = head[row.number - 1]
        if delimiter == SPACES:  # words that are not one to a column are a title
            rows[i] = recut(row, line, width) or row._replace(cells=[line])
        elif row.cells[0] and not width <= len(trimmed(row.cells)) <= widest:
            rows[i] = recut(row, line, width) or row
    return rows


def _decimal_mark(layout: Layout, usual: str | None) -> str | None:
    """The one decimal mark that the sample shows."""
    cells = (c for row in layout.sample for i, c in enumerate(row.cells) if i not in layout.labels)
    shown = {mark for options in map(readings, cells) if len(options) == 1 for mark in options}
    return None if len(shown) > 1 else next(iter(shown), usual)
