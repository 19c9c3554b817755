"""A model as a function of its fitted numbers, and its derivatives by them.

What does not depend on those numbers is evaluated once. Derivatives are passed from the root of
the tree to its leaves, and only on demand: most of a fit's trial steps never need them.
"""

from collections.abc import Callable

import numpy as np

from physfeat.laws.evaluate import Array
from physfeat.laws.model import SUM, Factor, Number, Term, applied, is_fitted, values
from physfeat.laws.space import Points

# Fills in the table's rows for the numbers of one part, given the model's slope by that part.
Pull = Callable[[Array, Array], None]
Part = Callable[[Array], tuple[Array, Pull]]


class Curve:
    """A model on some rows. A position holds its fitted numbers, in the order of `numbers`."""

    def __init__(self, model: Term, points: Points) -> None:
        self._points = points
        self.start: list[float] = []
        self.exponents: list[int] = []  # their places in a position
        self._root = self._product(model)

    def at(self, position: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The values, and a function from weights to the weighted slopes, a row for each number."""
        value, pull = self._root(position)

        def slopes(weights: Array) -> Array:
            table = np.empty((len(position), len(value)))
            pull(weights, table)
            if self._points.space.with_zeros:  # a term that is zero stays so, even under a root
                table[np.isnan(table)] = 0
            return table

        return value, slopes

    def _place(self, number: Number, exponent: bool = False) -> int | None:
        if not is_fitted(number):
            return None
        if exponent:
            self.exponents.append(len(self.start))
        self.start.append(float(number))
        return len(self.start) - 1

    def _product(self, term: Term) -> Part:
        points, at = self._points, self._place(term.coefficient)
        free = [power for power in term.powers if self._place(power.exponent, True) is not None]
        places = slice(len(self.start) - len(free), len(self.start))
        logs = np.array([points.centred_log(group) for group, _ in free])
        factors, still = [], []
        for factor in term.factors:
            if _varies(factor):
                factors.append(self._factor(factor))
            else:
                still.append(factor)
        fixed = values(
            Term(
                term.coefficient if at is None else 1.0,
                term.monomial,
                tuple(still),
                tuple(power for power in term.powers if not is_fitted(power.exponent)),
            ),
            points,
        )

        def product(position: Array) -> tuple[Array, Pull]:
            unit = plain = fixed * np.exp(position[places].dot(logs)) if free else fixed
            parts = []
            for factor in factors:
                parts.append(part := factor(position))
                unit = unit * part[0]

            def pull(slope: Array, table: Array) -> None:
                if at is not None:
                    np.multiply(slope, unit, out=table[at])
                    slope = slope * coefficient
                if free:
                    np.multiply(logs, slope * unit, out=table[places])
                for _, inner in parts:
                    rest = slope * plain
                    for other, others in parts:
                        if others is not inner:
                            rest *= other
                    inner(rest, table)

            coefficient = 1.0 if at is None else position[at]
            return unit if coefficient == 1 else unit * coefficient, pull

        return product

    def _factor(self, factor: Factor) -> Part:
        points, function = self._points, factor.function
        # Terms in which at most the coefficient is fitted add up to one matrix product.
        terms, linear, rows = [], [], []
        fixed = function.argument(points)
        for term in factor.terms:
            if _is_curved(term):
                terms.append(self._product(term))
            elif (place := self._place(term.coefficient)) is None:
                fixed = fixed + values(term, points)
            else:
                linear.append(place)
                rows.append(values(Term(1.0, *term[1:]), points))
        places, columns = np.array(linear), np.array(rows)
        at, exact = self._place(factor.exponent, True), float(factor.exponent)

        def call(position: Array) -> tuple[Array, Pull]:
            argument = fixed + position[places].dot(columns) if linear else fixed
            pulls = []
            for term in terms:
                part, inner = term(position)
                argument = argument + part
                pulls.append(inner)
            exponent = exact if at is None else float(position[at])
            base, value = applied(function, argument, exponent)

            def pull(slope: Array, table: Array) -> None:
                if at is not None:
                    np.multiply(slope * value, np.log(base + (base == 0)), out=table[at])
                if exponent != 1:
                    slope = slope * exponent * base ** (exponent - 1)
                if function is not SUM:
                    slope = slope * function.slope(argument, base)
                if linear:
                    table[places] = columns * slope
                for inner in pulls:
                    inner(slope, table)

            return value, pull

        return call


def _is_curved(term: Term) -> bool:
    """Whether it has a fitted number other than its coefficient."""
    return any(map(_varies, term.factors)) or any(is_fitted(e) for _, e in term.powers)


def _varies(factor: Factor) -> bool:
    """Whether it has a fitted number."""
    if is_fitted(factor.exponent):
        return True
    return any(is_fitted(term.coefficient) or _is_curved(term) for term in factor.terms)
