"""How often `discover` and `fit_law` recover the exact form of a law, and how long the fit takes.

    python tests/benchmarks/law_recovery.py [--feynman equations.jsonl] [--noise 0 0.01] [--seed 0]

Without `--feynman` the laws are the closures of tests/closures.py, on 2,000 rows. The file has one
JSON object a line, with `name`, `unit`, `formula` and `inputs` (name -> unit, low, high). Its
formulas are run as Python, so use only a file that you trust.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from closures import CLOSURES, Closure, has_true_form

import physfeat as pf


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--feynman", type=Path)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.01, 0.05])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    laws, rows, uniform = CLOSURES, 2000, bool(options.feynman)
    if options.feynman:
        entries = map(json.loads, options.feynman.read_text().splitlines())
        laws = {e["name"]: Closure(e["unit"], e["formula"], e["inputs"]) for e in entries}
        rows = 10_000
    for noise in options.noise:
        missed, seconds = [], []
        for number, (name, closure) in enumerate(laws.items()):
            data = closure.data(rows, noise, (options.seed, number), uniform)
            found = pf.discover(data, "out")
            start = time.process_time()
            law = pf.fit_law(data, found) if found.informative else None
            seconds.append(time.process_time() - start)
            if not (law and has_true_form(law, closure.frame(500, 0, 1, uniform))):
                missed.append(name)
        print(
            f"noise {noise:.0%}: {len(laws) - len(missed)} of {len(laws)}; CPU time of fit_law: "
            f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s; "
            f"missed: {', '.join(missed) or 'none'}",
            flush=True,
        )


if __name__ == "__main__":
    main()
