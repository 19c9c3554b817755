"""Delimited text. pandas reads a regular table; any other is checked line by line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from typing import IO, Any

import pandas as pd

from physfeat.quantities import openfoam
from physfeat.quantities.body import FOOT_ROWS, SUMMARY, data_rows, named, pack, remark
from physfeat.quantities.cells import SPACES, find_delimiter, recut, split_rows
from physfeat.quantities.declare import Source
from physfeat.quantities.layout import COMMENT, Layout, find_layout, trimmed, typical_rows
from physfeat.quantities.numerals import MISSING, readings

Opener = Callable[[], AbstractContextManager[IO[str]]]


def read_delimited(
    opened: Opener, head: list[str], names: Sequence[str] | None, decimal: str | None
) -> tuple[pd.DataFrame, Source]:
    """The cells of the text that `opened()` gives, of which `head` is the first lines."""
    vectors = openfoam.has_vectors(head)
    head = openfoam.plain_head(head)
    delimiter = SPACES if vectors else find_delimiter(head)
    layout = _layout(head, delimiter, names)
    # Semicolons are what a spreadsheet saves where the decimal mark is a comma.
    usual = None if delimiter == ";" else "."
    skipped: list[int] = []

    @cache
    def line_by_line() -> tuple[pd.DataFrame, Sequence[int]]:
        with opened() as file:
            lines: Iterator[str] = map(openfoam.without_brackets, file) if vectors else file
            rows = data_rows(split_rows(lines, delimiter), layout, skipped)
            return pack(rows)

    mark = decimal or _decimal_mark(layout, usual)
    frame = (
        None if vectors or mark in (None, delimiter) else _regular(opened, layout, delimiter, mark)
    )
    frame = named(line_by_line()[0] if frame is None else frame, layout)

    def place(position: int) -> str:
        return f"line {line_by_line()[1][position]}"

    return frame, Source(place, decimal, usual, remark(skipped, "line"))


def _layout(head: list[str], delimiter: str, names: Sequence[str] | None) -> Layout:
    rows = list(split_rows(_whole_rows(head, delimiter), delimiter))
    if delimiter in (SPACES, "\t"):
        sample = typical_rows(rows)
        width = sorted(len(trimmed(row.cells)) for row in sample)[len(sample) // 2]
        rows = [
            recut(row, head[row.number - 1], width)
            if row.number < sample[0].number and (delimiter == SPACES or len(row.cells) < width)
            else row
            for row in rows
        ]
    return find_layout(rows, names)


def _whole_rows(head: list[str], delimiter: str) -> list[str]:
    """The head, less a last row that it cuts off inside a quoted cell."""
    last_quote = max((i for i, line in enumerate(head) if line.count('"') % 2), default=0)
    unclosed = sum(line.count('"') for line in head) % 2 and last_quote > len(head) // 2
    return head[:last_quote] if unclosed and delimiter != SPACES else head


def _decimal_mark(layout: Layout, usual: str | None) -> str | None:
    """The one decimal mark that the sample shows."""
    read = [
        readings(row.cells[i])
        for row in layout.sample
        for i in layout.numbers
        if i < len(row.cells)
    ]
    shown = {mark for options in read if len(options) == 1 for mark in options}
    return None if len(shown) > 1 else next(iter(shown), usual)


def _regular(opened: Opener, layout: Layout, delimiter: str, mark: Any) -> pd.DataFrame | None:
    """The table as pandas reads it, or None at any sign that its lines need a closer look."""
    width = len(layout.headers)
    labels = [i for i in layout.labels if i < width]
    with opened() as file:
        list(islice(file, layout.after))
        try:
            frame: pd.DataFrame = pd.read_csv(
                file,
                sep=r"\s+" if delimiter == SPACES else delimiter,
                header=None,
                decimal=mark,
                skipinitialspace=True,
                dtype=dict.fromkeys(labels, "category"),
                keep_default_na=False,
                na_values={i: [""] if i in labels else list(MISSING) for i in range(width + 1)},
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            return None
    if frame.shape[1] == width + 1 and frame[width].isna().all():
        del frame[width]  # each line ends in a delimiter
    if frame.shape[1] != width or layout.numbers[-1] >= width:
        return None
    if any(frame[i].dtype.kind not in "if" for i in range(width) if i not in labels):
        return None
    # pandas fills a short row with NaN, so only the lines tell it from a missing last value.
    gaps = frame[layout.numbers[-1]].isna()
    if gaps.any() and not _all_as_wide(opened, layout, delimiter, frame):
        return None
    for i in labels:
        distinct = frame[i].cat.categories.astype(str)
        if (distinct.str.contains("\n") | (distinct != distinct.str.strip())).any():
            return None
        if i == 0 and any(map(COMMENT.match, distinct[distinct.str.match("[#%!/]")] + ",")):
            return None
        if any(SUMMARY.fullmatch(str(label)) for label in frame[i].tail(FOOT_ROWS)):
            return None
        frame[i] = distinct.array.take(frame[i].cat.codes.to_numpy(), allow_fill=True)
    return frame


def _all_as_wide(opened: Opener, layout: Layout, delimiter: str, frame: pd.DataFrame) -> bool:
    """Whether every row has all its cells, and a number in one of them."""
    if delimiter == SPACES or frame[layout.numbers].isna().all(axis=1).any():
        return False
    with opened() as file:
        list(islice(file, layout.after))
        first, rest = file.readline(), file.read()
    each = first.count(delimiter)
    return '"' not in rest and rest.count(delimiter) == each * (len(frame) - 1)
