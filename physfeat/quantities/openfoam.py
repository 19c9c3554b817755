"""OpenFOAM's postProcessing tables, which put vectors in brackets and number their probes."""

import re
from collections.abc import Sequence

_VECTOR = re.compile(r"\(([-+\d.eE\s]+)\)")
_ROW = re.compile(r"\s*[-+\d][-+\d.eE]*\s[-+\d.eE()\s]*")
_PROBE = re.compile(r"#\s*Probe\s+(\d+)\s+\(")
_FAMILY = re.compile(r"([^\s()]*)\(([^()]*)\)|(\S+)")
_COMPONENTS = {
    3: ("x", "y", "z"),
    6: ("xx", "xy", "xz", "yy", "yz", "zz"),
    9: ("xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"),
}


def has_vectors(head: Sequence[str]) -> bool:
    """Whether the first row is numbers, some of them in brackets, under a header of comments."""
    at = _first_row(head)
    return at > 0 and bool(_ROW.fullmatch(head[at])) and bool(_VECTOR.search(head[at]))


def without_brackets(line: str) -> str:
    """A row with each component of a vector as a number of its own."""
    return line if line.startswith("#") else line.replace("(", " ").replace(")", " ")


def plain_head(head: list[str]) -> list[str]:
    """The head with one name to each number, as `p_0` or `U_x`. Other files are unchanged."""
    at, vectors = _first_row(head), has_vectors(head)
    probes = [f"probe{match[1]}" for line in head[:at] if (match := _PROBE.match(line))]
    if not (vectors or probes):
        return head
    names = ["Time", *probes] if probes else _names(head[at - 1][1:])
    # A row's items: a count for each vector, and 0 for each plain number.
    sizes = [
        len(vector.split()) for vector, _ in re.findall(rf"{_VECTOR.pattern}|([^\s()]+)", head[at])
    ]
    if len(names) == len(sizes):
        names = [
            name + part for name, size in zip(names, sizes, strict=True) for part in _parts(size)
        ]
    return [*["\n"] * (at - 1), f"# {' '.join(names)}\n", *map(without_brackets, head[at:])]


def _first_row(head: Sequence[str]) -> int:
    return next((i for i, line in enumerate(head) if not line.startswith("#")), 0)


def _names(header: str) -> list[str]:
    """`forces(pressure viscous)` is two names, and `(total_x total_y total_z)` three."""
    names = []
    for family, members, single in _FAMILY.findall(header):
        inside = members.replace(",", " ").split()
        if len(inside) > 1:
            names += [f"{family}_{member}" if family else member for member in inside]
        else:
            names.append(single or f"{family}({members})")
    return names


def _parts(size: int) -> list[str]:
    return [f"_{part}" for part in _COMPONENTS.get(size, range(size))] or [""]
