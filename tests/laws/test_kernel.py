"""A recorded formula computes what the formula does."""

from math import prod

import numpy as np
import pytest

from physfeat.laws.kernel import Kernel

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
