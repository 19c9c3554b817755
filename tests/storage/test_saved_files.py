import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import physfeat as pf
from physfeat.storage.document import MOST_BYTES, envelope

V1 = Path(__file__).parent / "v1"
ROWS = pd.DataFrame({"y [mm]": [2.0, 10.0], "nu [m^2/s]": 1e-6, "dudy_w [1/s]": 1e4})


def rewritten(path, source, change):
    """The file as a faulty writer would leave it: with a checksum that matches."""
    document = json.loads((V1 / source).read_text())
    change(document["content"])
    path.write_text(json.dumps(envelope(document["kind"], document["content"])))
    return path


@pytest.fixture(scope="module")
def wall():
    """Heat flux through a wall, with awkward names, offset units, a sum and a constant."""
    random = np.random.default_rng(1)
    hot, cold = random.uniform(60, 90, 150), random.uniform(0, 40, 150)
    length, h = 10 ** random.uniform(0, 2, (2, 150))
    biot = h * length / 1000 / 0.5
    flux = h * (hot - cold) / (1 + biot) * random.normal(1, 0.002, 150)
    columns = {"T_w [degC]": hot, "T_inf [degC]": cold, 'a"b [mm]': length, "λ [W/m^2/K]": h}
    frame = pd.DataFrame(columns | {"q [kW/m^2]": flux / 1000, "r [-]": biot / (1 + biot)})
    return pf.declare(frame, constants={"k": "0.5 W/m/K"}).derive("dT", {"T_w": 1, "T_inf": -1})


def test_a_version_1_law_gives_the_log_law_that_generated_its_data():
    predicted = pf.load(V1 / "law.json").predict(ROWS).pint.m_as("m/s")
    assert list(predicted) == pytest.approx(0.1 * (4.27 + np.log([200, 1000]) / 0.384), rel=3e-3)


def test_a_version_1_discovery_gives_wall_units():
    found = pf.load(V1 / "discovery.json")
    assert found.groups == (pf.Group({"y": 1, "dudy_w": "1/2", "nu": "-1/2"}),)
    assert found.scale == pf.Group({"nu": "1/2", "dudy_w": "1/2"})
    assert "u+ = F(y+)" in repr(found)


def test_a_law_comes_back_whole(wall, tmp_path):
    scale = pf.Group({"λ": 1, "dT": 1}, sums=wall.sums)
    law = pf.fit_law(wall, pf.Scaling("q", scale, (pf.Group({"λ": 1, 'a"b': 1, "k": -1}),)))
    law.save(tmp_path / "law.json")
    back = pf.load(tmp_path / "law.json")
    assert (back.form, back.constants, back.columns) == (law.form, law.constants, law.columns)
    assert repr(back) == repr(law)
    assert sp.srepr(back.choose(0).expr) == sp.srepr(law.choose(0).expr)
    rows = wall.frame.drop(columns="k")
    pd.testing.assert_series_equal(back.predict(rows), law.predict(rows), check_exact=True)
    pd.testing.assert_frame_equal(back.interval(rows), law.interval(rows), check_exact=True)
    back.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "law.json").read_bytes()


def test_a_joint_discovery_comes_back_whole(wall, tmp_path):
    from physfeat.storage.document import save

    joint = pf.discover(wall, ["q", "r"], inputs=["dT", "λ", 'a"b'], max_groups=1)
    save(joint, tmp_path / "joint.json")
    back = pf.load(tmp_path / "joint.json")
    assert repr(back) == repr(joint)
    assert (back.groups, back.scales) == (joint.groups, joint.scales)
    assert back["q"].alternatives == joint["q"].alternatives


def test_infinities_are_valid_json(tmp_path):
    law = pf.load(V1 / "law.json")
    constants = tuple(replace(c, low=-np.inf, high=np.inf) for c in law.constants)
    replace(law, constants=constants).save(tmp_path / "law.json")
    json.loads((tmp_path / "law.json").read_text(), parse_constant=pytest.fail)
    assert pf.load(tmp_path / "law.json").constants == constants


