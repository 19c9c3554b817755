import numpy as np
import pandas as pd
import pytest
from generated import BLAST, FILM, PELLET, PENDULUM, PIPE, TUBE, WALL

import physfeat as pf


@pytest.mark.parametrize("law", [WALL, PENDULUM, PELLET])
@pytest.mark.parametrize("rows", [40, 500])
def test_an_unrelated_target_has_no_law(law, rows):
    frame = law.frame(rows)
    frame["out"] = np.random.default_rng(0).permutation(frame.out)
    data = law.declare(frame)
    found = pf.discover(data, "out")
    assert not found.informative
    assert found.groups == found.alternatives == ()
    assert repr(found).startswith("No law")
    with pytest.raises(pf.PhysfeatError):
        pf.fit_law(data, found)


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_a_constant_target_has_no_law(value):
    assert not pf.discover(WALL.declare(WALL.frame(50).assign(out=value)), "out").informative


@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_errors_match_the_noise_and_the_plain_models(noise):
    frame = BLAST.frame(1000, noise)
    evidence = pf.discover(BLAST.declare(frame), "out").evidence
    logs = np.log(frame)
    design = np.column_stack([np.ones(len(frame)), logs.drop(columns="out")])
    power_law = (logs.out - design @ np.linalg.lstsq(design, logs.out)[0]).std()
    assert evidence.floor.relative == pytest.approx(noise, rel=0.2)
    assert evidence.groups.relative == pytest.approx(noise, rel=0.1)
    assert evidence.power_law.relative == pytest.approx(power_law, rel=0.1)
    assert evidence.constant.relative == pytest.approx(logs.out.std(), rel=0.1)
    assert (evidence.held_out, evidence.search_saw_held_out) == ("rows", True)


def test_held_out_cases_show_their_bias():
    data = WALL.table(480, 0.002, cases=24, bias=0.05)
    evidence = pf.discover(data, "out", cases="run").evidence
    assert evidence.held_out == "cases"
    assert evidence.groups.relative == pytest.approx(0.05, rel=0.35)


def test_intervals_cover_the_truth_at_about_their_rate():
    covered = []
    for seed in range(15):
        found = pf.discover(FILM.table(100, 0.05, seed=seed, decoys=2), "out", max_groups=1)
        assert FILM.matches(found)
        fitted = [e for e in found.raw if e.status == "fitted"]
        covered += [e.interval[0] <= e.rounded <= e.interval[1] for e in fitted]
    assert 0.87 < np.mean(covered) < 1


def test_an_interval_matches_least_squares_on_a_power_law():
    frame = TUBE.frame(400, 0.1)
    found = pf.discover(TUBE.declare(frame), "out")
    re, pr = np.log(frame.U * frame.D / frame.nu), np.log(frame.nu / frame.alpha)
    design = np.column_stack([np.ones(400), re, pr])
    slope = np.linalg.lstsq(design, np.log(frame.out * frame.D / frame.k))[0][1]
    margin = 1.96 * 0.1 * np.linalg.inv(design.T @ design)[1, 1] ** 0.5
    by_input = {e.input: e for e in found.raw}
    assert by_input["U"].raw == pytest.approx(slope, abs=margin / 2)
    assert by_input["U"].margin == pytest.approx(margin, rel=0.25)
    assert by_input["k"].status == "fixed by units"


def test_a_number_that_never_varies_is_not_identifiable():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Re": np.geomspace(1e4, 1e6, 40), "Pr": rng.uniform(0.70, 0.72, 40)})
    frame["Nu"] = 0.023 * frame.Re**0.8 * frame.Pr**0.4 * np.exp(rng.normal(0, 0.05, 40))
    found = pf.discover(pf.declare(frame, dict.fromkeys(frame, "1")), "Nu")
    by_input = {e.input: e for e in found.raw}
    assert (by_input["Pr"].status, by_input["Pr"].vary) == ("not identifiable", "Pr")
    assert by_input["Re"].status == "fitted"
    assert "not identifiable: vary Pr" in repr(found)


def test_inputs_that_are_copies_tie():
    frame = FILM.frame(200)
    frame["R_outer"] = 1.5 * frame.R
    found = pf.discover(pf.declare(frame, FILM.units | {"R_outer": "m"}), "out")
    rival = found.alternatives[0]
    assert rival.tied
    assert {*found.scale.exponents, *rival.scale.exponents} == {"R", "R_outer"}


