"""Which case each row belongs to, and how much it counts."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from physfeat.errors import PhysfeatError
from physfeat.quantities.convert import magnitudes, row_namer
from physfeat.quantities.table import Quantities


def case_codes(data: Quantities, cases: str) -> NDArray[np.intp]:
    """Each row's case as 0, 1, ..., numbered by sorted label and so regardless of row order."""
    labels = _column(data, cases, "cases")
    codes, distinct = pd.factorize(labels)
    blank = [code for code, label in enumerate(distinct) if not str(label).strip()]
    if (missing := np.flatnonzero(np.isin(codes, [-1, *blank]))).size:
        raise PhysfeatError(
            f"Column {cases!r} has no label in {missing.size} of {len(codes)} rows, first in "
            f"{row_namer(data.frame)(missing[0])}. Fill in the labels, or remove those rows."
        )
    keys = distinct if labels.dtype.kind in "iuf" else [repr(label) for label in distinct]
    return np.argsort(np.argsort(np.asarray(keys)))[codes]


def row_weights(data: Quantities, weights: str | ArrayLike | None) -> NDArray[np.float64]:
    """A weight for each row, with mean 1, from a column's name or from one value per row."""
    frame = data.frame
    if weights is None:
        return np.ones(len(frame))
    if isinstance(weights, str):
        name, cells = weights, _column(data, weights, "weights")
    elif (shape := np.shape(np.asarray(weights, dtype=object))) != (len(frame),):
        raise PhysfeatError(
            f"weights has shape {shape}, but the table has {len(frame)} rows. "
            "Give one weight for each row, or the name of a column."
        )
    elif isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        raise PhysfeatError(
            "weights is a Series with another index than the table's. "
            "Reindex it, or pass weights.to_numpy() if it is in the order of the rows."
        )
    else:
        name, cells = "weights", pd.Series(weights)
    if cells.dtype.kind == "b":
        cells = cells.astype("Float64")
    values = magnitudes(name, cells, row_namer(frame))
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < 0))).size:
        raise PhysfeatError(
            f"The weight in {row_namer(frame)(bad[0])} is {values[bad[0]]:g}. "
            f"Every value of {name!r} must be finite, and zero or more."
        )
    if not values.any():
        raise PhysfeatError(f"Every value of {name!r} is zero. Give some rows a positive weight.")
    scaled: NDArray[np.float64] = values / values.max()  # so that the mean cannot overflow
    return scaled / float(scaled.mean())


def _column(data: Quantities, name: str, argument: str) -> pd.Series:
    if not isinstance(name, str) or name not in data.frame:
        shown = repr(name) if isinstance(name, str) else f"a {type(name).__name__}"
        raise PhysfeatError(
            f"{argument} must name a column, and {shown} does not. "
            f"Choose from: {', '.join(data.frame.columns)}."
        )
    return data.frame[name]
