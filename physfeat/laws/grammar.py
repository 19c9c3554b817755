"""The small grammar of closure laws, and its words evaluated on some rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physfeat.laws.evaluate import Array
from physfeat.laws.model import (
    ASIN,
    COS,
    EXP,
    FREQUENCY,
    LOG,
    ONE,
    SIN,
    SUM,
    TANH,
    Factor,
    Function,
    Number,
    Term,
    numbers,
    shape,
    values,
)
from physfeat.laws.space import SIGN, UNVOUCHED, Monomial, Points, Space, rational_cost

# The cheapest so many are kept: groups to multiply, their products, and arguments of functions.
GENERATORS = 40
RATIOS = 400
ARGUMENTS = 14
# Products that may stand in `1 + c*x`.
BINOMIALS = 80
# In a library, the sine of a lone input comes this many nats earlier: it may be an angle.
ANGLE = 3.0
# The sine of a group larger than this is as good as noise.
MOST_RADIANS = 100
# Functions of the best models that get a library of their own.
REUSED = 5
POWERS = tuple(map(Fraction, ("1", "2", "3", "4", "5", "1/2", "3/2", "1/3", "2/3")))


class Link(NamedTuple):
    """`target = scale * function(sum) ** exponent`."""

    function: Function
    exponent: Fraction
    inverse: Callable[[Array], Array] = lambda x: x
    over_sum: bool = False  # whether the whole is divided by a second sum


LINKS = (
    Link(SUM, ONE),
    Link(SUM, -ONE),
    Link(SUM, ONE / 2),
    Link(SUM, -ONE / 2),
    Link(EXP, ONE, np.log),
    Link(SUM, ONE, over_sum=True),
    Link(ASIN, ONE, np.sin),
)


def _scales(x: Array) -> Array:
    """Constants that bring some part of `x` near one."""
    low, high = np.quantile(np.abs(x[x != 0]), [0.03, 0.97])
    return np.geomspace(0.3 / high, 2 / low, int(np.clip(2 * np.log(7 * high / low), 4, 12)))


def _rates(x: Array) -> Array:
    """Constants of either sign whose exponentials stay in proportion."""
    scales = _scales(x)
    return np.concatenate([-scales, scales[scales * np.abs(x).max() < 20]])


def _offsets(x: Array) -> Array:
    """Constants that put the zero of `1 + c*x` on either side of the rows, near and far."""
    edge = x[np.argmax(np.abs(x))]
    beyond = -np.array([0.3, 0.7, 0.9, 0.99]) / edge
    return np.concatenate([beyond, _scales(x) * np.sign(edge)])


def _frequencies(x: Array) -> Array:
    """Steps of half a radian on a typical row, up to four periods."""
    return np.arange(1.0, 49.0) * 0.5 / float(np.sqrt(np.mean(x * x)))


@dataclass(frozen=True)
class Form:
    """A function of `c*x` for a group `x`, with the values of `c` to try: fitted, and exact."""

    build: Callable[[Term, Term], Factor]  # from the terms `c*x` and `1`
    cost: float
    grid: Callable[[Array], Array] = lambda x: x[:0]
    exact: Sequence[float] = ()


FORMS = (
    Form(lambda x, one: Factor(LOG, (x,)), LOG.cost, exact=(1,)),
    Form(lambda x, one: Factor(LOG, (one, x)), LOG.cost + 1, _offsets),
    Form(lambda x, one: Factor(EXP, (x,)), EXP.cost, _rates, (1, -1)),
    Form(
        lambda x, one: Factor(SUM, (one, one._replace(coefficient=-ONE).times(Factor(EXP, (x,))))),
        EXP.cost + 1,
        _rates,
    ),
    Form(lambda x, one: Factor(TANH, (x,)), TANH.cost, _scales),
)
WAVES = (
    Form(lambda x, one: Factor(SIN, (x,)), SIN.cost, _frequencies, (1, 2, 0.5)),
    Form(lambda x, one: Factor(COS, (x,)), COS.cost, _frequencies, (1, 2, 0.5)),
)
BINOMIAL = Form(lambda x, one: Factor(SUM, (one, x)), 1.0, _offsets, (1, -1))


@dataclass(frozen=True)
class Words:
    """Dimensionless terms, a row of `values` for each. Those of a family differ in one constant."""

    term: Callable[[int], Term]
    values: Array
    costs: Array
    families: NDArray[np.intp]

    @cached_property
    def squares(self) -> Array:
        """The squares of `values`."""
        return np.square(self.values)


class Vocabulary:
    """The words of the grammar on some rows. `given` are the user's own terms."""

    def __init__(self, points: Points, given: Sequence[Function], per_number: float) -> None:
        self.points, self.space, self._per_number = points, points.space, per_number
        self.given = [Term(ONE, self.space.one, (Factor(function, ()),)) for function in given]
        self._forms = FORMS if self.space.narrow else FORMS + WAVES
        self.exponents, self.costs = _ratios(self.space)

    @cached_property
    def ratios(self) -> Words:
        """Dimensionless monomials, cheapest first, starting with 1."""
        return Words(
            lambda i: Term(ONE, self.space.rounded(self.exponents[i])),
            self.points.monomials(self.exponents),
            self.costs,
            np.arange(len(self.costs)),
        )

    @cached_property
    def plain(self) -> Words:
        """Functions with no fitted constant, and the user's terms."""
        return self._exact(self._forms, ARGUMENTS, self.given)

    def reused(self, models: Iterable[Term]) -> Words:
        """The first few functions that stand in some models, as they stand there."""
        nodes = (node for model in models for _, node in numbers(model))
        calls = (
            n for n in nodes if isinstance(n, Factor) and n.function is not SUM and len(n.terms) < 2
        )
        terms = (Term(ONE, self.space.one, (call._replace(exponent=ONE),)) for call in calls)
        distinct = list({shape(term): term for term in terms}.values())[:REUSED]
        return self._listed(distinct, [1.0] * len(distinct))

    def _exact(self, forms: Sequence[Form], count: int, given: Sequence[Term] = ()) -> Words:
        terms, costs = list(given), [0.0] * len(given)
        for form, group, x, cost in self._arguments(forms, count):
            if form in WAVES and np.abs(x).max() > MOST_RADIANS:
                continue
            for constant in map(Fraction, form.exact):
                terms.append(self._word(form, group, constant))
                angle = form in WAVES and self.space.is_lone(group)
                costs.append(cost + rational_cost(constant) - ANGLE * angle)
        return self._listed(terms, costs)

    def _listed(self, terms: Sequence[Term], costs: Sequence[float]) -> Words:
        table = np.reshape([values(term, self.points) for term in terms], (-1, len(self.points)))
        kept = np.flatnonzero(np.isfinite(table).all(axis=1))
        return Words(lambda i: terms[kept[i]], table[kept], np.array(costs)[kept], kept)

    @cached_property
    def tuned(self) -> Words:
        """Functions with a fitted constant, on a grid of its values."""
        return self._tuned(self._forms, ARGUMENTS)

    @cached_property
    def logarithms(self) -> list[Words]:
        """The logarithms of all words that can be raised to a power."""
        lists = (
            self._exact([BINOMIAL], BINOMIALS),
            self._tuned([BINOMIAL], BINOMIALS),
            self.plain,
            self.tuned,
            self._tuned(FORMS, 2),  # the simplest group, either way up, is never crowded out
        )
        return [Words(w.term, np.log(np.abs(w.values)), w.costs, w.families) for w in lists]

    def _arguments(
        self, forms: Sequence[Form], count: int
    ) -> list[tuple[Form, Monomial, Array, float]]:
        ratios = self.ratios
        return [
            (form, ratios.term(i).monomial, ratios.values[i], ratios.costs[i] + form.cost)
            for i in range(1, min(count + 1, len(ratios.costs)))
            if np.ptp(np.abs(ratios.values[i])) > 0
            for form in forms
        ]

    def _word(self, form: Form, group: Monomial, constant: Any) -> Term:
        one = Term(ONE, self.space.one)
        return one.times(form.build(Term(constant, group), one))

    def _tuned(self, forms: Sequence[Form], count: int) -> Words:
        entries: list[tuple[Form, Monomial, Number]] = []
        tables, costs, families = [np.empty((0, len(self.points)))], [], []
        for form, group, x, cost in self._arguments(forms, count):
            grid = form.grid(x)
            entries += [(form, group, constant) for constant in grid.tolist()]
            tables.append(values(self._word(form, group, grid[:, None]), self.points))
            costs += [cost + self._per_number + FREQUENCY * (form in WAVES)] * len(grid)
            families += [len(tables)] * len(grid)
        return Words(
            lambda i: self._word(*entries[i]),
            np.vstack(tables),
            np.array(costs),
            np.array(families),
        )


