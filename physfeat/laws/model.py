"""A candidate law as a tree, its cost and its values.

    term   = coefficient * monomial * powers * factors
    power  = (|group| / its typical value) ** exponent
    factor = function(term + term + ...) ** exponent

A model is one term, whose monomial has the target's dimension; all others are dimensionless.
A `Fraction` in the tree is exact, and a `float` is fitted.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from physfeat.groups.span import Ray
from physfeat.laws.evaluate import Array
from physfeat.laws.space import Monomial, Points, Space, rational_cost

Number = Fraction | float
ONE, MINUS_ONE = Fraction(1), Fraction(-1)
UNIT_COST = rational_cost(ONE)

# Costs in nats, beside those of numbers and monomials: of one more term in a sum,
TERM = 1.5
# of an exponent or factor beyond a plain sum of monomials,
EXTENSION = 1.5
# of a coefficient that is exactly one,
EXACT_COEFFICIENT = 1.5
# of a power of a function, or a function of one,
COMPOSITION = 3.0
# and of a fitted frequency, which can be tuned to any wiggle.
FREQUENCY = 5.0


@dataclass(frozen=True, eq=False)
class Function:
    """A function in the grammar."""

    name: str
    value: Callable[[Any], Any]
    slope: Callable[[Any, Any], Any]  # from the argument and the value
    write: Callable[[Any], sp.Expr]
    cost: float
    periodic: bool = False
    given: bool = False  # a user's term, whose argument is the whole table

    def argument(self, points: Points) -> Any:
        """What it is applied to, before any term is added."""
        return points.table if self.given else points.zeros


SUM = Function("sum", lambda x: x, lambda x, y: 1.0, lambda x: x, 0.0)
LOG = Function("log", np.log, lambda x, y: 1 / x, sp.log, 1.0)
EXP = Function("exp", np.exp, lambda x, y: y, sp.exp, 1.5)
TANH = Function("tanh", np.tanh, lambda x, y: 1 - y * y, sp.tanh, 2.5)
SIN = Function("sin", np.sin, lambda x, y: np.cos(x), sp.sin, 2.5, periodic=True)
COS = Function("cos", np.cos, lambda x, y: -np.sin(x), sp.cos, 2.5, periodic=True)
ASIN = Function("asin", np.arcsin, lambda x, y: (1 - x * x) ** -0.5, sp.asin, 3.0)


class Power(NamedTuple):
    """A group's magnitude to a power. Centring it keeps the power apart from the coefficient."""

    group: Monomial
    exponent: Number


class Factor(NamedTuple):
    """A function of a sum, to a power."""

    function: Function
    terms: tuple["Term", ...]
    exponent: Number = ONE


class Term(NamedTuple):
    """A product."""

    coefficient: Number
    monomial: Monomial
    factors: tuple[Factor, ...] = ()
    powers: tuple[Power, ...] = ()

    def times(self, *factors: Factor) -> "Term":
        """This term with more factors."""
        return Term(self.coefficient, self.monomial, self.factors + factors, self.powers)


def is_fitted(number: Any) -> bool:
    """Whether a number of the tree is fitted rather than exact."""
    return type(number) is not Fraction


def numbers(term: Term) -> Iterator[tuple[Number, Term | Power | Factor]]:
    """Every number with the node that holds it, in the order that the whole module keeps."""
    yield term.coefficient, term
    for power in term.powers:
        yield power.exponent, power
    for factor in term.factors:
        for inner in factor.terms:
            yield from numbers(inner)
        yield factor.exponent, factor


def fitted(term: Term) -> Array:
    """The fitted numbers."""
    return np.array([number for number, _ in numbers(term) if is_fitted(number)], dtype=float)


def with_fitted(model: Term, values: Sequence[Number]) -> Term:
    """The same tree with other values, fitted or exact, in place of its fitted numbers."""
    return _refilled(model, iter(values))


def _refilled(term: Term, supply: Iterator[Number]) -> Term:
    coefficient, monomial, factors, powers = term
    coefficient = next(supply) if is_fitted(coefficient) else coefficient
    if powers:
        powers = tuple([Power(g, next(supply) if is_fitted(e) else e) for g, e in powers])
    if factors:
        factors = tuple(
            Factor(
                f, tuple([_refilled(t, supply) for t in terms]), next(supply) if is_fitted(e) else e
            )
            for f, terms, e in factors
        )
    return Term(coefficient, monomial, factors, powers)


def shape(term: Term) -> Hashable:
    """What stays the same when the fitted numbers change, or the order of sums and products."""
    coefficient, monomial, factors, powers = term
    return (
        _fixed(coefficient),
        monomial,
        powers and frozenset([(group, _fixed(exponent)) for group, exponent in powers]),
        factors
        and frozenset([(f.name, frozenset(map(shape, t)), _fixed(e)) for f, t, e in factors]),
    )


def _fixed(number: Number) -> tuple[int, int] | None:
    return None if is_fitted(number) else number.as_integer_ratio()


