"""A law as ordered assignments to safe names, with its arithmetic in the order `predict` uses.

Every tree is built unevaluated. Sympy would otherwise reorder and merge factors, which changes
rounding and, at zero or negative inputs, whether there is a result at all.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import isfinite

import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.exporting.names import identifier
from physfeat.groups.group import Group
from physfeat.laws.evaluate import OPERATIONS, evaluate
from physfeat.laws.law import Law


@dataclass(frozen=True)
class Step:
    """`name = expr`. `label` is what the law calls it; it is unsafe text, and may be empty."""

    name: str
    expr: sp.Expr
    label: str


class Steps:
    """The identifiers of a law's columns, constants and groups, and the steps to its target."""

    def __init__(self, law: Law, taken: Collection[str]) -> None:
        self._taken = set(taken)
        self._sums: dict[tuple[tuple[str, int], ...], sp.Symbol] = {}
        self.steps: list[Step] = []
        scaling = law.scaling
        groups = [group for group in scaling.groups if law.form.has(group.symbol)]
        used = {column for group in (scaling.scale, *groups) for column in group.columns}
        # In order of name, so that a refit never swaps the arguments under a solver's call.
        self.inputs = self._claim_all(sorted(used, key=lambda name: (name.lower(), name)))
        target = self._claim(law.target)
        self.constants = self._claim_all([c.name for c in law.constants if law.form.has(c.symbol)])
        products = [self._factors(group) for group in groups]
        scale = self._factors(scaling.scale)
        self.groups: dict[str, str] = {}
        for group, factors in zip(groups, products, strict=True):
            product, label = sp.Mul(*factors, evaluate=False), str(group.name)
            is_column = product.is_Symbol and not group.has_own_name
            self.groups[label] = (product if is_column else self._assign(label, product)).name
        form = self._rebuilt(law.form, self.groups | self.constants)
        if scale:
            form = sp.Mul(*scale, self._assign(scaling.name or "Pi_0", form), evaluate=False)
        self.steps.append(Step(target, form, law.target))

    def _claim(self, text: str) -> str:
        self._taken.add(name := identifier(text, self._taken))
        return name

    def _claim_all(self, texts: list[str]) -> dict[str, str]:
        """Names that are safe as they stand come first, so that none goes to another quantity."""
        names = {t: self._claim(t) for t in sorted(texts, key=lambda t: identifier(t) != t)}
        return {text: names[text] for text in texts}

    def _assign(self, label: str, expr: sp.Expr) -> sp.Symbol:
        self.steps.append(Step(name := self._claim(label or "part"), expr, label))
        return sp.Symbol(name)

    def _factors(self, group: Group) -> list[sp.Expr]:
        factors = []
        for name, exponent in group.exponents.items():
            is_sum = name in group.sums
            base = self._sum(name, group.sums[name]) if is_sum else sp.Symbol(self.inputs[name])
            base = sp.Abs(base, evaluate=False) if name in group.absolute else base
            size = sp.Rational(abs(exponent))
            power = base if size == 1 else sp.Pow(base, size, evaluate=False)
            factors.append(power if exponent > 0 else sp.Pow(power, -1, evaluate=False))
        return factors

    def _sum(self, label: str, terms: Mapping[str, int]) -> sp.Symbol:
        if (key := tuple(terms.items())) not in self._sums:
            # Without a positive term, zeros would add up to -0.0.
            start = [] if max(terms.values()) > 0 else [sp.Float(0.0)]
            parts = (k * sp.Symbol(self.inputs[column]) for column, k in key)
            self._sums[key] = self._assign(label, sp.Add(*start, *parts, evaluate=False))
        return self._sums[key]

    def _rebuilt(self, node: sp.Expr, names: Mapping[str, str]) -> sp.Expr:
        if node.is_Symbol and node.name in names:
            return sp.Symbol(names[node.name])
        if not (node.is_Number or node.is_NumberSymbol or node.func in OPERATIONS):
            functions = ", ".join(function.__name__ for function in OPERATIONS)
            raise PhysfeatError(
                f"{node} cannot be exported. Write the law in its groups and constants, "
                f"with: {functions}."
            )
        if not node.free_symbols:
            if not isfinite(value := float(evaluate(node, {}))):
                raise PhysfeatError(f"{node} cannot be exported, as it is not a finite number.")
            return node if node.is_Rational else sp.Float(value)
        parts = [self._rebuilt(part, names) for part in node.args]
        if isinstance(node, sp.Min | sp.Max):
            return self._pairwise(node.func, parts)
        return node.func(*parts, evaluate=False)

    def _pairwise(self, function: type, parts: list[sp.Expr]) -> sp.Expr:
        """Min or Max of two plain operands, which a printer may repeat to test for NaN."""
        result, *rest = parts
        for part in rest:
            pair = [p if p.is_Atom else self._assign("", p) for p in (result, part)]
            result = function(*pair, evaluate=False)
        return result
