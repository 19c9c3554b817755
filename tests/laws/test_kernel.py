"""A recorded formula computes what the formula does."""

import pickle
from math import prod

import numpy as np
import pytest
import sympy as sp
from exporting.example_laws import build, log_law, predicted, rows_for, special_laws

import physfeat as pf
from physfeat.laws.kernel import Kernel
from physfeat.quantities.pieces import PIECE_ROWS

FORMULAS = {
    "constant": lambda v: 2.5,
    "an input": lambda v: v["b"],
    "times one": lambda v: 1.0 * v["a"],
    "numbers beside places": lambda v: (v["a"] + 1.0) * (v["a"] + v["b"]) / (v["b"] - 0.0),
    "shared parts": lambda v: np.log(v["a"] * v["b"]) * (v["a"] * v["b"]) ** 2 + v["a"] ** 0.5,
    "a part that is not last": lambda v: [v["a"] / v["b"], np.exp(v["b"])][0],
    "a power of a number": lambda v: 0.5 ** v["a"] - 2.0 ** v["b"] * (v["a"] + 3) ** v["a"],
    "many live values": lambda v: prod([np.sin(v["a"] * k) + v["b"] for k in range(5)]),
}


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_a_kernel_rounds_as_its_formula_and_leaves_the_inputs_alone(formula):
    table = dict(zip("ab", np.random.default_rng(0).uniform(0.5, 2, (2, 50)), strict=True))
    for values in table.values():
        values.flags.writeable = False
    np.testing.assert_array_equal(Kernel(formula, "ab")(table), formula(table))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("form", "constant", "expected"),
    [("x*log(c)", -1.0, np.nan), ("x + 1/c", 0.0, np.inf), ("x/(1 + exp(c))", 1e4, 0.0)],
)
def test_constants_alone_compute_as_quietly_as_rows(form, constant, expected):
    law = build(form, [pf.Group({"x": 1}, "x")], {"c": constant})
    np.testing.assert_array_equal(law.values({"x": [1, 2]}), [expected] * 2)


@pytest.mark.parametrize("one", [4, [4]])
def test_one_value_of_an_input_serves_every_row(one):
    law, y = log_law(), np.arange(1, PIECE_ROWS + 3)
    expected = sp.lambdify("y", law.expr.subs({sp.Symbol("nu"): 4, sp.Symbol("du/dy"): 4}))(y)
    np.testing.assert_allclose(law.values({"nu": one, "du/dy": one, "y": y}), expected, rtol=1e-12)


def test_a_law_that_has_predicted_survives_pickling():
    for law in special_laws():
        before = predicted(law, rows := rows_for(law))
        np.testing.assert_array_equal(predicted(pickle.loads(pickle.dumps(law)), rows), before)
