"""How often 95% intervals on raw exponents hold the truth, and how close the error floor is."""

import numpy as np
from generated import BLAST, FILM, PELLET, PENDULUM, WALL

import physfeat as pf

PATTERNS = {
    "500 rows, 5% noise": {"rows": 500, "noise": 0.05, "decoys": 2},
    "60 rows, 2% noise": {"rows": 60, "noise": 0.02, "decoys": 1},
    "16 runs, 2% bias": {"rows": 320, "noise": 0.01, "cases": 16, "decoys": 1},
    "10 runs, 5% bias": {"rows": 200, "noise": 0.01, "cases": 10, "bias": 0.05},
}


def rows(options):
    for pattern, sampling in list(PATTERNS.items())[: 1 if options.quick else None]:
        covered, floors, exact = [], [], []
        for index, law in enumerate((BLAST, FILM, PELLET, PENDULUM, WALL)):
            for seed in range(1 if options.quick else 10):
                data = law.table(seed=(options.seed, seed, index), **sampling)
                found = pf.discover(data, "out", cases="run" if "cases" in sampling else None)
                exact.append(law.matches(found))
                if exact[-1]:  # the rounded exponents are then the true ones
                    fitted = [e for e in found.raw if e.status in ("fitted", "not identifiable")]
                    covered += [e.interval[0] <= e.rounded <= e.interval[1] for e in fitted]
                    bias = sampling.get("bias", 0.02) if "cases" in sampling else 0
                    floors.append(found.evidence.floor.relative / np.hypot(sampling["noise"], bias))
        low, high = np.quantile(floors, [0.05, 0.95])
        yield {
            "Tables": pattern,
            "Exact": f"{sum(exact)} of {len(exact)}",
            "Intervals that hold the true exponent": f"{np.mean(covered):.1%} of {len(covered)}",
            "Error floor over true noise": f"{low:.2f} to {high:.2f}",
        }
