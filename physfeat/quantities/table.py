"""A table in SI, with the unit in which each quantity was given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from html import escape
from numbers import Real

import numpy as np
import pandas as pd
import pint
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.column import Column, finite_ends
from physfeat.quantities.marker import marker
from physfeat.quantities.pieces import gather, per_partition
from physfeat.quantities.receipt import receipt
from physfeat.quantities.units import unit_text

__all__ = ["Column", "Quantities"]


@dataclass(frozen=True, eq=False, repr=False)
class Quantities:
    """Named quantities. `frame` holds float64 SI values, constants, sums and label columns.

    It is a Dask dataframe if one was declared.
    """

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    sums: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    typed: Mapping[str, str] = field(default_factory=dict)  # each header or constant as written
    notes: Mapping[str, str] = field(default_factory=dict)  # remarks for the receipt, by column

    def __post_init__(self) -> None:
        present = {name: column for name, column in self.columns.items() if name in self.frame}
        if rescaled := [name for name, column in present.items() if column.rescales]:
            ends = gather(self.frame, partial(_ends, rescaled), _merged_ends)
            present |= {name: present[name].spanning(ends[name]) for name in rescaled}
        object.__setattr__(self, "columns", {**self.columns, **present})
        object.__setattr__(self, "frame", self.marked_frame)

    @property
    def marked_frame(self) -> pd.DataFrame:
        """`frame` with the mark of being in SI, even if it has since been cleared."""
        return per_partition(self.frame, self._marker)

    @cached_property
    def _marker(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return marker({name: each for name, each in self.columns.items() if name in self.frame})

    @property
    def units(self) -> dict[str, pint.Unit]:
        """The SI unit of each column that has one."""
        return {name: column.si for name, column in self.columns.items()}

    @property
    def receipt(self) -> pd.DataFrame:
        """How each column was read: one row of display strings for each."""
        return receipt(self.frame, self.columns, self.typed, self.notes)[0]

    def derive(self, name: str, terms: Mapping[str, int]) -> "Quantities":
        """These quantities and one more: a sum of columns of one dimension.

        `data.derive("dT", {"T_w": 1, "T_inf": -1})` adds `dT = T_w - T_inf`, in kelvin.
        """
        if not isinstance(name, str) or not name.strip() or name in self.frame:
            raise PhysfeatError(f"{name!r} cannot name a new column. Choose an unused name.")
        flat = self._flatten(terms)
        first = self.columns[next(iter(flat))]
        for term in flat:
            if (unit := self.columns[term].si).dimensionality != first.si.dimensionality:
                raise UnitError(
                    f"{name!r} cannot add {term!r}, in {unit_text(unit)}, to a quantity in "
                    f"{unit_text(first.si)}. Use columns of one dimension."
                )
        frame = per_partition(self.frame, partial(_with_sum, name, flat))
        shared = not first.offset and all(self.columns[term].given == first.given for term in flat)
        column = replace(first, constant=None) if shared else Column(first.si, first.si)
        spelled = " ".join(
            f"{'+' if count > 0 else '-'} {f'{abs(count)} ' if abs(count) != 1 else ''}{term}"
            for term, count in flat.items()
        )
        return Quantities(
            frame,
            {**self.columns, name: column},
            {**self.sums, name: flat},
            {**self.typed, name: spelled.removeprefix("+ ")},
            self.notes,
        )

    def _flatten(self, terms: Mapping[str, int]) -> dict[str, int]:
        """The terms of a sum, with earlier sums written out."""
        flat: dict[str, int] = {}
        for term, count in terms.items():
            if term not in self.columns:
                raise PhysfeatError(
                    f"{term!r} is not a column with a unit. Choose from: {', '.join(self.columns)}."
                )
            if not (isinstance(count, int | Real) and count % 1 == 0):
                raise PhysfeatError(f"The coefficient of {term!r} must be an integer, such as -1.")
            for part, inner in self.sums.get(term, {term: 1}).items():
                flat[part] = flat.get(part, 0) + int(count) * inner
        flat = {term: count for term, count in flat.items() if count}
        if len(flat) < 2:
            raise PhysfeatError("A sum needs two columns or more, as in {'T_w': 1, 'T_inf': -1}.")
        return flat

    def _titled_receipt(self) -> tuple[str, pd.DataFrame]:
        table, rows = receipt(self.frame, self.columns, self.typed, self.notes)
        with_unit = f"{len(self.columns)} of {len(table)} columns with a unit"
        return f"Quantities: {rows:,} rows, {with_unit}", table

    def __repr__(self) -> str:
        title, table = self._titled_receipt()
        rows = [list(table.columns), *table.to_numpy().tolist()]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([title, *lines])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            start = f'<{tag} style="text-align: left">'
            return "<tr>" + "".join(f"{start}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        title, table = self._titled_receipt()
        body = "".join(row("td", cells) for cells in table.to_numpy().tolist())
        # The classes keep notebooks from typesetting a name with dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{title}</caption>'
            f"<thead>{row('th', list(table.columns))}</thead><tbody>{body}</tbody></table>"
        )


def _with_sum(name: str, terms: Mapping[str, int], rows: pd.DataFrame) -> pd.DataFrame:
    wider = rows.copy(deep=False)
    wider[name] = sum(count * rows[term].to_numpy() for term, count in terms.items())
    return wider


def _ends(names: Sequence[str], rows: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    return {name: finite_ends(rows[name].to_numpy(dtype=float)) for name in names}


def _merged_ends(parts: Sequence[dict[str, NDArray[np.float64]]]) -> dict[str, NDArray[np.float64]]:
    return {name: finite_ends(np.concatenate([part[name] for part in parts])) for name in parts[0]}
