"""Trying many closures on OpenFOAM cases, with one library and without touching the cases."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from physfeat import PhysfeatError, UnitError, rans
from physfeat_openfoam.library import MODEL_NAME, export
from physfeat_openfoam.solver import INTERVAL, Array, converge, times, velocity
from physfeat_openfoam.toolchain import build, command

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
            others = [lib for lib in control.get("libs", []) if MODEL_NAME not in str(lib)]
            control["libs"] = [*others, f'"<case>/library/{self._library.name}"']
        with rans.foamlib().FoamFile(case / "constant" / "turbulenceProperties") as properties:
            settings = properties["RAS"].as_dict()
            given = settings.get(f"{settings.pop('model', settings.get('RASModel'))}Coeffs", {})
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
        self._bench, self._source = bench, Path(folder).absolute()
        self.name = name or self._source.name
        needed = ("system/controlDict", "constant/turbulenceProperties")
        if not times(self._source) or not all((self._source / n).is_file() for n in needed):
            raise PhysfeatError(f"{str(folder)!r} is not an OpenFOAM case with a time folder.")
        if not (relaxation is None or 0 < relaxation < 1) or max_iterations <= INTERVAL:
            raise PhysfeatError(
                f"Give a relaxation between 0 and 1, and over {INTERVAL} iterations."
            )
        self._relaxation, self._max_iterations = relaxation, max_iterations
        self._solved = {rans.Closure(): times(self._source)[-1]}
        self.sst = velocity(self._solved[rans.Closure()])
        if hasattr(reference, "m_as"):
            if not reference.check("m/s"):
                raise UnitError(f"The reference is in {reference.units}. Give a velocity.")
            reference = reference.m_as("m/s")
        self._reference = np.array(reference, dtype=float)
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
        if to is not None and Path(to).exists() and (Path(to).is_file() or any(Path(to).iterdir())):
            raise PhysfeatError(f"{str(to)!r} already holds files. Name a new or empty folder.")
        if to is None:
            iterations = int(self._run(closure, self._relaxation, alone=False).name)
        else:
            if self._relaxation:
                with suppress(rans.Diverged):  # the case's own settings may still converge
                    self._run(closure, self._relaxation, alone=False)
            iterations = int(self._run(closure, None, alone=True).name)
            _copy(self._solved[closure].parent, Path(to))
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
