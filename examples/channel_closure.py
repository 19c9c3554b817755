"""Discover how the eddy viscosity scales, fit it up to Re_tau 2000, and solve Re_tau 5200.

    python examples/channel_closure.py --data DATA --out DIR

DATA/channel_dns holds the channel DNS of Lee and Moser (2015); see docs/rans.md. DIR gets the
law and a plot.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import physfeat as pf
from physfeat import rans

# Re_tau and viscosity of each run, whose half-height and bulk velocity are 1. The run at
# Re_tau 180 has no log layer, so it says nothing about higher Reynolds numbers.
RUNS = {
    550: (543.496, 1e-4),
    1000: (1000.512, 5e-5),
    2000: (1994.756, 2.3e-5),
    5200: (5185.897, 8e-6),
}
HELD_OUT = 5200
UNITS = {"y": "m", "delta": "m", "u_tau": "m/s", "nu": "m^2/s", "nut": "m^2/s"}
# The shortest law that solves every training channel to this rms error is taken.
GOOD_ENOUGH = 0.0025


def read_run(data, run):
    """One DNS in its solver's units, so that `discover` has to find the wall units itself."""
    plus = pf.read(data / "channel_dns" / f"LM_Channel_Retau{run}.txt").frame.iloc[1:]
    re_tau, nu = RUNS[run]
    nut_plus = -plus["uu_12"] / plus["grad_u_12"]
    columns = {"y": plus["y+"] / re_tau, "delta": 1.0, "u_tau": re_tau * nu, "nu": nu}
    # What a relative error of nut in this row does to the velocity
    weight = np.gradient(plus["u_1"]) * (nut_plus / (1 + nut_plus)) ** 2
    extras = {"run": run, "y_plus": plus["y+"], "u_plus": plus["u_1"], "weight": weight}
    return pd.DataFrame(columns | {"nut": nut_plus * nu} | extras)


def error(profile, dns):
    """The rms of the relative error in u+, at the DNS's points."""
    return float(np.sqrt(np.mean((profile.velocity(dns.y_plus) / dns.u_plus - 1) ** 2)))


def worst_error(law, runs):
    try:
        return max(
            error(rans.solve_channel(RUNS[run][0], eddy_viscosity=law), dns)
            for run, dns in runs.items()
        )
    except pf.PhysfeatError:  # the law is undefined somewhere in the channel
        return np.inf


def train(runs, quick):
    """The eddy viscosity, chosen by the velocity that it gives in the training channels."""
    # nut is a ratio of two vanishing numbers at the wall and at the centre.
    rows = pd.concat(runs.values(), ignore_index=True).query("y_plus > 1 and y < 0.95")
    data = pf.declare(rows, UNITS)
    found = pf.discover(data, "nut", inputs=["y", "delta", "u_tau", "nu"], cases="run")
    print(found, end="\n\n")

    weightings = [rows.weight.to_numpy()] if quick else [rows.weight.to_numpy(), None]
    laws = [law for each in weightings for law in pf.fit_law(data, found, weights=each).front]
    laws.sort(key=lambda law: len(law.constants))
    errors = np.array([worst_error(law, runs) for law in laws])
    pick = int(np.argmax(errors <= max(GOOD_ENOUGH, errors.min())))
    print("  constants  error in nut  worst error in u+")
    for i, (law, worst) in enumerate(zip(laws, errors, strict=True)):
        fitted = f"{law.error.fitted:.1%}" if law.error.relative else "-"
        print(f"{'*' if i == pick else ' '} {len(law.constants):9}  {fitted:>12}  {worst:17.2%}")
    return laws[pick]


def plot(dns, profiles, path):
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    left.semilogx(dns.y_plus, dns.u_plus, color="black", linewidth=3, label="DNS")
    for label, profile in profiles.items():
        u = profile.velocity(dns.y_plus)
        left.semilogx(dns.y_plus, u, label=f"{label}: {error(profile, dns):.2%} rms")
        right.semilogx(dns.y_plus, 100 * (u / dns.u_plus - 1))
    right.axhline(0, color="black", linewidth=1)
    left.set(xlim=(1, HELD_OUT), xlabel="y+", ylabel="u+", title=f"Re_tau {HELD_OUT}, held out")
    right.set(xlabel="y+", ylabel="error in u+ (%)")
    left.legend()
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--quick", action="store_true", help="one fit instead of two")
    args = parser.parse_args()
    if args.out.exists() and (args.out.is_file() or any(args.out.iterdir())):
        parser.error(f"{args.out} already holds files: name a new or empty folder")

    law = train({run: read_run(args.data, run) for run in RUNS if run != HELD_OUT}, args.quick)
    print(f"\n{law}\n")
    law.save(args.out / "eddy_viscosity.json")

    dns, re_tau = read_run(args.data, HELD_OUT), RUNS[HELD_OUT][0]
    profiles = {
        "fitted eddy viscosity": rans.solve_channel(re_tau, eddy_viscosity=law),
        # SST depends on the first cell. Of the heights from 0.01 to 0.5, this suits it best.
        "k-omega SST": rans.solve_channel(re_tau, first_y_plus=0.2),
    }
    plot(dns, profiles, args.out / "profiles.png")
    for label, profile in profiles.items():
        print(f"Re_tau {HELD_OUT}, held out, {label}: {error(profile, dns):.2%} rms in u+")


if __name__ == "__main__":
    try:
        main()
    except pf.PhysfeatError as refusal:
        sys.exit(str(refusal))
