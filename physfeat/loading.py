"""`load`: a saved law or discovery, once its parts are seen to agree."""

import math
from collections.abc import Mapping
from os import PathLike

import sympy as sp

from physfeat.discovery.result import Discovery, JointDiscovery
from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import dimension, dimension_of
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import evaluate
from physfeat.laws.law import Law
from physfeat.laws.uncertainty import TAIL_SHARES
from physfeat.quantities.column import Column
from physfeat.storage.document import restore


def load(path: str | PathLike[str]) -> Law | Discovery | JointDiscovery:
    """Read what `save` wrote. The file is only data: nothing in it is run."""
    if not isinstance(path, str | PathLike):
        raise PhysfeatError(f"load takes the path of a file, not a {type(path).__name__}.")
    try:
        result: Law | Discovery | JointDiscovery = restore(path, (Law, Discovery, JointDiscovery))
        if isinstance(result, Law):
            _check_front(result)
        elif isinstance(result, Discovery):
            _check_discovery(result)
        else:
            _check_joint(result)
    except PhysfeatError as error:
        raise PhysfeatError(f"{path}: {error}") from None
    return result


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise PhysfeatError(f"It is inconsistent: {fault}. Fit and save it again.")


def _check_scaling(scaling: Scaling, columns: Mapping[str, Column]) -> None:
    units = {name: column.si for name, column in columns.items()}
    used = [name for part in (scaling.scale, *scaling.groups) for name in part.columns]
    for name in (scaling.target, *used):
        _require(name in units, f"{name!r} has no unit")
    _require(scaling.target not in used, "the target is one of its own inputs")
    for part in (scaling.scale, *scaling.groups):
        _require(all(any(terms.values()) for terms in part.sums.values()), "a sum is empty")
    _require(
        dimension_of(scaling.scale, units) == dimension(units[scaling.target]),
        "the scale does not have the target's dimension",
    )
    for group in scaling.groups:
        _require(group.exponents, "a group is empty")
        _require(not dimension_of(group, units), f"{group.text} is not dimensionless")


def _check_discovery(found: Discovery) -> None:
    for answer in (found, *found.alternatives, *found.compared):
        # A sum that was searched as one input lends its unit to its terms.
        sums = (pair for part in (answer.scale, *answer.groups) for pair in part.sums.items())
        lent = {t: found.columns[n] for n, terms in sums if n in found.columns for t in terms}
        _check_scaling(answer, {**lent, **found.columns})
    for exponent in found.raw:
        _require(math.isfinite(exponent.rounded), "a rounded exponent is not finite")


def _check_joint(joint: JointDiscovery) -> None:
    _require(joint.targets, "it has no target")
    for target, found in joint.targets.items():
        _require(found.target == target, f"the entry {target!r} is about another target")
        _check_discovery(found)


def _check_front(law: Law) -> None:
    _require(law.pick in range(len(law.front) or 1), "the pick is none of the competing fits")
    _require(not any(fit.front for fit in law.front), "a competing fit has competitors of its own")
    for fit in (law, *law.front):
        _check_scaling(fit.scaling, fit.columns)
        _check_formula(fit)
        _check_statistics(fit)


def _check_formula(law: Law) -> None:
    groups = [group.name for group in law.scaling.groups]
    numbers = {constant.name: constant.value for constant in law.constants}
    names = [*groups, *(constant.name for constant in law.constants)]
    _require(all(names) and len(set(names)) == len(names), "a name is missing or used twice")
    _require(set(law.ranges) == set(groups), "the ranges are not those of the groups")
    for symbol in law.form.free_symbols:
        _require(symbol.name in names, f"{symbol.name!r} is neither a group nor a constant")
    # Innermost first, and in doubles: sympy would work out exp(exp(exp(100))) without end.
    for part in sp.postorder_traversal(law.form):
        if all(symbol.name in numbers for symbol in part.free_symbols):
            _require(math.isfinite(evaluate(part, numbers)), "a constant is not finite")


def _check_statistics(law: Law) -> None:
    scatter, count = law.scatter, len(law.constants)
    _require(
        [len(row) for row in scatter.covariance] == [count] * count,
        "the covariance is not that of the constants",
    )
    _require(len(scatter.quantiles) <= len(TAIL_SHARES), "the scatter has too many quantiles")
    _require(law.rows_used > 0, "it was fitted on no rows")
    _require(all(low <= high for low, high in law.ranges.values()), "a range is reversed")
