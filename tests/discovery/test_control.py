import numpy as np
import pandas as pd
import pytest
import sympy as sp
from generated import BLAST, PIPE, WALL

import physfeat as pf

REYNOLDS = {"U": 1, "D": 1, "nu": -1}


def test_a_pinned_scale_is_kept_as_written():
    found = pf.discover(WALL.table(200), "out", scale={"nu": 1, "y": -1})
    assert found.scale == pf.Group({"nu": 1, "y": -1})
    assert WALL.matches(found)
    assert {e.status for e in found.raw if e.part == "scale"} == {"pinned"}


def test_keeping_a_group_asks_what_else_matters():
    found = pf.discover(PIPE.table(400, decoys=2), "out", keep=[pf.Group(REYNOLDS, name="Mine")])
    assert (found.groups[0], found.groups[0].name) == (pf.Group(REYNOLDS), "Mine")
    assert PIPE.matches(found)


def test_a_kept_group_stays_though_it_says_nothing():
    y, H = sp.symbols("y H")
    found = pf.discover(WALL.table(300), "out", keep=[y / H])
    assert found.groups[0] == pf.Group({"y": 1, "H": -1})
    assert len(found.groups) == 2
    assert found.information[0].share < 0.02


def test_inputs_and_the_number_of_groups_can_be_limited():
    data = PIPE.table(300)
    assert "k" not in pf.discover(data, "out", inputs=["U", "D", "nu"]).inputs
    assert len(pf.discover(data, "out", max_groups=1).groups) == 1


def test_weights_choose_the_rows_that_count():
    frame = BLAST.frame(400)
    frame.loc[200:, "out"] = frame.p0 * frame.rho * frame.g * frame.r / 1e4
    frame["trust"] = np.repeat([1, 0], 200)
    found = pf.discover(pf.declare(frame, BLAST.units), "out", weights="trust")
    assert BLAST.matches(found)
    assert found.rows_left_out == {"zero weight": 200}
    faint = np.repeat([1, 1e-3], 200)
    assert BLAST.matches(
        pf.discover(BLAST.declare(frame.drop(columns="trust")), "out", weights=faint)
    )


def test_written_groups_are_scored_beside_the_answer():
    rivals = [{"y": 2, "dudy_w": 1, "nu": -1}, {"y": 1, "H": -1}]
    found = pf.discover(WALL.table(200), "out", compare=rivals)
    right, wrong = found.compared
    assert (right.behind, right.groups) == (0, (pf.Group(rivals[0]),))
    assert wrong.behind > 100
    assert wrong.error > 5 * found.error


def test_targets_share_groups_and_keep_their_own_scales():
    frame = PIPE.frame(500, 0.01, decoys=1)
    frame["layer"] = frame.D * np.log(frame.U * frame.D / frame.nu - 1000) ** -2
    data = pf.declare(frame, PIPE.units | {"layer": "m", "decoy0": "1"})
    found = pf.discover(data, ["out", "layer"])
    assert found["out"].groups == found["layer"].groups == found.groups
    assert PIPE.matches(found["out"])
    assert "pinned" not in {e.status for e in found["layer"].raw}
    assert "layer" not in found["out"].inputs
    assert found["layer"].information[1].share < 0.05
    assert pf.fit_law(data, found["layer"], max_terms=3).error.fitted < 0.01


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"target": "Out"}, pf.PhysfeatError, "Did you mean 'out'"),
        ({"target": "run"}, pf.PhysfeatError, "holds labels"),
        ({"inputs": ["y", "visc"]}, pf.PhysfeatError, "'visc' is not a column"),
        ({"inputs": ["y", "out"]}, pf.PhysfeatError, "is the target"),
        ({"inputs": ["y", "H"]}, pf.UnitError, "nothing else contains time"),
        ({"inputs": ["nu"]}, pf.UnitError, "no product of powers of nu"),
        ({"inputs": []}, pf.PhysfeatError, "no input"),
        ({"cases": "rig"}, pf.PhysfeatError, "rig"),
        ({"scale": {"y": 1}}, pf.UnitError, "is length, but the target"),
        ({"scale": "y"}, pf.PhysfeatError, "not a product of powers"),
        ({"keep": [{"y": 1, "nu": -1}]}, pf.UnitError, "not dimensionless"),
        ({"keep": [{"y": 1, "H": -1}, {"H": 2, "y": -2}]}, pf.PhysfeatError, "Leave one out"),
        ({"compare": [{"y": 1}]}, pf.UnitError, "not dimensionless"),
        ({"inputs": ["y", "dudy_w"], "compare": [{"y": 1, "H": -1}]}, pf.PhysfeatError, "'H'"),
        ({"critic": "knn"}, pf.PhysfeatError, "spline, mine"),
        ({"max_groups": 40}, pf.PhysfeatError, "max_groups"),
        ({"device": "abacus"}, pf.PhysfeatError, "abacus"),
        ({"seed": -1}, pf.PhysfeatError, "seed"),
    ],
)
def test_bad_requests_name_the_cause(options, error, words):
    with pytest.raises(error, match=words):
        pf.discover(WALL.table(40, cases=4), **{"target": "out"} | options)


def test_columns_without_units_are_named():
    data = pf.declare(WALL.frame(40), {"y": "m", "out": "m/s", "H": "m"})
    with pytest.raises(pf.UnitError, match="'dudy_w', 'nu'"):
        pf.discover(data, "out")


def test_too_few_rows_say_where_the_others_went():
    frame = WALL.frame(40)
    frame.loc[5:, "H"] = np.nan
    with pytest.raises(pf.PhysfeatError, match=r"5 usable.*In 35 rows, H is missing"):
        pf.discover(WALL.declare(frame), "out")


def test_a_table_past_the_width_limit_is_refused():
    frame = pd.DataFrame(np.ones((10, 70))).add_prefix("x")
    with pytest.raises(pf.PhysfeatError, match="69 inputs"):
        pf.discover(pf.declare(frame, dict.fromkeys(frame, "1")), "x0")


def test_a_plain_dataframe_is_refused():
    with pytest.raises(pf.PhysfeatError, match="declare"):
        pf.discover(WALL.frame(40), "out")
