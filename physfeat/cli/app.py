"""The `physfeat` command. Nothing heavy is imported until a subcommand needs it."""

import os
import sys
from collections.abc import Sequence

from typer import Typer

from physfeat.cli import applying, discovering
from physfeat.cli.terminal import remark
from physfeat.errors import PhysfeatError

# The library's messages name Python arguments. These are the same on the command line.
_SPELLINGS = {
    "units=": "--unit NAME=UNIT",
    "constants=": '--constant NAME="VALUE UNIT"',
    "`inputs`": "--inputs A,B",
    "`cases`": "--cases NAME",
    "`max_groups`": "--max-groups N",
    "sheet=": "--sheet NAME",
    "names=": "--names A,B",
    "decimal=": "--decimal MARK",
}

app = Typer(
    help="From a table with units to dimensionless groups and a closure law.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (
    discovering.demo,
    discovering.inspect,
    discovering.discover,
    applying.predict,
    applying.check,
    applying.export,
):
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. typer turns Ctrl-C into the status 130."""
    try:
        app(arguments, prog_name="physfeat")
    except Exception as error:
        if os.environ.get("PHYSFEAT_TRACEBACK"):
            raise
        remark(f"Error: {_explained(error)}")
        sys.exit(1)


def _explained(error: Exception) -> str:
    if isinstance(error, PhysfeatError):
        options = [option for python, option in _SPELLINGS.items() if python in str(error)]
        return f"{error} On the command line: {'; '.join(options)}." if options else str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Save the table as a folder of Parquet files."
    if isinstance(error, OSError):
        return str(error)
    return (
        f"physfeat failed unexpectedly ({type(error).__name__}: {error}). "
        "Set PHYSFEAT_TRACEBACK=1 to see where."
    )
