"""How often discovery is exact on the laws of tests/generated.py, by sampling pattern."""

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


def rows(options):
    laws = dict(list(LAWS.items())[: 1 if options.quick else None])
    for pattern, sampling in list(PATTERNS.items())[: 1 if options.quick else None]:
        missed = []
        for index, (name, law) in enumerate(laws.items()):
            data = law.table(seed=(options.seed, index), **sampling)
            found = pf.discover(data, "out", cases="run" if "cases" in sampling else None)
            if not law.matches(found):
                missed.append(name.lower())
        exact = f"{len(laws) - len(missed)} of {len(laws)}"
        yield {"Sampling": pattern, "Exact": exact, "Missed": ", ".join(missed)}
