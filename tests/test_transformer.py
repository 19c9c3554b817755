import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import physfeat as pf

UNITS = {"U": "m/s", "D": "mm", "nu": "m^2/s"}


@pytest.fixture(scope="module")
def pipe():
    """A friction factor that is linear in log Re, and that Reynolds number."""
    random = np.random.default_rng(0)
    speed, diameter, nu = 10 ** random.uniform([0, 1, -6], [1, 2, -5], (150, 3)).T
    reynolds = speed * diameter / 1000 / nu
    friction = (0.08 - 0.004 * np.log(reynolds)) * random.normal(1, 0.002, 150)
    X = pd.DataFrame({"U [m/s]": speed, "D [mm]": diameter, "nu [m^2/s]": nu})
    return X, pd.Series(friction, name="f [-]"), reynolds


@pytest.fixture(scope="module")
def fitted(pipe):
    return pf.GroupTransformer().fit(*pipe[:2])


def test_it_gives_the_reynolds_number(pipe, fitted):
    X, _, reynolds = pipe
    assert list(fitted.get_feature_names_out()) == ["Re"]
    assert list(fitted.feature_names_in_) == list(X)
    assert fitted.transform(X)[:, 0] == pytest.approx(reynolds)
    assert pickle.loads(pickle.dumps(fitted)).transform(X)[:, 0] == pytest.approx(reynolds)


def test_new_rows_may_come_in_any_unit_and_order(pipe, fitted):
    X, _, reynolds = pipe
    inches = X.assign(**{"D [inch]": X["D [mm]"] / 25.4}).drop(columns="D [mm]").iloc[:, ::-1]
    for rows in (inches, pf.declare(X).frame, X.set_axis(list(UNITS), axis=1), X.to_numpy()):
        assert fitted.transform(rows)[:, 0] == pytest.approx(reynolds)


def test_it_cross_validates_in_a_pipeline(pipe):
    X, y, _ = pipe
    groups = pf.GroupTransformer(UNITS | {"f": "1"}, log=True)
    model = make_pipeline(groups, LinearRegression())
    scores = cross_val_score(model, X.set_axis(list(UNITS), axis=1), y.rename("f"), cv=2)
    assert min(scores) > 0.999
    assert not hasattr(groups, "discovery_")


def test_arrays_give_the_scale_too(pipe):
    X, y, reynolds = pipe
    units = {"x0": "m/s", "x1": "mm", "x2": "m^2/s", "target": "m/s"}
    groups = pf.GroupTransformer(units, log=True, with_scale=True, scale={"x0": 1})
    speed = X["U [m/s]"].to_numpy()
    table = clone(groups).set_output(transform="pandas").fit_transform(X.values, y.values * speed)
    assert table.columns[-1] == "log(target_scale)"
    assert table.to_numpy() == pytest.approx(np.log(np.column_stack([reynolds, speed])))


def test_a_frame_in_si_needs_no_units_and_rows_match_by_position(pipe):
    X, y, reynolds = pipe
    frame = pf.declare(X.join(y)).frame
    inputs, target = frame.drop(columns="f"), frame["f"].set_axis(frame.index[::-1])
    before = inputs.copy()
    assert pf.GroupTransformer().fit_transform(inputs, target)[:, 0] == pytest.approx(reynolds)
    pd.testing.assert_frame_equal(inputs, before)


def test_bad_input_is_explained(pipe, fitted):
    X, y, _ = pipe
    with pytest.raises(NotFittedError):
        clone(fitted).transform(X)
    with pytest.raises(pf.UnitError, match="No unit is known for 'target'"):
        pf.GroupTransformer().fit(X, y.to_numpy())
    with pytest.raises(pf.PhysfeatError, match="y must be one column"):
        pf.GroupTransformer().fit(X, None)
    with pytest.raises(pf.PhysfeatError, match="no column 'D'"):
        fitted.transform(X.drop(columns="D [mm]"))
    with pytest.raises(pf.PhysfeatError, match="3 columns"):
        fitted.transform(np.ones((4, 2)))
    with pytest.raises(pf.PhysfeatError, match="no logarithm"):
        pickle.loads(pickle.dumps(fitted)).set_params(log=True).transform(-X)
    with pytest.raises(pf.PhysfeatError, match="better than a constant"):
        pf.GroupTransformer().fit(X, y.sample(frac=1, random_state=0))
