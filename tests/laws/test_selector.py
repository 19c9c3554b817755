from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from physfeat import PhysfeatError
from physfeat.laws.monomials import Monomials
from physfeat.laws.selector import DenseLibrary, select


def best(front):
    return min(front, key=lambda subset: subset.score)


def rss(columns, target):
    return np.sum((target - columns @ np.linalg.lstsq(columns, target)[0]) ** 2)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("forced", [(), (5,)])
def test_front_matches_exhaustive_search(seed, forced):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(60, 12)) + 2 * rng.normal(size=(60, 1))
    target = matrix @ rng.normal(size=12) + rng.normal(size=60)
    front = select(DenseLibrary(matrix), target, max_terms=5, forced=forced)
    assert [len(subset.indices) for subset in front] == list(range(len(forced), 6))
    for subset in front[1:]:
        rivals = [c for c in combinations(range(12), len(subset.indices)) if {*forced} <= {*c}]
        assert subset.indices == min(rivals, key=lambda c: rss(matrix[:, c], target))
        columns = matrix[:, subset.indices]
        assert subset.rss == pytest.approx(rss(columns, target))
        assert subset.coefficients == pytest.approx(np.linalg.lstsq(columns, target)[0])


def test_a_decoy_that_greedy_search_takes_first_is_dropped():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 30))
    target = matrix[:, :3].sum(axis=1)
    matrix[:, 9] = target + 0.1 * rng.normal(size=200)
    front = select(DenseLibrary(matrix), target, max_terms=8, width=1)
    assert front[1].indices == (9,)
    assert front[-1].indices == (0, 1, 2)
    assert [subset.exact for subset in front] == [False, False, False, True]


def test_a_term_of_one_part_in_a_trillion_is_found():
    matrix = np.random.default_rng(1).uniform(1, 2, (300, 2000))
    front = select(DenseLibrary(matrix), matrix[:, [4, 70, 900]] @ [1, 1e-6, 1e-12], max_terms=6)
    assert front[-1].indices == (4, 70, 900)
    assert front[-1].coefficients == pytest.approx([1, 1e-6, 1e-12], rel=1e-2, abs=0)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_the_cheaper_of_equal_terms_wins(noise):
    rng = np.random.default_rng(2)
    matrix = np.repeat(rng.normal(size=(100, 2)), 40, axis=1) * rng.uniform(1, 9, 80)
    costs = np.full(80, 9.0)
    costs[[17, 63]] = 8
    target = matrix[:, 0] + matrix[:, 79] + noise * rng.normal(size=100)
    front = select(DenseLibrary(matrix, costs), target, max_terms=5)
    assert front[-1].indices == (17, 63)  # and no third column is independent
    assert front[-1].cost == 16


def test_less_evidence_buys_fewer_terms():
    rng = np.random.default_rng(3)
    matrix = rng.normal(size=(1000, 20))
    target = matrix[:, :2] @ [1, 0.005] + 0.01 * rng.normal(size=1000)
    library = DenseLibrary(matrix, 8)
    assert best(select(library, target, max_terms=4)).indices == (0, 1)
    assert best(select(library, target, max_terms=4, evidence=10)).indices == (0,)


def test_unusable_columns_are_never_chosen():
    rng = np.random.default_rng(4)
    matrix = rng.normal(size=(30, 5))
    matrix[:, 0], matrix[3, 1], matrix[4, 2] = 0, np.nan, np.inf
    assert select(DenseLibrary(matrix), rng.normal(size=30), max_terms=5)[-1].indices == (3, 4)


def test_bad_input_is_refused():
    library = DenseLibrary(np.ones((3, 2)))
    with pytest.raises(PhysfeatError, match="not finite"):
        select(library, [1, np.nan, 2], max_terms=2)
    with pytest.raises(PhysfeatError, match="independent"):
        select(library, [1, 3, 2], max_terms=2, forced=[0, 1])


@pytest.mark.parametrize("patience", [None, 2])
def test_a_library_too_large_to_search_whole_is_screened(patience):
    rng = np.random.default_rng(5)
    matrix = rng.uniform(3, 4, (1500, 3000))
    true = (5, 800, 1700, 2999)
    target = matrix[:, true] @ [1, -1, 0.1, 0.01] + 1e-3 * rng.normal(size=1500)
    front = select(DenseLibrary(matrix, 15), target, max_terms=9, patience=patience)
    assert best(front).indices == true
    assert len(front) == (10 if patience is None else 7)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([1, 30, 200]))
def test_scale_and_order_do_not_matter(seed, decades):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(1, 2, (50, 25))
    target = matrix[:, :4] @ rng.normal(size=4) + 0.05 * rng.normal(size=50)
    scales, order = 10 ** rng.uniform(-decades, decades, 25), rng.permutation(25)
    plain = select(DenseLibrary(matrix), target, max_terms=5)
    moved = select(DenseLibrary((matrix * scales)[::-1, order]), 1e-40 * target[::-1], max_terms=5)
    assert [set(s.indices) for s in plain] == [set(order[list(s.indices)]) for s in moved]


@pytest.mark.parametrize(("features", "degree"), [(1, 1), (1, 5), (6, 1), (20, 2), (4, 3), (5, 6)])
def test_monomials_agree_with_the_library_built_in_full(features, degree):
    rng = np.random.default_rng(6)
    x, weight = rng.uniform(-1, 1, (100, features)), rng.uniform(1, 2, 100)
    library = Monomials(x, degree, weight)
    everything = np.arange(library.size)
    full = PolynomialFeatures(degree).fit(x)
    place = {tuple(power): at for at, power in enumerate(full.powers_)}
    order = [place[tuple(power)] for power in library.powers(everything)]
    assert order[0] == 0
    assert sorted(order) == list(range(len(place)))
    matrix = full.transform(x)[:, order] * weight[:, None]
    np.testing.assert_allclose(library.columns(everything), matrix)

    q = np.linalg.qr(np.column_stack([weight, rng.normal(size=(100, 2))])).Q
    basis, residual = q[:, :2], q[:, 2]
    drops = [1 - rss(np.column_stack([basis, column]), residual) for column in matrix.T[1:]]
    np.testing.assert_allclose(library.screen(residual, basis)[1:], drops, atol=1e-10)


def test_a_large_screening_leads_with_the_true_term_at_any_size_of_residual():
    x = np.random.default_rng(0).uniform(-1, 1, (3000, 8))
    library = Monomials(x, 4, np.ones(3000))
    term = x[:, 1] ** 2 * x[:, 5] * x[:, 6]
    basis = np.full((3000, 1), 3000**-0.5)
    for size in (1, 1e-60):
        best = library.screen(size * (term - term.mean()), basis)[1:].argmax() + 1
        assert library.powers(np.array([best])).tolist() == [[0, 2, 0, 0, 0, 1, 1, 0]]


def test_two_terms_that_fit_only_together_are_found_among_pairs():
    rng = np.random.default_rng(0)
    target, shared = rng.standard_normal((2, 60))
    decoys = target[:, None] + rng.standard_normal((60, 30))
    library = DenseLibrary(np.column_stack([decoys, shared + 0.01 * target, shared]))
    assert not select(library, target, max_terms=2, width=2)[-1].exact
    best = select(library, target, max_terms=2, width=2, pairs=library.size)[-1]
    assert best.exact and best.indices == (30, 31)
