"""Cutting lines of text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from physfeat.errors import PhysfeatError
from physfeat.quantities.layout import COMMENT, SAMPLE_ROWS, Row, is_text, trimmed
from physfeat.quantities.numerals import readings

SPACES = " "

_WORD = re.compile(r'(?:"[^"]{0,500}"|\[[^\]]{0,99}\]|\((?:[^()]|\([^()]{0,99}\)){0,99}\)|\S)+')
_ENCLOSED = re.compile(r'["(\[]')
_RULE = re.compile(r"(?=.*(?:---|===|___))[-=_+*\s]+")


def find_delimiter(lines: Sequence[str]) -> str:
    """The first of tab, semicolon, comma and spaces that cuts most lines into whole numbers."""
    plain = [line for line in lines if not COMMENT.match(line) and re.search(r"\d", line)]
    sample = plain[-SAMPLE_ROWS:]
    scores = {
        delimiter: sum(_is_clean(_cut(line, delimiter)) for line in sample)
        for delimiter in ("\t", ";", ",", "|", SPACES)
    }
    return next((d for d, score in scores.items() if 2 * score > max(scores.values())), SPACES)


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows of these lines. A row is numbered by its last line, since a cell may hold several."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if marker := COMMENT.match(line):
            line = line[marker.end() :].strip()
        elif delimiter != SPACES and line.count('"') % 2:
            number, line = _closed(number, line, numbered, delimiter)
        cells = _cut(line, delimiter)
        if any(cells) and not _RULE.fullmatch(line):
            yield Row(number, cells, marker is not None)


def recut(row: Row, line: str, width: int) -> Row:
    """A line of names over `width` columns that are set apart by blanks.

    Its own separator may differ from theirs. If none gives that many names, it is a title.
    """
    if not row.comment and not all(map(is_text, row.cells)):
        return row
    text = COMMENT.sub("", line, count=1).strip() if row.comment else line.strip()
    ways = [*(_cut(text, d) for d in "\t,;"), _cut(re.sub(r"\s{2,}", "\t", text), "\t")]
    for cells in (*ways, _cut(text, SPACES)):
        if len(trimmed(cells)) == width:
            return row._replace(cells=trimmed(cells))
    return row._replace(cells=[text])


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
        if word[0] in "([" and words and words[-1][-1] not in ")]" and is_text(words[-1]):
            words[-1] += " " + word
        else:
            words.append(word[1:-1].strip() if re.fullmatch('".*"', word) else word)
    return words


def _closed(
    number: int, line: str, following: Iterator[tuple[int, str]], delimiter: str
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
    raise PhysfeatError(f"Line {number} opens a quote that is not closed. Close or remove it.")


def _is_clean(cells: list[str]) -> bool:
    """Whether cells hold numbers, and none is left with a separator or several numbers in it."""
    texts = [cell for cell in cells if is_text(cell)]
    uncut = any(
        (cell[-1] in ",;" and readings(cell[:-1])) or all(map(readings, cell.split()))
        for cell in texts
    )
    return len(cells) > 1 and not uncut and any(map(readings, cells))
