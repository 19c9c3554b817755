"""How often the 95% intervals on raw exponents hold the truth, and how close the error floor is.

python tests/benchmarks/interval_coverage.py [tables for each law]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from generated import BLAST, FILM, PELLET, PENDULUM, WALL

import physfeat as pf

PATTERNS = {
    "500 rows, 5% noise": {"rows": 500, "noise": 0.05, "decoys": 2},
    "60 rows, 2% noise": {"rows": 60, "noise": 0.02, "decoys": 1},
    "16 runs, 2% bias": {"rows": 320, "noise": 0.01, "cases": 16, "decoys": 1},
    "10 runs, 5% bias": {"rows": 200, "noise": 0.01, "cases": 10, "bias": 0.05},
}


def main(tables):
    for pattern, options in PATTERNS.items():
        covered, floors, exact = [], [], []
        for index, law in enumerate((BLAST, FILM, PELLET, PENDULUM, WALL)):
            for seed in range(tables):
                data = law.table(seed=(seed, index), **options)
                found = pf.discover(data, "out", cases="run" if "cases" in options else None)
                exact.append(law.matches(found))
                if exact[-1]:  # the rounded exponents are then the true ones
                    fitted = [e for e in found.raw if e.status in ("fitted", "not identifiable")]
                    covered += [e.interval[0] <= e.rounded <= e.interval[1] for e in fitted]
                    bias = options.get("bias", 0.02) if "cases" in options else 0
                    floors.append(found.evidence.floor.relative / np.hypot(options["noise"], bias))
        low, high = np.quantile(floors, [0.05, 0.95])
        print(
            f"{pattern:20} exact {sum(exact)}/{len(exact)}, "
            f"covered {np.mean(covered):.1%} of {len(covered)}, "
            f"floor/noise {low:.2f} to {high:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
