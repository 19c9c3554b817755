import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import physfeat as pf
from physfeat import rans
from physfeat.rans import Closure, Term

STRESS = Closure({Term("T1", f_d=1): -0.3, Term("T2"): -2.0, Term("T3", I1=1): 40.0})
PRODUCTION = Closure({Term("R"): 0.2, Term("R", chi=1, f_d=1): 1.5})


def assert_same(found, expected, rtol=1e-8):
    assert list(found.terms) == list(expected.terms)
    assert_allclose(list(found.terms.values()), list(expected.terms.values()), rtol=rtol)


def test_planted_closure_is_recovered_and_holds_on_unseen_flows(random_fields, planted):
    flows = [planted(f"flow {i}", random_fields(i), STRESS + PRODUCTION) for i in range(2)]
    for fit, truth in (rans.fit_anisotropy, STRESS), (rans.fit_production, PRODUCTION):
        result = fit(flows)
        assert_same(result.closure, truth)
        assert result.front[result.pick].held_out < 1e-9


def test_higher_tensors_are_found_in_three_dimensions(random_fields, planted):
    truth = Closure({Term("T5"): 3.0, Term("T8", I1=1): 50.0})
    terms = rans.library([f"T{n}" for n in range(1, 11)], ["I1", "I2"], degree=1)
    assert_same(rans.fit_anisotropy([planted("a", random_fields(), truth)], terms).closure, truth)


def test_planted_closure_is_recovered_on_the_hill(public_data, planted):
    t = pd.read_csv(public_data / "rans/ph5600_alpha10.csv.gz")
    fields = {
        "gradient": np.moveaxis([[t.dUdx, t.dUdy], [t.dVdx, t.dVdy]], -1, 0),
        "convention": "dUi/dxj",
        "omega": t.omega_frozen,
    } | {name: t[name] for name in ("k", "nu", "wall_distance", "volume")}
    hill = planted("hill", fields, STRESS + PRODUCTION)
    assert_same(rans.fit_anisotropy([hill]).closure, STRESS)
    fit = rans.fit_production([hill])
    assert_same(fit.closure, PRODUCTION)
    assert sum(fit.left_out["hill"].values()) == (t.k <= 0).sum() == 15


def test_the_duct_gets_the_term_that_drives_secondary_flow(public_data):
    t = pd.read_csv(public_data / "rans/duct_AR1_Ret180.csv.gz")
    gradient = [[0 * t.U, t[f"d{u}dy"], t[f"d{u}dz"]] for u in "UVW"]
    stress = np.moveaxis([[t.uu, t.uv, t.uw], [t.uv, t.vv, t.vw], [t.uw, t.vw, t.ww]], -1, 0)
    scales = {name: t[name] for name in ("k", "wall_distance", "volume")}
    gradient = np.moveaxis(gradient, -1, 0)
    duct = rans.Flow(
        "duct", gradient, "dUi/dxj", omega=t.omega_sst, nu=1.5e-5, stress=stress, **scales
    )
    fit = rans.fit_anisotropy([duct])
    assert [term.part for term in fit.front[0].closure.terms] == ["T2"]

    # Secondary flow is driven by vv - ww, which an eddy viscosity all but misses.
    def error(closure):
        b = duct.anisotropy(closure)
        modelled = 2 * t.k * (b[:, 1, 1] - b[:, 2, 2])
        return np.average((modelled - (t.vv - t.ww)) ** 2, weights=t.volume)

    assert error(fit.closure) < 0.5 * error(Closure())


@pytest.mark.parametrize("field", ["k", "omega", "gradient", "stress", "residual"])
@pytest.mark.parametrize("factor", [1e4, 1e-4, -1, np.nan, 1e300])
def test_bad_cells_cannot_wreck_a_fit(random_fields, planted, field, factor):
    fields = random_fields()
    clean = planted("a", fields, STRESS + PRODUCTION)
    fields |= {"stress": clean.stress.copy(), "residual": clean.residual.copy()}
    fields[field][::50] *= factor
    flow = rans.Flow("a", **fields)
    fits = rans.fit_anisotropy([flow]), rans.fit_production([flow])
    assert_same(fits[0].closure + fits[1].closure, STRESS + PRODUCTION)
    assert all(sum(fit.left_out.get("a", {}).values()) <= 8 for fit in fits)


