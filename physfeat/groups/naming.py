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
_KINDS = [[kind for kind, _ in form.factors] for form in CATALOGUE]


@dataclass(frozen=True)
class Match:
    """A catalogued form, filled with columns."""

    exponents: Mapping[str, Fraction]
    ray: Ray
    name: str | None  # None unless it is sure
    guesses: int  # inputs whose names do not confirm their roles
    rank: tuple[int, ...]  # lower is more familiar


@dataclass(frozen=True)
class Namer:
    """What is known of a table's columns: their SI units, those as given, and which are swept."""

    units: Mapping[str, pint.Unit]
    given: Mapping[str, pint.Unit]
    swept: Collection[str] = ()

    def matches(self, span: Span, names: Sequence[str], target: str | None) -> Iterator[Match]:
        """The catalogued forms in a span over `names`. The target can only be a response."""
        able = roles([name for name in names if name in self.units], self.units, self.swept, target)
        best_first = {kind: sorted(fits, key=fits.__getitem__) for kind, fits in able.items()}
        for order, (form, kinds) in enumerate(zip(CATALOGUE, _KINDS, strict=True)):
            for columns in islice(
                product(*(best_first.get(k, ()) for k in kinds)), MOST_ASSIGNMENTS
            ):
                responds = columns[0] == target and form.use is not Use.GROUP
                if not responds and (target in columns or form.use is Use.TARGET):
                    continue
                powers = dict(zip(columns, _RAYS[order], strict=True))
                vector = tuple(powers.get(name, 0) for name in names)
                if len(powers) < len(columns) or vector not in span:
                    continue
                filled = dict(zip(kinds, columns, strict=True))
                fits = [able[kind][column] for kind, column in filled.items()]
                guesses, unsure = fits[responds:].count(Fit.GUESSED), Fit.GUESSED in fits
                # Among equals, a diameter goes before another length, and mu before mu_w.
                is_diameter = able.get("D", {}).get(filled.get("L", "")) is Fit.NAMED
                letters = sum(map(len, columns))
                yield Match(
                    {filled[kind]: power for kind, power in form.factors},
                    ray(vector),
                    None if unsure else self._name(form.name, filled, able.get("x", {})),
                    guesses,
                    (guesses, unsure, order, fits.count(Fit.ANY), not is_diameter, letters),
                )

    def _name(
        self, name: str | None, filled: Mapping[str, str], positions: Mapping[str, Fit]
    ) -> str | None:
        if name is None or not all(self._counts_cycles(filled[k]) for k in CYCLIC if k in filled):
            return None
        if "{}" in name:
            column = next(iter(filled.values()))
            return name.format(column) if column.isidentifier() else None
        length = filled.get("L", "")
        return f"{name}_{length}" if positions.get(length) is Fit.NAMED else name

    def _counts_cycles(self, column: str) -> bool:
        """True of Hz and 1/min. An rpm is 2 pi/60 in SI, and SI units no longer show the radian."""
        unit = self.given.get(column)
        return unit is not None and "radian" not in f"{(1 * unit).to_root_units().units:D}"

    def sure_name(self, group: Group, target: str | None = None) -> str | None:
        """The name of exactly this group, if sure: a lone column's own, or a catalogued one."""
        names = sorted(group.exponents)
        if list(group.exponents.values()) == [1] and not group.absolute:
            return names[0]
        span = Span().plus([ray(group.exponents[name] for name in names)])
        found = (
            match for t in dict.fromkeys([target, None]) for match in self.matches(span, names, t)
        )
        named = [match for match in found if match.name and match.exponents == group.exponents]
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
        is_free = wish not in given and (
            is_column or (wish not in taken and wanted.count(wish) == 1)
        )
        name = group.name or (wish if is_free else None)
        spare = (f"Pi_{i}" for i in count(0 if first_is_target and not result else 1))
        name = name or next(n for n in spare if n not in used)
        used.add(name)
        given.add(name)
        result.append(group.named(name))
    return tuple(result)
