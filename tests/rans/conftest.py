import numpy as np
import pandas as pd
import pytest
import sympy as sp
from generated import flow_fields

import physfeat as pf
from physfeat import rans


@pytest.fixture(scope="session")
def random_fields():
    return flow_fields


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
