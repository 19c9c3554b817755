"""Warm calls on published tables, which `--data` locates."""

import pandas as pd
from gauges import duration, timed

import physfeat as pf

TARGETS = {
    "channel_full": "u",
    "channel_inner": "u",
    "compressible_channel": "dudy",
    "jet_breakup": "L",
    "keyhole": "e",
    "mhd_duct": "u",
    "rough_pipe": "dpdx",
}
PROPELLER = {  # header: name and unit
    "V (MPH)": "V [mph]",
    "RPM": "n [rpm]",
    "DIAMETER (IN)": "D [inch]",
    "PITCH (IN)": "pitch [inch]",
    "Thrust (LBF)": "T [lbf]",
}


def tables(folder):
    for name, target in TARGETS.items():
        yield name, pf.read(folder / f"{name}.csv"), target
    frame = pd.read_csv(folder / "propeller.csv", sep=";")[list(PROPELLER)]
    yield (
        "propeller",
        pf.declare(frame.rename(columns=PROPELLER), None, {"rho": "1.184 kg/m^3"}),
        "T",
    )


def rows(options):
    for number, (name, data, target) in enumerate(
        tables(options.data / "tables") if options.data else ()
    ):
        cases = "case" if "case" in data.frame else None
        if not number:
            pf.discover(data, target)
        elif options.quick:
            return
        found, discovering = timed(pf.discover, data, target, cases=cases)
        law, fitting = timed(pf.fit_law, data, found)
        share = law.error.fitted / law.error.constant
        yield {
            "Table": name,
            "Rows": f"{len(data.frame):,}",
            "`discover`": duration(discovering),
            "`fit_law`": duration(fitting),
            "Both": duration(discovering + fitting),
            "Groups": len(found.groups),
            "Constants": len(law.constants),
            "Error": f"{law.error.fitted:.2%}"
            if law.error.relative
            else f"{share:.1%} of a constant's",
        }
