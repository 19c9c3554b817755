import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import quad

import physfeat as pf
from physfeat import rans
from physfeat.rans import Closure, Term


def test_laminar_flow_is_a_parabola():
    profile = rans.solve_channel(300, eddy_viscosity=lambda q: 0)
    y = np.array([0, 5, 150, 300, 450, 600])
    assert_allclose(profile.velocity(y), y * (1 - y / 600), rtol=1e-4)
    assert profile.bulk == pytest.approx(100, rel=1e-4)


@pytest.mark.parametrize("re_tau", [180, 5200, 1e6])
def test_mixing_length_matches_quadrature(re_tau):
    def length(y):
        return np.minimum(0.41 * y * (1 - np.exp(-y / 26)), 0.09 * re_tau)

    def slope(y):
        total = 1 - y / re_tau
        return 2 * total / (1 + np.sqrt(1 + 4 * length(y) ** 2 * total))

    profile = rans.solve_channel(re_tau, mixing_length=lambda q: length(q["y"]))
    for y in (10, 100, 0.9 * re_tau):
        exact = quad(lambda s: slope(np.exp(s)) * np.exp(s), -20, np.log(y), limit=200)[0]
        assert profile.velocity(y) == pytest.approx(exact, rel=2e-3)


def test_a_fitted_law_is_solved_in_wall_units(fit_formula):
    law = fit_formula("nut", "nu", lambda x: 0.4 * x, 1, 1000, y="height")
    profile = rans.solve_channel(1000, eddy_viscosity=law, roles={"height": "y"}, first_y_plus=0.05)
    y = profile.y
    exact = (1 + 1 / 400) * np.log1p(0.4 * y) / 0.4 - y / 400
    assert_allclose(profile.u, exact, rtol=1e-3)
    with pytest.raises(pf.PhysfeatError, match="roles="):
        rans.solve_channel(1000, eddy_viscosity=law)
    with pytest.raises(pf.UnitError, match="'nut' in m\\^2/s"):
        rans.solve_channel(1000, mixing_length=law, roles={"height": "y"})


@pytest.mark.parametrize("extra", [0, 0.5])
def test_sst_has_its_analytic_log_layer(extra):
    """With production (1 + c) nut S², k+ is sqrt(1 + c)/0.3 and kappa grows as (1 + c)^(1/4)."""
    profile = rans.solve_channel(1e7, Closure({Term("R"): extra}))
    kappa = np.sqrt((0.075 / 0.09 - 5 / 9) * 0.3 / 0.5) * (1 + extra) ** 0.25
    rise = np.diff(profile.velocity([1e4, 1e4 * np.e]))[0]
    assert 1 / rise == pytest.approx(kappa, rel=0.02)
    assert np.interp(1e4, profile.y, profile.k) == pytest.approx(np.sqrt(1 + extra) / 0.3, rel=0.01)


def test_normal_stresses_and_undefined_terms_leave_the_channel_alone():
    for closure in Closure({Term("T2"): -5}), Closure({Term("R", I3=-1): 1}):
        assert_allclose(rans.channel_changes(closure), 0, atol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"re_tau": float("nan")}, "re_tau"),
        ({"first_y_plus": 30}, "first_y_plus"),
        ({"closure": Closure(), "mixing_length": abs}, "only one"),
        ({"closure": "SST"}, "rans.Closure"),
        ({"eddy_viscosity": lambda q: -q["y"]}, "no velocity gradient"),
        ({"eddy_viscosity": lambda q: np.nan}, "nan at y"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        rans.solve_channel(**{"re_tau": 550} | options)


def test_a_wall_law_is_continued_beyond_its_range(log_law):
    wall = rans.WallLaw.of(log_law)
    assert (wall.low, wall.high) == pytest.approx((30, 2000))
    top = np.log(2000) / 0.384 + 4.27
    expected = [0, 3, np.log(100) / 0.384 + 4.27, top + 1 / 0.41]
    assert_allclose(wall.velocity([0, 3, 100, 2000 * np.e]), expected)


def test_a_wall_law_needs_a_unique_wall_stress(fit_formula):
    falling = fit_formula("u", "u_tau", lambda x: 20 * sp.exp(-x / 100), 30, 500)
    with pytest.raises(pf.PhysfeatError, match="no unique value"):
        pf.export(falling, "openfoam")
    with pytest.raises(pf.UnitError, match="m/s is needed"):
        pf.export(fit_formula("nut", "nu", lambda x: 0.4 * x, 1, 100), "openfoam")


@pytest.mark.filterwarnings("error")
def test_an_overflow_is_reported_as_divergence():
    with pytest.raises(rans.Diverged, match="smaller coefficients"):
        rans.solve_channel(550, Closure({Term("T1"): -1e300}))
