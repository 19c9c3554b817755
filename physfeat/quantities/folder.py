"""A folder of Parquet files as one Dask dataframe."""

import glob
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.quantities.pieces import dask_module

PARQUET = (".parquet", ".pq", ".parq")


def read_folder(folder: Path) -> pd.DataFrame:
    """The rows of every file in and below the folder. The files must have the same columns."""
    # A path in full is the same for workers in other folders.
    folder = folder.resolve()
    if not (files := sorted({file.resolve(): file for file in _files(folder)}.values())):
        raise PhysfeatError(
            "Cannot open it: it is a folder with no Parquet files. List other files by name."
        )
    dask = dask_module("dask.dataframe")
    headers = _headers(folder, files[0])
    for file in files[1:]:
        if odd := sorted(headers ^ _headers(folder, file)):
            has, lacks = (files[0], file) if odd[0] in headers else (file, files[0])
            raise PhysfeatError(
                f"{has.relative_to(folder)} has a column {odd[0]!r}, and "
                f"{lacks.relative_to(folder)} does not. Give all files the same headers, or list "
                "them by name if only their units differ."
            )
    frame: pd.DataFrame = dask.read_parquet(
        [glob.escape(str(file)) for file in files],
        parquet_file_extension=None,
        dataset={"partition_base_dir": str(folder)},  # a folder above it, as `T=300`, is no column
    )
    return frame


def _files(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        # Writers keep drafts and logs under such names, but `_run=1` is a part of the table.
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if entry.is_dir():
            yield from _files(entry)
        elif entry.suffix.lower() in PARQUET:
            yield entry


def _headers(folder: Path, file: Path) -> set[str]:
    from pyarrow import parquet

    try:
        names = parquet.read_schema(file).names
    except (OSError, ValueError) as error:
        raise PhysfeatError(
            f"Cannot read {file.relative_to(folder)} ({error}). Save it again, or remove it."
        ) from error
    return {name for name in names if not name.startswith("__index_level_")}
