"""Whole commands, from the start of Python to its exit, on generated tables of 12 columns."""

import subprocess
import sys
import tempfile
from pathlib import Path

from gauges import took
from generated import WALL

SIZES = [(50, "csv"), (1_000_000, "csv"), (10_000_000, "parquet")]


def run(folder, *words):
    subprocess.run([sys.executable, *words], cwd=folder, check=True, capture_output=True)


def rows(options):
    for count, kind in SIZES[: 1 if options.quick else None]:
        frame = WALL.frame(count, 0.05, seed=options.seed, decoys=7)
        frame = frame.rename(columns=lambda name: f"{name} [{WALL.units.get(name, '1')}]")
        table = f"table.{kind}"
        commands = {
            "`--help`": "--help",
            "`inspect`": f"inspect {table}",
            "`discover`": f"discover {table} --target out --save law.json --overwrite",
            "with `--report`": f"discover {table} --target out --report report.html --overwrite",
            "`predict --out`": f"predict law.json {table} --out new.{kind} --overwrite",
            "`check`": f"check law.json {table}",
            "`export`": "export law.json --format fortran",
        }
        with tempfile.TemporaryDirectory() as folder:
            getattr(frame, f"to_{kind}")(Path(folder) / table, index=False)
            yield {
                "Rows": f"{count:,}",
                "File": kind,
                "`import physfeat`": took(run, folder, "-c", "import physfeat"),
                **{n: took(run, folder, "-m", "physfeat", *c.split()) for n, c in commands.items()},
            }
