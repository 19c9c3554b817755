"""Fitting a law: a polynomial in the groups and their logarithms."""

import hashlib
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import evaluate
from physfeat.laws.law import Constant, Error, Law, Scatter
from physfeat.quantities.table import Quantities


def fit_law(
    data: Quantities, found: Scaling, *, max_terms: int | None = None, seed: int = 0
) -> Law:
    """Fit `target = scale * F(groups)`."""
    if not found.informative:
        raise PhysfeatError(f"The inputs say nothing about {found.target!r}: there is no law.")
    groups = [g.named(g.name or f"Pi_{i + 1}") for i, g in enumerate(found.groups)]
    values = {str(g.name): g.values(data.frame) for g in groups}
    scale, target = found.scale.values(data.frame), data.frame[found.target].to_numpy()
    usable = np.all([np.isfinite(v) & (v != 0) for v in (scale, target, *values.values())], axis=0)
    values = {name: v[usable] for name, v in values.items()}
    scale, target = scale[usable], target[usable]
    atoms = [sp.Symbol(n) for n in values]
    atoms += [sp.log(sp.Symbol(n)) for n, v in values.items() if v.min() > 0]
    terms = [sp.Mul(*c) for d in range(4) for c in combinations_with_replacement(atoms, d)]
    library = np.column_stack([scale * evaluate(term, values) / target for term in terms])
    library /= (norms := np.linalg.norm(library, axis=0))
    ones, kept, front = np.ones(len(target)), [0], []
    while True:
        solution = np.linalg.lstsq(library[:, kept], ones)[0]
        rms = float(np.sqrt(np.mean((library[:, kept] @ solution - 1) ** 2)))
        inverse = np.linalg.pinv(library[:, kept]) / norms[kept, None]
        covariance = rms**2 * inverse @ inverse.T
        spreads = 1.96 * np.sqrt(np.diag(covariance))
        constants = tuple(
            Constant(f"c{i}", float(c), float(c - s), float(c + s))
            for i, (c, s) in enumerate(zip(solution / norms[kept], spreads, strict=True))
        )
        form = sp.Add(*(c.symbol * terms[i] for c, i in zip(constants, kept, strict=True)))
        used = tuple(g for g in groups if form.has(g.symbol))
        names = [found.target, *(c for g in (found.scale, *used) for c in g.columns)]
        level = np.sum(1 / target) / np.sum(target**-2.0)
        law = Law(
            Scaling(
                found.target, found.scale, used, found.name or "Pi_0", found.inputs, found.cases
            ),
            form,
            constants,
            {name: data.columns[name] for name in names},
            {
                n: (float(v.min()), float(v.max()))
                for n, v in values.items()
                if form.has(sp.Symbol(n))
            },
            Error(True, rms, float(np.sqrt(np.mean((level / target - 1) ** 2)))),
            Scatter(0.0, rms, 0.0, tuple(map(tuple, covariance.tolist())), len(ones) - len(kept)),
            len(ones),
            {"zero or not finite": int((~usable).sum())} if not usable.all() else {},
            seed,
            hashlib.sha256(target.tobytes()).hexdigest(),
        )
        front.append(law)
        if len(kept) == min(max_terms or 5, len(terms)):
            break
        rest = [i for i in range(len(terms)) if i not in kept]
        misfits = [np.linalg.lstsq(library[:, [*kept, i]], ones)[0] for i in rest]
        misfits = [
            np.linalg.norm(library[:, [*kept, i]] @ m - 1)
            for i, m in zip(rest, misfits, strict=True)
        ]
        kept.append(rest[int(np.argmin(misfits))])
    pick = int(np.argmin([np.log(f.error.fitted + 1e-12) + 0.2 * len(f.constants) for f in front]))
    return replace(front[pick], front=tuple(front), pick=pick)
