"""Identifying the data that a result came from."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from physfeat.quantities.pieces import gather
from physfeat.quantities.table import Quantities

# An odd multiplier with well-spread bits: 2**64 over the golden ratio.
MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(data: Quantities, names: Iterable[str]) -> str:
    """A hash of these columns' names and SI values, whatever the order of rows and columns.

    It tells tables apart, but is no proof against forgery.
    """
    ordered = sorted(names)
    total = gather(data.frame, partial(_sum_of_row_hashes, ordered), lambda sums: sum(sums) % 2**64)
    return hashlib.sha256(ascii((ordered, total)).encode()).hexdigest()


def _sum_of_row_hashes(names: Sequence[str], rows: pd.DataFrame) -> int:
    return int(row_hashes(names, rows).sum())


def row_hashes(names: Sequence[str], rows: pd.DataFrame) -> NDArray[np.uint64]:
    """A hash of each row's values in these columns."""
    hashes = np.full(len(rows), MIXER)
    # The last round, with no column, spreads the last column's high bits.
    for column in (*(rows[name].to_numpy(float) for name in names), np.zeros(1)):
        hashes ^= column.view(np.uint64)
        hashes *= MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes
