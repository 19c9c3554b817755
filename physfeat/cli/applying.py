"""The commands that start from a saved law: `predict`, `check` and `export`."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import physfeat as pf
from physfeat.cli import options as opt
from physfeat.cli.reading import Table, reads_table
from physfeat.cli.terminal import progress, remark, say
from physfeat.errors import PhysfeatError

if TYPE_CHECKING:
    from pandas import DataFrame

    from physfeat import Law, Quantities

# The exit status of `check` when the law fails: 1 is an error, and 2 a wrong option.
ALARM = 3


@reads_table
def predict(
    law_file: opt.LawFile,
    table: Table,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write to this CSV or Parquet file, not to the screen."),
    ] = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Add a saved law's prediction to each row."""
    opt.check_outputs([out], [law_file, *table.files], overwrite)
    stages = ["Reading", "Predicting"]
    with progress("Reading", stages):
        from physfeat.cli.annotated import with_predictions
        from physfeat.cli.spreadsheet import write_rows
        from physfeat.quantities.pieces import stream

        law, data = _load(law_file), table.read()
    _remark_on_assumptions(law, data, law.inputs)
    rows = beyond = 0

    def counted(part: "DataFrame") -> "DataFrame":
        nonlocal rows, beyond
        rows, beyond = rows + len(part), beyond + int(part.iloc[:, -1].sum())
        return part

    # A bar would be drawn over rows on the screen.
    with progress("Predicting", stages) if out else nullcontext():
        parts = stream(data.frame, partial(with_predictions, law, data.columns))
        write_rows(map(counted, parts), out, overwrite)
    if out:
        remark(f"Wrote {out}")
    if beyond:
        remark(f"{beyond:,} of {rows:,} rows are outside the law's fitted range.")


@reads_table
def check(
    law_file: opt.LawFile,
    table: Table,
    false_alarm: Annotated[
        float, Option(help="The share of rows that may raise an alarm though they obey the law.")
    ] = 0.01,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each row with its status, as CSV or Parquet."),
    ] = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Test whether new rows obey a saved law; exit with 3 if not."""
    opt.check_outputs([out], [law_file, *table.files], overwrite)
    stages = ["Reading", "Checking"]
    with progress("Reading", stages):
        from physfeat.cli.annotated import with_statuses
        from physfeat.cli.spreadsheet import write_rows
        from physfeat.quantities.pieces import stream

        law, data = _load(law_file), table.read()
    _remark_on_assumptions(law, data, law.columns)
    with progress("Checking", stages):
        result = law.check(data, false_alarm=false_alarm)
        if out:
            parts = stream(data.frame, partial(with_statuses, law, false_alarm, data.columns))
            write_rows(parts, out, overwrite)
    say(repr(result))
    if out:
        remark(f"Wrote {out}")
    if not result.holds:
        raise Exit(ALARM)


def export(
    law_file: opt.LawFile,
    format: Annotated[
        str, Option(help="sympy, latex, python, torch, c, fortran, openfoam, or a plugin's.")
    ],
    to: Annotated[
        Path | None, Option(metavar="DIR", help="Write into this folder, not to the screen.")
    ] = None,
    name: Annotated[str | None, Option(help="The name of the function and its files.")] = None,
    tests: Annotated[bool, Option("--tests", help="Add test vectors to the code.")] = False,
    overwrite: opt.Overwrite = False,
) -> None:
    """Write a saved law as code or LaTeX."""
    extras = {"tests": True} if tests else {}
    files = pf.export(_load(law_file), format, name=name, to=to, overwrite=overwrite, **extras)
    for file, text in files.items():
        if to:
            remark(f"Wrote {to / file}")
        else:
            title = f"==> {file} <==\n" if len(files) > 1 else ""
            say(title + text.removesuffix("\n"))


def _load(path: Path) -> "Law":
    law = pf.load(path)
    if not isinstance(law, pf.Law):
        raise PhysfeatError(
            f"{path}: It holds groups but no law. Save one with `physfeat discover --save`."
        )
    return law


def _remark_on_assumptions(law: "Law", data: "Quantities", needed: Iterable[str]) -> None:
    from physfeat.quantities.units import unit_text

    bare = [name for name in needed if name in data.frame and name not in data.columns]
    if bare:
        units = ", ".join(f"{name} in {unit_text(law.columns[name].given)}" for name in bare)
        remark(f"Columns without a unit are taken as they were for the fit: {units}.")
