"""A claim of similarity: `target = scale * F(groups)`."""

from collections.abc import Mapping
from dataclasses import dataclass

from physfeat.groups.group import Group
from physfeat.groups.labels import label, printable
from physfeat.groups.monomials import signed_twins, sum_name


@dataclass(frozen=True, repr=False)
class Scaling:
    """A target, a scale with its dimensions, and the dimensionless groups that govern it."""

    target: str
    scale: Group
    groups: tuple[Group, ...]
    name: str | None = None  # of target/scale, such as "u+" or "Nu"
    inputs: tuple[str, ...] = ()  # the columns that were searched, used or not
    cases: str | None = None  # the label column whose rows share a run, rig or material
    informative: bool = True  # False if the inputs say nothing about the target

    @property
    def reduced(self) -> Group:
        """The dimensionless target, `target / scale`."""
        ratio: Group = Group({self.target: 1}) / self.scale
        return ratio.named(self.name)

    def __repr__(self) -> str:
        arguments = ", ".join(printable(g.name) if g.name else g.text for g in self.groups)
        left = printable(self.name) if self.name else self.reduced.text
        claim = f"{left} = F({arguments})" if self.groups else f"{left} = constant"
        return ", with ".join(filter(None, [claim, ", ".join(map(repr, self.defined))]))

    def _repr_latex_(self) -> str:
        arguments = ", ".join(label(g.name) if g.name else g.latex for g in self.groups)
        left = label(self.name) if self.name else self.reduced.latex
        right = rf"F\left({arguments}\right)" if self.groups else r"\mathrm{constant}"
        definitions = (f"{label(g.name or '')} = {g.latex}" for g in self.defined)
        return "$" + r",\quad ".join([f"{left} = {right}", *definitions]) + "$"

    @property
    def defined(self) -> list[Group]:
        """Those of `reduced` and the groups whose names need a definition."""
        return [group for group in (self.reduced, *self.groups) if group.has_own_name]

    @property
    def named_sums(self) -> dict[str, Mapping[str, int]]:
        """The sums whose names need a definition: `dT`, but neither `T_w - T_inf` nor `|U|`."""
        return {
            name: terms
            for part in (self.scale, *self.groups)
            for name, terms in part.sums.items()
            if name != sum_name(terms) and name not in signed_twins(part.exponents)
        }
