"""Reading a unit as an engineer writes it, and writing one so that it reads back the same."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, cast

import pint
from pint.util import UnitsContainer, to_units_container

from physfeat.errors import UnitError
from physfeat.quantities import vocabulary as words
from physfeat.quantities.grammar import LARGEST_POWER, Factor, factors, tidy

# Room for seven base units under their full names, twice over.
LONGEST_UNIT = 200
# pint's names of this length are words, such as `stokes`. Shorter ones collide with symbols.
SHORTEST_NAME = 4
# A float power such as 0.333... is read as the nearest fraction with at most this denominator.
LARGEST_DENOMINATOR = 9999
# Leaves room in a double for the values that are multiplied by it.
SMALLEST_FACTOR = 1e-150

Powers = dict[str, Fraction]

_GAUGE = re.compile(r"(?i)(psi|m?bar|[khm]?pa|atm)[ _,(-]*(g|gauge|gage)\)?")
_ABSOLUTE = re.compile(r"(?i)(psi|m?bar|[khm]?pa|atm)[ _,(-]+(?:a|abs)\)?")
_SHORT = {name: symbol for symbol, name in reversed(words.SYMBOLS.items())}


def registry() -> Any:
    """pint's application registry, in which users define their own units."""
    return pint.get_application_registry().get()  # type: ignore[no-untyped-call]


def parse_unit(text: str) -> pint.Unit:
    """The unit that `text` means. Raises `UnitError` if it is unknown or has two readings.

    >>> unit_text(parse_unit("W/m2K"))
    'W/(m^2*K)'
    """
    return _parse(text, registry(), False)


def parse_common_unit(text: str) -> pint.Unit:
    """As `parse_unit`, for text that may be no unit at all: pint's `point` or `alpha` is none."""
    return _parse(text, registry(), True)


def as_unit(unit: object) -> pint.Unit:
    """A string, or a pint unit of any registry, as a checked unit of the application registry."""
    if isinstance(unit, pint.Unit):
        return parse_unit(unit_text(unit))
    if isinstance(unit, str) or (isinstance(unit, int) and unit == 1):
        return parse_unit(str(unit))
    raise UnitError(f"A unit is a string such as 'm/s' or a pint unit, not {type(unit).__name__}.")


def unit_text(unit: pint.Unit) -> str:
    """A short spelling, such as `m^2/s`, that `parse_unit` reads back to the same unit."""
    powers = powers_of(unit)
    short = _spell({_SHORT.get(name, name): power for name, power in powers.items()})
    with suppress(UnitError):
        if powers_of(parse_unit(short)) == powers:
            return short
    return _spell(powers)


def powers_of(unit: pint.Unit) -> Powers:
    """pint's name for each factor of a unit, with its power."""
    return {
        name: Fraction(float(cast(float, power))).limit_denominator(LARGEST_DENOMINATOR)
        for name, power in to_units_container(unit).items()
    }


def to_si(unit: pint.Unit) -> tuple[pint.Unit, float, float]:
    """The SI unit of the same dimension, and the factor and offset that convert to it."""
    return _to_si(registry(), tuple(powers_of(unit).items()))


@lru_cache(maxsize=1024)
def _to_si(units: Any, powers: tuple[tuple[str, Fraction], ...]) -> tuple[pint.Unit, float, float]:
    # Root units, unlike base units, do not follow a user's choice of default system.
    unit, step = _build(dict(powers)), _build({_difference(name): p for name, p in powers})
    roots = powers_of(units.get_root_units(step)[1])
    base = {
        "kilogram" if name == "gram" else name: power
        for name, power in roots.items()
        if units.get_dimensionality(name)
    }
    si = _named_si(units).get(unit.dimensionality, _build(base))
    factor = float(units.Quantity(1.0, step).m_as(si))
    offset = float(units.Quantity(0.0, unit).m_as(si))
    return si, float(f"{factor:.15g}") if _is_round(factor) else factor, offset


