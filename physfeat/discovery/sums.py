"""Sums and differences of inputs with one dimension, such as T_w - T_inf, that may matter."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from physfeat.discovery.rows import Array
from physfeat.discovery.scoring import Scored
from physfeat.quantities.table import Column, Quantities

Sums = dict[str, dict[str, int]]

# Each sum widens the search by one input, so only the least like a power law are tried.
MOST_SUMS = 8


def propose_sums(data: Quantities, inputs: Mapping[str, Array], best: Scored) -> Sums:
    """Sums of inputs that an answer uses together, where no power law of the two stands in."""
    exponents = zip(inputs, best.candidate.array.T, strict=True)
    used = [name for name, each in exponents if each.any() and name not in data.sums]
    found = []
    for pair in combinations(used, 2):
        if data.columns[pair[0]].si.dimensionality != data.columns[pair[1]].si.dimensionality:
            continue
        a, b = sorted(pair, key=lambda name: -np.median(inputs[name]))
        for name, terms in ((f"{a} - {b}", {a: 1, b: -1}), (f"{a} + {b}", {a: 1, b: 1})):
            novelty = _novelty(total(terms, inputs), inputs[a], inputs[b])
            known = name in data.frame or terms in data.sums.values()
            if novelty > best.fit.noise.error and not known:
                found.append((round(novelty, 9), name, terms))
    found.sort(key=lambda each: -each[0])
    return {name: terms for _, name, terms in found[:MOST_SUMS]}


def columns_of(data: Quantities, sums: Sums) -> dict[str, Column]:
    """Each sum as a column, in the SI unit of its terms."""
    units = {name: data.columns[next(iter(terms))].si for name, terms in sums.items()}
    return {name: Column(unit, unit) for name, unit in units.items()}


def total(terms: Mapping[str, int], inputs: Mapping[str, Array]) -> Array:
    """The values of a sum."""
    values: Array = np.sum([count * inputs[name] for name, count in terms.items()], axis=0)
    return values


def _novelty(values: Array, a: Array, b: Array) -> float:
    """The relative error of the best power law of two inputs, as a stand-in for their sum."""
    present = (values != 0) & (a != 0) & (b != 0)
    if present.sum() < 4:
        return 0.0
    wanted, *logs = np.log(np.abs([values, a, b])[:, present])
    design = np.column_stack([np.ones_like(wanted), *logs])
    return float(np.std(wanted - design @ np.linalg.lstsq(design, wanted)[0]))
