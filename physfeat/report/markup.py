"""HTML in which every plain string is text. Only `Markup` passes unescaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from physfeat.groups.labels import printable
from physfeat.report.canvas import png

# Pixels to the inch in a plot, shown at half that so that it is sharp on dense screens.
DPI = 220
# Units to the em in a formula's outline: whole numbers then place it to a twentieth of a pixel.
EM = 400
# Computer Modern looks small beside a screen font of the same size.
ENLARGED = 1.12
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


class Markup(str):
    """HTML that is known to be safe."""


def join(*parts: str) -> Markup:
    """Parts in a row, with plain strings escaped."""
    return Markup("".join(p if isinstance(p, Markup) else escape(printable(p)) for p in parts))


def listed(parts: Iterable[str], between: str = ", ") -> Markup:
    """Parts with a separator."""
    return Markup(join(between).join(map(join, parts)))


def tag(name: str, /, *children: str, **attributes: str) -> Markup:
    """An element. `class_` stands for `class`, and `aria_label` for `aria-label`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for key, value in attributes.items()
    )
    end = "" if name in ("img", "meta") else f"</{name}>"
    return Markup(f"<{name}{written}>{join(*children)}{end}")


def table(head: Sequence[str], rows: Iterable[Sequence[str]], chosen: int | None = None) -> Markup:
    """A table without its empty columns, in which row number `chosen` stands out."""
    rows = list(rows)
    kept = [j for j in range(len(head)) if any(row[j] for row in rows)]
    body = (
        tag(
            "tr",
            *(tag("td", row[j]) for j in kept),
            **({"class_": "chosen"} if i == chosen else {}),
        )
        for i, row in enumerate(rows)
    )
    top = tag("thead", tag("tr", *(tag("th", head[j]) for j in kept)))
    return tag("div", tag("table", top, tag("tbody", *body)), class_="wide") if rows else Markup()


def picture(figure: Figure, caption: str) -> Markup:
    """A plot, held in the page itself."""
    source = "data:image/png;base64," + b64encode(png(figure, DPI)).decode()
    width = f"{figure.get_figwidth() * DPI / 2:.0f}"
    image = tag("img", src=source, alt=caption.partition(". ")[0], width=width)
    return tag("figure", image, tag("figcaption", caption))


@lru_cache(maxsize=256)
def formula(latex: str, spoken: str) -> Markup:
    """LaTeX math as an inline SVG outline, which needs no font. `spoken` is its plain text."""
    font = FontProperties(
        family="DejaVu Sans", style="normal", weight="normal", math_fontfamily="cm"
    )
    path = TextPath((0, 0), f"${latex}$", size=EM, prop=font)
    segments = [
        (_COMMANDS[code], points.reshape(-1, 2) * (1, -1))
        for points, code in path.iter_segments(simplify=False)
        if code != Path.CLOSEPOLY
    ]
    outline = "".join(c + " ".join(f"{v:.0f}" for v in p.ravel()) for c, p in segments)
    corners = [point for _, points in segments for point in points] or [(0, 0)]
    (left, right), (top, bottom) = ((min(v) - 8, max(v) + 8) for v in zip(*corners, strict=True))
    em = ENLARGED / EM
    return tag(
        "svg",
        tag("title", spoken),
        tag("path", d=outline),
        role="img",
        viewBox=f"{left:.0f} {top:.0f} {right - left:.0f} {bottom - top:.0f}",
        style=f"width:{(right - left) * em:.2f}em;vertical-align:{-bottom * em:.2f}em",
    )