def _is_round(factor: float) -> bool:
    """Whether a factor is a short decimal but for pint's rounding, as 0.9999999999999999 is."""
    return math.isclose(factor, float(f"{factor:.9g}"), rel_tol=1e-15)


@cache
def _named_si(units: Any) -> dict[Any, pint.Unit]:
    return {unit.dimensionality: unit for unit in map(parse_unit, words.NAMED_SI)}


@lru_cache(maxsize=1024)
def _parse(text: str, units: Any, common: bool) -> pint.Unit:
    try:
        if len(text) > LONGEST_UNIT:
            raise UnitError(f"it is longer than {LONGEST_UNIT} characters. Give the unit alone")
        unit = _read(tidy(text), common)
        with suppress(OverflowError):
            if SMALLEST_FACTOR < abs(units.get_root_units(unit, False)[0]) < 1 / SMALLEST_FACTOR:
                return unit
        raise UnitError("its size is out of range. Use units nearer to SI")
    except UnitError as error:
        shown = text if len(text) <= 40 else text[:40] + "..."
        raise UnitError(f"Cannot read the unit {shown!r}: {error}.") from None


def _read(text: str, common: bool) -> pint.Unit:
    if text.replace(" ", "") in ("", "-", "--", "(-)", "()"):
        return _build({})
    if gauge := _GAUGE.fullmatch(text):
        raise UnitError(
            f"a gauge pressure depends on the ambient one. Write {gauge[1]!r} to use it as a "
            "pressure difference, or add the ambient pressure to the values first"
        )
    if absolute := _ABSOLUTE.fullmatch(text):
        text = absolute[1]
    found = factors(text, lambda word: _lookup(word, common) is not None)
    strict = _powers(found, common, loose=False)
    alone = len(found) == 1 and found[0].written * found[0].strict == 1
    if alone and found[0].symbol in words.PLAIN_ALONE:
        return _build(strict)
    loose = _powers(found, common, loose=True)
    _refuse_weights(found, strict)
    if strict == loose:
        return _build(strict)
    familiar = [registry().get_dimensionality(each) for each in words.FAMILIAR]
    likely = [unit for unit in map(_build, (strict, loose)) if unit.dimensionality in familiar]
    if len(likely) != 1:
        readings = " or ".join(repr(_spell(_unmistakable(each))) for each in (loose, strict))
        raise UnitError(f"it has two readings. Write {readings}")
    return likely[0]


def _unmistakable(powers: Powers) -> Powers:
    short = {name: _SHORT.get(name, name) for name in powers}
    return {name if short[name] in words.TWO_WAYS else short[name]: powers[name] for name in powers}


def _powers(found: list[Factor], common: bool, loose: bool) -> Powers:
    """One reading of the factors. In a product, a degree is a temperature difference."""
    terms: list[tuple[str, Fraction]] = []
    for factor in found:
        if reason := words.REFUSED_POWERS.get((factor.symbol, factor.written)):  # type: ignore[arg-type]
            raise UnitError(f"it {reason}")
        symbols: tuple[str, ...] = words.JOINED.get(factor.symbol, (factor.symbol,))
        if factor.symbol in words.TWO_WAYS:
            symbols = words.TWO_WAYS[factor.symbol][loose]
        outer = factor.loose if loose else factor.strict
        for symbol, power in zip(symbols, [1] * (len(symbols) - 1) + [factor.written], strict=True):
            meaning = _lookup(symbol, common)
            if meaning is None:
                raise _unknown(symbol)
            terms += [(name, p * power * outer) for name, p in meaning.items()]
    if len(terms) == 1 and terms[0][1] == 1:
        return dict(terms)
    total: Powers = {}
    for name, exponent in terms:
        total[_difference(name)] = total.get(_difference(name), Fraction(0)) + exponent
    if any(abs(p) > LARGEST_POWER or p.denominator > LARGEST_DENOMINATOR for p in total.values()):
        raise UnitError(f"a power is not plausible. Use a simple fraction up to {LARGEST_POWER}")
    return {name: power for name, power in total.items() if power}


