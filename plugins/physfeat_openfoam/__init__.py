"""OpenFOAM: closures and wall laws as libraries, and cases on which to try them."""

from physfeat_openfoam.toolchain import build, command
from physfeat_openfoam.workbench import Case, Solution, Workbench

__all__ = ["Case", "Solution", "Workbench", "build", "command"]
