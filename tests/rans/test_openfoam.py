"""The exported libraries, built and run. Without OpenFOAM, only their source is checked."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pint_pandas  # noqa: F401 - registers the dtype
import pytest
from numpy.testing import assert_allclose

import physfeat as pf
from physfeat import rans
from physfeat.rans import Closure, Term
from physfeat_openfoam import Case, Workbench, build, command

TUTORIAL = "verificationAndValidation/turbulenceModels/planeChannel/setups.orig"
NU = 1 / 395  # of the tutorial, whose half-height is 1
CORRECTION = Closure({Term("R", chi=1): 0.6, Term("T1", f_d=1): -0.3, Term("T2"): -3})


def test_an_export_is_a_folder_for_wmake(tmp_path):
    files = pf.export(Closure({Term("R"): 1 / 3}), "openfoam", name="kOmegaSSTMine", to=tmp_path)
    assert "LIB = $(FOAM_USER_LIBBIN)/libkOmegaSSTMine" in (tmp_path / "Make/files").read_text()
    assert "fitted[] = {0.3333333333333333}" in files["terms.C"]


@pytest.mark.parametrize(
    "name", ["kOmegaSST", "kOmegaSSTLM", "tensor", "kOmegaSST$(x)", "kOmegaSSTa\n"]
)
def test_a_name_must_be_new_and_plain(name):
    with pytest.raises(pf.PhysfeatError, match="cannot name"):
        pf.export(Closure(), "openfoam", name=name)


def test_missing_openfoam_names_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("PHYSFEAT_OPENFOAM", str(tmp_path))
    with pytest.raises(pf.PhysfeatError, match="install-openfoam"):
        Workbench()


@pytest.fixture(scope="module")
def bench():
    """Where PHYSFEAT_OPENFOAM is set, a broken installation fails instead of skipping."""
    if not os.environ.get("PHYSFEAT_OPENFOAM"):
        pytest.skip("needs OpenFOAM: run scripts/install-openfoam.sh, and set PHYSFEAT_OPENFOAM")
    with Workbench() as bench:
        yield bench


def run(case, *words):
    done = subprocess.run(command(*words), cwd=case, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:] + done.stderr[-1500:]
    return done.stdout


def edit(path, **entries):
    with rans.foamlib().FoamFile(path) as file:
        file.update(entries)


def tutorial(case, iterations, relaxation=0.99, **mesh):
    """OpenFOAM's planeChannel, one cell long and less relaxed so that it converges sooner."""
    root = Path(run(".", "printenv", "WM_PROJECT_DIR").strip(), "tutorials", TUTORIAL)
    for part in ("common", "kOmegaSST"):
        shutil.copytree(root / part, case, dirs_exist_ok=True)
    (case / "0.orig").rename(case / "0")
    control, blocks = case / "system/controlDict", case / "system/blockMeshDict"
    control.write_text(control.read_text().partition("\nfunctions")[0])
    for name, value in ({"nx": 1} | mesh).items():
        blocks.write_text(re.sub(rf"(?m)^{name}\s.*;", f"{name} {value};", blocks.read_text()))
    edit(control, endTime=iterations, writeInterval=iterations)
    factors = {"U": relaxation, "k": 0.9, "omega": 0.9}
    solver = {"solver": "PBiCGStab", "preconditioner": "DILU", "tolerance": 1e-12, "relTol": 1e-3}
    with rans.foamlib().FoamFile(case / "system/fvSolution") as solution:
        solution["relaxationFactors"] = {"equations": factors}
        solution["solvers"].update(U=solver, k=solver, omega=solver)
        solution["solvers"]["p"] = solver | {"solver": "PCG", "preconditioner": "DIC"}
    run(case, "blockMesh")
    return case


def wall_units(log):
    """Re_tau and the bulk u+, from the pressure gradient that holds the tutorial's flow rate."""
    bulk, gradient = map(float, re.findall(r"Ubar = (\S+), pressure gradient = (\S+)", log)[-1])
    return np.sqrt(gradient) / NU, bulk / np.sqrt(gradient)


