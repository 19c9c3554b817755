"""Numbers written as text: decimal commas, digit groups, and marks for missing values."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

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

# Enough cells to tell a column of numbers from one of labels.
SAMPLE_CELLS = 200
# Any double written out in full is shorter.
LONGEST_NUMBER = 400

_PLAIN = r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_TWO_WAYS = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SAME = str.maketrans("−–\u00a0\u202f\u2009’dD０１２３４５６７８９．－", "--   'ee0123456789.-")


def _notation(point: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:{grouped})(?:[{point}]\d*)?|(?:\d+(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+]?(?:{digits}|inf|infinity)(?: ?%)?", re.IGNORECASE | re.ASCII)


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
_UNGROUP = {".": str.maketrans("", "", ", '%"), ",": str.maketrans(",", ".", ". '%")}


def readings(cell: object) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number: two for `1,234`."""
    if isinstance(cell, str):
        return _text_readings(cell) if len(cell) <= LONGEST_NUMBER else {}
    if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
        return dict.fromkeys(_NOTATIONS, float(cell))
    return {}


@lru_cache(maxsize=2048)  # finding a table's layout asks about the same cells many times
def _text_readings(cell: str) -> dict[str, float]:
    text = cell.strip().translate(_SAME)
    return {
        mark: float(text.translate(_UNGROUP[mark]))
        for mark, notation in _NOTATIONS.items()
        if notation.fullmatch(text)
    }


def is_missing(cell: object) -> bool:
    """Whether a cell is blank, or holds a mark such as `n.a.`."""
    return cell.strip() in MISSING if isinstance(cell, str) else cell is None


def share_of_numbers(cells: pd.Series) -> float:
    """The share of the filled cells that are numbers, from an even sample. It is 1 if none is."""
    for sample in (cells.iloc[:: len(cells) // SAMPLE_CELLS + 1], cells):
        filled = sample.dropna()
        if len(filled := filled[~filled.isin(MISSING)].iloc[:SAMPLE_CELLS]):
            return float(np.mean([bool(readings(cell)) for cell in filled]))
    return 1.0


def to_numbers(
    columns: Mapping[str, pd.Series],
    place: Callable[[int], str],
    *,
    decimal: str | None = None,
    usual: str | None = ".",
    units: Mapping[str, str] | None = None,
) -> dict[str, NDArray[np.float64]]:
    """The text columns of one table as numbers. `place` names the row at a position.

    A cell such as `1,234` follows `decimal`, or the other cells of the table. Failing that,
    `1.234` follows the `usual` mark, and anything else is refused. A cell may end in the unit that
    `units` has for its column. Otherwise `5%` is 0.05.
    """
    scans = {name: _scan(cells, (units or {}).get(name, "1")) for name, cells in columns.items()}
    anywhere = {decimal} if decimal else set().union(*(scan.marks for scan in scans.values()))
    for name, scan in scans.items():
        values = np.full(len(scan.others) + 1, np.nan)  # the last is for code -1, a missing cell
        for code, (cell, options) in enumerate(scan.others):
            if is_missing(cell):
                continue
            if len(set(options.values())) > 1:
                # Where the table has both marks or neither, none is taken to group digits.
                likely = scan.marks if anywhere else {usual}
                marks = (
                    anywhere
                    if len(anywhere) == 1
                    else {m for m in options if m in cell and likely == {m}}
                )
                options = {mark: options[mark] for mark in marks or options}
            if len(set(options.values())) != 1:
                position = scan.positions[np.argmax(scan.codes == code)]
                raise _unreadable(name, place(int(position)), cell, options)
            values[code] = next(iter(options.values()))
            if isinstance(cell, str) and "%" in cell:
                values[code] /= 100
        scan.values[scan.positions] = values[scan.codes]
    return {name: scan.values for name, scan in scans.items()}


class _Scan(NamedTuple):
    values: NDArray[np.float64]  # of the plain cells
    marks: set[str]  # the decimal marks that some cell can only be read with
    positions: NDArray[np.intp]  # of the other cells,
    codes: NDArray[np.intp]  # which index
    others: list[tuple[Any, dict[str, float]]]  # the distinct ones, each with its readings


def _scan(cells: pd.Series, unit: str) -> _Scan:
    """Convert plain numbers in bulk, and leave only the rest to be read one by one."""
    values, plain, marks = np.full(len(cells), np.nan), np.zeros(len(cells), bool), set()
    if pd.api.types.infer_dtype(cells) == "string":
        text = cells.astype("string[pyarrow]").fillna("")
        plain = (text.str.fullmatch(_PLAIN) & ~text.str.fullmatch(_TWO_WAYS)).to_numpy(dtype=bool)
        text = text[plain]
        marks = {mark for mark in _NOTATIONS if text.str.contains(mark, regex=False).any()}
        values[plain] = text.str.replace(",", ".").astype("float64[pyarrow]").to_numpy()
    codes, distinct = pd.factorize(cells[~plain])
    bare = [_without_unit(cell, unit) for cell in distinct]
    others = [(cell, readings(cell)) for cell in bare]
    marks |= {mark for _, options in others if len(options) == 1 for mark in options}
    return _Scan(values, marks, np.flatnonzero(~plain), codes, others)


def _without_unit(cell: object, unit: str) -> object:
    if not isinstance(cell, str) or unit == "1":
        return cell
    # Only a space tells a unit such as 1/s from the number's last digit.
    rest = cell.rstrip().removesuffix(f" {unit}" if unit[0].isdigit() else unit)
    return rest if readings(rest) else cell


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
