"""Trying many closures on OpenFOAM cases, with one library and without touching the cases."""

import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from physfeat import PhysfeatError, rans
from physfeat_openfoam.library import MODEL_NAME, export
from physfeat_openfoam.solver import INTERVAL, Array, converge, times, velocity
from physfeat_openfoam.toolchain import build, command, located

# A run ends this close to its limit, as a share of SST's rms error. Errors are then good to 0.002.
TOLERANCE = 2e-3
# Enough digits that a restart does not disturb a converged flow.
PRECISION = 10


@dataclass(frozen=True, eq=False)
class Solution:
    """A converged flow. `error` is its mean squared velocity error, as a share of SST's."""

    velocity: Array
    error: float
    iterations: int  # of the last run


class Workbench:
    """A temporary folder with a library and the runs made so far. Use it in a `with` block."""

    def __init__(self) -> None:
        command()  # fails at once if there is no OpenFOAM
        if re.search(r"""[\s"'$]""", parent := tempfile.gettempdir()):
            raise PhysfeatError(
                f"OpenFOAM cannot run in the temporary folder {parent!r}. "
                "Set TMPDIR to a path without spaces, quotes or dollar signs."
            )
        self._temporary = tempfile.TemporaryDirectory(prefix="physfeat-")
        self.folder = Path(self._temporary.name)
        self._built: rans.Closure | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def install(self, closure: rans.Closure, case: Path, *, alone: bool = False) -> None:
        """Make a case use a closure. Its coefficients are read at run time.

        The library is rebuilt, in about a second, only for a new term or if `alone` asks for
        one that holds nothing else. Its source then goes into the case as well.
        """
        built = self._built
        if built is None or alone or not closure.terms.keys() <= built.terms.keys():
            known = {} if built is None or alone else built.terms
            self._built, built = None, rans.Closure({**known, **closure.terms})
            self._library = build(export(built), self.folder / "library")
            self._built = built
        (case / "library" / "Make").mkdir(parents=True)
        shutil.copy(self._library, case / "library")
        for name, text in export(closure).items() if alone else ():
            (case / "library" / name).write_text(text, encoding="utf-8")

        with rans.foamlib().FoamFile(case / "system" / "controlDict") as control:
            libs = [libs] if isinstance(libs := control.get("libs", []), str) else libs
            others = [lib for lib in libs if MODEL_NAME not in str(lib)]
            control["libs"] = [*others, f'"<case>/library/{self._library.name}"']
        with rans.foamlib().FoamFile(case / "constant" / "turbulenceProperties") as properties:
            settings = properties["RAS"].as_dict()
            model = settings.pop("model", settings.pop("RASModel", None))
            # Without a dictionary of their own, SST's constants stand beside the model's name.
            given = settings.get(f"{model}Coeffs", dict(settings))
            values = [closure.terms.get(term, 0.0) for term in built.terms]
            settings |= {"RASModel": MODEL_NAME}
            properties["RAS"] = settings | {f"{MODEL_NAME}Coeffs": given | {"coefficients": values}}


