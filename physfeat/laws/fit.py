"""`fit_law`: from a scaling to a short formula."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physfeat.discovery.result import JointDiscovery
from physfeat.errors import PhysfeatError
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import name_groups
from physfeat.laws.finishing import on_all_rows
from physfeat.laws.knowledge import Limits, limit_rows, own_terms
from physfeat.laws.law import Law
from physfeat.laws.measuring import Ruler
from physfeat.laws.picking import pick
from physfeat.laws.rows import MOST_SEARCHED, usable_rows
from physfeat.laws.search import Wishes, searched
from physfeat.laws.space import Space
from physfeat.quantities.table import Quantities

# Longer sums are no closure laws, and `SparsePolynomial` finds them faster.
MOST_TERMS = 20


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
    _check_arguments(data, max_terms, sign, seed)
    _check_scaling(found)
    found = replace(_as_scaling(found), groups=name_groups(found.groups, data.units))
    rows, whole = usable_rows(data, found, weights, seed)
    if polynomial:
        _check_independent(rows.points.space)
    with np.errstate(all="ignore"):
        given = own_terms(terms, rows.points)
        wishes = Wishes(max_terms, polynomial, given, limit_rows(limits or {}, rows), sign)
        search = searched(rows, wishes, seed)
        ruler = Ruler(
            rows, search.noise, data.columns, whole.census.left_out, seed, whole.data_hash
        )
        law = pick(search, ruler)
        sampled = whole.census.usable > MOST_SEARCHED
        return on_all_rows(law, search, ruler, whole) if sampled else law


def _as_scaling(found: Scaling) -> Scaling:
    return Scaling(found.target, found.scale, found.groups, found.name, found.inputs, found.cases)


def _check_scaling(found: Any) -> None:
    if isinstance(found, JointDiscovery):
        choices = " or ".join(f"found[{target!r}]" for target in found.targets)
        raise PhysfeatError(f"A law has one target, and found has several. Pass {choices}.")
    if not isinstance(found, Scaling):
        raise PhysfeatError(
            f"found must be a result of physfeat.discover or a Scaling, "
            f"not a {type(found).__name__}."
        )
    if not found.informative:
        raise PhysfeatError(
            f"No scaling predicts {found.target!r} better than a constant, so there is no law to "
            "fit. Add the quantities that govern it, or more rows."
        )
    if not isinstance(found.groups, Sequence) or not all(
        isinstance(part, Group) for part in (found.scale, *found.groups)
    ):
        raise PhysfeatError(
            "A Scaling takes a Group as its scale and a tuple of Groups, as in "
            "Scaling('u', Group({'U': 1}), (Group({'y': 1, 'D': -1}),)). A scale of 1 is Group({})."
        )


def _check_independent(space: Space) -> None:
    for count, group in enumerate(space.found.groups, 1):
        if np.linalg.matrix_rank(np.array(space.groups[:count])) < count:
            raise PhysfeatError(
                f"A polynomial needs independent groups, and {group!r} is a product of powers of "
                "the others. Leave it out of the scaling, and give it in terms."
            )


def _check_arguments(data: Any, max_terms: Any, sign: Any, seed: Any) -> None:
    if not isinstance(data, Quantities):
        raise PhysfeatError(
            f"data must come from physfeat.declare or physfeat.read, "
            f"not be a {type(data).__name__}."
        )
    if max_terms is not None and not (
        isinstance(max_terms, int | np.integer) and 1 <= max_terms <= MOST_TERMS
    ):
        raise PhysfeatError(
            f"max_terms must be a whole number from 1 to {MOST_TERMS}, not {max_terms!r}. "
            "For longer polynomials use SparsePolynomial."
        )
    if np.ndim(sign) or sign not in (-1, 0, 1):
        raise PhysfeatError(
            f"sign must be 1 (never negative), -1 (never positive) or 0, not {sign!r}."
        )
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise PhysfeatError(f"seed must be a whole number, zero or more, not {seed!r}.")
