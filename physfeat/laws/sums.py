"""Proposals from scratch: power laws, and sparse sums under each link."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from physfeat.laws.beam import unit_columns
from physfeat.laws.evaluate import Array
from physfeat.laws.grammar import Link, Vocabulary, Words, cheapest, products, written
from physfeat.laws.model import (
    ASIN,
    EXP,
    LOG,
    ONE,
    SUM,
    TERM,
    Factor,
    Function,
    Power,
    Term,
    values,
)
from physfeat.laws.refine import Sample
from physfeat.laws.selector import DenseLibrary, select
from physfeat.laws.space import Monomial, Points, Space

# Sparse scales around which monomials are sought.
ANCHORS = 16
# Subsets kept at each size, and sizes tried past the best.
WIDTH = 6
PATIENCE = 2
# All pairs are tried in a library up to this size, and in a larger one those of so many terms.
ALL_PAIRS = 280
WIDE = 48
# A library this small is searched four times as widely.
SMALL = 100
# A long exact sum shows no gain until its last term, so the selector may count this many rows.
HOPEFUL = 150
# A link is tried if it can reach this share of the rows.
MOSTLY = 0.6
# The library of plain polynomials.
MOST_DEGREE = 8
DEGREE = 1.5  # the cost of each
MOST_MONOMIALS = 200


def power_law(sample: Sample, scale: Monomial, basis: Sequence[Monomial]) -> Term:
    """The scale times a fitted power of each group, by least absolute error in logarithms."""
    points, space = sample.points, sample.points.space
    basis = [group for group in basis if space.is_finite(space.power(group, -1))]
    reduced = sample.target / points.monomial(scale)
    rows = np.isfinite(reduced) & (reduced != 0)
    design = np.array([np.ones(len(points)), *map(points.centred_log, basis)]).T[rows]
    logs, trust = np.log(np.abs(reduced[rows])), np.abs(sample.target * sample.weights)[rows]
    weights = trust
    for _ in range(4):
        level, *exponents = solution = np.linalg.lstsq(
            design * weights[:, None], logs * weights, rcond=1e-9
        )[0]
        misses = np.abs(logs - design @ solution)
        weights = trust / np.sqrt(np.maximum(misses, np.median(misses)) + 1e-12)
    sign = np.sign(np.sign(reduced[rows]) @ trust**2) or 1.0
    powers = tuple(
        Power(space.magnitude(g), float(e)) for g, e in zip(basis, exponents, strict=True)
    )
    return Term(float(sign * np.exp(level)), scale, (), powers)


def signed_scale(sample: Sample) -> Monomial:
    """The cheapest scale whose sign follows the target's."""
    space = sample.points.space
    if not space.signed:
        return space.scales[0]
    scale, words = space.scales[0], Vocabulary(sample.points, (), 0)
    signs = np.sign(sample.points.monomials(words.exponents) * sample.points.monomial(scale))
    trust = np.square(sample.weights * sample.target)
    agreement = np.abs(signs @ (np.sign(sample.target) * trust))
    return space.times(
        scale, words.ratios.term(int(np.argmax(agreement > 0.98 * agreement.max()))).monomial
    )


def _nearest_monomial(law: Term, space: Space) -> Monomial:
    """A power law with its exponents rounded to whole numbers."""
    monomial = law.monomial
    for group, exponent in law.powers:
        monomial = space.times(monomial, group, round(exponent))
    return monomial if space.is_finite(monomial) else law.monomial


class Shelf(NamedTuple):
    """A library: the cheapest so many monomials, and so many of their products with a function."""

    monomials: int
    products: int = 0
    reused: bool = False  # whether the functions are those of the best models so far


