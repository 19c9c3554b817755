"""An answer in the form, and under the names, that a textbook would give it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import pint

from physfeat.groups.dimensions import Dimensions
from physfeat.groups.exact import solve
from physfeat.groups.group import Group
from physfeat.groups.naming import distinctly_named, sure_name
from physfeat.groups.rewriting import Rewriter, cost
from physfeat.groups.scaling import Scaling

Units = Mapping[str, pint.Unit]

# Bringing back an input that cancels must save more than writing it twice costs.
CANCELLED_COST = 2


def textbook(
    scaling: Scaling,
    units: Units,
    *,
    pinned_scale: bool = False,
    kept: int = 0,
    fixed_basis: bool = False,
    swept: Collection[str] = (),
    signed: Collection[str] = (),
) -> Scaling:
    """The same answer in its most familiar form, with a distinct name on each part.

    The groups keep their span, and the scale changes only by their powers. `pinned_scale` leaves
    the scale alone, and `kept` the first so many groups. With `fixed_basis`, groups are raised
    to powers but not mixed. `swept` inputs stay out of the scale and in numerators where they
    can. `signed` inputs get whole exponents in groups, which then show every sign they can.
    """
    rewriter = Rewriter(scaling, units, frozenset(swept), frozenset(signed))
    scale = scaling.scale if pinned_scale else rewriter.scale()
    users, others = scaling.groups[:kept], scaling.groups[kept:]
    if fixed_basis:
        groups = (*users, *(rewriter.power(group, scale) for group in others))
    else:
        groups = (*users, *rewriter.basis(users, scale))
    return _named(replace(scaling, scale=scale, groups=groups), units, swept)


def _named(scaling: Scaling, units: Units, swept: Collection[str] = ()) -> Scaling:
    parts = (scaling.reduced.named(None), *scaling.groups)
    wishes = [sure_name(parts[0], units, scaling.target, swept)]
    wishes += [sure_name(group, units, None, swept) for group in scaling.groups]
    taken = {*units, *scaling.inputs, scaling.target, scaling.cases or ""}
    reduced, *groups = distinctly_named(parts, wishes, taken, first_is_target=True)
    return replace(scaling, groups=tuple(groups), name=reduced.name)


def name_groups(groups: Sequence[Group], units: Units) -> tuple[Group, ...]:
    """The groups as they are written, each with a name: its own, a sure one, or `Pi_i`."""
    return distinctly_named(groups, [sure_name(group, units) for group in groups], units)


def split_power_law(
    scaling: Scaling, units: Units, *, signed: Collection[str] = ()
) -> tuple[Scaling, tuple[Fraction, ...]]:
    """A long scale as a short one times powers of groups, as in Nu = C Re^(4/5) Pr^(2/5).

    The scaling comes back unchanged, with no powers, if it has groups already, if no split is
    shorter to read, or if the scale has a `signed` input, whose roots would not be real.
    """
    used = scaling.scale.exponents
    if scaling.groups or scaling.scale.absolute or not used.keys().isdisjoint(signed):
        return scaling, ()
    options: list[tuple[float, Scaling, tuple[Fraction, ...]]] = [
        (cost(used.values()), scaling, ())
    ]
    options.append(_split(scaling, units, sorted(used)))
    if any(exponent.denominator > 1 for exponent in used.values()):
        # One input may have cancelled, as the length does in Nu = C Ra^(1/3).
        for name in sorted((units.keys() & scaling.inputs) - {*used, *signed, scaling.target}):
            if not units[name].dimensionless:
                length, split, powers = _split(scaling, units, sorted([*used, name]))
                if all(sure_name(group, units) for group in split.groups):
                    options.append((length + CANCELLED_COST, split, powers))
    return min(options, key=lambda option: option[0])[1:]


def _split(
    scaling: Scaling, units: Units, names: Sequence[str]
) -> tuple[float, Scaling, tuple[Fraction, ...]]:
    """The scale in terms of all the groups of `names`, and how long that is to read."""
    space = Dimensions.of({name: units[name] for name in names})
    every = tuple(replace(space.group(v), sums=scaling.scale.sums) for v in space.null_space)
    short = textbook(replace(scaling, groups=every), units)
    columns = list(zip(*map(space.vector, short.groups), strict=True)) or [() for _ in names]
    solved = solve(columns, space.vector(scaling.scale / short.scale), len(every)) or ()
    powers = {group.named(None): p for group, p in zip(short.groups, solved, strict=True) if p}
    length = cost(short.scale.exponents.values()) + cost(powers.values())
    length += sum(1 if sure_name(g, units) else cost(g.exponents.values()) for g in powers)
    return length, _named(replace(short, groups=tuple(powers)), units), tuple(powers.values())
