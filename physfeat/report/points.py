"""The rows that a plot shows, and how they are marked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import AsinhNorm, ListedColormap, LogNorm, Normalize
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError
from physfeat.groups.group import Group
from physfeat.groups.labels import label
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array
from physfeat.laws.law import Law
from physfeat.quantities.convert import frame_of, si_values
from physfeat.quantities.fingerprint import row_hashes
from physfeat.quantities.pieces import first_rows, gather
from physfeat.quantities.table import Quantities
from physfeat.report.canvas import COLOURS, Entries, Variable, remark, short
from physfeat.report.notation import definition, unit_math

# More marks than this only cover one another, and make vector files slow to open.
MOST_POINTS = 4000
# More cases than this are told apart by colour alone, without a legend.
MOST_NAMED = 12
# Characters of a group, as plain text, that fit along an axis once typeset.
LONGEST_DEFINITION = 70
MARKERS = "os^Dv<>ph"
# Viridis without its palest yellow, which vanishes on paper.
SHADES = ListedColormap(colormaps["viridis"](np.linspace(0, 0.9, 256)))


@dataclass(frozen=True)
class Points:
    """A table's SI values on the rows that are shown."""

    data: Quantities
    total: int  # of the rows, shown or not
    table: dict[str, Array]
    case: NDArray[np.intp]  # 0 on every row if there are no cases
    names: tuple[str, ...]  # of the cases

    @classmethod
    def of(cls, data: Quantities, found: Scaling, law: Law | None = None) -> "Points":
        """Every row; or of a long table a sample, with the extremes and the law's worst misses."""
        columns = _columns(data, found, law)
        cases = [name for name in data.frame.columns if name == found.cases]
        thin = partial(_thinned, found, law, columns, cases)
        rows, total = gather(
            frame_of(data), lambda rows: (thin(rows), len(rows)), partial(_merged, thin)
        )
        if not total:
            raise PhysfeatError("The table has no rows to plot.")
        case, labels = _cases(rows, cases)
        names = (f"{each:.10g}" if isinstance(each, float) else str(each) for each in labels)
        return cls(data, total, _values(rows, columns), case, tuple(names))

    def column(self, name: str) -> Variable:
        """A column in the unit that it was given in."""
        column = self.data.columns[name]
        values = (self.table[name] - column.offset) / column.factor
        return Variable(label(name) + unit_math(column.given), values)

    def group(self, group: Group) -> Variable:
        """A group, labelled with its definition if there is room."""
        is_long = group.name and len(group.text) > LONGEST_DEFINITION
        return Variable(
            label(str(group.name)) if is_long else definition(group), group.values(self.table)
        )

    def leading(self, groups: Sequence[Group]) -> list[Group]:
        """The groups, first the one that takes the most values: the others are its parameters."""

        def variety(group: Group) -> int:
            distinct = np.unique(np.frexp(group.values(self.table))[0].round(9))
            return len(distinct).bit_length()  # coarse, so that like counts keep the groups' order

        return sorted(groups, key=variety, reverse=True)

    def sweep(self, names: Sequence[str]) -> str:
        """The column among `names` that changes the most within a case."""

        def change(name: str) -> tuple[float, float]:
            sizes = pd.Series(np.abs(self.table[name]))
            logs = pd.Series(np.log(sizes.where(np.isfinite(sizes) & (sizes > 0))))
            within = logs - logs.groupby(self.case).transform("mean")
            spread = np.nan_to_num([within.abs().mean(), (logs - logs.mean()).abs().mean()])
            return round(spread[0] * np.log(sizes.nunique() + 1), 9), spread[1]

        return max(names, key=change)

    def draw(self, ax: Axes, x: Variable, y: Variable, shade: Variable | None = None) -> Entries:
        """Mark the rows by `shade`, or else by case, and say how many are not shown."""
        x.mount(ax, "x")
        y.mount(ax, "y")
        shown = x.drawable & y.drawable & (True if shade is None else shade.drawable)
        self._count(ax, int(shown.sum()))
        size = float(np.clip(400 / np.sqrt(shown.sum() + 1), 5, 20))

        def marks(rows: NDArray[np.bool_], **style: Any) -> Artist:
            return ax.scatter(x.values[rows], y.values[rows], size, **style)

        if shade is not None:
            marks(shown, c=shading(shade).to_rgba(shade.values[shown]), linewidths=0)
            return []
        if not 1 < len(self.names) <= MOST_NAMED:
            turn = self.case[shown] / max(len(self.names) - 1, 1)
            marks(shown, c=SHADES(turn) if len(self.names) > 1 else COLOURS[0], linewidths=0)
            return []
        entries = []
        for code, name in enumerate(self.names):
            colour, marker = COLOURS[code % len(COLOURS)], MARKERS[code % len(MARKERS)]
            style = {"marker": marker, "edgecolors": colour, "facecolors": "none"}
            entries.append(
                (marks(shown & (self.case == code), linewidths=0.7, **style), short(name))
            )
        return entries

    def _count(self, ax: Axes, shown: int) -> None:
        sampled, total = len(self.case), self.total
        # Most cases have a second row only once every case has one.
        some = "at least " if sampled < total and 2 * len(self.names) > sampled else ""
        parts = {
            f"{some}{len(self.names):,} cases": len(self.names) > MOST_NAMED,
            f"{sampled:,} of {total:,} rows": sampled < total,
            f"{sampled - shown:,} zero or undefined, not shown": shown < sampled,
        }
        if words := "; ".join(part for part, applies in parts.items() if applies):
            remark(ax, words)


