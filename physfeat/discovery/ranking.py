"""The one ranking: error, counted by independent evidence, plus description length."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from torch import Tensor

from physfeat.discovery.critic import Fit, assess
from physfeat.discovery.sample import Sample

# Smooth errors of this relative size are left unexplained: every real table has them.
TOLERANCE = 0.01
# The tolerance shrinks on data that some fit follows to within this share of it.
NEAR_EXACT = 0.02
# However smooth its errors, a table counts as this many independent rows.
FEWEST_INDEPENDENT = 12
# The nats that a group's curve costs when rows count for little, and its evidence with them.
CURVE_COST = 8.0
# Offsets between cases are expected to be near this, with the weight of this many more cases.
USUAL_OFFSET, OFFSET_PRIOR = 0.03, 10
# Rows whose neighbours are looked up.
PROBED_ROWS = 512


@dataclass(frozen=True)
class Ranking:
    """How much the rows of a table say, as measured on the residuals of its closest fit.

    Under white noise a candidate's score is its log evidence plus its length. Neighbouring rows
    of a profile share their errors, though. They then count as fewer rows, and errors below a
    tolerance cease to buy anything, so the ranking takes the knee of error against length.
    """

    rows: int
    cases: int
    share: float  # of the rows that count as independent
    tolerance: float
    offset_prior: float = OFFSET_PRIOR

    @classmethod
    def of(cls, sample: Sample, closest: Fit) -> "Ranking":
        """Measure the correlation between the residuals of nearest neighbours."""
        error = float(closest.noise.error)
        residual = closest.residual[0].cpu().numpy().clip(-3 * error, 3 * error)
        logs = sample.logs.cpu().numpy()
        place = np.vstack(
            [logs / logs.std(1, keepdims=True).clip(1e-6), 4 * sample.negative.cpu().numpy()]
        ).T
        probes = min(len(sample), PROBED_ROWS)
        pairs = KDTree(place).query(place[:probes], k=2)[1]
        own, other = residual[pairs].T
        correlation = float(own @ other / (np.sqrt((own @ own) * (other @ other)) + 1e-300))
        correlation = max(0.0, correlation - max(0.0, 1 - correlation) / np.sqrt(probes))
        cases = sample.cases
        # A first-order autoregression's share. Along a case's profile it counts twice over,
        # because the closest fit has taken the slowest errors out of each profile.
        share = ((1 - correlation) / (1 + correlation)) ** (2 if cases else 1)
        share = float(max(share, max(FEWEST_INDEPENDENT, cases) / len(sample)))
        tolerance = correlation * (TOLERANCE if cases else min(TOLERANCE, error / NEAR_EXACT))
        return cls(len(sample), cases, min(share, 1.0), float(tolerance))

    def costs(self, fit: Fit, groups: int) -> list[float]:
        """Each member's cost in nats. A case's offset counts once, whatever its number of rows."""
        variance = fit.noise.error.square()
        within = fit.cost + fit.freedom - fit.case_cost
        within += (self.rows - self.cases) / 2 * (self.tolerance**2 / variance).log1p()
        of_case = variance * (fit.noise.case_variance + max(self.cases, 1) / self.rows)
        between = fit.case_cost + self.cases / 2 * (self.tolerance**2 / of_case).log1p()
        if self.cases:
            between += self.offset_prior / 2 * self.excess_offset(fit).log1p()
        curves = (1 - self.share) * CURVE_COST * groups
        return (self.share * within + between + curves).nan_to_num(np.inf).tolist()

    def excess_offset(self, fit: Fit) -> Tensor:
        """The variance of the cases' offsets, over what rows' errors and usual biases explain."""
        variance = fit.noise.error.square()
        return variance * fit.noise.case_variance / (variance + USUAL_OFFSET**2)

    def believed(self, sample: Sample, fit: Fit, least_offset: float = 0.0) -> Fit:
        """One fit, with only as much information on its exponents as this ranking grants."""
        variance = float(fit.noise.error) ** 2
        trust = self.share * variance / (variance + self.tolerance**2)
        # A case's rows count for less, but not its offset.
        if self.cases and (trust < 1 or least_offset):
            offsets = (fit.noise.case_variance + self.tolerance**2 / variance) * trust
            offsets = offsets.clamp_min(least_offset**2 / variance * trust)
            again = assess(
                sample, fit.network, replace(fit.noise, case_variance=offsets), sample.detail
            )
            fit = replace(fit, information=again.information * again.noise.error**2 / variance)
        return replace(fit, information=trust * fit.information)
