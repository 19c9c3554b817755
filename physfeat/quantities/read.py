"""Opening a file as quantities."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pint

from physfeat.quantities.declare import declare
from physfeat.quantities.table import Quantities


def read(
    path: str | Path,
    units: Mapping[str, str | pint.Unit] | None = None,
    constants: Mapping[str, str] | None = None,
) -> Quantities:
    """Open a CSV file whose headers are `name [unit]`."""
    return declare(pd.read_csv(path), units, constants)
