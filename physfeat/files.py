"""Writing a file whole or not at all, and never over another unasked."""

import os
import secrets
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from physfeat.errors import PhysfeatError

_drafts: set[Path] = set()


def real_path(path: str | PathLike[str]) -> Path:
    """Where a path leads, through `~` and any links."""
    return Path(os.path.realpath(expanded(path)))


def expanded(path: str | PathLike[str]) -> str:
    """A path with `~` as the home folder."""
    return os.path.expanduser(path)  # noqa: PTH111 - Path.expanduser raises on `~draft.csv`


def check_writable(path: str | PathLike[str], *, overwrite: bool) -> None:
    """Refuse a path that is taken. Call it before long work, or before writing several files."""
    if os.path.isdir(expanded(path)):  # noqa: PTH112 - Path.is_dir raises on some errors
        raise PhysfeatError(f"{str(path)!r} is a folder. Give the name of a file.")
    if not overwrite and os.path.lexists(expanded(path)):
        raise PhysfeatError(
            f"{str(path)!r} already exists. Choose another name, or replace it with "
            "overwrite=True (--overwrite on the command line)."
        )


def write_text(path: str | PathLike[str], text: str, *, overwrite: bool) -> None:
    """Write UTF-8 text, as `write` does."""
    write(path, lambda file: file.write(text.encode("utf-8")), overwrite=overwrite)


def write(
    path: str | PathLike[str], fill: Callable[[BinaryIO], object], *, overwrite: bool
) -> None:
    """Fill a file, creating its folder. A failure or Ctrl-C leaves what was there before."""
    check_writable(path, overwrite=overwrite)
    final = real_path(path)
    draft = final.parent / f".physfeat-{secrets.token_hex(8)}.tmp"
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            _drafts.add(draft)
            with draft.open("xb") as file:
                fill(file)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite and _linked(draft, final):
                return
            check_writable(path, overwrite=overwrite)
            if final.exists():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
            _drafts.discard(draft)
    except OSError as error:
        raise PhysfeatError(
            f"{str(path)!r} cannot be written: {error.strerror or error}. Choose another place."
        ) from error


def discard_drafts() -> None:
    """Remove the files that are being filled, before an exit that skips all other cleaning up."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


def _linked(draft: Path, final: Path) -> bool:
    """Unlike a rename, a link fails if another writer came first. Some disks have no links."""
    try:
        final.hardlink_to(draft)
    except OSError:
        return False
    return True