def test_a_file_is_not_replaced_unasked(tmp_path):
    law, path = pf.load(V1 / "law.json"), tmp_path / "law.json"
    path.write_text("mine")
    with pytest.raises(pf.PhysfeatError, match="already exists"):
        law.save(path)
    assert path.read_text() == "mine"
    law.save(path, overwrite=True)
    assert pf.load(path) == law


def test_an_interrupted_save_leaves_what_was_there(tmp_path, monkeypatch):
    (tmp_path / "law.json").write_text("mine")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        pf.load(V1 / "law.json").save(tmp_path / "law.json", overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_other_indentation_and_line_endings_do_no_harm(tmp_path):
    text = json.dumps(json.loads((V1 / "law.json").read_text()), indent=4)
    (tmp_path / "law.json").write_text(text, newline="\r\n", encoding="utf-8-sig")
    assert pf.load(tmp_path / "law.json") == pf.load(V1 / "law.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: raw[: len(raw) // 2], "damaged"),
        (lambda raw: b"", "damaged"),
        (lambda raw: b"\x80\x04\x95", "damaged"),
        (lambda raw: b"[" * 200_000, "damaged"),
        (lambda raw: raw.replace(b'"value": ', b'"value": 1', 1), "damaged"),
        (lambda raw: raw.replace(b'"kind": "Law"', b'"kind": "Group"'), "damaged"),
        (lambda raw: b'{"a": 1}', "not a file that physfeat saved"),
        (lambda raw: raw.replace(b'"version": 1', b'"version": 2'), "newer physfeat.*Upgrade"),
        (lambda raw: raw + b" " * MOST_BYTES, "larger than 16 MiB"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, damage, message):
    (tmp_path / "bad.json").write_bytes(damage((V1 / "law.json").read_bytes()))
    with pytest.raises(pf.PhysfeatError, match=f"bad.json: .*{message}"):
        pf.load(tmp_path / "bad.json")


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(pf.PhysfeatError, match="Cannot open it"):
        pf.load(tmp_path / "absent.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda law: law["columns"]["y"].update(unit="s"), "not dimensionless"),
        (lambda law: law["columns"]["u"].update(unit="kg"), "target's dimension"),
        (lambda law: law["columns"].pop("nu"), "'nu' has no unit"),
        (lambda law: law.update(form="z"), "neither a group nor a constant"),
        (lambda law: law.update(ranges={}), "ranges"),
        (lambda law: law.update(pick=99), "pick"),
        (lambda law: law["scatter"].update(covariance=[]), "covariance"),
        (lambda law: law["front"][0]["constants"][0].update(value="nan"), "not finite"),
    ],
)
def test_parts_that_disagree_are_refused(tmp_path, change, message):
    with pytest.raises(pf.PhysfeatError, match=f"inconsistent: .*{message}"):
        pf.load(rewritten(tmp_path / "law.json", "law.json", change))


@settings(max_examples=150)
@given(
    st.sampled_from(["law.json", "discovery.json"]),
    st.lists(st.integers(0, 999), min_size=1, max_size=6),
    st.sampled_from([None, True, 0, -1, 1e308, 10**400, "", "nan", "u", [], [[]], {}, {"a": 1}]),
)
def test_any_wrong_entry_loads_or_is_refused(tmp_path_factory, source, steps, value):
    def change(node):
        for step in steps:
            keys = list(node) if isinstance(node, dict) else range(len(node))
            parent, key = node, keys[step % len(keys)]
            node = parent[key]
            if not node or not isinstance(node, dict | list):
                break
        parent[key] = value

    path = rewritten(tmp_path_factory.getbasetemp() / "changed.json", source, change)
    try:
        assert isinstance(pf.load(path), pf.Law | pf.Discovery)
    except pf.PhysfeatError as error:
        assert str(error).startswith(str(path))


def test_loading_and_predicting_import_neither_torch_nor_scikit_learn():
    code = f"""
import sys, pandas, physfeat
repr(physfeat.load({str(V1 / "discovery.json")!r}))
law = physfeat.load({str(V1 / "law.json")!r})
repr(law), law.predict(pandas.DataFrame({ROWS.to_dict("list")!r}))
print([name for name in ("torch", "sklearn") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
