"""A text file on disk, which may be gzipped."""

import codecs
import gzip
from dataclasses import dataclass
from functools import cached_property, partial
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import IO, Literal

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.quantities.layout import HEAD_ROWS

# Room for the widest table accepted, at 40 characters to a cell.
LONGEST_LINE = 200_000
# Bytes are counted in blocks that stay in the processor's cache.
BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class TextFile:
    """A path and its encoding."""

    path: Path
    encoding: str

    @property
    def compression(self) -> Literal["gzip"] | None:
        """The compression, as pandas names it."""
        return "gzip" if self.path.suffix.lower() == ".gz" else None

    def open(self) -> IO[str]:
        """The lines, without the byte-order mark that Excel puts before UTF-8."""
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        if self.compression:
            return gzip.open(self.path, "rt", encoding=encoding)
        return self.path.open(encoding=encoding)

    @cached_property
    def head(self) -> list[str]:
        """The first lines."""
        with self.open() as file:
            head = list(islice(iter(partial(file.readline, LONGEST_LINE), ""), HEAD_ROWS))
        for number, line in enumerate(head, 1):
            if "\0" in line:
                raise PhysfeatError(
                    f"Line {number} has a NUL character. Remove it, or if the text is UTF-16, "
                    "give that encoding."
                )
            if len(line) == LONGEST_LINE:
                raise PhysfeatError(
                    f"Line {number} has over {LONGEST_LINE} characters. Save one row to a line."
                )
        return head

    @property
    def has_bare_returns(self) -> bool:
        """Whether the first lines end in a carriage return alone, as on old Macs."""
        with self.open_bytes() as stream:
            start = stream.read(BLOCK_BYTES)
        return b"\r" in start and b"\n" not in start

    def open_bytes(self) -> BufferedIOBase:
        """The bytes, after any decompression."""
        return gzip.open(self.path) if self.compression else self.path.open("rb")


def count_bytes(stream: BufferedIOBase, character: str) -> int:
    """How many bytes of a stream are this ASCII character."""
    blocks = iter(partial(stream.read, BLOCK_BYTES), b"")
    found = (np.frombuffer(block, np.uint8) == ord(character) for block in blocks)
    return int(sum(map(np.count_nonzero, found)))
