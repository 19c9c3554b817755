"""Tables and scalings at the edge of what `fit_law` is for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from closures import CLOSURES

import physfeat as pf
from physfeat import Group, Scaling
from physfeat.discovery.result import JointDiscovery
from physfeat.laws.model import SUM, Factor, Term
from physfeat.laws.refine import refit
from physfeat.laws.rows import usable_rows
from physfeat.laws.sampling import unweighed
from physfeat.laws.simplify import simplified

X = np.linspace(1, 5, 30)


def test_a_signed_square_in_the_scale_is_fitted_saved_and_loaded(tmp_path):
    frame = CLOSURES["Ergun"].frame(60)
    frame["U"] *= np.tile([1, -1], 30)
    frame["out"] = (
        frame.U * frame.U.abs() / frame.D * (0.4 + 24 * frame.nu / frame.U.abs() / frame.D)
    )
    U, D, nu = sp.symbols("U D nu")
    found = Scaling("out", Group(U * abs(U) / D), (Group(U * D / nu, "Re"),))
    data = pf.declare(frame, CLOSURES["Ergun"].units)
    law = pf.fit_law(data, found, max_terms=2)
    law.save(tmp_path / "law.json")
    loaded = pf.load(tmp_path / "law.json")
    assert loaded == law
    assert loaded.predict(data).pint.magnitude.to_numpy() == pytest.approx(frame.out, rel=1e-9)


@pytest.mark.parametrize("formula", ["d * (1.3 + 2.7 * b / c)", "2.7 * d**2 / c"])
def test_names_of_the_discovery_keep_their_meaning(formula):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (60, 4)), columns=list("abcd"))
    frame["y"] = frame.eval(formula)
    found = Scaling("y", Group({"a": 1}), (Group({"a": 1, "b": -1}, "Pi_1"),), "Pi_0", (*"abcd",))
    law = pf.fit_law(pf.declare(frame, dict.fromkeys(frame, "m")), found)
    assert law.error.fitted < 1e-9
    for fit in law.front:
        parts = {part.name: part for part in (fit.scaling.reduced, *fit.scaling.groups)}
        assert len(parts) == 1 + len(fit.scaling.groups)
        assert all(parts.get(old.name, old) == old for old in (found.reduced, *found.groups))


def test_a_law_has_its_discoverys_hash_and_needs_one_target(curve):
    data = curve(lambda x: 2 + 3 * x, np.linspace(1, 5, 60))[0]
    found = pf.discover(data, "y")
    assert pf.fit_law(data, found, polynomial=True).data_hash == found.data_hash
    with pytest.raises(pf.PhysfeatError, match=r"Pass found\['y'\] or found\['z'\]"):
        pf.fit_law(data, JointDiscovery({"y": found, "z": found}))


def test_a_huge_coefficient_is_simplified_without_overflow(curve):
    rows = usable_rows(*curve(lambda x: 2 + 0 * x, X), None)[0]
    sample, space = unweighed(rows), rows.points.space
    terms = (Term(1e200, space.one), Term(1e190, space.groups[0]))
    with np.errstate(all="ignore"):
        fit = refit(Term(1.0, space.one), sample)
        huge = replace(fit, model=Term(1e-200, space.one, (Factor(SUM, terms),)))
        huge = replace(huge, slopes=np.vander(X, 3).T)
        assert simplified(huge, sample).score <= fit.score


def test_a_group_too_extreme_for_its_intervals_is_refused(curve):
    with pytest.raises(pf.PhysfeatError, match="'x' reaches 5e\\+200"):
        pf.fit_law(*curve(lambda x: 2 + 3e-200 * x, X * 1e200))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[9], [29], [28, 29]])
def test_a_target_that_is_nearly_all_zeros_gets_intervals(curve, rows):
    data, found = curve(lambda x: 1.0 * np.isin(np.arange(30), rows), X, 0)
    law = pf.fit_law(data, found, max_terms=2)
    assert all(c.low < c.value < c.high for c in law.constants)
    assert np.isfinite(law.interval(data).high.pint.magnitude.to_numpy(float)).all()


def test_many_zeros_do_not_pull_a_polynomial_to_zero(curve):
    law = pf.fit_law(*curve(lambda x: np.maximum(x - 4, 0), X, 0), polynomial=True)
    assert law.error.fitted < 0.3 * law.error.constant


def test_a_case_with_nearly_all_rows_is_not_held_out(curve):
    law = pf.fit_law(*curve(lambda x: 2 + 3 * x, X, case=[*"a" * 28, "b", "c"]), polynomial=True)
    assert law.error.held_out is None
    assert sorted(c.value for c in law.constants) == pytest.approx([2, 3], rel=0.03)


@pytest.mark.parametrize(
    ("end", "value"), [(np.int64(0), 2), (sp.S.Zero, 2), (sp.oo, 3 * sp.Symbol("x"))]
)
def test_a_limit_may_end_at_a_numpy_or_sympy_number(curve, end, value):
    data, found = curve(lambda x: 2 + 3 * x, X)
    law = pf.fit_law(data, found, limits={("x", end): value}, polynomial=True)
    assert law == pf.fit_law(data, found, limits={("x", float(end)): value}, polynomial=True)
