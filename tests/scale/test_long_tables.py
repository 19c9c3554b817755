"""Laws of tables that are searched on a sample: constants and errors come from every row."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

import physfeat as pf
from physfeat.laws import fit, rows
from physfeat.laws.sizes import Sizes
from physfeat.quantities import pieces
from physfeat.report.points import Points

ROWS = 60_000
X = pf.Group({"x": 1}, name="x")


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    for module in (fit, rows):
        monkeypatch.setattr(module, "MOST_SEARCHED", 1500)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 7000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fitted(x, y, case=None, **options):
    frame = pd.DataFrame({"x [1]": x, "y [1]": y, "case": 0 if case is None else case})
    return pf.fit_law(
        pf.declare(frame), pf.Scaling("y", pf.Group({}), (X,), cases="case"), **options
    )


def at(law, x):
    return law.values({"x": np.asarray(x, dtype=float)})


@pytest.mark.parametrize("weighted", [False, True])
def test_a_line_is_that_of_least_squares_on_all_rows(rng, weighted):
    x = rng.uniform(-3, 5, ROWS)
    weights = rng.choice([1.0, 4.0], ROWS) if weighted else np.ones(ROWS)
    y = 1.3 + 2.7 * x + rng.normal(0, 0.5, ROWS) / np.sqrt(weights)
    law = fitted(x, y, polynomial=True, weights=weights)
    line, spread = np.polyfit(x, y, 1, w=np.sqrt(weights), cov=True)
    assert_allclose(at(law, [0, 1]), np.polyval(line, [0, 1]), rtol=1e-8)
    halves = sorted(c.high - c.value for c in law.constants)
    assert_allclose(halves, sorted(1.96 * np.sqrt(spread.diagonal())), rtol=1e-3)
    squares = np.average((y - np.polyval(line, x)) ** 2, weights=weights)
    assert law.error.fitted == pytest.approx(np.sqrt(squares))
    assert law.error.constant == pytest.approx(np.sqrt(np.cov(y, aweights=weights, ddof=0)))
    assert law.scatter.additive + law.scatter.scaled == pytest.approx(np.sqrt(squares), rel=1e-3)
    assert (law.rows_used, law.rows_left_out) == (ROWS, {})
    assert law.ranges["x"] == pytest.approx((x.min(), x.max()))
    assert {each.rows_used for each in law.front} == {ROWS}


def test_fitted_exponents_converge_on_all_rows(rng):
    x = rng.uniform(0, 9, ROWS)
    y = -2.1 + 0.8 * x**1.37 + rng.normal(0, 0.02, ROWS)
    best = least_squares(lambda c: c[0] + c[1] * x ** c[2] - y, [-2, 1, 1]).x
    assert_allclose(
        at(fitted(x, y), [0, 1, 8]), best[0] + best[1] * np.array([0, 1, 8]) ** best[2], atol=3e-5
    )


def test_held_out_errors_are_those_of_refits_without_each_case(rng):
    x, case = rng.uniform(-3, 5, ROWS), rng.choice(5, ROWS, p=[0.5, 0.3, 0.1, 0.09, 0.01])
    y = 1.3 + 2.7 * x + rng.normal(0, 0.05, 5)[case] + rng.normal(0, 0.3, ROWS)
    law = fitted(x, y, case, polynomial=True, max_terms=2)
    lines = np.array([np.polyfit(x[case != each], y[case != each], 1) for each in range(5)])
    misses = y - lines[case, 0] * x - lines[case, 1]
    assert law.error.held_out == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-6)
    assert law.scatter.freedom < ROWS / 10  # the cases' offsets do not average out


@pytest.mark.parametrize("count", [5, 1800])
def test_outliers_are_counted_whether_or_not_the_sample_holds_any(rng, count):
    x = rng.uniform(1, 9, ROWS)
    y = 1.7 * x**2 * rng.normal(1, 0.01, ROWS)
    y[:count] *= rng.choice([0.1, 10, 1e20], count)
    law = fitted(x, y, polynomial=True)
    assert (law.rows_used, law.rows_left_out) == (ROWS - count, {"outlier": count})
    assert at(law, [1])[0] == pytest.approx(1.7, rel=2e-4)


def test_copies_of_rows_do_not_narrow_intervals(rng):
    x = rng.uniform(-3, 5, 200)
    y = 1.3 + 2.7 * x + rng.normal(0, 0.5, 200)
    once, often = (fitted(np.tile(x, n), np.tile(y, n), polynomial=True) for n in (1, 300))
    assert_allclose(often.scatter.covariance, once.scatter.covariance, rtol=1e-6)
    assert often.rows_used == ROWS


def test_a_target_with_few_values_on_a_grid_keeps_their_frequencies(rng):
    x = rng.integers(1, 30, ROWS).astype(float)
    y = 1.0 * (rng.random(ROWS) < 0.9 - x / 40)
    law = fitted(x, y, polynomial=True)
    assert_allclose(at(law, [1, 29]), np.polyval(np.polyfit(x, y, 1), [1, 29]), rtol=1e-6)
    assert law.scatter.freedom > ROWS / 2  # these rows are alike by chance, not as copies


@pytest.mark.parametrize(("noise", "offset"), [(0.1, 0), (0.005, 0.3)])
def test_small_cases_do_not_make_outliers_of_a_large_one(rng, noise, offset):
    x, case = rng.uniform(1, 3, ROWS), np.minimum(np.arange(ROWS) // 400, 10)
    y = 1 + 2 * x + np.where(case == 10, rng.normal(offset, noise, ROWS), 0)
    law = fitted(x, y + rng.normal(0, 0.005, ROWS), case, polynomial=True)
    assert law.rows_used >= np.count_nonzero(case == 10)
    assert at(law, [2])[0] == pytest.approx(5 + offset, abs=0.03)


def test_small_cases_still_shape_the_law(rng):
    case = np.minimum(np.arange(ROWS) // 20, 4)
    x = np.array([2.0, 3, 5, 8, 1])[case] * rng.uniform(1, 1.001, ROWS)
    law = fitted(x, (1 + x**2) * rng.normal(1, 0.01, ROWS), case, polynomial=True)
    assert_allclose(at(law, [1, 4, 8]), [2, 17, 65], rtol=0.01)
    assert law.rows_used == ROWS


def test_plotted_rows_do_not_depend_on_how_rows_are_cut(rng, monkeypatch):
    x = np.sort(rng.uniform(1, 9, ROWS))
    data = pf.declare(pd.DataFrame({"x [1]": x, "y [1]": x**2, "case": x > 8.5}))
    found = pf.Scaling("y", pf.Group({}), (X,), cases="case")
    cut = Points.of(data, found)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 3500)  # two batches, of which the last is short
    assert_allclose(Points.of(data, found).table["x"], cut.table["x"])
    assert_allclose(np.bincount(cut.case), 2000, atol=4)
    assert np.median(cut.table["x"][cut.case == 0]) == pytest.approx(4.75, abs=0.3)


def test_the_receipt_stops_counting_labels():
    stamps = pd.to_datetime(np.arange(ROWS), unit="s")
    data = pf.declare(pd.DataFrame({"at": stamps, "day": stamps.hour.astype(str)}))
    assert list(data.receipt["range in SI"]) == ["over 20000 distinct", "17 distinct"]


def test_an_exact_law_stays_exact(rng):
    x = rng.uniform(0, 9, ROWS)
    law = fitted(x, 2.5 - 0.7 * x**2)
    assert sorted(law.numbers.values()) == pytest.approx([-0.7, 2.5], rel=1e-11)
    assert law.rows_left_out == {}


def test_a_limit_holds_against_all_rows(rng):
    x = rng.uniform(1, 9, ROWS)
    y = (0.3 + 2 * x) * rng.normal(1, 0.05, ROWS)
    law = fitted(x, y, polynomial=True, max_terms=2, limits={("x", 0): sp.Float(0.4)})
    assert at(law, [0])[0] == pytest.approx(0.4, rel=0.01)
    assert law.rows_used == ROWS


def test_a_sign_holds_against_all_rows(rng):
    x = np.append(0, rng.uniform(0, 1, ROWS))
    law = fitted(x, 2 * x - 0.002 + rng.normal(0, 0.2, len(x)), polynomial=True, sign=1)
    assert (at(law, x) >= 0).all()
    assert at(law, [1])[0] == pytest.approx(2, rel=0.02)


def test_a_check_does_not_depend_on_how_rows_are_cut(rng, monkeypatch):
    x = rng.uniform(1, 9, ROWS)
    law = fitted(x[:500], 1.7 * x[:500] ** 2 * rng.normal(1, 0.02, 500), polynomial=True)
    new = pd.DataFrame({"x": x, "y": 1.7 * 1.01 * x**2 * rng.normal(1, 0.02, ROWS)})
    cut = law.check(new)
    monkeypatch.setattr(pieces, "PIECE_ROWS", ROWS)
    whole = law.check(new)
    pd.testing.assert_frame_equal(cut.rows, whole.rows)
    assert repr(cut) == repr(whole) and cut.constants_changed
    errors = np.percentile(np.abs(new.y - at(law, x)), list(cut.percentiles)) / new.y.median()
    assert_allclose(list(cut.percentiles.values()), errors, rtol=1e-3)


@pytest.mark.parametrize(("count", "tolerance"), [(999, 1e-12), (200_000, 5e-4)])
def test_merged_sizes_give_numpys_quantiles(rng, count, tolerance):
    values, shares = np.append(rng.standard_cauchy(count), [0, 0]), [0, 0.1, 0.5, 0.99, 1]
    sizes = Sizes.merged([Sizes.of(part) for part in np.array_split(values, 9)])
    assert_allclose(sizes.quantiles(shares), np.quantile(np.abs(values), shares), rtol=tolerance)
