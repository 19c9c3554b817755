"""Plots of a table's rows: the collapse, the plane of two groups, and the residuals."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from physfeat.errors import PhysfeatError
from physfeat.groups.labels import label
from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array
from physfeat.laws.law import Law
from physfeat.quantities.table import Quantities
from physfeat.report.canvas import (
    GREY,
    INK,
    PANEL,
    Entries,
    Panels,
    Variable,
    blank,
    legend,
    panels,
)
from physfeat.report.notation import display, unit_math
from physfeat.report.points import Points, colour_bar, misses, shading
from physfeat.report.slices import Slice, median

# Points along a curve, and along each side of a map.
STEPS = 200
# A second group gets a curve for each of its settings, if it has no more than this.
MOST_CURVES = 10
# Otherwise it gets this many, and a map has this many contours.
CURVES = 6
# Values this close, in proportion, are one setting.
SAME_SETTING = 0.05
# A curve has this share of its rows' brightness, so that it shows on top of them.
DARKER = 0.55
# Inches that a colour bar adds to a figure.
BAR = 0.9


def collapse(
    data: Quantities, found: Scaling, law: Law | None = None, *, axes: Panels = None
) -> Figure:
    """The raw rows beside `target/scale` against a group, with the law if one is given.

    Rows are marked by case, and coloured by the second group if there is one. The law is dashed
    outside the range that it was fitted on, and where no rows lie near that value of the second.

    Args:
        data: The rows. They need not be those that `found` came from.
        found: A result of `discover`, one of its alternatives, or a `Scaling` written by hand.
        law: A result of `fit_law`.
        axes: Two axes, for the raw rows and the collapse; or one, for the collapse alone.
    """
    points = Points.of(data, found, law)
    if law is not None and found.informative and not found.groups:
        found = law.scaling  # a power law has a curve only in the groups that it is written in
    groups = points.leading(found.groups)
    shade = points.group(groups[1]) if len(groups) > 1 else None
    size = (2 * PANEL[0] + (BAR if shade else 0), PANEL[1])
    figure, (*raw, ax) = panels(axes, (1, 2), size)
    inputs = [name for name in points.table if name != found.target]
    used = (groups[0] if groups else found.scale).columns if found.informative else ()
    rows = Variable(r"\mathrm{row}", np.arange(len(points.case), dtype=float))
    swept = points.column(points.sweep(used or inputs)) if inputs else rows
    for left in raw:
        by_case = None if points.names else shade
        legend(left, cases=points.draw(left, swept, points.column(found.target), by_case))
    if not found.informative:
        blank(ax, "No scaling predicts the target\nbetter than a constant.")
        return figure
    x = points.group(groups[0]) if groups else swept
    cases = points.draw(ax, x, points.group(found.reduced), shade)
    if shade is not None:
        colour_bar(ax, shade)
    lines: Entries = []
    if law is not None:
        lines = _draw_law(ax, Slice.of(law, found.scale, groups[:2], points.table), x, shade)
    legend(ax, lines, cases=[] if raw else cases)
    return figure


def plane(
    data: Quantities, found: Scaling, law: Law | None = None, *, axes: Panels = None
) -> Figure:
    """The rows in the plane of two groups, coloured by `target/scale`, over the law's contours.

    It shows which pairs of values were measured. The arguments are those of `collapse`.
    """
    points = Points.of(data, found, law)
    if len(found.groups) < 2:
        raise PhysfeatError(
            f"A plane needs two groups, and this result has {len(found.groups)}. Use collapse."
        )
    figure, (ax,) = panels(axes, size=(PANEL[0] + BAR, PANEL[1]))
    groups = points.leading(found.groups)[:2]
    x, y, z = map(points.group, (*groups, found.reduced))
    points.draw(ax, x, y, z)
    colour_bar(ax, z)
    if law is not None and z.drawable.any():
        surface = Slice.of(law, found.scale, groups, points.table)
        across, up = _grid(ax, x, 0), _grid(ax, y, 1)
        values, inside = surface.at(across, up[:, None])
        colours, known = shading(z), np.ma.masked_where(~inside | ~np.isfinite(values), values)
        if known.count() and np.ptp(z.values[z.drawable]):
            steps = cast(Normalize, colours.norm).inverse(np.linspace(0, 1, CURVES + 2)[1:-1])
            limits = ax.axis()
            ax.contour(across, up, known, steps, colors=colours.to_rgba(steps), linewidths=0.8)
            ax.axis(limits)
            legend(ax, [(Line2D([], [], color=GREY, linewidth=0.8), _law_label(surface))])
    return figure


def residuals(data: Quantities, law: Law, *, axes: Panels = None) -> Figure:
    """Each row less the law, against the law's leading group, with a band of the stated error."""
    if not isinstance(law, Law):
        raise PhysfeatError(f"law must be a result of fit_law, not {type(law).__name__}.")
    points = Points.of(data, law.scaling, law)
    figure, (ax,) = panels(axes, size=(1.5 * PANEL[0], PANEL[1]))
    column, name = law.columns[law.target], label(law.target)
    gap = rf"{name} - \mathrm{{law}}"
    if law.error.relative:
        math, factor = rf"({gap})\,/\,|{name}|\ \ [\%]", 100.0
    else:
        unit = column.si if column.offset else column.given
        math, factor = gap + unit_math(unit), 1 if column.offset else 1 / column.factor
    groups = points.leading(law.scaling.groups)
    x = points.group(groups[0]) if groups else points.column(law.target)
    cases = points.draw(ax, x, Variable(math, factor * misses(law, points.table), linear=True))
    error = factor * law.error.fitted
    band = ax.axhspan(-error, error, color=GREY, alpha=0.15, linewidth=0, zorder=0)
    ax.axhline(0, color=INK, linewidth=0.6, zorder=0)
    legend(ax, [(band, "rms error of the fit")], cases=cases, beside=axes is None)
    return figure


