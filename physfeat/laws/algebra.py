"""One way to write each model: products flattened, like terms merged, and sums as `1 + ...`."""

from collections.abc import Hashable
from fractions import Fraction
from math import copysign

import numpy as np

from physfeat.laws.model import EXP, LOG, ONE, SUM, Factor, Number, Power, Term, is_fitted
from physfeat.laws.space import Monomial, Space, exact


def normalised(model: Term, space: Space) -> Term:
    """The same function, written without redundant numbers."""
    return _product(model, space, top=True)


def _product(term: Term, space: Space, top: bool = False) -> Term:
    result = term._replace(factors=())
    for factor in term.factors:
        result = _times(result, _factor(factor, space, result.monomial, top), space)
    exponents: dict[Monomial, Number] = {}
    for group, exponent in result.powers:
        base = next((g for g in exponents if space.ray(g) == space.ray(group)), group)
        multiple = ONE if base == group else exact(space.coordinates([group], [base]).item())
        exponents[base] = exponents.get(base, 0) + multiple * exponent
    result = result._replace(powers=())
    for group, exponent in exponents.items():
        if is_fitted(exponent) and exponent and space.ray(result.monomial) == space.ray(group):
            # x**(1/3) * x**a is one fitted power.
            own = space.coordinates([result.monomial], [group]).item()
            result = _times(
                result, Term(np.exp(own * space.typical(group)), space.power(group, -own)), space
            )
            exponent += own
        if (is_fitted(exponent) and exponent) or (exponent % 1 and not _is_half(group, exponent)):
            part = Term(ONE, space.one, (), (Power(group, exponent),))
        else:
            uncentred = np.exp(-float(exponent) * space.typical(group)) if exponent else ONE
            part = Term(uncentred, space.power(group, float(exponent)))
        result = _times(result, part, space)
    return result


def _size(number: Number) -> Number:
    return -number if number < 0 else number


def _is_half(group: Monomial, exponent: Number) -> bool:
    return all(2 * exponent * entry % 1 == 0 for entry in group)


def _times(first: Term, second: Term, space: Space) -> Term:
    coefficient = first.coefficient * second.coefficient
    monomial = space.times(first.monomial, second.monomial)
    factors = list(first.factors)
    for new in second.factors:
        for i, old in enumerate(factors):
            if old.function is new.function is EXP:
                factors[i] = Factor(EXP, _sum(old.terms + new.terms, space))
                break
            if old[:2] == new[:2]:
                factors[i] = old._replace(exponent=old.exponent + new.exponent)
                break
        else:
            factors.append(new)
    kept = tuple(
        factor for factor in factors if factor.exponent and (factor.terms or factor.function.given)
    )
    return Term(coefficient, monomial, kept, first.powers + second.powers)


def _factor_raised(factor: Factor, power: Number) -> Factor:
    """An exponential takes a power into its argument."""
    power = power * factor.exponent
    if factor.function is not EXP:
        return factor._replace(exponent=power)
    return Factor(EXP, tuple(t._replace(coefficient=t.coefficient * power) for t in factor.terms))


def _raised(term: Term, power: Number, space: Space) -> Term:
    """`term**power`, of its magnitude unless the power is whole."""
    whole = not is_fitted(power) and power % 1 == 0
    base = term.coefficient if whole else _size(term.coefficient)
    if not is_fitted(base) and (whole or base == 1):
        coefficient: Number = base**power if whole and base else base
    else:
        coefficient = np.float64(base) ** float(power)
    factors = tuple(_factor_raised(factor, power) for factor in term.factors)
    powers = tuple(Power(group, exponent * power) for group, exponent in term.powers)
    if not is_fitted(power) and (whole or _is_half(term.monomial, power)):
        return Term(coefficient, space.power(term.monomial, float(power)), factors, powers)
    if term.monomial != space.one:
        powers += (Power(space.magnitude(term.monomial), power),)
        coefficient *= np.exp(float(power) * space.typical(term.monomial))
    return Term(coefficient, space.one, factors, powers)


def _sum(terms: tuple[Term, ...], space: Space) -> tuple[Term, ...]:
    flat: list[Term] = []
    for term in (_product(term, space) for term in terms):
        if len(term.factors) == 1 and not term.powers and _is_plain(term.factors[0]):
            outer = term._replace(factors=())
            flat += [_times(outer, inner, space) for inner in term.factors[0].terms]
        else:
            flat.append(term)
    merged: dict[Hashable, Term] = {}
    for term in flat:
        like = merged.get(key := term[1:])
        merged[key] = (
            like._replace(coefficient=like.coefficient + term.coefficient) if like else term
        )
    return tuple(term for term in merged.values() if term.coefficient)


