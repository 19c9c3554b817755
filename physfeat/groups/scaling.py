"""A claim of similarity: `target = scale * F(groups)`."""

from dataclasses import dataclass

from physfeat.groups.group import Group


@dataclass(frozen=True)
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