@pytest.mark.parametrize("fill", [-9999, 1e30])
def test_fill_values_in_the_gradient_draw_no_terms_of_their_own(random_fields, planted, fill):
    fields = random_fields()
    noise = np.random.default_rng(1).normal(1, 0.02, 400)
    fields["residual"] = planted("a", fields, PRODUCTION).residual * noise
    fields["gradient"][:8] = fill
    fit = rans.fit_production([rans.Flow("a", **fields)])
    assert_same(fit.closure, PRODUCTION, rtol=0.02)
    assert fit.left_out["a"]["the gradient is over 100 times omega"] == 8


def test_cells_count_by_volume_and_flows_equally(random_fields):
    def flow(name, factors, volume, scale=1.0):
        fields = random_fields(count=1) | {"volume": volume}
        fields["gradient"] = np.repeat(fields["gradient"], len(factors), axis=0)
        fields |= {"k": scale, "omega": 10, "wall_distance": 1}
        production = rans.Flow(name, **fields).cells.production
        return rans.Flow(name, **fields, residual=production * factors)

    uneven = flow("a", [1, 2] * 10, [3, 1] * 10)
    assert_same(rans.fit_production([uneven], [Term("R")]).closure, Closure({Term("R"): 1.25}))
    fit = rans.fit_production([flow("a", [1] * 5, 1), flow("b", [2] * 90, 7, 1e3)], [Term("R")])
    assert_same(fit.closure, Closure({Term("R"): 1.2}))  # the least of (c - 1)² + (c/2 - 1)²
    assert fit.front[0].held_out == pytest.approx(np.sqrt((1 + 0.25) / 2))


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_a_noisy_fit_ignores_frame_units_and_cell_order(random_fields, planted, seed):
    rng, fields = np.random.default_rng(seed), random_fields()
    noise = rng.normal(scale=0.01, size=(400, 3, 3))
    fields["stress"] = planted("a", fields, STRESS).stress + noise + noise.mT
    turn, order = Rotation.random(random_state=seed).as_matrix(), rng.permutation(400)
    metre, second = 1e3, 1 / 60
    other = fields | {
        "gradient": turn @ fields["gradient"][order] @ turn.T / second,
        "stress": turn @ fields["stress"][order] @ turn.T * (metre / second) ** 2,
        "k": fields["k"][order] * (metre / second) ** 2,
        "omega": fields["omega"][order] / second,
        "nu": fields["nu"] * metre**2 / second,
        "wall_distance": fields["wall_distance"][order] * metre,
        "volume": fields["volume"][order] * metre**3,
    }
    first, second = (rans.fit_anisotropy([rans.Flow("a", **f)]).closure for f in (fields, other))
    assert_same(second, first, rtol=1e-6)


def test_groups_that_are_only_rounding_are_never_chosen():
    """In slow parallel shear, Q and f_lim are zero in any frame."""
    rng, fits = np.random.default_rng(0), []
    gradient = rng.uniform(0.5, 2, (100, 1, 1)) * np.eye(3, k=2)
    scales = {"k": 1, "omega": rng.uniform(10, 20, 100), "nu": 1e-2, "wall_distance": 0.5}
    residual = rng.normal(0.3, 0.05, 100) * gradient[:, 0, 2] ** 2 / scales["omega"]
    for turn in np.eye(3), Rotation.random(random_state=1).as_matrix():
        flow = rans.Flow("a", turn @ gradient @ turn.T, "dUi/dxj", **scales, residual=residual)
        fits.append(rans.fit_production([flow]))
    assert not {"Q", "f_lim"} & {g for fit in fits for c in fit.front for g in c.closure.groups}
    with pytest.raises(pf.PhysfeatError, match="zero on all the flows"):
        rans.calibrate(Closure(), [Term("R", Q=1)], [], [flow])


