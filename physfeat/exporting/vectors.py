"""Rows of inputs on which exported code can be checked against its law."""

from collections.abc import Sequence

import numpy as np

from physfeat.laws.evaluate import Array
from physfeat.laws.law import Law

# Rows across the fitted range: enough to exercise every term, few enough to read.
INSIDE = 8
# Maths libraries differ by a few units in the last place.
ROUNDING = 1e-15
# A row whose result moves more than this with such rounding cannot test to 1e-12.
STEADY = 1e-13


def vectors(law: Law, inputs: Sequence[str]) -> list[tuple[tuple[float, ...], float]]:
    """Pairs of SI inputs and the law's value: in the fitted range, then at zeros and negatives."""
    if not inputs:
        return [((), float(law.values({"": np.zeros(1)})[0]))]
    rng = np.random.default_rng(0)
    inside = _inside(law, inputs, rng)
    each, middle = np.eye(len(inputs)), inside[INSIDE // 2]
    rows = np.vstack([inside, middle * (1 - each), middle * (1 - 2 * each), middle * 0]) + 0.0

    def values(rows: Array) -> Array:
        return law.values(dict(zip(inputs, rows.T, strict=True)))

    expected = values(rows)
    nudged = (values(rows * (1 + ROUNDING * sign * unit)) for unit in each for sign in (1, -1))
    steady = np.all([np.isclose(v, expected, STEADY, 0, equal_nan=True) for v in nudged], axis=0)
    return list(zip(map(tuple, rows[steady].tolist()), expected[steady].tolist(), strict=True))


def _inside(law: Law, inputs: Sequence[str], rng: np.random.Generator) -> Array:
    """Solves for the factors that give each group a value in its range, then for the columns."""
    groups = [group for group in law.scaling.groups if group.name in law.ranges]
    sums = {n: terms for group in (law.scaling.scale, *groups) for n, terms in group.sums.items()}
    factors = list(dict.fromkeys(n for g in (law.scaling.scale, *groups) for n in g.exponents))
    powers = np.zeros((len(groups), len(factors)))
    wanted = np.zeros((len(groups), INSIDE))
    for i, group in enumerate(groups):
        powers[i] = [group.exponents.get(name, 0) for name in factors]
        low, high = law.ranges[str(group.name)]
        spaced = np.geomspace if low > 0 or high < 0 else np.linspace
        wanted[i] = rng.permutation(spaced(low, high, INSIDE + 2)[1:-1])
    logs = np.log(np.abs(np.where(wanted == 0, 1, wanted)))
    values = np.exp(_nearest(powers, logs, rng.normal(0, 0.5, (len(factors), INSIDE))))
    whole = (powers % 1 == 0).all(axis=0)
    for group, row, goal in zip(groups, powers, wanted, strict=True):
        signed = (row % 2 == 1) & [name not in group.absolute for name in factors]
        # The sign goes to the factor that the fewest other groups share.
        if len(able := np.flatnonzero(signed & whole)):
            j = able[np.count_nonzero(powers[:, able], axis=0).argmin()]
            values[j, np.prod(np.sign(values[signed]), axis=0) * goal < 0] *= -1
    terms = np.array([[sums.get(n, {n: 1}).get(c, 0) for c in inputs] for n in factors], float)
    # A column that stands only in sums starts at their size, so that they do not cancel.
    start = np.array([np.abs(values[column != 0]).min(axis=0) for column in terms.T])
    plain = [inputs.index(n) for n in factors if n not in sums]
    start[plain] = values[[n not in sums for n in factors]]
    columns = _nearest(terms, values, start)
    columns[plain] = start[plain]
    return np.array([[float(f"{x:.6g}") for x in row] for row in columns.T])


def _nearest(matrix: Array, goal: Array, start: Array) -> Array:
    result: Array = start + np.linalg.pinv(matrix) @ (goal - matrix @ start)
    return result
