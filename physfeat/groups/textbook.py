"""An answer in the form, and under the names, that a textbook would give it.

Each function takes the SI `units`, and optionally the units in which columns were `given`. Only
those tell cycles from radians, so J, C_T and St are not named without them.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import pint

from physfeat.groups.dimensions import Dimensions
from physfeat.groups.exact import solve
from physfeat.groups.group import Group
from physfeat.groups.naming import Namer, distinctly_named
from physfeat.groups.rewriting import Rewriter, cost
from physfeat.groups.scaling import Scaling

Units = Mapping[str, pint.Unit]
Split = tuple[Scaling, tuple[Fraction, ...]]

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
    given: Units | None = None,
) -> Scaling:
    """The same answer in its most familiar form, with a distinct name on each part.

    The groups keep their span, and the scale changes only by their powers. `pinned_scale` leaves
    the scale alone, and `kept` the first so many groups. With `fixed_basis`, groups are raised
    to powers but not mixed. `swept` inputs stay out of the scale and in numerators where they
    can. `signed` inputs get whole exponents in groups, which then show every sign they can.
    """
    namer = Namer(units, given or {}, frozenset(swept))
    rewriter = Rewriter(scaling, namer, frozenset(signed))
    scale = scaling.scale if pinned_scale else rewriter.scale()
    users, others = scaling.groups[:kept], scaling.groups[kept:]
    if fixed_basis:
        groups = (*users, *(rewriter.power(group, scale) for group in others))
    else:
        groups = (*users, *rewriter.basis(users, scale))
    return _named(replace(scaling, scale=scale, groups=groups), namer)


def _named(scaling: Scaling, namer: Namer) -> Scaling:
    parts = (scaling.reduced.named(None), *scaling.groups)
    wishes = [namer.sure_name(parts[0], scaling.target), *map(namer.sure_name, scaling.groups)]
    taken = {*namer.units, *scaling.inputs, scaling.target, scaling.cases or ""}
    reduced, *groups = distinctly_named(parts, wishes, taken, first_is_target=True)
    return replace(scaling, groups=tuple(groups), name=reduced.name)


def name_groups(
    groups: Sequence[Group], units: Units, *, given: Units | None = None
) -> tuple[Group, ...]:
    """The groups as they are written, each with a name: its own, a sure one, or `Pi_i`."""
    return distinctly_named(groups, [*map(Namer(units, given or {}).sure_name, groups)], units)


def split_power_law(
    scaling: Scaling, units: Units, *, signed: Collection[str] = (), given: Units | None = None
) -> Split:
    """A long scale as a short one times powers of groups, as in Nu = C Re^(4/5) Pr^(2/5).

    The scaling comes back unchanged, with no powers, if it has groups already, if no split is
    shorter to read, or if the scale has a `signed` input, whose roots would not be real.
    """
    used, namer = scaling.scale.exponents, Namer(units, given or {})
    if scaling.groups or scaling.scale.absolute or not used.keys().isdisjoint(signed):
        return scaling, ()
    options: list[tuple[float, Split]] = [(cost(used.values()), (scaling, ()))]
    options.append(_split(scaling, namer, sorted(used)))

    def is_familiar(split: Split) -> bool:
        return bool(split[1]) and all(map(namer.sure_name, split[0].groups))

    if any(e.denominator > 1 for e in used.values()) and not is_familiar(options[-1][1]):
        # One input may have cancelled, as the length does in Nu = C Ra^(1/3).
        for name in sorted((units.keys() & scaling.inputs) - {*used, *signed, scaling.target}):
            if not units[name].dimensionless:
                length, split = _split(scaling, namer, sorted([*used, name]))
                if is_familiar(split):
                    options.append((length + CANCELLED_COST, split))
    return min(options, key=lambda option: option[0])[1]


def _split(scaling: Scaling, namer: Namer, names: Sequence[str]) -> tuple[float, Split]:
    """How long the scale is to read in terms of all the groups of `names`, and that split."""
    space = Dimensions.of({name: namer.units[name] for name in names})
    every = tuple(replace(space.group(v), sums=scaling.scale.sums) for v in space.null_space)
    rewriter = Rewriter(replace(scaling, groups=every), namer, frozenset())
    scale = rewriter.scale()
    groups = rewriter.basis((), scale)
    rows = [tuple(g.exponents.get(name, Fraction(0)) for g in groups) for name in names]
    solved = solve(rows, space.vector(scaling.scale / scale), len(groups)) or ()
    powers = {group: power for group, power in zip(groups, solved, strict=True) if power}
    length = cost(scale.exponents.values()) + cost(powers.values())
    length += sum(1 if namer.sure_name(g) else cost(g.exponents.values()) for g in powers)
    short = _named(replace(scaling, scale=scale, groups=tuple(powers)), namer)
    return length, (short, tuple(powers.values()))
