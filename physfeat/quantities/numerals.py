"""Numbers written as text: decimal commas, digit groups, and marks for missing values."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError

MISSING = frozenset(
    spelling
    for word in (
        "",
        "n.a.",
        "n.a",
        "n/a",
        "na",
        "#n/a",
        "-nan",
        "null",
        "none",
        "-",
        "--",
        "–",
        "—",
    )
    for spelling in (word, word.upper(), word.title())
) | {"nan", "NaN", "NAN", "<NA>"}

_SAME = str.maketrans("−–\u00a0\u202f\u2009’dD", "--   'ee")


def _notation(point: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?![\d,])"
    digits = rf"(?:{grouped})(?:[{point}]\d*)?|(?:\d+(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+]?(?:{digits}|inf|infinity)(?: ?%)?", re.IGNORECASE | re.ASCII)


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
_UNGROUP = {".": str.maketrans("", "", ", '%"), ",": str.maketrans(",", ".", ". '%")}


def readings(cell: object) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number: two for `1,234`."""
    if isinstance(cell, str):
        text = cell.strip().translate(_SAME)
        return {
            mark: float(text.translate(_UNGROUP[mark]))
            for mark, notation in _NOTATIONS.items()
            if notation.fullmatch(text)
        }
    if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
        return dict.fromkeys(_NOTATIONS, float(cell))
    return {}


def is_missing(cell: object) -> bool:
    """Whether a cell is blank, or holds a mark such as `n.a.`."""
    return cell.strip() in MISSING if isinstance(cell, str) else cell is None


def mostly_numbers(cells: pd.Series) -> bool:
    """Whether more than half of the filled cells are numbers."""
    counts = cells.value_counts(sort=False)
    filled = [(cell, count) for cell, count in counts.items() if not is_missing(cell)]
    return sum(count if readings(cell) else -count for cell, count in filled) > 0 or not filled


def to_numbers(
    columns: Mapping[str, pd.Series],
    place: Callable[[int], str],
    *,
    decimal: str | None = None,
    usual: str | None = ".",
    percent: Collection[str] = (),
) -> dict[str, NDArray[np.float64]]:
    """The text columns of one table as numbers. `place` names the row at a position.

    A cell such as `1,234` follows `decimal`, or the other cells of its column, or those of the
    table. Failing that, `1.234` follows the `usual` mark, and anything else is refused. Outside
    the columns in `percent`, `5%` is 0.05.
    """
    distinct = {name: pd.factorize(cells) for name, cells in columns.items()}
    read = {name: [readings(cell) for cell in cells] for name, (_, cells) in distinct.items()}
    shown = {name: {next(iter(r)) for r in each if len(r) == 1} for name, each in read.items()}
    anywhere = set().union(*shown.values())
    numbers = {}
    for name, (codes, cells) in distinct.items():
        marks = {decimal} if decimal else shown[name] or anywhere
        values = np.full(len(cells) + 1, np.nan)  # the last stands for code -1, a missing cell
        for code, (cell, options) in enumerate(zip(cells, read[name], strict=True)):
            if is_missing(cell):
                continue
            if len(set(options.values())) > 1:
                allowed = marks or ({usual} if usual and usual in cell else set(options))
                options = {mark: options[mark] for mark in allowed}
            if len(set(options.values())) != 1:
                raise _unreadable(name, place(int(np.argmax(codes == code))), cell, options)
            values[code] = next(iter(options.values()))
            if isinstance(cell, str) and "%" in cell and name not in percent:
                values[code] /= 100
        numbers[name] = values[codes]
    return numbers


def _unreadable(name: str, place: str, cell: object, options: dict[str, float]) -> PhysfeatError:
    where = f"Column {name!r}, {place}: {str(cell)[:40]!r}"
    if options:
        low, high = sorted(options.values(), key=abs)
        return PhysfeatError(
            f"{where} could be {low:g} or {high:g}, and the other numbers do not settle which. "
            "Read the file with decimal=',' or decimal='.', or write it without digit groups."
        )
    return PhysfeatError(
        f"{where} is not a number. Correct it, or leave the cell blank if the value is missing. "
        f"If the column holds labels, pass units={{{name!r}: None}}."
    )
