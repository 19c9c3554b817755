"""Run the benchmarks, and print each as a Markdown table. docs/benchmarks.md has their results."""

import argparse
import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

PARTS = [
    "calls",
    "commands",
    "tables",
    "prediction",
    "reading",
    "peers",
    "polynomials",
    "tensors",
    "cluster",
    "scalings",
    "intervals",
    "laws",
]


def main():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that all runs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, help="the folder of public data, for `tables`")
    parser.add_argument("--feynman", type=Path, help="a trusted file of equations, for `laws`")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    if options.quick:
        import_module("gauges").REPEATS = 1
    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "pandas", "torch", "scikit-learn"))
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    print(f"{machine}, Python {platform.python_version()}, {libraries}")
    for name in options.parts or PARTS:
        part = import_module(name)
        print(f"\n## {name}\n\n{part.__doc__.strip()}\n", flush=True)
        for number, row in enumerate(part.rows(options)):
            if not number:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
