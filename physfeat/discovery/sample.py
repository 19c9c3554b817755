"""The sampled rows as tensors, and the way in which a target's errors are measured."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from physfeat.discovery.rows import Array, Rows, is_zero
from physfeat.discovery.signs import sign_rule
from physfeat.discovery.spline import FINE, Detail

# A zero input stands in the logarithm as this share of the column's smallest other value.
NEAR_ZERO = 0.05


@dataclass(frozen=True)
class Sample:
    """Rows for the critics. A prediction `p` has the error `(target - p) / size`, to first order.

    A target of one sign is modelled as `scale * exp(F)`, and any other as `scale * sinh(F)`.
    Both are linear in `F` about `anchor`: the target itself, or a first fit to it.
    """

    logs: Tensor  # inputs x rows: log|input|, centred
    negative: Tensor  # inputs x rows: 1 where the input is negative
    target: Tensor  # divided by `unit`
    anchor: Tensor
    size: Tensor
    weight: Tensor
    case: Tensor | None
    crosses_zero: bool
    unit: Tensor  # for each row: a typical size of the target, with the sign that inputs explain
    odd: tuple[bool, ...]  # the inputs whose signs multiply to the sign of `unit`
    detail: Detail = FINE  # of the splines that are fitted to all the rows
    linear: float = 1.0  # how far sinh stays linear, in typical values of size / scale

    @classmethod
    def of(cls, rows: Rows, device: str) -> Self:
        """Errors start as relative ones, with a floor near the zeros of a signed target."""
        values = np.array(list(rows.inputs.values()))
        logs, negative = _centred_logs(values), values < 0
        odd, sign = sign_rule(negative, rows.target)
        level = _log(rows.target)
        unit = sign * np.exp(level.mean())
        target = rows.target / unit
        crosses_zero = bool((target < 0).any() or is_zero(target).any())
        size = np.hypot(target, crosses_zero * _envelope(logs, level - level.mean()))
        has_cases = rows.case is not None and rows.case.max() > 0
        tensor = partial(torch.tensor, dtype=torch.float64, device=device)
        return cls(
            logs=tensor(logs),
            negative=tensor(negative),
            target=tensor(target),
            anchor=tensor(target),
            size=tensor(size),
            weight=tensor(rows.weight),
            case=torch.tensor(rows.case, device=device) if has_cases else None,
            crosses_zero=crosses_zero,
            unit=tensor(unit),
            odd=tuple(map(bool, odd)),
        )

    def widened(self, added: Array) -> Self:
        """The sample with further inputs. Errors are measured as before, so scores compare."""
        return replace(
            self,
            logs=torch.cat([self.logs, self.logs.new_tensor(_centred_logs(added))]),
            negative=torch.cat([self.negative, self.negative.new_tensor(added < 0)]),
            odd=self.odd + (False,) * len(added),
        )

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def cases(self) -> int:
        """The number of cases; 0 if rows are not in cases."""
        return 0 if self.case is None else int(self.case.max()) + 1

    @cached_property
    def excess(self) -> Tensor:
        """The error of `anchor` itself."""
        return (self.target - self.anchor) / self.size

    @property
    def is_relative(self) -> bool:
        """True if errors are purely relative ones, which are those of the target's logarithm."""
        return not self.crosses_zero and self.anchor.equal(self.target)

    def head(self, count: int) -> Self:
        """The first rows."""
        parts = ((field.name, getattr(self, field.name)) for field in fields(self))
        cut = {name: part[..., :count] for name, part in parts if isinstance(part, Tensor)}
        return replace(self, **cut)  # type: ignore[arg-type]

    @property
    def sign_is_known(self) -> bool:
        """True if `unit` has the target's sign, so that a scale's own signs play no part."""
        return any(self.odd) or not self.crosses_zero

    def errors(self, predicted: Tensor) -> Tensor:
        """Each row's error as it is reported: the log ratio, or else the gap in units of `size`."""
        if self.is_relative:
            return (self.target / predicted).log()
        return (self.target - predicted) / self.size

    def signs(self, odd: Tensor) -> Tensor:
        """The sign, by row, of products in which the marked inputs have odd exponents."""
        return 1 - 2 * ((odd @ self.negative) % 2)

    def scale(self, log_scale: Tensor, odd: Tensor) -> Tensor:
        """The value of each scale by row, sized so that the reduced target is of order one."""
        if not self.crosses_zero:
            return log_scale.exp()
        level = (self.size.log() - log_scale).mean(-1, keepdim=True)
        scale = (log_scale + level).exp() * self.linear
        return scale * self.signs(odd) if odd.any() and not self.sign_is_known else scale

    def reduce(self, scale: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `F` that gives `anchor`, and the error per unit of `F` and of `log(scale)`."""
        by_scale = (self.anchor / self.size).expand_as(scale)
        ratio = self.anchor / scale
        if self.crosses_zero:
            return ratio.asinh(), (1 + ratio**2).sqrt() * scale / self.size, by_scale
        return ratio.log(), by_scale, by_scale

    def restore(self, scale: Tensor, curve: Tensor) -> Tensor:
        """The target that a scale and a value of `F` predict."""
        curve = curve.clamp(-200, 200)
        return scale * (curve.sinh() if self.crosses_zero else curve.exp())


def _centred_logs(inputs: Array) -> Array:
    logs: Array = np.array([_log(column) for column in inputs])
    logs -= logs.mean(axis=1, keepdims=True)
    return logs


def _log(values: Array) -> Array:
    size, zero = np.abs(values), is_zero(values)
    floor = 1.0 if zero.all() else NEAR_ZERO * size[~zero].min()
    return np.log(np.where(zero, floor, size))


def _envelope(logs: Array, level: Array) -> Array:
    """The power law that best gives the size of the target."""
    ridge = 0.01 * len(level) * np.eye(len(logs))
    envelope: Array = np.exp(np.linalg.solve(logs @ logs.T + ridge, logs @ level) @ logs)
    return envelope