def _lookup(symbol: str, common: bool) -> Powers | None:
    units = registry()
    name = symbol if symbol in _SHORT else words.SYMBOLS.get(symbol)
    if name is None and _defined_by_user(symbol):
        name = symbol
    if name is None and (symbol.islower() or symbol[0].isupper()):  # but `kG` is no kilogram
        name = words.ANY_CASE.get(symbol.lower())
    if name is None and not common and symbol not in words.REFUSED:
        name = _spelled_out(symbol) or _spelled_out(symbol.lower())
    if name is None:
        return None
    unit = units.Unit(name)
    if not unit.dimensionality and units.Quantity(0.0, unit).m_as(""):
        raise UnitError(f"{symbol!r} {words.REFUSED['dB']}")
    if any(power % 1 for power in unit.dimensionality.values()):
        raise UnitError(f"{symbol!r} is a Gaussian unit, with no SI dimension. Convert it first")
    return powers_of(unit)


def _spelled_out(symbol: str) -> str | None:
    """pint's unit for a full name such as `kilonewtons`, but not for a prefix on a symbol."""
    if len(symbol) >= SHORTEST_NAME:
        for prefix, name, _ in registry().parse_unit_name(symbol):
            rest = symbol.removeprefix(prefix).removesuffix("s")
            if symbol.startswith(prefix) and (len(rest) >= SHORTEST_NAME or name in (rest, symbol)):
                if prefix and _difference(name) != name:
                    return None
                return str(prefix + name)
    return None


def _defined_by_user(symbol: str) -> bool:
    units = registry()
    known = any(not prefix for prefix, _, _ in units.parse_unit_name(symbol))
    return known and symbol in set(units) and symbol not in _stock_names()


@cache
def _stock_names() -> frozenset[str]:
    return frozenset(pint.UnitRegistry())


def _difference(name: str) -> str:
    """The unit of a difference: `delta_degree_Celsius` for `degree_Celsius`."""
    return f"delta_{name}" if registry().parse_unit_name(f"delta_{name}") else name


def _refuse_weights(found: list[Factor], powers: Powers) -> None:
    for factor in found:
        choices, lengths = words.WEIGHTS.get(factor.symbol.lower().removesuffix("s"), ("", set()))
        if factor.written * factor.strict == 1 and lengths & set(powers.items()):
            raise UnitError(f"{factor.symbol!r} could be a force or a mass here. Write {choices}")


def _unknown(symbol: str) -> UnitError:
    if symbol in words.REFUSED:
        return UnitError(f"{symbol!r} {words.REFUSED[symbol]}")
    alike = [repr(s) for s in (*words.SYMBOLS, *words.JOINED) if s.lower() == symbol.lower()]
    if alike:
        return UnitError(f"{symbol!r} is not a known symbol. Write {' or '.join(alike)}, if meant")
    return UnitError(
        f"{symbol!r} is not a known symbol. Separate factors with spaces, spell the unit out, "
        "or define it in pint's application registry"
    )


def _build(powers: Mapping[str, Fraction]) -> pint.Unit:
    plain = {name: int(p) if p.denominator == 1 else float(p) for name, p in powers.items()}
    return cast(pint.Unit, registry().Unit(UnitsContainer(plain)))


def _spell(powers: Mapping[str, Fraction]) -> str:
    def term(symbol: str, power: Fraction) -> str:
        if power == 1:
            return symbol
        return f"{symbol}^{power}" if power.denominator == 1 else f"{symbol}^({power})"

    above = "*".join(term(symbol, power) for symbol, power in powers.items() if power > 0) or "1"
    below = [term(symbol, -power) for symbol, power in powers.items() if power < 0]
    if len(below) > 1:
        return f"{above}/({'*'.join(below)})"
    return "/".join([above, *below])
