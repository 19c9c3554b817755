"""Proposals near a fitted model: one part more, one part less, or freer exponents."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from physfeat.laws.evaluate import Array
from physfeat.laws.grammar import Vocabulary, Words
from physfeat.laws.model import (
    EXP,
    ONE,
    SUM,
    Factor,
    Power,
    Term,
    places,
    values,
)
from physfeat.laws.refine import STEEPEST, Fit, Sample
from physfeat.laws.slopes import Curve
from physfeat.laws.space import Monomial, Space

# The most promising so many additions of each kind are fitted.
ADDITIONS = 4
# Each list of words offers its best so many families.
FAMILIES = 5
# So many of the cheapest monomials may rule a regime of their own.
REGIMES = 16
# The relative size of the term that probes how the model responds at one place.
PROBE = 1e-7

Offer = tuple[float, Callable[[], list[Term]]]


def neighbours(
    fit: Fit, sample: Sample, words: Vocabulary, *, every_factor: bool = False
) -> Iterator[Term]:
    """Models one step from this one."""
    space, model = words.space, fit.model
    for basis in _bases(space):
        yield _loosened(model, space, basis)
    yield _with_inner_exponents(model, space)
    yield model._replace(
        factors=tuple(f._replace(exponent=float(f.exponent)) for f in model.factors)
    )
    for _, put in list(places(model, space))[1:]:
        yield put()
    if space.narrow:
        yield from _regimes(fit, sample, words)
    for offers, count in ((_terms, ADDITIONS), (_factors, None if every_factor else ADDITIONS)):
        for _, build in sorted(offers(fit, sample, words), key=lambda offer: offer[0])[:count]:
            yield from build()


def _bases(space: Space) -> list[list[Monomial]]:
    """The sets of groups along which exponents are fitted."""
    found = list(filter(space.varies, space.groups))
    same = set(map(space.ray, found)) == set(map(space.ray, space.basis))
    return [found, space.basis] if found and not same else [space.basis]


def _freed(term: Term, space: Space, basis: Sequence[Monomial], origin: Monomial) -> Term:
    """The same term with a fitted exponent on each group, and its monomial near `origin`."""
    monomial, coefficient = term.monomial, term.coefficient
    powers = [power._replace(exponent=float(power.exponent)) for power in term.powers]
    coordinates = space.coordinates(space.times(monomial, origin, -1), *basis)
    inside = space.rounded(np.add(origin, np.dot(coordinates, basis) if basis else 0))[: space.size]
    if inside != monomial[: space.size]:
        coordinates = (0.0,) * len(basis)
    for group, exponent in zip(map(space.magnitude, basis), coordinates, strict=True):
        if exponent > 0 or space.is_finite(space.power(group, -1)):
            monomial = space.times(monomial, group, -exponent)
            coefficient *= np.exp(exponent * space.typical(group))
            powers.append(Power(group, exponent))
    return Term(coefficient, monomial, term.factors, tuple(powers))


def _loosened(model: Term, space: Space, basis: Sequence[Monomial]) -> Term:
    """The same model with fitted exponents on its scale, its factors and their terms."""

    def inner(term: Term) -> Term:
        bare = term.monomial == space.one and not term.powers
        return term if bare else _freed(term, space, basis, space.one)

    def outer(factor: Factor) -> Factor:
        function, terms, exponent = factor
        terms = tuple(map(inner, terms)) if function in (SUM, EXP) else terms
        return Factor(function, terms, float(exponent) if exponent % 1 else exponent)

    factors = tuple(map(outer, model.factors))
    origin = space.scales[0] if basis is space.basis else space.scale
    return _freed(model._replace(factors=factors), space, basis, origin)


def _with_inner_exponents(model: Term, space: Space) -> Term:
    """The same model with a fitted exponent on each group and factor, at every depth."""

    def free(factor: Factor) -> Factor:
        terms = []
        for term in factor.terms:
            group = [space.base(term.monomial)] if space.varies(term.monomial) else []
            deep = term._replace(factors=tuple(map(free, term.factors)))
            terms.append(_freed(deep, space, group, space.one))
        return factor._replace(terms=tuple(terms))

    return model._replace(factors=tuple(map(free, model.factors)))


def _screen(
    words: Words, slopes: Array, residual: Array, basis: Array, sample: Sample, most: float = np.inf
) -> Iterator[tuple[float, int, Term, float]]:
    """The best words to add along some slopes, one of a family: score, slope, word and amount."""
    vectors = slopes[:, None] * np.vstack([residual, basis])
    products = (vectors.reshape(-1, len(residual)) @ words.values.T).reshape(*vectors.shape[:2], -1)
    lengths, pull, inside = slopes**2 @ words.squares.T, products[:, 0], products[:, 1:]
    novelty = lengths - np.einsum("skw,skw->sw", inside, inside)
    amounts = np.where(novelty > 1e-13 * lengths, pull / novelty, np.nan)
    amounts[np.abs(amounts) > most] = np.nan
    left = np.maximum(residual @ residual - amounts * pull, sample.rounding)
    scores = sample.evidence / 2 * np.log(left + sample.unexplained) + words.costs
    scores[~np.isfinite(scores)] = np.inf
    for _ in range(FAMILIES if scores.size else 0):
        slope, index = divmod(int(scores.argmin()), scores.shape[1])
        if (score := float(scores[slope, index])) == np.inf:
            return
        yield score, slope, words.term(index), float(amounts[slope, index])
        scores[slope, words.families == words.families[index]] = np.inf


def _unexplained(model: Term, sample: Sample) -> tuple[Array, Array, Array]:
    """A model's values, an orthonormal basis of what its numbers can change, and the rest."""
    curve = Curve(model, sample.points)
    value, slopes = curve.at(np.array(curve.start))
    derivatives = np.nan_to_num(slopes(sample.weights), posinf=0, neginf=0)
    derivatives /= np.linalg.norm(derivatives, axis=1, keepdims=True) + 1e-150
    _, sizes, axes = np.linalg.svd(derivatives, full_matrices=False)
    basis, residual = axes[sizes > 1e-9], (sample.target - value) * sample.weights
    return value, basis, residual - basis @ residual @ basis


