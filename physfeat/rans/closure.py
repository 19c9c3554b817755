"""A correction to k-omega SST, as a short sum of terms."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np
import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.files import expanded, write_text
from physfeat.rans.cells import GROUPS, Cells
from physfeat.rans.tensors import BASIS, Array

# R is the extra production of k; T1 to T10 make up the extra anisotropy.
PARTS = ("R", *BASIS)
# Four times the degree that a fit tries by default.
MAX_POWER = 8
FORMAT = "physfeat closure 1"

Kind = TypeVar("Kind")


class Diverged(PhysfeatError):
    """A closure gives no converged flow."""


@dataclass(frozen=True, init=False, repr=False)
class Term:
    """A part times a product of groups, such as `Term("R", f_d=1, chi=2)` or `Term("T2")`."""

    part: str
    powers: tuple[tuple[str, int], ...]

    def __init__(self, part: str, /, **powers: int) -> None:
        if part not in PARTS:
            raise PhysfeatError(f"A term's part is {part!r}. Choose 'R', or 'T1' to 'T10'.")
        for name, power in powers.items():
            if name not in GROUPS:
                raise PhysfeatError(
                    f"There is no group {name!r}. Choose from: {', '.join(GROUPS)}."
                )
            if power not in range(-MAX_POWER, MAX_POWER + 1):
                raise PhysfeatError(
                    f"The power of {name!r} is {power!r}. "
                    f"Give a whole number from {-MAX_POWER} to {MAX_POWER}."
                )
        ordered = tuple((name, int(powers[name])) for name in GROUPS if powers.get(name))
        object.__setattr__(self, "part", part)
        object.__setattr__(self, "powers", ordered)

    @property
    def factor(self) -> sp.Expr:
        """The product of groups, in `Symbol(group name)`."""
        return sp.Mul(*(sp.Symbol(name) ** power for name, power in self.powers))

    def values(self, groups: Mapping[str, Array]) -> Array | float:
        """The product of groups in each cell."""
        with np.errstate(all="ignore"):
            return math.prod((groups[name] ** power for name, power in self.powers), start=1.0)

    def __repr__(self) -> str:
        return f"Term({', '.join([repr(self.part), *(f'{n}={p}' for n, p in self.powers)])})"


@dataclass(frozen=True, init=False, repr=False)
class Closure:
    """Corrections to k-omega SST, such as `Closure({Term("R", f_d=1): 0.8, Term("T2"): -3})`.

    The anisotropy gains the sum of `g_n T_n`, and the production of k gains `g_R k tau |S|^2`.
    Each g is the sum of its terms. `Closure()` is plain SST, and closures add.
    """

    terms: Mapping[Term, float]

    def __init__(self, terms: Mapping[Term, float] | None = None) -> None:
        for term, value in (terms or {}).items():
            if not (isinstance(term, Term) and isinstance(value, Real) and math.isfinite(value)):
                raise PhysfeatError(
                    f"A closure cannot hold {term!r}: {value!r}. "
                    "Give each Term a finite number, as in {Term('T2'): -3}."
                )
        ordered = sorted((terms or {}).items(), key=lambda t: (PARTS.index(t[0].part), t[0].powers))
        object.__setattr__(self, "terms", {term: float(value) for term, value in ordered})

    @property
    def expr(self) -> dict[str, sp.Expr]:
        """The g of each part in use, in `Symbol(group name)`."""
        sums: dict[str, sp.Expr] = {}
        for term, value in self.terms.items():
            sums[term.part] = sums.get(term.part, 0) + sp.Float(value) * term.factor
        return sums

    @property
    def groups(self) -> list[str]:
        """The names of the groups in use."""
        return groups_of(self.terms)

    def evaluate(self, cells: Cells) -> tuple[Array, Array]:
        """The extra anisotropy and production. Both are zero where a term is undefined."""
        groups = {name: cells.group(name) for name in self.groups}
        b, production = np.zeros_like(cells.strain), np.zeros_like(cells.k)
        with np.errstate(all="ignore"):
            for term, value in self.terms.items():
                if not value:
                    continue
                g = np.broadcast_to(value * term.values(groups), production.shape)
                if term.part == "R":
                    production += g * cells.production
                else:
                    b += g[:, None, None] * cells.tensor(term.part)
        undefined = ~(np.isfinite(production) & np.isfinite(b).all(axis=(1, 2)))
        b[undefined], production[undefined] = 0, 0
        return b, production

    @np.errstate(all="ignore")
    def anisotropy(self, cells: Cells) -> Array:
        """The eddy viscosity's anisotropy, and the extra one on top."""
        linear = -(cells.nut / cells.k)[:, None, None] * cells.strain
        return linear + self.evaluate(cells)[0] if self.terms else linear

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the closure as JSON, which `Closure.load` reads."""
        terms = [[term.part, dict(term.powers), value] for term, value in self.terms.items()]
        write_text(path, json.dumps({"format": FORMAT, "terms": terms}) + "\n", overwrite=overwrite)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Closure":
        """The closure that `save` wrote."""
        try:
            saved = json.loads(Path(expanded(path)).read_bytes())
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is not {FORMAT!r}")
            return cls({Term(part, **powers): value for part, powers, value in saved["terms"]})
        except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise PhysfeatError(
                f"{str(path)!r} is not a saved closure ({error}). Give a file from Closure.save."
            ) from error

    def __add__(self, other: "Closure") -> "Closure":
        both = {**self.terms, **other.terms}
        return Closure({t: self.terms.get(t, 0) + other.terms.get(t, 0) for t in both})

    def __hash__(self) -> int:
        return hash(tuple(self.terms.items()))

    def __repr__(self) -> str:
        sums: dict[str, str] = {}
        for term, value in self.terms.items():
            factors = (name if power == 1 else f"{name}^{power}" for name, power in term.powers)
            text = " ".join([f"{value:.4g}", *factors])
            sums[term.part] = f"{sums[term.part]} + {text}" if term.part in sums else text
        parts = [f"R = ({sums.pop('R')}) k tau S^2"] if "R" in sums else []
        parts += ["b = " + " + ".join(f"({g}) {part}" for part, g in sums.items())] if sums else []
        return "; ".join(parts).replace("+ -", "- ") or "plain SST"


def distinct(given: Iterable[Kind], kind: type[Kind], name: str) -> list[Kind]:
    """An argument that lists terms or closures, checked and without repeats."""
    items = list(given) if isinstance(given, Iterable) else [None]
    if not all(isinstance(item, kind) for item in items):
        raise PhysfeatError(
            f"{name} must be a list of rans.{kind.__name__}. rans.library makes terms, "
            "and a fit or a ranking holds its pick in `.closure`."
        )
    return list(dict.fromkeys(items))


def groups_of(terms: Iterable[Term]) -> list[str]:
    used = {name for term in terms for name, _ in term.powers}
    return [name for name in GROUPS if name in used]
