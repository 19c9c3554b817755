"""A model as people write it: a scale times a formula in a few named groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, product

import numpy as np
import pint
import sympy as sp

from physfeat.groups.naming import distinctly_named
from physfeat.groups.scaling import Scaling
from physfeat.groups.span import Span
from physfeat.groups.textbook import name_groups, split_power_law, textbook
from physfeat.laws.model import ONE, SUM, Factor, Number, Power, Term, is_fitted, monomials, numbers
from physfeat.laws.space import Monomial, Space, exact, rational_cost

# Sets of groups that are compared for each scale.
MOST_BASES = 150
# The discovered scale is kept unless another makes the law this many nats shorter; a group, half.
LOYALTY = 4.0


def write(
    model: Term, space: Space, units: Mapping[str, pint.Unit], *, rewrite: bool = True
) -> tuple[Scaling, sp.Expr, dict[str, float]]:
    """A model's scaling, its formula for target/scale, and the value of each constant in it."""
    units = {**space.units, **units}
    scaling = _scaling(model, space, units) if rewrite else _as_found(space, units)
    scaling = _named_apart(scaling, space.found, units)
    groups = {group.symbol: space.of(group) for group in scaling.groups}
    taken = {*units, *(group.name for group in scaling.groups), scaling.name}
    stem = next(
        s for s in ("c" * n for n in range(1, 99)) if not any(f"{s}{i}" in taken for i in range(99))
    )
    constants: dict[str, float] = {}

    def number(value: Number) -> sp.Expr:
        if not is_fitted(value):
            return sp.Rational(value)
        constants[name := f"{stem}{len(constants)}"] = float(value)
        return sp.Symbol(name)

    def in_groups(monomial: Monomial, power: sp.Expr = sp.S.One) -> sp.Expr:
        exponents = space.coordinates(monomial, *groups.values())
        signs = _signs(monomial, list(groups.values()), space) or ()
        parts = zip(groups.items(), exponents, signs, strict=True)
        return sp.Mul(
            *(
                _power(s, power * sp.Rational(exact(e)), any(g[space.size :]), c)
                for (s, g), e, c in parts
            )
        )

    def written(term: Term) -> sp.Expr:
        parts = [number(term.coefficient), in_groups(term.monomial)]
        for group, exponent in _separated(term.powers, list(groups.values()), space):
            # A fitted exponent is that of the group as it is named.
            unit = exact(next(filter(None, space.coordinates(group, *groups.values()))))
            parts.append(in_groups(space.power(group, float(1 / unit)), number(exponent * unit)))
        for function, terms, exponent in term.factors:
            parts.append(function.write(sp.Add(*map(written, terms))) ** number(exponent))
        return sp.Mul(*parts)

    reduced = model._replace(monomial=space.times(model.monomial, space.of(scaling.scale), -1))
    form = sp.Add(*map(written, _spread(_uncentred(reduced, space), space)))
    used = tuple(group for group in scaling.groups if form.has(group.symbol))
    return replace(scaling, groups=used), form, constants


def _separated(
    powers: Sequence[Power], groups: Sequence[Monomial], space: Space
) -> Sequence[Power]:
    """`x**a * z**b` for `x**c * (x*z)**b`: a fitted exponent to each group, if that adds none."""
    free = [power for power in powers if is_fitted(power.exponent)]
    table = np.array([space.coordinates(group, *groups) for group, _ in free])
    if len(free) < 2 or len(used := np.flatnonzero(table.any(axis=0))) != len(free):
        return powers
    exponents = ([float(exponent) for _, exponent in free] @ table).tolist()
    separate = [Power(space.magnitude(groups[i]), exponents[i]) for i in used.tolist()]
    return [*separate, *(power for power in powers if not is_fitted(power.exponent))]


def _power(group: sp.Symbol, exponent: sp.Expr, signed: bool, sign_counts: bool) -> sp.Expr:
    if not signed or (exponent.is_Integer and exponent % 2 == int(sign_counts)):
        return group**exponent
    return group * sp.Abs(group) ** (exponent - 1) if sign_counts else sp.Abs(group) ** exponent


