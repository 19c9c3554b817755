"""How a run ends, with a shell script in place of simpleFoam."""

import os
import tempfile

import pytest

import physfeat as pf
from physfeat import rans
from physfeat_openfoam import Workbench, solver

pytest.importorskip("foamlib")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="OpenFOAM needs a POSIX system")


@pytest.fixture
def case(tmp_path, monkeypatch):
    """Makes a case whose solver reports the velocity `u` at time 40, and then runs `ending`."""

    def make(u, ending):
        for time, value in {"0": 1, "40": u}.items():
            (tmp_path / time).mkdir()
            (tmp_path / time / "U").write_text(
                "FoamFile { format ascii; class volVectorField; }\ndimensions [0 1 -1 0 0 0 0];\n"
                f"internalField nonuniform List<vector> 2(({value} 0 0) (1 0 0));\n"
            )
        program = tmp_path / "simpleFoam"
        program.write_text(f"#!/bin/sh\necho $$ >pid\necho 'Time = 41'\n{ending}\n")
        program.chmod(0o755)
        (tmp_path / "activate.sh").write_text(f"PATH='{tmp_path}':$PATH\n")
        monkeypatch.setenv("PHYSFEAT_OPENFOAM", str(tmp_path))
        return tmp_path

    return make


def test_a_flow_that_is_not_finite_has_blown_up(case):
    with pytest.raises(rans.Diverged, match="blew up"):
        solver.converge(case("nan", "exit 0"), 1e-3)


def test_a_solver_that_is_killed_says_nothing_about_the_closure(case):
    with pytest.raises(pf.PhysfeatError, match="SIGKILL") as caught:
        solver.converge(case(2, "kill -KILL $$"), 1e-3)
    assert not isinstance(caught.value, rans.Diverged)


def test_an_interrupt_ends_the_solver(case, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    folder = case(2, "exec sleep 60")
    monkeypatch.setattr(solver, "_remaining", interrupt)
    with pytest.raises(KeyboardInterrupt):
        solver.converge(folder, 1e-3)
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder / "pid").read_text()), 0)


def test_a_temporary_folder_that_openfoam_refuses_is_named(case, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(case(1, "") / "my files"))
    with pytest.raises(pf.PhysfeatError, match="TMPDIR"):
        Workbench()
