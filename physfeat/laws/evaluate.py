"""The numerical meaning of a formula. Exported code follows the same two rules.

1. Arithmetic is IEEE double precision. A power whose exponent is not a whole number is NaN for a
   negative base, cube roots included; a law that means the magnitude says so with `Abs`.
2. Where the result is NaN, the formula is evaluated once more with every input that is exactly
   zero replaced by `NEAR_ZERO`. That gives the limit of `y*log(y)` or `sin(x)/x`. The second
   result stands if it is finite.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError

Array = NDArray[np.float64]

# Far below any physical value in SI, yet its seventh power and the reciprocal are still doubles.
NEAR_ZERO = 1e-40

# Everything that a formula may hold besides numbers and symbols.
OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(np.add, terms),
    sp.Mul: lambda *factors: reduce(np.multiply, factors),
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


def evaluate(expr: sp.Expr, values: Mapping[str, Any]) -> Array:
    """A formula by rule 1, with an array or a number for the name of each symbol."""

    def walk(node: sp.Expr) -> Any:
        if node.is_Symbol:
            return np.asarray(values[node.name], dtype=float)
        if node.is_Number or node.is_NumberSymbol:
            return np.asarray(float(node))
        if node.func not in OPERATIONS:
            functions = ", ".join(f.__name__ for f in OPERATIONS)
            raise PhysfeatError(f"A law cannot hold {node}. Write it with: {functions}.")
        return OPERATIONS[node.func](*map(walk, node.args))

    with np.errstate(all="ignore"):
        return np.asarray(walk(expr))


def with_limits(
    function: Callable[[Mapping[str, Array]], Array], table: Mapping[str, Array]
) -> Array:
    """A function of a table's rows, by rule 2."""
    with np.errstate(all="ignore"):
        result = np.array(function(table))
        if (undefined := np.isnan(result)).any():
            near = {
                n: np.where(v[undefined] == 0, NEAR_ZERO, v[undefined]) for n, v in table.items()
            }
            limit = function(near)
            result[undefined] = np.where(np.isfinite(limit), limit, np.nan)
    return result
