"""Telling a column's name from its unit: `U [m/s]`, `U (m/s)`, but not `u(t)` or `U[0]`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.units import parse_common_unit

# Far longer than any real header, and short enough to match and print.
LONGEST_HEADER = 500

_NARROW = str.maketrans("（）［］", "()[]")
_SQUARE = re.compile(r"(.*\S)(\s*)\[([^\[\]]*)\]", re.DOTALL)
_ROUND = re.compile(r"(.*\S)(\s*)\(((?:[^()]|\([^()]*\))*)\)", re.DOTALL)
# Straight after a name, as in `cp(T)` or `u(t)`, these letters are as likely an argument.
_ARGUMENTS = frozenset("TtdhlLA1")


@dataclass(frozen=True)
class Header:
    """A header as typed, the column's name, and the unit that it states."""

    typed: str
    name: str
    stem: str  # the header without a final bracket, whatever the bracket holds
    unit: str | None = None
    note: str = ""


def split_headers(labels: Iterable[object]) -> list[Header]:
    """Read the headers of one table. A (name, unit) pair of a two-level index is one header."""
    headers = [_split(_text(label)) for label in labels]
    # Beside `T (out)` or `U[0]`, the brackets of `T (in)` and `U[1]` hold no unit either.
    qualified = {h.stem for h in headers if h.unit is None and h.stem != h.name}
    return [
        Header(h.typed, h.typed, h.stem)
        if h.stem in qualified and (h.unit == "1" or (h.unit and h.typed.endswith(")")))
        else h
        for h in headers
    ]


def refuse_duplicates(names: Iterable[str]) -> None:
    """Raise if two columns have one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise PhysfeatError(f"{count} columns are named {name!r}. Rename or remove one.")


def _text(label: object) -> str:
    if isinstance(label, tuple) and len(label) == 2:
        name, unit = map(str, label)
        # pint-pandas writes "No Unit", and pandas "Unnamed: ...", where the second level is blank.
        blank = unit in ("", "No Unit") or unit.startswith("Unnamed: ")
        label = name if blank else with_unit(name, unit)
    text = str(label).strip()
    if len(text) > LONGEST_HEADER:
        raise PhysfeatError(
            f"The column name {text[:40]!r}... is over {LONGEST_HEADER} characters. Shorten it."
        )
    return text


def with_unit(name: str, unit: str) -> str:
    """The header for a name and a unit that were given apart."""
    if bracketed := re.fullmatch(r"\[(.*)\]|\(([^()]*(?:\([^()]*\)[^()]*)*)\)", unit):
        unit = bracketed[1] or bracketed[2] or "-"
    return f"{name} [{unit}]"


def _split(typed: str) -> Header:
    if square := _SQUARE.fullmatch(typed.translate(_NARROW)):
        stem, _, unit = square.groups()
        if unit.isdigit() and unit != "1":
            return Header(typed, typed, stem)
        return Header(typed, stem, stem, unit.strip() or "-")
    if not (match := _ROUND.fullmatch(typed.translate(_NARROW))):
        return Header(typed, typed, typed)
    stem, gap, unit = match.groups()
    # In `tau/(m s)` and `log(m)` the bracket belongs to a formula.
    if (
        stem[-1] in "/*^"
        or not unit.strip()
        or (not gap and stem in ("log", "ln", "log10", "exp", "sqrt", "abs"))
    ):
        return Header(typed, typed, typed)
    try:
        parse_common_unit(unit)
    except UnitError as error:
        return Header(typed, typed, stem, note=str(error))
    if not gap and unit in _ARGUMENTS:
        return Header(typed, typed, stem, note=f"If {unit!r} is a unit, write '{stem} [{unit}]'.")
    return Header(typed, stem, stem, unit.strip() or "-")
