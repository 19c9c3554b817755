"""A law as an elemental function in a free-form Fortran 2008 module."""

from math import isfinite, isnan

import sympy as sp

from physfeat import Law, Program
from physfeat_codegen.printer import Printer, commented, wrapped

# `ieee_value` cannot define a constant, so NaN is written as its bits.
_NAN = "real(real64), parameter :: pf_nan = transfer(9221120237041090560_pf_int64, 1.0_real64)"


class FortranPrinter(Printer):
    """Fortran 2008, with `real64` in scope."""

    def finite(self, value: float) -> str:
        return f"{value!r}_real64"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        if exponent == 2 or not exponent.is_Integer:
            return super().power(base, exponent)
        # An integer exponent multiplies, rounding each time; a real one forbids a negative base.
        size = f"abs({self(base)})**{self.operand(exponent)}"
        return f"sign({size}, {self(base)})" if exponent.is_odd else size

    def extreme(self, a: str, b: str, least: bool) -> str:
        # What min and max make of a NaN is left to the compiler.
        return f"merge({a}, {b}, {a} {'<' if least else '>'} {b} .or. .not. abs({a}) >= 0)"


def export(law: Law, *, name: str | None = None, tests: bool = False) -> dict[str, str]:
    """`name.f90`, with the module `name_mod`; with `tests`, also a program that checks it."""
    program = Program.of(law, name)
    files = {f"{program.name}.f90": _module(program)}
    return files | ({f"{program.name}_test.f90": _test(program)} if tests else {})


def _statements(indent: int, *statements: str) -> str:
    return "\n".join(wrapped(statement, indent, " &") for statement in statements)


def _module(program: Program) -> str:
    printer, arguments = FortranPrinter(), ", ".join(program.inputs)
    kind = "elemental" if program.inputs else "pure"
    declared = [f"real(real64), intent(in) :: {arguments}"] if program.inputs else []
    constants = (
        f"real(real64), parameter :: {name} = {printer.number(value)}"
        for name, value in program.constants.items()
    )
    variables = f"real(real64) :: {', '.join(step.name for step in program.steps)}"
    steps = (f"{step.name} = {printer(step.expr)}" for step in program.steps)

    def formula(zero: float) -> str:
        given = (f"merge({printer.number(zero)}, {n}, abs({n}) <= 0)" for n in program.inputs)
        return _statements(4, f"pf_value = pf_formula({', '.join(given)})")

    return f"""\
{commented(program.header, "!")}

module {program.name}_mod
  use, intrinsic :: iso_fortran_env, only: real64, pf_int64 => int64
  implicit none
  private
  public :: {program.name}

  {_NAN}

contains

{_statements(2, f"{kind} function pf_formula({arguments}) result({program.result})")}
{_statements(4, *declared, *constants, variables)}

{_statements(4, *steps)}
  end function pf_formula

{_statements(2, f"{kind} function {program.name}({arguments}) result(pf_value)")}
{_statements(4, *declared, "real(real64) :: pf_value")}

    ! -0.0 counts as 0.0.
{formula(0.0)}
    if (abs(pf_value) >= 0) return
    ! The formula gave NaN. Where it is undefined at zero, take its limit.
{formula(program.NEAR_ZERO)}
    if (abs(pf_value) > huge(pf_value)) pf_value = pf_nan
  end function {program.name}

end module {program.name}_mod
"""


def _test(program: Program) -> str:
    number, checks = FortranPrinter().number, []
    for row, value in program.vectors():
        special = "quiet_nan" if isnan(value) else "positive_inf" if value > 0 else "negative_inf"
        want = number(value) if isfinite(value) else f"ieee_value(1.0_real64, ieee_{special})"
        checks.append(f"call pf_check(pf_law({', '.join(map(number, row))}), {want})")
    return f"""\
! Checks {program.name} against the fitted law, to 1e-12. The exit status is 0 if all rows agree.

program {program.name}_test
  use, intrinsic :: iso_fortran_env, only: real64
  use, intrinsic :: ieee_arithmetic
{_statements(2, f"use {program.name}_mod, only: pf_law => {program.name}")}
  implicit none
  integer :: pf_count = 0, pf_agree = 0

{_statements(2, *checks)}
  print '(i0, " of ", i0, " rows agree")', pf_agree, pf_count
  if (pf_agree /= pf_count) error stop 1

contains

  subroutine pf_check(got, want)
    real(real64), intent(in) :: got, want
    logical :: same

    if (ieee_is_finite(want)) then
      same = abs(got - want) <= 1e-12_real64 * abs(want)
    else
      same = ieee_class(got) == ieee_class(want)
    end if
    pf_count = pf_count + 1
    if (same) pf_agree = pf_agree + 1
    if (.not. same) print '("row ", i0, ": ", g0, ", not ", g0)', pf_count, got, want
  end subroutine pf_check

end program {program.name}_test
"""
