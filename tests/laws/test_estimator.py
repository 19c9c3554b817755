import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from physfeat import PhysfeatError, SparsePolynomial

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# In the order of `powers_`.
POWERS = np.array([[1, 0, 0], [2, 1, 0], [2, 0, 1], [1, 1, 1]])
COEFFICIENTS = np.array([0.5, -0.8, 0.3, 0.9])


def monomials(x, powers=POWERS):
    return np.prod(x[:, None, :] ** powers, axis=2)


def cubic(seed, rows=400, noise=0.02):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 3))
    return x, 2 + monomials(x) @ COEFFICIENTS + noise * rng.normal(size=rows)


@parametrize_with_checks([SparsePolynomial()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_noise_free_data_give_the_polynomial_everywhere():
    model = SparsePolynomial(5).fit(*cubic(0, noise=0))
    assert model.powers_.tolist() == POWERS.tolist()
    assert model.terms_ == ["x0", "x0^2 x1", "x0^2 x2", "x0 x1 x2"]
    far = np.random.default_rng(1).uniform(-50, 50, (100, 3))
    np.testing.assert_allclose(model.predict(far), 2 + monomials(far) @ COEFFICIENTS, rtol=1e-11)


def box(low, high):
    return lambda rng, shape: rng.uniform(low, high, shape)


def alike(rng, shape):
    return 3 * rng.normal(size=(shape[0], 1)) + rng.normal(size=shape)


def heavy(rng, shape):
    return rng.lognormal(0, 2, shape)


HARD = {  # inputs, their shape, degree, noise, decades between the largest and smallest term
    "screened": (box(-1, 1), (6000, 20), 4, 0.01, 0),
    "offset": (box(1, 3), (4000, 10), 5, 1e-4, 0),
    "far offset": (box(280, 320), (2000, 5), 3, 0, 0),
    "correlated": (alike, (4000, 10), 5, 0.01, 0),
    "heavy tails": (heavy, (4000, 10), 5, 0, 0),
    "unequal terms": (box(-1, 1), (4000, 10), 5, 0, 10),
    "fewer rows than terms": (box(-1, 1), (100, 10), 5, 0.01, 0),
    "noise above the signal": (box(-1, 1), (20_000, 10), 5, 4, 0),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("case", HARD)
def test_exact_terms_on_hard_data(case, seed):
    draw, (rows, features), degree, noise, decades = HARD[case]
    rng = np.random.default_rng(seed)
    true = set()
    while len(true) < 6:
        factors = rng.integers(features, size=rng.integers(1, degree + 1))
        true.add(tuple(np.bincount(factors, minlength=features)))
    x = draw(rng, (rows, features))
    terms = monomials(x, np.array(sorted(true)))
    y = terms / terms.std(axis=0) @ (rng.choice([-1, 1], 6) * np.logspace(0, -decades, 6))
    model = SparsePolynomial(degree).fit(x, y + noise * rng.normal(size=rows))
    assert set(map(tuple, model.powers_)) == true


def test_a_term_too_faint_for_the_draft_rows_is_found():
    rng = np.random.default_rng(2)
    x = rng.uniform(-1, 1, (60_000, 12))
    y = x[:, 0] + 0.02 * x[:, 3] * x[:, 7] * x[:, 9] + 0.1 * rng.normal(size=len(x))
    assert SparsePolynomial(4).fit(x, y).terms_ == ["x0", "x3 x7 x9"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["relative", "outliers", "float32"])
def test_uneven_noise_buys_no_terms(kind, seed):
    x, y = cubic(seed, rows=3000, noise=0)
    rng = np.random.default_rng(seed + 100)
    y = {
        "relative": y + (y - 2) * 0.1 * rng.normal(size=len(y)),
        "outliers": y + 0.01 * rng.standard_t(1.5, len(y)),
        "float32": y.astype(np.float32),
    }[kind]
    assert SparsePolynomial(6).fit(x, y).powers_.tolist() == POWERS.tolist()


@pytest.mark.parametrize("rows", [1, 2, 8, 30, 1000])
def test_pure_noise_gives_the_mean(rows):
    rng = np.random.default_rng(rows)
    x, y = rng.normal(size=(rows, 8)), rng.normal(size=rows)
    model = SparsePolynomial(4).fit(x, y)
    assert model.powers_.shape == (0, 8)
    assert model.predict(x) == pytest.approx(y.mean())


@pytest.mark.parametrize("value", [0, 0.1, -3e200])
def test_a_constant_target(value):
    model = SparsePolynomial().fit(cubic(0)[0], np.full(400, value))
    assert (model.terms_, model.intercept_) == ([], pytest.approx(value))


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("degree", [3, 7])
def test_constant_repeated_and_binary_columns(noise, degree):
    x, y = cubic(3, rows=3000, noise=noise)
    flag = np.arange(3000) % 2
    wide = np.column_stack([np.full(3000, 7.0), x, np.zeros(3000), -3 * x[:, 0], flag])
    model = SparsePolynomial(degree).fit(wide, y + flag * x[:, 1])
    merged = model.powers_[:, [1, 2, 3, 6]] + np.outer(model.powers_[:, 5], [1, 0, 0, 0])
    assert sorted(merged.tolist()) == sorted([[*p, 0] for p in POWERS.tolist()] + [[0, 1, 0, 1]])
    assert not model.powers_[:, [0, 4]].any()


def test_only_constant_columns():
    model = SparsePolynomial().fit(np.ones((4, 2)), [1, 2, 3, 6])
    assert model.predict([[5, 5]]) == pytest.approx(3)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_replicated_design_with_few_distinct_rows(noise):
    rng = np.random.default_rng(4)
    x = rng.integers(2, size=(4000, 2))
    y = 3 * x[:, 0] * x[:, 1] + noise * rng.integers(2, size=4000)
    assert SparsePolynomial(2).fit(x, y).terms_ == ["x0 x1"]


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.02, 0.5]))
def test_units_and_order_do_not_matter(seed, noise):
    x, y = cubic(seed, noise=noise)
    rng = np.random.default_rng(seed)
    units, unit = 10 ** rng.uniform(-30, 30, 3), 10 ** rng.uniform(-100, 100)
    rows, columns = rng.permutation(len(x)), rng.permutation(3)
    plain = SparsePolynomial(4).fit(x, y)
    moved = SparsePolynomial(4).fit((x * units)[rows][:, columns], unit * y[rows])
    assert sorted(moved.powers_.tolist()) == sorted(plain.powers_[:, columns].tolist())
    np.testing.assert_allclose(moved.predict((x * units)[:, columns]), unit * plain.predict(x))
    np.testing.assert_allclose(np.sort(moved.contributions_), np.sort(plain.contributions_))


