"""Proposing answers by both routes, with one more group at a time."""

from dataclasses import dataclass

import numpy as np

from physfeat.discovery.critic import Fit
from physfeat.discovery.mine import mine_starts
from physfeat.discovery.network import Step
from physfeat.discovery.rows import Array
from physfeat.discovery.sample import Sample
from physfeat.discovery.space import Candidate, Space
from physfeat.discovery.sparse import SparseRoute
from physfeat.discovery.spline import MEDIUM, Detail
from physfeat.discovery.starts import fewer_starts, first_start, further_starts
from physfeat.discovery.training import train

# Rows on which the starts are trained, before the best goes on to the whole sample.
EXPLORED_ROWS = 512
# The most Gauss-Newton steps from a start.
STEPS = 20
# A level is replaced only by a fit this many nats better: stopping early can leave that much.
CLEARLY_BETTER = 14.0
# Minimal scales that are proposed with no further group.
PLAIN_SCALES = 6
# Candidates taken from each list of proposals. A sample with few rows affords twice as many.
BREADTH = 4


@dataclass
class Level:
    """What is known about the answers with one number of groups."""

    start: Fit  # the best of the continuous route, on the first rows
    sparse: list[Candidate]
    history: list[Step]
    refit: Fit | None = None  # on the whole sample
    scored: bool = False


class Levels(list[Level]):
    """Explored while a further group pays. The first has only the groups that the user keeps."""

    def __init__(
        self, sample: Sample, space: Space, critic: str, seed: int, most_groups: int
    ) -> None:
        self.sample, self.space, self.critic = sample, space, critic
        self.most_groups = min(most_groups, len(space.directions))
        self._head, self._rng = sample.head(EXPLORED_ROWS), np.random.default_rng(seed)
        self.breadth = BREADTH if len(sample) > EXPLORED_ROWS // 2 else 2 * BREADTH
        self._sparse = SparseRoute(sample, space, self.breadth)
        history: list[Step] = []
        start = self._best([first_start(sample, space)], history)
        plain = [Candidate(scale, space.kept) for scale in space.scales[:PLAIN_SCALES]]
        super().__init__([Level(start, plain, history)])
        while self.groups < self.most_groups and self._last_pays:
            self.grow()

    @property
    def groups(self) -> int:
        """The number of groups at the last level."""
        return self[-1].start.network.groups

    @property
    def _last_pays(self) -> bool:
        """False once a further group has failed to improve the fit by more than it costs."""
        return len(self) == 1 or self[-1].start.total < self[-2].start.total

    def grow(self) -> None:
        """Explore one more group."""
        below = self[-1]
        shortlist = self._sparse.extend(below.start)
        history: list[Step] = []
        if self.critic == "mine":
            trained = mine_starts(self.sample, self.space, below.start, self._rng, history)
            start = self._best([trained], None)
        else:
            bent = further_starts(self._head, self.space, below.start, self._rng)
            start = self._best([shortlist.starts, bent], history)
        self.append(Level(start, shortlist.exact, history))
        if len(self) > 2 and self._last_pays:
            # A level can owe its gain to a group that the level below should have found.
            again = self._best([fewer_starts(self.space, start)], None)
            if again.total < below.start.total - CLEARLY_BETTER:
                self[-2] = Level(again, below.sparse, below.history)

    def _best(self, starts: list[tuple[Array, Array]], history: list[Step] | None) -> Fit:
        head, space = self._head, self.space
        exponents, odd = map(np.concatenate, zip(*starts, strict=True))
        groups = exponents[:, 1 + len(space.kept) :]
        if groups.size:  # where nothing varies or bends, any group will do as a start
            groups[~(np.linalg.norm(groups, axis=-1) > 1e-9)] = space.directions[0]
            groups /= np.linalg.norm(groups, axis=-1, keepdims=True)
        network = space.free_network(head, exponents, odd)
        best = train(head, network, MEDIUM, STEPS, history=history).best()
        return self.resigned(head, best, MEDIUM) or best

    def resigned(self, sample: Sample, fit: Fit, detail: Detail) -> Fit | None:
        """The fit with the signs that its settled exponents imply, if they are new and better."""
        exponents, odd = fit.network.leading()
        implied = self.space.likely_odd(exponents)
        # The scale may have drifted along a group, so its present sign is tried as well.
        tried = np.unique([implied, np.vstack([odd[:1], implied[1:]])], axis=0)
        tried = tried[(tried != odd).any((1, 2))]
        if not len(tried):
            return None
        network = self.space.free_network(sample, np.repeat(exponents[None], len(tried), 0), tried)
        signed = train(sample, network, detail, STEPS).best()
        return signed if signed.total < fit.total else None
