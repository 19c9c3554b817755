from dataclasses import dataclass

from physfeat.groups.scaling import Scaling


@dataclass(frozen=True)
class Discovery(Scaling):
    alternatives: tuple[Scaling, ...] = ()