def test_standard_errors_match_the_scatter_of_repeated_fits():
    x, y = cubic(5, noise=0)
    rng = np.random.default_rng(6)
    noise = 0.03 * np.abs(x[:, 0]) * rng.normal(size=(200, len(x)))
    models = [SparsePolynomial().fit(x, y + e) for e in noise]
    models = [model for model in models if len(model.coef_) == 4]
    assert len(models) >= 197
    scatter = np.std([[m.intercept_, *m.coef_] for m in models], axis=0)
    stated = np.mean([[m.intercept_standard_error_, *m.standard_errors_] for m in models], axis=0)
    np.testing.assert_allclose(stated, scatter, rtol=0.15)


def test_contributions():
    x, y = cubic(7, noise=0)
    expected = (monomials(x) * COEFFICIENTS).std(axis=0) / y.std()
    np.testing.assert_allclose(SparsePolynomial().fit(x, y).contributions_, expected)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_weights_are_relative_precisions(unit):
    x, y = cubic(8, noise=0)
    sigma = np.where(np.arange(400) % 2, 0.01, 10)
    y = y + sigma * np.random.default_rng(9).normal(size=400)
    model = SparsePolynomial().fit(x, y, sample_weight=unit / sigma**2)
    design = np.column_stack([np.ones(400), monomials(x)]) / sigma[:, None]
    expected = np.linalg.lstsq(design, y / sigma)[0]
    np.testing.assert_allclose([model.intercept_, *model.coef_], expected)


def test_pipeline_grid_search_and_column_names():
    x, y = cubic(10)
    pipeline = make_pipeline(MaxAbsScaler(), SparsePolynomial()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"sparsepolynomial__degree": [1, 2, 3]}, cv=3)
    search.fit(pd.DataFrame(x, columns=["a", "b", "c"]), y)
    assert search.best_estimator_[-1].terms_ == ["a", "a^2 b", "a^2 c", "a b c"]


def test_reaching_max_terms_warns():
    with pytest.warns(ConvergenceWarning, match="max_terms=3"):
        assert len(SparsePolynomial(max_terms=3).fit(*cubic(11)).coef_) == 2


@pytest.mark.parametrize(
    ("options", "x", "weight", "message"),
    [
        ({"degree": 6}, np.eye(3, 100), None, "1,705,904,746 monomials.*Lower the degree"),
        ({"degree": 10**9}, np.eye(3), None, "limit of 30"),
        ({"degree": 2.5}, np.eye(3), None, "degree must be a whole number"),
        ({"max_terms": 0}, np.eye(3), None, "max_terms must be a whole number"),
        ({}, np.full((3, 1), np.nan), None, "NaN"),
        ({}, np.eye(3), [1, -1, 1], "not negative"),
        ({}, np.eye(3), [1, 1], "Give 3 weights"),
        ({}, np.array([[1e200], [2e200], [3e200]]), None, "beyond float64"),
    ],
)
def test_bad_input_is_refused(options, x, weight, message):
    with pytest.raises(PhysfeatError, match=message):
        SparsePolynomial(**options).fit(x, [1, 4, 9], sample_weight=weight)