def _uncentred(term: Term, space: Space) -> Term:
    """The term in powers of the groups themselves, with an exact coefficient still in each sum."""
    coefficient, factors = term.coefficient, []
    for group, exponent in term.powers:
        coefficient *= np.exp(-float(exponent) * space.typical(group))
    for function, terms, exponent in term.factors:
        inner = [_uncentred(each, space) for each in terms]
        lost = [
            i
            for i, t in enumerate(terms)
            if is_fitted(inner[i].coefficient) and not is_fitted(t.coefficient)
        ]
        if function is SUM and lost and all(is_fitted(t.coefficient) for t in inner):
            size = abs(float(inner[lost[0]].coefficient))
            inner = [t._replace(coefficient=t.coefficient / size) for t in inner]
            inner[lost[0]] = inner[lost[0]]._replace(
                coefficient=Fraction(round(inner[lost[0]].coefficient))
            )
            coefficient *= size ** float(exponent)
        factors.append(Factor(function, tuple(inner), exponent))
    return term._replace(coefficient=coefficient, factors=tuple(factors))


def is_linear(model: Term) -> bool:
    """Whether a model is a monomial times one plain sum."""
    only = model.factors[0] if len(model.factors) == 1 else None
    return bool(
        only
        and only.function is SUM
        and only.exponent == ONE
        and not is_fitted(only.exponent)
        and not model.powers
    )


def _spread(model: Term, space: Space) -> list[Term]:
    """`a*x + b*z` for `a*x*(1 + b*z/x)`; where that would add a constant, `a*(x + z)`."""
    if not is_linear(model):
        return [model]
    terms = model.factors[0].terms
    tied = sum(not is_fitted(term.coefficient) for term in terms) != 1
    inside = (-ONE if model.coefficient < 0 else ONE) if tied else model.coefficient
    spread = [
        t._replace(
            coefficient=inside * t.coefficient, monomial=space.times(model.monomial, t.monomial)
        )
        for t in terms
    ]
    return (
        [Term(inside * model.coefficient, space.one, (Factor(SUM, tuple(spread)),))]
        if tied
        else spread
    )


def _signs(monomial: Monomial, groups: Sequence[Monomial], space: Space) -> tuple[bool, ...] | None:
    """The groups whose signs multiply to the monomial's, if any do: by choice, the odd powers."""
    signs = np.reshape(groups, (len(groups), len(space.one)))[:, space.size :]
    odd = [power % 2 == 1 for power in space.coordinates(monomial, *groups)]
    choices = [(o, not o) if row.any() else (False,) for o, row in zip(odd, signs, strict=True)]
    wanted = monomial[space.size :]
    return next((c for c in product(*choices) if (np.dot(c, signs) % 2 == wanted).all()), None)


def _shortest_groups(
    monomials: list[Monomial], kept: list[Monomial], space: Space
) -> tuple[float, list[Monomial]]:
    """The groups, `kept` among them, in which some monomials are shortest to write."""
    span = Span().plus(map(space.ray, [*monomials, *kept]))
    own = [space.with_signs(space.base(m)) for m in monomials if any(space.ray(m))]
    pool = {
        space.ray(g): g
        for g in reversed([*space.groups, *own, *space.basis])
        if space.ray(g) in span
    }
    extra = len(span) - len(Span().plus(map(space.ray, kept)))

    def definition(group: Monomial) -> float:
        return space.group_cost(group)[1] + LOYALTY / 2 * (group not in space.groups)

    options = []
    for others in islice(combinations(reversed(pool.values()), extra), MOST_BASES):
        if len(Span().plus(map(space.ray, groups := [*kept, *others]))) == len(span):
            powers = (p for monomial in monomials for p in space.coordinates(monomial, *groups))
            length = sum(rational_cost(exact(power)) for power in powers if power)
            options.append((length + sum(map(definition, groups)), groups))
    return min(options, default=(np.inf, kept))