def built_in(re_tau, closure=None):
    first_centre = 0.00127  # of the tutorial's mesh
    return rans.solve_channel(re_tau, closure, first_y_plus=first_centre * re_tau).bulk


@pytest.fixture(scope="module")
def stock(bench, tmp_path_factory):
    case = tutorial(tmp_path_factory.mktemp("stock"), 1000)
    return case, run(case, "simpleFoam")


def test_the_built_in_sst_agrees_with_the_tutorial(stock):
    re_tau, bulk = wall_units(stock[1])
    assert rans.solve_channel(re_tau).bulk == pytest.approx(bulk, rel=0.003)


@pytest.mark.parametrize("closure", [Closure(), Closure({Term("T2", I3=-1): 0})], ids=repr)
def test_no_correction_is_stock_sst_with_traps_on(bench, stock, tmp_path, closure):
    bench.install(closure, tutorial(tmp_path, 1000))
    log = run(tmp_path, "env", "FOAM_SIGFPE=true", "simpleFoam")
    assert "trapFpe" in log
    assert "Selecting RAS turbulence model kOmegaSSTFitted" in log
    ours, theirs = (rans.read_fields(c / "1000", ["U", "k", "nut"]) for c in (tmp_path, stock[0]))
    for name in ours:
        assert_allclose(ours[name].magnitude, theirs[name].magnitude, rtol=1e-9, atol=1e-12)


def test_undefined_terms_do_not_trap(bench, tmp_path):
    """The tutorial starts with uniform flow and nut = 0, where these divide by zero."""
    terms = [Term("R", I1=-1), Term("T1", I3=-2, chi=-1, f_lim=-1), Term("T2", Q=1, P_eps=1)]
    bench.install(Closure(dict.fromkeys(terms, 1e-3)), tutorial(tmp_path, 1))
    assert "trapFpe" in run(tmp_path, "env", "FOAM_SIGFPE=true", "simpleFoam")
    assert (rans.read_fields(tmp_path / "1", "k")["k"].magnitude > 0).all()


def test_a_correction_acts_as_in_the_built_in_solver(bench, tmp_path):
    bench.install(CORRECTION, tutorial(tmp_path, 1000))
    re_tau, bulk = wall_units(run(tmp_path, "simpleFoam"))
    assert bulk == pytest.approx(built_in(re_tau, CORRECTION), rel=0.002)
    assert bulk < 0.98 * built_in(re_tau)


def test_every_tensor_and_group_matches_python_in_three_dimensions(bench, tmp_path):
    case = tutorial(tmp_path, 1, nx=3, ny=3, nz=3, yExpansion=1.0)
    for path in [case / "system/blockMeshDict", *(case / "0").iterdir()]:
        text = path.read_text().replace("$internalField", "uniform 1")
        path.write_text(re.sub(r"type\s+empty", "type symmetry", text))
    run(case, "blockMesh")
    rng = np.random.default_rng(0)
    ranges = {"U": (-1, 1, (54, 3)), "k": (0.01, 1, 54), "omega": (3, 20, 54)}
    ranges["nut"] = (0, 0.05, 54)
    for name, arguments in ranges.items():
        rans.foamlib().FoamFieldFile(case / "0" / name).internal_field = rng.uniform(*arguments)
    terms = [Term(f"T{n}") for n in range(1, 11)] + [Term("T2", **{g: 1}) for g in rans.GROUPS]
    closure = Closure(dict(zip(terms, rng.uniform(1, 2, len(terms)), strict=True)))
    bench.install(closure, case)
    for function in ("grad(U)", "writeCellCentres", "turbulenceFields(R)"):
        run(case, "simpleFoam", "-postProcess", "-time", "0", "-func", function)

    names = ["grad(U)", "k", "omega", "nut", "Cy", "turbulenceProperties:R"]
    gradient, k, omega, nut, y, stress = rans.read_fields(case / "0", names).values()
    y = 1 - abs(y.magnitude - 1)
    flow = rans.Flow("box", gradient, "dUj/dxi", k=k, omega=omega, nut=nut, nu=NU, wall_distance=y)
    assert_allclose(rans.anisotropy(stress.magnitude), flow.anisotropy(closure), atol=1e-10)


