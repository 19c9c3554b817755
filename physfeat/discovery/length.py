"""The description length of a candidate, in nats."""

from itertools import combinations
from math import comb, log

import numpy as np

from physfeat.discovery.space import Candidate, Space
from physfeat.groups.span import Ray, ray, rays

# Of having a group, of each factor in a scale or group, and of forming a sum of two inputs.
GROUP_COST, FACTOR_COST, SUM_COST = 4.0, 0.5, 10.0
# Physics favours small exponents more than counting alone does, so their length is stretched.
HEIGHT_COST = 1.75
# The exponents of a pure power law are often fitted decimals. Saying so costs this, and each one
# then costs its digits and this much more.
DECIMALS_COST, DECIMAL_COST = 2.0, 1.0
# Other forms are tried only for candidates with so few, and with exponents this small.
MOST_FORMS, LARGEST_EXPONENT = 400, 60


class Lengths:
    """Measures candidates, each in its shortest form and beyond what the user pinned."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._nullities: dict[tuple[int, ...], int] = {}

    def __call__(self, candidate: Candidate) -> float:
        kept = len(self.space.kept)
        groups = [ray(group) for group in candidate.groups]
        # A scale carries its denominator as one more entry: the power of the target.
        scale = ray([*candidate.scale, 1])
        other_groups, other_scales = _forms(groups, scale)
        chosen = groups[:kept]
        for group in sorted({*groups, *other_groups}, key=lambda g: (self._row(g), g)):
            if len(chosen) < len(groups) and np.linalg.matrix_rank([*chosen, group]) > len(chosen):
                chosen.append(group)
        rows = chosen[kept:]
        if self.space.pinned_scale is None:
            rows.append(min({scale, *other_scales}, key=lambda s: (self._row(s), s)))
        inputs = len(candidate.scale)
        used = {i for row in rows for i, e in enumerate(row[:inputs]) if e}
        return (
            GROUP_COST * (len(groups) - kept)
            + log(inputs) * len(used)
            + SUM_COST * len(used.intersection(self.space.proposed))
            + sum(self._row(row, may_be_decimal=not groups) for row in rows)
        )

    def _row(self, row: Ray, may_be_decimal: bool = False) -> float:
        """Factors, and the n exponents that units leave free: h^(n+1) choices up to height h."""
        matrix = self.space.matrix
        support = tuple(i for i, e in enumerate(row[: matrix.shape[1]]) if e)
        if support not in self._nullities:
            block = matrix[:, support]
            self._nullities[support] = len(support) - (
                np.linalg.matrix_rank(block) if block.size else 0
            )
        free = int(self._nullities[support]) - (len(row) == matrix.shape[1])
        height = log(max(abs(e) for e in row)) if free else 0.0
        exponents = HEIGHT_COST * (free + 1) * height
        if may_be_decimal:
            exponents = min(exponents, DECIMALS_COST + free * (height + DECIMAL_COST))
        return float(FACTOR_COST * len(support) + exponents)


def _forms(groups: list[Ray], scale: Ray) -> tuple[list[Ray], list[Ray]]:
    """The groups and scales of the answer's echelon forms, which are its sparsest."""
    if not groups:
        return [], []
    rows = np.array([*((*g, 0) for g in groups), scale], dtype=float)
    support = np.flatnonzero(rows[:-1].any(0))
    if comb(len(support), len(groups)) > MOST_FORMS or np.abs(rows).max() > LARGEST_EXPONENT:
        return [], []
    pivots = np.array(list(combinations(support, len(groups))))
    blocks = rows[:-1, pivots].transpose(1, 0, 2)
    volume = np.rint(np.linalg.det(blocks))
    pivots, blocks, volume = pivots[volume != 0], blocks[volume != 0], volume[volume != 0]
    echelon = np.linalg.solve(blocks, rows[:-1]) * volume[:, None, None]
    scales = rows[-1] * volume[:, None] - np.einsum("fk,fkm->fm", rows[-1, pivots], echelon)

    def sparsest(found: np.ndarray) -> list[Ray]:
        whole = rays(np.rint(found).astype(np.int64))
        distinct = sorted(set(map(tuple, whole.tolist())), key=lambda r: (-r.count(0), r))
        return distinct[: 4 * len(groups)]

    return sparsest(echelon[..., :-1].reshape(-1, len(groups[0]))), sparsest(scales)