def misses(law: Law, table: dict[str, Array]) -> Array:
    """Each row less the law: as a share of the row if the law's error is relative, else in SI."""
    with np.errstate(all="ignore"):
        return (table[law.target] - law.values(table)) / (
            np.abs(table[law.target]) if law.error.relative else 1
        )


def shading(shade: Variable) -> ScalarMappable:
    """Colours for a variable's values."""
    values = shade.values[shade.drawable]
    ends = (values.min(), values.max()) if values.size else (0, 1)
    if shade.scale == "asinh":
        return ScalarMappable(AsinhNorm(shade.linear_within, *ends), SHADES)
    return ScalarMappable((LogNorm if shade.scale == "log" else Normalize)(*ends), SHADES)


def colour_bar(ax: Axes, shade: Variable) -> None:
    """The key to `shading`, beside the axes."""
    bar = ax.figure.colorbar(shading(shade), ax=ax, pad=0.03, aspect=28)
    bar.set_label(shade.label, parse_math=True)
    bar.ax.tick_params(labelsize="small")


def check_arguments(data: Quantities, found: Scaling, law: Law | None) -> None:
    """Refuse what is not a table, one target's scaling and a law for that target."""
    if not isinstance(data, Quantities):
        raise PhysfeatError(
            f"data must come from physfeat.read or physfeat.declare, not {type(data).__name__}."
        )
    if not isinstance(found, Scaling):
        raise PhysfeatError(
            f"found must be the discovery of one target, not {type(found).__name__}. "
            "Of several targets, choose one with found[target]."
        )
    if law is not None and (not isinstance(law, Law) or law.target != found.target):
        raise PhysfeatError(f"law must be a result of fit_law for {found.target!r}.")


def _columns(data: Quantities, found: Scaling, law: Law | None) -> list[str]:
    """The columns that are needed, once their units are seen to be those of the results."""
    check_arguments(data, found, law)
    used = [name for part in (found.reduced, *found.groups) for name in part.columns]
    spare = [name for name in found.inputs if name in data.columns]
    known = {**data.columns, **getattr(found, "columns", {}), **(law.columns if law else {})}
    names = dict.fromkeys([*used, *(law.columns if law else ()), *(() if found.groups else spare)])
    if lacking := [name for name in names if name not in data.columns]:
        raise PhysfeatError(
            f"The table has no column {lacking[0]!r} with a unit. Pass the table that the result "
            "came from, or one with the same columns."
        )
    si_values(first_rows(frame_of(data), 1), {name: known[name] for name in names})
    return list(names)


def _values(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, Array]:
    return {name: rows[name].to_numpy(float) for name in columns}


def _cases(rows: pd.DataFrame, cases: Sequence[str]) -> tuple[NDArray[np.intp], Any]:
    if not cases:
        return np.zeros(len(rows), dtype=np.intp), ()
    return pd.factorize(rows[cases[0]], use_na_sentinel=False)


def _thinned(
    found: Scaling,
    law: Law | None,
    columns: Sequence[str],
    cases: Sequence[str],
    rows: pd.DataFrame,
) -> pd.DataFrame:
    """About as many rows of each case, and those on which a plotted value is at an end."""
    rows = rows[list(dict.fromkeys([*columns, *cases]))]
    if len(rows) <= MOST_POINTS:
        return rows
    table, case = _values(rows, columns), _cases(rows, cases)[0]
    watched = [table[found.target], *(g.values(table) for g in (found.reduced, *found.groups))]
    turn = _turns(row_hashes(columns, rows), case)
    for values in [*watched, misses(law, table)] if law else watched:
        if (finite := np.flatnonzero(np.isfinite(values))).size:
            turn[finite[[values[finite].argmin(), values[finite].argmax()]]] = -1
    return rows.iloc[np.sort(np.argpartition(turn, MOST_POINTS)[:MOST_POINTS])]


def _turns(hashes: NDArray[np.uint64], case: NDArray[np.intp]) -> Array:
    """Each case's first row, then its second, and so on. Copies of a row come last.

    Hashes set the order, so thinning a table in parts gives what thinning it whole does.
    """
    order = np.argsort(hashes)
    order = order[np.argsort(case[order].astype(np.min_scalar_type(case.max())), kind="stable")]
    order = order[np.append(True, (np.diff(hashes[order]) != 0) | (np.diff(case[order]) != 0))]
    counts, turn = np.bincount(case[order]), np.full(len(case), np.inf)
    turn[order] = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
    turn += hashes / 2.0**64
    return turn


def _merged(
    thin: Callable[[pd.DataFrame], pd.DataFrame], parts: Sequence[tuple[pd.DataFrame, int]]
) -> tuple[pd.DataFrame, int]:
    rows, counts = zip(*parts, strict=True)
    return thin(pd.concat(rows)), sum(counts)
