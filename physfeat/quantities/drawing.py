"""A sample of a table's usable rows that depends on their values alone, not on their order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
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
    copies: float  # how often the table holds each observation, on average


def draw(
    census: Census,
    size: int,
    names: Sequence[str],
    watched: Callable[[Values], Iterable[Array]],
    seed: int,
    even: float = 1.0,
) -> Drawn:
    """Every usable row; or about `size`, and some for sure.

    Those are a row of each case, unless there are more cases than `size`, and the rows on which a
    watched value is lowest or highest. The share `even` is split equally among the cases, and the
    rest by their size. The values `names` tell rows apart, and set their order. The last is the
    target: copies are drawn once, but where it comes out alike by chance, rows recur.
    """
    counts, wanted = census.counts, SPARE * size
    rng = np.random.default_rng(seed)
    factors = rng.uniform(500, 1000, len(names))
    shares = even + (1 - even) * counts / counts.mean()
    waits = counts / shares
    lottery = _Lottery(dict(zip(names, factors, strict=True)), waits, watched, size, np.inf)
    if census.usable <= size:
        rows = census.gather(lambda rows: rows, Sifted.joined)
        return Drawn(rows.take(np.argsort(lottery.turns(rows), kind="stable")), 1.0)
    while True:
        cutoff = wanted / len(counts)
        while np.minimum(counts, cutoff * shares).sum() < wanted and cutoff < waits.max():
            cutoff *= SPARE
        lottery = replace(lottery, cutoff=cutoff)
        rows, turn, copies = census.gather(lottery.enter, lottery.merge)
        distinct = int(np.count_nonzero(turn < cutoff))
        if distinct >= size or cutoff >= waits.max():
            break
        wanted *= SPARE * size / max(distinct, 1)
    first, sure = np.arange(min(size, distinct)), lottery.sure(rows, turn)
    setting = numbered([rows.case[first], *(rows.values[name][first] for name in names[:-1])])
    observed = _observations(setting, copies[first])
    # Each setting keeps its share of the sample, and divides it among its rows as the table does.
    usual = (np.bincount(setting, observed) / np.bincount(setting))[setting]
    times = observed / np.maximum(usual * len(first) / size, 1) + rng.random(len(first))
    chosen = _repeated(first, times.astype(np.intp), rng)
    chosen = np.append(chosen, pd.unique(sure[~np.isin(sure, chosen)]))
    return Drawn(
        rows.take(np.resize(chosen, max(len(chosen), FEWEST_ROWS))),
        float(copies[first].sum() / observed.sum()),
    )


def numbered(columns: Sequence[NDArray[Any]]) -> NDArray[np.intp]:
    """A number for each distinct row of some columns, in order of first appearance."""
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * len(column) + pd.factorize(column)[0])[0]
    return codes


def _observations(setting: NDArray[np.intp], copies: NDArray[np.intp]) -> NDArray[np.intp]:
    """How often each distinct row was observed.

    Copying repeats the rows of a setting equally often. A target with few possible values does not.
    """
    common = np.zeros(setting.max() + 1, dtype=np.intp)
    np.gcd.at(common, setting, copies)
    return copies // common[setting]


def _repeated(
    rows: NDArray[np.intp], times: NDArray[np.intp], rng: np.random.Generator
) -> NDArray[np.intp]:
    """Each row so many times: once in its place, and otherwise anywhere."""
    again = np.repeat(rows, np.maximum(times - 1, 0))
    once = rows[times > 0]
    return np.insert(once, rng.integers(len(once) + 1, size=len(again)), rng.permutation(again))


class _Entries(NamedTuple):
    rows: Sifted  # distinct, by turn
    turn: Array
    copies: NDArray[np.intp]  # how many rows each stands for


@dataclass(frozen=True)
class _Lottery:
    """Gives each row a turn, and keeps those whose turn comes before `cutoff`."""

    factors: dict[str, float]
    waits: Array  # the latest turn in each case
    watched: Callable[[Values], Iterable[Array]]
    size: int
    cutoff: float

    def turns(self, rows: Sifted) -> Array:
        """A scramble of each row's values that round-off does not disturb."""
        scramble = np.zeros(len(rows.case))
        for name, factor in self.factors.items():
            column = rows.values[name]
            scramble += factor * (np.log(np.maximum(np.abs(column), 1e-300)) + (column < 0))
        turn: Array = (scramble - np.floor(scramble)) * self.waits[rows.case]
        return turn

    def sure(self, rows: Sifted, turn: Array) -> NDArray[np.intp]:
        """The first row at each end of each watched value, and the first of each case."""
        found: list[Any] = []
        for column in self.watched(rows.values) if len(turn) else ():
            for end in (column.min(), column.max()):
                tied = np.flatnonzero(column == end)
                found.append(tied[turn[tied].argmin()])
        if len(self.waits) <= self.size:
            first = np.full(len(self.waits), np.inf)
            np.minimum.at(first, rows.case, turn)
            found.extend(np.flatnonzero(turn == first[rows.case]))
        return np.array(found, dtype=np.intp)

    def enter(self, rows: Sifted) -> _Entries:
        """The rows of one piece that may be drawn."""
        return self._kept(rows, self.turns(rows), np.ones(len(rows.case), dtype=np.intp))

    def merge(self, parts: Sequence[_Entries]) -> _Entries:
        """The rows of several pieces that may be drawn."""
        rows = Sifted.joined([part.rows for part in parts])
        turn = np.concatenate([part.turn for part in parts])
        return self._kept(rows, turn, np.concatenate([part.copies for part in parts]))

    def _kept(self, rows: Sifted, turn: Array, copies: NDArray[np.intp]) -> _Entries:
        kept = np.union1d(np.flatnonzero(turn < self.cutoff), self.sure(rows, turn))
        keys = [rows.case[kept], *(rows.values[name][kept] for name in self.factors), turn[kept]]
        if len(np.unique(turn[kept])) == len(kept):
            kept = kept[np.argsort(turn[kept])]
            return _Entries(rows.take(kept), turn[kept], copies[kept])
        order = np.lexsort([-rows.weight[kept], *keys])  # the heaviest copy stands for all
        firsts = np.flatnonzero(np.diff(np.array(keys)[:, order], prepend=np.nan).any(axis=0))
        kept, copies = kept[order][firsts], np.add.reduceat(copies[kept[order]], firsts)
        return _Entries(rows.take(kept), turn[kept], copies)