def _draw_law(ax: Axes, curves: Slice, x: Variable, shade: Variable | None) -> Entries:
    """One curve, or one for each level of `shade`. The rows alone set the axes' limits."""
    limits, grid = ax.get_ylim(), _grid(ax, x, 0)
    drawn: dict[str, Line2D] = {}
    for level, low, high in [(0, -np.inf, np.inf)] if shade is None else _levels(x, shade):
        values, inside = curves.at(grid) if shade is None else curves.at(grid, level)
        inside &= (np.append(grid[1:], np.inf) >= low) & (np.append(-np.inf, grid[:-1]) <= high)
        colour = INK if shade is None else DARKER * shading(shade).to_rgba(np.array([level]))[0, :3]
        # A dashed part starts where the solid one ends.
        beyond = np.convolve(~inside, np.ones(3), "same") > 0
        for style, rows in (("-", inside), ("--", beyond)):
            if rows.any():
                part = np.where(rows, values, np.nan)
                ax.plot(grid, part, style, color=colour, linewidth=1 if style == "-" else 0.7)
                drawn[style] = ax.plot([], [], style, color=INK, linewidth=1)[0]
    ax.set_ylim(limits)
    names = {"-": _law_label(curves), "--": "law, extrapolated"}
    return [(drawn[style], name) for style, name in names.items() if style in drawn]


def _law_label(curves: Slice) -> str:
    held = [f"${display(group.latex)}$ = {value:.3g}" for group, value in curves.held.items()]
    return "law at " + ",\n".join(held) if held else "law"


def _grid(ax: Axes, variable: Variable, side: int) -> Array:
    """Values over the range of the rows, evenly spaced along an axis."""
    values = variable.values[variable.drawable]
    transform = (ax.xaxis, ax.yaxis)[side].get_transform()
    low, high = transform.transform([values.min(), values.max()] if values.size else [0, 1])
    return transform.inverted().transform(np.linspace(low, high, STEPS))


def _levels(x: Variable, shade: Variable) -> Iterator[tuple[float, float, float]]:
    """Values of `shade` that stand for its rows, each with the ends of `x` on the rows near it."""
    rows = np.flatnonzero(x.drawable & shade.drawable)
    rows = rows[np.argsort(shade.values[rows])]
    ordered = shade.values[rows]
    gaps = np.flatnonzero(np.diff(ordered) > SAME_SETTING * np.abs(ordered[1:])) + 1
    runs = np.split(rows, gaps)
    if len(runs) > MOST_CURVES or len(np.unique(ordered.astype(np.float32))) > len(rows) / 2:
        runs = np.array_split(rows, CURVES)
    for run in filter(len, runs):
        yield median(shade.values[run]), x.values[run].min(), x.values[run].max()
