import numpy as np
import pandas as pd
import pytest

import physfeat as pf


def drag_table(rows=120, seed=0):
    """Spheres in three fluids, with F/(rho U^2 D^2) = 0.2 + 9/Re and 1% noise."""
    rng = np.random.default_rng(seed)
    fluid = rng.integers(3, size=rows)
    rho, mu = np.array([1.2, 998, 1260])[fluid], np.array([1.8e-5, 1e-3, 1.4])[fluid]
    diameter, reynolds = 10 ** rng.uniform(-3, -1, rows), 10 ** rng.uniform(0, 3, rows)
    speed = reynolds * mu / (rho * diameter)
    force = rho * (speed * diameter) ** 2 * (0.2 + 9 / reynolds) * rng.normal(1, 0.01, rows)
    return pd.DataFrame(
        {
            "fluid": np.array(["air", "water", "glycerol"])[fluid],
            "rho [kg/m^3]": rho,
            "mu [Pa s]": mu,
            "D [mm]": 1000 * diameter,
            "U [m/s]": speed,
            "F [N]": force,
        }
    )


@pytest.fixture(scope="session")
def make_drag():
    return drag_table


@pytest.fixture(scope="session")
def drag():
    """The table, its discovery and its law. Two rows have no force."""
    table = drag_table()
    table.loc[[3, 7], "F [N]"] = np.nan
    data = pf.declare(table)
    found = pf.discover(data, "F", cases="fluid")
    return data, found, pf.fit_law(data, found, max_terms=2)


@pytest.fixture(scope="session")
def noise():
    rng = np.random.default_rng(1)
    data = pf.declare(
        pd.DataFrame(rng.lognormal(size=(150, 3)), columns=["a [m]", "b [m]", "t [1]"])
    )
    return data, pf.discover(data, "t")
