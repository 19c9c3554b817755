"""The products of powers that a law can be built from, and what each costs to write down."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from math import log

import numpy as np
import pint
from numpy.typing import NDArray

from physfeat.groups.dimensions import Dimensions, dimension_of
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.groups.span import Ray, Span, ray
from physfeat.laws.evaluate import Array

# The exponent of each factor's magnitude, then 1 or 0 for whether each signed factor's sign counts.
Monomial = tuple[float, ...]

# Costs are in nats. A group that discovery has vouched for costs this share of its definition.
VOUCHED = 0.4
# Each group that discovery left out costs this much more.
UNVOUCHED = 2.0
# An `Abs` where a whole power would do, or a sign where it would not.
SIGN = 2.0
# Past this many groups, exponents are fitted only along those of the inputs that discovery kept.
MOST_FITTED = 8
# The logarithm that stands for zero: its positive multiples underflow, its negative ones overflow.
LOG_ZERO = -1e6
# Exponents are held as floats, which tell fractions apart up to this denominator.
LARGEST_DENOMINATOR = 100_000
# Groups whose logarithms are this near to dependent on the rows cannot be told apart.
COLLINEAR = 1e-9
# A long table keeps fewer evaluated monomials: about this many numbers in all.
CACHED_VALUES = 8_000_000


@lru_cache(maxsize=4096)
def exact(exponent: float) -> Fraction:
    """The fraction that a float stands for."""
    return Fraction(exponent).limit_denominator(LARGEST_DENOMINATOR)


@lru_cache(maxsize=4096)
def _tidy(exponent: float) -> float:
    return float(exact(exponent))


def rational_cost(number: Fraction | float) -> float:
    """The cost of a non-zero exact number."""
    numerator, denominator = number.as_integer_ratio()
    return 0.5 + 0.7 * log(abs(numerator)) + 1.2 * log(denominator)


class Space:
    """Monomials in some factors: input columns, and sums of them."""

    def __init__(
        self,
        found: Scaling,
        factors: Mapping[str, Array],
        units: Mapping[str, pint.Unit],
        sums: Mapping[str, Mapping[str, int]],
        *,
        narrow: bool = False,
        plain: bool = False,
    ) -> None:
        """A `narrow` space has only the discovered scale and groups, and nothing periodic.

        A `plain` one has no sums.
        """
        self._arguments, self.narrow = (found, factors, units, sums), narrow
        self.found, self.sums, self.names = found, sums, sorted(factors)
        self.size = len(self.names)
        self._barred = [i for i, name in enumerate(self.names) if plain and name in sums]
        self.signed = [i for i, name in enumerate(self.names) if (factors[name] < 0).any()]
        self.with_zeros = [i for i, name in enumerate(self.names) if not factors[name].all()]
        logs = [np.log(np.abs(factors[name][factors[name] != 0])) for name in self.names]
        self.centre = np.array([each.mean() if each.size else 0.0 for each in logs])
        self._covariance = np.cov([_logs(factors[name]) for name in self.names]).reshape(
            self.size, -1
        )
        self.units = {name: units[next(iter(sums.get(name, [name])))] for name in self.names}
        self._wanted = dimension_of(found.scale, units)
        self.one: Monomial = (0.0,) * (self.size + len(self.signed))
        # Cached for each space, so that they are freed with it.
        self.times, self.ray = cache(self._times), cache(self._ray)
        self.group_cost, self.scale_cost = cache(self._group_cost), cache(self._scale_cost)
        self.base, self.typical = cache(self._base), cache(self._typical)
        self.varies, self.is_inverted = cache(self._varies), cache(self._is_inverted)
        self.coordinates, self._inverse = cache(self._coordinates), cache(self._pseudoinverse)
        self.scale, self.groups = self.of(found.scale), [self.of(g) for g in found.groups]
        self._vouched = {self.ray(group): group for group in self.groups}
        self._span = Span().plus(self._vouched)

    def restricted(self, *, narrow: bool = False, plain: bool = False) -> "Space":
        """A part of this space, whose monomials are written in the same way."""
        return Space(*self._arguments, narrow=narrow, plain=plain)

    def is_vouched(self, monomial: Monomial) -> bool:
        """Whether a dimensionless monomial is a product of the discovered groups."""
        return self.group_cost(monomial)[0] in self._span

    def of(self, group: Group) -> Monomial:
        """A group as a monomial."""
        plain = {name: group.exponents.get(name, 0) for name in self.names}
        exponents = [float(e + group.exponents.get(f"|{name}|", 0)) for name, e in plain.items()]
        signed = [self.names[i] for i in self.signed]
        return (*exponents, *(float(plain[n] % 2 == 1 and n not in group.absolute) for n in signed))

    def group(self, monomial: Monomial) -> Group:
        """A monomial as a group. A sign that no whole power can carry is written `x/|x|`."""
        exponents = dict(zip(self.names, map(exact, monomial), strict=False))
        sums, absolute = dict(self.sums), set()
        for name, counts in zip(
            (self.names[i] for i in self.signed), monomial[self.size :], strict=True
        ):
            if counts and exponents[name] % 2 != 1:
                exponents[f"|{name}|"], exponents[name] = exponents[name] - 1, Fraction(1)
                sums[f"|{name}|"] = sums.get(name, {name: 1})
                absolute.add(f"|{name}|")
            elif not counts and exponents[name] % 2:
                absolute.add(name)
        return Group(exponents, None, sums, frozenset(absolute))

    def rounded(self, vector: Iterable[float]) -> Monomial:
        """The monomial that a sum of monomials stands for, rid of rounding."""
        entries = tuple(map(_tidy, vector))
        return entries[: self.size] + tuple([float(e % 2 == 1) for e in entries[self.size :]])

    def _times(self, first: Monomial, second: Monomial, power: float = 1) -> Monomial:
        """`first * second**power`. A power that is not whole is one of the magnitude."""
        second = self.magnitude(second) if power % 1 else second
        return self.rounded([a + power * b for a, b in zip(first, second, strict=True)])

    def power(self, monomial: Monomial, power: float) -> Monomial:
        """`monomial**power`."""
        return self.times(self.one, monomial, power)

    def magnitude(self, monomial: Monomial) -> Monomial:
        """`abs(monomial)`."""
        return monomial[: self.size] + self.one[self.size :]

    def with_signs(self, monomial: Monomial) -> Monomial:
        """A magnitude with the signs of its odd powers."""
        return monomial[: self.size] + tuple(float(monomial[i] % 2 == 1) for i in self.signed)

    def _ray(self, monomial: Monomial) -> Ray:
        """The direction that a monomial shares with its powers."""
        return ray(map(exact, monomial[: self.size]))

    def _base(self, monomial: Monomial) -> Monomial:
        """The discovered or whole-numbered group, unsigned, of which this is a positive power."""
        direction = self.ray(monomial)
        base = self.magnitude(self._vouched.get(direction, tuple(map(float, direction))))
        return base if np.dot(base, monomial) > 0 else self.power(base, -1)

    def _typical(self, monomial: Monomial) -> float:
        """The mean logarithm of a monomial's magnitude."""
        return float(self.centre @ monomial[: self.size])

    def is_lone(self, monomial: Monomial) -> bool:
        """Whether it is one input alone, which may be an angle."""
        return list(filter(None, monomial[: self.size])) == [1]

    def is_finite(self, monomial: Monomial) -> bool:
        """False if it divides by a factor that is zero on some row."""
        return all(monomial[i] >= 0 for i in self.with_zeros)

    def _admits(self, monomial: Monomial) -> bool:
        return self.is_finite(monomial) and not any(monomial[i] for i in self._barred)

    def _is_inverted(self, monomial: Monomial) -> bool:
        """Whether it is a negative power of a discovered group, or else typically above one."""
        if base := self._vouched.get(self.group_cost(monomial)[0]):
            return bool(np.dot(base[: self.size], monomial[: self.size]) < 0)
        return self.typical(monomial) > 0

    def _varies(self, monomial: Monomial) -> bool:
        """False if its magnitude is the same on every row."""
        exponents = np.array(monomial[: self.size])
        spread = np.abs(exponents) @ np.sqrt(np.diag(self._covariance))
        return bool(exponents @ self._covariance @ exponents > 1e-12 * spread**2 + 1e-20)

    def _group_cost(self, monomial: Monomial) -> tuple[Ray, float, float]:
        """The group of which a monomial is a power, its definition's cost, and the power's."""
        direction = self.ray(monomial)
        if not any(direction):
            return direction, 0.0, self._sign_cost(monomial)
        base = self._vouched.get(direction, direction)
        definition = _written(base[: self.size]) * (VOUCHED if direction in self._span else 1)
        definition += 0 if direction in self._span else UNVOUCHED
        power = next(exact(a / b) for a, b in zip(monomial, base, strict=False) if b)
        return (
            direction,
            definition,
            rational_cost(power or Fraction(1, LARGEST_DENOMINATOR)) + self._sign_cost(monomial),
        )

    def _scale_cost(self, monomial: Monomial) -> float:
        """The cost of a monomial with the target's dimension."""
        cost = _written(monomial[: self.size]) + self._sign_cost(monomial)
        direction, _, power = self.group_cost(self.times(monomial, self.scale, -1))
        if direction not in self._span:
            return cost + UNVOUCHED
        if any(direction) and direction not in self._vouched:
            return cost
        return min(cost, VOUCHED * _written(self.scale[: self.size]) + power)

    def _sign_cost(self, monomial: Monomial) -> float:
        signs = zip(self.signed, monomial[self.size :], strict=True)
        return SIGN * any(monomial[i] % 2 != counts for i, counts in signs)

    def _monomials(
        self, dimensions: Dimensions, vectors: Iterable[Sequence[Fraction]]
    ) -> list[Monomial]:
        return [self.of(dimensions.group(vector)) for vector in vectors]

    @cached_property
    def _dimensions(self) -> Dimensions:
        return Dimensions.of(self.units)

    @cached_property
    def circuits(self) -> list[Monomial]:
        """The discovered groups and the sparse ones, cheapest first, the way up that is finite."""
        sparse = self._monomials(self._dimensions, self._dimensions.circuits)
        both = [way for group in sparse for way in (self.power(group, -1), group)]
        distinct = {self.ray(g): g for g in (*both, *self.groups) if self._admits(g)}
        usable = [
            group for group in distinct.values() if self.varies(group) or any(group[self.size :])
        ]
        usable = [group for group in usable if self.is_vouched(group) or not self.narrow]
        return sorted(usable, key=lambda group: self.group_cost(group)[1])

    @cached_property
    def scales(self) -> list[Monomial]:
        """The discovered scale and the sparse ones, cheapest first."""
        sparse = self._monomials(self._dimensions, self._dimensions.scales(self._wanted))
        usable = filter(self._admits, dict.fromkeys([self.scale, *sparse]))
        return ([] if self.narrow else sorted(usable, key=self.scale_cost)) or [self.scale]

    @cached_property
    def basis(self) -> list[Monomial]:
        """The shortest groups that span all and that the rows can tell apart."""
        pool = sorted(filter(self.varies, self.circuits), key=lambda g: _written(g[: self.size]))
        if len(self._dimensions.null_space) > MOST_FITTED:
            kept = np.any([self.scale, *self.groups], axis=0)
            pool = [group for group in pool if kept[np.flatnonzero(group)].all()]
        basis: list[Monomial] = []
        for group in pool:
            rows = np.array([*basis, group])[:, : self.size]
            products = rows @ self._covariance @ rows.T
            lengths = np.sqrt(products.diagonal())
            if np.linalg.eigvalsh(products / lengths / lengths[:, None])[0] > COLLINEAR:
                basis.append(group)
        return basis

    def _coordinates(self, monomial: Monomial, *basis: Monomial) -> tuple[float, ...]:
        """The powers of `basis` that come nearest to a monomial."""
        powers = (monomial[: self.size] @ self._inverse(basis)).round(13)
        return tuple(map(_tidy, powers.tolist()))

    def _pseudoinverse(self, basis: tuple[Monomial, ...]) -> Array:
        return np.linalg.pinv(np.reshape(basis, (len(basis), len(self.one)))[:, : self.size])


