"""A product of powers of named quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.groups.labels import label, printable
from physfeat.groups.monomials import as_latex, as_text, factors_of, radicals, signed_twins

Exponent = int | float | str | Fraction
Table = pd.DataFrame | Mapping[str, NDArray[np.float64]]

# A float such as 1/3 or 0.687 is meant as the short fraction that it rounds from.
LARGEST_DENOMINATOR = 10_000


def as_fraction(name: str, exponent: Exponent) -> Fraction:
    """The exact value of an exponent, however it was written."""
    if isinstance(exponent, Fraction):
        return exponent
    try:
        if isinstance(exponent, Rational):
            return Fraction(int(exponent.numerator), int(exponent.denominator))
        is_ratio = isinstance(exponent, str) and "/" in exponent
        exact = Fraction(exponent if is_ratio else float(exponent))
        return exact if is_ratio else exact.limit_denominator(LARGEST_DENOMINATOR)
    except (TypeError, ValueError, ArithmeticError):
        raise PhysfeatError(
            f"The exponent of {name!r} is {exponent!r}. Give a number, or a fraction such as '1/2'."
        ) from None


@dataclass(frozen=True, init=False, repr=False)
class Group:
    """A product of powers, such as `Group({"y": 1, "dudy": "1/2", "nu": "-1/2"}, name="y+")`.

    A sympy monomial, such as `y * sqrt(dudy / nu)`, may stand in place of the mapping.
    `sums` defines the factors that are not columns, as in `{"dT": {"T_w": 1, "T_inf": -1}}`.
    Factors listed in `absolute` enter by their magnitude, also in any product with this group.
    Groups multiply, divide and take
    rational powers among themselves, and stand for `expr` in any sympy expression.
    """

    exponents: Mapping[str, Fraction]
    name: str | None = field(compare=False)
    sums: Mapping[str, Mapping[str, int]]
    absolute: frozenset[str]

    def __init__(
        self,
        exponents: Mapping[str, Exponent] | sp.Expr,
        name: str | None = None,
        sums: Mapping[str, Mapping[str, int]] | None = None,
        absolute: frozenset[str] = frozenset(),
    ) -> None:
        if not hasattr(exponents, "items"):
            exponents, found, magnitudes = factors_of(exponents)
            sums, absolute = {**found, **(sums or {})}, magnitudes.union(absolute)
        exact = {n: as_fraction(n, e) for n, e in exponents.items()}
        exact = {n: e for n, e in exact.items() if e}
        object.__setattr__(self, "exponents", exact)
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "sums", {n: s for n, s in (sums or {}).items() if n in exact})
        object.__setattr__(self, "absolute", frozenset(absolute).intersection(exact))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the group is computed from."""
        return tuple(dict.fromkeys(c for n in self.exponents for c in self.sums.get(n, [n])))

    @property
    def expr(self) -> sp.Expr:
        """The group in plain `Symbol(column name)`s, with like roots under one radical."""

        def base(name: str) -> sp.Expr:
            total = sp.Add(*(k * sp.Symbol(c) for c, k in self.sums.get(name, {name: 1}).items()))
            return sp.Abs(total) if name in self.absolute else total

        roots = radicals(self.exponents)
        return sp.Mul(*(sp.Mul(*(base(n) ** e for n, e in r.items())) ** p for r, p in roots))

    @property
    def symbol(self) -> sp.Expr:
        """The symbol that stands for a named group; `expr` if it has no name."""
        return sp.Symbol(self.name) if self.name else self.expr

    @property
    def text(self) -> str:
        """The product as plain text, with its factors in their given order."""
        return as_text(self.exponents, self.absolute)

    @property
    def latex(self) -> str:
        """The product in LaTeX math, with its factors in their given order."""
        return as_latex(self.exponents, self.absolute)

    @property
    def powers(self) -> dict[str, Fraction]:
        """The exponents regardless of sign: `U*|U|` has `U` to the power of 2."""
        twins, powers = signed_twins(self.exponents), dict(self.exponents)
        for twin, name in twins.items():
            if twin in self.sums:
                powers[name] += powers.pop(twin)
        return powers

    def named(self, name: str | None) -> "Group":
        """The same group under another name."""
        return replace(self, name=name)

    def values(self, table: Table) -> NDArray[np.float64]:
        """The group on each row of a table of SI values. A root of a negative factor is NaN."""
        count = len(table if isinstance(table, pd.DataFrame) else next(iter(table.values())))
        columns = {name: np.asarray(table[name], dtype=float) for name in self.columns}
        with np.errstate(all="ignore"):
            return np.asarray(self.product(columns)) if columns else np.ones(count)

    def product(self, columns: Mapping[str, Any]) -> Any:
        """The group, from anything that computes as numpy's arrays do."""
        result: Any = 1.0
        for name, exponent in self.exponents.items():
            terms = self.sums.get(name, {name: 1}).items()
            # Starting from 0 also turns -0.0 into 0.0.
            base = sum(columns[c] if k == 1 else k * columns[c] for c, k in terms)
            base = abs(base) if name in self.absolute else base
            # Dividing by a root or a square is far quicker than a negative power.
            power = base if abs(exponent) == 1 else base ** abs(float(exponent))
            result = result * power if exponent > 0 else result / power
        return result

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Group):
            return self.expr * other
        a, b = self.exponents, other.exponents
        exponents = {n: a.get(n, 0) + b.get(n, 0) for n in (*a, *b)}
        return Group(exponents, None, {**self.sums, **other.sums}, self.absolute | other.absolute)

    def __pow__(self, power: Any) -> Any:
        if not isinstance(power, Rational):
            return self.expr**power
        exact = Fraction(int(power.numerator), int(power.denominator))
        return replace(self, exponents={n: e * exact for n, e in self.exponents.items()}, name=None)

    def __truediv__(self, other: Any) -> Any:
        return self * other**-1 if isinstance(other, Group) else self.expr / other

    def __add__(self, other: Any) -> sp.Expr:
        return self.expr + other

    def __sub__(self, other: Any) -> sp.Expr:
        return self.expr - other

    def __neg__(self) -> sp.Expr:
        return -self.expr

    def __rsub__(self, other: Any) -> sp.Expr:
        return other - self.expr

    def __rtruediv__(self, other: Any) -> sp.Expr:
        return other / self.expr

    def __rpow__(self, other: Any) -> sp.Expr:
        return other**self.expr

    __radd__ = __add__
    __rmul__ = __mul__

    def __hash__(self) -> int:
        return hash(frozenset(self.exponents.items()))

    def __repr__(self) -> str:
        return f"{printable(self.name or '')} = {self.text}" if self.has_own_name else self.text

    def _repr_latex_(self) -> str:
        return (
            f"${label(self.name or '')} = {self.latex}$" if self.has_own_name else f"${self.latex}$"
        )

    @property
    def has_own_name(self) -> bool:
        """False for a group that has no name, or that is just the column of that name."""
        return bool(self.name) and self.exponents != {self.name: 1}

    def _sympy_(self) -> sp.Expr:
        return self.expr
