"""A closure or a wall law as the source of an OpenFOAM library, ready for `wmake libso`."""

import re
from collections.abc import Mapping
from importlib.resources import files
from string import Template

import sympy as sp

from physfeat import Law, PhysfeatError, Program, rans
from physfeat_codegen.c import CPrinter, statements
from physfeat_codegen.printer import commented, wrapped

MODEL_NAME = "kOmegaSSTFitted"
WALL_NAME = "nutFittedWallFunction"


class _Template(Template):
    delimiter = "@"  # makefiles need the dollar sign


def export(
    law: rans.Closure | Law, *, name: str | None = None, roles: Mapping[str, str] | None = None
) -> dict[str, str]:
    """A `rans.Closure` as a k-omega SST model, or a law u+ = F(y+) as a wall function for nut.

    `name` is what a case selects it by. It starts with `kOmegaSST` for a model and `nut` for a
    wall function, which keeps it apart from every name in the C++ around it. `roles` is as in
    `rans.WallLaw.of`.
    """
    if isinstance(law, rans.Closure):
        name = _checked(name or MODEL_NAME, "kOmegaSST", "(?!$|(Base|LM|SAS|DES|DDES|IDDES)$)")
        sources = {f: _fill(f, name=name, a1=rans.A1) for f in ("model.C", "terms.H")}
        sources["terms.C"] = _terms(law, name)
    elif isinstance(law, Law):
        name = _checked(name or WALL_NAME, "nut", "(?!$|(k|U|LowRe).*WallFunction$|WallFunction)")
        sources = {"wall.C": _wall(rans.WallLaw.of(law, roles), name)}
    else:
        raise PhysfeatError(
            f"OpenFOAM takes a rans.Closure or a Law, not a {type(law).__name__}. "
            "A fit or a ranking holds its pick in `.closure`."
        )
    units = "".join(f"{file}\n" for file in sources if file.endswith(".C"))
    return sources | {
        "Make/files": f"{units}\nLIB = $(FOAM_USER_LIBBIN)/lib{name}\n",
        "Make/options": _fill("options"),
    }


def _checked(name: str, prefix: str, not_stock: str) -> str:
    if not re.fullmatch(f"{prefix}{not_stock}[A-Za-z0-9]{{1,40}}", name):
        raise PhysfeatError(
            f"{name!r} cannot name this library. Add letters or digits to {prefix!r}, as in "
            f"'{prefix}Mine', to make a name that OpenFOAM does not have."
        )
    return name


def _fill(file: str, **values: object) -> str:
    template = files(__package__) / "templates" / f"{file}.in"
    return _Template(template.read_text(encoding="utf-8")).substitute(values)


def _terms(closure: rans.Closure, name: str) -> str:
    printer = CPrinter("std::")
    groups = {n: rans.GROUPS[n] for n in closure.groups if not rans.GROUPS[n].is_Symbol}
    lines = [f"const double {group} = {printer(expr)};" for group, expr in groups.items()]
    slots = [int(term.part[1:] or 0) for term in closure.terms]
    for i, (term, slot) in enumerate(zip(closure.terms, slots, strict=True)):
        # A term that is switched off must not spread a NaN.
        lines += [f"if (c[{i}] != 0) g[{slot}] += {printer(sp.Symbol(f'c[{i}]') * term.factor)};"]
    return _fill(
        "terms.C",
        name=name,
        summary=commented(wrapped(repr(closure)).splitlines(), "//"),
        count=len(slots),
        tensors=max(slots, default=0),
        fitted=", ".join(map(printer.number, closure.terms.values())) or "0",
        statements="\n".join(wrapped(line, 4) for line in lines),
    )


def _wall(wall: rans.WallLaw, name: str) -> str:
    program = Program.of(wall.law, name)
    return _fill(
        "wall.C",
        name=name,
        header=commented(program.header, "//"),
        parameters=", ".join(f"double {safe}" for safe in program.inputs),
        statements=statements(program, CPrinter("std::")),
        result=program.result,
        arguments=", ".join(
            "inside" if c == wall.distance else "1" for c in program.inputs.values()
        ),
        low=wall.low,
        high=wall.high,
        kappa=rans.KAPPA,
    )
