"""How one quantity was declared."""

import math
import re
import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.units import as_unit, parse_unit, to_si, unit_text

_DIFFERENCE = (
    r"^[dD][_ ]?(T(?![a-z]{3})|t$|(?i:temp|theta))|[Δ∆δ]"
    r"|(?i:delta|diff(?!us)|lmtd|superheat|subcool)"
    r"|(?i:(?<![a-z])(rise|temp\w* drop|change|excess|rms|std|error|uncertainty)(?![a-z]))"
    r"|^T\w* ?[-−] ?T|^T'"
)
_TEMPERATURE = r"^T(_.*|\d*|w|inf|in|out)$|(?i:temp)"
_STATE = r"(?i)^(temp|temperature|pressure|velocity|speed)$"
_FORCE = r"^F(_.*|[xyz]?)$|(?i:^(?!.*mass).*(force|thrust|drag|lift)(?![a-z]))"

# A unit, the names of quantities for which it is probably not what was meant, and the remedy.
_DOUBTS = [
    ("degC", _DIFFERENCE, "a temperature difference. Write 'delta_degC' or 'K'"),
    ("degF", _DIFFERENCE, "a temperature difference. Write 'delta_degF'"),
    ("deg", _TEMPERATURE, "a temperature. Write 'degC', 'degF' or 'K'"),
    ("coulomb", _TEMPERATURE, "a temperature. Write 'degC'"),
    ("farad", _TEMPERATURE, "a temperature. Write 'degF'"),
    ("in", _STATE, "an inlet value. Put its unit in square brackets"),
    ("min", _STATE, "a minimum. Put its unit in square brackets"),
    ("lb", _FORCE, "a force. Write 'lbf'"),
    ("kg", _FORCE, "a force. Write 'kgf'"),
    ("g", r"^a(_?[xyz])?$|(?i:accel)", "an acceleration. Write 'standard_gravity'"),
]


@dataclass(frozen=True)
class Column:
    """How one quantity was declared: `si value = given value * factor + offset`."""

    given: pint.Unit
    si: pint.Unit
    factor: float = 1.0
    offset: float = 0.0
    constant: float | None = None  # the SI value of a quantity declared as a constant
    # The lowest and highest SI value in its table, where those differ from the given values.
    span: tuple[float, float] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, unit: object, name: str = "") -> "Column":
        """The quantity `name` in `unit`. A unit at odds with the name, `dT [degC]`, is refused."""
        try:
            given = as_unit(unit)
            si, factor, offset = to_si(given)
        except UnitError as error:
            raise UnitError(f"Column {name!r}: {error}" if name else str(error)) from None
        for doubted, names, remedy in _DOUBTS:
            if given == parse_unit(doubted) and re.search(names, name):
                raise UnitError(
                    f"Column {name!r} is in {doubted}, but its name suggests {remedy}; "
                    f"or rename it if {doubted} is right."
                )
        return cls(given, si, factor, offset)

    @property
    def rescales(self) -> bool:
        """Whether the given values differ from those in SI."""
        return self.factor != 1 or self.offset != 0

    def to_record(self) -> dict[str, Any]:
        """Plain JSON values, from which `from_record` rebuilds the column."""
        span = {"span": list(self.span)} if self.span else {}
        return {"unit": unit_text(self.given), "constant": self.constant, **span}

    @classmethod
    def from_record(cls, record: object) -> "Column":
        """The column that `to_record` described."""
        if not isinstance(record, dict) or set(record) - {"span"} != {"unit", "constant"}:
            raise PhysfeatError(
                "A saved quantity has the keys 'unit', 'constant' and maybe 'span'."
            )
        unit, constant, span = record["unit"], record["constant"], record.get("span")
        if not isinstance(unit, str):
            raise PhysfeatError("The 'unit' of a saved quantity must be text.")
        if constant is not None:
            constant = _finite(constant, "constant")
        if span is not None:
            if not isinstance(span, list) or len(span) != 2:
                raise PhysfeatError("The 'span' of a saved quantity must be two numbers.")
            span = _finite(span[0], "span"), _finite(span[1], "span")
        return replace(cls.of(unit), constant=constant, span=span)

    def spanning(self, si: NDArray[np.float64]) -> "Column":
        """The column with the span of these SI values."""
        if not (self.rescales and len(ends := finite_ends(si))):
            return replace(self, span=None)
        return replace(self, span=(float(ends[0]), float(ends[1])))

    def spans(self, si: NDArray[np.float64]) -> bool:
        """Whether no finite one of these SI values lies outside `span`, and some lie inside."""
        theirs = self.spanning(si).span
        return bool(self.span and theirs and self.span[0] <= theirs[0] <= theirs[1] <= self.span[1])

    def converts_like(self, other: "Column") -> bool:
        """Whether a number means the same in both columns."""
        return (
            self.si.dimensionality == other.si.dimensionality
            and math.isclose(self.factor, other.factor)
            and math.isclose(self.offset, other.offset)
        )


def finite_ends(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lowest and highest finite value, or nothing if there is none."""
    if not len(values):
        return values
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    return ends if np.isfinite(ends).all() else finite_ends(values[np.isfinite(values)])


def _finite(number: Any, key: str) -> float:
    if type(number) not in (int, float) or not abs(number) <= sys.float_info.max:
        raise PhysfeatError(f"The {key!r} of a saved quantity must be a finite number.")
    return float(number)
