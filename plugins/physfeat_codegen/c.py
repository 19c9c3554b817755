"""A law as a C99 function, with a header that C++ can include too."""

import sympy as sp

from physfeat import Law, Program
from physfeat_codegen.printer import Printer, commented, wrapped


class CPrinter(Printer):
    """C99. `CPrinter("std::")` prints C++ for `<cmath>`."""

    absolute = "fabs"
    nan = "NAN"
    infinity = "INFINITY"

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        return self.call("pow", self(base), self(exponent))

    def extreme(self, a: str, b: str, least: bool) -> str:
        # fmin and fmax would hide a NaN.
        return f"({a} {'<' if least else '>'} {b} || {self.call('isnan', a)} ? {a} : {b})"


def statements(program: Program, printer: CPrinter) -> str:
    """Declarations of the constants, then of each step. The last declares `program.result`."""
    values = {name: printer.number(value) for name, value in program.constants.items()}
    values |= {step.name: printer(step.expr) for step in program.steps}
    return "\n".join(wrapped(f"const double {n} = {v};", 4) for n, v in values.items())


def export(law: Law, *, name: str | None = None, tests: bool = False) -> dict[str, str]:
    """`name.h` and `name.c`; with `tests`, also `name_test.c`, a program that checks them."""
    program = Program.of(law, name)
    files = {f"{program.name}.h": _header(program), f"{program.name}.c": _source(program)}
    return files | ({f"{program.name}_test.c": _test(program)} if tests else {})


def _parameters(program: Program) -> str:
    return ", ".join(f"double {name}" for name in program.inputs) or "void"


def _header(program: Program) -> str:
    return f"""\
{commented(program.header, "//")}

#ifndef pf_{program.name}_h
#define pf_{program.name}_h

#ifdef __cplusplus
extern "C" {{
#endif

{wrapped(f"double {program.name}({_parameters(program)});")}

#ifdef __cplusplus
}}
#endif

#endif
"""


def _source(program: Program) -> str:
    given = ", ".join(f"{name} + 0.0" for name in program.inputs)
    near = ", ".join(f"{n} == 0.0 ? {program.NEAR_ZERO!r} : {n}" for n in program.inputs)
    return f"""\
{commented(program.header, "//")}

#include <math.h>

#include "{program.name}.h"

{wrapped(f"static double pf_formula({_parameters(program)})")}
{{
{statements(program, CPrinter())}
    return {program.result};
}}

{wrapped(f"double {program.name}({_parameters(program)})")}
{{
    // Adding zero turns -0.0 into 0.0.
{wrapped(f"double pf_value = pf_formula({given});", 4)}
    if (!isnan(pf_value))
        return pf_value;
    // Where the formula is undefined at zero, take its limit.
{wrapped(f"pf_value = pf_formula({near});", 4)}
    return isfinite(pf_value) ? pf_value : (double)NAN;
}}
"""


def _test(program: Program) -> str:
    number, count = CPrinter().number, len(program.inputs)
    rows = (", ".join(map(number, (*row, value))) for row, value in program.vectors())
    table = "\n".join(wrapped(f"{{{row}}},", 4) for row in rows)
    arguments = ", ".join(f"pf_rows[i][{i}]" for i in range(count))
    return f"""\
// Checks {program.name} against the fitted law, to 1e-12. The exit status is 0 if all rows agree.

#include <math.h>
#include <stdio.h>

#include "{program.name}.h"

// The arguments, then the result.
static const double pf_rows[][{count + 1}] = {{
{table}
}};

int main(void)
{{
    const int pf_count = (int)(sizeof pf_rows / sizeof pf_rows[0]);
    int pf_agree = 0;
    for (int i = 0; i < pf_count; i++) {{
{wrapped(f"const double pf_got = {program.name}({arguments});", 8)}
        const double pf_want = pf_rows[i][{count}];
        if (isfinite(pf_want) ? fabs(pf_got - pf_want) <= 1e-12 * fabs(pf_want)
                              : pf_got == pf_want || (isnan(pf_got) && isnan(pf_want)))
            pf_agree++;
        else
            printf("row %d: %.17g, not %.17g\\n", i + 1, pf_got, pf_want);
    }}
    printf("%d of %d rows agree\\n", pf_agree, pf_count);
    return pf_agree != pf_count;
}}
"""
