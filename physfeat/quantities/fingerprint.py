"""Identifying the data that a result came from."""

import hashlib
from collections.abc import Iterable

import numpy as np

from physfeat.quantities.table import Quantities


def fingerprint(data: Quantities, names: Iterable[str]) -> str:
    """The SHA-256 of these columns' names and SI values, with rows in the table's order."""
    digest = hashlib.sha256()
    for name in sorted(names):
        digest.update(name.encode(errors="backslashreplace") + b"\0")
        digest.update(np.ascontiguousarray(data.frame[name].to_numpy(float), dtype="<f8").data)
    return digest.hexdigest()
