"""The saved file: a versioned, checksummed JSON envelope around one result."""

import hashlib
import json
from collections.abc import Iterable
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from physfeat.errors import PhysfeatError
from physfeat.files import expanded, write_text
from physfeat.storage.records import decode, encode

FORMAT = "physfeat"
# Raised whenever a file gains something that the previous release cannot read.
VERSION = 1
# A law with its competing fits takes some tens of kilobytes.
MOST_BYTES = 16 * 2**20


def save(result: Any, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write a law or a discovery, whole or not at all."""
    kind = type(result)
    try:
        content = encode(result, kind)
        decode(content, kind, kind.__name__)  # what could not be read again is not written
        text = json.dumps(envelope(kind.__name__, content), indent=1, allow_nan=False) + "\n"
        _require_size(len(text))
    except PhysfeatError as error:
        raise PhysfeatError(f"This {kind.__name__} cannot be saved. {error}") from None
    write_text(path, text, overwrite=overwrite)


def envelope(kind: str, content: Any) -> dict[str, Any]:
    """All that a file holds."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "library_version": version("physfeat"),
        "kind": kind,
        "checksum": _checksum(content),
        "content": content,
    }


def restore(path: str | PathLike[str], kinds: Iterable[type]) -> Any:
    """The result in a file, which must be of one of `kinds`. Errors leave the path unnamed."""
    try:
        with Path(expanded(path)).open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PhysfeatError(f"Cannot open it: {error.strerror}.") from None
    _require_size(len(raw))
    try:
        return _opened(json.loads(raw), {kind.__name__: kind for kind in kinds})
    except PhysfeatError:
        raise
    except (ValueError, RecursionError) as error:
        raise PhysfeatError(
            f"It is damaged, or is not a saved law or discovery ({str(error)[:100]}). "
            "Restore it from a copy, or save it again."
        ) from None


def _opened(document: Any, kinds: dict[str, type]) -> Any:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PhysfeatError("It is not a file that physfeat saved. Give one written by `save`.")
    written = decode(document.get("version"), int, "version")
    if written > VERSION:
        raise PhysfeatError(
            f"It comes from a newer physfeat, in file version {written}; this one reads version "
            f"{VERSION}. Upgrade physfeat."
        )
    kind, content = decode(document.get("kind"), str, "kind"), document.get("content")
    if written < 1 or kind not in kinds or document.get("checksum") != _checksum(content):
        raise PhysfeatError(
            "It is damaged, or was edited: its content does not match its kind, version and "
            "checksum. Restore it from a copy, or save it again."
        )
    return decode(content, kinds[kind], kind)


def _checksum(content: Any) -> str:
    """Blind to indentation and line endings, which editors and version control change."""
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


def _require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise PhysfeatError(
            f"It is larger than {MOST_BYTES // 2**20} MiB, the limit for a saved law or discovery."
        )
