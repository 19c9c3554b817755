import numpy as np
import pandas as pd
import pint
import pint_pandas  # noqa: F401 - registers the dtype
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import physfeat as pf
from physfeat import rans

Q = pint.get_application_registry().Quantity
GROUPS = list(rans.GROUPS)


def test_simple_shear_by_hand():
    s, w = rans.strain_and_rotation([[[0, 2], [0, 0]]], "dUi/dxj")
    assert_allclose(s[0], [[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    assert_allclose(w[0], [[0, 1, 0], [-1, 0, 0], [0, 0, 0]])
    assert_allclose(np.ravel(list(rans.invariants(s, w).values())), [2, -2, 0, 0, -2])
    assert_allclose(rans.tensor_basis(s, w)["T2"][0], np.diag([-2, 2, 0]))


def test_basis_is_as_pope_wrote_it(random_fields):
    (s,), (w,) = rans.strain_and_rotation(random_fields(count=1)["gradient"], "dUi/dxj")
    s2, w2, eye = s @ s, w @ w, np.eye(3)
    pope = [
        s,
        s @ w - w @ s,
        s2 - eye * np.trace(s2) / 3,
        w2 - eye * np.trace(w2) / 3,
        w @ s2 - s2 @ w,
        w2 @ s + s @ w2 - 2 / 3 * eye * np.trace(s @ w2),
        w @ s @ w2 - w2 @ s @ w,
        s @ w @ s2 - s2 @ w @ s,
        w2 @ s2 + s2 @ w2 - 2 / 3 * eye * np.trace(s2 @ w2),
        w @ s2 @ w2 - w2 @ s2 @ w,
    ]
    assert_allclose(list(rans.tensor_basis(s, w).values()), pope, atol=1e-12)


def test_three_tensors_span_a_plane_flow():
    basis = rans.tensor_basis(*rans.strain_and_rotation([[0.3, 1.1], [-0.4, -0.3]], "dUi/dxj"))
    rows = np.reshape(list(basis.values()), (10, 9))
    assert np.linalg.matrix_rank(rows) == np.linalg.matrix_rank(rows[:3]) == 3


def test_the_convention_is_explicit(random_fields):
    gradient = random_fields()["gradient"]
    ours = rans.strain_and_rotation(gradient, "dUi/dxj")
    assert_allclose(rans.strain_and_rotation(gradient.mT, "dUj/dxi"), ours)
    with pytest.raises(pf.PhysfeatError, match="OpenFOAM"):
        rans.strain_and_rotation(gradient, "rows")


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_rotating_the_frame_keeps_groups_and_rotates_tensors(random_fields, seed):
    fields, turn = random_fields(seed, 20), Rotation.random(random_state=seed).as_matrix()
    flow = rans.Flow("a", **fields)
    turned = rans.Flow("b", **fields | {"gradient": turn @ fields["gradient"] @ turn.T})
    assert_allclose(turned.features().frame, flow.features().frame, atol=1e-12)
    for name in (f"T{n}" for n in range(1, 11)):
        expected = turn @ flow.cells.tensor(name) @ turn.T
        assert_allclose(turned.cells.tensor(name), expected, atol=1e-14)


def test_a_moving_observer_sees_the_same_features():
    def features(speed, time=0.7):
        axis = np.linspace(0, 1, 12)
        seen = np.meshgrid(axis - speed[0] * time, axis - speed[1] * time, indexing="ij")
        x, y = seen[0] + speed[0] * time, seen[1] + speed[1] * time
        velocity = [np.sin(x) * np.cos(y) + y - speed[0], -np.cos(x) * np.sin(y) - speed[1]]
        slopes = [np.gradient(u, seen[0][:, 0], seen[1][0]) for u in velocity]
        gradient = np.moveaxis(np.reshape(slopes, (2, 2, -1)), -1, 0)
        scales = {"k": 1 + x.ravel(), "omega": 5, "nu": 1e-3, "wall_distance": 0.1 + y.ravel()}
        return rans.Flow("vortex", gradient, "dUi/dxj", **scales).features().frame

    assert_allclose(features((30, -7)), features((0, 0)), atol=1e-9)


def test_groups_in_a_log_layer():
    y, u_tau = np.array([0.1, 1.0]), 2.0
    gradient = [[[0, u_tau / (0.41 * each)], [0, 0]] for each in y]
    k, omega = u_tau**2 / 0.3, u_tau / (0.3 * 0.41 * y)
    flow = rans.Flow("log", gradient, "dUi/dxj", k=k, omega=omega, nu=1e-9, wall_distance=y)
    data = flow.features()
    expected = {"P_eps": 1, "I1": 0.045, "Q": 0, "f_d": 0, "f_lim": 0, "Re_y": 2, "chi": 1}
    expected["f_o"] = 0
    assert_allclose(data.frame[list(expected)], [list(expected.values())] * 2, atol=1e-5)
    assert_allclose(data.frame["nut"], 0.41 * u_tau * y)
    assert data.units["tau"] == Q(1, "s").units
    assert all(data.units[name].dimensionless for name in GROUPS)


def test_units_do_not_matter(random_fields):
    fields = random_fields()
    other = {
        "gradient": Q(fields["gradient"] * 60, "1/min"),
        "k": pd.Series(fields["k"] * 1e4, dtype="pint[cm^2/s^2]"),
        "nu": Q(10_000, "mm^2/s"),
    }
    expected = rans.Flow("a", **fields).features().frame
    assert_allclose(rans.Flow("b", **fields | other).features().frame, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nu": Q(1e-3, "Pa*s")}, "nu is in .* density"),
        ({"k": np.ones(3)}, "k has shape"),
        ({"gradient": np.ones((400, 9))}, "gradient has shape"),
        ({"stress": np.ones((400, 2, 2))}, "stress has shape"),
        ({"volume": Q(1, "m^2")}, "volume is in .* Check the field"),
        ({"stress": np.tril(np.ones((400, 3, 3)))}, "stress is not symmetric"),
        ({"k": None}, "k is None"),
        ({"omega": "fast"}, "omega is not an array"),
    ],
)
def test_bad_fields_are_named(random_fields, change, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        rans.Flow("a", **random_fields() | change)


def test_units_inside_lists_and_masks_are_respected(random_fields):
    fields = random_fields(count=5)
    other = {
        "gradient": [Q(tensor * 60, "1/min") for tensor in fields["gradient"]],
        "k": np.ma.masked_array(fields["k"], [1, 0, 0, 0, 0]),
    }
    expected, found = (rans.Flow("a", **f).features().frame for f in (fields, fields | other))
    assert_allclose(found[1:], expected[1:], atol=1e-12)
    assert np.isnan(found["k"][0])


@pytest.mark.parametrize("name", ["k", "omega", "wall_distance"])
@pytest.mark.parametrize("value", [0, -1, np.inf, np.nan])
def test_a_bad_cell_has_no_groups(random_fields, name, value):
    fields = random_fields(count=3)
    fields[name][1] = value
    missing = rans.Flow("a", **fields).features().frame[["tau", "nut", *GROUPS]].isna()
    assert missing.mean(axis=1).tolist() == [0, 1, 0]


def test_f_lim_is_exactly_zero_where_the_time_scale_is_not_limited(random_fields):
    table = rans.Flow("a", **random_fields()).features().frame
    assert_allclose(table.f_lim, 1 - table.tau * table.omega, atol=1e-14)
    assert ((table.f_lim > 0) == (rans.A1 * table.omega < table.S)).all()


def test_features_of_a_large_mesh_are_those_of_its_cells(random_fields):
    fields = random_fields(count=20_000)
    last = {name: v[-5:] if isinstance(v, np.ndarray) else v for name, v in fields.items()}
    whole, part = rans.Flow("a", **fields), rans.Flow("b", **last)
    assert_allclose(whole.features().frame[-5:], part.features().frame, atol=1e-14)
    assert_allclose(whole.anisotropy()[-5:], part.anisotropy())


def test_realisable_agrees_with_the_eigenvalues():
    noise = np.random.default_rng(0).normal(scale=0.1, size=(2000, 3, 3))
    turn = Rotation.random(2000, random_state=0).as_matrix()
    b = noise + noise.mT
    assert (rans.realisable(b) == (np.linalg.eigvalsh(b)[:, 0] > -1 / 3)).all()
    for limit in ([2, -1, -1], [0.5, 0.5, -1]):  # turbulence of one component, and of two
        assert rans.realisable(turn @ np.diag(limit) @ turn.mT / 3).all()


def test_anisotropy_and_realisability():
    shear = [[1, 1.1, 0], [1.1, 1, 0], [0, 0, 1]]  # a correlation above 1
    b = rans.anisotropy([np.eye(3), np.diag([2, 0, 0]), shear, np.zeros((3, 3))])
    assert_allclose(b[:2], [np.zeros((3, 3)), np.diag([2, -1, -1]) / 3], atol=1e-15)
    assert rans.realisable(b).tolist() == [True, True, False, False]


def write_foam(path, kind, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"FoamFile {{ format ascii; class {kind}; object {path.name}; }}\n{body}\n")


def test_openfoam_fields_load_with_their_dimensions(tmp_path):
    pytest.importorskip("foamlib")
    write_foam(tmp_path / "constant/polyMesh/owner", "labelList", "4(0 1 0 1)")
    write_foam(tmp_path / "constant/polyMesh/neighbour", "labelList", "2(1 2)")
    fields = {
        "p": ("Scalar", "0 2 -2", "nonuniform List<scalar> 3(1 2 3)"),
        "omega": ("Scalar", "0 0 -1", "uniform 7"),
        "U": ("Vector", "0 1 -1", "uniform (1 2 3)"),
        "R": ("SymmTensor", "0 2 -2", "uniform (1 2 3 4 5 6)"),
        "grad(U)": ("Tensor", "0 0 -1", "uniform (1 2 3 4 5 6 7 8 9)"),
    }
    for name, (kind, powers, values) in fields.items():
        body = f"dimensions [{powers} 0 0 0 0]; internalField {values}; boundaryField {{}}"
        write_foam(tmp_path / "5" / name, f"vol{kind}Field", body)
    read = rans.read_fields(tmp_path / "5", fields)
    assert read["p"].m_as("m^2/s^2").tolist() == [1, 2, 3]
    assert read["omega"].m_as("1/min").tolist() == [420] * 3
    assert read["U"].m_as("m/s").tolist() == [[1, 2, 3]] * 3
    assert read["R"].magnitude.tolist() == [[[1, 2, 3], [2, 4, 5], [3, 5, 6]]] * 3
    assert read["grad(U)"].magnitude[2, 0].tolist() == [1, 2, 3]
    with pytest.raises(pf.PhysfeatError, match="no file"):
        rans.read_fields(tmp_path / "5", ["k"])


def test_compressed_fields_match_the_published_table(public_data):
    pytest.importorskip("foamlib")
    read = rans.read_fields(public_data / "openfoam/cbfs13700/0", ["U", "omega"])
    table = pd.read_csv(public_data / "rans/cbfs13700.csv.gz")
    assert_allclose(read["U"].m_as("m/s")[:, 0], table.U_sst, atol=1e-4)
    assert_allclose(read["omega"].m_as("1/s"), table.omega_sst, rtol=1e-4)
