"""Checking what `discover` is asked, before any search."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from physfeat.errors import PhysfeatError, UnitError
from physfeat.groups.dimensions import Dimensions, describe, dimension, dimension_of
from physfeat.groups.exact import echelon
from physfeat.groups.group import Exponent, Group
from physfeat.groups.scaling import Scaling
from physfeat.quantities.sieve import require_column
from physfeat.quantities.table import Quantities

Written: TypeAlias = Group | Mapping[str, Exponent] | sp.Expr
Rival: TypeAlias = Scaling | Written | Sequence[Written]

CRITICS = ("spline", "mine")
# Past this many inputs, a sample's rows no longer outnumber the pairs of inputs that starts need.
MOST_INPUTS = 64
# A spline in more groups than this needs more rows than any table has.
MOST_GROUPS = 6


@dataclass(frozen=True)
class Request:
    """Arguments that have passed every check."""

    data: Quantities
    target: str
    inputs: tuple[str, ...]
    cases: str | None
    weights: str | ArrayLike | None
    scale: Group | None
    keep: tuple[Group, ...]
    compare: tuple[tuple[Group | None, tuple[Group, ...]], ...]  # a scale, if given, and groups
    max_groups: int
    critic: str
    device: str
    seed: int
    borrowed: int = 0  # how many of `keep`, at its end, were found for another target

    def with_sums_of(self, parts: Iterable[Group]) -> "Request":
        """The request with the sums in these scales and groups as further inputs."""
        sums = {
            name: part.sums[name] for part in parts for name in part.powers if name in part.sums
        }
        data = self.data
        for name, terms in sums.items():
            data = data if name in data.columns else data.derive(name, terms)
        return replace(self, data=data, inputs=tuple(dict.fromkeys([*self.inputs, *sums])))


def check(
    data: Quantities,
    target: str,
    others: Sequence[str],
    *,
    inputs: Sequence[str] | None,
    cases: str | None,
    weights: str | ArrayLike | None,
    scale: Written | None,
    keep: Written | Sequence[Written],
    compare: Sequence[Rival],
    max_groups: int | None,
    critic: str,
    device: str,
    seed: int,
) -> Request:
    """The request for one target. `others` are further targets, which are never inputs."""
    if not isinstance(data, Quantities):
        raise PhysfeatError(
            f"discover needs quantities with units, and got a {type(data).__name__}. "
            "Pass the result of physfeat.declare(frame, units) or physfeat.read(path)."
        )
    if critic not in CRITICS:
        raise PhysfeatError(f"There is no critic {critic!r}. Choose from: {', '.join(CRITICS)}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise PhysfeatError(f"seed is {seed!r}. Give a whole number, zero or more.")
    weighing = weights if isinstance(weights, str) else None
    require_column(data.frame, cases, "cases")
    require_column(data.frame, weighing, "weights")
    roles = {target, *others, cases, weighing}
    _require_column(data, target, "target")
    if inputs is None:
        names = [
            n for n in data.frame.columns if n not in roles and data.frame[n].dtype.kind in "iuf"
        ]
        names = [n for n in names if target not in data.sums.get(n, ())]
        names = [n for n in names if n not in data.sums.get(target, ())]
    else:
        names = list(inputs)
        names += [n for n, column in data.columns.items() if column.constant is not None]
    for name in names:
        _require_column(data, name, "input")
    _require_units(data, [target, *names])

    pinned = None if scale is None else _scale(data, target, scale)
    kept = _groups(data, keep)
    rivals = tuple(
        (_scale(data, target, rival.scale), _groups(data, rival.groups))
        if isinstance(rival, Scaling)
        else (None, _groups(data, rival))
        for rival in (compare if isinstance(compare, list | tuple) else [compare])
    )
    pins = [part for part in (pinned, *kept) if part is not None]
    names += [name for part in pins for name in part.powers if name not in part.sums]
    compared = [part for s, groups in rivals for part in (s, *groups) if part is not None]
    if outside := [c for part in compared for c in part.columns if c not in names]:
        raise PhysfeatError(
            f"`compare` uses {outside[0]!r}, which is not among the inputs. Add it to `inputs`."
        )
    most = min(max(3, len(kept) + 1), MOST_GROUPS) if max_groups is None else max_groups
    if not isinstance(most, int | np.integer) or not len(kept) <= most <= MOST_GROUPS:
        raise PhysfeatError(
            f"max_groups is {most!r}. Give a number from {len(kept)}, the number of kept groups, "
            f"to {MOST_GROUPS}."
        )
    request = Request(
        data=data,
        target=target,
        inputs=tuple(names),
        cases=cases,
        weights=weights,
        scale=pinned,
        keep=kept,
        compare=rivals,
        max_groups=most,
        critic=critic,
        device=device,
        seed=int(seed),
    ).with_sums_of([*pins, *compared])
    for each in (target, *others):
        _require_apart(request.data, each, request.inputs)
    _require_inputs(request.data, target, request.inputs)
    return request


def _require_apart(data: Quantities, target: str, names: Sequence[str]) -> None:
    if any(target in (name, *data.sums.get(name, ())) for name in names):
        raise PhysfeatError(
            f"{target!r} is the target, so it cannot also be an input or part of a scale or "
            "group. Leave it out."
        )
    if target in data.sums and data.sums[target].keys() <= {*names}:
        raise PhysfeatError(
            f"{target!r} is the sum of the inputs {', '.join(data.sums[target])}, which would "
            "explain it by definition. Leave one of them out of `inputs`."
        )


def _require_column(data: Quantities, name: str, role: str) -> None:
    columns = list(data.frame.columns)
    if not isinstance(name, str) or name not in columns:
        folded = {column.casefold(): column for column in columns}
        near = get_close_matches(str(name).casefold(), folded, 1)
        hint = f"Did you mean {folded[near[0]]!r}? " if near else ""
        raise PhysfeatError(
            f"The {role} {name!r} is not a column. {hint}The columns are: {', '.join(columns)}."
        )
    if data.frame[name].dtype.kind not in "iuf":
        raise PhysfeatError(
            f"The {role} {name!r} holds labels, not numbers. Pass it as `cases`, or leave it out."
        )


def _require_units(data: Quantities, names: Sequence[str]) -> None:
    if bare := [name for name in names if name not in data.columns]:
        raise UnitError(
            f"No unit is known for {', '.join(map(repr, bare))}. Give each one a unit, as in "
            f"units={{{bare[0]!r}: 'm/s'}} or a header '{bare[0]} [m/s]', with '1' for a pure "
            "number; or list the columns to use in `inputs`."
        )


def _require_inputs(data: Quantities, target: str, names: Sequence[str]) -> None:
    if not names:
        raise PhysfeatError(f"There is no input to explain {target!r}. Add columns with units.")
    if len(names) > MOST_INPUTS:
        raise PhysfeatError(
            f"There are {len(names)} inputs, and at most {MOST_INPUTS} can be searched. "
            "List those that may matter in `inputs`."
        )
    dimensions = Dimensions.of({name: data.columns[name].si for name in names})
    wanted = dimension(data.columns[target].si)
    if dimensions.scale(wanted) is None:
        missing = [base for base in wanted if base not in dimensions.bases]
        cause = (
            f"nothing else contains {' or '.join(missing)}"
            if missing
            else f"no product of powers of {', '.join(names)} has that dimension"
        )
        raise UnitError(
            f"The target {target!r} is {describe(wanted)}, but {cause}. Add the missing quantity "
            "as a column or a constant, as in constants={'rho': '1.2 kg/m^3'}, or check the units."
        )


def _group(data: Quantities, written: Written) -> Group:
    if not isinstance(written, Group | Mapping | sp.Expr):
        raise PhysfeatError(
            f"{written!r} is not a product of powers. Write it as {{'y': 1, 'nu': '-1/2'}}, as a "
            "physfeat.Group, or as a sympy expression."
        )
    group = written if isinstance(written, Group) else Group(written)
    return Group(group.exponents, group.name, {**data.sums, **group.sums}, group.absolute)


def _scale(data: Quantities, target: str, written: Written) -> Group:
    scale, wanted = _group(data, written), dimension(data.columns[target].si)
    if (has := dimension_of(scale, data.units)) != wanted:
        raise UnitError(
            f"The scale {scale} is {describe(has)}, but the target {target!r} is "
            f"{describe(wanted)}. Correct its exponents, or leave `scale` out."
        )
    return scale


def _groups(data: Quantities, written: Written | Sequence[Written]) -> tuple[Group, ...]:
    each = written if isinstance(written, list | tuple) else [written]
    groups = tuple(_group(data, one) for one in each)
    for group in groups:
        if has := dimension_of(group, data.units):
            raise UnitError(
                f"The group {group} is {describe(has)}, not dimensionless. Correct its exponents."
            )
    names = sorted({name for group in groups for name in group.powers})
    rows = map(Dimensions(tuple(names), (), ()).vector, groups)
    if len(echelon(rows)[0]) < len(groups) or len(groups) > MOST_GROUPS:
        raise PhysfeatError(
            f"The groups {', '.join(map(str, groups))} must be at most {MOST_GROUPS}, and none a "
            "product of powers of the others. Leave one out."
        )
    return groups