def _terms(fit: Fit, sample: Sample, words: Vocabulary) -> Iterator[Offer]:
    """Each term times a word, to stand beside the term or in its place."""
    space = words.space
    value, basis, residual = _unexplained(fit.model, sample)

    def build(
        term: Term, put: Callable[..., Term], stem: Term, word: Term, amount: float
    ) -> list[Term]:
        new = stem.times(*word.factors)._replace(
            coefficient=amount * stem.coefficient,
            monomial=space.times(stem.monomial, word.monomial),
        )
        old, alone = values(term, sample.points), values(new, sample.points)
        ratio = float(np.median(old / alone))
        return [put(term, new), put(new._replace(coefficient=new.coefficient * ratio))]

    spots, slopes = [], []
    for place, (term, put) in enumerate(places(fit.model, space)):
        stems = [term, term._replace(factors=())]
        if place == 0:  # beside the whole model, a word may also multiply the discovered scale
            size = np.median(np.abs(value / sample.points.monomial(space.scale)))
            stems.append(Term(float(size), space.times(space.scale, fit.model.monomial, -1)))
        for stem in dict.fromkeys(stems):
            probe = put(term, stem._replace(coefficient=PROBE * stem.coefficient))
            spots.append((term, put, stem))
            slopes.append((values(probe, sample.points) - value) * sample.weights / PROBE)
    for each in (words.ratios, words.plain, words.tuned):
        for score, at, word, amount in _screen(each, np.array(slopes), residual, basis, sample):
            yield score, partial(build, *spots[at], word, amount)


def _regimes(fit: Fit, sample: Sample, words: Vocabulary) -> Iterator[Term]:
    """The model plus a monomial that a function switches on or off."""
    space, model = words.space, fit.model
    _, basis, residual = _unexplained(model, sample)
    slopes = words.ratios.values[:REGIMES] * sample.points.monomial(space.scale) * sample.weights
    term, put = next(places(model, space))
    for _, at, word, amount in _screen(words.tuned, slopes, residual, basis, sample):
        monomial = space.times(words.ratios.term(at).monomial, space.scale)
        yield put(term, Term(amount, space.times(monomial, model.monomial, -1), word.factors))


def _factors(fit: Fit, sample: Sample, words: Vocabulary) -> Iterator[Offer]:
    """The model times a power of a word or an exponential, with the scale's exponents refitted."""
    space = words.space
    for groups in _bases(space):
        origin = space.scales[0] if groups is space.basis else space.scale
        model = _freed(fit.model, space, groups, origin)
        value, basis, residual = _unexplained(model, sample)
        slope = (value * sample.weights)[None]

        def build(model: Term, factor: Factor) -> list[Term]:
            grown = _rebalanced(model, factor, sample)
            # A first factor's group may be any power of the one on the list.
            return [grown] if model.factors else [grown, _with_inner_exponents(grown, space)]

        for each in words.logarithms:
            for score, _, word, amount in _screen(
                each, slope, residual, basis, sample, STEEPEST / 2
            ):
                yield score, partial(build, model, word.factors[0]._replace(exponent=amount))
        for score, _, word, amount in _screen(words.ratios, slope, residual, basis, sample):
            yield score, partial(build, model, Factor(EXP, (word._replace(coefficient=amount),)))


def _rebalanced(model: Term, factor: Factor, sample: Sample) -> Term:
    """`model * factor`, with the coefficient and powers that take back most of the change."""
    points, one = sample.points, sample.points.space.one
    base = values(Term(ONE, one, (factor._replace(exponent=ONE),)), points)
    if factor.function is SUM and (base < 0).all():
        factor = factor._replace(
            terms=tuple(t._replace(coefficient=-t.coefficient) for t in factor.terms)
        )
    elif (base < 0).any():
        factor = factor._replace(exponent=ONE * (round(factor.exponent) or 1))
    change = np.log(np.abs(values(Term(ONE, one, (factor,)), points)))
    weights = sample.weights * values(model, points)
    weights[~np.isfinite(weights * change)] = 0
    design = np.array([np.ones(len(points)), *(points.centred_log(g) for g, _ in model.powers)])
    level, *steps = np.linalg.lstsq(
        (design * weights).T, np.nan_to_num(change) * weights, rcond=1e-9
    )[0]
    powers = tuple(Power(g, e - step) for (g, e), step in zip(model.powers, steps, strict=True))
    return Term(
        model.coefficient * np.exp(-level), model.monomial, (*model.factors, factor), powers
    )
