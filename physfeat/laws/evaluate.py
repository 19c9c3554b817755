"""The numerical meaning of a formula. Exported code follows the same two rules.

1. Arithmetic is IEEE double precision. A power whose exponent is not a whole number is NaN for a
   negative base, cube roots included; a law that means the magnitude says so with `Abs`.
2. Where the result is NaN, the formula is evaluated once more with every input that is exactly
   zero replaced by `NEAR_ZERO`. That gives the limit of `y*log(y)` or `sin(x)/x`. The second
   result stands if it is finite.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial, reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError

Array = NDArray[np.float64]

# Far below any physical value in SI, yet its seventh power and the reciprocal are still doubles.
NEAR_ZERO = 1e-40
# The relative step of central differences, near the cube root of the rounding error.
STEP = 1e-6

# Everything that a formula may hold besides numbers and symbols.
OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(np.add, terms),
    sp.Mul: np.multiply,
    sp.Pow: lambda base, exponent: base**exponent,
    sp.Min: lambda *values: reduce(np.minimum, values),
    sp.Max: lambda *values: reduce(np.maximum, values),
    sp.Abs: np.abs,
    sp.exp: np.exp,
    sp.log: np.log,
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.asin: np.arcsin,
    sp.acos: np.arccos,
    sp.atan: np.arctan,
    sp.sinh: np.sinh,
    sp.cosh: np.cosh,
    sp.tanh: np.tanh,
}


@np.errstate(all="ignore")
def evaluate(expr: sp.Expr, values: Mapping[str, Any]) -> Array:
    """A formula by rule 1, with an array or a number for the name of each symbol."""
    return np.asarray(computed(expr, values), dtype=float)


def computed(expr: sp.Expr, values: Mapping[str, Any]) -> Any:
    """As `evaluate`, from anything that computes as numpy's arrays do."""
    return _apply(expr, values, partial(computed, values=values))


@np.errstate(all="ignore")
def with_slopes(
    expr: sp.Expr, values: Mapping[str, Array], constants: Mapping[str, float]
) -> Array:
    """A formula by rule 1, then its derivative by each constant, a row for each."""
    given = {**values, **constants}

    @cache
    def central(node: sp.Expr) -> Any:
        return _apply(node, given, central)

    def moved(name: str, step: float, node: sp.Expr) -> Any:
        """Only the parts that hold the constant are computed again."""
        if name not in _names(node):
            return central(node)
        return _apply(node, {name: constants[name] + step}, partial(moved, name, step))

    result = np.empty((1 + len(constants), len(next(iter(values.values()), [0]))))
    result[0] = central(expr)
    for row, (name, value) in zip(result[1:], constants.items(), strict=True):
        step = STEP * (abs(value) or 1)
        np.subtract(moved(name, step, expr), moved(name, -step, expr), out=row)
        row /= 2 * step
    central.cache_clear()  # it refers to itself, and would hold its arrays until a collection
    return result


@lru_cache(maxsize=1024)
def _names(node: sp.Expr) -> frozenset[str]:
    return frozenset(symbol.name for symbol in node.free_symbols)


def _apply(node: sp.Expr, values: Mapping[str, Any], part: Callable[[sp.Expr], Any]) -> Any:
    """The value of one node, from those of its parts."""
    if node.is_Symbol:
        value = values[node.name]
        return value if isinstance(value, NDArrayOperatorsMixin) else np.asarray(value, float)
    if node.is_Number or node.is_NumberSymbol:
        return np.asarray(float(node))
    if node.is_Mul:
        result = part(node.args[0])
        for factor in node.args[1:]:
            if factor.is_Pow and factor.exp == -1:
                result = result / part(factor.base)
            else:
                result = OPERATIONS[sp.Mul](result, part(factor))
        return result
    if node.func not in OPERATIONS:
        functions = ", ".join(f.__name__ for f in OPERATIONS)
        raise PhysfeatError(f"A law cannot hold {node}. Write it with: {functions}.")
    return OPERATIONS[node.func](*map(part, node.args))


@np.errstate(all="ignore")
def with_limits(
    result: Array, function: Callable[[Mapping[str, Array]], Array], table: Mapping[str, Array]
) -> Array:
    """A function's result on a table, mended in place by rule 2. Rows run along its last axis."""
    if np.isnan(result.sum()):
        rows = np.flatnonzero(np.isnan(np.atleast_2d(result)).any(axis=0))
        limit = function({n: np.where(v[rows] == 0, NEAR_ZERO, v[rows]) for n, v in table.items()})
        before = result[..., rows]
        result[..., rows] = np.where(np.isnan(before) & np.isfinite(limit), limit, before)
    return result