def test_cases_are_ranked_and_the_converged_one_is_kept(bench, stock, tmp_path):
    bench.install(CORRECTION, truth := tutorial(tmp_path / "truth", 1000))
    run(truth, "simpleFoam")
    before = {path: path.stat().st_mtime_ns for path in stock[0].rglob("*")}
    case = Case(bench, stock[0], rans.read_fields(truth / "1000", "U")["U"])
    ranking = rans.rank([Closure(), CORRECTION], [case], tolerance=0.1)
    assert ranking.closure == CORRECTION
    assert [score.mean for score in ranking.scores] == pytest.approx([0, 1], abs=0.005)

    kept = tmp_path / "kept"
    assert case.solve(CORRECTION, to=kept).error < 0.005
    assert (kept / "library/terms.C").read_text() == pf.export(CORRECTION, "openfoam")["terms.C"]
    assert "kOmegaSSTFitted" in run(kept, "simpleFoam", "-dry-run")
    with pytest.raises(pf.PhysfeatError, match="already holds files"):
        case.solve(CORRECTION, to=kept)
    with pytest.raises(rans.Diverged):
        Case(bench, stock[0], case.sst + 1e-9, max_iterations=50).solve(CORRECTION)
    assert before == {path: path.stat().st_mtime_ns for path in stock[0].rglob("*")}


@pytest.fixture(scope="module")
def wall_library(bench, log_law, tmp_path_factory):
    return build(pf.export(log_law, "openfoam"), tmp_path_factory.mktemp("wall"))


@pytest.mark.parametrize("cells", [4, 10, 60], ids=["log layer", "below the range", "sublayer"])
def test_the_wall_function_imposes_the_fitted_law(wall_library, log_law, tmp_path, cells):
    case = tutorial(tmp_path, 3000, 0.9, ny=cells, yExpansion=1.0)
    edit(case / "system/controlDict", libs=[f'"{wall_library}"'])
    nut = case / "0/nut"
    nut.write_text(nut.read_text().replace("nutLowReWallFunction", "nutFittedWallFunction"))
    # A start from rest has U y/nu = 0 at the wall.
    rans.foamlib().FoamFieldFile(case / "0/U").internal_field = np.zeros(3)
    re_tau, _ = wall_units(run(case, "env", "FOAM_SIGFPE=true", "simpleFoam"))
    u_plus = rans.read_fields(case / "3000", "U")["U"].magnitude[0, 0] / (re_tau * NU)
    assert u_plus == pytest.approx(rans.WallLaw.of(log_law).velocity(re_tau / cells / 2), rel=1e-3)
    assert "nutFittedWallFunction" in (case / "3000/nut").read_text()


