"""Find wall units, and a law of the wall, in velocity profiles.

The table is synthetic: Reichardt's profile with 1% noise, in five fluids. `--data` reads a file
instead, with units in its headers, a velocity `u` and, if it has several profiles, a `case`.

    python examples/law_of_the_wall.py --out wall
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import physfeat as pf
from physfeat.files import check_writable
from physfeat.report import plots
from physfeat.report.page import write_report

# Density in kg/m^3, viscosity in Pa s and wall shear stress in Pa.
FLOWS = {
    "air": (1.2, 1.8e-5, 0.11),
    "helium": (0.17, 2.0e-5, 0.05),
    "water": (998, 1.0e-3, 2.5),
    "oil": (870, 3.0e-2, 150),
    "mercury": (13_530, 1.5e-3, 190),
}


def synthetic_profiles(points):
    rng, profiles = np.random.default_rng(0), []
    for case, (rho, mu, tau_w) in FLOWS.items():
        u_tau = np.sqrt(tau_w / rho)
        y_plus = np.geomspace(rng.uniform(0.7, 1.5), rng.uniform(400, 1000), points)
        buffer = 1 - np.exp(-y_plus / 11) - y_plus / 11 * np.exp(-y_plus / 3)
        u_plus = np.log1p(0.41 * y_plus) / 0.41 + 7.8 * buffer
        columns = {
            "case": case,
            "y [mm]": 1000 * y_plus * mu / (rho * u_tau),
            "rho [kg/m^3]": rho,
            "mu [Pa s]": mu,
            "tau_w [Pa]": tau_w,
            "u [m/s]": u_plus * u_tau * rng.normal(1, 0.01, points),
        }
        profiles.append(pd.DataFrame(columns))
    return pd.concat(profiles, ignore_index=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, help="a table to read in place of the synthetic one")
    parser.add_argument("--out", type=Path, default=Path("wall"), help="the folder to write to")
    parser.add_argument("--quick", action="store_true", help="fewer rows and a shorter law")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    args = parser.parse_args()
    picture, report = args.out / "collapse.png", args.out / "report.html"
    for path in (picture, report):
        check_writable(path, overwrite=args.overwrite)

    if args.data:
        data = pf.read(args.data)
    else:
        data = pf.declare(synthetic_profiles(16 if args.quick else 30))
    found = pf.discover(data, "u", cases="case" if "case" in data.frame else None)
    print(found, end="\n\n")
    law = pf.fit_law(data, found, max_terms=3 if args.quick else None)
    print(law, end="\n\n")

    write_report(report, data, found, law, overwrite=args.overwrite)
    figure = plots.collapse(data, found, law)
    if not args.data:
        figure.axes[0].set_title("Synthetic profiles", loc="left", fontsize="medium")
        figure.axes[1].set_title(
            "The same rows, in the groups found", loc="left", fontsize="medium"
        )
    figure.savefig(picture, dpi=130)
    print(f"Wrote {picture} and {report}")


if __name__ == "__main__":
    try:
        main()
    except pf.PhysfeatError as error:
        raise SystemExit(str(error)) from None