def _written(exponents: Iterable[float]) -> float:
    return sum(rational_cost(exact(exponent)) for exponent in exponents if exponent)


def _logs(values: Array) -> Array:
    """Logarithms of magnitudes, with zeros a step below the smallest."""
    magnitudes = np.abs(values)
    return np.log(
        np.where(values == 0, magnitudes.min(where=values != 0, initial=1) / 3, magnitudes)
    )


class Points:
    """Rows of factor values, on which monomials can be evaluated."""

    def __init__(self, space: Space, table: Mapping[str, Array]) -> None:
        self.space, self.table = space, table
        values = np.column_stack([table[name] for name in space.names])
        self._logs = np.log(np.abs(values), where=values != 0, out=np.full(values.shape, LOG_ZERO))
        self._negative = (values[:, space.signed] < 0).astype(float)
        self.zeros = np.zeros(len(values))
        room = int(np.clip(CACHED_VALUES // max(len(values), 1), 8, 256))
        self.monomial = lru_cache(maxsize=room)(lambda monomial: self.monomials([monomial])[0])
        self.centred_log = lru_cache(maxsize=room // 4)(self._centred_log)

    def __len__(self) -> int:
        return len(self._logs)

    def take(self, rows: NDArray[np.intp]) -> "Points":
        """Some of the rows."""
        return Points(self.space, {name: values[rows] for name, values in self.table.items()})

    def monomials(self, monomials: Sequence[Monomial] | Array) -> Array:
        """The values of monomials, a row for each."""
        table = np.reshape(monomials, (len(monomials), len(self.space.one)))
        exponents, signs = table[:, : self.space.size], table[:, self.space.size :]
        values: Array = np.exp(exponents @ self._logs.T)
        return values * (1 - 2 * (signs @ self._negative.T % 2)) if signs.any() else values

    def _centred_log(self, monomial: Monomial) -> Array:
        return self._logs @ monomial[: self.space.size] - self.space.typical(monomial)

    def positions(self, groups: Sequence[Monomial]) -> Array:
        """Each row's standardised logarithm of each group, a column for each."""
        logs = np.column_stack(
            [_logs(values) for values in self.monomials(groups)] or [np.zeros(len(self))]
        )
        result: Array = (logs - logs.mean(axis=0)) / (logs.std(axis=0) + 1e-12)
        return result
