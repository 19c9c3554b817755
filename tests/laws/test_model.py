"""The algebra of candidate laws, on random trees."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from closures import CLOSURES
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import physfeat as pf
from physfeat.laws import model
from physfeat.laws.algebra import normalised
from physfeat.laws.evaluate import evaluate
from physfeat.laws.model import Factor, Power, Term
from physfeat.laws.rows import usable_rows
from physfeat.laws.slopes import Curve
from physfeat.laws.writing import write

DATA = CLOSURES["series resistances"].data(30)
GROUPS = (pf.Group({"h1": 1, "h2": -1}, "a"), pf.Group({"h1": 1, "L": 1, "k": -1}, "Bi"))
POINTS = usable_rows(DATA, pf.Scaling("out", pf.Group({"h1": 1}), GROUPS), None)[0].points
SPACE = POINTS.space

numbers = st.sampled_from([0.37, 1.9, Fraction(1), Fraction(2), Fraction(1, 2)])
exponents = numbers | st.sampled_from([-0.6, Fraction(-1), Fraction(1, 3)])
monomials = st.builds(
    lambda i, j: SPACE.times(SPACE.power(SPACE.groups[0], i), SPACE.groups[1], j),
    st.sampled_from([0, 0, 1, -1, 0.5]),
    st.sampled_from([0, 0, 1]),
)
powers = st.lists(st.builds(Power, st.sampled_from(SPACE.groups), exponents), max_size=1).map(tuple)
functions = st.sampled_from([model.SUM, model.SUM, model.EXP, model.LOG, model.TANH, model.COS])


def products(inner):
    factor = st.builds(
        Factor, functions, st.lists(inner, min_size=1, max_size=3).map(tuple), exponents
    )
    return st.builds(Term, numbers, monomials, st.lists(factor, max_size=2).map(tuple), powers)


terms = st.recursive(
    st.builds(Term, numbers, monomials, st.just(()), powers), products, max_leaves=6
)
models = terms.map(lambda t: t._replace(monomial=SPACE.times(t.monomial, SPACE.scale)))


def tame_values(tree):
    with np.errstate(all="ignore"):
        values, weighted = Curve(tree, POINTS).at(model.fitted(tree))
        slopes = weighted(np.ones(len(POINTS)))
        assume((np.abs(values) > 1e-6).all() and (np.abs(values) < 1e8).all())
        assume((np.abs(slopes / values) < 1e3).all())
    return values, slopes


@settings(max_examples=100, phases=[Phase.generate])
@given(models)
def test_normalising_and_writing_keep_the_values(tree):
    expected, _ = tame_values(tree)
    with np.errstate(all="ignore"):
        tidy = normalised(tree, SPACE)
    assert model.values(tidy, POINTS) == pytest.approx(expected, rel=1e-6)
    scaling, form, constants = write(tidy, SPACE, DATA.units)
    groups = {group.name: group.values(POINTS.table) for group in scaling.groups}
    written = scaling.scale.values(POINTS.table) * evaluate(form, groups | constants)
    assert written == pytest.approx(expected, rel=1e-6)
    assert not form.atoms(sp.Float)


@given(models)
def test_slopes_match_finite_differences(tree):
    values, slopes = tame_values(tree)
    position = model.fitted(tree)
    assert Curve(tree, POINTS).start == position.tolist()
    assert values == pytest.approx(model.values(tree, POINTS), rel=1e-9)
    for step, slope in zip(1e-7 * np.eye(len(position)), slopes, strict=True):
        up, down = (model.with_fitted(tree, (position + s).tolist()) for s in (step, -step))
        difference = (model.values(up, POINTS) - model.values(down, POINTS)) / 2e-7
        assert difference / values == pytest.approx(slope / values, rel=1e-4, abs=1e-5)


def test_each_group_is_written_with_one_fitted_exponent():
    first, second = SPACE.groups
    tree = Term(1.5, SPACE.scale, (), (Power(first, 0.3), Power(SPACE.times(first, second), 0.4)))
    _, form, constants = write(tree, SPACE, DATA.units, rewrite=False)
    exponents = {str(power.base): constants[str(power.exp)] for power in form.atoms(sp.Pow)}
    assert exponents == pytest.approx({"a": 0.7, "Bi": 0.4})


def test_a_root_of_a_zero_has_finite_slopes(curve):
    points = usable_rows(*curve(lambda x: 1 + x, np.arange(9.0)), None)[0].points
    root = Factor(model.SUM, (Term(4.0, points.space.groups[0]),), Fraction(1, 2))
    with np.errstate(all="ignore"):
        _, slopes = Curve(Term(model.ONE, points.space.one, (root,)), points).at(np.array([4.0]))
        assert slopes(np.ones(9))[0] == pytest.approx(np.sqrt(points.table["x"]) / 4)
