"""The answers that units and the user's pins allow, and the length of describing one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm, log

import numpy as np
import torch
from torch import Tensor

from physfeat.discovery.network import LogNetwork
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.groups.dimensions import Dimension, Dimensions
from physfeat.groups.exact import Vector, echelon, eliminate

# Description lengths in nats: of having a group, and of each factor in a scale or group.
GROUP_COST, FACTOR_COST = 6.0, 0.5
# Of forming a sum or difference of two inputs.
SUM_COST = 10.0


@dataclass(frozen=True)
class Candidate:
    """A scale and groups with exact exponents."""

    scale: Vector
    groups: tuple[Vector, ...]

    @cached_property
    def essence(self) -> tuple[Vector, ...]:
        """The same for all forms of one answer: any basis, and the scale times any group."""
        rows, pivots = echelon(self.groups)
        return (eliminate(self.scale, rows, pivots), *rows)

    @cached_property
    def array(self) -> Array:
        """The scale and the groups, as rows of floats."""
        return np.array([self.scale, *self.groups], dtype=float)


@dataclass(frozen=True)
class Space:
    """Where the search may go."""

    dimensions: Dimensions
    wanted: Dimension  # of the target
    pinned_scale: Vector | None
    kept: tuple[Vector, ...]
    signed: tuple[int, ...]  # the inputs that take both signs
    proposed: tuple[int, ...] = ()  # the inputs that are sums which the user did not ask for
    _nullities: dict[tuple[int, ...], int] = field(default_factory=dict, repr=False)

    @cached_property
    def matrix(self) -> Array:
        """The dimension matrix."""
        return np.array(self.dimensions.rows, dtype=float).reshape(-1, len(self.dimensions.names))

    @cached_property
    def directions(self) -> Array:
        """An orthonormal basis of the dimensionless groups."""
        basis = np.array(self.dimensions.null_space, dtype=float).reshape(-1, self.matrix.shape[1])
        return np.linalg.qr(basis.T).Q.T  # type: ignore[return-value]

    @cached_property
    def scales(self) -> list[Vector]:
        """The minimal scales, shortest first."""
        if self.pinned_scale is not None:
            return [self.pinned_scale]
        return sorted(self.dimensions.scales(self.wanted), key=lambda v: sum(map(bool, v)))

    def allows(self, candidate: Candidate) -> bool:
        """The exact check: the scale has the target's dimension, and the groups have none."""
        wanted = [self.wanted.get(base, 0) for base in self.dimensions.bases]
        powers = [
            [sum(d * e for d, e in zip(row, v, strict=True) if e and d) for row in self.dimensions.rows]
            for v in (candidate.scale, *candidate.groups)
        ]
        independent = len(candidate.essence) == len(powers)
        return independent and powers[0] == wanted and not any(map(any, powers[1:]))

    def length(self, candidate: Candidate) -> float:
        """The nats that it takes to write a candidate down, beyond what the user pinned."""
        groups = candidate.groups[len(self.kept) :]
        rows = [(v, True) for v in groups] + [(candidate.scale, False)] * (self.pinned_scale is None)
        used = {i for vector, _ in rows for i, e in enumerate(vector) if e}
        return (
            GROUP_COST * len(groups)
            + log(len(candidate.scale)) * len(used)
            + SUM_COST * len(used.intersection(self.proposed))
            + sum(self.row_length(*row) for row in rows)
        )

    def row_length(self, vector: Vector, is_group: bool) -> float:
        """Factors, plus the exponents that units leave free: there are h^(n+1) of height h."""
        support = tuple(i for i, e in enumerate(vector) if e)
        if support not in self._nullities:
            rank = np.linalg.matrix_rank(self.matrix[:, support]) if self.matrix.size and support else 0
            self._nullities[support] = len(support) - int(rank)
        free = self._nullities[support] - is_group
        if not free:
            return FACTOR_COST * len(support)
        whole = _integers([vector[i] for i in support] + [Fraction(1)] * (not is_group))
        return FACTOR_COST * len(support) + (free + 1) * log(max(map(abs, whole)))

    def odd(self, vector: Vector, is_group: bool) -> list[float]:
        """1 for the signed inputs whose sign a product takes. A group's own power is free."""
        entries = [vector[i] for i in self.signed]
        marks = [0.0] * len(vector)
        if any(entries):
            for i, e in zip(self.signed, _integers(entries) if is_group else entries, strict=True):
                marks[i] = float(e % 2 == 1)
        return marks

    def parities(self, candidate: Candidate) -> Array:
        """`odd` for the scale and each group."""
        rows = (candidate.scale, *candidate.groups)
        return np.array([self.odd(v, i > 0) for i, v in enumerate(rows)])

    def free_network(self, sample: Sample, exponents: Array, odd: Array) -> LogNetwork:
        """Networks that may go wherever units and pins allow."""
        directions = np.broadcast_to(self.directions, (len(exponents), *self.directions.shape))
        moving = [0] * (self.pinned_scale is None) + [*range(1 + len(self.kept), exponents.shape[1])]
        return LogNetwork(*_tensors(sample, exponents, odd, directions), tuple(moving))

    def held_network(self, sample: Sample, exponents: Array, odd: Array) -> LogNetwork:
        """Networks that may only rewrite their answer, into the form that a spline fits best."""
        directions = np.linalg.qr(exponents[:, 1:].transpose(0, 2, 1)).Q.transpose(0, 2, 1)
        outputs = exponents.shape[1]
        moving = [0] * sample.crosses_zero + [*range(1, outputs)] * (outputs > 2)
        return LogNetwork(*_tensors(sample, exponents, odd, directions), tuple(moving))


def _tensors(sample: Sample, *arrays: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    exponents, odd, directions = (torch.tensor(a, device=sample.logs.device) for a in arrays)
    return exponents, odd, directions


def _integers(entries: Sequence[Fraction]) -> list[int]:
    """Coprime integers in the same ratio."""
    denominator = lcm(*(e.denominator for e in entries))
    whole = [e.numerator * (denominator // e.denominator) for e in entries]
    common = gcd(*whole)
    return [e // common for e in whole]
