"""Finding an exporter by its entry point, running it, and writing its files."""

from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from inspect import signature
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any

from physfeat.errors import PhysfeatError
from physfeat.files import check_writable, write_text

GROUP = "physfeat.exporters"


def formats() -> list[str]:
    """The names of the installed formats. No plugin is loaded."""
    return sorted(entry_points(group=GROUP).names)


def export(
    law: Any,
    format: str,
    *,
    name: str | None = None,
    to: str | PathLike[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, str]:
    """A law as `{file name: text}`, in a format such as "latex", "c" or "fortran".

    `name` names the function and the files; by default it is the target's name and `_law`.
    The files are written in the folder `to`, if one is given. Unless `overwrite` is set, none
    is written if any exists. Other `options` go to the exporter, as `tests=True` does.
    """
    exporter = _load(format)
    try:
        signature(exporter).bind(law, name=name, **options)
    except TypeError as error:
        known = ", ".join(list(signature(exporter).parameters)[1:])
        raise PhysfeatError(f"The format {format!r}: {error}. Its options are: {known}.") from None
    files = _checked(exporter(law, name=name, **options), format)
    if to is not None:
        for file in files:
            check_writable(Path(to, file), overwrite=overwrite)
        for file, text in files.items():
            write_text(Path(to, file), text, overwrite=overwrite)
    return files


def _load(format: str) -> Callable[..., Any]:
    offers = {p.dist.name if p.dist else p.value: p for p in entry_points(group=GROUP, name=format)}
    if not offers:
        raise PhysfeatError(f"There is no format {format!r}. Installed: {', '.join(formats())}.")
    if len(offers) > 1 and "physfeat" not in offers:
        raise PhysfeatError(
            f"The format {format!r} is offered by {' and '.join(sorted(offers))}. Keep only one."
        )
    package = "physfeat" if "physfeat" in offers else next(iter(offers))
    try:
        exporter: Callable[..., Any] = offers[package].load()
        signature(exporter)
    except Exception as error:
        raise PhysfeatError(
            f"The format {format!r} failed to load ({type(error).__name__}: {error}). "
            f"Repair or reinstall the package {package!r}."
        ) from error
    return exporter


def _checked(files: Any, format: str) -> dict[str, str]:
    if not isinstance(files, Mapping) or not all(
        isinstance(part, str) for pair in files.items() for part in pair
    ):
        raise PhysfeatError(f"The exporter of {format!r} must return {{file name: text}}.")
    for file in files:
        path = PureWindowsPath(file)  # splits at both kinds of slash
        if path.anchor or not path.parts or ".." in path.parts:
            raise PhysfeatError(
                f"The exporter of {format!r} named a file {file!r}. "
                "It must give names inside the output folder."
            )
    return dict(files)
