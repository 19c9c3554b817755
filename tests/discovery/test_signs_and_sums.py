import numpy as np
import pandas as pd
import pytest
import sympy as sp
from generated import same_answer

import physfeat as pf
from physfeat.discovery import widening


def signed_table(law, rows=1500, inputs=6, noise=0.1):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (rows, inputs))).add_prefix("q")
    frame["f"] = law(frame) * (1 + rng.uniform(-noise, noise, rows))
    return pf.declare(frame, dict.fromkeys(frame, "1"))


def directions(found):
    return {frozenset(g.exponents.items()) for group in found.groups for g in (group, group**-1)}


@pytest.mark.parametrize("critic", ["spline", "mine"])
def test_a_law_that_depends_on_the_sign_of_its_group(critic):
    data = signed_table(lambda q: np.exp(2 * q.q0 * q.q1) - 0.8)
    found = pf.discover(data, "f", critic=critic)
    assert same_answer(found, {}, [{"q0": 1, "q1": 1}])
    assert found.groups[0].values(data.frame).min() < 0


def test_a_signed_group_of_many_inputs():
    data = signed_table(lambda q: 2 + np.tanh(3 * q.q0 * q.q1 * q.q2**2 / q.q3), noise=0.02)
    assert same_answer(pf.discover(data, "f"), {}, [{"q0": 1, "q1": 1, "q2": 2, "q3": -1}])


def test_a_sum_of_one_group_functions_keeps_its_groups():
    data = signed_table(lambda q: 2 * q.q0**2 / q.q1 + 4 * np.cos(5 * q.q0 * q.q1), noise=0.3)
    found = pf.discover(data, "f")
    assert len(found.groups) == 2
    assert directions(found) >= {
        frozenset({("q0", 2), ("q1", -1)}),
        frozenset({("q0", 1), ("q1", 1)}),
    }


@pytest.mark.parametrize(
    "drag", [lambda u: u * abs(u), lambda u: -(u**2), lambda u: u**2], ids=["odd", "minus", "even"]
)
def test_a_scale_takes_the_sign_of_the_target(drag):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"U": rng.uniform(-9, 9, 100), "D": rng.uniform(1, 3, 100)})
    frame["a"] = 0.4 * drag(frame.U) / frame.D
    data = pf.declare(frame, {"U": "m/s", "D": "m", "a": "m/s^2"})
    found = pf.discover(data, "a")
    assert found.groups == ()
    assert np.ptp(frame.a / found.scale.values(frame)) < 1e-12
    np.testing.assert_allclose(pf.fit_law(data, found).predict(frame).pint.m, frame.a, rtol=1e-9)


def test_a_root_of_a_signed_input_is_of_its_magnitude():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"tau": rng.uniform(-9, 9, 100), "rho": rng.uniform(1, 3, 100)})
    frame["v"] = np.sqrt(abs(frame.tau) / frame.rho)
    found = pf.discover(pf.declare(frame, {"tau": "Pa", "rho": "kg/m^3", "v": "m/s"}), "v")
    assert found.scale.expr.has(sp.Abs)
    np.testing.assert_allclose(found.scale.values(frame), frame.v)


@pytest.mark.parametrize("critic", ["spline", "mine"])
def test_dependence_in_the_spread_alone(critic):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.uniform(-1, 1, (2000, 4)))).add_prefix("q")
    frame["f"] = rng.standard_normal(2000) * (0.2 + np.log(frame.q0 / frame.q1) ** 2)
    found = pf.discover(pf.declare(frame, dict.fromkeys(frame, "1")), "f", critic=critic)
    assert found.informative
    assert found.governs_spread
    assert same_answer(found, {}, [{"q0": 1, "q1": -1}])


def settling_sphere():
    rng = np.random.default_rng(0)
    ranges = {"d": (1e-4, 5e-3), "rho_f": (700, 1300), "rho_p": (1400, 4000), "mu": (1e-3, 0.1)}
    frame = pd.DataFrame({n: np.exp(rng.uniform(*np.log(r), 400)) for n, r in ranges.items()})
    archimedes = 9.81 * frame.d**3 * frame.rho_f * (frame.rho_p - frame.rho_f) / frame.mu**2
    reynolds = archimedes / (18 + 0.61 * archimedes**0.5)
    frame["U"] = reynolds * frame.mu / (frame.rho_f * frame.d) * np.exp(rng.normal(0, 0.01, 400))
    units = {"d": "m", "rho_f": "kg/m^3", "rho_p": "kg/m^3", "mu": "Pa*s", "U": "m/s"}
    return pf.declare(frame, units, {"g": "9.81 m/s^2"})


@pytest.mark.parametrize("name", ["rho_p - rho_f", "excess"])
def test_a_settling_sphere_is_governed_by_the_density_difference(name):
    data = settling_sphere()
    if name == "excess":
        data = data.derive(name, {"rho_p": 1, "rho_f": -1})
    found = pf.discover(data, "U")
    archimedes = {"g": 1, "d": 3, "rho_f": 1, name: 1, "mu": -2}
    assert same_answer(found, {"mu": 1, "rho_f": -1, "d": -1}, [archimedes])
    assert found.groups[0].expr.has(sp.Symbol("rho_p") - sp.Symbol("rho_f"))


