"""Rounding or dropping the numbers of a fit that do not pay for themselves."""

from collections.abc import Hashable, Iterator
from itertools import islice
from math import copysign, inf

from physfeat.laws.algebra import normalised
from physfeat.laws.model import (
    EXP,
    EXTENSION,
    ONE,
    SUM,
    UNIT_COST,
    Factor,
    Power,
    Term,
    fitted,
    is_fitted,
    numbers,
    places,
    shape,
    with_fitted,
)
from physfeat.laws.refine import Fit, Sample, covariance, refit
from physfeat.laws.space import exact, rational_cost

# Exponents are rounded to fractions with these denominators.
DENOMINATORS = (1, 2, 3, 4, 5)
# Coefficients are rounded only to these, and only when known to within this share.
ROUND = (1, 2, 1 / 2, 3, 1 / 3, 4, 1 / 4)
KNOWN = 0.02
# Simplifying stops after this many roundings have failed.
MOST_FAILURES = 2
# Fits of one shape whose scores are this many nats apart, or less, have found the same minimum.
SAME_FIT = 0.1


def simplified(fit: Fit, sample: Sample, visited: dict[Hashable, float] | None = None) -> Fit:
    """Make numbers exact, the surest first, for as long as the description gets shorter.

    `visited` gathers the score of each shape on the way, so that no way is gone twice.
    """
    failures, visited = 0, {} if visited is None else visited
    while fit.score < visited.get(key := shape(fit.model), inf) - SAME_FIT:
        visited[key] = fit.score
        edits = (_roundings, _without_ones, _reflections, _other_pivots)
        for model in (model for edit in edits for model in edit(fit, sample)):
            trial = refit(normalised(model, sample.points.space), sample, steps=8)
            if trial and trial.score < fit.score:
                fit = trial
                break
            if (failures := failures + 1) > MOST_FAILURES:
                return fit
    return fit


def _without_ones(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Models without a term whose coefficient is exact, where the others dwarf it."""
    tolerated = sample.misfit(fit.rss) + sample.per_number
    for term, put in places(fit.model, sample.points.space):
        if not is_fitted(term.coefficient) and sample.misfit(sample.rss(put())) < tolerated:
            yield put()


def _reflections(fit: Fit, sample: Sample) -> Iterator[Term]:
    """`1/(exp(x) - 1)` for `exp(-x)/(1 - exp(-x))`, in case the two exponentials are alike."""
    model = fit.model
    others = [factor for factor in model.factors if factor.function is not EXP]
    for factor in others if len(others) < len(model.factors) else ():
        inside = [f for term in factor.terms for f in term.factors if f.function is EXP]
        if inside and factor.function is SUM:
            divided = tuple(term.times(inside[0]._replace(exponent=-ONE)) for term in factor.terms)
            yield model._replace(
                factors=tuple(f._replace(terms=divided) if f is factor else f for f in others)
            )


def _other_pivots(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Roundings of `x**a * (1 + c*x**b)` as `x**(a + b) * (x**-b + c)`, in case a + b is exact."""
    model, space = fit.model, sample.points.space
    if not (model.powers and len(model.factors) == 1):
        return
    function, terms, exponent = model.factors[0]
    for pivot in terms if function is SUM and not is_fitted(exponent) else ():
        if pivot.powers:
            inverse = tuple(Power(group, -power) for group, power in pivot.powers)
            outer = tuple(Power(group, power * exponent) for group, power in pivot.powers)
            divided = tuple(term._replace(powers=term.powers + inverse) for term in terms)
            other = Term(
                model.coefficient,
                model.monomial,
                (Factor(SUM, divided, exponent),),
                model.powers + outer,
            )
            if same := refit(normalised(other, space), sample, steps=0):
                yield from islice(_roundings(same, sample), 1)


def _roundings(fit: Fit, sample: Sample) -> Iterator[Term]:
    """Models with one more exact number, and the others moved to make up for it."""
    position = fitted(fit.model)
    if not len(position):
        return
    variance = max(fit.rss + sample.unexplained, sample.rounding) / sample.evidence
    spread = covariance(fit.slopes @ fit.slopes.T, variance)
    holders = [node for number, node in numbers(fit.model) if is_fitted(number)]
    offers = []
    for i, (value, node) in enumerate(zip(position.tolist(), holders, strict=True)):
        doubt = float(spread[i, i])
        if not isinstance(node, Term):
            nearest = {round(value * d) / d for d in DENOMINATORS}
        elif node is fit.model:
            continue
        elif doubt < KNOWN**2 * value * value and not node.powers:
            nearest = {copysign(size, value) for size in ROUND}
        else:
            nearest = {0.0}
        lengths = sorted(
            [((value - n) * (value - n) / (2 * doubt + 1e-300) + _cost(n), n) for n in nearest]
        )
        if lengths[0][0] < sample.per_number:
            runner_up = min(lengths[1][0] if lengths[1:] else inf, sample.per_number)
            offers.append((lengths[0][0] - runner_up, doubt, i, exact(lengths[0][1])))
    for *_, i, number in sorted(offers):
        moved = position + spread[i] / spread[i, i] * (float(number) - position[i])
        starts = [
            with_fitted(fit.model, [*p[:i], number, *p[i + 1 :]])
            for p in (moved.tolist(), position.tolist())
        ]
        yield min(starts, key=sample.rss)


def _cost(number: float) -> float:
    """About what an exact number adds to a model's cost. Zero removes a part."""
    return rational_cost(exact(number)) - UNIT_COST if number else -EXTENSION
