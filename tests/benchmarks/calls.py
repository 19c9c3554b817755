"""Warm calls from Python, on generated tables with 5% noise.

Memory is the peak allocation of `discover` and `fit_law`, without torch's tensors of the sample.
"""

from gauges import allocated, duration, timed, took
from generated import PIPE, WALL

import physfeat as pf
from physfeat.report.page import render

SIZES = [  # law, rows, inputs
    (WALL, 50, 4),
    (WALL, 10_000, 11),
    (WALL, 100_000, 11),
    (WALL, 1_000_000, 11),
    (WALL, 10_000_000, 11),
    (PIPE, 10_000_000, 11),
    (WALL, 10_000, 40),
    (PIPE, 10_000, 40),
    (PIPE, 1_000_000, 40),
]


def analyse(data):
    return pf.fit_law(data, pf.discover(data, "out"))


def rows(options):
    pf.discover(WALL.table(50), "out")
    for known, count, inputs in SIZES[: 1 if options.quick else None]:
        frame = known.frame(count, 0.05, seed=options.seed, decoys=inputs - len(known.inputs))
        data, declaring = timed(known.declare, frame)
        found, discovering = timed(pf.discover, data, "out")
        law, fitting = timed(pf.fit_law, data, found)
        by_mine, mining = timed(pf.discover, data, "out", critic="mine")
        yield {
            "Rows × inputs": f"{count:,} × {inputs}",
            "Groups": len(known.groups),
            "`declare`": duration(declaring),
            "`discover`": duration(discovering) + " (wrong)" * (not known.matches(found)),
            "with MINE": duration(mining) + " (wrong)" * (not known.matches(by_mine)),
            "`fit_law`": duration(fitting),
            "`predict`": took(law.predict, data),
            "`check`": took(law.check, data),
            "`export`": took(pf.export, law, "fortran"),
            "Report": took(render, data, found, law),
            "Table": f"{frame.memory_usage().sum() / 1e6:,.0f} MB",
            "Memory": allocated(analyse, data),
        }
