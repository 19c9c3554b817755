"""Tecplot's ASCII point data. The zones become a label column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

import pandas as pd

from physfeat.errors import PhysfeatError
from physfeat.quantities.body import pack
from physfeat.quantities.declare import Source
from physfeat.quantities.layout import Row
from physfeat.quantities.numerals import is_missing, readings

_VARIABLES = re.compile(r"\s*variables\s*=", re.IGNORECASE)
_RECORD = re.compile(r"\s*(zone|title|filetype|text|geometry|\w*auxdata)(?![^\s,=])", re.IGNORECASE)
_SETTING = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))""")
_NAME = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,]+(?: ?\[[^\[\]]*\])?)""")


@dataclass
class _Zone:
    settings: dict[str, str] = field(default_factory=dict)
    rows: int = 0

    def size(self) -> int | None:
        """The number of points that the zone's header announces."""
        for keys in (("i", "j", "k"), ("nodes",), ("n",)):
            sizes = [self.settings[key] for key in keys if key in self.settings]
            if sizes and all(re.fullmatch(r"[0-9]{1,12}", size) for size in sizes):
                return prod(map(int, sizes))
        return None

    def packing(self) -> str:
        return self.settings.get("datapacking", self.settings.get("f", "")).lower()

    def has_elements(self) -> bool:
        return "e" in self.settings or "elements" in self.settings


def is_tecplot(head: Sequence[str]) -> bool:
    """Whether the file has a VARIABLES record."""
    return any(map(_VARIABLES.match, head))


def read_tecplot(lines: Iterable[str], names: Sequence[str] | None) -> tuple[pd.DataFrame, Source]:
    """The points of every zone."""
    variables: list[str] = []
    zones = [_Zone()]  # the first takes any points that come before a ZONE record
    rows = _points(lines, variables, zones)
    frame, numbers = pack(rows)
    if names is not None and len(names) != len(variables):
        raise PhysfeatError(f"It has {len(variables)} variables, but names lists {len(names)}.")
    frame = frame.set_axis(list(names or variables), axis=1)
    titles: dict[str, int] = {}
    for i, zone in enumerate(zones[1:] if not zones[0].rows else zones, 1):
        title = zone.settings.get("t", "").strip() or f"zone {i}"
        if zone.size() not in (None, zone.rows):
            raise PhysfeatError(
                f"Zone {title!r} announces {zone.size()} points but has {zone.rows}. "
                "Export it again, or correct the zone's header."
            )
        titles[f"{title} ({i})" if title in titles else title] = zone.rows
    if len(zones) > 1:
        labels = pd.Index(list(titles)).repeat(list(titles.values()))
        frame.insert(0, "zone title" if "zone" in frame else "zone", labels)
    return frame, Source(lambda position: f"line {numbers[position]}", decimal=".")


def _points(lines: Iterable[str], variables: list[str], zones: list[_Zone]) -> Iterator[Row]:
    """Each point, which may run over several lines. Fills `variables` and `zones` on the way."""
    record, start = "", 0
    point: list[str] = []
    earlier: list[str] = []
    for number, line in enumerate(lines, 1):
        words = line.replace(",", " ").split()
        if listed := _VARIABLES.match(line):
            record, line = "variables", line[listed.end() :]
            earlier = variables.copy()
            variables.clear()
        elif not words or words[0].startswith("#"):
            continue
        elif opening := _RECORD.match(line):
            record = opening[1].lower()
            if record == "zone":
                zones.append(_Zone())
        elif record != "geometry" and (readings(words[0]) or is_missing(words[0])):
            if record and any(zone.rows for zone in zones) and earlier not in ([], variables):
                raise PhysfeatError(f"Its variables change before line {number}. Split the file.")
            record = ""

        zone = zones[-1]
        if record == "variables":
            variables += ["".join(parts).strip() for parts in _NAME.findall(line)]
        elif record == "zone":
            zone.settings |= {key.lower(): "".join(v) for key, *v in _SETTING.findall(line)}
            _require_points(zone, number)
        elif not record and not (zone.has_elements() and zone.rows == zone.size()):
            start = start if point else number
            point += words
        # Unless the zone says so, a point over several lines cannot be told from a short row.
        unfinished = len(point) < len(variables) and (record or "point" not in zone.packing())
        if point and (unfinished or len(point) > len(variables)):
            raise _ragged(start, len(variables))
        if point and len(point) == len(variables):
            yield Row(start, point)
            zone.rows, point = zone.rows + 1, []
    if point:
        raise _ragged(start, len(variables))


def _require_points(zone: _Zone, number: int) -> None:
    if "block" in zone.packing() or {"varsharelist", "passivevarlist"} & set(zone.settings):
        raise PhysfeatError(
            f"The zone in line {number} is in block format or shares variables. "
            "Export it with DATAPACKING=POINT and without sharing."
        )


def _ragged(line: int, width: int) -> PhysfeatError:
    return PhysfeatError(
        f"The point in line {line} does not have {width} values, one for each variable. "
        "Correct it, or export the file with DATAPACKING=POINT."
    )
