"""The commands that start from a table: `inspect`, `discover` and `demo`."""

from typing import Annotated

from typer import Option

from physfeat.cli import options as opt
from physfeat.cli.analysis import analyse
from physfeat.cli.reading import Table, reads_table
from physfeat.cli.terminal import progress, remark, say


@reads_table
def inspect(table: Table) -> None:
    """Show how each column and its unit are read."""
    with progress("Reading", ["Reading"]):
        data = table.read()
    say(repr(data))


@reads_table
def discover(
    table: Table,
    target: Annotated[str, Option(metavar="NAME", help="The column to explain.")],
    cases: Annotated[
        str | None, Option(metavar="NAME", help="A label column: the run, rig or material.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="The columns to search, if not all.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="NAME", help="A column of how much each row counts.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="POWERS", help="Pin the target's scale, as in nu=1/2,dudy=1/2.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="POWERS", help="Pin a group, as in U,D,nu=-1. Repeatable.")
    ] = None,
    max_groups: Annotated[int | None, Option(help="The most groups in an answer.")] = None,
    critic: Annotated[
        str, Option(metavar="spline|mine", help="How information is estimated.")
    ] = "spline",
    seed: Annotated[int, Option(help="Fixes the samples of rows and the random starts.")] = 0,
    max_terms: Annotated[
        int | None, Option(min=1, help="The most terms in the law, counting the constant.")
    ] = None,
    as_json: opt.AsJson = False,
    save: opt.Save = None,
    report: opt.Report = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Find the groups that govern a target, and a law in them."""
    opt.check_outputs([save, report], table.files, overwrite)
    common = {"weights": weights, "seed": seed}
    search = {
        "target": target,
        "cases": cases,
        "inputs": [name for each in inputs for name in opt.listed(each)] if inputs else None,
        "scale": None if scale is None else opt.powers(scale, "--scale"),
        "keep": [opt.powers(each, "--keep") for each in keep or []],
        "max_groups": max_groups,
        "critic": critic,
    }
    analyse(
        table.read,
        search | common,
        {"max_terms": max_terms} | common,
        as_json=as_json,
        save=save,
        report=report,
        overwrite=overwrite,
    )


def demo(
    as_json: opt.AsJson = False,
    save: opt.Save = None,
    report: opt.Report = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Find the law of the wall in a built-in, synthetic table."""
    opt.check_outputs([save, report], [], overwrite)
    from physfeat.cli.synthetic import DESCRIPTION, wall_profiles

    (remark if as_json else say)(f"{DESCRIPTION}\n")
    analyse(
        wall_profiles,
        {"target": "u", "cases": "case"},
        {},
        as_json=as_json,
        save=save,
        report=report,
        overwrite=overwrite,
        synthetic=True,
    )
