"""What users know before a fit: terms of their own, and limits."""

from collections.abc import Mapping, Sequence
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.groups.group import Group
from physfeat.laws.evaluate import Array, evaluate
from physfeat.laws.model import Function
from physfeat.laws.rows import Rows
from physfeat.laws.space import Points

Limits = Mapping[tuple[Group | str, float], Any]

# A limit at zero or infinity is imposed this far beyond the rows. Further, 1 - exp(-x) cancels.
BEYOND = (1e6, 1e8)
# The rows from which a limit is approached.
APPROACHES = 4


def in_groups(given: Any, points: Points, argument: str) -> sp.Expr:
    """A user's expression, in groups or in their columns, as one in the groups' symbols."""
    groups = points.space.found.groups
    names = [str(group.name) for group in groups]
    try:
        expr = sp.sympify(given, strict=True)
    except sp.SympifyError:
        expr = None
    if not isinstance(expr, sp.Expr):
        raise PhysfeatError(
            f"{argument} takes sympy expressions, not {given!r}. Build one from the groups, "
            "as in sympy.tanh(found.groups[0] / 10)."
        )
    expr = expr.xreplace({s: sp.Symbol(s.name) for s in expr.atoms(sp.Symbol)})
    # A sum such as T_w - T_inf becomes one factor when its first column is eliminated.
    for name, terms in {n: s for group in groups for n, s in group.sums.items()}.items():
        (first, count), *others = terms.items()
        rest = sp.Symbol(name) - sum(k * sp.Symbol(column) for column, k in others)
        expr = expr.xreplace({sp.Symbol(first): rest / count})
    factors = sorted({s.name for s in expr.free_symbols} - set(names))
    failure = PhysfeatError(
        f"{given} in {argument} is not a function of the groups: {_listed(groups)}. "
        "Write it in them, or add a group with keep= in discover."
    )
    if not set(factors) <= {name for group in groups for name in group.exponents}:
        raise failure
    if not factors:
        return expr
    space, positive = points.space, [sp.Dummy(positive=True) for _ in groups]
    exponents = sp.Matrix(
        [[sp.Rational(g.exponents.get(n, 0)) for n in space.names] for g in groups]
    )
    powers = dict(zip(space.names, exponents.pinv().tolist(), strict=True))
    result = expr.xreplace({sp.Symbol(n): sp.Mul(*map(pow, positive, powers[n])) for n in factors})
    result = result.xreplace(dict(zip(positive, map(sp.Symbol, names), strict=True)))
    if not np.allclose(
        evaluate(result, points.table), evaluate(expr, points.table), rtol=1e-8, equal_nan=True
    ):
        raise failure
    return result


def own_terms(terms: Sequence[Any], points: Points) -> list[Function]:
    """Each of the user's terms as a function of the table."""

    def function(given: Any) -> Function:
        expr = in_groups(given, points, "terms")

        def value(table: Mapping[str, Array]) -> Array:
            return evaluate(expr, table) + np.zeros(len(next(iter(table.values()))))

        if undefined := int(np.sum(~np.isfinite(value(points.table)))):
            raise PhysfeatError(
                f"The term {expr} is not finite on {undefined} rows. Change it, or remove them."
            )
        return Function(str(expr), value, lambda x, y: 0.0, lambda _: expr, 0.0, given=True)

    return [function(term) for term in (terms if isinstance(terms, list | tuple) else [terms])]


def limit_rows(limits: Limits, rows: Rows) -> Rows | None:
    """Made-up rows that a law obeys if it has these limits, weighted by the size of the target."""
    if not isinstance(limits, Mapping):
        raise PhysfeatError(
            f"limits must be a dict, as in {{('y+', 0): 0}}, not a {type(limits).__name__}."
        )
    groups = rows.points.space.found.groups
    places: dict[Any, int] = {key: i for i, g in enumerate(groups) for key in (g, g.name)}
    parts = []
    for key, given in limits.items():
        group, end = key if isinstance(key, tuple) and len(key) == 2 else (None, None)
        end = float(end) if isinstance(end, Real | sp.Number) else np.nan
        if group not in places or not end >= 0:
            raise PhysfeatError(
                "Each key of limits is a group and the value, zero or more, that it tends to, as "
                f"in {{('y+', 0): 0}}, not {key!r}. The groups are: {_listed(groups)}."
            )
        expected = in_groups(given, rows.points, "limits")
        sizes = np.abs(rows.points.table[str(groups[places[group]].name)])
        for beyond in BEYOND:
            ends = {0: sizes[sizes > 0].min() / beyond, np.inf: sizes.max() * beyond}
            parts.append(_moved(rows, places[group], ends.get(end, end), expected))
    return reduce(Rows.joined, parts) if parts else None


def _moved(rows: Rows, place: int, goal: float, expected: sp.Expr) -> Rows:
    """A few rows with one group moved to `goal`, and the target that is expected there."""
    space, groups = rows.points.space, rows.points.space.found.groups
    name = str(groups[place].name)
    movable = np.flatnonzero(rows.points.table[name])
    start = rows.points.take(
        movable[np.linspace(0, len(movable) - 1, APPROACHES).astype(int)]
    ).table
    # These powers of one number, on the factors, change this group alone.
    powers = np.linalg.pinv(np.array(space.groups)[:, : space.size])[:, place]
    ratio = goal / np.abs(start[name])
    table = {n: start[n] * ratio**power for n, power in zip(space.names, powers, strict=True)}
    factors = Points(space, table)
    table |= {str(group.name): factors.monomial(space.of(group)) for group in groups}
    scale, reduced = factors.monomial(space.scale), evaluate(expected, table)
    typical = np.median(np.abs(rows.target / rows.points.monomial(space.scale)))
    weights = np.square(1 / scale / np.where(reduced == 0, typical, reduced))
    if not np.isfinite(scale * reduced * weights).all():
        raise PhysfeatError(f"The limit {expected} is not finite near {name} = {goal:g}.")
    return Rows(Points(space, table), scale * reduced, weights, None)


def _listed(groups: Sequence[Group]) -> str:
    return ", ".join(map(repr, groups)) or "none"