def count_terms(term: Term) -> int:
    """One, and one more for each plus or minus sign."""
    sums = [factor.terms for factor in term.factors if factor.terms]
    return 1 + sum(sum(map(count_terms, terms)) - 1 for terms in sums)


def monomials(term: Term) -> Iterator[Monomial]:
    """Every monomial, the term's own first."""
    for _, node in numbers(term):
        if not isinstance(node, Factor):
            yield node.monomial if isinstance(node, Term) else node.group


def is_vouched(model: Term, space: Space) -> bool:
    """Whether a model is the discovered scale times a function of the discovered groups."""
    reduced = model._replace(monomial=space.times(model.monomial, space.scale, -1))
    return all(map(space.is_vouched, monomials(reduced)))


def count_waves(model: Term, space: Space) -> int:
    """The number of periodic factors, other than those of a lone input, which may be an angle."""

    def is_angle(term: Term) -> bool:
        lone = term.monomial == space.one or space.is_lone(term.monomial)
        return lone and not (term.factors or term.powers)

    factors = (node for _, node in numbers(model) if isinstance(node, Factor))
    return sum(f.function.periodic and not all(map(is_angle, f.terms)) for f in factors)


def description_length(model: Term, space: Space, per_number: float) -> float:
    """The cost of a model in nats. Each group is defined once, however often it is used."""
    definitions: dict[Ray, float] = {}
    length = _length(model, space, per_number, definitions)
    return space.scale_cost(model.monomial) + length + sum(definitions.values())


def _length(term: Term, space: Space, per_number: float, definitions: dict[Ray, float]) -> float:
    """The cost of a term, but for its monomial and the `definitions` that it adds to."""

    def number(value: Number) -> float:
        return per_number if is_fitted(value) else rational_cost(value) - UNIT_COST

    def group(monomial: Monomial) -> float:
        direction, definitions[direction], use = space.group_cost(monomial)
        return use

    total, sums = number(term.coefficient), 0
    for monomial, exponent in term.powers:
        total += EXTENSION + group(monomial) + number(exponent)
    for function, terms, exponent in term.factors:
        total += function.cost + TERM * max(len(terms) - 1, 0)
        # One exact coefficient is the way a sum or a logarithm is written. Others are luck.
        exact = -(function in (SUM, LOG))
        for inner in terms:
            total += group(inner.monomial) + _length(inner, space, per_number, definitions)
            exact += not is_fitted(inner.coefficient)
        total += EXACT_COEFFICIENT * max(exact, 0)
        if raised := exponent != 1:
            total += EXTENSION + number(exponent) * (1 if is_fitted(exponent) else 1.5)
        if function is SUM:
            sums += not raised
            continue
        total += COMPOSITION * (raised + any(inner.factors for inner in terms))
        # Otherwise log(1 + c*x) would tie with the plainer a + b*log(x).
        total += EXTENSION * (function is LOG and len(terms) > 1)
        total += FREQUENCY * (function.periodic and is_fitted(terms[0].coefficient))
    return total + EXTENSION * max(sums - 1, 0)


def values(term: Term, points: Points) -> Array:
    """A term on each row. It is NaN on all if it has a pole between them."""
    coefficient, monomial, factors, powers = term
    value = points.monomial(monomial)
    if powers:
        value = value * np.exp(sum(float(e) * points.centred_log(g) for g, e in powers))
    for function, terms, exponent in factors:
        argument = function.argument(points)
        for inner in terms:
            argument = argument + values(inner, points)
        value = value * applied(function, argument, float(exponent))[1]
    # While words are tabulated, a coefficient may be a column of trial values.
    result: Array = value * (coefficient if is_fitted(coefficient) else float(coefficient))
    return result


def applied(function: Function, argument: Any, exponent: float) -> tuple[Array, Array]:
    """A function's values, and their power."""
    base = function.value(argument)
    if exponent < 0 and base.ndim == 1 and base.min() < 0 < base.max():
        base = base * np.nan
    return base, base if exponent == 1 else base**exponent


def places(model: Term, space: Space) -> Iterator[tuple[Term, Callable[..., Term]]]:
    """Each term, with a function that gives the model with some other terms in its place."""

    def on_top(*terms: Term) -> Term:
        return Term(ONE, model.monomial, (Factor(SUM, terms),))

    return _below(model._replace(monomial=space.one), on_top)


def _below(term: Term, put: Callable[..., Term]) -> Iterator[tuple[Term, Callable[..., Term]]]:
    yield term, put
    for i, factor in enumerate(term.factors):
        for j, inner in enumerate(factor.terms):

            def put_inner(*terms: Term, i: int = i, j: int = j, old: Factor = factor) -> Term:
                new = old._replace(terms=(*old.terms[:j], *terms, *old.terms[j + 1 :]))
                return put(term._replace(factors=(*term.factors[:i], new, *term.factors[i + 1 :])))

            yield from _below(inner, put_inner)
