"""The log network: a linear layer without bias on log|input|, whose weights are exponents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from physfeat.discovery.rows import Array


class Step(NamedTuple):
    """One step of training: the leading network's exponents, and how good its critic finds it."""

    exponents: Tensor  # outputs x inputs
    merit: float  # in nats a row


@dataclass(frozen=True)
class Batch:
    """Tensors that share their first axis, with one entry for each member of a batch."""

    def _parts(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if isinstance(v, Tensor | Batch)}

    def __len__(self) -> int:
        return len(next(iter(self._parts().values())))

    def __getitem__(self, members: Tensor | slice | list[int]) -> Self:
        return replace(self, **{name: part[members] for name, part in self._parts().items()})

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """One batch with the members of several."""
        joined = {
            name: (torch.cat if isinstance(part, Tensor) else part.join)(
                [getattr(batch, name) for batch in batches]
            )
            for name, part in batches[0]._parts().items()
        }
        return replace(batches[0], **joined)


@dataclass(frozen=True)
class LogNetwork(Batch):
    """A batch of networks. The first output is the target's scale, and the rest are groups.

    Weights move only along `directions`, which are dimensionless, so that every network keeps
    the right dimensions without a penalty.
    """

    exponents: Tensor  # batch x outputs x inputs
    odd: Tensor  # batch x outputs x inputs: 1 for the inputs whose sign an output takes
    directions: Tensor  # batch x directions x inputs, orthonormal
    moving: tuple[int, ...]  # the outputs that are not pinned

    @property
    def groups(self) -> int:
        """The number of groups."""
        return self.exponents.shape[1] - 1

    def __call__(self, logs: Tensor) -> Tensor:
        """log|output| by row: batch x outputs x rows."""
        return self.exponents @ logs

    def leading(self) -> tuple[Array, Array]:
        """The first network's exponents and signs, as arrays."""
        return self.exponents[0].cpu().numpy(), self.odd[0].cpu().numpy()

    def moved(self, step: Tensor) -> Self:
        """The networks after a change of exponents."""
        return replace(self, exponents=self.exponents + step)
