"""A law as a Python function that needs only numpy."""

from physfeat import Law, Program
from physfeat_codegen.printer import WIDTH, Printer, commented, wrapped


class NumpyPrinter(Printer):
    """Python, with numpy imported as `np`."""

    prefix = "np."
    nan = 'float("nan")'
    infinity = 'float("inf")'

    def call(self, function: str, *arguments: str) -> str:
        inverse = function in ("asin", "acos", "atan")  # numpy 1 has only the long names
        return super().call(f"arc{function[1:]}" if inverse else function, *arguments)


def assignments(program: Program, printer: Printer, indent: int) -> str:
    """The steps of a program as Python statements."""
    margin, lines = " " * indent, []
    for step in program.steps:
        line = f"{margin}{step.name} = {(value := printer(step.expr))}"
        long = f"{margin}{step.name} = (\n{wrapped(value, indent + 4, hanging=0)}\n{margin})"
        lines.append(line if len(line) <= WIDTH else long)
    return "\n".join(lines)


def checker(program: Program, imported: str, function: str) -> str:
    """A script that checks `function`, which the statement `imported` provides."""
    number = NumpyPrinter().number
    rows = (", ".join(map(number, (*row, value))) for row, value in program.vectors())
    table = "\n".join(wrapped(f"[{row}],", 4) for row in rows)
    return f'''\
"""Checks {program.name} against the fitted law, to 1e-12. Run it as a script, or with pytest."""

import numpy as np

{imported}

# The arguments, then the result.
pf_rows = [
{table}
]


def test_rows_agree():
    *pf_arguments, pf_want = np.array(pf_rows).T
    pf_got = {function}(*pf_arguments)
    np.testing.assert_allclose(pf_got.tolist(), pf_want, rtol=1e-12, equal_nan=True)


if __name__ == "__main__":
    test_rows_agree()
    print(len(pf_rows), "of", len(pf_rows), "rows agree")
'''


def export(law: Law, *, name: str | None = None, tests: bool = False) -> dict[str, str]:
    """`name.py`; with `tests`, also `name_test.py`, a script that checks it."""
    program = Program.of(law, name)
    name = program.name
    files = {f"{name}.py": _module(program)}
    if tests:
        files[f"{name}_test.py"] = checker(program, f"from {name} import {name}", name)
    return files


def _module(program: Program) -> str:
    printer, arguments = NumpyPrinter(), ", ".join(program.inputs)
    constants = "".join(
        f"    {name} = np.float64({printer.number(value)})\n"
        for name, value in program.constants.items()
    )
    return f'''\
{commented(program.header, "#")}

import numpy as np


{wrapped(f"def pf_formula({arguments}):")}
{constants}{assignments(program, printer, 4)}
    return {program.result}


{wrapped(f"def {program.name}({arguments}):")}
    """The law in SI, for numbers or for arrays that broadcast together."""
{wrapped(f"pf_given = [{arguments}]", 4)}
    # Adding zero turns -0.0 into 0.0.
    pf_given = [np.asarray(x, dtype=np.float64) + 0.0 for x in pf_given]
    with np.errstate(all="ignore"):
        pf_value = np.asarray(pf_formula(*pf_given))
        if np.isnan(pf_value).any():
            # Where the formula is undefined at zero, take its limit.
            pf_limit = pf_formula(*(np.where(x == 0, {program.NEAR_ZERO!r}, x) for x in pf_given))
            pf_value = np.where(np.isnan(pf_value) & np.isfinite(pf_limit), pf_limit, pf_value)
    return pf_value[()]
'''
