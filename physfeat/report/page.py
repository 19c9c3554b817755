"""The report: one HTML file that needs no script, font or network."""

from importlib.metadata import version
from importlib.resources import files
from os import PathLike

from physfeat.discovery.result import Discovery
from physfeat.files import check_writable, write_text
from physfeat.laws.law import Law
from physfeat.quantities.table import Quantities
from physfeat.report import sections
from physfeat.report.diagnostics import require_discovery
from physfeat.report.markup import Markup, tag
from physfeat.report.points import check_arguments

# The browser itself then refuses any script, and anything from outside the file.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    path: str | PathLike[str],
    data: Quantities,
    found: Discovery,
    law: Law | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Write the answer, the law, their evidence and the unit receipt as one HTML file.

    Args:
        path: The file. Its folder is created if need be.
        data: The table that was searched.
        found: The result of `discover`, for one target.
        law: The result of `fit_law`, if there is one.
        overwrite: Replace a file that is already there.
    """
    check_writable(path, overwrite=overwrite)
    write_text(path, render(data, found, law), overwrite=overwrite)


def render(data: Quantities, found: Discovery, law: Law | None = None) -> str:
    """The report's HTML."""
    require_discovery(found)
    check_arguments(data, found, law)
    title = f"What governs {found.target}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(files("physfeat.report").joinpath("page.css").read_text("utf-8"))),
    )
    origin = f"physfeat {version('physfeat')}, seed {found.seed}, data hash {found.data_hash}"
    body = [
        tag("h1", title),
        *sections.answer(data, found, law),
        *(() if law is None else sections.closure(data, found, law)),
        *sections.evidence(found),
        *sections.alternatives(found),
        *sections.inputs(data, found, law),
        *sections.training(found),
        tag("footer", origin),
    ]
    page = tag("html", head, tag("body", Markup("\n".join(body))), lang="en")
    return f"<!DOCTYPE html>\n{page}\n"
