"""Time `discover` from 50 rows to 10 million and from 4 inputs to 40, beside scikit-learn.

The yardstick is one `mutual_info_regression` screening of the same table, up to 10,000 rows.

    python tests/benchmarks/discovery_speed.py
"""

import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from generated import PIPE, WALL
from sklearn.feature_selection import mutual_info_regression

import physfeat as pf

RUNS = [  # law, rows, inputs, critic
    (WALL, 50, 4, "spline"),
    (WALL, 10_000, 8, "spline"),
    (PIPE, 10_000, 8, "spline"),
    (WALL, 10_000, 40, "spline"),
    (PIPE, 10_000, 40, "spline"),
    (WALL, 1_000_000, 11, "spline"),
    (WALL, 10_000_000, 11, "spline"),
    (WALL, 10_000, 8, "mine"),
]


def seconds(call):
    def once():
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return median(once() for _ in range(3))


def main():
    print("groups        rows  inputs  critic  discover  screening  exact")
    for law, rows, inputs, critic in RUNS:
        data = law.table(rows, 0.05, decoys=inputs - len(law.inputs))
        ours = partial(pf.discover, data, "out", critic=critic)
        exact = law.matches(ours())
        theirs = partial(mutual_info_regression, data.frame.drop(columns="out"), data.frame.out)
        yardstick = f"{seconds(theirs):9.2f} s" if rows <= 10_000 else " " * 11
        size = f"{len(law.groups):6}{rows:12,}{inputs:8}"
        print(f"{size}  {critic:6}{seconds(ours):8.2f} s{yardstick}  {exact}", flush=True)


if __name__ == "__main__":
    main()
