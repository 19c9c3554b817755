"""Choosing among the equivalent scales, bases and powers of one answer."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd

from physfeat.groups.group import Group
from physfeat.groups.naming import Match, Namer
from physfeat.groups.scaling import Scaling
from physfeat.groups.span import Ray, Span, ray

Exponents = Mapping[str, Fraction]

# A root reads a little worse than a square.
ROOT_COST = 0.25
# A curve is read against its swept input, so that exponent is the one to keep simple.
SWEPT_WEIGHT = 5


def cost(exponents: Iterable[Fraction]) -> float:
    """How long some exponents are to read: 1 for 1, 2 for 2, 2.25 for 1/2."""
    return sum(_cost(e.numerator, e.denominator) for e in exponents if e)


def _cost(numerator: int, denominator: int) -> float:
    common = gcd(numerator, denominator)
    top, bottom = abs(numerator) // common, abs(denominator) // common
    return top + bottom - 1 + ROOT_COST * (bottom > 1)


class Rewriter:
    """The forms of one answer. Its columns are sorted, so no choice depends on their order."""

    def __init__(self, scaling: Scaling, namer: Namer, signed: frozenset[str]) -> None:
        parts = (scaling.scale, *scaling.groups)
        used = {name for part in parts for name in part.exponents}
        self.scaling, self.signed = scaling, signed & used
        self.swept = used.intersection(namer.swept)
        self.names = [scaling.target, *sorted(used, key=lambda n: (n not in self.swept, n))]
        self.sums = {name: terms for part in parts for name, terms in part.sums.items()}
        self.magnitudes = frozenset().union(*(part.absolute for part in parts)) - signed
        self.span = Span().plus(self._ray(group.exponents) for group in scaling.groups)
        self.whole = self.span.plus([self._ray(scaling.reduced.exponents)])
        self.matches: dict[Ray, list[Match]] = {}
        for match in namer.matches(self.whole, self.names, scaling.target):
            self.matches.setdefault(match.ray, []).append(match)
        self.rays = sorted({*self.whole.sparse, *self.matches}, reverse=True)
        # The columns of the leading number are the reference quantities: D, rather than ks.
        numbers = [match for r, found in self.matches.items() if not r[0] for match in found]
        leading = min(numbers, key=lambda match: match.rank, default=None)
        self.references = set(leading.exponents if leading else ())

    def scale(self) -> Group:
        """The best scale: free of swept inputs, then catalogued, then short."""
        grouped = self._parities(r for r in self.rays if not r[0])
        given = self.scaling.scale
        has_sign = self.signed - given.absolute
        is_real = all(given.exponents.get(name, 1).denominator == 1 for name in has_sign)
        sign = self._odd(given.exponents, has_sign)
        for vector in sorted((r for r in self.rays if r[0]), key=self._scale_rank):
            exponents = self._exponents(vector, -vector[0])
            if vector in self.matches:
                written = min(self.matches[vector], key=lambda match: match.rank).exponents
                exponents = {name: exponents[name] for name in written}
            del exponents[self.scaling.target]
            roots = frozenset(n for n in self.signed if exponents.get(n, 1).denominator > 1)
            for absolute in (roots, self._odd(exponents, self.signed)):
                # The law can absorb only a change of sign that the groups show.
                if not is_real or sign ^ self._odd(exponents, self.signed - absolute) in grouped:
                    return Group(exponents, None, self.sums, absolute | self.magnitudes)
        return given

    def _scale_rank(self, vector: Ray) -> tuple[object, ...]:
        powers = {n: e for n, e in zip(self.names[1:], vector[1:], strict=True) if e}
        match = min(self.matches.get(vector, ()), key=lambda match: match.rank, default=None)
        is_sure = match is not None and not match.guesses
        return (
            len(self.swept & powers.keys()),
            sum(powers.get(name, 0) % vector[0] != 0 for name in self.signed),
            0 if is_sure else 1 if len(powers) <= 1 else 2 if match else 3,
            match.rank if match else (),
            len(powers),
            len(powers.keys() - self.references),
            sum(_cost(e, vector[0]) for e in powers.values()),
            sum(e > 0 for e in powers.values()),
        )

    def basis(self, kept: Sequence[Group], scale: Group) -> list[Group]:
        """The best groups to complete `kept`.

        Plain ratios such as ks/D come last, but are counted on from the start: a second
        Reynolds number would only restate one of them.
        """
        left = [r for r in self.rays if not r[0]]
        ratios = {r for r in left if len(r) - r.count(0) <= 2}
        chosen = [self._ray(group.exponents) for group in kept]
        groups: list[Group] = []
        while len(taken := Span().plus(chosen)) < len(self.span):
            left = [r for r in left if r not in taken]
            reached = taken.plus(ratios)
            known = {name for group in (scale, *kept, *groups) for name in group.exponents}
            queue = sorted(
                left,
                key=lambda r: (
                    r in reached,
                    r not in ratios and r in reached,
                    self._group_rank(r, known),
                ),
            )
            best = next((r for r in queue if self._keeps_signs([*chosen, r])), queue[0])
            chosen.append(best)
            groups.append(self._written(best, known))
        return sorted(groups, key=lambda group: self.swept.isdisjoint(group.exponents))

    def power(self, group: Group, scale: Group) -> Group:
        """The best power of one group."""
        return self._written(self._ray(group.exponents), set(scale.exponents))

    def _group_rank(self, vector: Ray, known: set[str]) -> tuple[object, ...]:
        powers = {name: e for name, e in zip(self.names, vector, strict=True) if e}
        match = self._form(vector)
        return (
            (0, *match.rank) if match else (1,),
            len({e > 0 for name, e in powers.items() if name in self.swept}) > 1,
            len(powers),
            len(self.swept & known & powers.keys()),
            sum(map(abs, vector)),
            len(powers.keys() - known),
        )

    def _form(self, vector: Ray) -> Match | None:
        """The best catalogued form in this direction that is not upside down in swept inputs."""

        def is_upright(match: Match) -> bool:
            return max((e for n, e in match.exponents.items() if n in self.swept), default=1) > 0

        upright = filter(is_upright, self.matches.get(vector, ()))
        return min(upright, key=lambda match: match.rank, default=None)

    def _written(self, vector: Ray, known: set[str]) -> Group:
        """The power of a direction to show: catalogued, or else the shortest; real in any case."""
        powers = {name: e for name, e in zip(self.names, vector, strict=True) if e}
        signed = gcd(*(powers.get(name, 0) for name in self.signed))
        if match := self._form(vector):
            written = match.exponents
            if signed:
                first = next(iter(written))
                stretch = abs(powers[first] / written[first]) / signed
                written = {name: e * stretch for name, e in written.items()}
            return Group(written, None, self.sums, self.magnitudes)

        def length(divisor: int) -> float:
            weights = (SWEPT_WEIGHT if name in self.swept else 1 for name in powers)
            return sum(w * _cost(e, divisor) for w, e in zip(weights, powers.values(), strict=True))

        divisor = signed or min(sorted({1, *map(abs, powers.values())}), key=length)
        swept = [e for name, e in powers.items() if name in self.swept]
        leanings = (
            sum(1 if e > 0 else -1 for e in swept),
            min(powers.values()) > 0,
            -sum({1 if e > 0 else -1 for name, e in powers.items() if name in known}),
            sum(powers.values()),
        )
        divisor = divisor if next(filter(None, leanings), 1) > 0 else -divisor
        return Group(self._exponents(vector, divisor), None, self.sums, self.magnitudes)

    def _keeps_signs(self, vectors: Sequence[Ray]) -> bool:
        """False for a pair such as a*b and a/b, which gives the size of a but not its sign."""
        independent = Span().plus(self._signed_part(vector) for vector in vectors)
        return len(self._parities(vectors)) == len(independent)

    def _signed_part(self, vector: Ray) -> Ray:
        return ray(e for name, e in zip(self.names, vector, strict=True) if name in self.signed)

    def _parities(self, vectors: Iterable[Ray]) -> "_Signs":
        names = [name for name in self.names if name in self.signed]
        parts = (self._signed_part(vector) for vector in vectors) if names else ()
        return _Signs(frozenset(n for n, e in zip(names, p, strict=True) if e % 2) for p in parts)

    def _odd(self, exponents: Exponents, among: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in among if exponents.get(name, 0) % 2)

    def _ray(self, exponents: Exponents) -> Ray:
        return ray(exponents.get(name, 0) for name in self.names)

    def _exponents(self, vector: Ray, divisor: int) -> dict[str, Fraction]:
        return {n: Fraction(e, divisor) for n, e in zip(self.names, vector, strict=True) if e}


class _Signs:
    """The products of signs that follow from some given ones. Each is a set of signed inputs."""

    def __init__(self, given: Iterable[frozenset[str]]) -> None:
        self.rows: list[frozenset[str]] = []
        for sign in given:
            if rest := self._rest(sign):
                self.rows.append(rest)

    def _rest(self, sign: frozenset[str]) -> frozenset[str]:
        for row in self.rows:
            sign = sign ^ row if min(row) in sign else sign
        return sign

    def __contains__(self, sign: frozenset[str]) -> bool:
        return not self._rest(sign)

    def __len__(self) -> int:
        return len(self.rows)