def cheapest(exponents: Array, costs: Array, space: Space, count: int) -> tuple[Array, Array]:
    """The cheapest distinct monomials that are finite, with each at its lowest cost."""
    exponents[:, space.size :] %= 2
    finite = (exponents[:, space.with_zeros] > -1e-9).all(axis=1)
    order = np.flatnonzero(finite)[np.argsort(costs[finite].round(9), kind="stable")]
    keys = (exponents[order] @ np.sqrt(np.arange(len(space.one)) + np.pi)).round(8)
    kept = order[np.sort(np.unique(keys, return_index=True)[1])[:count]]
    return exponents[kept].round(12), costs[kept]


def products(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
    """Every product of two lists of monomials, and its cost."""
    exponents = first[0][:, None] + second[0]
    return exponents.reshape(-1, exponents.shape[-1]), np.add.outer(first[1], second[1]).ravel()


def written(exponents: Array, space: Space) -> Array:
    """About what monomials cost when spelled out, factor by factor."""
    sizes = np.abs(exponents[:, : space.size])
    whole = np.abs(sizes - sizes.round()) < 1e-9
    each = np.where(whole, 0.5 + 0.7 * np.log(np.maximum(sizes, 1)), 2.0 + 0.7 * np.log1p(sizes))
    total: Array = np.where(sizes > 1e-9, each, 0).sum(axis=1)
    return total


def _ratios(space: Space) -> tuple[Array, Array]:
    """Products of up to three powers of sparse groups."""
    singles = {space.one: 0.0}
    for group in space.circuits[:GENERATORS]:
        definition = space.group_cost(group)[1]
        for power in (sign * power for power in POWERS for sign in (1, -1)):
            monomial = space.power(group, float(power))
            cost = definition + rational_cost(power)
            singles.setdefault(monomial, cost)
            singles.setdefault(space.magnitude(monomial), cost + SIGN)
    for place in range(space.size, len(space.one)):
        singles.setdefault(tuple(np.eye(len(space.one))[place]), SIGN + UNVOUCHED)
    words = factors = cheapest(np.array(list(singles)), np.array([*singles.values()]), space, 100)
    for count in (100, 40):
        exponents, costs = products(
            (words[0][:150], words[1][:150]), (factors[0][:count], factors[1][:count])
        )
        signed = exponents[:, space.size :].any(axis=1) * SIGN
        spelled = written(exponents, space) + UNVOUCHED + 1 + signed
        words = cheapest(exponents, np.minimum(costs, spelled), space, RATIOS)
    return words
