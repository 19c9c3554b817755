"""Groups and units in the LaTeX math that matplotlib reads."""

import re
from typing import Any

from physfeat.groups.group import Group
from physfeat.groups.labels import label
from physfeat.quantities.units import powers_of, unit_text


def definition(group: Group) -> str:
    """`name = product` in LaTeX math, or the product alone."""
    product = display(group.latex)
    return f"{label(str(group.name))} = {product}" if group.has_own_name else product


def display(math: str) -> str:
    """LaTeX math with full-sized fractions, except in exponents and in other fractions."""
    pieces: list[str] = []
    small = [False]
    for piece in re.findall(r"\\[A-Za-z]+|\\.|.", math):
        if piece == "{":
            small.append(small[-1] or pieces[-1:] in (["^"], ["_"], [r"\dfrac"], ["}"]))
        elif piece == "}":
            small.pop()
        pieces.append(r"\dfrac" if piece == r"\frac" and not small[-1] else piece)
    return "".join(pieces)


def unit_math(unit: Any) -> str:
    """A unit in square brackets, to follow a name in LaTeX math; nothing for a pure number."""
    if not powers_of(unit):
        return ""
    spelled = re.sub(r"\^\(?(-?[\d./]*\d)\)?", r"^{\1}", unit_text(unit))
    spelled = re.sub(r"[%_]", r"\\\g<0>", spelled).replace("*", r"\,").replace(" ", r"\,")
    return rf"\ \ [\mathrm{{{spelled}}}]"
