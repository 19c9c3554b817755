"""Cutting lines of text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from physfeat.errors import PhysfeatError
from physfeat.quantities.layout import COMMENT, SAMPLE_ROWS, Row, is_text, trimmed
from physfeat.quantities.numerals import readings

SPACES = " "

_WORD = re.compile(r'(?:"[^"]{0,500}"|\[[^\]]{0,99}\]|\((?:[^()]|\([^()]{0,99}\)){0,99}\)|\S)+')
_ENCLOSED = re.compile(r'["(\[]')
_RULE = re.compile(r"(?=[-=_+*|:\s]*$).*?(?:---|===|___)")


def find_delimiters(lines: Sequence[str]) -> list[str]:
    """The separators that cut most lines into whole numbers, the likeliest first."""
    plain = (line for line in lines[::-1] if not COMMENT.match(line) and re.search(r"\d", line))
    sample = list(islice(plain, SAMPLE_ROWS))
    scores = {
        delimiter: sum(_is_clean(_cut(line, delimiter)) for line in sample)
        for delimiter in ("\t", ";", ",", "|", SPACES)
    }
    return [d for d, score in scores.items() if 2 * score > max(scores.values())] or [SPACES]


def split_rows(lines: Iterable[str], delimiter: str, complete: bool = True) -> Iterator[Row]:
    """The rows of a file, or of its first lines. One over several lines has the last's number."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if marker := COMMENT.match(line):
            line = line[marker.end() :].strip()
        elif delimiter != SPACES and line.count('"') % 2:
            number, line = _closed(number, line, numbered, delimiter, complete)
        cells = _cut(line, delimiter)
        if any(cells) and not _RULE.match(line):
            yield Row(number, cells, marker is not None)


def recut(row: Row, line: str, width: int) -> Row | None:
    """A line cut into `width` cells, if any separator does it. A header's may be its own."""
    if not row.comment and len(row.cells) == width and not all(map(is_text, row.cells)):
        return row
    text = COMMENT.sub("", line, count=1).strip() if row.comment else line.strip()
    ways = [*(_cut(text, d) for d in "\t,;"), _cut(re.sub(r"\s{2,}", "\t", text), "\t")]
    for cells in (*ways, _cut(text, SPACES)):
        if len(trimmed(cells)) == width:
            return row._replace(cells=trimmed(cells))
    return None


def _cut(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        return _words(line) if _ENCLOSED.search(line) else line.split()
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    reader = csv.reader(line.splitlines(True), delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _words(line: str) -> list[str]:
    """Words, where quotes and brackets may hold spaces and `U [m/s]` is one."""
    words: list[str] = []
    for word in _WORD.findall(line):
        if word[0] in "([" and words and is_text(words[-1]) and words[-1][-1] not in ")]":
            words[-1] += " " + word
        else:
            words.append(word[1:-1].strip() if re.fullmatch('".*"', word) else word)
    return words


def _closed(
    number: int, line: str, following: Iterator[tuple[int, str]], delimiter: str, complete: bool
) -> tuple[int, str]:
    """A line with the next ones joined on, if it ends inside a quoted cell."""
    if not re.search(rf'(?:^|{re.escape(delimiter)}) *"(?:[^"]|"")*$', line):
        return number, line
    parts = [line]
    for last, more in following:
        inside = more.partition('"')[0].split(delimiter)
        if len(inside) > 1 and any(map(readings, inside)):
            break  # the quote is swallowing rows of data
        parts.append(more)
        if more.count('"') % 2:
            return last, "".join(parts)
    else:
        if not complete:
            return number, ""
    raise PhysfeatError(f"Line {number} opens a quote that is not closed. Close or remove it.")


def _is_clean(cells: list[str]) -> bool:
    """Whether cells hold numbers or blanks, and none has a separator or several numbers left."""
    if len(cells) < 2:
        return False
    texts = [cell for cell in cells if is_text(cell)]
    uncut = any(
        (cell[-1] in ",;" and readings(cell[:-1])) or all(map(readings, cell.split()))
        for cell in texts
    )
    return not uncut and any(readings(cell) or not cell for cell in cells)
