import numpy as np
import pandas as pd
import pytest
from generated import BLAST, EXCHANGER, FILM, PELLET, PENDULUM, PIPE, PLUME, TUBE, WALL, same_answer

import physfeat as pf

LAWS = {"pendulum": PENDULUM, "tube": TUBE, "blast": BLAST, "plume": PLUME, "pellet": PELLET}


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
@pytest.mark.parametrize(
    "sampling",
    [
        {"rows": 60},
        {"rows": 1500, "noise": 0.2},
        {"rows": 600, "noise": 0.05, "decoys": 15},
        {"rows": 300, "noise": 0},
        {"rows": 300, "design": "levels"},
    ],
    ids=str,
)
def test_exponents_and_count_are_exact(law, sampling):
    assert law.matches(pf.discover(law.table(**sampling), "out"))


def test_three_groups():
    loss = EXCHANGER.frame(800, 0.01)
    inputs = ["UA", "Ch", "Cc", "loss", "dT", "L"]
    # A power of each ratio other than one leaves no sum of two inputs to find.
    loss["out"] = loss.Ch * loss.dT * np.exp(np.sin(np.log(loss.UA / loss.Ch)))
    loss["out"] *= 1 + np.tanh(np.log(loss.Cc / loss.Ch) * np.log(loss.loss / loss.Ch) / 4) / 2
    loss["out"] *= np.exp(0.01 * np.random.default_rng(1).standard_normal(len(loss)))
    assert EXCHANGER.matches(pf.discover(EXCHANGER.declare(loss), "out", inputs=inputs))


def test_wall_units_come_in_textbook_form():
    found = pf.discover(WALL.table(300), "out")
    assert found.scale == pf.Group({"nu": "1/2", "dudy_w": "1/2"})
    assert found.groups == (pf.Group({"y": 1, "dudy_w": "1/2", "nu": "-1/2"}),)
    assert found.groups[0].name == "y+"


def test_a_power_law_reads_in_named_numbers():
    frame = TUBE.frame(200).rename(columns={"out": "h"})
    found = pf.discover(pf.declare(frame, {n: TUBE.units.get(n, TUBE.unit) for n in frame}), "h")
    assert repr(found).startswith("Nu = constant * Re^(4/5) * Pr^(2/5)")


@pytest.mark.parametrize("law", [WALL, PIPE])
def test_gross_outliers_change_nothing(law):
    frame = law.frame(600)
    frame.loc[::33, "out"] *= np.resize([10, 0.1], len(frame.loc[::33]))
    assert law.matches(pf.discover(law.declare(frame), "out"))


@pytest.mark.parametrize("cases", ["run", None])
def test_biased_runs_buy_no_extra_group(cases):
    data = BLAST.table(400, 0.005, cases=10, bias=0.03)
    assert BLAST.matches(pf.discover(data, "out", cases=cases))


def test_constant_and_collinear_columns_are_normal_input():
    frame = FILM.frame(200).assign(g=9.81, T=293.0, zero=0.0)
    frame["wall"] = 3e-3 * frame.rho / 1000
    units = FILM.units | {"g": "m/s^2", "T": "K", "wall": "m", "zero": "m"}
    assert FILM.matches(pf.discover(pf.declare(frame, units), "out"))


def test_a_constant_can_supply_a_dimension():
    frame = PENDULUM.frame(50).assign(g=9.81)
    frame["out"] = PENDULUM.exact(frame)
    units = {n: u for n, u in PENDULUM.units.items() if n != "g"}
    data = pf.declare(frame.drop(columns="g"), units, constants={"g": "9.81 m/s^2"})
    assert PENDULUM.matches(pf.discover(data, "out", inputs=["L", "m"]))


@pytest.mark.parametrize("law", [PENDULUM, FILM])
def test_additive_noise_is_not_taken_for_a_group(law):
    frame = law.frame(1500, 0)
    frame["out"] += 0.1 * frame.out.std() * np.random.default_rng(0).standard_normal(len(frame))
    found = pf.discover(law.declare(frame), "out")
    assert law.matches(found)
    assert found.evidence.measure == "mixed"


def test_a_long_table_is_sampled_with_every_case():
    frame = WALL.frame(60_000, cases=12)
    rare = frame[(frame.run != "run 0") | (frame.index < 120)]
    found = pf.discover(WALL.declare(rare), "out", cases="run")
    assert WALL.matches(found)
    assert found.rows_used == len(rare) > found.evidence.rows


def test_zero_inputs_are_used():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"V": rng.uniform(0, 20, 300), "n": rng.uniform(30, 200, 300)})
    frame["D"] = rng.uniform(0.2, 0.5, 300)
    frame.loc[:30, "V"] = 0
    ratio = frame.V / (frame.n * frame.D)
    frame["T"] = 1.2 * frame.n**2 * frame.D**4 * (0.1 - 0.2 * ratio**2 + rng.normal(0, 1e-3, 300))
    data = pf.declare(frame, {"V": "m/s", "n": "Hz", "D": "m", "T": "N"}, {"rho": "1.2 kg/m^3"})
    found = pf.discover(data, "T")
    assert found.scale == pf.Group({"rho": 1, "n": 2, "D": 4})
    assert same_answer(found, found.scale.exponents, [{"V": 1, "n": -1, "D": -1}])
    assert found.rows_used == 300


def test_a_power_law_keeps_its_decimals():
    frame = TUBE.frame(300)
    frame["out"] *= (frame.U * frame.D / frame.nu) ** -0.17 * (frame.nu / frame.alpha) ** -0.04
    found = pf.discover(TUBE.declare(frame), "out")
    assert [float(power) for power in found.familiar[1]] == [0.63, 0.36]


def test_more_than_three_groups_on_request():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.uniform(-1, 1, (800, 6)))).add_prefix("q")
    frame["f"] = np.exp(
        np.cos(2 * np.log(frame.iloc[:, :4])).sum(axis=1) + rng.normal(0, 0.02, 800)
    )
    found = pf.discover(pf.declare(frame, dict.fromkeys(frame, "1")), "f", max_groups=5)
    assert same_answer(found, {}, [{f"q{i}": 1} for i in range(4)])
