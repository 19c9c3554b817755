"""What `discover` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike

from physfeat.discovery.findings import Evidence, Exponent, History, Regime, Share
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import split_power_law
from physfeat.quantities.table import Column

# Answers within this many nats of the best, odds of 20 to 1, are tied with it.
TIE = 3.0


@dataclass(frozen=True, repr=False, kw_only=True)
class Answer(Scaling):
    """A scaling with its place in the ranking. A law can be fitted on any answer."""

    error: float  # relative rms error of a spline in these groups, on the rows searched
    complexity: float  # description length, in nats
    behind: float  # the best answer, in nats

    @property
    def tied(self) -> bool:
        """True if the data do not choose between this answer and the best."""
        return abs(self.behind) < TIE


class _Saved:
    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the discovery to a file that `physfeat.load` reads."""
        from physfeat.storage.document import save

        save(self, path, overwrite=overwrite)


@dataclass(frozen=True, repr=False, kw_only=True)
class Discovery(Answer, _Saved):
    """The best answer, how sure it is, and the runners-up."""

    alternatives: tuple[Answer, ...]
    compared: tuple[Answer, ...]  # the user's own scalings, in the order given
    raw: tuple[Exponent, ...]
    evidence: Evidence
    information: tuple[Share, ...]
    regimes: tuple[Regime, ...]
    history: History
    governs_spread: bool  # the groups set how the target scatters, and not its mean
    notes: tuple[str, ...]
    columns: Mapping[str, Column]  # the target, then the inputs
    rows_used: int
    rows_left_out: Mapping[str, int]  # reason -> number of rows
    seed: int
    data_hash: str

    @property
    def unused(self) -> tuple[str, ...]:
        """The inputs that the data show to be needed in neither the scale nor a group."""
        used = {n for part in (self.scale, *self.groups) for n in (*part.exponents, *part.columns)}
        used |= {e.input for e in self.raw if e.status == "not identifiable"}
        return tuple(name for name in self.inputs if name not in used)

    @property
    def familiar(self) -> tuple[Scaling, tuple[Fraction, ...]]:
        """A pure power law as a short scale, familiar groups and their powers; else no powers."""
        plain = Scaling(self.target, self.scale, self.groups, self.name, self.inputs)
        if self.scale.absolute:
            return plain, ()
        units = {name: column.si for name, column in self.columns.items()}
        for name in self.scale.sums.keys() - units.keys():
            units[name] = units[next(iter(self.scale.sums[name]))]
        return split_power_law(plain, units, given={n: c.given for n, c in self.columns.items()})

    def __repr__(self) -> str:
        from physfeat.discovery.summary import summary

        return summary(self)

    def _repr_latex_(self) -> str:
        if self.informative:
            return super()._repr_latex_()
        return r"$\text{No law: no scaling predicts the target better than a constant.}$"


@dataclass(frozen=True, repr=False)
class JointDiscovery(_Saved):
    """Several targets that share one set of groups. `found["lift"]` is one target's discovery."""

    targets: Mapping[str, Discovery]

    def __getitem__(self, target: str) -> Discovery:
        return self.targets[target]

    @property
    def groups(self) -> tuple[Group, ...]:
        """The shared groups."""
        return max((found.groups for found in self.targets.values()), key=len)

    @property
    def scales(self) -> dict[str, Group]:
        """Each target's own scale."""
        return {target: found.scale for target, found in self.targets.items()}

    @property
    def informative(self) -> bool:
        """False if the inputs say nothing about any of the targets."""
        return any(found.informative for found in self.targets.values())

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.targets.values()))
