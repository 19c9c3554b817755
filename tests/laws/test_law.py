"""A fitted law: predictions, printing, intervals and the check of new rows."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from closures import CLOSURES, computed

import physfeat as pf

WALL = CLOSURES["wall"]
Y_PLUS = pf.Group({"y": 1, "u_tau": 1, "nu": -1}, "y+")
FOUND = pf.Scaling("out", pf.Group({"u_tau": 1}), (Y_PLUS,), "u+", tuple(WALL.inputs))
X = sp.Symbol("x")


@pytest.fixture(scope="module")
def law():
    frame = WALL.frame(1000, 0.01)
    given = frame.assign(y=frame.y * 1e3, out=frame.out * 3.6)
    return pf.fit_law(pf.declare(given, WALL.units | {"y": "mm", "out": "km/h"}), FOUND)


def si(frame):
    return pf.declare(frame, WALL.units)


def test_predictions_come_in_the_given_unit_with_the_given_index(law):
    rows = pd.DataFrame({"y": [10.0, 50.0], "u_tau": 1.0, "nu": 1e-5}, index=["a", "b"])
    predicted = law.predict(rows)
    assert list(predicted.index) == ["a", "b"] and f"{predicted.pint.units:~}" == "km / h"
    expected = 3.6 * (2.5 * np.log([1000, 5000]) + 5.5)
    assert predicted.pint.magnitude.to_numpy() == pytest.approx(expected, rel=0.002)


def test_every_fit_of_the_front_agrees_with_its_expression_and_its_error(law):
    frame = WALL.frame(1000, 0.01)
    for number in range(len(law.front)):
        fit = law.choose(number)
        predicted = fit.predict(si(frame)).pint.to("m/s").pint.magnitude.to_numpy()
        assert predicted == pytest.approx(computed(fit.expr, frame), rel=1e-12)
        assert np.sqrt(np.mean((predicted / frame.out - 1) ** 2)) == pytest.approx(fit.error.fitted)
    assert law.choose(law.pick) == law
    with pytest.raises(pf.PhysfeatError, match="no fit 99"):
        law.choose(99)
    with pytest.raises(pf.PhysfeatError, match="no fit 0"):
        law.choose(0.0)


def test_a_law_is_a_sympy_expression_in_plain_symbols(law):
    assert law.expr.free_symbols == set(sp.symbols("y u_tau nu"))
    slope = sp.diff(law, sp.Symbol("y")).subs({"y": 1, "u_tau": 1})
    assert float(slope) == pytest.approx(2.5, rel=0.01)
    assert (2 * law / law, 1 - law, law**2) == (2, 1 - law.expr, law.expr**2)


def test_the_printed_law_meets_the_printed_error(law):
    frame = WALL.frame(1000, 0.01)
    printed = str(law)
    formula = printed.splitlines()[0].removeprefix("u+ = ").replace("y+", "(y*u_tau/nu)")
    error = np.sqrt(np.mean((frame.u_tau * frame.eval(formula) / frame.out - 1) ** 2))
    assert error <= float(re.search(r"error +([\d.]+)% rms", printed)[1]) / 100 < 1.1 * error
    assert re.search(rf"^\* +{law.pick} ", printed, re.MULTILINE)
    assert "<= y+ <=" in printed and law._repr_latex_().startswith("$u^{+} = ")


@pytest.mark.parametrize(
    ("form", "at_zero", "at_minus_eight"),
    [
        (X * sp.log(X), 0, np.nan),
        (sp.sin(X) / X, 1, np.sin(8) / 8),
        (X * (1 / X + 2), 1, -15),
        (sp.log(X), -np.inf, np.nan),
        (X ** sp.Rational(1, 3), 0, np.nan),
        (sp.Abs(X) ** sp.Rational(1, 3), 0, 2),
    ],
)
def test_zeros_take_the_limit_and_roots_of_negatives_are_nan(curve, form, at_zero, at_minus_eight):
    law = replace(pf.fit_law(*curve(np.square, np.arange(1.0, 9), 0)), form=form, constants=())
    law = replace(
        law, scaling=replace(law.scaling, scale=pf.Group({}), groups=(pf.Group({"x": 1}, "x"),))
    )
    predicted = law.predict(pd.DataFrame({"x": [0, -8]})).pint.magnitude.to_numpy(
        float, na_value=np.nan
    )
    assert predicted == pytest.approx([at_zero, at_minus_eight], nan_ok=True)


def test_a_constant_law_predicts_a_column(curve):
    data, found = curve(lambda x: 3 + 0 * x, np.arange(1.0, 30))
    law = pf.fit_law(data, replace(found, groups=(), inputs=()))
    assert law.predict(data.frame).pint.magnitude.to_numpy() == pytest.approx([3] * 29, rel=0.01)
    assert law.check(data).holds


def test_fitting_and_predicting_do_not_import_torch():
    script = (
        "import sys, pandas as pd, physfeat as pf;"
        "d = pf.declare(pd.DataFrame({'a': [1., 2, 3, 4], 'b': [2., 4, 6, 8]}),"
        " dict(a='m', b='m'));"
        "pf.fit_law(d, pf.Scaling('b', pf.Group({'a': 1}), ())).predict(d);"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_intervals_hold_their_share_of_new_rows_and_the_true_law(law):
    noisy, exact = WALL.frame(20_000, 0.01, seed=1), WALL.frame(20_000, 0, seed=1)

    def share(frame, **options):
        ends = law.interval(si(frame), **options)
        low, high = (ends[end].pint.to("m/s").pint.magnitude for end in ends)
        return frame.out.between(low, high).mean()

    assert 0.94 < share(noisy) < 0.98
    assert 0.78 < share(noisy, level=0.8) < 0.86
    assert share(exact, level=0.999, scatter=False) == 1
    assert share(noisy, scatter=False) < 0.15


def test_intervals_on_constants_cover_the_truth_at_their_rate(curve):
    covered = []
    for seed in range(60):
        data, found = curve(lambda x: 1 + 2.3 * x, np.linspace(1, 5, 60), 0.03, seed=seed)
        law = pf.fit_law(data, found, polynomial=True, max_terms=2)
        slope = max(law.constants, key=lambda constant: constant.value)
        covered.append(slope.low < 2.3 < slope.high)
    assert 52 <= sum(covered) < 60


def test_a_new_context_with_the_same_law_raises_no_more_alarms_than_asked(law):
    far = replace(WALL, inputs=WALL.inputs | {"y": ("m", 1e-3, 100)}).frame(20_000, 0.01, seed=2)
    for rate in (0.05, 0.01):
        check = law.check(si(far), false_alarm=rate)
        assert rate / 4 < check.alarms / len(far) <= rate and check.holds
    y_plus, (low, high) = far.y * far.u_tau / far.nu, law.ranges["y+"]
    assert check.rows.outside.equals(~y_plus.between(low, high))
    quiet = check.rows.outside & ~check.rows.alarm
    assert set(check.rows.status[quiet]) == {"outside the fitted range"}


def test_wrong_rows_are_flagged_and_missing_ones_are_not(law):
    frame = WALL.frame(100, seed=3)
    frame.loc[[4, 7], "out"] *= 1.1
    frame.loc[9, "out"] = np.nan
    check = law.check(si(frame))
    assert list(frame.index[check.rows.status == "violates the law"]) == [4, 7]
    assert check.rows.status[9] == "not checked"
    errors = (frame.out - computed(law.expr, frame)).abs() / frame.out.median()
    assert check.percentiles[95] == pytest.approx(errors.quantile(0.95))


def test_outliers_are_alarms_and_not_a_change_of_constants(law):
    frame = WALL.frame(120, 0.01, seed=5)
    frame.loc[:2, "out"] *= 10
    check = law.check(si(frame))
    assert check.rows.alarm[:3].all() and check.holds
    assert law.check(si(frame.assign(out=frame.out * 2))).constants_changed


@pytest.mark.filterwarnings("error")
def test_infinite_and_undefined_rows_are_unchecked_without_a_warning(law):
    frame = WALL.frame(4, seed=5).assign(y=[np.inf, -1, 0, 0.1], out=np.inf)
    frame.loc[3, "out"] = 1.0
    assert list(law.check(si(frame)).rows.status == "not checked") == [True, True, True, False]
    ends = law.interval(si(frame)).low.pint.magnitude.to_numpy(float, na_value=np.nan)
    assert list(np.isfinite(ends)) == [False, False, False, True]


def test_a_change_smaller_than_the_noise_is_caught(law):
    changed = replace(WALL, formula=WALL.formula.replace("2.5*", "2.52*"))
    check = law.check(si(changed.frame(500, 0.01, seed=4)))
    assert check.constants_changed and not check.holds
    assert "does not hold" in str(check)


def test_heavy_tails_in_the_fit_widen_the_threshold(curve):
    def table(seed):
        noise = 0.01 * np.random.default_rng(seed).laplace(size=5000)
        return curve(lambda x: 2 * x * (1 + noise), np.linspace(1, 5, 5000), 0)

    law = pf.fit_law(*table(0), polynomial=True)
    assert 0.003 < law.check(table(1)[0]).alarms / 5000 <= 0.011


@pytest.mark.parametrize("rate", [0, 5, "1%"])
def test_a_rate_must_be_a_share(law, rate):
    with pytest.raises(pf.PhysfeatError, match="false_alarm must be a share"):
        law.check(si(WALL.frame(5)), false_alarm=rate)
