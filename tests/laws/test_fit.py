"""The forms that `fit_law` finds, and the rows that it uses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from closures import CLOSURES, computed, has_true_form
from hypothesis import given, settings
from hypothesis import strategies as st

import physfeat as pf
from physfeat import Group, Scaling

RE = Group({"U": 1, "D": 1, "nu": -1}, "Re")
DRAG = Scaling("out", Group({"U": 2, "D": -1}), (RE,), inputs=("U", "D", "nu"))
X = np.linspace(0.5, 5, 200)


def values(law):
    return sorted(constant.value for constant in law.constants)


@pytest.mark.parametrize("name", [name for name in CLOSURES if name != "fin"])
def test_exact_rows_give_the_true_form_even_without_groups(name):
    closure = CLOSURES[name]
    law = pf.fit_law(closure.data(400), closure.bare_scaling())
    fresh = closure.frame(100, seed=1)
    assert computed(law.expr, fresh) == pytest.approx(fresh.out.to_numpy(), rel=1e-8)
    assert has_true_form(law, fresh)


@pytest.mark.parametrize("name", ["Ergun", "fitted power"])
def test_noisy_rows_give_the_true_form(name):
    law = pf.fit_law(CLOSURES[name].data(1500, 0.02), DRAG)
    assert has_true_form(law, CLOSURES[name].frame(100, seed=1))
    assert law.scaling.groups == (RE,)
    assert law.error.relative and law.error.fitted == pytest.approx(0.02, rel=0.1)


def test_a_log_law_is_preferred_to_its_look_alikes(curve):
    law = pf.fit_law(*curve(lambda x: 2.5 * np.log(x) + 5.5, np.geomspace(40, 4e5, 2000)))
    assert law.expr.atoms(sp.log) == {sp.log(sp.Symbol("x"))}
    assert values(law) == pytest.approx([2.5, 5.5], rel=0.02)


def test_a_power_law_is_written_in_familiar_groups_with_exact_exponents():
    closure = CLOSURES["flat plate"]
    off = Group({"D": "0.81", "U": "-0.19", "nu": "0.19"})
    law = pf.fit_law(closure.data(1000, 0.02), replace(closure.bare_scaling(), scale=off))
    assert law.scaling.scale == Group({"D": 1})
    assert law.form == law.constants[0].symbol * sp.Symbol("Re") ** sp.Rational(-1, 5)
    assert law.constants[0].low < 0.37 < law.constants[0].high


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 2.5 * x * abs(x),
        lambda x: 1.3 + abs(x) ** 0.7,
        lambda x: 0.7 - 1.9 * x**3,
        lambda x: np.tanh(2.7 * x),
    ],
)
def test_signed_groups_and_targets_that_cross_zero(curve, function):
    law = pf.fit_law(*curve(function, np.linspace(-1, 1, 300), noise=0))
    beyond = pd.DataFrame({"x": [-3.0, -0.2, 0.0, 2.0]})
    assert law.predict(beyond).pint.magnitude.to_numpy() == pytest.approx(
        function(beyond.x), abs=1e-8
    )


def test_a_signed_difference_keeps_its_sign_outside_a_root():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.uniform([280, 300, 5], [340, 320, 50], (300, 3)), columns=["Tw", "Ta", "T0"]
    )
    excess = frame.Tw - frame.Ta
    frame["rise"] = excess * (0.3 + 0.8 * abs(excess / frame.T0) ** 0.25)
    sums = {"dT": {"Tw": 1, "Ta": -1}}
    group = Group({"dT": 1, "T0": -1}, sums=sums, absolute=frozenset({"dT"}))
    law = pf.fit_law(
        pf.declare(frame, dict.fromkeys(frame, "K")),
        Scaling("rise", Group({"dT": 1}, sums=sums), (group,)),
    )
    assert computed(law.expr, frame) == pytest.approx(frame.rise.to_numpy(), rel=1e-9)
    assert values(law) == pytest.approx([0.3, 0.8])


@settings(max_examples=2)
@given(
    st.permutations(["U", "D", "nu", "out"]),
    st.sampled_from([("mm", 1e3), ("km", 1e-3)]),
    st.integers(0, 9),
)
def test_units_and_the_order_of_rows_and_columns_change_nothing(columns, unit, shuffle):
    closure = CLOSURES["Ergun"]
    frame = closure.frame(40, 0.03)
    other = frame.assign(D=frame.D * unit[1])[columns].sample(frac=1, random_state=shuffle)
    first = pf.fit_law(pf.declare(frame, closure.units), DRAG, max_terms=2)
    second = pf.fit_law(pf.declare(other, closure.units | {"D": unit[0]}), DRAG, max_terms=2)
    assert second.form == first.form
    assert values(second) == pytest.approx(values(first), rel=1e-6)


def test_the_same_seed_gives_the_same_law_and_the_rows_are_not_changed():
    data = CLOSURES["Ergun"].data(800, 0.05)
    before = data.frame.copy()
    assert pf.fit_law(data, DRAG, seed=3) == pf.fit_law(data, DRAG, seed=3)
    pd.testing.assert_frame_equal(data.frame, before)


def test_a_plain_polynomial_matches_least_squares(curve):
    data, found = curve(lambda x: 1 + 2 * x - 0.3 * x**3, X, 0.05, additive=True)
    law = pf.fit_law(data, found, polynomial=True)
    design = np.column_stack([X**0, X, X**3])
    solution, rss = np.linalg.lstsq(design, data.frame.y)[:2]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * rss / (len(X) - 3))
    by_value = sorted(law.constants, key=lambda c: c.value)
    assert [c.value for c in by_value] == pytest.approx(sorted(solution), rel=1e-6)
    halves = [(c.high - c.low) / 2 for c in by_value]
    assert halves == pytest.approx(1.972 * errors[np.argsort(solution)], rel=0.01)
    assert all(fit.expr.is_polynomial() for fit in law.front)


def test_max_terms_counts_the_constant(curve):
    law = pf.fit_law(*curve(lambda x: 1 + x + x**2 + x**4, X), max_terms=2, polynomial=True)
    assert [len(sp.Add.make_args(fit.form)) for fit in law.front] == [1, 2]


def test_terms_may_be_written_in_groups_or_in_their_columns():
    frame = CLOSURES["Ergun"].frame(200)
    frame["out"] = frame.U**2 / frame.D * (0.4 + 3 * np.arctan(frame.U * frame.D / frame.nu / 500))
    data = pf.declare(frame, CLOSURES["Ergun"].units)
    for term in (sp.atan(RE / 500), sp.atan(RE.symbol / 500)):
        law = pf.fit_law(data, DRAG, terms=[term])
        assert law.form.has(sp.atan(RE.symbol / 500))
        assert values(law) == pytest.approx([0.4, 3])


def test_limits_hold_far_outside_the_rows(curve):
    data, found = curve(lambda x: 2.44 * np.log(x) + 5, np.geomspace(40, 400, 80), 0.003)
    law = pf.fit_law(data, found, limits={("x", 0): sp.Symbol("x")}, max_terms=3)
    assert law.values({"x": np.array([1e-6])}) == pytest.approx(1e-6, rel=0.01)
    assert law.error.fitted < 0.01


def test_a_sign_holds_throughout_the_range(curve):
    data, found = curve(lambda x: np.maximum(x - 1.5, 0) ** 2, X, 0.2, additive=True)
    law = pf.fit_law(data, found, sign=1, max_terms=2)
    assert all((fit.values({"x": np.linspace(0.5, 5, 5000)}) >= 0).all() for fit in law.front)
    assert law.error.fitted < 0.3


def test_no_law_has_a_pole_between_the_rows(curve):
    x = np.concatenate([np.linspace(1, 1.8, 40), np.linspace(2.2, 3, 40)])
    law = pf.fit_law(*curve(lambda x: 1 / (x - 2) ** 2, x, 0.01), max_terms=3)
    between = {"x": np.linspace(1, 3, 200_001)}
    assert all(np.abs(fit.values(between)).max() < 1e4 for fit in law.front)


def test_outliers_are_counted_and_do_not_move_the_law(curve):
    data, found = curve(lambda x: 2 + 3.3 * x**2, X)
    frame = data.frame.copy()
    frame.loc[5::25, "y"] *= np.tile([10, 0.1], 4)
    law = pf.fit_law(pf.declare(frame, data.units), found)
    assert law.rows_left_out == {"outlier": 8}
    assert values(law) == pytest.approx([2, 3.3], rel=0.01)


def test_a_few_rows_are_neither_overfitted_nor_called_outliers(curve):
    for seed in range(3):
        law = pf.fit_law(*curve(lambda x: 3 + x, np.linspace(1, 2, 6), 0.03, seed=seed))
        assert law.rows_used == 6 and len(law.constants) <= 2
        assert law.error.fitted > 0.003


def test_weights_decide_between_two_sets_of_rows(curve):
    data, found = curve(lambda x: np.where(np.arange(200) % 2, 2.0, 2.2) * x, X, 0.001)
    weights = np.where(np.arange(200) % 2, 9.0, 1.0)
    law = pf.fit_law(data, found, weights=weights, polynomial=True, max_terms=1)
    assert values(law) == pytest.approx([2.02], rel=0.01)
    law = pf.fit_law(data, found, weights=weights < 2, polynomial=True)
    assert values(law) == pytest.approx([2.2], rel=0.001)
    assert law.rows_left_out == {"zero weight": 100}


@pytest.mark.parametrize("additive", [False, True])
def test_the_kind_of_noise_is_read_from_the_residuals(curve, additive):
    law = pf.fit_law(*curve(lambda x: 1.7 * x**2, X, 0.02, additive=additive), polynomial=True)
    sizes = law.scatter.additive + law.scatter.scaled, law.scatter.relative
    assert sizes == pytest.approx((0.02, 0) if additive else (0, 0.02), rel=0.15)


def test_unusable_rows_are_counted_by_reason(curve):
    data, found = curve(lambda x: 1.7 * x**2, X, 0)
    frame = data.frame.copy()
    frame.loc[[0, 1], "x"], frame.loc[2, "y"], frame.loc[3, ["x", "y"]] = np.nan, np.inf, 0
    law = pf.fit_law(pf.declare(frame, data.units), found)
    reasons = {"y is missing or infinite": 1, "x is missing or infinite": 2, "y is zero": 1}
    assert (law.rows_used, law.rows_left_out) == (196, reasons)


def test_rows_where_a_group_is_zero_are_fitted(curve):
    law = pf.fit_law(*curve(lambda x: 2.1 + 0.3 * x**1.37, np.arange(12.0), 0))
    assert law.rows_used == 12 and law.ranges == {"x": pytest.approx((0, 11))}
    assert values(law) == pytest.approx([0.3, 1.37, 2.1])


def test_held_out_cases_show_a_bias_that_the_fit_hides(curve):
    case = np.arange(200) % 4
    data, found = curve(lambda x: 3 * x * (1 + 0.05 * (case - 1.5)), X, 0.001, case=case)
    law = pf.fit_law(data, found, polynomial=True, max_terms=1)
    # Leaving out one of four equal cases moves their mean away from it by a third.
    assert law.error.held_out == pytest.approx(4 / 3 * law.error.fitted, rel=0.03)
    assert law.constants[0].high - law.constants[0].low > 0.1
    single = pf.declare(data.frame[case == 0], data.units)
    assert pf.fit_law(single, found, polynomial=True).error.held_out is None


def test_a_long_table_is_fitted_on_all_its_rows(curve):
    data, found = curve(lambda x: 0.7 * x, np.linspace(1, 9, 50_000), 0.05)
    law = pf.fit_law(data, found)
    assert law.rows_used == 50_000
    assert values(law) == pytest.approx([np.mean(data.frame.y / data.frame.x)], rel=1e-6)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"informative": False}, {}, "predicts 'out' better than a constant"),
        ({"scale": 1}, {}, "takes a Group as its scale"),
        ({"groups": RE}, {}, "a tuple of Groups"),
        ({"groups": ("Re",)}, {}, "a tuple of Groups"),
        ({"name": "Re"}, {}, "'Re' is used twice"),
        ({"name": "D"}, {}, "'D' is used twice"),
        ({"groups": (RE, (RE**2).named("R2"))}, {"polynomial": True}, "needs independent groups"),
        ({}, {"limits": [("Re", 0)]}, "limits must be a dict"),
        ({}, {"sign": np.ones(50)}, "sign must be"),
        ({"target": "drag"}, {}, "'drag' is not a column"),
        ({"scale": Group({"U": 1})}, {}, "must have the target's dimension"),
        ({"groups": (Group({"D": 1}),)}, {}, "must have no dimension"),
        ({"groups": (Group({"L": 1, "D": -1}),)}, {}, "'L', which is not a column"),
        ({"groups": (RE.named("U"),)}, {}, "'U' is used twice"),
        ({}, {"max_terms": 0}, "max_terms must be"),
        ({}, {"sign": "positive"}, "sign must be"),
        ({}, {"sign": -1}, "No law for 'out'"),
        ({}, {"terms": ["tanh(Re)"]}, "takes sympy expressions"),
        ({}, {"terms": [sp.Symbol("U")]}, "not a function of the groups"),
        ({}, {"terms": [sp.gamma(RE)]}, "cannot hold gamma"),
        ({}, {"terms": [sp.log(RE - 1000)]}, "not finite on"),
        ({}, {"limits": {("Pr", 0): 1}}, "The groups are: Re"),
        ({}, {"weights": np.arange(50) < 2}, "needs 4 usable rows"),
    ],
)
def test_bad_input_names_the_cause(change, options, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        pf.fit_law(CLOSURES["Ergun"].data(50), replace(DRAG, **change), **options)


WALL = Scaling(
    "u",
    Group({"nu": "1/2", "dudy_w": "1/2"}),
    (Group({"y": 1, "dudy_w": "1/2", "nu": "-1/2"}, "y+"),),
    "u+",
    inputs=("y", "nu", "dudy_w", "delta", "U_b"),
    cases="case",
)


def test_precise_dns_gives_the_published_log_law(public_data):
    full = pf.read(public_data / "tables" / "channel_full.csv")
    rows = full.frame.query("y * (dudy_w / nu) ** 0.5 > 350 and y < 0.16")
    law = pf.fit_law(pf.declare(rows, full.units), WALL)
    slope = law.reduced.rhs.coeff(sp.log(sp.Symbol("y+")))
    assert (float(1 / slope), values(law)[1]) == pytest.approx((0.384, 4.27), rel=0.005)


def test_one_short_formula_covers_the_inner_layer(public_data):
    data = pf.read(public_data / "tables" / "channel_inner.csv")
    law = pf.fit_law(data, WALL)
    assert law.scaling.groups == WALL.groups and len(law.constants) <= 5
    assert law.error.held_out < 0.007
    assert law.predict(data.frame.assign(y=0.0)).pint.magnitude.abs().max() < 1e-30


def test_six_exact_rows_support_three_constants(curve):
    law = pf.fit_law(*curve(lambda x: 1.3 + 2.1 * x + 0.7 * x**2, np.linspace(0.5, 5, 6), noise=0))
    assert values(law) == pytest.approx([0.7, 1.3, 2.1])


@pytest.mark.parametrize("seed", range(3))
def test_six_noisy_rows_get_no_constant_for_their_noise(curve, seed):
    law = pf.fit_law(*curve(lambda x: 2.3 * x, np.linspace(0.5, 5, 6), noise=0.05, seed=seed))
    assert values(law) == pytest.approx([2.3], rel=0.1)


def test_pipe_friction_is_followed_through_its_regimes(public_data):
    data = pf.read(public_data / "tables" / "rough_pipe.csv")
    groups = (Group({"rho": 1, "U": 1, "D": 1, "mu": -1}), Group({"ks": 1, "D": -1}))
    law = pf.fit_law(data, Scaling("dpdx", Group({"rho": 1, "U": 2, "D": -1}), groups))
    assert law.error.fitted < 0.025 and len(law.constants) <= 6
