"""How often `discover` and `fit_law` recover the exact form of a law, and how long the fit takes.

The closures of tests/closures.py have 2,000 rows and relative noise. The equations in `--feynman`
have 10,000 uniform rows and additive noise. That file has one JSON object a line, with `name`,
`unit`, `formula` and `inputs` (name -> unit, low, high). Its formulas are run as Python.
"""

import json
import time
from statistics import median

from closures import CLOSURES, Closure, has_true_form
from gauges import duration

import physfeat as pf


def recovery(title, laws, count, noise, uniform, seed):
    missed, seconds = [], []
    for number, (name, closure) in enumerate(laws.items()):
        data = closure.data(count, noise, (seed, number), uniform)
        found = pf.discover(data, "out")
        start = time.perf_counter()
        law = pf.fit_law(data, found) if found.informative else None
        seconds.append(time.perf_counter() - start)
        if not (law and has_true_form(law, closure.frame(500, 0, 1, uniform))):
            missed.append(name)
    return {
        "Laws": title,
        "Noise": f"{noise:.0%}",
        "Recovered": f"{len(laws) - len(missed)} of {len(laws)}",
        "`fit_law`, median": duration(median(seconds)),
        "Longest": duration(max(seconds)),
        "Missed": ", ".join(missed),
    }


def rows(options):
    closures = dict(list(CLOSURES.items())[: 1 if options.quick else None])
    for noise in (0,) if options.quick else (0, 0.01, 0.05):
        yield recovery("Closures", closures, 2000, noise, False, options.seed)
    if options.feynman:
        entries = map(json.loads, options.feynman.read_text().splitlines())
        laws = {e["name"]: Closure(e["unit"], e["formula"], e["inputs"]) for e in entries}
        for noise in (0, 0.01, 0.1):
            yield recovery("Feynman", laws, 10_000, noise, True, options.seed)