def test_convection_is_governed_by_the_temperature_difference():
    rng = np.random.default_rng(0)
    ranges = {"L": (0.005, 1), "nu": (1e-6, 3e-5), "alpha": (1e-6, 3e-5), "k": (0.02, 0.6)}
    ranges |= {"beta": (3e-4, 4e-3), "T_inf": (270, 310), "T_w": (315, 420)}
    q = pd.DataFrame({n: np.exp(rng.uniform(*np.log(r), 500)) for n, r in ranges.items()})
    rayleigh = 9.81 * q.beta * (q.T_w - q.T_inf) * q.L**3 / (q.nu * q.alpha)
    nusselt = (0.825 + 0.325 * rayleigh ** (1 / 6)) ** 2 * np.exp(rng.normal(0, 0.01, 500))
    q["flux"] = nusselt * q.k * (q.T_w - q.T_inf) / q.L
    units = {"L": "m", "nu": "m^2/s", "alpha": "m^2/s", "k": "W/m/K", "beta": "1/K"}
    units |= {"T_inf": "K", "T_w": "K", "flux": "W/m^2"}
    found = pf.discover(pf.declare(q, units, {"g": "9.81 m/s^2"}), "flux")
    group = {"g": 1, "beta": 1, "T_w - T_inf": 1, "L": 3, "nu": -1, "alpha": -1}
    assert same_answer(found, {"k": 1, "T_w - T_inf": 1, "L": -1}, [group])
    assert found.groups[0].name == "Ra"


def positive_table(law, noise):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.uniform(-1, 1, (600, 4))), columns=list("abcd"))
    frame["f"] = law(frame) * np.exp(rng.normal(0, noise, 600))
    return pf.declare(frame, dict.fromkeys(frame, "1"))


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
def test_of_many_sums_only_the_one_that_saves_a_group_is_kept(noise):
    found = pf.discover(positive_table(lambda q: 2 + np.tanh(q.a * (q.b - q.c)), noise), "f")
    (group,) = found.groups
    assert [sorted(terms.items()) for terms in group.sums.values()] in (
        [[("b", 1), ("c", -1)]],
        [[("b", -1), ("c", 1)]],
    )
    assert sorted(group.columns) == ["a", "b", "c"]


def test_sums_that_cannot_pay_are_explored_but_not_searched(monkeypatch):
    explored, levels = [], widening.Levels
    monkeypatch.setattr(widening, "Levels", lambda *a: explored.append(a) or levels(*a))
    monkeypatch.setattr(widening, "Search", lambda *a, **k: pytest.fail("searched with sums"))
    found = pf.discover(positive_table(lambda q: 2 + np.sin(2 * q.a / q.b), 0.01), "f")
    assert same_answer(found, {}, [{"a": 1, "b": -1}])
    assert len(explored) == 1


def test_a_sweep_through_zero_with_a_stray_sign():
    rng = np.random.default_rng(0)
    speed, size = np.meshgrid(np.linspace(-5, 5, 21), [0.1, 0.2, 0.4, 0.8])
    frame = pd.DataFrame({"U": speed.ravel(), "D": size.ravel()})
    frame["a"] = frame.U * abs(frame.U) / frame.D * rng.normal(1, 0.02, len(frame))
    frame.loc[3, "a"] *= -1
    data = pf.declare(frame, {"U": "m/s", "D": "m", "a": "m/s^2"})
    found = pf.discover(data, "a")
    U, D = sp.symbols("U D")
    assert found.scale == pf.Group(U * sp.Abs(U) / D)
    assert found.scale.text == "U*abs(U)/D"
    assert found.rows_left_out == {"a and U are both zero": 4}
    assert pf.discover(data, "a", scale=found.scale, compare=[found]).compared[0].behind == 0


def test_a_derived_target_is_not_explained_by_its_terms():
    data = settling_sphere().derive("excess", {"rho_p": 1, "rho_f": -1})
    assert pf.discover(data, "excess").inputs == ("d", "mu", "U", "g")
    with pytest.raises(pf.PhysfeatError, match="by definition"):
        pf.discover(data, "excess", inputs=["rho_p", "rho_f"])


def test_a_sum_that_only_suits_the_spline_is_not_proposed():
    frame = pd.DataFrame(np.random.default_rng(4).uniform(1, 5, (2000, 3)), columns=list("bat"))
    frame["out"] = frame.b * (1 + frame.a * np.cos(frame.t))
    found = pf.discover(pf.declare(frame, dict.fromkeys(frame, "1")), "out")
    assert found.scale == pf.Group({"b": 1})
    assert set(found.groups) == {pf.Group({"a": 1}), pf.Group({"t": 1})}


def test_an_input_that_is_zero_on_rows_left_out_stays_in_the_numerator():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform([0, 1, 0.1], [1, 2, 2], (300, 3)), columns=["y", "h", "U"])
    frame.loc[::20, "y"] = 0
    x = frame.y / frame.h
    frame["u"] = frame.U * (x + 0.9 * x**2) * rng.normal(1, 0.01, len(x))
    found = pf.discover(pf.declare(frame, {"y": "m", "h": "m", "U": "m/s", "u": "m/s"}), "u")
    assert (found.scale, found.groups) == (pf.Group({"U": 1}), (pf.Group({"y": 1, "h": -1}),))