def test_a_law_can_be_fitted_on_an_alternative():
    data = FILM.table(200)
    rival = pf.discover(data, "out").alternatives[0]
    assert rival.behind > 0
    assert pf.fit_law(data, rival, max_terms=2).error.fitted < 0.5


def test_information_is_the_entropy_that_a_group_removes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.standard_normal((2000, 2))), columns=["a", "b"])
    first, second = np.log(frame.a) ** 2 / 2, np.sin(2 * np.log(frame.b)) / 4
    frame["f"] = np.exp(first + second + rng.normal(0, 0.1, 2000))
    data = pf.declare(frame, dict.fromkeys(frame, "1"))
    nats = {s.group: s.nats for s in pf.discover(data, "f", scale={}).information}
    assert nats["b"] == pytest.approx(np.log(np.hypot(second.std(), 0.1) / 0.1), abs=0.1)
    assert nats["a"] > nats["b"]


def test_regimes_run_from_smooth_to_rough():
    found = pf.discover(PIPE.table(1500, 0.005), "out")
    re, rough = (group.name for group in found.groups)
    assert [regime.groups for regime in found.regimes] == [(re,), (re, rough), (rough,)]
    assert found.regimes[0].ranges[rough][1] < found.regimes[2].ranges[rough][1]


def test_a_missing_constant_is_suspected():
    frame = PENDULUM.frame(100).assign(g=9.81)
    frame["out"] = PENDULUM.exact(frame)
    frame["U"] = frame.L**0.5 * np.random.default_rng(1).uniform(1, 1.5, 100)
    data = pf.declare(frame[["L", "U", "out"]], {"L": "m", "U": "m/s", "out": "s"})
    found = pf.discover(data, "out")
    assert found.informative
    assert "probably missing" in repr(found)


def test_unusable_rows_are_counted():
    frame = WALL.frame(200)
    frame.loc[:2, "nu"], frame.loc[3, "y"], frame.loc[4:5, "out"] = np.nan, np.inf, 0
    found = pf.discover(WALL.declare(frame), "out")
    assert WALL.matches(found)
    assert found.rows_used == 194
    assert found.rows_left_out == {
        "nu is missing or infinite": 3,
        "y is missing or infinite": 1,
        "out is zero, and has no logarithm": 2,
    }


@pytest.mark.parametrize("settings", [10, 60])
def test_repeating_a_measurement_makes_no_law(settings):
    frame, rng = WALL.frame(settings), np.random.default_rng(0)
    frame["out"] = rng.permutation(frame.out)
    repeated = pd.concat([frame] * 3, ignore_index=True)
    repeated["out"] *= rng.normal(1, 0.01, len(repeated))
    found = pf.discover(WALL.declare(repeated), "out")
    assert not found.informative
    assert found.evidence.rows == settings


def test_offsets_between_a_few_rigs_make_no_law():
    frame = WALL.frame(80, cases=4)
    rng = np.random.default_rng(0)
    frame["out"] = np.resize(rng.lognormal(0, 0.3, 4), 80) * rng.normal(1, 0.02, 80)
    found = pf.discover(WALL.declare(frame), "out", cases="run")
    assert not found.informative
    assert found.evidence.power_law.relative > 0.1
    assert not found.notes


def test_a_rounded_noise_is_no_law():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": rng.uniform(1, 9, 200), "y": np.rint(rng.normal(5, 0.6, 200))})
    assert not pf.discover(pf.declare(frame, {"a": "1", "y": "1"}), "y").informative


@pytest.mark.parametrize("fill", [-999, 1e20, 9.97e36])
def test_fill_values_are_counted_and_spoil_nothing(fill):
    frame = BLAST.frame(200)
    frame["out"] *= 1e-4
    frame.loc[:1, "out"] = fill
    found = pf.discover(BLAST.declare(frame), "out")
    assert BLAST.matches(found)
    assert found.evidence.wild_rows == 2
    assert found.evidence.groups.relative < 0.05


def test_a_scaling_worse_than_a_constant_is_no_law():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.uniform(0, 2, (200, 3))), columns=["H", "D", "nu"])
    frame["U"] = np.sqrt(2 * 9.81 * frame.H) * rng.normal(1, 0.02, 200)
    found = pf.discover(pf.declare(frame, {"H": "m", "D": "m", "nu": "m^2/s", "U": "m/s"}), "U")
    assert not found.informative
    assert "probably missing" in found.notes[0]
