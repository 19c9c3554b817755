"""Plots of a result alone: its exponents, its rivals, and the training that led to it."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from physfeat.discovery.result import Discovery
from physfeat.errors import PhysfeatError
from physfeat.groups.labels import label
from physfeat.laws.law import Law
from physfeat.laws.text import EXACT
from physfeat.report.canvas import COLOURS, GREY, INK, PANEL, Panels, blank, legend, panels
from physfeat.report.notation import unit_math

# Inches for each exponent, and for each letter of its label.
ROW, LETTER = 0.22, 0.07
# An input is left out of the training history if its exponent never gets this large.
NEGLIGIBLE = 0.05
# Inputs for which no colour is left are drawn in this one, and counted in the legend.
FAINT = "0.85"
STYLES: Final = ("-", "--", ":", "-.")
# The statuses of exponents that the data were asked for.
FREE = ("fitted", "not identifiable")


def exponents(found: Discovery, *, axes: Panels = None) -> Figure:
    """Each exponent before rounding, with its 95% interval, and the value it was rounded to."""
    require_discovery(found)
    shown = [e for e in found.raw if e.is_telling]
    longest = max((len(e.input + e.part) for e in shown), default=0)
    figure, (ax,) = panels(
        axes, size=(1.4 * PANEL[0] + LETTER * longest, max(1.6, 0.7 + ROW * len(shown)))
    )
    if not shown:
        blank(ax, "No exponents were fitted.")
        return figure
    places = np.arange(len(shown))
    keys = {}
    for place, e in enumerate(shown):
        if e.status == "fitted":
            bar = ax.errorbar(e.raw, place, xerr=e.margin, fmt="o", ms=3.5, color=COLOURS[0])
            keys["fitted, with 95% interval"] = bar[0]
        elif e.status == "not identifiable":
            keys[e.status] = ax.axhline(place, color=COLOURS[1], linestyle=":", linewidth=1.2)
        if place and e.part != shown[place - 1].part:
            ax.axhline(place - 0.5, color=GREY, linewidth=0.5)
    for name, face, free in (("rounded", "none", True), ("set by units or by choice", INK, False)):
        rows = [i for i, e in enumerate(shown) if (e.status in FREE) == free]
        if rows:
            values = [shown[i].rounded for i in rows]
            (keys[name],) = ax.plot(
                values, rows, "D", ms=5.5 if free else 4, mfc=face, mec=INK, mew=0.8
            )
    ax.axvline(0, color=GREY, linewidth=0.5, zorder=0)
    names = [f"${label(e.input)}$ in {_part(e.part)}" for e in shown]
    ax.set_yticks(places, names, parse_math=True)
    ax.tick_params(axis="y", length=0)
    ax.set(xlabel="exponent", ylim=(len(shown) - 0.5, -0.5))
    legend(ax, [(handle, name) for name, handle in keys.items()], beside=axes is None)
    return figure


def front(result: Discovery | Law, *, axes: Panels = None) -> Figure:
    """Error against size, of a law's competing fits or of a discovery's alternatives.

    The numbers are those that `law.choose` and `found.alternatives` take.
    """
    if not isinstance(result, Law | Discovery):
        raise PhysfeatError(
            f"Expected a result of discover or fit_law, not {type(result).__name__}."
        )
    figure, (ax,) = panels(axes, size=(1.5 * PANEL[0], PANEL[1]))
    keys = _fits(ax, result) if isinstance(result, Law) else _answers(ax, result)
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,)))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.margins(0.08, 0.12)
    legend(ax, [(key, str(key.get_label())) for key in keys], beside=axes is None)
    return figure


def history(found: Discovery, *, axes: Panels = None) -> Figure:
    """The log network's training: the bound on the information, and the exponents, by step.

    This is the continuous search, before rounding. The answer may have come from the sparse
    candidates instead. `axes` are two, or one for the bound alone.
    """
    require_discovery(found)
    past = found.history
    figure, (ax, *rest) = panels(axes, (1, 2), (2 * PANEL[0] + 0.9, PANEL[1]))
    marker = "." if len(past.bound) < 30 else ""
    ax.plot(past.bound, marker=marker, color=INK, linewidth=1)
    ax.set(xlabel="step", ylabel="bound on information [nats]")
    for right in rest:
        paths = np.array([past.scale, *past.groups])
        moving = np.abs(paths).max(axis=1) > NEGLIGIBLE
        used = {name for part in (found.scale, *found.groups) for name in part.powers}
        columns = sorted(
            np.flatnonzero(moving.any(axis=0)),
            key=lambda i: (past.inputs[i] not in used, -np.abs(paths[:, -1, i]).max()),
        )
        colours, keys = (*COLOURS, INK), []
        for column, colour in zip(columns, chain(colours, repeat(FAINT)), strict=False):
            look: dict[str, Any] = {"color": colour, "zorder": 1 if colour == FAINT else 2}
            for part in np.flatnonzero(moving[:, column]):
                style = STYLES[(part - 1) % len(paths) % len(STYLES)]
                right.plot(paths[part, :, column], style, marker=marker, linewidth=1, **look)
        for column, colour in zip(columns, colours, strict=False):
            keys.append((Line2D([], [], color=colour), f"${label(past.inputs[column])}$"))
        if len(columns) > len(colours):
            keys.append((Line2D([], [], color=FAINT), f"{len(columns) - len(colours)} more"))
        parts = [*(f"group {j + 1}" for j in range(len(past.groups))), "scale"]
        for j, name in enumerate(parts):
            keys.append((Line2D([], [], color=GREY, linestyle=STYLES[j % len(STYLES)]), name))
        right.set(xlabel="step", ylabel="exponent")
        legend(right, keys, beside=axes is None)
    for each in (ax, *rest):
        each.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def _part(name: str) -> str:
    return "the scale" if name == "scale" else f"${label(name)}$"


def _fits(ax: Axes, law: Law) -> list[Line2D]:
    fits, relative = law.front or (law,), law.error.relative
    factor = 100 if relative else 1
    # An exact fit has no place on a logarithmic axis.
    least = EXACT * (1 if relative else law.error.constant or 1)
    sizes = [len(fit.constants) for fit in fits]
    errors = [factor * max(fit.error.fitted, least) for fit in fits]
    keys = ax.plot(sizes, errors, "o-", ms=4, lw=1, color=COLOURS[0], label="fitted rows")
    held = [np.nan if fit.error.held_out is None else fit.error.held_out for fit in fits]
    if np.isfinite(held).any():
        tested = factor * np.maximum(held, least)
        keys += ax.plot(sizes, tested, "s--", ms=4, lw=1, color=COLOURS[1], label="held-out cases")
    _number(ax, sizes, errors)
    unit = r"\ \ [\%]" if relative else unit_math(law.columns[law.target].si)
    ax.set_xlabel("fitted constants")
    ax.set_ylabel(f"rms error${unit}$" if unit else "rms error", parse_math=True)
    return keys + _ring(ax, sizes[law.pick], errors[law.pick])


def _answers(ax: Axes, found: Discovery) -> list[Line2D]:
    answers = (found, *found.alternatives)
    sizes = np.array([answer.complexity for answer in (*answers, *found.compared)])
    errors = 100 * np.maximum([answer.error for answer in (*answers, *found.compared)], EXACT)
    counts = np.array([len(answer.groups) for answer in answers] + [-1] * len(found.compared))
    keys = []
    for count in np.unique(counts):
        name = "yours" if count < 0 else f"{count} group{'s' * int(count != 1)}"
        rows, turn = counts == count, count % len(COLOURS)
        keys += ax.plot(
            sizes[rows], errors[rows], "vos^D*"[turn], ms=5, color=COLOURS[turn - 1], label=name
        )
    _number(ax, list(sizes[1 : len(answers)]), list(errors[1 : len(answers)]))
    ax.set_xlabel("complexity [nats]")
    ax.set_ylabel(r"rms error$\ \ [\%]$", parse_math=True)
    return keys + _ring(ax, sizes[0], errors[0])


def _number(ax: Axes, sizes: Sequence[float], errors: Sequence[float]) -> None:
    for index, place in enumerate(zip(sizes, errors, strict=True)):
        ax.annotate(
            str(index),
            place,
            (-6, -9),
            textcoords="offset points",
            ha="center",
            size="x-small",
            color=GREY,
        )


def _ring(ax: Axes, size: float, error: float) -> list[Line2D]:
    return ax.plot(size, error, "o", ms=10, mfc="none", mec=INK, label="chosen")


def require_discovery(found: object) -> None:
    """Refuse anything but what `discover` returns for one target."""
    if not isinstance(found, Discovery):
        raise PhysfeatError(
            f"found must be the result of discover for one target, not {type(found).__name__}. "
            "Of several targets, choose one with found[target]."
        )