class Case:
    """A steady, incompressible case as a `rans.Trial`.

    Args:
        folder: A case whose latest time is its converged k-omega SST flow. It is never changed.
        reference: The true velocity in each cell, of shape (cells, 3), or (cells, 2) for x and y.
        relaxation: Run with SIMPLEC and this relaxation, in place of the case's own settings.
            Near 0.95 a run is many times shorter, if the case bears it.
        max_iterations: A flow that has not converged by then counts as `rans.Diverged`.
    """

    def __init__(
        self,
        bench: Workbench,
        folder: str | PathLike[str],
        reference: Any,
        *,
        name: str | None = None,
        relaxation: float | None = None,
        max_iterations: int = 10_000,
    ) -> None:
        self._bench, self._source = bench, located(folder)
        self.name = name or self._source.name
        _check(self._source)
        if not (relaxation is None or 0 < relaxation < 1) or max_iterations <= INTERVAL:
            raise PhysfeatError(
                f"Give a relaxation between 0 and 1, and over {INTERVAL} iterations."
            )
        self._relaxation, self._max_iterations = relaxation, max_iterations
        self._solved = {rans.Closure(): times(self._source)[-1]}
        self.sst = velocity(self._solved[rans.Closure()])
        self._reference = rans.in_si(reference, "The reference", "m/s")
        if self._reference.shape not in {(len(self.sst), 2), (len(self.sst), 3)}:
            raise PhysfeatError(
                f"The reference has shape {self._reference.shape}. Give a velocity for each of "
                f"the case's {len(self.sst)} cells, in mesh order."
            )
        self._scale = float(np.linalg.norm(self._difference(self.sst)))
        if not 0 < self._scale < np.inf:
            raise PhysfeatError("The reference must be finite, and differ from the SST flow.")

    def misfit(self, closure: rans.Closure) -> Array:
        """The converged velocity less the reference, scaled so that SST's squares sum to 1."""
        return self._difference(self.solve(closure).velocity) / self._scale

    def solve(self, closure: rans.Closure, to: str | PathLike[str] | None = None) -> Solution:
        """Run a closure, from the flow of the most similar one so far.

        `to` is a new or empty folder, which gets the converged case, its library and the
        library's source. That run ends under the case's own solver settings.
        """
        if not isinstance(closure, rans.Closure):
            raise PhysfeatError(
                f"closure is a {type(closure).__name__}. Give a rans.Closure: "
                "a fit or a ranking holds its pick in `.closure`."
            )
        if to is None:
            iterations = int(self._run(closure, self._relaxation, alone=False).name)
        else:
            folder = _empty(located(to))
            if self._relaxation:
                with suppress(rans.Diverged):  # the case's own settings may still converge
                    self._run(closure, self._relaxation, alone=False)
            iterations = int(self._run(closure, None, alone=True).name)
            # Copying may take long or fail, and must not leave half a case.
            with tempfile.TemporaryDirectory(prefix=".physfeat-", dir=_empty(folder)) as draft:
                _copy(self._solved[closure].parent, Path(draft))
                for part in list(Path(draft).iterdir()):
                    part.rename(folder / part.name)
        solved = velocity(self._solved[closure])
        error = float(np.sum(self._difference(solved) ** 2)) / self._scale**2
        return Solution(solved, error, iterations)

    def _difference(self, solved: Array) -> Array:
        return np.asarray(solved[:, : self._reference.shape[1]] - self._reference)

    def _run(self, closure: rans.Closure, relaxation: float | None, *, alone: bool) -> Path:
        case = Path(tempfile.mkdtemp(dir=self._bench.folder))
        start = self._solved[min(self._solved, key=lambda other: _distance(closure, other))]
        _copy(self._source / "system", case / "system")
        _copy(self._source / "constant", case / "constant", link="polyMesh")
        _copy(start, case / "0")
        (case / "0" / "uniform" / "time").unlink(missing_ok=True)
        self._bench.install(closure, case, alone=alone)
        _configure(case, relaxation, self._max_iterations)
        try:
            self._solved[closure] = converge(case, TOLERANCE * self._scale)
        except rans.Diverged as error:
            shutil.rmtree(case)
            raise rans.Diverged(f"{self.name}: {error}") from None
        return self._solved[closure]


def _check(case: Path) -> None:
    """Refuse a case that is not a steady SST flow, since every error is a share of that flow's."""
    needed = ("system/controlDict", "system/fvSolution", "constant/turbulenceProperties")
    if not times(case) or not all((case / name).is_file() for name in needed):
        raise PhysfeatError(f"{str(case)!r} is not an OpenFOAM case with a time folder.")
    solution, properties = (rans.foamlib().FoamFile(case / name) for name in needed[1:])
    settings = properties.get("RAS", {}) if properties.get("simulationType") == "RAS" else {}
    model = settings.get("model", settings.get("RASModel", "no RAS model"))
    if model != "kOmegaSST":
        raise PhysfeatError(
            f"{str(case)!r} uses {model}. Give a case that has converged with kOmegaSST."
        )
    if "SIMPLE" not in solution:
        raise PhysfeatError(f"{str(case)!r} has no SIMPLE in fvSolution. Give a simpleFoam case.")


def _empty(folder: Path) -> Path:
    """A folder with nothing in it, which is made if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PhysfeatError(
            f"{str(folder)!r} cannot be made a folder: {error.strerror}. Choose another place."
        ) from error
    if any(folder.iterdir()):
        raise PhysfeatError(f"{str(folder)!r} already holds files. Name a new or empty folder.")
    return folder


def _distance(a: rans.Closure, b: rans.Closure) -> float:
    pairs = [(a.terms.get(term, 0), b.terms.get(term, 0)) for term in {**a.terms, **b.terms}]
    return sum(abs(x - y) / (abs(x) + abs(y)) for x, y in pairs if x != y)


def _copy(source: Path, target: Path, link: str = "") -> None:
    """Copy a folder as writable files, following its links. The entry `link` is only linked."""
    target.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        if path.name == link:
            (target / link).symlink_to(path)
        elif path.is_dir():
            _copy(path, target / path.name)
        else:
            shutil.copyfile(path, target / path.name)


def _configure(case: Path, relaxation: float | None, iterations: int) -> None:
    with rans.foamlib().FoamFile(case / "system" / "controlDict") as control:
        control.pop("functions", None)
        control.update(
            startFrom="latestTime",
            stopAt="endTime",
            endTime=iterations,
            deltaT=1,
            writeControl="timeStep",
            writeInterval=INTERVAL,
            purgeWrite=0,
            writePrecision=PRECISION,
            timeFormat="general",
            timePrecision=PRECISION,
        )
    with rans.foamlib().FoamFile(case / "system" / "fvSolution") as solution:
        solution["SIMPLE"].pop("residualControl", None)
        if relaxation:
            solution["SIMPLE"]["consistent"] = True
            # k and omega tolerate a little less than the velocity does.
            factors = {"U": relaxation, "k": relaxation**2, "omega": relaxation**2}
            solution["relaxationFactors"] = {"equations": factors}
