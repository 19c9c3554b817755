"""How often discovery is exact, by law and by sampling pattern.

python tests/benchmarks/discovery_accuracy.py [seed]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import generated

import physfeat as pf

LAWS = {name: law for name, law in vars(generated).items() if isinstance(law, generated.Known)}
PATTERNS = {name: {"rows": 300, "noise": 0.03, "design": name} for name in generated.DESIGNS} | {
    "20% noise": {"rows": 2000, "noise": 0.2},
    "15 decoys": {"rows": 1000, "noise": 0.05, "decoys": 15},
    "60 rows": {"rows": 60, "noise": 0.02},
    "8 biased runs": {"rows": 240, "noise": 0.01, "cases": 8},
    "no noise": {"rows": 500, "noise": 0},
}


def main(seed):
    for pattern, options in PATTERNS.items():
        missed = []
        for index, (name, law) in enumerate(LAWS.items()):
            data = law.table(seed=(seed, index), **options)
            found = pf.discover(data, "out", cases="run" if "cases" in options else None)
            if not law.matches(found):
                missed.append(name.lower())
        print(f"{pattern:15}{len(LAWS) - len(missed)}/{len(LAWS)}  {' '.join(missed)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