def test_a_solver_for_two_fluids_feels_the_extra_stress(bench, stock, tmp_path):
    """With one fluid throughout, interFoam must take the same step as pimpleFoam."""
    fluid = f"{{ transportModel Newtonian; nu {NU}; rho 1000; }}"
    entries = {
        "constant/transportProperties": f"phases (a b); a {fluid} b {fluid} sigma 0;",
        "system/fvSchemes": "ddtSchemes { default Euler; } divSchemes { default Gauss linear; }",
        "system/fvSolution": """PIMPLE { pRefCell 0; pRefValue 0; momentumPredictor yes; }
            relaxationFactors { equations { U 1; } }
            solvers { ".*" { solver PBiCGStab; preconditioner diagonal; tolerance 1e-14; }
            alpha.a { nAlphaCorr 1; nAlphaSubCycles 1; cAlpha 0; } }""",
    }
    steps = []
    for solver in ("pimpleFoam", "interFoam"):
        case = tutorial(tmp_path / solver, 1)
        for name in ("U", "k", "omega", "nut"):
            shutil.copy(stock[0] / "1000" / name, case / "0")
        (case / "constant/fvOptions").unlink()
        bench.install(Closure({Term("T1"): -0.3}), case)
        edit(case / "system/controlDict", deltaT=1e-6, endTime=1e-6, writePrecision=16)
        edit(case / "system/controlDict", maxAlphaCo=1)
        for name, text in entries.items():
            (case / name).write_text((case / name).read_text() + text)
        p = (case / "0/p").read_text()
        (case / "0/alpha.a").write_text(re.sub(r"\[.*\];", "[0 0 0 0 0 0 0];", p))
        (case / "0/p_rgh").write_text(re.sub(r"\[.*\];", "[1 -1 -2 0 0 0 0];", p))
        (case / "constant/g").write_text(
            "FoamFile { format ascii; class uniformDimensionedVectorField; object g; }\n"
            "dimensions [0 1 -2 0 0 0 0]; value (0 0 0);"
        )
        run(case, solver)
        before, after = (rans.read_fields(case / t, "U")["U"].magnitude for t in ("0", "1e-06"))
        steps.append((after - before)[:, 0] / 1e-6)
    assert np.abs(steps[0] + 1).max() > 1  # SST's own stress alone gives about -1 throughout
    assert_allclose(steps[1], steps[0], atol=0.01)


def test_constants_beside_the_models_name_are_kept(bench, tmp_path):
    case = tutorial(tmp_path, 1)
    rans.foamlib().FoamFile(case / "constant/turbulenceProperties")["RAS", "a1"] = 0.355
    edit(case / "system/controlDict", libs='"libfvOptions.so"')
    bench.install(Closure(), case)
    log = run(case, "simpleFoam")
    assert re.search(r"\ba1 +0.355;", log)
    assert "Could not load" not in log


def test_a_case_takes_units_odd_paths_and_late_times(bench, stock, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    source = shutil.copytree(stock[0], tmp_path / "my case's $folder")
    (source / "1000").rename(source / "1e+06")
    u = rans.read_fields(stock[0] / "1000", "U")["U"].m_as("mm/s")
    reference = pd.DataFrame(u[:, :2] + 100).astype("pint[mm/s]")
    solution = Case(bench, f"~/{source.name}", reference).solve(Closure(), to="~/kept here")
    assert solution.error == pytest.approx(1, abs=0.01)
    assert_allclose(solution.velocity, u / 1000, atol=0.01)
    assert (tmp_path / "kept here/system/controlDict").is_file()
    with pytest.raises(pf.PhysfeatError, match="uses kOmegaSSTFitted"):
        Case(bench, "~/kept here", reference)


def test_an_interrupted_copy_leaves_no_half_case(bench, stock, tmp_path, monkeypatch):
    def copy(source, target, original=shutil.copyfile, **options):
        original(source, target, **options)
        if tmp_path in Path(target).parents:
            raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "copyfile", copy)
    case = Case(bench, stock[0], rans.read_fields(stock[0] / "1000", "U")["U"] * 1.1)
    with pytest.raises(KeyboardInterrupt):
        case.solve(Closure(), to=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["my folder", "a$b", "it's (new)"])
def test_a_build_stays_in_its_folder_and_spares_other_libraries(bench, tmp_path, name):
    (folder := tmp_path / name).mkdir()
    (folder / "libOther.so").write_text("kept")
    files = {"a.C": "int a;\n", "Make/files": "a.C\nLIB = $(FOAM_USER_LIBBIN)/liba\n"}
    assert build(files | {"Make/options": ""}, str(folder)) == folder / "liba.so"
    assert (folder / "libOther.so").read_text() == "kept"
    assert list(tmp_path.iterdir()) == [folder]