def sparse_sums(
    sample: Sample,
    words: Vocabulary,
    link: Link,
    law: Term,
    shelf: Shelf,
    functions: Words,
    max_terms: int,
) -> Iterator[Term]:
    """The best sum of each length under a link, near the power law `law`."""
    space, points = words.space, sample.points
    exponents, costs = words.exponents[: shelf.monomials], words.costs[: shelf.monomials]
    front = Term(float(np.sign(float(law.coefficient))), law.monomial)
    if link.function is SUM:
        front = front._replace(monomial=_nearest_monomial(law, space))
        exponents, costs = _near(front.monomial, float(1 / link.exponent), words, shelf.monomials)
    elif link.function is not EXP:
        front = Term(1.0, space.one)
    target, weights = _linearised(sample, link, values(front, points))
    if np.mean(weights > 0) < MOSTLY or (link.function is ASIN and space.one not in space.scales):
        return

    above = _library(exponents, costs, functions, shelf.products, points)
    # target * (1 + below) = above is linear in the terms of both sums.
    below = slice(1, shelf.monomials // 2 if link.over_sum else 1)
    # An exponential stands beside a power law, which is linear in the groups' logarithms.
    groups = [power.group for power in law.powers] if link.function is EXP else []
    columns = np.vstack(
        [above.values, -target * words.ratios.values[below], *map(points.centred_log, groups)]
    )
    costs = np.concatenate([above.costs, words.costs[below], np.zeros(len(groups))])
    forced = [0, *range(len(above.costs), len(costs))] if link.function is EXP else []

    for subset in _subsets(sample, columns * weights, costs, target * weights, max_terms, forced):
        terms, divisor, powers = [], [Term(ONE, space.one)], []
        for index, coefficient in subset:
            if (past := index - len(above.costs)) < 0:
                terms.append(above.term(index)._replace(coefficient=coefficient))
            elif link.over_sum:
                divisor.append(words.ratios.term(past + 1)._replace(coefficient=coefficient))
            else:
                powers.append(Power(groups[past], coefficient))
        factors = (
            Factor(link.function, tuple(terms), link.exponent),
            Factor(SUM, tuple(divisor), -ONE),
        )
        if terms:
            yield front._replace(factors=factors, powers=tuple(powers))


def _library(
    exponents: Array, costs: Array, functions: Words, products: int, points: Points
) -> Words:
    """Some monomials, then their cheapest products with functions."""
    totals = np.add.outer(np.append(0, functions.costs), costs).ravel()
    order = len(costs) + np.argsort(totals[len(costs) :].round(9), kind="stable")[:products]
    kept = np.append(np.arange(len(costs)), order)
    function, monomial = np.divmod(kept, len(costs))

    def term(index: int) -> Term:
        factors = functions.term(function[index] - 1).factors if function[index] else ()
        return Term(ONE, points.space.rounded(exponents[monomial[index]]), factors)

    factors = np.vstack([np.ones(len(points)), functions.values])[function]
    return Words(term, points.monomials(exponents)[monomial] * factors, totals[kept], kept)


def polynomials(
    sample: Sample, given: Sequence[Function], max_terms: int, *, logarithms: bool = False
) -> Iterator[Term]:
    """The best polynomial of each length in the discovered groups, with the user's terms."""
    space = sample.points.space
    one, atoms = Term(ONE, space.one), [Term(ONE, group) for group in space.groups]
    atoms += [one.times(Factor(LOG, (atom,))) for atom in atoms if logarithms]
    degree = max(d for d in range(MOST_DEGREE + 1) if comb(len(atoms) + d, d) <= MOST_MONOMIALS)
    terms = [one.times(Factor(function, ())) for function in given]
    costs = [0.0] * len(terms)
    for parts in combinations_with_replacement([one, *atoms], degree):
        monomial = reduce(space.times, (part.monomial for part in parts), space.one)
        terms.append(Term(ONE, monomial, tuple(f for part in parts for f in part.factors)))
        costs.append(DEGREE * (degree - parts.count(one)))
    weights = sample.weights * sample.points.monomial(space.scale)
    columns = np.array([values(term, sample.points) * weights for term in terms])
    for subset in _subsets(
        sample, columns, np.array(costs), sample.target * sample.weights, max_terms
    ):
        chosen = tuple(
            terms[index]._replace(coefficient=coefficient) for index, coefficient in subset
        )
        yield Term(ONE, space.scale, (Factor(SUM, chosen),))


def _subsets(
    sample: Sample,
    columns: Array,
    costs: Array,
    target: Array,
    max_terms: int,
    forced: Sequence[int] = (),
) -> Iterator[Iterator[tuple[int, float]]]:
    """The selector's front, as each chosen column with its coefficient."""
    # One more row, which no term can fit, holds what the sample leaves unexplained.
    library = DenseLibrary(np.pad(columns, ((0, 0), (0, 1))).T, costs + TERM + sample.per_number)
    if forced and np.linalg.matrix_rank(unit_columns(columns[list(forced)].T)[0], 1e-8) < len(
        forced
    ):
        return
    subsets = select(
        library,
        np.append(target, np.sqrt(sample.unexplained + sample.rounding)),
        max_terms=max_terms + len(forced),
        forced=forced,
        width=WIDTH if len(costs) > SMALL else 4 * WIDTH,
        pairs=ALL_PAIRS if len(costs) <= ALL_PAIRS else WIDE,
        evidence=max(sample.evidence, min(len(target) / 2, HOPEFUL)),
        patience=PATIENCE,
    )
    for subset in subsets[1:]:
        yield zip(subset.indices, subset.coefficients.tolist(), strict=True)


def _near(scale: Monomial, power: float, words: Vocabulary, count: int) -> tuple[Array, Array]:
    """The monomials, relative to `scale**power`, that are near it or near a sparse scale."""
    space = words.space
    anchors = np.array(
        [space.power(space.times(s, scale, -1), power) for s in (scale, *space.scales[:ANCHORS])]
    )
    lengths = np.array([space.scale_cost(s) for s in space.scales[:ANCHORS]])
    lengths = np.append(0, (lengths - lengths.min()) / 2 + (lengths > lengths.min()))
    exponents, costs = products((anchors, lengths), (words.exponents, words.costs))
    spelled = written(exponents + power * np.array(scale), space)
    return cheapest(exponents, np.minimum(costs, 2 + spelled - spelled.min()), space, count)


def _linearised(sample: Sample, link: Link, scale: Array) -> tuple[Array, Array]:
    """The sum that would give each row's target, and weights that turn its error into theirs."""
    exponent = float(link.exponent)
    reduced = sample.target / scale
    sums = link.inverse(
        np.where((reduced > 0) | (exponent % 1 == 0), reduced ** (1 / exponent), np.nan)
    )
    base = link.function.value(sums)
    slope = np.abs(scale * exponent * base ** (exponent - 1) * link.function.slope(sums, base))
    if exponent % 1 and exponent > 0:
        # A root's slope is unbounded at zero, where noise would pass for precision.
        noise = np.sqrt(sample.unexplained / sample.evidence) / sample.weights
        slope = slope * np.abs(sample.target) / np.hypot(sample.target, noise)
    weights = sample.weights * slope
    usable = np.isfinite(weights * sums) & np.isclose(base**exponent, reduced, rtol=1e-6, atol=0)
    return np.where(usable, sums, 0), np.where(usable, weights, 0)
