"""Set up .venv with nothing but Python, then run the demo, tests, static checks or benchmarks.

python3 scripts/dev.py demo | test [pytest options] | check | bench [--help]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PIP = ["python", "-m", "pip", "install", "--quiet"]

# Torch's default build for Linux brings gigabytes of CUDA. So take a wheel that pip already has on
# this machine, or else the makers' CPU build, and only then leave torch to the main install.
TORCH_SOURCES = (
    ["--no-index"],
    ["--index-url", "https://download.pytorch.org/whl/cpu", "--retries", "1"],
)

TASKS = {
    "demo": [["physfeat", "demo"]],
    "test": [["python", "-m", "pytest"]],
    "bench": [["python", "tests/benchmarks"]],
    "check": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def run(command: list[str], quiet: bool = False) -> int:
    """Run one of the environment's programs in the checkout, and return its exit status."""
    program = [str(PROGRAMS / command[0]), *command[1:]]
    return subprocess.run(program, cwd=ROOT, capture_output=quiet, check=False).returncode


def set_up(extras: str) -> None:
    """Install the project, unless this pyproject.toml is installed already."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print("Installing physfeat in .venv. The first time, this takes a few minutes.", flush=True)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    for source in TORCH_SOURCES:
        if run([*PIP, "--no-deps", "torch", *source], quiet=True) == 0:
            break
    if status := run([*PIP, "--editable", f".{extras}"]):
        sys.exit(status)
    stamp.write_text(digest)


def main(task: str = "", *options: str) -> int:
    """Run a task's commands, stopping at the first that fails."""
    if task not in TASKS:
        sys.exit(__doc__)
    set_up("" if task == "demo" else "[bench,dask,dev,openfoam]")
    return next(filter(None, (run([*command, *options]) for command in TASKS[task])), 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
