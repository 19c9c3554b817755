"""The options by which a command reads its table."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import physfeat as pf
from physfeat.cli.options import listed, pairs
from physfeat.errors import PhysfeatError
from physfeat.files import real_path

if TYPE_CHECKING:
    from physfeat.quantities.table import Quantities

# A scheduler that has not answered after so many seconds is taken not to be there.
SCHEDULER_TIMEOUT = 10


@dataclass(frozen=True)
class Table:
    """Where a table is, and how to read it. Each field is an argument or option."""

    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE",
            help="A table, or a folder of Parquet files. Several files become the cases of one.",
        ),
    ]
    unit: Annotated[
        list[str] | None,
        Option(metavar="NAME=UNIT", help="A column's unit, as in y=mm. Repeatable."),
    ] = None
    constant: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help='As in g="9.81 m/s^2". Repeatable.')
    ] = None
    encoding: Annotated[str | None, Option(help="Of a text file, if not UTF-8.")] = None
    sheet: Annotated[str | None, Option(help="The name of a worksheet.")] = None
    names: Annotated[
        str | None,
        Option(metavar="A,B,...", help="Headers, for a file that has none or wrong ones."),
    ] = None
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, if in doubt.")] = (
        None
    )
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="A Dask scheduler, whose workers read the Parquet folder."),
    ] = None

    def read(self) -> "Quantities":
        """The table's quantities."""
        return pf.read(
            self.files,
            {name: unit or None for name, unit in pairs(self.unit or [], "--unit", "y=mm").items()},
            pairs(self.constant or [], "--constant", 'g="9.81 m/s^2"'),
            encoding=self.encoding,
            sheet=self.sheet,
            names=None if self.names is None else listed(self.names),
            decimal=self.decimal,
        )

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Send the block's work on Dask dataframes to the scheduler, if there is one."""
        if self.scheduler is None:
            yield
            return
        from physfeat.quantities.pieces import dask_module

        if any(real_path(file).is_file() for file in self.files):
            raise PhysfeatError(
                "--scheduler works on a folder of Parquet files, and a file was given. "
                "Give the folder, or leave out --scheduler."
            )
        distributed = dask_module("distributed")
        try:
            client = distributed.Client(self.scheduler, timeout=SCHEDULER_TIMEOUT)
        except (OSError, ValueError) as error:
            raise PhysfeatError(
                f"No Dask scheduler answers at {self.scheduler!r} ({error}). Give the address "
                "that `dask scheduler` prints, as in tcp://10.0.0.1:8786."
            ) from None
        with client:
            if not client.nthreads():
                raise PhysfeatError(
                    f"The scheduler has no workers. Start some: dask worker {self.scheduler}"
                )
            yield


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the fields of `Table` in place of its parameter `table`."""
    fields = inspect.signature(Table).parameters

    @wraps(command)
    def expanded(**given: Any) -> None:
        table = Table(**{name: given.pop(name) for name in fields})
        with table.connected():
            command(table=table, **given)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "table"]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *fields.values())]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded
