"""Finding OpenFOAM, and building a library with it."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from physfeat import PhysfeatError

# Lines of a failed command's output that an error shows.
TAIL = 25


def command(*words: str) -> list[str]:
    """The arguments that run a program in OpenFOAM's environment.

    That is the folder named by PHYSFEAT_OPENFOAM, or else the OpenFOAM active in this shell.
    """
    if folder := os.environ.get("PHYSFEAT_OPENFOAM"):
        if (script := located(folder) / "activate.sh").is_file():
            return ["bash", "-c", '. "$0" && exec "$@"', str(script), *words]
        raise PhysfeatError(
            f"PHYSFEAT_OPENFOAM is {folder!r}, which has no activate.sh. "
            "Run scripts/install-openfoam.sh to set that folder up."
        )
    if shutil.which("wmake") and shutil.which("simpleFoam"):
        return list(words)
    raise PhysfeatError(
        "OpenFOAM was not found. Activate your own, or run scripts/install-openfoam.sh FOLDER "
        "and set PHYSFEAT_OPENFOAM to that folder."
    )


def build(files: Mapping[str, str], folder: str | PathLike[str]) -> Path:
    """Compile an export in a folder of its own, and return the library's path.

    Files that are there already and unchanged are not compiled again.
    """
    if not (target := re.search(r"(?m)^LIB = \S+/(\w+)$", files.get("Make/files", ""))):
        raise PhysfeatError("These files name no library. Give pf.export(..., 'openfoam').")
    folder = located(folder)
    for name, text in files.items():
        if not (path := folder / name).exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    (library := folder / f"{target[1]}.so").unlink(missing_ok=True)
    # make hands this path to a shell unquoted, so it must not hold the folder's name.
    words = command("env", "FOAM_USER_LIBBIN=.", "wmake", "libso")
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    # A wmake that is not set up builds nothing, and still exits 0.
    if done.returncode or not library.is_file():
        raise PhysfeatError(f"wmake built no library:\n{tail(done.stdout + done.stderr)}")
    return library


def located(path: str | PathLike[str]) -> Path:
    """An absolute path, with `~` as the home folder."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - Path's raises on `~draft`


def tail(output: str) -> str:
    return "\n".join(output.splitlines()[-TAIL:])
