"""Accepted scalings, on published measurements and simulations."""

import pandas as pd
import pytest
import sympy as sp
from generated import same_answer

import physfeat as pf


@pytest.fixture
def table(public_data):
    return lambda name: pf.read(public_data / "tables" / f"{name}.csv")


@pytest.mark.parametrize("cases", ["case", None])
def test_channel_flow_is_in_wall_units(table, cases):
    found = pf.discover(table("channel_inner"), "u", cases=cases)
    assert repr(found).startswith(
        "u+ = F(y+)\n  u+ = u/sqrt(nu*dudy_w)\n  y+ = y*sqrt(dudy_w/nu)\n"
    )


def test_the_log_law_has_the_published_constants(table):
    found, full = pf.discover(table("channel_inner"), "u", cases="case"), table("channel_full")
    rows = full.frame.query("y * (dudy_w / nu) ** 0.5 > 350 and y < 0.16")
    profile = pf.fit_law(pf.declare(rows, full.units), found, max_terms=2).reduced.rhs
    at_one, at_e = (float(profile.subs(sp.Symbol("y+"), y)) for y in (1, sp.E))
    assert 1 / (at_e - at_one) == pytest.approx(0.384, abs=0.002)
    assert at_one == pytest.approx(4.27, abs=0.05)


def test_compressible_channel_flow_is_in_semi_local_units(table):
    found = pf.discover(table("compressible_channel"), "dudy", cases="case")
    assert same_answer(found, {"tau_w": 1, "mu": -1}, [{"y": 2, "rho": 1, "tau_w": 1, "mu": -2}])


def test_rough_pipes_go_from_reynolds_number_to_roughness(table):
    found = pf.discover(table("rough_pipe"), "dpdx")
    assert found.scale == pf.Group({"rho": 1, "U": 2, "D": -1})
    assert [group.text for group in found.groups] == ["rho*U*D/mu", "ks/D"]
    assert [regime.groups for regime in found.regimes] == [("Re",), ("Re", "Pi_1"), ("Pi_1",)]


def test_the_keyhole_number_is_tied_for_best(table):
    found = pf.discover(table("keyhole"), "e", scale={"r0": 1})
    number = {"P": 2, "dT": -2, "rho": -2, "cp": -2, "alpha": -1, "V": -1, "r0": -3}
    tied = [answer for answer in (found, *found.alternatives) if answer.tied]
    assert any(same_answer(answer, {"r0": 1}, [number]) for answer in tied)


def test_propeller_thrust_follows_advance_ratio_and_pitch(public_data):
    frame = pd.read_csv(public_data / "tables" / "propeller.csv", sep=";")
    frame = frame[["V (MPH)", "RPM", "DIAMETER (IN)", "PITCH (IN)", "Thrust (LBF)"]]
    frame.columns = ["V", "n", "D", "pitch", "T"]
    units = {"V": "mph", "n": "rpm", "D": "inch", "pitch": "inch", "T": "lbf"}
    found = pf.discover(pf.declare(frame, units, {"rho": "1.184 kg/m^3"}), "T")
    assert found.scale == pf.Group({"rho": 1, "n": 2, "D": 4})
    assert set(found.groups) == {
        pf.Group({"V": 1, "n": -1, "D": -1}),
        pf.Group({"pitch": 1, "D": -1}),
    }
    assert found.rows_used == len(frame)
