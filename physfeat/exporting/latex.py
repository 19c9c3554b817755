"""A law for a paper: its equation, its groups, its range and error, and a table of constants."""

import re
from collections.abc import Collection
from dataclasses import replace
from math import ceil, isfinite, log10

import sympy as sp

from physfeat.exporting.program import Program
from physfeat.groups.labels import label, latex, latex_operand, text
from physfeat.groups.monomials import sum_name
from physfeat.laws.law import Constant, Law
from physfeat.laws.text import digits, error_text, rounded

# About so many characters of a formula in plain text fill a line of a one-column page.
LINE_LENGTH = 64
# A double holds no more.
MOST_DIGITS = 17
# Whole numbers of up to so many digits read better without a power of ten.
PLAIN_DIGITS = 5


def export(law: Law, *, name: str | None = None, document: bool = False) -> dict[str, str]:
    """`name.tex`, to `\\input` where amsmath is loaded; with `document`, one that stands alone."""
    program = Program.of(law, name)
    lines = [f"% {line}".rstrip() for line in program.header]
    body = [*_equation(law), *_definitions(law), *_table(law, program.name)]
    if document:
        preamble = [r"\documentclass{article}", r"\usepackage{amsmath}", r"\begin{document}"]
        body = [*preamble, *body, r"\end{document}"]
    return {f"{program.name}.tex": "\n".join([*lines, "", *body, ""])}


def _equation(law: Law) -> list[str]:
    """The law in named constants, then term for term in their values."""
    places = {constant.symbol: i for i, constant in enumerate(law.constants)}
    terms = sorted(
        sp.Add.make_args(law.form), key=lambda t: min(places.get(s, len(places)) for s in t.atoms())
    )
    numbers = [rounded(replace(law, form=term)).rhs for term in terms] if places else []
    rows = [*_rows(terms, places), *_rows(numbers, ())]
    lines = latex(law.scaling.reduced.symbol) + " " + " \\\\\n  ".join(rows)
    return [
        r"\begin{equation}",
        r"\begin{aligned}",
        f"  {lines}",
        r"\end{aligned}",
        r"\end{equation}",
    ]


def _rows(terms: list[sp.Expr], constants: Collection[sp.Symbol]) -> list[str]:
    rows: list[str] = []
    length = 0
    for term in terms:
        shown = latex(term, constants)
        shown = latex_operand(term.name, shown) if term.is_Symbol else shown
        signed = shown if shown.startswith("-") else f"+ {shown}"
        length += len(text(term))
        if not rows:
            rows.append(f"&= {shown}")
        elif length > LINE_LENGTH:
            rows.append(rf"&\quad {signed}")
            length = len(text(term))
        else:
            rows[-1] += f" {signed}"
    return rows


def _definitions(law: Law) -> list[str]:
    rows = [f"{label(str(group.name))} &= {group.latex}" for group in law.scaling.defined]
    rows += [
        f"{label(n)} &= {sum_name(terms, latex)}" for n, terms in law.scaling.named_sums.items()
    ]
    lines = ["where", r"\begin{align*}", "  " + ", \\\\\n  ".join(rows) + ".", r"\end{align*}"]
    ranges = [
        rf"${_number(low, 4)} \le {label(name)} \le {_number(high, 4)}$"
        for name, (low, high) in law.ranges.items()
    ]
    fit = f"The law was fitted on {law.rows_used} points" + ", with " * bool(ranges)
    error = (
        f"Its root-mean-square error in ${label(law.target)}$ is {_error(law, law.error.fitted)}"
    )
    if law.error.held_out is not None:
        error += f", and {_error(law, law.error.held_out)} on cases held out in turn"
    absolute = ["Temperatures are absolute."] * any(c.offset for c in law.columns.values())
    return [*(lines if rows else []), *absolute, fit + " and ".join(ranges) + ".", error + "."]


def _table(law: Law, name: str) -> list[str]:
    count = digits(law) if law.constants else 0
    rows = [
        rf"    ${label(c.name)}$ & ${_number(c.value, count)}$ & {_interval(c, count)} \\"
        for c in law.constants
    ]
    table = [
        "",
        r"\begin{table}[htbp]",
        r"  \centering",
        rf"  \caption{{Fitted constants of the law for ${label(law.target)}$.}}",
        rf"  \label{{tab:{name}}}",
        r"  \smallskip",
        r"  \begin{tabular}{lrc}",
        r"    \hline",
        r"    Constant & Value & 95\% confidence interval \\",
        r"    \hline",
        *rows,
        r"    \hline",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return table if rows else []


def _interval(constant: Constant, count: int) -> str:
    """With enough digits to tell the ends apart."""
    width, size = constant.high - constant.low, max(abs(constant.low), abs(constant.high))
    if not isfinite(width):
        return "not determined"
    if width > 0:
        count = min(max(count, ceil(log10(size / width)) + 1), MOST_DIGITS)
    return rf"$[{_number(constant.low, count)},\ {_number(constant.high, count)}]$"


def _number(value: float, count: int) -> str:
    shortened = float(f"{value:.{count}g}")
    return _scientific(f"{shortened:.{max(count, PLAIN_DIGITS)}g}")


def _scientific(number: str) -> str:
    mantissa, _, exponent = number.replace("inf", r"\infty").partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _error(law: Law, error: float) -> str:
    """`error_text`, with its number and unit typeset."""
    shown = error_text(law, error)
    words, number, unit = re.split(r"([0-9][0-9.]*(?:e[-+][0-9]+)?|inf|nan)", shown, maxsplit=1)
    unit = re.sub(r"[^\W\d]+", lambda word: label(word[0]), re.sub(r"[ *]", "~", unit))
    unit = re.sub(r"\^(\([^)]*\)|-?[0-9.]+)", lambda power: f"^{{{power[1].strip('()')}}}", unit)
    unit = unit.replace("~", r"\,").replace("%", r"\%")
    return rf"{words}${_scientific(number)}\mathrm{{{unit}}}$"
