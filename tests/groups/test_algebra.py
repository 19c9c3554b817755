from fractions import Fraction
from itertools import combinations

import numpy as np
import pint
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from physfeat.errors import UnitError
from physfeat.groups.dimensions import Dimensions, dimension, dimension_of
from physfeat.groups.exact import echelon, null_space, solve
from physfeat.groups.group import Group
from physfeat.groups.span import Span, ray, rays

Unit = pint.get_application_registry().Unit
row = st.tuples(*[st.sampled_from([0, 0, 1, -1, 2, -3]).map(Fraction)] * 6)
matrices = st.lists(row, min_size=1, max_size=4)


def circuits_by_trial(rows):
    """The null vectors of each smallest dependent set of columns."""
    matrix, found = sp.Matrix(rows), {}
    for size in range(1, 7):
        for columns in combinations(range(6), size):
            if not any(set(smaller) <= set(columns) for smaller in found):
                for vector in matrix[:, list(columns)].nullspace():
                    entries = dict(zip(columns, map(Fraction, vector), strict=True))
                    found[columns] = ray([entries.get(i, Fraction(0)) for i in range(6)])
    return sorted(found.values())


@given(matrices)
def test_echelon_form_and_solutions_agree_with_sympy(rows):
    reduced, pivots = sp.Matrix(rows).rref()
    assert echelon(rows) == ([tuple(reduced.row(i)) for i in range(len(pivots))], list(pivots))
    right = [Fraction(1)] * len(rows)
    x = solve(rows, right, 6)
    if sp.Matrix(rows).row_join(sp.Matrix(right)).rank() > len(pivots):
        assert x is None
    else:
        assert list(np.array(rows) @ x) == right


@given(matrices)
def test_the_sparsest_groups_are_all_found(rows):
    expected = circuits_by_trial(rows)
    assert Dimensions(tuple("abcdef"), (), tuple(rows)).circuits == expected
    assert Span().plus(map(ray, null_space(rows, 6))).sparse == expected


def test_scales_of_a_velocity_in_wall_flow():
    space = Dimensions.of({"y": Unit("m"), "nu": Unit("m^2/s"), "dudy": Unit("1/s")})
    found = {space.group(v).text for v in space.scales(dimension(Unit("m/s")))}
    assert found == {"nu/y", "y*dudy", "sqrt(nu*dudy)"}
    assert space.scales(dimension(Unit("kg"))) == []


def test_fractional_dimensions_are_exact():
    assert dimension(Unit("s/m^(1/3)")) == {"time": 1, "length": Fraction(-1, 3)}


def test_a_sum_of_unlike_quantities_is_refused():
    group = Group({"gap": 1}, sums={"gap": {"y": 1, "t": -1}})
    with pytest.raises(UnitError, match="'gap' adds"):
        dimension_of(group, {"y": Unit("m"), "t": Unit("s")})


def test_a_direction_is_in_coprime_integers_and_starts_positive():
    assert ray([0, Fraction(-2, 3), Fraction(4, 5)]) == (0, 5, -6)
    assert rays(np.array([[0, -10, 12], [0, 0, 0]])).tolist() == [[0, 5, -6], [0, 0, 0]]
