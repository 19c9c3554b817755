"""A sympy expression as a JSON tree. Nothing is parsed, and nothing is simplified on the way in.

A string is a symbol, a number is itself, `["Rational", 1, 3]` is a fraction, and any other list is
an operation followed by its arguments, as in `["Mul", "c1", ["log", "y+"]]`.
"""

import math
from itertools import count
from typing import Any

import sympy as sp

from physfeat.errors import PhysfeatError

# A law of twenty terms has some hundred nodes, about ten deep.
MOST_NODES = 5_000
DEEPEST = 40
# On the product of nested exponents, which sympy would work out exactly, as in (9**99)**99.
LARGEST_EXPONENT = 1_000
# Whole numbers stay exact as doubles up to here.
LARGEST_INTEGER = 2**53

_NUMBERS = {"pi": sp.pi, "E": sp.E}
_FUNCTIONS = (sp.Abs, sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan)
# Each operation that a file may name, and its numbers of arguments.
ARITIES: dict[type, range] = {
    **dict.fromkeys((sp.Add, sp.Mul, sp.Min, sp.Max), range(2, MOST_NODES)),
    sp.Pow: range(2, 3),
    **dict.fromkeys((*_FUNCTIONS, sp.sinh, sp.cosh, sp.tanh), range(1, 2)),
}
_OPERATIONS = {operation.__name__: operation for operation in ARITIES}


def to_tree(expr: sp.Expr) -> Any:
    """The expression in plain JSON values."""
    if expr.is_Symbol:
        return expr.name
    if expr.is_Integer:
        return int(expr)
    if expr.is_Rational:
        return ["Rational", int(expr.p), int(expr.q)]
    if expr.is_Float and math.isfinite(expr):
        return float(expr)
    if expr in _NUMBERS.values():
        return [str(expr)]
    if expr.func not in ARITIES:
        raise PhysfeatError(f"A formula cannot hold {expr}; use {', '.join(_OPERATIONS)}.")
    return [expr.func.__name__, *map(to_tree, expr.args)]


def from_tree(tree: Any) -> sp.Expr:
    """The expression that `to_tree` described."""
    nodes = count(1)

    def build(node: Any, depth: int, power: float) -> sp.Expr:
        if next(nodes) > MOST_NODES or depth > DEEPEST:
            raise PhysfeatError(f"It is over {MOST_NODES:,} parts long or {DEEPEST} levels deep.")
        match node:
            case str():
                return sp.Symbol(node)
            case float() if math.isfinite(node):
                return sp.Float(node)
            case int() if _is_whole(node):
                return sp.Integer(node)
            case ["Rational", p, q] if _is_whole(p) and _is_whole(q) and q:
                return sp.Rational(p, q)
            case [str(name)] if name in _NUMBERS:
                return _NUMBERS[name]
            case ["Pow", base, exponent]:
                raised = build(exponent, depth + 1, power)
                power *= max(1.0, abs(float(raised))) if raised.is_Rational else 1.0
                if power > LARGEST_EXPONENT:
                    raise PhysfeatError(f"Its exponents come to over {LARGEST_EXPONENT:,}.")
                return _applied(sp.Pow, [build(base, depth + 1, power), raised])
            case [str(name), *parts] if name in _OPERATIONS:
                if len(parts) in ARITIES[_OPERATIONS[name]]:
                    return _applied(_OPERATIONS[name], [build(p, depth + 1, power) for p in parts])
        raise PhysfeatError(f"A formula cannot hold {str(node)[:40]!r}.")

    return build(tree, 1, 1.0)


def _applied(operation: type, arguments: list[sp.Expr]) -> sp.Expr:
    """Refuses a number beyond a double at its first level, before anything can be built on it."""
    try:
        expr = operation(*arguments, evaluate=False)
        if not expr.is_number or math.isfinite(expr):
            return expr
    except (TypeError, ValueError, ArithmeticError):
        pass
    raise PhysfeatError(f"A value of {operation.__name__} in it is not a finite real number.")


def _is_whole(value: Any) -> bool:
    return type(value) is int and abs(value) <= LARGEST_INTEGER
