import json

import numpy as np
import pandas as pd
import pint
import pint_pandas  # noqa: F401  (registers the dtype)
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import physfeat as pf
from physfeat.quantities.convert import as_given, si_values
from physfeat.quantities.table import Column


@pytest.fixture
def raw():
    return pd.DataFrame(
        {"rig": ["b", "a", "b"], "y": [20, 1500, 3], "T_w": [80.0, 90, 100], "T_inf": [20, 20, 25]},
        index=[7, 7, 2],
    )


UNITS = {"y": "mm", "T_w": "degC", "T_inf": "degC"}


@pytest.fixture
def data(raw):
    return pf.declare(raw, UNITS, {"g": "981 cm/s^2"})


def one(header, values=(20, 1500), **options):
    return pf.declare(pd.DataFrame({header: list(values)}), **options)


def test_the_three_ways_to_give_a_unit_agree():
    typed = pd.DataFrame({"y": pd.Series([20, 1500], dtype="pint[mm][Int64]")})
    two_level = pd.DataFrame({("y", "mm"): [20, 1500]})
    for data in (
        *(one(header) for header in ("y [mm]", "y[mm]", " y (mm) ", "y(mm)", "y（mm）")),
        *(one("y", units={"y": unit}) for unit in ("mm", pint.Unit("mm"))),
        *map(pf.declare, (typed, two_level)),
    ):
        assert data.frame.y.tolist() == [0.02, 1.5]
        assert data.frame.y.dtype == np.float64
        assert data.units == {"y": pint.Unit("m")}


