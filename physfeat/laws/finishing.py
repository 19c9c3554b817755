"""Carrying the laws that a sample suggests to all rows of a long table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from physfeat.laws.evaluate import Array, with_slopes
from physfeat.laws.law import Law
from physfeat.laws.measuring import Ruler, reduced
from physfeat.laws.pool import no_law
from physfeat.laws.refine import covariance
from physfeat.laws.regular import is_regular
from physfeat.laws.rows import Whole
from physfeat.laws.search import Search
from physfeat.laws.sweep import Scales, Sums, Sweep, Trial

# Two sweeps suffice where the sample's constants are off by noise alone; misfit takes more.
MOST_SWEEPS = 6
# Constants have converged when the next step is under this many standard errors.
CONVERGED = 0.2
# A step that fails is tried again at this share of its length.
SHORTER = 0.25
# Sums of squares within this ratio differ by rounding.
SAME = 1 + 1e-9


def on_all_rows(law: Law, search: Search, ruler: Ruler, whole: Whole) -> Law:
    """The law and its rivals, each refitted to every row and measured on every row."""
    scales = Scales.of(law, ruler)
    refits = [_Refit(each, search, ruler, whole) for each in law.front]
    for remaining in reversed(range(MOST_SWEEPS)):
        if active := [refit for refit in refits if not refit.done]:
            trials = [refit.trial(last=not remaining) for refit in active]
            sweep = Sweep(trials, scales, ruler.yardstick, len(whole.census.labels))
            results = whole.census.gather(sweep, Sweep.merged)
            for refit, trial, sums in zip(active, trials, results, strict=True):
                refit.learn(trial, sums)
    # A rival that fails on rows which the sample lacked is gone. If it is the pick, a shorter wins.
    front = {place: refit.law for place, refit in enumerate(refits) if refit.law is not None}
    if not front:
        raise no_law(law.target)
    pick = max(sum(place <= law.pick for place in front) - 1, 0)
    return replace(law, front=tuple(front.values())).choose(pick)


class _Refit:
    """Gauss-Newton steps for one law's constants, one to a sweep."""

    def __init__(self, sampled: Law, search: Search, ruler: Ruler, whole: Whole) -> None:
        self.law: Law | None = None  # the best so far, measured on all rows
        self.done = False
        self._sampled, self._search, self._ruler, self._whole = sampled, search, ruler, whole
        self._rss, self._step = np.inf, np.zeros(len(sampled.constants))
        self._without: Array | None = None
        self._has_moved = False
        self._was_regular = self._is_regular(sampled.numbers, {})

    def trial(self, last: bool) -> Trial:
        """The constants to try next. If all steps failed, the last stays put to hold cases out."""
        numbers = (self.law or self._sampled).numbers
        self._step *= self._has_moved or not last
        moved = (np.array(list(numbers.values())) + self._step).tolist()
        return Trial(self._sampled, dict(zip(numbers, moved, strict=True)), self._without)

    def learn(self, trial: Trial, sums: Sums) -> None:
        """Take the trial if it is better, and work out the next step."""
        tally, first = sums.tally, self.law is None
        pulls = self._pull_of_limits(trial.constants)
        products, rss = tally.products + pulls, tally.rss + pulls[0, 0]
        regular = not self._was_regular or self._is_regular(trial.constants, tally.ends)
        if not (regular and np.isfinite(rss + products.sum()) and rss <= self._rss * SAME):
            self._step *= SHORTER
            self.done = first
            return
        evidence = self._evidence(sums)
        self.law = replace(
            self._sampled,
            rows_left_out=self._ruler.with_outliers(self._whole.census.usable - tally.misses.total),
            **tally.findings(trial.constants, evidence),
        )
        self._rss, self._step = rss, _step(products)
        if self._sampled.error.held_out is not None and len(sums.folds):
            here = np.array(list(trial.constants.values()))
            self._without = np.array([here + _step(products - fold) for fold in sums.folds])
        self._has_moved = not first
        self.done = not first and self._step @ products[0, 1:] * evidence < CONVERGED**2 * rss

    def _evidence(self, sums: Sums) -> float:
        """More rows say nothing new of a smooth misfit, of a case's offset, or as copies."""
        noise, rows = self._ruler.noise, sums.tally.misses.total
        if noise.smooth:
            return noise.evidence
        offsets = sums.offsets @ sums.offsets / sums.tally.rss if len(sums.offsets) > 1 else 1
        return float(rows / max(offsets, self._whole.copies))

    def _pull_of_limits(self, constants: Mapping[str, float]) -> Array:
        """The products of the made-up rows of the limits, which outweigh the table as before."""
        if (limits := self._search.wishes.limits) is None:
            return np.zeros((len(constants) + 1,) * 2)
        scale, groups = reduced(limits.points, self._sampled.scaling)
        system = scale * with_slopes(self._sampled.form, groups, constants)
        system[0] = limits.target - system[0]
        system *= self._search.whole.sample.weights[-len(limits.target) :]
        pulls: Array = system @ system.T * self._whole.census.usable / len(self._ruler.rows.target)
        return pulls

    def _is_regular(
        self, constants: Mapping[str, float], ends: Mapping[str, tuple[float, float]]
    ) -> bool:
        scale, groups = reduced(self._ruler.rows.points, self._sampled.scaling)
        groups = {name: np.append(values, ends.get(name, ())) for name, values in groups.items()}
        return is_regular(self._sampled.form, constants, scale, groups, self._search.wishes.sign)


def _step(products: Array) -> Array:
    """The least-squares change of constants, from the products of a residual and its slopes."""
    return covariance(products[1:, 1:], 1.0) @ products[0, 1:]
