"""A law as a differentiable torch module whose constants can be trained."""

import sympy as sp

from physfeat import Law, Program
from physfeat_codegen.printer import Printer, commented, wrapped
from physfeat_codegen.python import assignments, checker


class TorchPrinter(Printer):
    """Python, in a method of a module that has `pf_tensor`."""

    prefix = "torch."

    def bound(self, expr: sp.Expr) -> str:
        return f"self.pf_tensor({self(expr)})" if expr.is_Number else self(expr)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        if exponent == 2:
            return super().power(base, exponent)
        # A plain number would select shortcuts, such as rsqrt, that differ from pow at the edges.
        return self.call("pow", self(base), self.bound(exponent))


def export(law: Law, *, name: str | None = None, tests: bool = False) -> dict[str, str]:
    """`name_torch.py`, with the class `name`; with `tests`, also a script that checks it."""
    program = Program.of(law, name)
    name = program.name
    files = {f"{name}_torch.py": _module(program)}
    if tests:
        imported = f"from {name}_torch import {name}"
        files[f"{name}_torch_test.py"] = checker(program, imported, f"{name}()")
    return files


def _module(program: Program) -> str:
    printer, arguments = TorchPrinter(), ", ".join(["self", *program.inputs])
    values = ", ".join(map(printer.number, program.constants.values()))
    constants = "".join(
        f"        {name} = self.constants[{i}]\n" for i, name in enumerate(program.constants)
    )
    return f'''\
{commented(program.header, "#")}

import torch


class {program.name}(torch.nn.Module):
    """The law in SI, in float64, for numbers or for tensors that broadcast together."""

{wrapped(f"names = {list(program.constants)}", 4)}

    def __init__(self):
        super().__init__()
{wrapped(f"fitted = [{values}]", 8)}
        self.constants = torch.nn.Parameter(torch.tensor(fitted, dtype=torch.float64))

{wrapped(f"def pf_formula({arguments}):", 4)}
{constants}{assignments(program, printer, 8)}
        return self.pf_tensor({program.result})

    def pf_tensor(self, x):
        return torch.as_tensor(x, dtype=torch.float64, device=self.constants.device)

{wrapped(f"def forward({arguments}):", 4)}
{wrapped(f"pf_given = [{', '.join(program.inputs)}]", 8)}
        # Adding zero turns -0.0 into 0.0.
        pf_given = [self.pf_tensor(x) + 0.0 for x in pf_given]
        # Where the formula is undefined at zero, take its limit. The rows are found first, and
        # apart, so that their NaN never enters the gradient.
        with torch.no_grad():
            pf_undefined = self.pf_formula(*pf_given).isnan()
        pf_zero = {program.NEAR_ZERO!r}
        pf_near = [torch.where(pf_undefined & (x == 0), x + pf_zero, x) for x in pf_given]
        pf_value = self.pf_formula(*pf_near)
        return torch.where(pf_undefined & pf_value.isinf(), torch.nan, pf_value)
'''