def _named_apart(scaling: Scaling, found: Scaling, units: Mapping[str, pint.Unit]) -> Scaling:
    """The scaling, with a new name on each part whose own means something else in `found`."""
    meanings = {part.name: part for part in (found.reduced, *found.groups) if part.name}
    parts = [
        part if meanings.get(part.name or "", part) == part else part.named(None)
        for part in (scaling.reduced, *scaling.groups)
    ]
    wishes = [next((name for name, old in meanings.items() if old == p), None) for p in parts]
    parts = [part.named(part.name or wish) for part, wish in zip(parts, wishes, strict=True)]
    taken = {*units, *meanings, found.cases or ""}
    reduced, *groups = distinctly_named(parts, [None] * len(parts), taken, first_is_target=True)
    return replace(scaling, groups=tuple(groups), name=reduced.name)


def _as_found(space: Space, units: Mapping[str, pint.Unit]) -> Scaling:
    named = textbook(space.found, units, pinned_scale=True, kept=len(space.groups))
    return replace(named, name=space.found.name or named.name)


def _scaling(model: Term, space: Space, units: Mapping[str, pint.Unit]) -> Scaling:
    """The discovered scale and groups, or others where they make the law clearly shorter."""
    found = space.found
    given = [
        node.function.write(0)
        for _, node in numbers(model)
        if isinstance(node, Factor) and node.function.given
    ]
    kept = [space.of(g) for g in found.groups if any(term.has(g.symbol) for term in given)]

    def needed(scale: Monomial) -> list[Monomial]:
        reduced = model._replace(monomial=space.times(model.monomial, scale, -1))
        return [monomial for term in _spread(reduced, space) for monomial in monomials(term)]

    options = []
    for scale in dict.fromkeys([space.scale, model.monomial]):
        length, groups = _shortest_groups(needed(scale), kept, space)
        options.append(
            (length + space.scale_cost(scale) - LOYALTY * (scale == space.scale), scale, groups)
        )
    _, scale, groups = min(options)
    known = dict(zip(space.groups, found.groups, strict=True))
    old = [group for monomial, group in known.items() if monomial in groups]
    new = [space.group(monomial) for monomial in groups if monomial not in known]
    same = scale == space.scale
    scaling = Scaling(
        found.target,
        found.scale if same else space.group(scale),
        (*old, *new),
        None,
        found.inputs,
        found.cases,
    )
    signed = [space.names[i] for i in space.signed]
    if not groups and not model.factors:
        scaling = split_power_law(scaling, units, signed=signed)[0]
    if not any(space.of(g)[space.size :].count(1) or g.absolute for g in (scaling.scale, *new)):
        pinned = bool(model.factors or old or scale in space.scales[:1] or not new)
        scaling = textbook(
            scaling,
            units,
            pinned_scale=pinned,
            kept=len(scaling.groups) - len(new),
            fixed_basis=True,
        )
    else:
        scaling = textbook(scaling, units, pinned_scale=True, kept=len(scaling.groups))
    if scaling.scale == found.scale and found.name:
        scaling = replace(scaling, name=found.name)
    return _with_sign_groups(scaling, needed(space.of(scaling.scale)), space, units)


def _with_sign_groups(
    scaling: Scaling, monomials: list[Monomial], space: Space, units: Mapping[str, pint.Unit]
) -> Scaling:
    """The scaling with one more group, `x/|x|` if need be, for each sign that it does not show."""
    for monomial in monomials:
        groups = [space.of(group) for group in scaling.groups]
        if _signs(monomial, groups, space) is not None:
            continue
        span = Span().plus(map(space.ray, groups))
        options = (
            g
            for g in space.circuits
            if space.ray(g) not in span and _signs(monomial, [*groups, g], space)
        )
        extra = next(options, space.times(monomial, space.magnitude(monomial), -1))
        every = name_groups((*scaling.groups, space.group(extra)), units)
        scaling = replace(scaling, groups=every)
    return scaling
