"""`read` beside `pandas.read_csv`, on a million rows of six numbers and a label."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from gauges import duration, timed

import physfeat as pf

HEADERS = ["y [mm]", "nu [m^2/s]", "dudy_w [1/s]", "delta [mm]", "T [degC]", "u [m/s]"]


def rows(options):
    rng, count = np.random.default_rng(options.seed), 1000 if options.quick else 1_000_000
    table = pd.DataFrame(rng.lognormal(size=(count, len(HEADERS))), columns=HEADERS)
    table.insert(0, "case", rng.choice(["Re180", "Re550", "Re1000"], count))
    gaps = table.assign(**{"u [m/s]": table["u [m/s]"].mask(rng.random(count) < 0.01)})
    forms = {
        "Commas": (table, {}),
        "Commas, 1% of the last column blank": (gaps, {}),
        "Semicolons and decimal commas": (table, {"sep": ";", "decimal": ","}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (frame, form) in forms.items():
            frame.to_csv(path, index=False, float_format="%.8g", **form)
            theirs, ours = timed(pd.read_csv, path, **form)[1], timed(pf.read, path)[1]
            yield {
                "File": name,
                "`read`": duration(ours),
                "pandas": duration(theirs),
                "Ratio": f"{ours / theirs:.2f}",
            }
