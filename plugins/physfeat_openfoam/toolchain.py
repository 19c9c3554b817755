"""Finding OpenFOAM, and building a library with it."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from physfeat import PhysfeatError

# Lines of a failed command's output that an error shows.
TAIL = 25


def command(*words: str) -> list[str]:
    """The arguments that run a program in OpenFOAM's environment.

    That is the folder named by PHYSFEAT_OPENFOAM, or else the OpenFOAM active in this shell.
    """
    if folder := os.environ.get("PHYSFEAT_OPENFOAM"):
        if (script := Path(folder, "activate.sh").absolute()).is_file():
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


def build(files: Mapping[str, str], folder: Path) -> Path:
    """Compile an export in a folder of its own, and return the library's path.

    Files that are there already and unchanged are not compiled again.
    """
    folder = folder.absolute()
    for name, text in files.items():
        if not (path := folder / name).exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    for stale in folder.glob("*.so"):
        stale.unlink()
    words = command("env", f"FOAM_USER_LIBBIN={folder}", "wmake", "libso")
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    # A wmake that is not set up builds nothing, and still exits 0.
    if done.returncode or not (built := list(folder.glob("*.so"))):
        raise PhysfeatError(f"wmake built no library:\n{tail(done.stdout + done.stderr)}")
    return built[0]


def tail(output: str) -> str:
    return "\n".join(output.splitlines()[-TAIL:])
