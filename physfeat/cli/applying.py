"""The commands that start from a saved law: `predict`, `check` and `export`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import physfeat as pf
from physfeat.cli import options as opt
from physfeat.cli.terminal import progress, remark, say
from physfeat.errors import PhysfeatError
from physfeat.files import write_text

if TYPE_CHECKING:
    from physfeat import Law, Quantities

# The exit status of `check` when the law fails: 1 is an error, and 2 a wrong option.
ALARM = 3


def predict(
    law_file: opt.LawFile,
    files: opt.Files,
    out: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write to this file, not to the screen.")
    ] = None,
    overwrite: opt.Overwrite = False,
    unit: opt.Units = None,
    constant: opt.Constants = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    names: opt.Names = None,
    decimal: opt.Decimal = None,
) -> None:
    """Add a saved law's prediction to each row, as CSV."""
    opt.check_outputs([out], [law_file, *files], overwrite)
    stages = ["Reading", "Predicting"]
    with progress("Reading", stages):
        from physfeat.cli.spreadsheet import with_predictions

        law = _load(law_file)
        data = opt.read(files, unit, constant, encoding, sheet, names, decimal)
    _remark_on_assumptions(law, data, law.inputs)
    with progress("Predicting", stages):
        text, beyond = with_predictions(data, law)
    if out:
        write_text(out, text, overwrite=overwrite)
        remark(f"Wrote {out}")
    else:
        say(text.removesuffix("\n"))
    if beyond:
        remark(f"{beyond:,} of {len(data.frame):,} rows are outside the law's fitted range.")


def check(
    law_file: opt.LawFile,
    files: opt.Files,
    false_alarm: Annotated[
        float, Option(help="The share of rows that may raise an alarm though they obey the law.")
    ] = 0.01,
    out: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write each row with its status.")
    ] = None,
    overwrite: opt.Overwrite = False,
    unit: opt.Units = None,
    constant: opt.Constants = None,
    encoding: opt.Encoding = None,
    sheet: opt.Sheet = None,
    names: opt.Names = None,
    decimal: opt.Decimal = None,
) -> None:
    """Test whether new rows obey a saved law; exit with 3 if not."""
    opt.check_outputs([out], [law_file, *files], overwrite)
    stages = ["Reading", "Checking"]
    with progress("Reading", stages):
        from physfeat.cli.spreadsheet import with_statuses

        law = _load(law_file)
        data = opt.read(files, unit, constant, encoding, sheet, names, decimal)
    _remark_on_assumptions(law, data, law.columns)
    with progress("Checking", stages):
        result = law.check(data, false_alarm=false_alarm)
        if out:
            write_text(out, with_statuses(data, result), overwrite=overwrite)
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
