from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from physfeat.errors import PhysfeatError
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling

y, dudy, nu = sp.symbols("y dudy nu")
WALL = Group({"y": 1, "dudy": "1/2", "nu": -0.5}, name="y+")
groups = st.dictionaries(st.sampled_from("abcd"), st.fractions(-3, 3, max_denominator=4)).map(Group)


def test_a_group_prints_in_its_given_order():
    assert repr(WALL) == "y+ = y*sqrt(dudy/nu)"
    assert WALL._repr_latex_() == r"$y^{+} = y\,\sqrt{\frac{\mathrm{dudy}}{\nu}}$"
    assert repr(Group({"rho": 1, "U": 1, "D": 1, "mu": -1})) == "rho*U*D/mu"
    assert repr(Group({"x": 1, "du/dy": -1})) == "x/(du/dy)"
    assert repr(Group({"Re": 1}, "Re")) == "Re"


def test_a_scaling_with_no_groups_says_so():
    assert repr(Scaling("E", Group({"m": 1, "g": 1, "z": 1}), ())) == "E/(m*g*z) = constant"


@given(groups)
def test_text_expression_and_values_agree(group):
    point = {"a": 2.0, "b": 3.0, "c": 0.7, "d": 1.3}
    expected = np.prod([point[n] ** float(e) for n, e in group.exponents.items()])
    assert eval(group.text, {"sqrt": np.sqrt}, point) == pytest.approx(expected)
    assert float(group.expr.subs(point)) == pytest.approx(expected)
    assert group.values(pd.DataFrame([point])) == pytest.approx([expected])
    assert Group(group.expr) == group


def test_a_long_fraction_does_not_overflow_in_the_expression():
    expr = Group({"y": 0.687, "nu": -0.687}).expr
    assert sp.lambdify([y, nu], expr)(1e3, 1e-6) == pytest.approx(1e9**0.687)


def test_exact_exponents_stay_exact():
    assert (Group({"y": "1/997"}) * Group({"y": "1/991"})).exponents == {
        "y": Fraction(1988, 988027)
    }
    assert Group({"y": 1 / 3, "nu": np.float32(0.5)}) == Group({"y": "1/3", "nu": sp.S.Half})


def test_a_sympy_monomial_may_have_sums_and_magnitudes():
    assert Group(y * sp.sqrt(dudy / nu)) == WALL
    group = Group(sp.sqrt(sp.Abs(dudy)) / (y - nu))
    assert group.values({"dudy": [-9], "y": [1], "nu": [3]}) == [-1.5]
    assert repr(group) == "sqrt(abs(dudy))/(y - nu)"


def test_a_factor_may_enter_with_its_sign_and_by_its_magnitude():
    drag = Group(y * sp.Abs(y) / nu)
    assert drag.values({"y": [-3], "nu": [2]}) == [-4.5]
    assert drag.powers == {"y": 2, "nu": -1}
    assert drag.latex == r"\frac{y\,\left|y\right|}{\nu}"


@pytest.mark.parametrize("bad", [2 * y, sp.log(y), y**nu, y + 1, "y*nu", [1]])
def test_anything_else_is_refused(bad):
    with pytest.raises(PhysfeatError, match="product of powers"):
        Group(bad)


@pytest.mark.parametrize("bad", ["half", "1/0", float("nan"), None, "1e999999999"])
def test_a_bad_exponent_names_its_column(bad):
    with pytest.raises(PhysfeatError, match="exponent of 'y'"):
        Group({"y": bad})


def test_groups_work_in_sympy_expressions():
    expr = y * sp.sqrt(dudy / nu)
    assert sp.log(WALL) / 0.41 + 5 == sp.log(expr) / 0.41 + 5
    assert 2 * WALL - WALL / y + y**WALL == 2 * expr - expr / y + y**expr
    assert Group({"y": 2, "dudy": 1, "nu": -1}) == WALL**2
