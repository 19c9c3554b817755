"""Expressions as source text, operation by operation in the order given."""

import textwrap
from collections.abc import Iterable
from functools import reduce
from math import isfinite, isnan

import sympy as sp

# Lines stay readable, and well within Fortran's 132 columns.
WIDTH = 96
# Whole numbers below this are exact in a double.
EXACT_INTEGER = 2**53


class Printer:
    """Prints the steps of a `Program`. A language overrides the spellings that differ."""

    prefix = ""  # of function names
    absolute = "abs"
    nan = "nan"
    infinity = "inf"

    def __call__(self, expr: sp.Expr) -> str:
        """An expression whose symbols are already safe identifiers."""
        if expr.is_Symbol:
            return str(expr.name)
        if expr.is_Rational and expr.q != 1 and max(abs(expr.p), expr.q) < EXACT_INTEGER:
            return f"{self.number(expr.p)} / {self.number(expr.q)}"
        if expr.is_Number or expr.is_NumberSymbol:
            return self.number(float(expr))
        if expr.is_Add:
            return self._sum(expr.args)
        if expr.is_Mul:
            return self._product(expr.args)
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, sp.Min | sp.Max):
            least = isinstance(expr, sp.Min)
            return reduce(lambda a, b: self.extreme(a, b, least), map(self.bound, expr.args))
        name = self.absolute if isinstance(expr, sp.Abs) else expr.func.__name__
        return self.call(name, *map(self, expr.args))

    def number(self, value: float) -> str:
        """A double that reads back exactly."""
        if isfinite(value):
            return self.finite(float(value))
        return self.nan if isnan(value) else "-" * (value < 0) + self.infinity

    def finite(self, value: float) -> str:
        """A finite double."""
        return repr(value)

    def call(self, function: str, *arguments: str) -> str:
        """A function under its name in C's `math.h`."""
        return f"{self.prefix}{function}({', '.join(arguments)})"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        """A power that is NaN for a negative base, unless the exponent is whole."""
        return f"{self.operand(base)}**{2 if exponent == 2 else self.operand(exponent)}"

    def extreme(self, a: str, b: str, least: bool) -> str:
        """The lesser or greater of two values; NaN if either is."""
        return self.call("minimum" if least else "maximum", a, b)

    def bound(self, expr: sp.Expr) -> str:
        """An argument of `extreme`."""
        return self.operand(expr)

    def operand(self, expr: sp.Expr) -> str:
        """An expression, in brackets unless it is a name, a call or a positive literal."""
        text = self(expr)
        is_literal = expr.is_Atom and " " not in text and not text.startswith("-")
        return text if is_literal or expr.is_Function else f"({text})"

    def _sum(self, terms: Iterable[sp.Expr]) -> str:
        first, *rest = (f"({self(term)})" if term.is_Add else self(term) for term in terms)
        return first + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in rest)

    def _product(self, factors: tuple[sp.Expr, ...]) -> str:
        first, *rest = factors
        text = self(first) if first.is_Number else self._factor(first)
        for factor in rest:
            divides = factor.is_Pow and factor.exp == -1
            text += f" / {self._factor(factor.base)}" if divides else f" * {self._factor(factor)}"
        negated = f"{self.number(-1)} * "
        return f"-{text.removeprefix(negated)}" if text.startswith(negated) else text

    def _factor(self, expr: sp.Expr) -> str:
        return self(expr) if expr.is_Pow and expr.exp != -1 else self.operand(expr)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        if exponent == -1:
            return f"{self.number(1)} / {self._factor(base)}"
        if exponent == sp.S.Half:
            return self.call("sqrt", self(base))
        return self.power(base, exponent)


def wrapped(statement: str, indent: int = 0, continued: str = "", hanging: int = 4) -> str:
    """A statement broken at its spaces, with `continued` ending each line but the last."""
    lines = textwrap.wrap(
        statement,
        WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return f"{continued}\n".join(lines)


def commented(lines: Iterable[str], mark: str) -> str:
    """Safe lines, such as `Program.header`, each after a comment mark."""
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)
