"""Frozen dataclasses to plain JSON values and back, as their type annotations direct.

A file never chooses a class: the annotation does. A field that a class gains needs no code here,
and older files still load if it has a default.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.quantities.column import Column
from physfeat.storage.expressions import LARGEST_EXPONENT, from_tree, to_tree

# Holds any seed, and is still a finite double.
LARGEST_COUNT = 2**256

_FRACTION = re.compile(r"-?[0-9]{1,18}(/[1-9][0-9]{0,17})?")


def encode(value: Any, kind: Any) -> Any:
    """A value of the annotated type `kind`, in plain JSON values."""
    if kind in _LEAVES:
        return _LEAVES[kind].write(value)
    origin, inner = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_dataclass(kind):
        return {name: encode(getattr(value, name), each) for name, each in _fields(kind).items()}
    if origin in (Union, UnionType):
        return None if value is None else encode(value, _present(kind))
    if origin in (Mapping, dict) and inner[0] is str:
        return {key: encode(item, inner[1]) for key, item in value.items()}
    if origin in (tuple, frozenset):
        items = sorted(value) if origin is frozenset else value
        return [encode(*pair) for pair in zip(items, _members(kind, len(items)), strict=True)]
    if origin is Literal:
        return value
    raise TypeError(f"A field of type {kind} cannot be saved.")


def decode(record: Any, kind: Any, place: str) -> Any:
    """The value that `encode` described. An error names its `place`, such as `Law.error.fitted`."""
    if kind in _LEAVES:
        try:
            return _LEAVES[kind].read(record)
        except PhysfeatError as error:
            raise PhysfeatError(f"{place}: {error}") from None
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if record is None else decode(record, _present(kind), place)
    if isinstance(record, dict) and is_dataclass(kind):
        return _instance(record, kind, place)
    if isinstance(record, dict) and origin in (Mapping, dict):
        return {key: decode(v, inner[1], f"{place}[{key[:40]!r}]") for key, v in record.items()}
    if isinstance(record, list) and origin in (tuple, frozenset):
        kinds = _members(kind, len(record))
        if len(kinds) == len(record):
            return origin(decode(v, kinds[i], f"{place}[{i}]") for i, v in enumerate(record))
    if origin is Literal and record in inner:
        return record
    raise PhysfeatError(f"{place}: It cannot be {_brief(record)}.")


def _instance(record: dict[str, Any], kind: Any, place: str) -> Any:
    kinds = _fields(kind)
    if unknown := [name for name in record if name not in kinds]:
        raise PhysfeatError(f"{place}: It has the unknown entry {_brief(unknown[0])}.")
    for field in fields(kind):
        if field.name not in record and field.default is field.default_factory is MISSING:
            raise PhysfeatError(f"{place}: It lacks the entry {field.name!r}.")
    return kind(**{name: decode(v, kinds[name], f"{place}.{name}") for name, v in record.items()})


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _present(optional: Any) -> Any:
    """`X` of `X | None`."""
    (kind,) = (each for each in get_args(optional) if each is not NoneType)
    return kind


def _members(kind: Any, length: int) -> tuple[Any, ...]:
    inner = get_args(kind)
    return inner if get_origin(kind) is tuple and inner[-1] is not ... else inner[:1] * length


def _brief(record: Any) -> str:
    text = repr(record)
    return text if len(text) <= 40 else f"{text[:40]}..."


def _exactly(kind: Any, description: str) -> Callable[[Any], Any]:
    def read(record: Any) -> Any:
        if (type(record) is int and abs(record) > LARGEST_COUNT) or type(record) is not kind:
            raise PhysfeatError(f"It must be {description}, not {_brief(record)}.")
        return record

    return read


def _write_float(value: float) -> float | str:
    """JSON has no numbers for "inf", "-inf" and "nan"."""
    return float(value) if math.isfinite(value) else str(float(value))


def _read_float(record: Any) -> float:
    if type(record) is float or record in ("inf", "-inf", "nan"):
        return float(record)
    return float(_exactly(int, "a number")(record))


def _read_exponent(record: Any) -> Fraction:
    is_fraction = isinstance(record, str) and _FRACTION.fullmatch(record)
    if not is_fraction or abs(Fraction(record)) > LARGEST_EXPONENT:
        raise PhysfeatError(
            f"It must be a fraction such as '-1/2', up to {LARGEST_EXPONENT:,}, "
            f"not {_brief(record)}."
        )
    return Fraction(record)


class _Leaf(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


_LEAVES: dict[Any, _Leaf] = {
    str: _Leaf(str, _exactly(str, "text")),
    bool: _Leaf(bool, _exactly(bool, "true or false")),
    int: _Leaf(operator.index, _exactly(int, "a whole number")),
    float: _Leaf(_write_float, _read_float),
    Fraction: _Leaf(str, _read_exponent),
    sp.Expr: _Leaf(to_tree, from_tree),
    Column: _Leaf(Column.to_record, Column.from_record),
}
