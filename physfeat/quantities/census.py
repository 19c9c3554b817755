"""Counting a table's usable rows, by case, with the range of each value."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.quantities.convert import row_namer
from physfeat.quantities.pieces import gather
from physfeat.quantities.sieve import ZERO_WEIGHT, Array, Sieve, Sifted, labelled

T = TypeVar("T")


class Extent(NamedTuple):
    """A value over the usable rows. All three are NaN if it is NaN on any."""

    low: float
    high: float
    total: float  # of its magnitudes

    @classmethod
    def of(cls, values: Array) -> "Extent":
        """The extent of some values."""
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        return cls(float(low), float(high), float((np.abs(values) if low < 0 else values).sum()))

    @classmethod
    def merged(cls, parts: Sequence["Extent"]) -> "Extent":
        """The extent of all parts."""
        lows, highs, totals = np.array(parts).T
        return cls(float(lows.min()), float(highs.max()), float(totals.sum()))

    @property
    def largest(self) -> float:
        """The largest magnitude."""
        return max(-self.low, self.high)


@dataclass(frozen=True)
class Census:
    """The usable rows of a table."""

    frame: pd.DataFrame
    sieve: Sieve
    left_out: Mapping[str, int]  # the number of other rows, by reason
    extents: Mapping[Any, Extent]
    labels: Sequence[Hashable]  # sorted, so that cases are numbered regardless of row order
    counts: NDArray[np.intp]  # of the usable rows in each case

    @classmethod
    def of(cls, frame: pd.DataFrame, sieve: Sieve) -> "Census":
        """Go through the table once. Every row must have a label, if there are cases."""
        count = gather(frame, partial(_count, sieve), _merged)
        if count.unlabelled:
            raise PhysfeatError(
                f"Column {sieve.cases!r} has no label in {count.unlabelled} of {count.rows} rows, "
                f"first in {count.first_unlabelled}. Fill in the labels, or remove those rows."
            )
        if count.rows and count.left_out[ZERO_WEIGHT] == count.rows:
            raise PhysfeatError(
                f"Every value of {sieve.weights!r} is zero. Give some rows a positive weight."
            )
        labels: list[Any] = [label for label, usable in count.cases.items() if usable]
        numeric = all(isinstance(label, Real) for label in labels)
        labels.sort(key=None if numeric else repr)
        counts = np.array([count.cases[label] for label in labels], dtype=np.intp)
        return cls(frame, sieve, dict(+count.left_out), count.extents, labels, counts)

    @property
    def usable(self) -> int:
        """The number of usable rows."""
        return int(self.counts.sum())

    def gather(self, summarise: Callable[[Sifted], T], merge: Callable[[Sequence[T]], T]) -> T:
        """One summary of the usable rows, whose cases are places in `labels`."""
        places = {label: place for place, label in enumerate(self.labels)}
        return gather(self.frame, partial(_summarise, self.sieve, places, summarise), merge)


@np.errstate(all="ignore")
def _summarise(
    sieve: Sieve, places: Mapping[Hashable, int], summarise: Callable[[Sifted], T], rows: Any
) -> T:
    sifted, labels, _ = sieve(rows)
    codes = np.array([places.get(label, -1) for label in labels], dtype=np.intp)
    return summarise(sifted._replace(case=codes[sifted.case]))


class _Count(NamedTuple):
    rows: int
    left_out: Counter[str]
    extents: Mapping[Any, Extent]
    cases: Counter[Hashable]
    unlabelled: int
    first_unlabelled: str


@np.errstate(all="ignore")
def _count(sieve: Sieve, rows: pd.DataFrame) -> _Count:
    sifted, labels, left_out = sieve(rows)
    case = labelled(rows, sieve.cases)[0] if left_out.total() else sifted.case
    unlabelled = np.flatnonzero(case < 0)
    counts = np.bincount(sifted.case + 1, minlength=len(labels) + 1)[1:]
    return _Count(
        len(rows),
        left_out,
        {name: Extent.of(values) for name, values in sifted.values.items()},
        Counter(dict(zip(labels, counts.tolist(), strict=True))),
        len(unlabelled),
        row_namer(rows)(unlabelled[0]) if unlabelled.size else "",
    )


@np.errstate(all="ignore")
def _merged(parts: Sequence[_Count]) -> _Count:
    left_out, cases = Counter[str](), Counter[Hashable]()
    for part in parts:
        left_out.update(part.left_out)
        cases.update(part.cases)
    return _Count(
        sum(part.rows for part in parts),
        left_out,
        {name: Extent.merged([part.extents[name] for part in parts]) for name in parts[0].extents},
        cases,
        sum(part.unlabelled for part in parts),
        next((part.first_unlabelled for part in parts if part.unlabelled), ""),
    )
