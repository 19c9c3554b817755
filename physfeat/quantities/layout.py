"""Finding the names, the units and the first row of a table among titles and comments."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.headers import split_headers, with_unit
from physfeat.quantities.numerals import is_missing, readings
from physfeat.quantities.units import parse_common_unit

# The table must begin within this many rows. DNS databases have preambles of about a hundred.
HEAD_ROWS = 500
# Enough rows to tell which columns hold numbers.
SAMPLE_ROWS = 20
# Far wider than any table of physical quantities.
MOST_COLUMNS = 5000

# `#3,` is a label, `#N/A` a spreadsheet's error, and `%,` a cell of a units row.
COMMENT = re.compile(r"\s*(?!#\d+[,;\t]|#[A-Z/0]+[!?]|#N/A|[#%][,;])(?:[#%!]+|//)")
# A first row of cells such as `<0.1` or `#REF!` is faulty data, and no header.
_SPOILED_NUMBER = re.compile(r"#|[<>≤≥~≈]?\s*[-+]?\.?\d")


class Row(NamedTuple):
    """The cells of one line that is not blank. Those of a comment are without its marker."""

    number: int
    cells: list[Any]
    comment: bool = False


@dataclass(frozen=True)
class Layout:
    """Where a table is in its file."""

    headers: list[str]  # with any units row joined in; "" for a column without a name
    header_rows: list[Row]
    after: int  # the number of the last line before the data
    numbers: list[int]  # the columns that hold numbers
    labels: list[int]  # those that hold text
    sample: list[Row]  # some typical rows of data


def find_layout(head: Sequence[Row], names: Sequence[str] | None) -> Layout:
    """The layout of a table, from the rows at the top of its file."""
    if any(len(row.cells) > MOST_COLUMNS for row in head):
        raise PhysfeatError(f"It has over {MOST_COLUMNS} columns. Save one quantity to a column.")
    sample = typical_rows(head)
    width = max(len(row.cells) for row in sample)
    votes = [sum(_vote(_cell(row, i)) for row in sample) for i in range(width)]
    filled = [i for i in range(width) if any(readings(_cell(row, i)) for row in sample)]
    numbers = [i for i in filled if votes[i] >= 0] or filled
    labels = [i for i in range(width) if votes[i] < 0]
    first = next((i for i, row in enumerate(head) if _is_data(row, numbers)), head.index(sample[0]))
    found = _header_rows(head[:first], numbers)
    if names is not None:
        needed = max(len(trimmed(row.cells)) for row in sample)
        if len(names) < needed or len(names) > max(width, *(len(r.cells) for r in found), 0):
            raise PhysfeatError(f"It has {needed} columns, but names lists {len(names)}.")
        while first and not found and any(map(readings, head[first - 1].cells)):
            if len(head[first - 1].cells) != len(sample[0].cells):
                break
            first -= 1
        headers = list(names)
    elif found:
        headers = _headers(found, labels)
    else:
        raise PhysfeatError(
            f"No row above the numbers in line {head[first].number} names their "
            f"{len(trimmed(sample[-1].cells))} columns. Add a header, or pass names=[...]."
        )
    after = found[-1].number if found else head[first].number - 1
    return Layout(headers, found, after, numbers, labels, sample)


def typical_rows(head: Sequence[Row]) -> list[Row]:
    """The last rows of `head` that are rich in numbers, as titles and footnotes are not."""
    counted = []
    for row in reversed(head):
        if not row.comment and (count := sum(bool(readings(cell)) for cell in row.cells)):
            counted.append((count, row))
            if len(counted) == SAMPLE_ROWS:
                break
    if len(head) < 2 and not counted:
        raise PhysfeatError("It is empty, or has a header and no rows. Save it again.")
    if not counted:
        raise PhysfeatError(
            f"It has no row of numbers in its first {HEAD_ROWS} lines. Check that it is a table, "
            "with commas, semicolons, tabs or spaces between the cells."
        )
    usual = sorted(count for count, _ in counted)[len(counted) * 3 // 4]
    return [row for count, row in reversed(counted) if 2 * count > usual]


def is_text(cell: object) -> bool:
    """Whether a cell is neither a number nor missing."""
    return not is_missing(cell) and not readings(cell)


def trimmed(cells: list[Any]) -> list[Any]:
    """The cells up to the last one that is filled."""
    end = len(cells)
    while end and cells[end - 1] == "":
        end -= 1
    return cells[:end]


def _cell(row: Row, column: int) -> Any:
    return row.cells[column] if column < len(row.cells) else ""


def _vote(cell: object) -> int:
    return 1 if readings(cell) else -is_text(cell)


def _is_data(row: Row, numbers: list[int]) -> bool:
    votes = [_vote(_cell(row, i)) for i in numbers]
    return not row.comment and min(votes) >= 0 and 2 * sum(votes) > len(votes)


def _header_rows(above: Sequence[Row], numbers: list[int]) -> list[Row]:
    """The last row that puts text over the numbers, with its row of units if it has one."""

    def covers(row: Row, test: Callable[[Any], object]) -> bool:
        return 2 * sum(bool(test(_cell(row, column))) for column in numbers) > len(numbers)

    naming = [i for i, row in enumerate(above) if covers(row, is_text)]
    if not naming:
        return []

    def merit(i: int) -> tuple[bool, bool, int]:
        spoiled = covers(above[i], lambda cell: _SPOILED_NUMBER.match(str(cell)))
        return not spoiled, not above[i].comment, i

    last = max(naming, key=merit)
    # Origin and data loggers describe each column in one more row, under its unit.
    for at in (last - 1, last, last - 2):
        if at in naming and at + 1 < len(above):
            names, units = above[at], above[at + 1]
            if names.comment <= units.comment and _is_units(units, numbers):
                return list(above[at : max(at + 1, last) + 1])
    return [above[last]]


def _is_units(row: Row, numbers: list[int]) -> bool:
    cells = [text for i in numbers if (text := str(_cell(row, i)))]
    if any(readings(cell) and cell != "1" for cell in cells):
        return False
    known = [_is_unit(cell) for cell in cells if is_text(cell)]
    if not known:  # dashes are pure numbers, unless anything else makes it a row of data
        return "-" in cells and set(row.cells) <= {"-", ""}
    return all(known) if row.comment else 2 * sum(known) >= len(known)


def _is_unit(text: str) -> bool:
    """Whether text looks like a unit, even one that will be refused, such as `M/S` or `[a.u.]`."""
    for spelling in (text, text.lower() if len(text) > 1 else text):
        with suppress(UnitError):
            parse_common_unit(spelling)
            return True
    return text[0] + text[-1] in ("[]", "()")


def _headers(rows: list[Row], labels: list[int]) -> list[str]:
    headers = [" ".join(str(cell).split()) for cell in rows[0].cells]
    for units in rows[1:2]:
        for i, name in enumerate(headers):
            unit = str(_cell(units, i))
            if not name or not unit or (i in labels and not (is_text(unit) and _is_unit(unit))):
                continue
            own = split_headers([name])[0].unit
            if own is None:
                headers[i] = with_unit(name, unit)
            elif not is_missing(unit) and with_unit("", unit) != with_unit("", own):
                raise UnitError(f"{name!r} has a second unit, {unit!r}, below it. Remove one.")
    return headers