def test_the_callers_frame_is_neither_changed_nor_shared():
    frame = pd.DataFrame({"x [m]": [1.0, 2.0], "n": [1.0, 2.0]})
    before, data = frame.copy(), pf.declare(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert not frame.attrs
    frame.iloc[0] = 9.0
    assert data.frame.iloc[0].tolist() == [1, 1]


@pytest.mark.parametrize(
    "header",
    ["u(t)", "cp(T)", "x (Re)", "BLADE(nb)", "T (C)", "U[0]", "log(m)", "q/(m s)", "y (point)"],
)
def test_a_bracket_that_may_be_no_unit_stays_in_the_name(header):
    data = one(header)
    assert not data.units
    assert data.frame[header].tolist() == [20, 1500]


@pytest.mark.parametrize(
    "headers", [["T (in)", "T (out)"], ["p (min)", "p (max)"], ["U[0]", "U[1]"]]
)
def test_a_sibling_shows_that_a_bracket_is_a_qualifier(headers):
    data = pf.declare(pd.DataFrame([[1, 2]], columns=headers))
    assert (list(data.frame), data.units) == (headers, {})


@pytest.mark.parametrize("unit", ["W/mK", "ms", "kg/ms", "pascal", "J/(kg K)", "%", "-"])
def test_round_and_square_brackets_agree(unit):
    assert one(f"x ({unit})").columns == one(f"x [{unit}]").columns


def test_any_name_is_kept():
    names = ["du/dy", "y+", "U:0", "lambda", "E", "T", "t", "ρ_w", "wall shear", "u(t)", "<u''v''>"]
    data = pf.declare(pd.DataFrame({f"{name} [m]": [1] for name in names}))
    assert list(data.units) == names


def test_units_settles_an_unclear_header_but_cannot_contradict_a_clear_one():
    assert one("T (C)", units={"T": "degC"}).frame["T"].iloc[0] == 293.15
    assert one("dT [degC]", units={"dT": "K"}).frame.dT.iloc[0] == 20
    assert one("y [mm]", units={"y [mm]": "m"}).frame.y.iloc[0] == 20
    assert not one("I [a.u.]", units={"I": None}).units
    with pytest.raises(pf.UnitError, match="both in m and in mm"):
        one("y [mm]", units={"y": "m"})


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        *(
            (f"{n} [degC]", "delta_degC")
            for n in ("dT", "delta_T", "ΔT", "Tw-Tb", "T rise", "T_rms")
        ),
        ("T [deg]", "a temperature"),
        ("Thrust (lb)", "lbf"),
        ("a_z [g]", "standard_gravity"),
        ("Temperature (in)", "inlet"),
        ("x [furlongz]", "Column 'x'.*'furlongz'"),
    ],
)
def test_a_unit_at_odds_with_its_name_is_refused(header, advice):
    with pytest.raises(pf.UnitError, match=advice):
        one(header)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["y [m]", "y [mm]"]), {}, "2 columns are named 'y'"),
        (pd.DataFrame({"g": [1]}), {"constants": {"g": 1}}, "2 columns are named 'g'"),
        (pd.DataFrame({"y": [1.0]}), {"units": {"Y": "m"}}, "'Y', which is not a column"),
        (pd.DataFrame({"y": [1]}), {"units": ["m"]}, "must be a dict"),
        (pd.DataFrame({"y": [1]}), {"units": {"y": 2.5}}, "not float"),
        (pd.DataFrame({"y [m]": ["1", "two"]}), {}, "'y', row 1: 'two' is not a number"),
        (pd.DataFrame({"y [m]": [1j]}), {}, "complex"),
        (pd.DataFrame({"y [s]": pd.to_timedelta([1], "s")}), {}, "timedelta"),
        *(
            (pd.DataFrame({"y": [1]}), {"constants": {"g": bad}}, "one finite number")
            for bad in ("9,81 m/s^2", "m/s^2", np.nan, [1, 2], "1e999")
        ),
        ({"y": [1]}, {}, "Expected a pandas DataFrame"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        pf.declare(frame, **options)


def test_constants_become_columns():
    constants = {
        "g": "32.174 ft/s^2",
        "T0": pint.Quantity(20, "degC"),
        "n": 3,
        "L": 5,
        "f": "2 1/s",
    }
    data = one("x", units={"L": "cm"}, constants=constants)
    assert_allclose(data.frame[list(constants)], [[9.80664, 293.15, 3, 0.05, 2]] * 2, rtol=1e-6)
    assert data.columns["L"].constant == 0.05
    assert "x" not in data.units


def test_a_difference_of_temperatures_is_in_kelvin(data):
    more = data.derive("dT", {"T_w": 1, "T_inf": -1})
    assert_allclose(more.frame.dT, [60, 70, 75])
    assert (more.columns["dT"].given, more.columns["dT"].offset) == (pint.Unit("K"), 0)
    assert more.derive("s", {"dT": 1, "T_w": 1}).sums["s"] == {"T_w": 2, "T_inf": -1}
    assert "dT" not in data.frame


@pytest.mark.parametrize(
    ("name", "terms", "message"),
    [
        ("s", {"T_w": 1, "y": 1}, "one dimension"),
        ("s", {"T_w": 1, "rig": 1}, "not a column with a unit"),
        ("s", {"T_w": 1, "T_inf": 0.5}, "integer"),
        ("s", {"T_w": 1}, "two columns"),
        ("y", {"T_w": 1, "T_inf": 1}, "unused name"),
    ],
)
def test_bad_sums_are_refused(data, name, terms, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        data.derive(name, terms)


def test_new_rows_reach_si_from_any_form(raw, data):
    inches = raw.assign(y=raw.y / 25.4)
    for rows in (
        raw,
        data,
        data.frame,
        data.frame.query("y > 0").reset_index().copy(),
        inches.rename(columns={"y": "y (in)"}),
        inches.astype({"y": "pint[inch]"}),
    ):
        values = si_values(rows, data.columns)
        assert_allclose(values["y"], [0.02, 1.5, 0.003])
        assert_allclose(values["T_w"], [353.15, 363.15, 373.15])
        assert_allclose(values["g"], [9.81] * 3)


def test_si_columns_are_not_copied(data):
    assert np.shares_memory(si_values(data.frame, data.columns)["y"], data.frame.y.to_numpy())


def test_new_rows_that_do_not_fit_are_refused(raw, data):
    with pytest.raises(pf.PhysfeatError, match=r"no column 'y'\. Add it, in mm"):
        si_values(raw.drop(columns="y"), data.columns)
    with pytest.raises(pf.UnitError, match="another dimension"):
        si_values(raw.rename(columns={"y": "y [s]"}), data.columns)
    with pytest.raises(pf.UnitError, match="no usable unit"):
        si_values(raw.rename(columns={"y": "y (MM)"}), data.columns)
    with pytest.raises(pf.UnitError, match="temperature difference"):
        si_values(pd.DataFrame({"x [degC]": [1]}), {"x": Column.of("delta_degC")})


def test_a_slice_is_declared_again_but_never_converted_twice(data):
    rows = data.frame.query("y > 0.01")
    pd.testing.assert_frame_equal(pf.declare(rows, data.units).frame, rows)
    assert list(pf.declare(rows[["y"]], data.units).units) == ["y"]
    with pytest.raises(pf.UnitError, match="already converted from mm to m"):
        pf.declare(rows, UNITS)
    assert_allclose(pf.declare(rows.assign(y=rows.y * 1000), {"y": "mm"}).frame.y, rows.y)


@given(st.sampled_from(["mm", "degC", "degF", "%", "rpm", "psi", "W/m °C", "-"]), st.floats(1, 1e6))
def test_values_and_records_return_as_given(unit, value):
    data = one("x", [value], units={"x": unit}, constants={"c": f"{value!r} {unit}"})
    back = as_given(data.frame.x.to_numpy(), data.columns["x"], ["row"], "x")
    assert back.pint.magnitude["row"] == pytest.approx(value)
    assert back.pint.to(data.units["x"]).pint.magnitude["row"] == pytest.approx(data.frame.c[0])
    for column in data.columns.values():
        assert Column.from_record(json.loads(json.dumps(column.to_record()))) == column


@pytest.mark.parametrize(
    "record",
    [
        None,
        {"unit": "m"},
        {"unit": ["m"], "constant": None},
        {"unit": "m**9**9**9", "constant": None},
        *({"unit": "m", "constant": bad} for bad in ("1", True, np.nan, 10**400)),
    ],
)
def test_a_damaged_record_is_refused(record):
    with pytest.raises(pf.PhysfeatError):
        Column.from_record(record)


def test_the_receipt_shows_each_reading():
    frame = pd.DataFrame({"n (RPM)": [0, 60, None], "<b>": list("aab"), "depth_mm": [1, 2, 3]})
    data = pf.declare(frame)
    speed, label, bare = data.receipt.to_numpy().tolist()
    assert speed[:6] == ["n", "n (RPM)", "rpm", "60 rpm = 6.28319 1/s", "0 to 6.283", "1"]
    assert "2π" in speed[6]
    assert (label[2], bare[2]) == ("label", "no unit")
    assert "Perhaps mm" in bare[6]
    assert "60 rpm = 6.28319 1/s" in repr(data)
    assert "&lt;b&gt;" in data._repr_html_()
    assert "<b>" not in data._repr_html_()


@pytest.mark.parametrize("names", [["y"], ["T_w"], ["y", "T_w", "g"]])
def test_an_si_frame_that_lost_its_mark_is_not_converted_again(data, names):
    merged = data.frame.merge(pd.DataFrame({"rig": ["a", "b"], "day": [1, 2]}))
    records = json.loads(json.dumps({name: data.columns[name].to_record() for name in names}))
    columns = {name: Column.from_record(record) for name, record in records.items()}
    with pytest.raises(pf.UnitError, match=f"name it '{names[0]} "):
        si_values(merged, columns)
    values = si_values(pf.declare(merged, data.units), columns)
    assert_allclose(values[names[0]], merged[names[0]])


@pytest.mark.parametrize(("y", "T_w"), [(1e5, 900.0), (1.0, 85.0), (20.0, 360.0), (np.nan, 360.0)])
def test_bare_rows_beyond_the_table_stay_in_declared_units(data, y, T_w):
    columns = {name: data.columns[name] for name in ("y", "T_w")}
    values = si_values(pd.DataFrame({"y": [y], "T_w": [T_w]}), columns)
    assert_allclose([values["y"][0], values["T_w"][0]], [y / 1000, T_w + 273.15])
