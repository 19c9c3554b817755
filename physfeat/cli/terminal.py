"""All that the command line shows. Results go to stdout; progress and errors to stderr."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO


def say(text: str) -> None:
    """Print a result."""
    _print(text, sys.stdout)


def remark(text: str) -> None:
    """Print something beside the result."""
    _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    """Control characters are spelled out, so that no name can steer the terminal."""
    controls = (c for c in set(text) if not (c.isprintable() or c in "\n\t"))
    plain = text.translate({ord(c): ascii(c)[1:-1] for c in controls})
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def progress(stage: str, stages: Sequence[str]) -> Iterator[None]:
    """Show a bar, at this one of the stages, while the block runs. Only a terminal gets it."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    done = stages.index(stage)
    with Progress(
        SpinnerColumn("line"),
        f"{stage} ({done + 1} of {len(stages)})",
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        bar.add_task(stage, total=len(stages), completed=done)
        yield
