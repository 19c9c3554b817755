"""Products of powers as people write them: read from sympy, and printed in their given order."""

from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any

import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.groups.labels import labels, latex_operand, operand, printable, text

Exponents = Mapping[str, Fraction]
HALF = Fraction(1, 2)


def factors_of(
    monomial: Any,
) -> tuple[dict[str, Any], dict[str, dict[str, int]], frozenset[str]]:
    """The exponents, the sums and the factors under `Abs` of a sympy monomial."""
    exponents: dict[str, Any] = {}
    sums: dict[str, dict[str, int]] = {}
    magnitudes: dict[str, Any] = {}

    def refuse(part: Any) -> PhysfeatError:
        return PhysfeatError(
            f"A group is a product of powers of columns, and {part!r} is not. Give a mapping such "
            "as {'U': 1, 'D': 1, 'nu': -1}, or a product of sympy symbols with no coefficient."
        )

    def visit(part: Any, power: sp.Expr, by_magnitude: bool) -> None:
        if isinstance(part, sp.Mul):
            for factor in part.args:
                visit(factor, power, by_magnitude)
        elif isinstance(part, sp.Pow) and part.exp.is_Number:
            visit(part.base, power * part.exp, by_magnitude)
        elif isinstance(part, sp.Abs):
            visit(part.args[0], power, True)
        elif isinstance(part, sp.Symbol | sp.Add):
            terms = part.as_coefficients_dict()
            if not all(term.is_Symbol and k.is_Integer for term, k in terms.items()):
                raise refuse(part)
            signs = dict(sorted(((s.name, int(k)) for s, k in terms.items()), key=lambda t: -t[1]))
            name = part.name if part.is_Symbol else sum_name(signs)
            sums.update({} if part.is_Symbol else {name: signs})
            side = magnitudes if by_magnitude else exponents
            side[name] = side.get(name, 0) + power
        elif part is not sp.S.One:
            raise refuse(part)

    visit(monomial, sp.S.One, False)
    absolute = set()
    for name, power in magnitudes.items():
        factor = magnitude_of(name) if name in exponents else name
        sums.update({factor: sums.get(name, {name: 1})} if factor != name else {})
        exponents[factor] = power
        absolute.add(factor)
    return exponents, sums, frozenset(absolute)


def magnitude_of(name: str) -> str:
    """What a quantity's magnitude is called in a product that has its sign too, as `U*|U|` has."""
    return f"|{name}|"


def signed_twins(exponents: Collection[str]) -> dict[str, str]:
    """For each such magnitude among some factors, the quantity that it is of."""
    return {magnitude_of(name): name for name in exponents if magnitude_of(name) in exponents}


def sum_name(terms: Mapping[str, int], printer: Callable[[Any], str] = text) -> str:
    """A sum of columns in their given order, such as `T_w - T_inf`."""
    words = (("- " if k < 0 else "+ ") + printer(abs(k) * sp.Symbol(c)) for c, k in terms.items())
    return " ".join(words).removeprefix("+ ")


def radicals(exponents: Exponents) -> list[tuple[dict[str, int], Fraction]]:
    """Whole powers of factors and the power of their product: square roots share one radical."""
    under: dict[Fraction, dict[str, int]] = {Fraction(1): {}}
    for name, e in exponents.items():
        outer = Fraction(1, e.denominator) if e.denominator <= 2 else abs(e)
        under.setdefault(outer, {})[name] = int(e / outer)
    result, has_top = [], any(e > 0 for e in under[Fraction(1)].values())
    for outer, inner in under.items():
        powers = list(inner.values())
        # Turned over as in u/sqrt(mu*dudy/rho), but not so as to leave a bare 1 on top.
        is_below = outer != 1 and powers[0] < 0 and sum(powers) < 0
        sign = -1 if is_below and (has_top or max(powers) < 0) else 1
        result.append(({name: sign * e for name, e in inner.items()}, sign * outer))
    return result


def _fraction(
    exponents: Exponents,
    power: Callable[[str, Fraction], str],
    root: Callable[[str, Fraction], str],
    ratio: Callable[[list[str], list[str]], str],
) -> str:
    def sides(inner: Mapping[str, int]) -> tuple[list[str], list[str]]:
        top = [power(name, Fraction(e)) for name, e in inner.items() if e > 0]
        return top, [power(name, Fraction(-e)) for name, e in inner.items() if e < 0]

    (whole, _), *roots = radicals(exponents)
    top, bottom = sides(whole)
    for inner, outer in roots:
        if len(inner) == 1 and abs(outer) != HALF:
            shown = power(next(iter(inner)), abs(outer))
        else:
            shown = root(ratio(*sides(inner)), abs(outer))
        (top if outer > 0 else bottom).append(shown)
    return ratio(top, bottom)


def as_text(exponents: Exponents, absolute: Collection[str]) -> str:
    """Such as `y*sqrt(dudy_w/nu)`."""

    def raised(base: str, e: Fraction) -> str:
        return base if e == 1 else f"{base}**{e}" if e.denominator == 1 else f"{base}**({e})"

    def power(name: str, e: Fraction) -> str:
        if name in absolute:
            return raised(f"abs({printable(signed_twins(exponents).get(name, name))})", e)
        return printable(name) if exponents == {name: 1} else raised(operand(name), e)

    def root(inner: str, e: Fraction) -> str:
        return f"sqrt({inner})" if e == HALF else raised(f"({inner})", e)

    def ratio(top: list[str], bottom: list[str]) -> str:
        below = f"/({'*'.join(bottom)})" if len(bottom) > 1 else "".join(f"/{b}" for b in bottom)
        return ("*".join(top) or "1") + below

    return _fraction(exponents, power, root, ratio)


def as_latex(exponents: Exponents, absolute: Collection[str]) -> str:
    """Such as `\\frac{\\rho\\,U\\,D}{\\mu}`."""
    shown = labels(exponents)
    shown |= {twin: shown[name] for twin, name in signed_twins(exponents).items()}

    def power(name: str, e: Fraction) -> str:
        base = shown[name] if exponents == {name: 1} else latex_operand(name, shown[name])
        base = rf"\left|{shown[name]}\right|" if name in absolute else base
        if e == 1:
            return base
        return root(base, e) if "^" in base else f"{base}^{{{e}}}"

    def root(inner: str, e: Fraction) -> str:
        return rf"\sqrt{{{inner}}}" if e == HALF else rf"\left({inner}\right)^{{{e}}}"

    def ratio(top: list[str], bottom: list[str]) -> str:
        above, below = r"\,".join(top) or "1", r"\,".join(bottom)
        return rf"\frac{{{above}}}{{{below}}}" if bottom else above

    return _fraction(exponents, power, root, ratio)
