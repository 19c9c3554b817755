"""A sample of a table's usable rows that depends on their values alone, not on their order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from physfeat.quantities.census import Census
from physfeat.quantities.sieve import Array, Sifted, Values

# This many times the rows that are wanted are drawn, so that chance seldom leaves too few.
SPARE = 1.2
# A long table with fewer distinct rows than this gives them several times, as a short one does.
FEWEST_ROWS = 16


class Drawn(NamedTuple):
    """A sample, in an order of which any prefix is itself a fair sample."""

    rows: Sifted
    copies: float  # how often the table holds each of these rows, on average


def draw(
    census: Census,
    size: int,
    names: Sequence[str],
    watched: Callable[[Values], Iterable[Array]],
    seed: int,
) -> Drawn:
    """Every usable row; or `size` distinct ones, about as many of each case, and some for sure.

    Those are a row of each case, unless there are more cases than `size`, and the rows on which a
    watched value is lowest or highest. The values `names` tell rows apart, and set their order.
    """
    counts, wanted = census.counts, SPARE * size
    factors = np.random.default_rng(seed).uniform(500, 1000, len(names))
    lottery = _Lottery(dict(zip(names, factors, strict=True)), counts, watched, size, np.inf)
    if census.usable <= size:
        rows = census.gather(lambda rows: rows, Sifted.joined)
        return Drawn(rows.take(np.argsort(lottery.turns(rows), kind="stable")), 1.0)
    while True:
        cutoff = wanted / len(counts)
        while np.minimum(counts, cutoff).sum() < wanted and cutoff < counts.max():
            cutoff *= SPARE
        lottery = _Lottery(lottery.factors, counts, watched, size, cutoff)
        rows, turn, entered = census.gather(lottery.enter, lottery.merge)
        distinct = int(np.count_nonzero(turn < cutoff))
        if distinct >= size or cutoff >= counts.max():
            break
        wanted *= SPARE * size / max(distinct, 1)
    chosen = pd.unique(np.append(np.arange(min(size, distinct)), lottery.sure(rows, turn)))
    return Drawn(rows.take(np.resize(chosen, max(len(chosen), FEWEST_ROWS))), entered / distinct)


class _Entries(NamedTuple):
    rows: Sifted  # distinct, by turn
    turn: Array
    entered: int  # rows whose turn is before the cutoff, counting each copy


@dataclass(frozen=True)
class _Lottery:
    """Gives each row a turn, and keeps those whose turn comes before `cutoff`."""

    factors: dict[str, float]
    counts: NDArray[np.intp]
    watched: Callable[[Values], Iterable[Array]]
    size: int
    cutoff: float

    def turns(self, rows: Sifted) -> Array:
        """A scramble of each row's values that round-off does not disturb."""
        scramble = np.zeros(len(rows.case))
        for name, factor in self.factors.items():
            column = rows.values[name]
            scramble += factor * (np.log(np.maximum(np.abs(column), 1e-300)) + (column < 0))
        # Small cases come up sooner, so that each case gives about as many rows.
        turn: Array = (scramble - np.floor(scramble)) * self.counts[rows.case]
        return turn

    def sure(self, rows: Sifted, turn: Array) -> NDArray[np.intp]:
        """The first row at each end of each watched value, and the first of each case."""
        found: list[Any] = []
        for column in self.watched(rows.values) if len(turn) else ():
            for end in (column.min(), column.max()):
                tied = np.flatnonzero(column == end)
                found.append(tied[turn[tied].argmin()])
        if len(self.counts) <= self.size:
            first = np.full(len(self.counts), np.inf)
            np.minimum.at(first, rows.case, turn)
            found.extend(np.flatnonzero(turn == first[rows.case]))
        return np.array(found, dtype=np.intp)

    def enter(self, rows: Sifted) -> _Entries:
        """The rows of one piece that may be drawn."""
        turn = self.turns(rows)
        return self._kept(rows, turn, int(np.count_nonzero(turn < self.cutoff)))

    def merge(self, parts: Sequence[_Entries]) -> _Entries:
        """The rows of several pieces that may be drawn."""
        rows = Sifted.joined([part.rows for part in parts])
        turn = np.concatenate([part.turn for part in parts])
        return self._kept(rows, turn, sum(part.entered for part in parts))

    def _kept(self, rows: Sifted, turn: Array, entered: int) -> _Entries:
        kept = np.union1d(np.flatnonzero(turn < self.cutoff), self.sure(rows, turn))
        keys = [rows.case[kept], *(rows.values[name][kept] for name in self.factors), turn[kept]]
        if len(np.unique(turn[kept])) == len(kept):
            kept = kept[np.argsort(turn[kept])]
        else:  # of a row's copies, the heaviest stands for all
            order = np.lexsort([-rows.weight[kept], *keys])
            kept = kept[order][np.diff(np.array(keys)[:, order], prepend=np.nan).any(axis=0)]
        return _Entries(rows.take(kept), turn[kept], entered)
