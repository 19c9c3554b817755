"""The demonstration's table: generated mean-velocity profiles beside a smooth wall."""

import numpy as np
import pandas as pd

from physfeat.quantities.declare import declare
from physfeat.quantities.table import Quantities

KAPPA, INTERCEPT = 0.384, 4.27
NOISE = 0.003
POINTS = 40
# The logarithmic layer runs from this y+ to this share of the boundary layer's thickness.
LOWEST_Y_PLUS, HIGHEST_SHARE = 100, 0.15

# The case, its viscosity in m^2/s, friction velocity in m/s, thickness and station in m.
_PROFILES = (
    ("air, small tunnel", 1.51e-5, 0.95, 0.085, 3.7),
    ("air, large tunnel", 1.55e-5, 0.64, 0.33, 21.0),
    ("air, pressurised", 1.9e-6, 0.31, 0.04, 1.8),
    ("water, flume", 1.0e-6, 0.045, 0.12, 9.0),
    ("water, tunnel", 8.9e-7, 0.22, 0.055, 2.4),
    ("water and glycerol", 4.2e-6, 0.16, 0.1, 6.5),
)

DESCRIPTION = (
    f"SYNTHETIC DATA, not measurements: {len(_PROFILES)} profiles generated from "
    f"u+ = {INTERCEPT} + {1 / KAPPA:.3f} log(y+),\n"
    f"with {NOISE:.1%} noise. The thickness delta and the station x play no part in it."
)


def wall_profiles() -> Quantities:
    """The same table at every call."""
    random = np.random.default_rng(0)
    frames = []
    for case, nu, u_tau, delta, station in _PROFILES:
        y = np.geomspace(LOWEST_Y_PLUS * nu / u_tau, HIGHEST_SHARE * delta, POINTS)
        u = u_tau * (INTERCEPT + np.log(y * u_tau / nu) / KAPPA)
        columns = {
            "case": f"synthetic: {case}",
            "y [mm]": 1000 * y,
            "nu [m^2/s]": nu,
            "dudy_w [1/s]": u_tau**2 / nu,
            "delta [mm]": 1000 * delta,
            "x [m]": station,
            "u [m/s]": u * random.normal(1, NOISE, POINTS),
        }
        frames.append(pd.DataFrame(columns))
    return declare(pd.concat(frames, ignore_index=True))