def test_a_large_flow_is_fitted_on_all_its_cells(random_fields, planted, monkeypatch):
    flows = []
    for seed in range(2):
        fields = random_fields(seed, 3000)
        noise = np.random.default_rng(seed + 2).normal(scale=0.002, size=(3000, 3, 3))
        fields["stress"] = planted("a", fields, STRESS).stress + noise + noise.mT
        fields["gradient"][::50] *= 1e4
        fields["stress"][1::100] = np.diag([1, 0, 0])
        flows.append(rans.Flow(f"flow {seed}", **fields))
    whole = rans.fit_anisotropy(flows, max_terms=3)
    monkeypatch.setattr("physfeat.rans.rows.SAMPLE_CELLS", 300)
    sampled = rans.fit_anisotropy(flows, max_terms=3)
    assert_same(sampled.closure, STRESS, rtol=0.02)
    assert_same(sampled.closure, whole.closure)
    left_out = {"the gradient is over 100 times omega": 60, "far from any fit": 30}
    assert sampled.left_out["flow 0"] == whole.left_out["flow 0"]
    assert left_out.items() <= sampled.left_out["flow 0"].items()
    assert sampled.front[-1].held_out == pytest.approx(whole.front[-1].held_out)


def test_realisability_is_the_share_of_volume():
    shear = [[[0, 3], [0, 0]], [[0, 0.3], [0, 0]]]
    flow = rans.Flow("a", shear, "dUi/dxj", k=1, omega=10, nu=1e-5, wall_distance=1, volume=[1, 3])
    assert flow.realisable() == 1
    assert flow.realisable(Closure({Term("T2"): -10})) == 0.75  # b_yy = -0.45 in the first cell


def test_fits_refuse_what_they_cannot_use(random_fields, planted):
    flow = planted("a", random_fields(), STRESS)
    for call, message in [
        (lambda: rans.fit_anisotropy([rans.Flow("a", **random_fields())]), "has no stress"),
        (lambda: rans.fit_anisotropy([flow, flow]), "its own name"),
        (lambda: rans.fit_anisotropy([flow], [Term("R")]), "fit_production"),
        (lambda: rans.fit_anisotropy([flow], ["T1"]), "list of rans.Term"),
        (lambda: rans.fit_production([flow]), "nothing to fit"),
        (lambda: rans.library(["R"], degree=50), "Lower the degree"),
        (lambda: Term("T11"), "'T1' to 'T10'"),
        (lambda: Term("R", Re=1), "no group 'Re'"),
        (lambda: Term("R", I1=0.5), "whole number"),
        (lambda: Closure({Term("R"): np.nan}), "finite number"),
    ]:
        with pytest.raises(pf.PhysfeatError, match=message):
            call()


def test_a_closure_prints_saves_and_loads(tmp_path, monkeypatch):
    closure = STRESS + PRODUCTION + Closure({Term("R"): -1 / 3})
    assert repr(closure) == (
        "R = (-0.1333 + 1.5 chi f_d) k tau S^2; b = (-0.3 f_d) T1 + (-2) T2 + (40 I1) T3"
    )
    assert float(closure.expr["R"].subs({"chi": 1, "f_d": 2})) == pytest.approx(3.2 - 1 / 3)
    closure.save(path := tmp_path / "closure.json")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Closure.load(path) == Closure.load("~/closure.json") == closure
    with pytest.raises(pf.PhysfeatError, match="already exists"):
        closure.save(path)
    path.write_text(path.read_text().replace("f_d", "exit()"))
    with pytest.raises(pf.PhysfeatError, match="not a saved closure"):
        Closure.load(path)
