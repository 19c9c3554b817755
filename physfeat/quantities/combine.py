"""Several files as the cases of one table."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.table import Quantities
from physfeat.quantities.units import unit_text


def combine(paths: Sequence[Path], tables: Sequence[Quantities]) -> Quantities:
    """The rows of all tables, with a label column for the file. The first one's units are kept."""
    first = tables[0]
    label = next((name for name in ("case", "file") if name not in first.frame), None)
    if label is None:
        raise PhysfeatError("The files have columns 'case' and 'file'. Rename one to free it.")
    notes = dict(first.notes)
    for path, table in zip(paths[1:], tables[1:], strict=True):
        _require_alike(paths[0], first, path, table)
        for name, note in table.notes.items():
            if note not in notes.get(name, ""):
                notes[name] = f"{notes.get(name, '')} {path.name}: {note}".strip()
    for name in first.columns:
        given = dict.fromkeys(unit_text(table.columns[name].given) for table in tables)
        if len(given) > 1:
            notes[name] = f"{notes.get(name, '')} The files use {', '.join(given)}.".strip()
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    frame.insert(0, label, pd.Index(_labels(paths)).repeat([len(t.frame) for t in tables]))
    return Quantities(
        frame, first.columns, typed={**first.typed, label: "(file name)"}, notes=notes
    )


def _labels(paths: Sequence[Path]) -> list[str]:
    """The stems of the files, or if those repeat, their paths below the folder they share."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(paths):
        return stems
    full = [path.resolve() for path in paths]
    if len(set(full)) < len(paths):
        twice = next(path for path in full if full.count(path) > 1)
        raise PhysfeatError(f"{twice} is listed twice. List each file once.")
    return [path.relative_to(os.path.commonpath(full)).as_posix() for path in full]


def _require_alike(path: Path, table: Quantities, other_path: Path, other: Quantities) -> None:
    for name in dict.fromkeys([*table.frame, *other.frame]):
        if name not in table.frame or name not in other.frame:
            has, lacks = (path, other_path) if name in table.frame else (other_path, path)
            raise PhysfeatError(
                f"{has} has a column {name!r}, and {lacks} does not. Give both the same ones."
            )
        columns = [each.columns.get(str(name)) for each in (table, other)]
        dimensions = [column and column.si.dimensionality for column in columns]
        if (columns[0] is None) != (columns[1] is None) or dimensions[0] != dimensions[1]:
            here, there = (unit_text(column.given) if column else "no unit" for column in columns)
            raise UnitError(
                f"Column {name!r} has {here} in {path}, but {there} in {other_path}. "
                "Give it units of one dimension in every file."
            )
