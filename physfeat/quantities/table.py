"""A table in SI, with the unit in which each quantity was given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape
from numbers import Real

import pandas as pd
import pint

from physfeat.errors import PhysfeatError, UnitError
from physfeat.quantities.column import Column
from physfeat.quantities.marker import mark
from physfeat.quantities.receipt import receipt
from physfeat.quantities.units import unit_text

__all__ = ["Column", "Quantities"]


@dataclass(frozen=True, eq=False, repr=False)
class Quantities:
    """Named quantities. `frame` holds float64 SI values, constants, sums and label columns."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    sums: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    typed: Mapping[str, str] = field(default_factory=dict)  # each header or constant as written
    notes: Mapping[str, str] = field(default_factory=dict)  # remarks for the receipt, by column

    def __post_init__(self) -> None:
        frame = self.frame.copy(deep=False)
        present = {
            name: column.spanning(frame[name].to_numpy(dtype=float))
            for name, column in self.columns.items()
            if name in frame
        }
        mark(frame, present)
        object.__setattr__(self, "columns", {**self.columns, **present})
        object.__setattr__(self, "frame", frame)

    @property
    def units(self) -> dict[str, pint.Unit]:
        """The SI unit of each column that has one."""
        return {name: column.si for name, column in self.columns.items()}

    @property
    def receipt(self) -> pd.DataFrame:
        """How each column was read: one row of display strings for each."""
        return receipt(self.frame, self.columns, self.typed, self.notes)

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
        frame = self.frame.copy(deep=False)
        frame[name] = sum(count * self.frame[term].to_numpy() for term, count in flat.items())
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

    def _title(self) -> str:
        rows, columns = self.frame.shape
        return f"Quantities: {rows:,} rows, {len(self.columns)} of {columns} columns with a unit"

    def __repr__(self) -> str:
        table = self.receipt
        rows = [list(table.columns), *table.to_numpy().tolist()]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            start = f'<{tag} style="text-align: left">'
            return "<tr>" + "".join(f"{start}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        table = self.receipt
        body = "".join(row("td", cells) for cells in table.to_numpy().tolist())
        # The classes keep notebooks from typesetting a name with dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._title()}</caption>'
            f"<thead>{row('th', list(table.columns))}</thead><tbody>{body}</tbody></table>"
        )
