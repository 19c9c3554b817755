"""A candidate law as a tree, and its values and slopes.

    term   = coefficient * monomial * powers * factors
    power  = (|group| / its typical value) ** exponent
    factor = function(term + term + ...) ** exponent

A model is one term, whose monomial has the target's dimension; all others are dimensionless.
A `Fraction` in the tree is exact, and a `float` is fitted.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from physfeat.laws.evaluate import Array
from physfeat.laws.space import Monomial, Points, Space, rational_cost

Number = Fraction | float
ONE = Fraction(1)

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
        return self._replace(factors=(*self.factors, *factors))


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
    supply = iter(values)

    def new(number: Number) -> Number:
        return next(supply) if is_fitted(number) else number

    def walk(term: Term) -> Term:
        coefficient = new(term.coefficient)
        powers = tuple(Power(group, new(exponent)) for group, exponent in term.powers)
        factors = tuple(Factor(f, tuple(map(walk, inner)), new(e)) for f, inner, e in term.factors)
        return Term(coefficient, term.monomial, factors, powers)

    return walk(model)


def shape(term: Term) -> Hashable:
    """What stays the same when the fitted numbers change, or the order of sums and products."""

    def fixed(number: Number) -> float | None:
        return None if is_fitted(number) else float(number)

    powers = frozenset((group, fixed(exponent)) for group, exponent in term.powers)
    factors = frozenset(
        (f.name, frozenset(map(shape, inner)), fixed(e)) for f, inner, e in term.factors
    )
    return fixed(term.coefficient), term.monomial, powers, factors


def count_terms(term: Term) -> int:
    """One, and one more for each plus or minus sign."""
    sums = [factor.terms for factor in term.factors if factor.terms]
    return 1 + sum(sum(map(count_terms, terms)) - 1 for terms in sums)


def monomials(term: Term) -> Iterator[Monomial]:
    """Every monomial, the term's own first."""
    for _, node in numbers(term):
        if not isinstance(node, Factor):
            yield node.monomial if isinstance(node, Term) else node.group


def count_waves(model: Term, space: Space) -> int:
    """The number of periodic factors, other than those of a lone input, which may be an angle."""

    def is_angle(term: Term) -> bool:
        lone = term.monomial == space.one or space.is_lone(term.monomial)
        return lone and not (term.factors or term.powers)

    factors = (node for _, node in numbers(model) if isinstance(node, Factor))
    return sum(f.function.periodic and not all(map(is_angle, f.terms)) for f in factors)


def description_length(model: Term, space: Space, per_number: float) -> float:
    """The cost of a model in nats. Each group is defined once, however often it is used."""
    definitions = {}

    def number(value: Number) -> float:
        return (
            per_number if is_fitted(value) else rational_cost(Fraction(value)) - rational_cost(ONE)
        )

    def group(monomial: Monomial) -> float:
        direction, definitions[direction], use = space.group_cost(monomial)
        return use

    def product(term: Term) -> float:
        powers = sum(EXTENSION + group(g) + number(exponent) for g, exponent in term.powers)
        sums = sum(factor.function is SUM and factor.exponent == 1 for factor in term.factors)
        factors = sum(map(call, term.factors)) + EXTENSION * max(sums - 1, 0)
        return number(term.coefficient) + powers + factors

    def call(factor: Factor) -> float:
        function, terms, exponent = factor
        total = function.cost + TERM * max(len(terms) - 1, 0)
        total += sum(group(term.monomial) + product(term) for term in terms)
        # One exact coefficient is the way a sum or a logarithm is written. Others are luck.
        exact = sum(not is_fitted(term.coefficient) for term in terms)
        total += EXACT_COEFFICIENT * max(exact - (function in (SUM, LOG)), 0)
        if exponent != 1:
            total += EXTENSION + number(exponent) * (1 if is_fitted(exponent) else 1.5)
        if function is not SUM:
            total += COMPOSITION * ((exponent != 1) + any(term.factors for term in terms))
        # Otherwise log(1 + c*x) would tie with the plainer a + b*log(x).
        total += EXTENSION * (function is LOG and len(terms) > 1)
        return total + FREQUENCY * (function.periodic and is_fitted(terms[0].coefficient))

    return space.scale_cost(model.monomial) + product(model) + sum(definitions.values())


def values(term: Term, points: Points) -> Array:
    """A term on each row. It is NaN on all if it has a pole between them."""
    return _term(term, points, False)[0]


def slopes(term: Term, points: Points) -> tuple[Array, Array]:
    """A term on each row, and its derivative by each fitted number, a row for each number."""
    value, derivatives = _term(term, points, True)
    return value, np.array(derivatives).reshape(len(derivatives), len(points))


def _term(term: Term, points: Points, derive: bool) -> tuple[Array, list[Array]]:
    plain = points.monomial(term.monomial)
    if term.powers:
        plain = plain * np.exp(sum(float(e) * points.centred_log(g) for g, e in term.powers))
    parts = [_factor(factor, points, derive) for factor in term.factors]
    # While words are tabulated, a coefficient may be a column of trial values.
    coefficient: Any = term.coefficient if is_fitted(term.coefficient) else float(term.coefficient)
    unit = prod((part for part, _ in parts), start=plain)
    value = unit * coefficient
    if not derive:
        return value, []
    derivatives = [unit] if is_fitted(term.coefficient) else []
    derivatives += [value * points.centred_log(g) for g, e in term.powers if is_fitted(e)]
    for part, inner in parts:
        if inner:
            rest = prod(
                (other for other, _ in parts if other is not part), start=plain * coefficient
            )
            derivatives += [rest * each for each in inner]
    return value, derivatives


def _factor(factor: Factor, points: Points, derive: bool) -> tuple[Array, list[Array]]:
    function, exponent = factor.function, float(factor.exponent)
    parts = [_term(term, points, derive) for term in factor.terms]
    argument = reduce(np.add, (part for part, _ in parts)) if parts else np.zeros(len(points))
    base = function.value(points.table if function.given else argument)
    if exponent < 0 and base.ndim == 1 and base.min() < 0 < base.max():
        base = base * np.nan
    value = base if exponent == 1 else base**exponent
    derivatives = [each for _, inner in parts for each in inner]
    if derivatives and (function is not SUM or exponent != 1):
        chain = function.slope(argument, base)
        chain = chain if exponent == 1 else chain * exponent * base ** (exponent - 1)
        derivatives = [
            np.where(each, chain * each, 0) if points.space.with_zeros else chain * each
            for each in derivatives
        ]
    if derive and is_fitted(factor.exponent):
        derivatives.append(value * np.log(base + (base == 0)))
    return value, derivatives


def places(model: Term, space: Space) -> Iterator[tuple[Term, Callable[..., Term]]]:
    """Each term, with a function that gives the model with some other terms in its place."""

    def on_top(*terms: Term) -> Term:
        return Term(ONE, model.monomial, (Factor(SUM, terms),))

    def below(term: Term, put: Callable[..., Term]) -> Iterator[tuple[Term, Callable[..., Term]]]:
        yield term, put
        for i, factor in enumerate(term.factors):
            for j, inner in enumerate(factor.terms):

                def put_inner(*terms: Term, i: int = i, j: int = j, old: Factor = factor) -> Term:
                    new = old._replace(terms=(*old.terms[:j], *terms, *old.terms[j + 1 :]))
                    return put(
                        term._replace(factors=(*term.factors[:i], new, *term.factors[i + 1 :]))
                    )

                yield from below(inner, put_inner)

    return below(model._replace(monomial=space.one), on_top)
