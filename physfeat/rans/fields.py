"""OpenFOAM fields with their dimensions, read by foamlib."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.files import expanded
from physfeat.quantities.units import registry

# The order of an OpenFOAM dimension set.
BASE_UNITS = ("kilogram", "meter", "second", "kelvin", "mole", "ampere", "candela")
# Where each entry of a tensor stands among the six or nine that are stored.
TENSOR_LAYOUTS = {6: [[0, 1, 2], [1, 3, 4], [2, 4, 5]], 9: [[0, 1, 2], [3, 4, 5], [6, 7, 8]]}


def foamlib() -> Any:
    """The foamlib module, which is optional because of its licence (GPL)."""
    try:
        import foamlib
    except ImportError as error:
        raise PhysfeatError("OpenFOAM files are read by foamlib: pip install foamlib.") from error
    return foamlib


def read_fields(folder: str | PathLike[str], names: Iterable[str]) -> dict[str, Any]:
    """The cell values of fields in a time folder, such as `case/2000`, as pint quantities.

    Shapes are (cells,), (cells, 3) and (cells, 3, 3), for uniform fields too. Values are as
    stored: `grad(U)` has the convention "dUj/dxi", and an incompressible `p` is in m²/s².
    """
    folder, fields = Path(expanded(folder)), {}
    for name in [names] if isinstance(names, str) else names:
        dimensions, values, kind = _entries(
            folder / name, "dimensions", "internalField", ("FoamFile", "class")
        )
        try:
            values = np.asarray(values, dtype=float)
            powers = dict(zip(BASE_UNITS, map(float, dimensions), strict=True))
        except (TypeError, ValueError):
            raise PhysfeatError(
                f"The field {name!r} holds macros or code in place of values. "
                "Give a time folder that a solver wrote."
            ) from None
        if not str(kind).startswith("vol"):
            raise PhysfeatError(f"{name!r} is a {kind}. Give a field of cell values.")
        if values.ndim == (0 if kind == "volScalarField" else 1):
            values = np.tile(values, (_cell_count(folder.absolute().parent), *[1] * values.ndim))
        if values.ndim == 2 and values.shape[1] in TENSOR_LAYOUTS:
            values = values[:, TENSOR_LAYOUTS[values.shape[1]]]
        units = registry()
        unit = units.Unit(units.UnitsContainer({u: p for u, p in powers.items() if p}))
        fields[name] = units.Quantity(values, unit)
    return fields


def _cell_count(case: Path) -> int:
    mesh = case / "constant" / "polyMesh"
    return 1 + max(
        int(np.max(_entries(mesh / f, None)[0], initial=0)) for f in ("owner", "neighbour")
    )


def _entries(path: Path, *keys: Any) -> list[Any]:
    stored = path if path.exists() else path.with_name(f"{path.name}.gz")
    if not stored.is_file():
        raise PhysfeatError(f"There is no file {str(path)!r}. Check the case and its time folder.")
    file = foamlib().FoamFile(stored)
    try:
        return [file[key] for key in keys]
    except (KeyError, ValueError, OSError, EOFError) as error:
        raise PhysfeatError(f"{str(stored)!r} is not a readable OpenFOAM field: {error}") from error
