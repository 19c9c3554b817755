"""A law as a Python module that builds its sympy expression."""

from collections.abc import Mapping

import sympy as sp

from physfeat.exporting.program import Program
from physfeat.laws.law import Law


def export(law: Law, *, name: str | None = None) -> dict[str, str]:
    """`name_sympy.py`, which defines `symbols`, `constants`, `groups`, `reduced` and `expr`."""
    program = Program.of(law, name, taken=("symbols", "constants", "groups", "reduced", "expr"))
    scaling = law.scaling
    columns = {column: safe for safe, column in program.inputs.items()}
    # A group that is just a column shares that column's symbol.
    groups = {group: safe for safe, group in program.groups.items()}
    named = groups | {constant.name: safe for safe, constant in program.fitted.items()}
    defined = [group for group in scaling.groups if group.name in groups]
    left = _source(scaling.reduced.symbol, {})
    lines = [
        *(f"# {line}".rstrip() for line in program.header),
        "",
        "import sympy as sp",
        "",
        *(f"{safe} = sp.Symbol({n!a})" for n, safe in [*columns.items(), *named.items()]),
        "",
        "# The symbol of each column, by its name.",
        *_mapping("symbols", {ascii(column): safe for column, safe in columns.items()}),
        *_mapping("constants", {n: f"sp.Float({v!r})" for n, v in program.constants.items()}),
        *_mapping("groups", {groups[str(g.name)]: _source(g.expr, columns) for g in defined}),
        "",
        f"pf_form = {_source(law.form, named)}",
        "# The law in its groups, and the target in SI.",
        f"reduced = sp.Eq({left}, pf_form.xreplace(constants), evaluate=False)",
        f"expr = ({_source(scaling.scale.expr, columns)}) * reduced.rhs.xreplace(groups)",
    ]
    return {f"{program.name}_sympy.py": "\n".join(lines) + "\n"}


def _mapping(name: str, entries: Mapping[str, str]) -> list[str]:
    return [f"{name} = {{", *(f"    {key}: {value}," for key, value in entries.items()), "}"]


def _source(expr: sp.Expr, names: Mapping[str, str]) -> str:
    """Python that builds `expr`. A product is one call, so that no number spreads over a sum."""

    def operand(part: sp.Expr) -> str:
        if part.is_Integer and part >= 0:
            return str(part)
        return _source(part, names) if part.is_Atom else f"({_source(part, names)})"

    if expr.is_Symbol:
        return names.get(expr.name) or f"sp.Symbol({expr.name!a})"
    if expr.is_Rational:
        return f"sp.Integer({expr})" if expr.is_Integer else f"sp.Rational({expr.p}, {expr.q})"
    if expr.is_Float:
        return f"sp.Float({float(expr)!r})"
    if expr.is_NumberSymbol:
        return f"sp.{expr}"
    if expr.is_Pow and not expr.base.is_Number:
        return f"{operand(expr.base)}**{operand(expr.exp)}"
    parts = [_source(part, names) for part in expr.args]
    return " + ".join(parts) if expr.is_Add else f"sp.{expr.func.__name__}({', '.join(parts)})"
