"""Time `physfeat.read` beside `pandas.read_csv` on a million rows. Run it as a script."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import physfeat as pf

ROWS = 1_000_000
REPEATS = 9
HEADERS = ["y [mm]", "nu [m^2/s]", "dudy_w [1/s]", "delta [mm]", "T [degC]", "u [m/s]"]


def seconds(call):
    """Elapsed time and CPU time, which differ since pandas reads on several threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - wall, time.process_time() - cpu


def main():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(ROWS, len(HEADERS))), columns=HEADERS)
    table.insert(0, "case", rng.choice(["Re180", "Re550", "Re1000"], ROWS))
    gaps = table.assign(**{"u [m/s]": table["u [m/s]"].mask(rng.random(ROWS) < 0.01)})
    forms = {
        "commas": (table, {}),
        "commas, 1% of the last column blank": (gaps, {}),
        "semicolons and decimal commas": (table, {"sep": ";", "decimal": ","}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (frame, options) in forms.items():
            frame.to_csv(path, index=False, float_format="%.8g", **options)
            calls = [partial(pd.read_csv, path, **options), partial(pf.read, path)]
            times = [[seconds(call) for call in calls] for _ in range(REPEATS)]
            print(f"{name} (first call of physfeat: {times[0][1][0]:.2f} s)")
            for clock, (theirs, ours) in zip(("elapsed", "CPU"), np.min(times, 0).T, strict=True):
                print(
                    f"  {clock}: pandas {theirs:.3f} s, physfeat {ours:.3f} s, {ours / theirs:.2f}x"
                )


if __name__ == "__main__":
    main()
