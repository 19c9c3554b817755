"""Running simpleFoam until the velocity stops changing."""

import re
import shutil
import signal
import subprocess
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from physfeat import PhysfeatError, rans
from physfeat_openfoam.toolchain import command, tail

Array = NDArray[np.float64]

# Iterations between looks at the velocity. Writing the fields costs about five.
INTERVAL = 40
# Changes that shrink more slowly than this from look to look are taken to shrink at this rate.
SLOWEST_DECAY = 0.98
# A flow whose change has not fallen to this share in so many looks is oscillating.
PROGRESS, PATIENCE = 0.9, 5

_TIME = re.compile(r"\d+(\.\d*)?(e[-+]\d+)?")


def velocity(folder: Path) -> Array:
    return np.asarray(rans.read_fields(folder, ["U"])["U"].magnitude)


def times(case: Path) -> list[Path]:
    """A case's time folders, earliest first."""
    found = (p for p in case.glob("[0-9]*") if p.is_dir() and _TIME.fullmatch(p.name))
    return sorted(found, key=lambda path: float(path.name))


def converge(case: Path, tolerance: float) -> Path:
    """The first time folder whose velocity is within `tolerance` (a norm) of its limit.

    The case starts from time 0 and writes every `INTERVAL` iterations. Other times are removed.
    """
    previous, changes = velocity(case / "0"), []
    with closing(_written(case)) as folders:
        for folder in folders:
            current = velocity(folder)
            with np.errstate(all="ignore"):
                changes.append(float(np.linalg.norm(current - previous)))
            if not np.isfinite(changes[-1]):  # where OpenFOAM does not trap
                raise rans.Diverged(f"The flow blew up within {folder.name} iterations.")
            if _remaining(changes) <= tolerance:
                break
            if _stalled(changes):
                raise rans.Diverged(f"The flow still oscillates after {folder.name} iterations.")
            shutil.rmtree(folder)
            previous = current
        else:
            raise rans.Diverged("The flow has not converged. Raise max_iterations.")
    for other in set(times(case)) - {case / "0", folder}:
        shutil.rmtree(other)
    return folder


def _remaining(changes: list[float]) -> float:
    """What is left of a geometric series, and never less than its last step."""
    decay = changes[-1] / changes[-2] if len(changes) > 1 and changes[-2] else 1
    decay = min(decay, SLOWEST_DECAY)
    return changes[-1] * max(decay / (1 - decay), 1)


def _stalled(changes: list[float]) -> bool:
    """Whether the largest change of the latest looks is no smaller than that of those before."""
    latest, earlier = changes[-PATIENCE:], changes[-2 * PATIENCE : -PATIENCE]
    return len(earlier) == PATIENCE and max(latest) > PROGRESS * max(earlier)


def _written(case: Path) -> Generator[Path, None, None]:
    """Each time folder of a run, once it is complete. Closing the generator ends the solver."""
    log, done = case / "log.simpleFoam", None
    with (
        log.open("w", encoding="utf-8") as record,
        subprocess.Popen(
            command("simpleFoam"),
            cwd=case,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as solver,
    ):
        try:
            for line in solver.stdout or ():
                record.write(line)
                if line.startswith("Time = "):
                    done = int(line.split()[2]) - 1
                    if done and done % INTERVAL == 0:
                        yield case / str(done)
            solver.wait()
        finally:
            solver.kill()
    if -solver.returncode in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        raise PhysfeatError(
            f"simpleFoam was stopped from outside, by {signal.Signals(-solver.returncode).name}. "
            "Check that the machine has memory enough, and run it again."
        )
    output = log.read_text(encoding="utf-8")
    if done is None or "FATAL IO ERROR" in output:
        raise PhysfeatError(f"simpleFoam cannot run this case:\n{tail(output)}")
    if solver.returncode:
        raise rans.Diverged(f"The flow blew up after {done} iterations.")
