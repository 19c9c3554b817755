"""The options that several commands share, and what their text means."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physfeat.errors import PhysfeatError
from physfeat.files import check_writable, real_path

LawFile = Annotated[Path, Argument(metavar="LAW", help="A law written by --save.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object in place of the text.")]
Save = Annotated[Path | None, Option(metavar="LAW.json", help="Write the law to this file.")]
Report = Annotated[Path | None, Option(metavar="REPORT.html", help="Write a report with plots.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that exist.")]


def listed(text: str) -> list[str]:
    """The items between commas. One that holds a comma goes in double quotes."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        raise PhysfeatError(f"{text[:40]!r} is not one line of items between commas.") from None


def powers(text: str, option: str) -> dict[str, str]:
    """The exponents in `y,dudy=1/2,nu=-1/2`, where a bare name has the exponent 1."""
    items = (item if "=" in item else f"{item}=1" for item in listed(text))
    return pairs(items, option, "y,dudy=1/2,nu=-1/2")


def pairs(items: Iterable[str], option: str, example: str) -> dict[str, str]:
    """The names and values in items such as `y=mm`."""
    found: dict[str, str] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.rpartition("="))
        if not name:
            raise PhysfeatError(f"{option} cannot be {item!r}. Write it as in {option} {example}.")
        if name in found:
            raise PhysfeatError(f"{option} names {name!r} twice. Keep one.")
        found[name] = value
    return found


def check_outputs(outputs: Iterable[Path | None], inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse, before any long work, files that could not or should not be written after it."""
    taken = set(map(real_path, inputs))
    for path in filter(None, outputs):
        real = real_path(path)
        if real in taken:
            raise PhysfeatError(
                f"{str(path)!r} is also an input or another output. Choose another name."
            )
        if folders := [each for each in real.parents if each in taken]:
            raise PhysfeatError(
                f"{str(path)!r} would become part of the table in {str(folders[0])!r}. "
                "Choose a place outside that folder."
            )
        taken.add(real)
        check_writable(path, overwrite=overwrite)
        folder = next(each for each in real.parents if os.path.lexists(each))
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise PhysfeatError(
                f"{str(path)!r} cannot be written, as {str(folder)!r} is not a writable folder. "
                "Choose another place."
            )
