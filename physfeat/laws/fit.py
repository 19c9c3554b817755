"""`fit_law`: from a scaling to a short formula."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physfeat.errors import PhysfeatError
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import name_groups
from physfeat.laws.algebra import normalised
from physfeat.laws.front import Finish, held_out, is_regular, merit, untied
from physfeat.laws.knowledge import Limits, limit_rows, own_terms
from physfeat.laws.law import Law
from physfeat.laws.model import shape
from physfeat.laws.refine import Fit, refit
from physfeat.laws.rows import Rows, usable_rows
from physfeat.laws.search import Search, Wishes
from physfeat.laws.writing import write
from physfeat.quantities.table import Quantities

# A longer table is searched on this many of its rows. The final constants come from all.
MOST_SEARCHED = 20_000
# Longer sums are no closure laws, and `SparsePolynomial` finds them faster.
MOST_TERMS = 20
# The front goes on to this many constants more than the pick has.
PAST_PICK = 2
# A law has a limit if it comes this near to it.
LIMIT_TOLERANCE = 0.01


def fit_law(
    data: Quantities,
    found: Scaling,
    *,
    max_terms: int | None = None,
    polynomial: bool = False,
    terms: Sequence[Any] = (),
    limits: Limits | None = None,
    sign: int = 0,
    weights: str | ArrayLike | None = None,
    seed: int = 0,
) -> Law:
    """Fit `target = scale * F(groups)`, with the `F` that describes the rows most briefly.

    Args:
        data: The rows. They need not be those that `found` came from.
        found: A result of `discover`, one of its alternatives, or a `Scaling` written by hand.
            Other groups of its inputs are used where the law gets clearly shorter or better.
        max_terms: The most terms in all sums together: one more than the plus and minus signs.
        polynomial: Allow only a polynomial in the groups of `found`, and `terms`.
        terms: More candidate terms, as dimensionless sympy expressions in the groups.
        limits: What target/scale tends to as a group tends to a value, such as
            `{(y_plus, 0): y_plus}` or `{("Re", math.inf): 0.44}`.
        sign: 1 for a target that must never be negative in the fitted range, -1 for never positive.
        weights: A weight for each row's squared error, or the name of a column of them.
        seed: Chooses the rows on which forms are first tried.
    """
    _check_arguments(data, found, max_terms, sign, seed)
    found = replace(_as_scaling(found), groups=name_groups(found.groups, data.units))
    rows, left_out, data_hash = usable_rows(data, found, weights)
    with np.errstate(all="ignore"):
        wishes = Wishes(
            max_terms, own_terms(terms, rows.points), limit_rows(limits or {}, rows), sign
        )
        search = Search(_at_most(rows, seed), wishes, seed)
        if polynomial:
            search.among_polynomials()
        else:
            search.among_all()
            search.again_narrowly()
        search = search.on(rows) if len(rows.target) > MOST_SEARCHED else search
        finish = Finish(rows, search.noise, data.columns, left_out, seed, data_hash)
        ranked = list(_best_of_each_length(search, finish, data, polynomial))
    if not ranked:
        raise PhysfeatError(
            f"No law for {found.target!r} was found that is finite over the range of the rows and "
            "has the limits and the sign asked for. Check them against the rows, or raise max_terms."
        )
    pick = min(ranked, key=lambda entry: entry[0])[1]
    front: list[Law] = []
    for law in sorted((law for _, law in ranked), key=lambda law: len(law.constants)):
        if law is pick or not front or law.error.fitted < front[-1].error.fitted:
            front.append(law)
    return replace(pick, front=tuple(front), pick=[law is pick for law in front].index(True))


def _as_scaling(found: Scaling) -> Scaling:
    return Scaling(found.target, found.scale, found.groups, found.name, found.inputs, found.cases)


def _check_arguments(data: Any, found: Any, max_terms: Any, sign: Any, seed: Any) -> None:
    if not isinstance(data, Quantities):
        raise PhysfeatError(
            f"data must come from physfeat.declare or physfeat.read, not be a {type(data).__name__}."
        )
    if not isinstance(found, Scaling):
        raise PhysfeatError(
            f"found must be a result of physfeat.discover or a Scaling, not a {type(found).__name__}."
        )
    if not found.informative:
        raise PhysfeatError(
            f"The inputs say nothing about {found.target!r}, so there is no law to fit. "
            "Add the quantities that govern it, or more rows."
        )
    if max_terms is not None and not (
        isinstance(max_terms, int | np.integer) and 1 <= max_terms <= MOST_TERMS
    ):
        raise PhysfeatError(
            f"max_terms must be a whole number from 1 to {MOST_TERMS}, not {max_terms!r}. "
            "For longer polynomials use SparsePolynomial."
        )
    if sign not in (-1, 0, 1):
        raise PhysfeatError(
            f"sign must be 1 (never negative), -1 (never positive) or 0, not {sign!r}."
        )
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise PhysfeatError(f"seed must be a whole number, zero or more, not {seed!r}.")


def _at_most(rows: Rows, seed: int) -> Rows:
    if len(rows.target) <= MOST_SEARCHED:
        return rows
    chosen = np.random.default_rng(seed).choice(len(rows.target), MOST_SEARCHED, replace=False)
    return rows.take(np.sort(chosen))


def _best_of_each_length(
    search: Search, finish: Finish, data: Quantities, polynomial: bool
) -> Iterator[tuple[float, Law]]:
    """For each number of constants, the best law that keeps every promise, and its merit."""
    sample, space = search.whole.sample, search.space
    models = [normalised(model, space) for model in search.candidates()]
    fits: list[Fit] = []
    for model in {shape(model): model for model in reversed(models)}.values():
        if (
            (fit := refit(model, sample, steps=4))
            and search.allowed(fit)
            and _has_limits(fit, search)
        ):
            fits.append(fit)
    done: dict[int, float] = {}
    for fit in sorted(fits, key=lambda fit: merit(fit, sample)):
        model = untied(fit, sample, always=polynomial)
        final = refit(model, replace(sample, evidence=1e4 * sample.evidence))
        length = len((final or fit).slopes)
        if not final or length in done or length > next(iter(done), length) + PAST_PICK:
            continue
        scaling, form, constants = write(final.model, space, data.units, rewrite=not polynomial)
        sign = search.wishes.sign * np.sign(sample.points.monomial(space.of(scaling.scale)))
        exact = final.rss <= sample.rounding
        if exact or is_regular(
            form, constants, finish.ranges(scaling), sign[0] * (np.ptp(sign) == 0)
        ):
            unseen = held_out(final, sample, finish.rows)
            done[length] = merit(fit, sample, unseen)
            yield done[length], finish.law(scaling, form, constants, unseen)


def _has_limits(fit: Fit, search: Search) -> bool:
    if not (limits := search.wishes.limits):
        return True
    misses = np.abs(fit.values[-len(limits.target) :] - limits.target) * np.sqrt(limits.weights)
    return bool(misses.max() < LIMIT_TOLERANCE)
