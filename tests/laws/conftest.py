import numpy as np
import pandas as pd
import pytest

import physfeat as pf


@pytest.fixture(scope="session")
def curve():
    """Makes a table of `y = function(x)`, all dimensionless, and the scaling `y = F(x)`."""

    def make(function, x, noise=0.01, *, additive=False, seed=0, **more):
        exact = function(x)
        errors = noise * np.random.default_rng(seed).standard_normal(len(x))
        frame = pd.DataFrame({"x": x, "y": exact + errors * (1 if additive else exact), **more})
        cases = "case" if "case" in more else None
        scaling = pf.Scaling("y", pf.Group({}), (pf.Group({"x": 1}),), inputs=("x",), cases=cases)
        return pf.declare(frame, {"x": "1", "y": "1"}), scaling

    return make
