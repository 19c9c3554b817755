"""A law for people to read."""

from dataclasses import replace
from math import ceil, floor, log10
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from physfeat.groups.labels import label, latex, printable, text
from physfeat.quantities.units import unit_text

if TYPE_CHECKING:
    from physfeat.laws.law import Law

# Rounding the constants may add this share to the mean square error.
ROUNDING_SHARE = 0.01
# A relative error below this is rounding, and is printed as this.
EXACT = 0.99e-12


def digits(law: "Law") -> int:
    """The fewest significant digits, three or more, with which the law keeps its error."""
    values = np.array([constant.value for constant in law.constants])
    covariance = np.reshape(law.scatter.covariance, (len(values), len(values)))
    deviations = np.sqrt(covariance.diagonal())
    if not (np.isfinite(covariance).all() and deviations.all()):
        return 15
    spectrum, axes = np.linalg.eigh(covariance / deviations / deviations[:, None])
    for count in range(3, 15):
        change = np.array([float(f"{value:.{count}g}") for value in values]) - values
        distance = np.sum((change / deviations @ axes) ** 2 / np.maximum(spectrum, 1e-16))
        if distance < ROUNDING_SHARE * min(law.scatter.freedom, 100):
            return count
    return 15


def rounded(law: "Law") -> sp.Eq:
    """`law.reduced`, with `digits` digits in each constant."""
    count = digits(law)
    constants = tuple(replace(c, value=float(f"{c.value:.{count}g}")) for c in law.constants)
    equation = replace(law, constants=constants).reduced
    # A fitted exponent plus an exact one, such as 0.239 + 1/3, has digits without end.
    exponents = {power.exp for power in equation.atoms(sp.Pow) if power.exp.is_Float}
    shorter = {e: sp.Float(float(f"{float(e):.{count + 3}g}")) for e in exponents}
    return equation.xreplace({e: short for e, short in shorter.items() if abs(e - short) > 1e-14})


def error_text(law: "Law", error: float) -> str:
    """An error to two digits, rounded up so that the printed law meets it."""
    relative, unit = law.error.relative, law.columns[law.target].si
    shown = max(error, EXACT * (1 if relative else law.error.constant))
    shown *= (1 + ROUNDING_SHARE / 2) * (100 if relative else 1)
    if 0 < shown < np.inf:
        step = 10.0 ** (floor(log10(shown)) - 1)
        shown = float(f"{ceil(shown / step) * step:.2g}")
    if relative:
        return f"{shown:g}%"
    return f"{shown:g}" if unit.dimensionless else f"{shown:g} {unit_text(unit)}"


def summary(law: "Law") -> str:
    """The formula, its groups, range, constants and error, and the competing fits."""
    error, count = law.error, digits(law)
    held_out = (
        "" if error.held_out is None else f", {error_text(law, error.held_out)} on held-out cases"
    )
    left_out = [f"{n:,} left out: {printable(why)}" for why, n in law.rows_left_out.items()]
    fields = {
        "with": [repr(group) for group in law.scaling.defined],
        "range": [
            f"{low:.4g} <= {printable(name)} <= {high:.4g}"
            for name, (low, high) in law.ranges.items()
        ],
        "95%": [f"{c.value:.{count}g} ± {(c.high - c.low) / 2:.2g}" for c in law.constants],
        "error": [
            f"{error_text(law, error.fitted)} rms{held_out}; "
            f"a constant has {error_text(law, error.constant)}"
        ],
        "rows": [f"{law.rows_used:,} used", *left_out],
    }
    lines = [text(rounded(law))]
    lines += [f"  {name:<6} {', '.join(parts)}" for name, parts in fields.items() if parts]
    return "\n".join(lines + _front(law))


def _front(law: "Law") -> list[str]:
    if len(law.front) < 2:
        return []
    table = [["", "fit", "constants", "error", "held out", "law"]]
    shown = {(g.name, g) for g in law.scaling.defined}
    for index, fit in enumerate(law.front):
        own = (repr(g) for g in fit.scaling.defined if (g.name, g) not in shown)
        formula = ", ".join([text(rounded(fit)), *own])
        held_out = "" if fit.error.held_out is None else error_text(fit, fit.error.held_out)
        mark = "*" if index == law.pick else ""
        table.append(
            [
                mark,
                str(index),
                str(len(fit.constants)),
                error_text(fit, fit.error.fitted),
                held_out,
                formula,
            ]
        )
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["", *("  ".join(row).rstrip() for row in zip(*padded, strict=True))]


def as_latex(law: "Law") -> str:
    """The formula and its groups in LaTeX math, without the dollars."""
    return r",\quad ".join(
        [latex(rounded(law)), *(f"{label(str(g.name))} = {g.latex}" for g in law.scaling.defined)]
    )
