"""Taking comments, repeated headers and totals out of a file, so that pandas can read the rest.

Only the lines that may be such are cut into cells. `data_rows` judges them, as it does when a file
is read line by line.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from physfeat.errors import PhysfeatError
from physfeat.quantities.body import FOOT_ROWS, data_rows
from physfeat.quantities.cells import split_rows
from physfeat.quantities.layout import COMMENT, Layout
from physfeat.quantities.textfile import TextFile

# What a comment may start with.
MARKERS = "#%!/"
# Lines at the end that are all looked at: room for the last rows and for notes among them.
TAIL_LINES = 5 * FOOT_ROWS


class Stripped(NamedTuple):
    """The lines under a header that are rows, and the numbers of those that were skipped."""

    content: bytes
    skipped: list[int]


def strip_to_rows(file: TextFile, layout: Layout, delimiter: str) -> Stripped | None:
    """A table's rows, or None if they are too few or need to be read line by line."""
    if MARKERS.encode(file.encoding) != MARKERS.encode("ascii"):
        return None
    with file.open_bytes() as stream:
        data = stream.read()
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    spans: dict[int, tuple[int, int]] = {}  # by line number
    number = 1
    for before, start in pairwise([0, *sorted(set(_suspects(data, file, layout)))]):
        number += data.count(b"\n", before, start)
        spans[number] = start, _next_line(data, start)
    lines = [data[start:end].decode(file.encoding) for start, end in spans.values()]
    lines[0] = lines[0].removeprefix("\ufeff")
    if any(line.count('"') % 2 and not COMMENT.match(line) for line in lines[layout.after :]):
        return None  # a cell may run over several lines

    numbers, skipped = list(spans), list[int]()
    rows = (row._replace(number=numbers[row.number - 1]) for row in split_rows(lines, delimiter))
    try:
        kept = {row.number for row in data_rows(rows, layout, skipped)}
    except PhysfeatError:
        return None  # there may be an earlier fault, in a line that was not looked at
    if len(kept.intersection(numbers[-TAIL_LINES:])) <= FOOT_ROWS:
        return None
    edges = [0, *(edge for n, span in spans.items() if n not in kept for edge in span), len(data)]
    view = memoryview(data)
    parts = (view[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Stripped(b"".join(parts), skipped)


def _suspects(data: bytes, file: TextFile, layout: Layout) -> Iterator[int]:
    """Where the first and last lines start, and each that may be no row, with the one after it."""
    start, end = 0, len(data)
    for _ in file.head:
        yield start
        start = _next_line(data, start)
    yield from [start] if start < end else []
    for _ in range(TAIL_LINES):
        yield (end := data.rfind(b"\n", 0, max(end - 1, 0)) + 1)
    headers = (file.head[row.number - 1].strip() for row in layout.header_rows if not row.comment)
    for opening in (text.encode(file.encoding) for text in (*MARKERS, *headers)):
        after = start
        while (found := data.find(opening, after)) >= 0:
            line, after = data.rfind(b"\n", 0, found) + 1, _next_line(data, found)
            if not data[line:found].strip():
                yield from (line, after) if after < len(data) else (line,)


def _next_line(data: bytes, at: int) -> int:
    return data.find(b"\n", at) + 1 or len(data)
