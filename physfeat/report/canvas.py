"""Figures, scales, colours and text, without pyplot and without touching `rcParams`."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter, NullLocator, SymmetricalLogLocator
from numpy.typing import NDArray

from physfeat.discovery.rows import is_zero
from physfeat.errors import PhysfeatError
from physfeat.groups.labels import printable
from physfeat.laws.evaluate import Array

# Inches. One panel is as wide as a journal's column, and two as its page.
PANEL = (3.6, 3.2)
# Okabe and Ito's colours, which the colour-blind can tell apart, less black and yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")
INK, GREY = "#1a1a1a", "#767676"
# An axis turns logarithmic if half the values lie in this share of its linear length.
CROWDED = 0.3
# The same for values of both signs. A million normal deviates have 0.14, and stay linear.
CROWDED_SIGNED = 0.05
# Over a smaller ratio than this, a logarithmic axis may hold only one power of ten.
LEAST_RATIO = 30
# Characters of a case's label; more would push the axes out of the figure.
LONGEST_LABEL = 28

Panels = Axes | Sequence[Axes] | NDArray[Any] | None
Entries = Sequence[tuple[Artist, str]]


class Plot(Figure):
    """A figure that a notebook shows although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return png(self, 110)


def png(figure: Figure, dpi: int) -> bytes:
    """The figure as a PNG file's content."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def panels(
    axes: Panels, counts: Sequence[int] = (1,), size: tuple[float, float] | None = None
) -> tuple[Figure, list[Axes]]:
    """The caller's axes, if they number one of `counts`; else the most, side by side and new."""
    if axes is None:
        figure = Plot(
            size or (PANEL[0] * max(counts), PANEL[1]), layout=ConstrainedLayoutEngine(wspace=0.06)
        )
        made = list(figure.subplots(1, max(counts), squeeze=False)[0])
        for ax in made:
            ax.tick_params(which="both", direction="in", top=True, right=True, labelsize="small")
        return figure, made
    given = list(np.ravel(np.asarray(axes, dtype=object)))
    if len(given) not in counts or not all(isinstance(ax, Axes) for ax in given):
        raise PhysfeatError(
            f"axes must be {' or '.join(map(str, counts))} matplotlib Axes, as from "
            f"plt.subplots(1, {max(counts)}). Leave it out to get a new figure."
        )
    return given[0].figure.figure, given


@dataclass(frozen=True)
class Variable:
    """What one axis shows. `math` is LaTeX made by `physfeat.groups.labels`."""

    math: str
    values: Array
    linear: bool = False  # however the values crowd

    @property
    def label(self) -> str:
        """The text of the axis."""
        return f"${self.math}$"

    @property
    def scale(self) -> Literal["linear", "log", "asinh"]:
        """Linear, unless that would crowd most values into a corner."""
        values = self.values[self._nonzero]
        if self.linear or not values.size:
            return "linear"
        sizes = np.abs(values)
        share = CROWDED_SIGNED if values.min() < 0 < values.max() else CROWDED
        crowded = np.median(sizes) - sizes.min() < share * np.ptp(sizes)
        if not crowded or sizes.max() < LEAST_RATIO * sizes.min():
            return "linear"
        return "log" if values.min() > 0 else "asinh"

    @property
    def linear_within(self) -> float:
        """The size below which the scale for signed values turns from logarithmic to linear."""
        small = np.quantile(np.abs(self.values[self._nonzero]), 0.2)
        return float(10 ** np.floor(np.log10(small)))

    @property
    def drawable(self) -> NDArray[np.bool_]:
        """The rows that have a place on the axis."""
        return self._nonzero if self.scale == "log" else np.isfinite(self.values)

    @property
    def _nonzero(self) -> NDArray[np.bool_]:
        return ~is_zero(np.where(np.isfinite(self.values), self.values, 0))

    def mount(self, ax: Axes, side: Literal["x", "y"]) -> None:
        """Give one axis this variable's label and scale."""
        axis = ax.xaxis if side == "x" else ax.yaxis
        options = {"linear_width": self.linear_within} if self.scale == "asinh" else {}
        (ax.set_xscale if side == "x" else ax.set_yscale)(self.scale, **options)
        (ax.set_xlabel if side == "x" else ax.set_ylabel)(self.label, parse_math=True)
        if self.scale == "linear":
            ax.ticklabel_format(axis=side, scilimits=(-3, 4), useOffset=False, useMathText=True)
            ax.locator_params(side, nbins=6)
        else:
            axis.set_minor_formatter(NullFormatter())
        if self.scale == "asinh":  # its own locator crowds the ticks around zero
            axis.set_major_locator(
                SymmetricalLogLocator(linthresh=10 * self.linear_within, base=10)
            )
            axis.set_minor_locator(NullLocator())
            ax.locator_params(side, numticks=7)


def as_text(text: Text) -> None:
    """Keep mathtext and LaTeX from reading a label, whatever `rcParams` say."""
    text.set(usetex=False, parse_math=False)


def short(name: object) -> str:
    """A user's label on one line, cut in the middle if it is long."""
    shown, half = printable(str(name)), LONGEST_LABEL // 2
    return shown if len(shown) <= LONGEST_LABEL else f"{shown[:half]}…{shown[1 - half :]}"


def legend(ax: Axes, entries: Entries = (), *, cases: Entries = (), beside: bool = False) -> None:
    """A small legend, beside the axes or where it hides the least. Names of `cases` stay text."""
    if not (entries or cases):
        return
    handles, names = zip(*cases, *entries, strict=True)
    # Labels are set afterwards, since matplotlib drops those that start with an underscore.
    box = ax.legend(
        handles,
        ["."] * len(names),
        loc="upper left" if beside else "best",
        bbox_to_anchor=(1, 1) if beside else None,
        fontsize="x-small",
        edgecolor="none",
        framealpha=0.7,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, parse_math=True)
    for text in box.get_texts()[: len(cases)]:
        as_text(text)


def remark(ax: Axes, words: str) -> None:
    """A line of small print above the axes."""
    as_text(ax.set_title(words, loc="right", fontsize="x-small", color=GREY, pad=3))


def blank(ax: Axes, words: str) -> None:
    """Say why there is nothing to draw."""
    as_text(ax.text(0.5, 0.5, words, ha="center", va="center", color=GREY, transform=ax.transAxes))
    ax.set_axis_off()
