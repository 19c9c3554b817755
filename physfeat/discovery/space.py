"""The answers that units and the user's pins allow."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from physfeat.discovery.network import LogNetwork
from physfeat.discovery.request import Request
from physfeat.discovery.rows import Array, Rows
from physfeat.discovery.sample import Sample
from physfeat.groups.dimensions import Dimension, Dimensions, dimension
from physfeat.groups.exact import Vector
from physfeat.groups.span import Span, ray
from physfeat.quantities.table import Column

# An exponent below this share of a group's largest is taken for zero, before rounding.
NEGLIGIBLE = 0.2


@dataclass(frozen=True)
class Candidate:
    """A scale and groups with exact exponents."""

    scale: Vector
    groups: tuple[Vector, ...]

    @cached_property
    def essence(self) -> Span:
        """The same for all forms of one answer: any basis, and the scale times any group."""
        return Span().plus([*(ray([*group, 0]) for group in self.groups), ray([*self.scale, 1])])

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
    signed: tuple[int, ...]  # the inputs that have negative values
    proposed: tuple[int, ...]  # the inputs that are sums which the user did not ask for

    @classmethod
    def of(cls, request: Request, rows: Rows, added: Mapping[str, Column]) -> "Space":
        """The space over the rows' inputs, of which some may be `added` to the declared columns."""
        columns = {**request.data.columns, **added}
        dimensions = Dimensions.of({name: columns[name].si for name in rows.inputs})
        return cls(
            dimensions=dimensions,
            wanted=dimension(columns[request.target].si),
            pinned_scale=None if request.scale is None else dimensions.vector(request.scale),
            kept=tuple(map(dimensions.vector, request.keep)),
            signed=tuple(i for i, values in enumerate(rows.inputs.values()) if values.min() < 0),
            proposed=tuple(i for i, name in enumerate(rows.inputs) if name in added),
        )

    @cached_property
    def matrix(self) -> Array:
        """The dimension matrix."""
        return np.array(self.dimensions.rows, dtype=float).reshape(-1, len(self.dimensions.names))

    @cached_property
    def directions(self) -> Array:
        """An orthonormal basis of the dimensionless groups."""
        basis = np.array(self.dimensions.null_space, dtype=float).reshape(-1, self.matrix.shape[1])
        return np.linalg.qr(basis.T).Q.T

    @cached_property
    def scales(self) -> list[Vector]:
        """The minimal scales, shortest first."""
        if self.pinned_scale is not None:
            return [self.pinned_scale]
        return sorted(self.dimensions.scales(self.wanted), key=lambda v: sum(map(bool, v)))

    def moving(self, groups: int) -> list[int]:
        """The outputs, of a scale and so many groups, that the user has not pinned."""
        return [0] * (self.pinned_scale is None) + [*range(1 + len(self.kept), 1 + groups)]

    def allows(self, candidate: Candidate) -> bool:
        """The exact check: the scale has the target's dimension, and the groups have none."""
        wanted = [self.wanted.get(base, 0) for base in self.dimensions.bases]
        powers = [
            [
                sum(d * e for d, e in zip(row, v, strict=True) if e and d)
                for row in self.dimensions.rows
            ]
            for v in (candidate.scale, *candidate.groups)
        ]
        independent = len(candidate.essence) == len(powers)
        return independent and powers[0] == wanted and not any(map(any, powers[1:]))

    def odd(self, vector: Vector, is_group: bool) -> list[float]:
        """1 for the signed inputs whose sign a product takes. A group's own power is free."""
        entries = [vector[i] for i in self.signed]
        marks = [0.0] * len(vector)
        if any(entries):
            powers = map(Fraction, ray(entries)) if is_group else entries
            for i, power in zip(self.signed, powers, strict=True):
                marks[i] = float(power.denominator == 1 and power.numerator % 2)
        return marks

    def likely_odd(self, exponents: Array) -> Array:
        """`odd` for a network that is not rounded yet."""
        odd, signed = np.zeros_like(exponents), list(self.signed)
        odd[0, signed] = np.mod(np.rint(exponents[0, signed]), 2)
        for marks, group in zip(odd[1:], exponents[1:], strict=True):
            marks[signed] = np.rint(by_smallest(group[signed])) % 2
        return odd

    def parities(self, candidate: Candidate) -> Array:
        """`odd` for the scale and each group."""
        rows = (candidate.scale, *candidate.groups)
        return np.array([self.odd(v, i > 0) for i, v in enumerate(rows)])

    def free_network(self, sample: Sample, exponents: Array, odd: Array) -> LogNetwork:
        """Networks that may go wherever units and pins allow."""
        directions = np.broadcast_to(self.directions, (len(exponents), *self.directions.shape))
        moving = self.moving(exponents.shape[1] - 1)
        return LogNetwork(*_tensors(sample, exponents, odd, directions), tuple(moving))

    def held_network(
        self, sample: Sample, spans: Array, exponents: Array, odd: Array
    ) -> LogNetwork:
        """Networks that may only rewrite their answer, into the form that a spline fits best."""
        directions = np.linalg.qr(spans.transpose(0, 2, 1)).Q.transpose(0, 2, 1)
        turning = [*range(1, exponents.shape[1])] if spans.shape[1] > 1 else []
        moving = [0] * sample.crosses_zero + turning
        return LogNetwork(*_tensors(sample, exponents, odd, directions), tuple(moving))


def fixed_network(sample: Sample, exponents: Array, odd: Array) -> LogNetwork:
    """Networks that stay as they are."""
    return LogNetwork(*_tensors(sample, exponents, odd, exponents[:, :0]), ())


def _tensors(sample: Sample, *arrays: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    exponents, odd, directions = (torch.tensor(a, device=sample.logs.device) for a in arrays)
    return exponents, odd, directions


def by_smallest(exponents: Array) -> Array:
    """A group's power in which the smallest exponent that is not negligible is one."""
    size = np.abs(exponents)
    counted = np.flatnonzero(size > NEGLIGIBLE * size.max(initial=0))
    return exponents / exponents[counted[size[counted].argmin()]] if len(counted) else exponents
