import numpy as np
import pandas as pd
import pytest
import sympy as sp

import physfeat as pf
from physfeat import rans


@pytest.fixture(scope="session")
def random_fields():
    """Makes the fields of a three-dimensional flow, as keyword arguments of `Flow`."""

    def make(seed=0, count=400):
        rng = np.random.default_rng(seed)
        gradient = rng.normal(size=(count, 3, 3))
        gradient -= np.trace(gradient, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
        return {
            "gradient": gradient,
            "convention": "dUi/dxj",
            "k": rng.uniform(0.5, 2, count),
            "omega": rng.uniform(4, 20, count),
            "nu": 1e-2,
            "wall_distance": rng.uniform(0.1, 2, count),
            "volume": rng.uniform(0.5, 2, count),
        }

    return make


@pytest.fixture(scope="session")
def fit_formula():
    """Makes the law `target = scale * c * formula(y+)`, fitted on y+ from `low` to `high`."""

    def make(target, scale, formula, low, high, y="y"):
        y_plus = np.geomspace(low, high, 60)
        u_tau, nu = np.resize([0.05, 0.2, 1.0], 60), 1.5e-5
        frame = pd.DataFrame({y: y_plus * nu / u_tau, "u_tau": u_tau, "nu": nu})
        units = {y: "m", "u_tau": "m/s", "nu": "m^2/s"}
        x = sp.Symbol("y+")
        frame[target] = frame[scale] * sp.lambdify(x, formula(x))(y_plus)
        group = pf.Group({y: 1, "u_tau": 1, "nu": -1}, name="y+")
        scaling = pf.Scaling(target, pf.Group({scale: 1}), (group,), inputs=tuple(units))
        data = pf.declare(frame, units | {target: units[scale]})
        return pf.fit_law(data, scaling, polynomial=True, terms=[formula(x)])

    return make


@pytest.fixture(scope="session")
def log_law(fit_formula):
    return fit_formula("u", "u_tau", lambda x: sp.log(x) / 0.384 + 4.27, 30, 2000)


@pytest.fixture(scope="session")
def planted():
    """Makes a flow whose reference data follow a closure exactly."""

    def make(name, fields, closure):
        flow = rans.Flow(name, **fields)
        stress = 2 * flow.cells.k[:, None, None] * (flow.anisotropy(closure) + np.eye(3) / 3)
        return rans.Flow(name, **fields, stress=stress, residual=closure.evaluate(flow.cells)[1])

    return make
