"""Counting a table's rows and drawing from them, wherever the table is cut."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import physfeat as pf
from physfeat.quantities import pieces
from physfeat.quantities.census import Census
from physfeat.quantities.drawing import draw
from physfeat.quantities.fingerprint import fingerprint
from physfeat.quantities.sieve import Sieve, Sifted, missing, with_weights


def census(frame, cases=None, weights=None):
    frame, weights = with_weights(frame, weights)
    sieve = Sieve(lambda rows: {"x": rows.x.to_numpy(float)}, (missing(["x"]),), cases, weights)
    return Census.of(frame, sieve)


def every_row(counted):
    return counted.gather(lambda rows: rows, Sifted.joined)


def sample(frame, size, cases=None):
    return draw(census(frame, cases), size, ["x"], lambda values: [values["x"]], 0)


@pytest.fixture
def uneven():
    """One huge case and 99 of two rows, with some rows missing."""
    x = np.random.default_rng(0).normal(size=20_000)
    x[1000::100] = np.nan
    return pd.DataFrame({"x": x, "run": np.minimum(np.arange(20_000) // 2, 99)})


@given(st.permutations(["b", "a", 10, "b", "c", "a"]))
def test_case_numbers_do_not_depend_on_row_order(labels):
    expected = {"a": 0, "b": 1, "c": 2, 10: 3}
    rows = every_row(census(pd.DataFrame({"x": 1.0, "rig": labels}), "rig"))
    assert rows.case.tolist() == [expected[each] for each in labels]


def test_cases_must_be_a_full_column(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    data = pf.declare(pd.DataFrame({"x [m]": 1.0, "y [m]": 2.0, "rig": ["a", None, " "]}))
    with pytest.raises(pf.PhysfeatError, match="Choose from: x, y, rig"):
        pf.discover(data, "y", cases="run")
    with pytest.raises(pf.PhysfeatError, match="no label in 2 of 3 rows, first in row 1"):
        pf.discover(data, "y", cases="rig")


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (None, [1, 1, 1]),
        ([0, 2, 4], [2, 4]),
        (np.array([True, True, False]), [1, 1]),
        ("x", [5, 6, 7]),
    ],
)
def test_rows_of_zero_weight_are_left_out(weights, expected):
    counted = census(pd.DataFrame({"x": [5, 6, 7], "weights": -1}), weights=weights)
    assert every_row(counted).weight.tolist() == expected
    assert counted.left_out.get("zero weight", 0) == 3 - len(expected)


@pytest.mark.parametrize(
    "weights",
    ["rig", "w", 1.0, [1, 2], [1, -1, 1], [1, np.nan, 1], [0, 0, 0], pd.Series([1, 2, 3])],
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(pf.PhysfeatError):
        census(pd.DataFrame({"x": 1.0, "rig": ["a", "b", "c"]}, [4, 5, 6]), weights=weights)


def test_a_sample_keeps_every_case_and_the_extremes(uneven):
    rows = sample(uneven, 100, "run").rows
    assert set(rows.case) == set(range(100))
    assert {uneven.x.min(), uneven.x.max()} <= set(rows.values["x"])
    assert len(rows.case) < 200


@pytest.mark.parametrize("piece", [777, 5000])
def test_the_count_and_the_sample_ignore_order_and_cuts(uneven, piece, monkeypatch):
    whole = sample(uneven, 300, "run").rows
    monkeypatch.setattr(pieces, "PIECE_ROWS", piece)
    shuffled = uneven.sample(frac=1, random_state=piece)
    assert_array_equal(sample(shuffled, 300, "run").rows.values["x"], whole.values["x"])
    counted = census(shuffled, "run")
    assert counted.left_out == {"x is missing or infinite": 190}
    assert_array_equal(counted.counts, uneven.groupby("run").x.count())
    assert counted.extents["x"] == pytest.approx(
        [*uneven.x.agg(["min", "max"]), uneven.x.abs().sum()]
    )


@pytest.mark.parametrize(("distinct", "expected"), [(3, 3), (80, 80), (2000, 100)])
def test_copies_of_a_row_do_not_crowd_out_the_others(distinct, expected):
    x = np.random.default_rng(0).uniform(1, 2, distinct)
    rows, copies = sample(pd.DataFrame({"x": np.tile(x, 200)}), 100)
    assert expected <= len(set(rows.values["x"])) <= expected + 2
    assert copies == 200


@pytest.mark.parametrize("piece", [777, 50_000])
def test_rows_that_are_alike_by_chance_recur_as_in_the_table(piece, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", piece)
    once = np.repeat([1.0, 2, 3], [7001, 2000, 999])
    rows, copies = sample(pd.DataFrame({"x": np.tile(once, 3)}), 1000)
    assert np.unique(rows.values["x"], return_counts=True)[1] == pytest.approx(
        [700, 200, 100], abs=1
    )
    assert rows.values["x"][:300].mean() == pytest.approx(once.mean(), abs=0.15)
    assert copies == 3


def test_the_hash_ignores_order_but_not_values(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["a [m]", "b [m]"])

    def hashed(rows):
        return fingerprint(pf.declare(rows), ["a", "b"])

    whole = hashed(frame)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 7)
    assert hashed(frame.iloc[::-1, ::-1]) == whole
    unpaired = frame.assign(**{"a [m]": frame["a [m]"].to_numpy()[::-1]})
    others = [
        frame[1:],
        unpaired,
        frame * [1, -1],
        -frame,
        frame.set_axis(frame.columns[::-1], axis=1),
    ]
    assert len({whole, *map(hashed, others)}) == 6
