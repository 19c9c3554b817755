"""Which rows of a table count, how much, and in which case."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError
from physfeat.quantities.convert import magnitudes, row_namer
from physfeat.quantities.pieces import is_lazy

Array = NDArray[np.float64]
Values = Mapping[Any, Array]
# From some rows' values: reasons to leave rows out, each with the rows that it applies to.
Rule = Callable[[Values], Iterable[tuple[str, NDArray[np.bool_]]]]

ZERO_WEIGHT = "zero weight"


class Sifted(NamedTuple):
    """Usable rows."""

    values: Values
    weight: Array
    case: NDArray[np.intp]  # 0 on every row if there are no cases

    def take(self, rows: NDArray[Any]) -> "Sifted":
        """Some of the rows."""
        values = {name: column[rows] for name, column in self.values.items()}
        return Sifted(values, self.weight[rows], self.case[rows])

    @staticmethod
    def joined(parts: Sequence["Sifted"]) -> "Sifted":
        """The rows of all parts."""
        return Sifted(
            {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values},
            np.concatenate([part.weight for part in parts]),
            np.concatenate([part.case for part in parts]),
        )


@dataclass(frozen=True)
class Sieve:
    """What is read from each row, and the rules by which rows are left out, in order."""

    read: Callable[[pd.DataFrame], Values]
    rules: tuple[Rule, ...]
    cases: str | None = None
    weights: str | None = None

    def plus(self, rule: Rule) -> "Sieve":
        """The sieve with one more rule."""
        return replace(self, rules=(*self.rules, rule))

    @np.errstate(all="ignore")
    def __call__(self, rows: pd.DataFrame) -> tuple[Sifted, list[Hashable], Counter[str]]:
        """The usable rows; the labels that their cases number; and a count for every reason."""
        values, weight = self.read(rows), _weights(rows, self.weights)
        case, labels = labelled(rows, self.cases)
        usable = weight != 0
        left_out = Counter({ZERO_WEIGHT: len(rows) - int(np.count_nonzero(usable))})
        for rule in self.rules:
            for reason, applies in rule(values):
                left_out[reason] += (count := int(np.count_nonzero(applies & usable)))
                usable = usable & ~applies if count else usable
        sifted = Sifted(values, weight, case)
        return sifted.take(usable) if left_out.total() else sifted, labels, left_out


def labelled(rows: pd.DataFrame, cases: str | None) -> tuple[NDArray[np.intp], list[Hashable]]:
    """Each row's case as a place in a list of labels. A row without a label has -1."""
    if cases is None:
        return np.zeros(len(rows), dtype=np.intp), [None]
    codes, distinct = pd.factorize(rows[cases])
    labels = distinct.tolist()
    blank = [code for code, label in enumerate(labels) if not str(label).strip()]
    return np.where(np.isin(codes, blank), -1, codes) if blank else codes, labels


def with_weights(
    frame: pd.DataFrame, weights: str | ArrayLike | None
) -> tuple[pd.DataFrame, str | None]:
    """The table with the weights as a column of it, and that column's name."""
    if weights is None or isinstance(weights, str):
        require_column(frame, weights, "weights")
        return frame, weights
    if is_lazy(frame):
        raise PhysfeatError(
            "The weights of a Dask dataframe must be one of its columns. Give that column's name."
        )
    shape = getattr(weights, "shape", None) or np.array(weights, dtype=object).shape
    if shape != (len(frame),):
        raise PhysfeatError(
            f"weights has shape {shape}, but the table has {len(frame)} rows. "
            "Give one weight for each row, or the name of a column."
        )
    if isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        raise PhysfeatError(
            "weights is a Series with another index than the table's. "
            "Reindex it, or pass weights.to_numpy() if it is in the order of the rows."
        )
    name = "weights"
    while name in frame:
        name += "'"
    return frame.assign(**{name: pd.Series(weights).array}), name


def _weights(rows: pd.DataFrame, name: str | None) -> Array:
    if name is None:
        return np.ones(len(rows))
    cells = rows[name].astype("Float64") if rows[name].dtype.kind == "b" else rows[name]
    values = magnitudes(name, cells, row_namer(rows))
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < 0))).size:
        raise PhysfeatError(
            f"The weight in {row_namer(rows)(bad[0])} is {values[bad[0]]:g}. "
            f"Every value of {name!r} must be finite, and zero or more."
        )
    return values


def require_column(frame: pd.DataFrame, name: str | None, argument: str) -> None:
    """Raise unless an optional argument is absent or names a column."""
    if name is not None and (not isinstance(name, str) or name not in frame):
        shown = repr(name) if isinstance(name, str) else f"a {type(name).__name__}"
        raise PhysfeatError(
            f"{argument} must name a column, and {shown} does not. "
            f"Choose from: {', '.join(frame.columns)}."
        )


def missing(names: Iterable[str]) -> Rule:
    """The rule that leaves out rows on which one of these values is not finite."""
    listed = list(names)
    return lambda values: (
        (f"{name} is missing or infinite", ~np.isfinite(values[name])) for name in listed
    )