def _is_plain(factor: Factor) -> bool:
    """Whether it is a sum to the first power, other than one like `1 - exp(x)`."""
    tied = not any(is_fitted(term.coefficient) for term in factor.terms)
    keeps = tied and any(term.factors for term in factor.terms)
    return (
        factor.function is SUM
        and not is_fitted(factor.exponent)
        and factor.exponent == 1
        and not keeps
    )


def _factor(factor: Factor, space: Space, outer: Monomial, top: bool) -> Term:
    """A factor as a term, with what can be taken out of it in front."""
    factor = _factor_raised(factor, ONE)
    function, exponent = factor.function, factor.exponent
    if function.given:
        return Term(ONE, space.one, (factor,))
    terms = _sum(factor.terms, space)
    constant = sum(float(t.coefficient) for t in terms if t[1:] == (space.one, (), ()))
    varying = tuple(t for t in terms if t[1:] != (space.one, (), ()))
    if not varying or not exponent:
        level = function.value(np.float64(constant)) ** float(exponent)
        return Term(ONE if level == 1 else level, space.one)
    if function is EXP:
        return Term(np.exp(constant) if constant else ONE, space.one, (Factor(EXP, varying),))
    if function is LOG and len(terms) == 1 and not terms[0].factors:
        function, terms = SUM, _logarithm(terms[0], space)
    if function is not SUM:
        return Term(ONE, space.one, (Factor(function, terms, exponent),))
    if len(terms) == 1:
        return _raised(terms[0], exponent, space)
    common = _common(terms, exponent, space, outer, top)
    divisor = _raised(common, -ONE, space)
    inner = [_times(term, divisor, space) for term in terms]
    for i, term in enumerate(terms):
        if abs(term.coefficient) == abs(common.coefficient):
            inner[i] = inner[i]._replace(
                coefficient=Fraction(int(copysign(1, inner[i].coefficient)))
            )
            break
    return _raised(common, exponent, space).times(Factor(SUM, tuple(inner), exponent))


def _logarithm(term: Term, space: Space) -> tuple[Term, ...]:
    """`log(c * x**p)` as `log(c) + p*log(x)`, whose constants are linear."""
    level = np.log(float(term.coefficient)) - sum(e * space.typical(g) for g, e in term.powers)
    terms = [Term(level, space.one)] if level else []
    for group, exponent in (Power(term.monomial, ONE), *term.powers):
        if any(space.ray(group)):
            base = space.base(group)
            base = space.power(base, -1) if space.is_inverted(base) else base
            multiple = exact(space.coordinates([group], [base]).item())
            terms.append(Term(exponent * multiple, space.one, (Factor(LOG, (Term(ONE, base),)),)))
    return tuple(terms) or (Term(0.0, space.one),)


def _common(
    terms: tuple[Term, ...], power: Number, space: Space, outer: Monomial, top: bool
) -> Term:
    """The part of one term that leaves the shortest sum when it is taken out."""
    whole = not is_fitted(power) and power % 1 == 0

    def movable(monomial: Monomial) -> bool:
        finite = all(space.is_finite(space.times(t.monomial, monomial, -1)) for t in terms)
        simple = whole or (monomial == space.magnitude(monomial) and _is_half(monomial, power))
        return finite and simple and not is_fitted(power)

    def length(option: tuple[Term, Monomial]) -> tuple[bool, float]:
        term, monomial = option
        front = space.times(outer, monomial, float(power)) if monomial != space.one else outer
        ratios = [space.times(t.monomial, monomial, -1) for t in terms]
        costs = [space.group_cost(ratio) for ratio in (*ratios, *([] if top else [front]))]
        total = sum({d: definition for d, definition, _ in costs}.values()) + sum(
            c[2] for c in costs
        )
        total += space.scale_cost(front) if top else 0
        # Between equals, 1 + x reads better than 1 + 1/x.
        total += 0.01 * sum(space.is_inverted(ratio) for ratio in ratios)
        return bool(term.factors or term.powers or term.monomial != monomial), total

    options = [(term, term.monomial if movable(term.monomial) else space.one) for term in terms]
    pivot, monomial = min(options, key=length)
    shared = [f for f in pivot.factors if whole and all(f in term.factors for term in terms)]
    # Dividing two exact coefficients by a fitted one would untie them.
    tied = is_fitted(pivot.coefficient) and sum(not is_fitted(t.coefficient) for t in terms) > 1
    coefficient = ONE if tied else pivot.coefficient
    return Term(coefficient if whole else _size(coefficient), monomial, tuple(shared))
