"""From a search's models to the front: the best law of each length, and the pick among them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from physfeat.laws.algebra import normalised
from physfeat.laws.evaluate import Array
from physfeat.laws.law import Law
from physfeat.laws.measuring import Ruler, reduced
from physfeat.laws.model import Term, count_waves, fitted, is_fitted, is_vouched, shape
from physfeat.laws.pool import no_law
from physfeat.laws.refine import Fit, Sample, refit
from physfeat.laws.regular import is_regular
from physfeat.laws.rows import Rows
from physfeat.laws.search import Search
from physfeat.laws.writing import is_linear, write

# Where every law only approximates, the rows count as no more than this many: a term of the usual
# cost must then cut the error by a fifth, however many rows agree that it helps a little.
APPROXIMATE = 32
# Such a law also pays this many nats for leaving the discovered groups.
STRAY = 10.0
# Past this cost, about that of four terms, it pays double.
LONG = 38.0
# A sine or cosine of a group mimics any bump, so it must pay this many nats more to be picked.
FAR_FETCHED = 15.0
# A longer law is on the front if its error is below this share of the one before.
WORTH_SHOWING = 0.97
# Cases are held out in at most this many sets, and only if there are at least so many.
FOLDS = 8
FEWEST_CASES = 3
# A set with more than this share of the rows leaves too few to refit a law on.
LARGEST_FOLD = 0.8
# A law has a limit if it comes this near to it.
LIMIT_TOLERANCE = 0.01
# The final fit converges as if there were this many times the evidence.
POLISH = 1e4


def pick(search: Search, ruler: Ruler) -> Law:
    """The law of the best merit, with the others of the front."""
    merits = dict(_best_of_each_length(search, ruler))
    if not merits:
        raise no_law(search.space.found.target)
    best = merits[min(merits)]
    front: list[Law] = []
    for law in sorted(merits.values(), key=lambda law: len(law.constants)):
        if law is best or not front or law.error.fitted < WORTH_SHOWING * front[-1].error.fitted:
            front.append(law)
    return replace(best, front=tuple(front), pick=[law is best for law in front].index(True))


def _finalists(search: Search) -> Iterator[Fit]:
    """The allowed candidates, fitted to all rows, without the arrays that would fill memory."""
    distinct = {}
    for candidate in reversed(search.candidates()):
        with suppress(ArithmeticError):  # as in `Pool.add`
            model = normalised(candidate, search.space)
            distinct[shape(model)] = model
    for model in distinct.values():
        fit = refit(model, search.whole.sample, steps=4)
        if fit and search.allowed(fit) and _has_limits(fit, search.wishes.limits):
            yield replace(fit, values=np.empty(0), slopes=np.empty(0))


def _best_of_each_length(search: Search, ruler: Ruler) -> Iterator[tuple[tuple[float, int], Law]]:
    """For each number of constants, the best law that keeps every promise, under its merit."""
    sample, space, wishes = search.whole.sample, search.space, search.wishes
    done: dict[int, float] = {}
    for fit in sorted(_finalists(search), key=lambda fit: _merit(fit, sample)):
        model = _untied(fit, sample, always=wishes.polynomial)
        length = len(fitted(model))
        no_better = any(n < length and rss < fit.rss for n, rss in done.items())
        if length in done or no_better:
            continue
        if not (final := refit(model, replace(sample, evidence=POLISH * sample.evidence))):
            continue
        scaling, form, constants = write(
            final.model, space, ruler.units, rewrite=not wishes.polynomial
        )
        regular = is_regular(form, constants, *reduced(sample.points, scaling), wishes.sign)
        if regular or (final.rss <= sample.rounding and not wishes.sign):
            unseen = _held_out(final, sample, search.rows)
            law = ruler.law(scaling, form, constants, unseen)
            if _is_measured(law):
                done[length] = final.rss
                yield (_merit(fit, sample, unseen), length), law


def _is_measured(law: Law) -> bool:
    """Whether a law's errors and variances have neither overflowed nor underflowed."""
    spread = np.array(law.scatter.covariance)
    numbers = [law.error.fitted, law.error.held_out or 0, *spread.ravel(), *law.scatter.quantiles]
    return bool(np.isfinite(numbers).all() and spread.diagonal().all())


def _merit(fit: Fit, sample: Sample, unseen: Array | None = None) -> float:
    """The description length by which laws are picked, on held-out predictions if there are any."""
    rss = fit.rss
    if unseen is not None:
        real = slice(len(unseen))
        rss = max(rss, float(np.sum(((sample.target[real] - unseen) * sample.weights[real]) ** 2)))
    space = sample.points.space
    cost = fit.cost + FAR_FETCHED * count_waves(fit.model, space)
    if not sample.smooth:
        return sample.misfit(rss) + cost
    cost += STRAY * (not is_vouched(fit.model, space))
    cost += max(fit.cost - LONG, 0)
    misfit = (sample if rss <= sample.rounding else sample.lenient).misfit(rss)
    return misfit * min(1, APPROXIMATE / sample.evidence) + cost


def _has_limits(fit: Fit, limits: Rows | None) -> bool:
    if limits is None:
        return True
    misses = np.abs(fit.values[-len(limits.target) :] - limits.target) * np.sqrt(limits.weights)
    return bool(misses.max() < LIMIT_TOLERANCE)


def _untied(fit: Fit, sample: Sample, always: bool) -> Term:
    """A plain sum with its coefficients fitted after all, unless all are surely exact."""
    model = fit.model
    if not is_linear(model):
        return model
    terms = model.factors[0].terms
    exact = [term for term in terms if not is_fitted(term.coefficient)]
    sure = fit.rss <= sample.rounding or all(abs(term.coefficient) == 1 for term in exact)
    if len(exact) == len(terms) and sure and not always:
        return model
    freed = (t._replace(coefficient=float(t.coefficient)) if t in exact[1:] else t for t in terms)
    return model._replace(factors=(model.factors[0]._replace(terms=tuple(freed)),))


def _held_out(fit: Fit, sample: Sample, rows: Rows) -> Array | None:
    """Each row's prediction by the model refitted without its case. None with too few cases."""
    if rows.cases is None or len(np.unique(rows.cases)) < FEWEST_CASES:
        return None
    folds = np.unique(rows.cases, return_inverse=True)[1] % FOLDS
    if np.bincount(folds).max() > LARGEST_FOLD * len(folds):
        return None
    result = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        weights, held = sample.weights.copy(), np.flatnonzero(folds == fold)
        weights[held] = 0
        without = refit(fit.model, replace(sample, weights=weights), steps=5)
        result[held] = (without or fit).values[held]
    return result
