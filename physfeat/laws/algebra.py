"""One way to write each model: products flattened, like terms merged, and sums as `1 + ...`."""

from collections.abc import Hashable

import numpy as np

from physfeat.laws.model import (
    EXP,
    LOG,
    MINUS_ONE,
    ONE,
    SUM,
    Factor,
    Number,
    Power,
    Term,
    is_fitted,
)
from physfeat.laws.space import Monomial, Space, exact


def normalised(model: Term, space: Space) -> Term:
    """The same function, written without redundant numbers."""
    return _product(model, space, top=True)


def _product(term: Term, space: Space, top: bool = False) -> Term:
    result = Term(term.coefficient, term.monomial, (), term.powers)
    for factor in term.factors:
        result = _times(result, _factor(factor, space, result.monomial, top), space)
    return _with_merged_powers(result, space) if result.powers else result


def _with_merged_powers(result: Term, space: Space) -> Term:
    """A term with one power of each group, and the whole and half ones in its monomial."""
    exponents: dict[Monomial, Number] = {}
    for group, exponent in result.powers:
        base = next((g for g in exponents if space.ray(g) == space.ray(group)), group)
        if base != group:
            exponent *= exact(space.coordinates(group, base)[0])
        exponents[base] = exponents[base] + exponent if base in exponents else exponent
    result, powers = result._replace(powers=()), []
    for group, exponent in exponents.items():
        if is_fitted(exponent) and exponent and space.ray(result.monomial) == space.ray(group):
            # x**(1/3) * x**a is one fitted power.
            own = space.coordinates(result.monomial, group)[0]
            result = _times(
                result, Term(np.exp(own * space.typical(group)), space.power(group, -own)), space
            )
            exponent += own
        if (is_fitted(exponent) and exponent) or (exponent % 1 and not _is_half(group, exponent)):
            powers.append(Power(group, exponent))
        elif exponent:
            uncentred = np.exp(-float(exponent) * space.typical(group))
            result = _times(result, Term(uncentred, space.power(group, float(exponent))), space)
    return result._replace(powers=tuple(powers))


def _multiplied(first: Number, second: Number) -> Number:
    """`first * second`, without the slow arithmetic of fractions where it is not needed."""
    if first is ONE or second is ONE:
        return second if first is ONE else first
    return float(first) * float(second) if is_fitted(first) or is_fitted(second) else first * second


def _size(number: Number) -> Number:
    return -number if number < 0 else number


def _is_half(group: Monomial, exponent: Number) -> bool:
    double = 2 * float(exponent)
    return not any(double * entry % 1 for entry in group if entry)


def _times(first: Term, second: Term, space: Space) -> Term:
    coefficient = _multiplied(first.coefficient, second.coefficient)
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
    kept = [f for f in factors if f.exponent and (f.terms or f.function.given)]
    return Term(coefficient, monomial, tuple(kept), first.powers + second.powers)


def _factor_raised(factor: Factor, power: Number) -> Factor:
    """An exponential takes a power into its argument."""
    function, terms, exponent = factor
    power = _multiplied(power, exponent)
    if function is not EXP or power is ONE:
        return Factor(function, terms, power)
    return Factor(EXP, tuple(Term(_multiplied(t.coefficient, power), *t[1:]) for t in terms))


def _is_whole(number: Number) -> bool:
    return not is_fitted(number) and number.as_integer_ratio()[1] == 1


def _raised(term: Term, power: Number, space: Space) -> Term:
    """`term**power`, of its magnitude unless the power is whole."""
    if power is ONE:
        return term
    whole = _is_whole(power)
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
    for term in [_product(t, space) if t.factors or t.powers else t for t in terms]:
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
    bare = (space.one, (), ())
    constant = sum([float(t.coefficient) for t in terms if t[1:] == bare])
    varying = tuple([t for t in terms if t[1:] != bare])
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
    divisor = _raised(common, MINUS_ONE, space)
    inner = [_times(term, divisor, space) for term in terms]
    for i, term in enumerate(terms):
        if abs(float(term.coefficient)) == abs(float(common.coefficient)):
            inner[i] = Term(MINUS_ONE if float(inner[i].coefficient) < 0 else ONE, *inner[i][1:])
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
            multiple = exact(space.coordinates(group, base)[0])
            terms.append(Term(exponent * multiple, space.one, (Factor(LOG, (Term(ONE, base),)),)))
    return tuple(terms) or (Term(0.0, space.one),)


def _common(
    terms: tuple[Term, ...], power: Number, space: Space, outer: Monomial, top: bool
) -> Term:
    """The part of one term that leaves the shortest sum when it is taken out."""
    whole = _is_whole(power)
    pivot, monomial = _pivot(terms, power, space, outer, top)
    shared = [f for f in pivot.factors if whole and all(f in term.factors for term in terms)]
    # Dividing two exact coefficients by a fitted one would untie them.
    tied = is_fitted(pivot.coefficient) and sum(not is_fitted(t.coefficient) for t in terms) > 1
    coefficient = ONE if tied else pivot.coefficient
    return Term(coefficient if whole else _size(coefficient), monomial, tuple(shared))


def _pivot(
    terms: tuple[Term, ...], power: Number, space: Space, outer: Monomial, top: bool
) -> tuple[Term, Monomial]:
    """The term of a sum that becomes its 1, and the monomial that is taken out with it."""

    def movable(monomial: Monomial) -> bool:
        if is_fitted(power):
            return False
        if space.with_zeros and not all(map(space.is_finite, ratios(monomial))):
            return False
        unsigned = monomial == space.magnitude(monomial)
        return _is_whole(power) or (unsigned and _is_half(monomial, power))

    def ratios(monomial: Monomial) -> list[Monomial]:
        return [space.times(term.monomial, monomial, -1) for term in terms]

    def length(monomial: Monomial) -> float:
        front = outer if monomial == space.one else space.times(outer, monomial, float(power))
        inside = ratios(monomial)
        costs = list(map(space.group_cost, inside if top else [*inside, front]))
        definitions = {direction: definition for direction, definition, _ in costs}
        total = sum(definitions.values()) + sum([use for _, _, use in costs])
        total += space.scale_cost(front) if top else 0
        # Between equals, 1 + x reads better than 1 + 1/x.
        return total + 0.01 * sum(map(space.is_inverted, inside))

    options = [(term, term.monomial if movable(term.monomial) else space.one) for term in terms]
    options = [(t, m) for t, m in options if t[1:] == (m, (), ())] or options
    return min(options, key=lambda option: length(option[1])) if options[1:] else options[0]
