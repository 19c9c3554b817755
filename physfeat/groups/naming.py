"""Finding catalogued forms among products of columns, and naming those that are sure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice, product

import pint

from physfeat.groups.catalogue import CATALOGUE, Use
from physfeat.groups.group import Group
from physfeat.groups.kinds import Fit, roles
from physfeat.groups.span import Ray, Span, ray

# Three columns for each of five roles stay below this; past it, the best named are tried.
MOST_ASSIGNMENTS = 250
# These count cycles. In radians, the same product is off from its number by powers of 2 pi.
CYCLIC = ("n", "f")

_RAYS = [ray(power for _, power in form.factors) for form in CATALOGUE]
_KINDS = [frozenset(kind for kind, _ in form.factors) for form in CATALOGUE]


@dataclass(frozen=True)
class Match:
    """A catalogued form, filled with columns."""

    exponents: Mapping[str, Fraction]
    ray: Ray
    name: str | None  # None unless it is sure
    guesses: int  # inputs whose names do not confirm their roles
    rank: tuple[int, ...]  # lower is more familiar


def matches(
    span: Span,
    names: Sequence[str],
    units: Mapping[str, pint.Unit],
    target: str | None = None,
    swept: Collection[str] = (),
) -> Iterator[Match]:
    """The catalogued forms in a span over `names`. The target can only be a form's response."""
    able = roles([name for name in names if name in units], units, swept)
    place = {name: i for i, name in enumerate(names)}
    for order, form in enumerate(CATALOGUE):
        if not _KINDS[order] <= able.keys():
            continue
        kinds = [kind for kind, _ in form.factors]
        options = [sorted(able[k], key=lambda n, k=k: able[k][n].value) for k in kinds]  # type: ignore[misc]
        for columns in islice(product(*options), MOST_ASSIGNMENTS):
            responds = columns[0] == target and form.use is not Use.GROUP
            if not responds and (target in columns or form.use is Use.TARGET):
                continue
            vector = [0] * len(names)
            for column, power in zip(columns, _RAYS[order], strict=True):
                vector[place[column]] = power
            if len(set(columns)) < len(columns) or tuple(vector) not in span:
                continue
            fits = [able[kind][column] for kind, column in zip(kinds, columns, strict=True)]
            guesses = fits[responds:].count(Fit.GUESSED)
            unsure = Fit.GUESSED in fits
            filled = dict(zip(kinds, columns, strict=True))
            yield Match(
                {column: power for column, (_, power) in zip(columns, form.factors, strict=True)},
                ray(vector),
                None if unsure else _name(form.name, filled, units, able.get("x", {})),
                guesses,
                (guesses, unsure, order, fits.count(Fit.ANY)),
            )


def _name(
    name: str | None,
    filled: Mapping[str, str],
    units: Mapping[str, pint.Unit],
    positions: Mapping[str, Fit],
) -> str | None:
    if name is None or any("radian" in f"{units[filled[k]]:D}" for k in CYCLIC if k in filled):
        return None
    if "{}" in name:
        column = next(iter(filled.values()))
        return name.format(column) if column.isidentifier() else None
    length = filled.get("L", "")
    return f"{name}_{length}" if positions.get(length) is Fit.NAMED else name


def sure_name(
    group: Group,
    units: Mapping[str, pint.Unit],
    target: str | None = None,
    swept: Collection[str] = (),
) -> str | None:
    """The name of exactly this group, if it is sure: a lone column's own, or a catalogued one."""
    names = sorted(group.exponents)
    if list(group.exponents.values()) == [1] and not group.absolute:
        return names[0]
    span = Span().plus([ray(group.exponents[name] for name in names)])
    found = [*matches(span, names, units, target, swept)]
    if target is not None:
        found += matches(span, names, units, None, swept)
    named = [m for m in found if m.name and m.exponents == group.exponents]
    return min(named, key=lambda match: match.rank).name if named else None


def distinctly_named(
    groups: Sequence[Group],
    wishes: Sequence[str | None],
    taken: Collection[str],
    first_is_target: bool = False,
) -> tuple[Group, ...]:
    """Unnamed groups get their wish if nothing else has or wants it, and otherwise `Pi_i`."""
    given = {group.name for group in groups}
    wanted = [wish for group, wish in zip(groups, wishes, strict=True) if not group.name]
    used = {*taken, *given, *wanted}
    result: list[Group] = []
    for group, wish in zip(groups, wishes, strict=True):
        is_column = wish is not None and group.exponents == {wish: 1}
        is_free = wish not in given and wanted.count(wish) == 1
        name = group.name or (wish if is_free and (is_column or wish not in taken) else None)
        spare = (f"Pi_{i}" for i in count(0 if first_is_target and not result else 1))
        name = name or next(n for n in spare if n not in used)
        used.add(name)
        result.append(group.named(name))
    return tuple(result)
