"""Exported code, compiled and run, against `Law.predict`."""

import runpy
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import sympy as sp
from exporting.example_laws import (
    build,
    hostile_laws,
    log_law,
    predicted,
    random_law,
    rows_for,
    special_laws,
)

import physfeat as pf

GCC = ["gcc", "-std=c99", "-O2", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
GFORTRAN = ["gfortran", "-std=f2008", "-O2", "-pedantic", "-Wall", "-Wextra", "-Werror"]
RANDOM_LAWS = 60


@cache
def cases():
    laws = [*special_laws(), *hostile_laws(), *map(random_law, range(RANDOM_LAWS))]
    return {f"law{i}": (law, rows_for(law)) for i, law in enumerate(laws)}


def export_all(format, folder):
    for name, (law, _) in cases().items():
        pf.export(law, format, name=name, to=folder)


def assert_all_match(results):
    kinds = set()
    for (law, rows), got in zip(cases().values(), results, strict=True):
        want = predicted(law, rows)
        np.testing.assert_allclose(got, want, rtol=1e-12, err_msg=f"{law.form}; {law.scaling}")
        kinds |= {"finite" if np.isfinite(value) else str(value) for value in want}
    assert kinds == {"finite", "nan", "inf", "-inf"}


def run_driver(run):
    """Doubles go in and come out as raw bytes, so that no digit is lost on the way."""
    given = b"".join(rows.to_numpy().tobytes() for _, rows in cases().values())
    return np.frombuffer(run("./driver", input=given).stdout).reshape(len(cases()), -1)


def test_c_matches_predict(run, tmp_path):
    export_all("c", tmp_path)
    lines = ["#include <stdio.h>", *(f'#include "{name}.h"' for name in cases())]
    lines += ["int main(void) { double x[99], y;"]
    for name, (_, rows) in cases().items():
        count, width = rows.shape
        lines += [f"for (int i = 0; i < {count}; i++) {{"]
        lines += [f"if (fread(x, 8, {width}, stdin) != {width}) return 1;"]
        lines += [f"y = {name}({', '.join(f'x[{j}]' for j in range(width))});"]
        lines += ["fwrite(&y, 8, 1, stdout); }"]
    (tmp_path / "driver.c").write_text("\n".join([*lines, "}\n"]))
    run(*GCC, "driver.c", *(f"{name}.c" for name in cases()), "-lm", "-o", "driver")
    assert_all_match(run_driver(run))


def test_fortran_matches_predict(run, tmp_path):
    export_all("fortran", tmp_path)
    lines = [(tmp_path / f"{name}.f90").read_text() for name in cases()]
    lines += ["program driver", *(f"use {name}_mod" for name in cases())]
    lines += ["double precision :: x(99)", "integer :: i"]
    lines += ["open(11, file='given', access='stream')", "open(12, file='got', access='stream')"]
    for name, (_, rows) in cases().items():
        arguments = ", &\n".join(f"x({j + 1})" for j in range(rows.shape[1]))
        lines += [f"do i = 1, {len(rows)}", f"read(11) x(:{rows.shape[1]})"]
        lines += [f"write(12) {name}({arguments})", "end do"]
    (tmp_path / "driver.f90").write_text("\n".join([*lines, "end program\n"]))
    (tmp_path / "given").write_bytes(b"".join(r.to_numpy().tobytes() for _, r in cases().values()))
    run(*GFORTRAN, "driver.f90", "-o", "driver")
    run("./driver")
    assert_all_match(np.fromfile(tmp_path / "got").reshape(len(cases()), -1))


@pytest.mark.filterwarnings("error")
def test_numpy_matches_predict(tmp_path):
    export_all("python", tmp_path)
    assert_all_match(
        runpy.run_path(str(tmp_path / f"{name}.py"))[name](*rows.to_numpy().T)
        for name, (_, rows) in cases().items()
    )


def test_torch_matches_predict(tmp_path):
    export_all("torch", tmp_path)
    assert_all_match(
        runpy.run_path(str(tmp_path / f"{name}_torch.py"))[name]()(
            *rows.to_numpy(copy=True).T
        ).tolist()
        for name, (_, rows) in cases().items()
    )


def test_sympy_module_builds_the_same_expression(tmp_path):
    export_all("sympy", tmp_path)
    for name, (law, _) in cases().items():
        module = runpy.run_path(str(tmp_path / f"{name}_sympy.py"))
        assert set(module["symbols"]) == set(law.inputs)
        assert module["reduced"].lhs == law.reduced.lhs
        assert [float(v) for v in module["constants"].values()] == [c.value for c in law.constants]
        if module["expr"] != law.expr:  # sympy may spread a number over a bracket, or sort a Max
            point = {s: 0.5 + i / 7 for i, s in enumerate(module["symbols"].values())}
            got, want = (complex(e.xreplace(point)) for e in (module["expr"], law.expr))
            assert got == pytest.approx(want, rel=1e-12)


def loaded(law, format, folder):
    (file,) = pf.export(law, format, name="f", to=folder)
    return runpy.run_path(str(folder / file))["f"]


def test_numpy_takes_numbers_integers_and_broadcasts(tmp_path):
    u = loaded(log_law(), "python", tmp_path)
    assert u(y=100, nu=4, du_dy=16) == pytest.approx(8 * (4.27 + np.log(200) / 0.384), rel=1e-14)
    assert isinstance(u(y=100, nu=4, du_dy=16), float)
    assert u(y=[[1], [2], [3]], nu=[1, 2], du_dy=1).shape == (3, 2)


def test_torch_gradients_are_exact_and_survive_a_limit(tmp_path):
    import torch

    c0, c1, x = sp.symbols("c0 c1 x")
    law = build(c0 + c1 * x * sp.log(x), [pf.Group({"x": 1}, "x")], {"c0": 1.0, "c1": 3.0})
    model = loaded(law, "torch", tmp_path)()
    inputs = torch.tensor([0.0, 2.0], dtype=torch.float64, requires_grad=True)
    model(inputs).sum().backward()
    assert model.constants.grad.tolist() == pytest.approx([2, 2 * np.log(2)])
    assert inputs.grad[1].item() == pytest.approx(3 * (np.log(2) + 1))
    assert [name for name, _ in model.named_parameters()] == ["constants"]


@pytest.mark.parametrize(
    ("format", "commands"),
    [
        ("c", [[*GCC, "f.c", "f_test.c", "-lm", "-o", "check"], ["./check"]]),
        ("fortran", [[*GFORTRAN, "f.f90", "f_test.f90", "-o", "check"], ["./check"]]),
        ("python", [[sys.executable, "-B", "f_test.py"]]),
        ("torch", [[sys.executable, "-B", "f_torch_test.py"]]),
    ],
)
def test_vectors_pass_the_law_and_catch_a_changed_constant(format, commands, run, tmp_path):
    law = log_law()
    for each in [law] if format == "torch" else [special_laws()[1], hostile_laws()[0], law]:
        pf.export(each, format, name="f", to=tmp_path, overwrite=True, tests=True)
        assert b"rows agree" in [run(*command) for command in commands][-1].stdout
    changed = (replace(law.constants[0], value=4.27 + 1e-9), law.constants[1])
    pf.export(replace(law, constants=changed), format, name="f", to=tmp_path, overwrite=True)
    assert [run(*command, check=False) for command in commands][-1].returncode == 1


def test_cpp_can_call_the_c_function(run, tmp_path):
    pf.export(hostile_laws()[0], "c", name="f", to=tmp_path, tests=True)
    run(*GCC, "-c", "f.c")
    run("g++", "-Wall", "-Werror", "f.o", "-x", "c++", "f_test.c", "-o", "check")
    assert b"rows agree" in run("./check").stdout
