"""The syntax of a unit: symbols, powers, products and slashes. Meanings are not looked up here."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from physfeat.errors import UnitError

# Several times any physical exponent, and small enough that no conversion is slow.
LARGEST_POWER = 24

_SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOOKALIKES = str.maketrans("º˚·⋅∙•×−–—‐‑⁄∕[]{}∆", "°°····*-----//()()Δ")
_DEGREE = re.compile(
    r"(?:°|(?<![^\W\d_])(?:o|(?i:deg(?:rees?)?)))[ ._]*([CFKR]|(?i:celsius))(?![^\W\d])"
)
_NUMBER = r"[-+]?\d{1,4}(?:\.\d{1,17})?"
_POWER = re.compile(
    rf" ?(?:\^|\*\*) ?(?:({_NUMBER})|\( ?({_NUMBER})(?: ?/ ?([1-9]\d{{0,3}}))? ?\))|({_NUMBER})"
)
_WITH_DIGITS = re.compile(r"[^\W\d]\w*")
_LETTERS = re.compile(r"(?:[^\W\d]|°)+|%")
_SEPARATOR = re.compile(r" ?(/|\*|·|\.|-|(?<= )per(?= )) ?| ?")


@dataclass(frozen=True)
class Factor:
    """One symbol with its power. After a slash, `a/b*c` has a `strict` power and a `loose` one."""

    symbol: str
    written: Fraction  # the power typed on the symbol itself
    strict: Fraction = Fraction(1)  # what brackets and slashes multiply it by
    loose: Fraction = Fraction(1)


def tidy(text: str) -> str:
    """One spelling for superscripts, dots, dashes, brackets and degrees."""
    text = _SUPERSCRIPTS.sub(lambda match: "^" + match[0], text.translate(_LOOKALIKES))
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).split())
    return _DEGREE.sub(lambda match: "°" + match[1][0].upper(), text)


def factors(text: str, is_symbol: Callable[[str], bool]) -> list[Factor]:
    """The factors of a tidied unit. `is_symbol` tells `mmH2O` from `m2K`."""
    found, end = _product(text, 0, is_symbol)
    if end < len(text):
        raise _unexpected(text, end)
    return found


def _product(text: str, at: int, is_symbol: Callable[[str], bool]) -> tuple[list[Factor], int]:
    found: list[Factor] = []
    strict = loose = 1
    if text.startswith("/", at):
        at, strict, loose = at + 1, -1, -1
    while True:
        part, at = _factor(text, at + text.startswith(" ", at), is_symbol)
        if loose < 0 and len(part) == 1 and part[0].written < 0:
            raise UnitError("it has a negative power after a slash. Use one or the other")
        found += [replace(f, strict=f.strict * strict, loose=f.loose * loose) for f in part]
        separator = _SEPARATOR.match(text, at)
        assert separator  # the pattern matches the empty string
        at = separator.end()
        if separator[1] in (None, ".") and text[at : at + 1] in ("", ")"):
            return found, at
        if separator[1] in ("/", "per"):
            strict = loose = -1
        elif separator[1] == "*":
            strict = 1


def _factor(text: str, at: int, is_symbol: Callable[[str], bool]) -> tuple[list[Factor], int]:
    if text.startswith("(", at):
        inner, at = _product(text, at + 1, is_symbol)
        if not text.startswith(")", at):
            raise UnitError("a bracket is not closed. Close it")
        power, at = _power(text, at + 1)
        return [replace(f, strict=f.strict * power, loose=f.loose * power) for f in inner], at
    if re.match(r"1(?![\w.^])", text[at:]) and (at == 0 or text[at - 1] in "(*"):
        return [], at + 1
    word = _WITH_DIGITS.match(text, at)
    if not (word and word[0].isascii() and re.search(r"\d", word[0]) and is_symbol(word[0])):
        word = _LETTERS.match(text, at)
    if not word:
        raise _unexpected(text, at)
    power, at = _power(text, word.end())
    return [Factor(word[0], power)], at


def _power(text: str, at: int) -> tuple[Fraction, int]:
    match = _POWER.match(text, at)
    if not match:
        return Fraction(1), at
    power = Fraction(match[1] or match[2] or match[4]) / int(match[3] or 1)
    if not 0 < abs(power) <= LARGEST_POWER and not (power == 0 and match[4] is None):
        raise UnitError(f"{power} is not a plausible power. The limit is {LARGEST_POWER}")
    return power, match.end()


def _unexpected(text: str, at: int) -> UnitError:
    if at >= len(text):
        return UnitError("it ends too early. Write it like 'm^2/s', or '-' for a pure number")
    if text[at].isdigit():
        return UnitError(
            "it holds a number. Multiply the values by any factor first, "
            "and put a fractional power in brackets, as in 'm^(1/2)'"
        )
    return UnitError(f"{text[at]!r} is out of place. Write it like 'W/(m^2*K)'")
