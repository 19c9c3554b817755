"""Names and expressions as LaTeX and as plain text. Whatever a name holds, it stays text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

# Numbers from this size up are printed with an exponent.
LARGE = 1e6

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
GREEK = {chr(ord("α") + i): name for i, name in enumerate(_GREEK_NAMES.split())}
# The other capitals look like Latin letters and have no command. `Nu` is the Nusselt number.
_LETTERS = {name: rf"\{name}" for name in GREEK.values()} | {"omicron": "o"}
_LETTERS |= {GREEK[c].title(): "\\" + GREEK[c].title() for c in "γδθλξπσυφψω"}
_LETTERS |= {c: _LETTERS[name] for c, name in GREEK.items()}
_LETTERS |= {c.upper(): _LETTERS[n.title()] for c, n in GREEK.items() if n.title() in _LETTERS}
_LETTERS |= {"inf": r"\infty", "infty": r"\infty", "∞": r"\infty", "∂": r"\partial"}

# Each spelling is one that both pdflatex and matplotlib's mathtext read.
_ESCAPES = {c: "\\" + c for c in "#$%_{}"} | {
    " ": r"\ ",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "&": r"\text{\&}",
    '"': r'\text{"}',
    "`": r"\text{`}",
    "-": r"\text{-}",
    "'": r"\text{'}",
    "°": r"{\circ}",
}
_WORD = r"[^\W_]+|[∞∂]"
_NAME = re.compile(rf"({_WORD})((?:_(?:{_WORD}))*)([+*]|'*)")
_TERM = re.compile(rf"(?:([0-9]+)\*)?({_NAME.pattern})")


def label(name: str) -> str:
    """A name in LaTeX math, without the dollars: `y+` gives `y^{+}` and `rho_w` `\\rho_{w}`."""
    name = unicodedata.normalize("NFKC", name)
    words = re.split(" ([-+]) ", name)
    terms = [term for word in words[::2] if (term := _TERM.fullmatch(word))]
    if len(words) > 1 and len(terms) == len(words[::2]):  # a sum, such as `T_w - T_inf`
        words[::2] = [(rf"{t[1]}\," if t[1] else "") + label(t[2]) for t in terms]
        return " ".join(words)
    sides = [_NAME.fullmatch(side) for side in name.split("/")]
    if len(sides) > 2 or not all(sides):
        return _verbatim(name)
    return "/".join(_scripted(side, len(sides) == 2) for side in sides if side)


def _scripted(parts: re.Match[str], in_ratio: bool) -> str:
    stem, tail, mark = parts.groups()
    subscripts = tail.split("_")[1:]
    if numbered := re.fullmatch(r"([^\W\d]+)([0-9]+)", stem):
        stem, subscripts = numbered[1], [numbered[2], *subscripts]
    is_differential = in_ratio and re.fullmatch("d[A-Za-z]", stem)
    result: str = stem if is_differential else _word(stem)
    if subscripts:
        result += "_{" + ",".join(map(_word, subscripts)) + "}"
    return result + ("^{" + mark.replace("'", r"\prime") + "}" if mark else "")


def _word(word: str) -> str:
    if re.fullmatch("[A-Za-z]|[0-9]+", word):
        return word
    return _LETTERS.get(word) or _verbatim(word)


def _verbatim(name: str) -> str:
    return r"\mathrm{" + ("".join(map(_character, name)) or r"\ ") + "}"


def _character(c: str) -> str:
    if c in _ESCAPES:
        return _ESCAPES[c]
    if c in _LETTERS:
        return "{" + _LETTERS[c] + "}"
    bare = unicodedata.normalize("NFD", c)[0]
    if bare.isascii() and bare.isalnum():
        return bare
    # Braces take away an operator's spacing.
    return "{" + c + "}" if c.isascii() and c.isprintable() else f"{{[U{{+}}{ord(c):04X}]}}"


def latex(expr: Any, coefficients: Collection[sp.Symbol] = ()) -> str:
    """A sympy expression or equation in LaTeX math, with each symbol as its `label`.

    `coefficients` are symbols that stand first in a product, as numbers do.
    """
    expr = sp.sympify(expr, strict=True)
    printer = _Latex({"mul_symbol": r"\,", "ln_notation": True, "inv_trig_style": "full"})
    printer.labels = labels({symbol.name for symbol in expr.atoms(sp.Symbol)})
    return str(printer.doprint(expr.xreplace({c: _Coefficient(c.name) for c in coefficients})))


def text(expr: Any) -> str:
    """A sympy expression or equation for the terminal: `x/(du/dy)`, `u+ = 2.5*log(y+)`."""
    expr = sp.sympify(expr, strict=True)
    return str(_Text({"full_prec": False}).doprint(expr))


def operand(name: str) -> str:
    """A name as it stands in a product in plain text: `nu`, but `(du/dy)`."""
    return name if name.isidentifier() else f"({printable(name)})"


def latex_operand(name: str, shown: str) -> str:
    """The label `shown` as it stands in a product: bracketed if the name reads as an operation."""
    return shown if _NAME.fullmatch(name) else rf"\left({shown}\right)"


def labels(names: Collection[str]) -> dict[str, str]:
    """The label of each name; names that would share one, as `U0` and `U_0`, are spelled out."""
    plain = {name: label(name) for name in names}
    uses = Counter(plain.values())
    return {name: shown if uses[shown] == 1 else _verbatim(name) for name, shown in plain.items()}


def printable(name: str) -> str:
    """A name with its control characters spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


class _Coefficient(sp.Symbol):  # type: ignore[misc]
    """A symbol that sorts after numbers and before all else."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 1, 1, cls.__name__


class _Enclosing:
    """Brackets a name that could be read as an operation, unless it stands alone."""

    _parents: tuple[Any, ...] = ()

    def _print(self, expr: Any, **options: Any) -> str:
        outer, self._parents = self._parents, (*self._parents[-1:], expr)
        try:
            return str(super()._print(expr, **options))  # type: ignore[misc]
        finally:
            self._parents = outer

    def _is_operand(self) -> bool:
        parent = self._parents[0]
        is_root = isinstance(parent, sp.Pow) and abs(parent.exp) == sp.S.Half
        return isinstance(parent, sp.Add | sp.Mul | sp.Pow) and not is_root


class _Text(_Enclosing, StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return operand(symbol.name) if self._is_operand() else printable(symbol.name)

    def _print_Float(self, number: sp.Float) -> str:
        """`9.228e+14`, since a run of zeros is hard to count and looks like precision."""
        if LARGE <= abs(number) < 1e308:
            return np.format_float_scientific(float(f"{float(number):.15g}"), trim="-")
        return str(super()._print_Float(number))

    def _print_Relational(self, relation: sp.Rel) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _print_Abs(self, magnitude: sp.Abs) -> str:
        return f"abs({self._print(magnitude.args[0])})"


class _Latex(_Enclosing, LatexPrinter):  # type: ignore[misc]
    labels: dict[str, str]

    def _print_ExpBase(self, power: sp.Expr, exp: str | None = None) -> str:
        """`e^{x}` would read as a power of a column named `e`."""
        shown = rf"\exp\left({self._print(power.args[0])}\right)"
        return shown if exp is None else f"{shown}^{{{exp}}}"

    def _print(self, expr: Any, **options: Any) -> str:
        return r"\exp(1)" if expr is sp.E else super()._print(expr, **options)

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        shown = self.labels[symbol.name]
        return latex_operand(symbol.name, shown) if self._is_operand() else shown
