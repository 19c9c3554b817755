"""Fit a correction to k-omega SST on separated flows, and solve a flow that it has never seen.

    python examples/separated_flow.py --data DATA --hold-out ph10595 --out DIR

DATA holds `rans/FLOW.csv.gz`, a row of reference data for each cell, and `openfoam/FLOW`, the
converged SST case. docs/rans.md describes and credits them. DIR gets the converged case.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import physfeat as pf
from physfeat import rans
from physfeat.rans import Term
from physfeat_openfoam import Case, Workbench

FLOWS = ("ph10595", "ph5600_alpha10", "cbfs13700")
# With a correction these cases bear SIMPLEC this close to 1, and converge in a few hundred steps.
RELAXATION = 0.97
# What the solver may choose from. Each is zero in a log layer, whatever the Reynolds number.
TERMS = [
    *(Term(part, f_o=power) for part in ("R", "T1") for power in (1, 2)),
    *(Term(part, f_o=1, f_d=1) for part in ("R", "T1")),
    *(Term("R", **{group: 1}) for group in ("Q", "f_lim")),
    Term("T2", f_d=1),
]
# Beyond this, T2 outweighs the eddy viscosity for some short waves, and a run may oscillate.
STRONGEST_T2 = -1 / rans.A1
CHANNELS = (180, 395, 550, 1000, 2000, 5200, 100_000)


def read_table(data, name):
    return pd.read_csv(data / "rans" / f"{name}.csv.gz")


def read_flow(data, name):
    """The reference flow, with the omega that SST would give it. Height and velocity are 1."""
    t = read_table(data, name)
    zero = np.zeros(len(t))
    return rans.Flow(
        name,
        np.moveaxis([[t.dUdx, t.dUdy], [t.dVdx, t.dVdy]], -1, 0),
        "dUi/dxj",
        k=t.k,
        omega=t.omega_frozen,
        nut=t.nut_frozen,
        nu=t.nu,
        wall_distance=t.wall_distance,
        volume=t.volume,
        stress=np.moveaxis([[t.uu, t.uv, zero], [t.uv, t.vv, zero], [zero, zero, t.ww]], -1, 0),
        residual=t.R_frozen,
    )


def open_case(bench, data, name):
    reference = read_table(data, name)[["U", "V"]]
    folder = data / "openfoam" / name
    return Case(bench, folder, reference, relaxation=RELAXATION)


def train(bench, data, names, quick):
    """The best closure for the training flows. Nothing here reads any other flow."""
    flows = [read_flow(data, name) for name in names]
    cases = [open_case(bench, data, name) for name in names]

    print("1. Sparse fits to the reference stresses and production")
    production = rans.fit_production(flows, max_terms=3)
    stress = rans.fit_anisotropy(flows, max_terms=3)
    print(production, stress, sep="\n")
    # f_o is zero from the wall through the log layer, so these two spare attached flow.
    outer_production = rans.fit_production(flows, [Term("R", f_o=1)]).closure
    outer_viscosity = rans.fit_anisotropy(flows, [Term("T1", f_o=1)]).closure
    fitted_t2 = rans.fit_anisotropy(flows, [Term("T2")]).closure.terms[Term("T2")]
    quadratic = rans.Closure({Term("T2"): max(fitted_t2, STRONGEST_T2)})

    print("\n2. The candidates in the solver (velocity error as a share of SST's)")
    candidates = [outer_production + outer_viscosity]
    if not quick:
        candidates += [outer_production, outer_viscosity, *(c.closure for c in production.front)]
    start = rans.rank([each + quadratic for each in candidates], cases, progress=print).closure
    if quick:
        return start

    print("\n3. Selecting and fitting terms on the converged velocity")
    # Velocities barely constrain T2, and would let it drift past its limit.
    return rans.calibrate(start, TERMS, cases, flows, keep=[Term("T2")], progress=print).closure


def plot(table, solved, title, path):
    """Profiles of U at stations along the flow, each drawn from its station."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    axes = figure.subplots()
    x, y = table.x.to_numpy(), table.y.to_numpy()
    width = int(np.argmax(np.diff(x) < 0)) + 1  # cells in a row of the structured mesh
    curves = {
        "reference": (table.U.to_numpy(), {"color": "black", "linewidth": 2}),
        "k-omega SST": (table.U_sst.to_numpy(), {"color": "tab:blue", "linestyle": "--"}),
        "fitted closure": (solved[:, 0], {"color": "tab:red"}),
    }
    for station in range(9):
        line = slice(int(np.argmin(abs(x[:width] - station))), None, width)
        for label, (u, style) in curves.items():
            axes.plot(x[line] + u[line], y[line], label=None if station else label, **style)
    axes.fill_between(x[:width], -0.1, y[:width], color="0.85")
    axes.set(xlim=(-0.2, 9.5), ylim=(-0.1, 3.1), xlabel="x/H + U/U_ref", ylabel="y/H", title=title)
    figure.legend(loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    role = parser.add_mutually_exclusive_group(required=True)
    role.add_argument("--hold-out", choices=FLOWS, help="train on the other flows, solve this one")
    role.add_argument("--fit-on", choices=FLOWS, help="train on this flow alone, and solve it")
    parser.add_argument("--quick", action="store_true", help="one candidate, and no calibration")
    args = parser.parse_args()
    if not all((args.data / part).is_dir() for part in ("rans", "openfoam")):
        parser.error(f"{args.data} lacks the folders rans and openfoam")
    if args.out.exists() and (args.out.is_file() or any(args.out.iterdir())):
        parser.error(f"{args.out} already holds files: name a new or empty folder")
    target = args.hold_out or args.fit_on
    training = [args.fit_on] if args.fit_on else [name for name in FLOWS if name != target]

    with Workbench() as bench:
        closure = train(bench, args.data, training, args.quick)
        print(f"\nClosure: {closure}")
        solution = open_case(bench, args.data, target).solve(closure, to=args.out)
    closure.save(args.out / "closure.json")

    role = "held out" if args.hold_out else "fitted on"
    title = f"{target} ({role}): mean squared velocity error {solution.error:.3f} of SST's"
    plot(read_table(args.data, target), solution.velocity, title, args.out / "profiles.png")
    print(title)
    print("Change in the bulk velocity of a plain channel:")
    for re_tau, change in zip(CHANNELS, rans.channel_changes(closure, CHANNELS), strict=True):
        print(f"  Re_tau {re_tau:6}  {change:+.1%}")
    print(f"Realisable in {read_flow(args.data, target).realisable(closure):.2%} of the volume")


if __name__ == "__main__":
    try:
        main()
    except pf.PhysfeatError as error:
        sys.exit(str(error))
