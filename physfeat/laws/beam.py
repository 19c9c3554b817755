"""Beam search for the best subset of each size among columns held in memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physfeat.errors import PhysfeatError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Terms = tuple[int, ...]

# A relative residual this small is rounding: some twenty units in the last place.
ROUNDING = 4e-15
# Terms that cancel each other amplify rounding. It is excused up to this factor.
MAX_CANCELLATION = 1e3
# A unit column this close to the span of the others adds only rounding to it.
DEPENDENT = 1e-11
# Differences of squares are lost below this share of their operands.
RESOLUTION = 1e-14
# Scores closer than this, in nats, are a tie, which the earlier terms win.
TIE = 1e-4
# Rows factored at once. A block that stays in cache halves the time of a tall QR.
QR_ROWS = 2048
# If no mix of unit columns has a squared length below this, their products keep nine digits.
WELL_CONDITIONED = 1e-7


@dataclass(frozen=True, eq=False)
class Subset:
    """A least-squares fit on some terms of a library."""

    indices: Terms
    """The terms, in increasing order."""
    coefficients: Floats
    rss: float
    """The residual sum of squares."""
    cost: float
    """The sum of the terms' costs, in nats."""
    score: float
    """evidence / 2 * log(rss / |target|^2) + cost. All exact fits count as the same rss."""
    exact: bool
    """Whether the residual is rounding alone."""


def unit_columns(matrix: Floats) -> tuple[Floats, Floats]:
    """Columns of length 1, and their former lengths. Zero and non-finite columns become zero."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
        extreme = ~((lengths > 1e-140) & (lengths < 1e140))  # their squares leave float64
        lengths[extreme] = np.hypot.reduce(matrix[:, extreme], axis=0, initial=0)
        unusable = ~np.isfinite(lengths) | (lengths == 0)
        lengths[unusable] = 1
        columns = matrix / lengths
    columns[:, unusable] = 0
    return columns, lengths


def factor(columns: Floats) -> tuple[Floats, Floats]:
    """The QR factors of tall columns of length 1."""
    r = _quick_triangle(columns)
    if r is None:
        q, exact = np.linalg.qr(columns)
        return np.asarray(q), np.asarray(exact)
    return (np.linalg.inv(r).T @ columns.T).T, r


def _quick_triangle(columns: Floats) -> Floats | None:
    """The R of a QR from the columns' products, ten times as fast; None where that is inexact."""
    products = columns.T @ columns
    try:
        np.linalg.cholesky(products - WELL_CONDITIONED * np.eye(len(products)))
    except np.linalg.LinAlgError:
        return None
    return np.asarray(np.linalg.cholesky(products)).T


class _Fits(NamedTuple):
    """Fits of one size, best first. Each array's first axis runs over them."""

    members: Indices
    q: Floats
    inverse: Floats  # of the triangular factor
    coefficients: Floats
    residual: Floats
    rss: Floats
    score: Floats
    exact: NDArray[np.bool_]

    def take(self, rows: Indices | slice) -> "_Fits":
        return _Fits._make([part[rows] for part in self])


class Beam:
    """The search over one pool of columns, whose first `forced` are in every subset."""

    def __init__(
        self,
        terms: Indices,
        matrix: Floats,
        costs: Floats,
        target: Floats,
        *,
        forced: int,
        evidence: float,
        width: int,
        pairs: int,
    ) -> None:
        self._terms, self._costs, self._paired = terms, costs, pairs
        self._forced, self._evidence, self._width = forced, evidence, width
        table, self._lengths = unit_columns(np.vstack([matrix.T, target]).T)
        if len(table) > 2 * table.shape[1]:
            quick = _quick_triangle(table)
            table = _compress(table) if quick is None else quick
        self._columns, self._target = np.ascontiguousarray(table[:, :-1].T), table[:, -1]
        self._squares = np.einsum("ij,ij->i", self._columns, self._columns)
        # A cost acts on the ranking as a factor on the residual sum of squares.
        self._factors = np.exp(np.minimum(2 * costs / evidence, 300))

    def front(self, max_terms: int, patience: int | None, known: list[Terms]) -> list[Subset]:
        """The best subset of each size. None is worse than the `known` one of that size."""
        position = {term: at for at, term in enumerate(self._terms.tolist())}
        seeds = {len(terms): [position[term] for term in terms] for terms in known}
        levels = [self._fit(np.arange(self._forced)[None])]
        if not len(levels[0].score):
            raise PhysfeatError("The forced terms are not finite and independent. Force fewer.")
        for size in range(self._forced + 1, min(max_terms, *self._columns.shape) + 1):
            finished = len(levels) > _end(levels, patience) and size > max(seeds, default=0)
            if finished or levels[-1].exact[0]:
                break
            members = self._additions(levels[-1])
            if size == self._forced + 2 and self._paired:
                members = np.vstack([members, self._pairs(levels[0])])
            if size in seeds:
                members = np.vstack([members, seeds[size]])
            fits = self._fit(members)
            if not len(fits.score):
                break
            levels.append(self._swap(fits))
            self._prune(levels)
        return [self._subset(level) for level in levels[: _end(levels, patience) + 1]]

    def _fit(self, members: Indices, old: _Fits | None = None) -> _Fits:
        """Fit the independent subsets among the rows of `members`; keep the best, new or `old`."""
        known = [] if old is None else list(map(tuple, old.members.tolist()))
        distinct = sorted(set(map(tuple, np.sort(members).tolist())).difference(known))
        if old is not None and not distinct:
            return old
        members = np.array(distinct, dtype=np.intp).reshape(len(distinct), members.shape[1])
        q, r = np.linalg.qr(self._columns[members].mT)
        sound = (np.abs(np.diagonal(r, axis1=1, axis2=2)) > DEPENDENT).all(axis=1)
        if not sound.all():
            members, q, r = members[sound], q[sound], r[sound]
        inverse = np.linalg.inv(r)
        along = (self._target @ q)[..., None]
        residual = self._target[:, None] - q @ along
        residual = (residual - q @ (q.mT @ residual))[..., 0]
        coefficients = (inverse @ along)[..., 0]
        rss = np.square(residual).sum(axis=1)
        cancellation = np.abs(coefficients).sum(axis=1).clip(1, MAX_CANCELLATION)
        exact = rss <= np.square(ROUNDING * cancellation)
        misfit = self._evidence / 2 * np.log(np.where(exact, ROUNDING**2, rss))
        score = misfit + self._costs[members].sum(axis=1)
        fits = _Fits(members, q, inverse, coefficients, residual, rss, score, exact)
        if old is not None:
            fits = _Fits._make(map(np.concatenate, zip(fits, old, strict=True)))
        keep = np.lexsort([*fits.members.T[::-1], (fits.score / TIE).round()])[: self._width]
        return fits.take(keep)

    def _project(self, fits: _Fits) -> tuple[Floats, Floats, Floats]:
        """Every column's coordinates in q, squared length outside q, and product with residual."""
        vectors = np.concatenate([fits.q.mT, fits.residual[:, None]], axis=1)
        products = vectors.reshape(-1, len(self._target)) @ self._columns.T
        products = products.reshape(len(vectors), -1, len(self._columns))
        inside = products[:, :-1]
        novelty = self._squares - np.einsum("bkp,bkp->bp", inside, inside)
        return inside, np.maximum(novelty, RESOLUTION), products[:, -1]

    def _additions(self, fits: _Fits) -> Indices:
        """The most promising subsets with one more term."""
        _, novelty, product = self._project(fits)
        left = np.maximum(1 - product**2 / novelty / fits.rss[:, None], RESOLUTION / novelty)
        standing = np.exp(np.minimum(2 * (fits.score - fits.score[0]) / self._evidence, 300))
        promise = left * self._factors * standing[:, None]
        promise[:, self._squares == 0] = np.inf
        promise[np.arange(len(promise))[:, None], fits.members] = np.inf
        parent, term = _smallest(promise, 2 * self._width)  # up to half are reached twice
        return np.column_stack([fits.members[parent], term])

    def _pairs(self, forced: _Fits) -> Indices:
        """The most promising subsets with two more terms, of which one is among the best alone."""
        inside, novelty, product = (part[0] for part in self._project(forced))
        factors = np.where(novelty > RESOLUTION, self._factors, np.inf)
        factors[: self._forced] = np.inf
        alone = np.maximum(forced.rss[0] - product**2 / novelty, forced.rss[0] * RESOLUTION)
        first = np.argsort(alone * factors, kind="stable")[: self._paired]
        overlap = self._columns[first] @ self._columns.T - inside[:, first].T @ inside
        share = overlap / novelty[first, None]
        rest, before = np.maximum(novelty - share * overlap, RESOLUTION), alone[first, None]
        left = before - (product - share * product[first, None]) ** 2 / rest
        promise = np.maximum(left, before * RESOLUTION / rest) * factors * factors[first, None]
        promise[:, first] += np.triu(np.full((len(first), len(first)), np.inf))
        one, other = _smallest(promise, 2 * self._width)
        return np.column_stack([forced.members[np.zeros_like(one)], first[one], other])

    def _swap(self, fits: _Fits) -> _Fits:
        """Exchange one term of the best subset at a time, while that improves it."""
        while True:
            members, free = fits.members[0], slice(self._forced, None)
            inside, novelty, product = self._project(fits.take(slice(1)))
            # Row i of the inverse is the direction in q that only term i supplies.
            lengths = np.sqrt(np.square(fits.inverse[0, free]).sum(axis=1, keepdims=True))
            regained = fits.inverse[0, free] / lengths @ inside[0]
            lost = fits.coefficients[0, free, None] / lengths
            without = fits.rss[0] + lost**2
            novelty = novelty + regained**2
            left = without - (product + lost * regained) ** 2 / novelty
            left = np.maximum(left, without * RESOLUTION)
            promise = left * self._factors / self._factors[members[free], None]
            promise[:, members] = np.inf
            # Near an exact fit the promise is too coarse to rule a swap out.
            promise[(promise > fits.rss[0]) & (left > without * RESOLUTION / novelty)] = np.inf
            slot, term = _smallest(promise, self._width)
            if not len(term):
                return fits
            swapped = members[None].repeat(len(term), axis=0)
            swapped[np.arange(len(term)), slot + self._forced] = term
            previous, fits = fits, self._fit(swapped, fits)
            if fits.score[0] > previous.score[0] - TIE:
                return fits

    def _prune(self, levels: list[_Fits]) -> None:
        """Drop the newest subset's weakest term, and so on down, while that beats the front."""
        for at in range(len(levels) - 1, 1, -1):
            fits, smaller = levels[at], levels[at - 1]
            losses = fits.coefficients[0] ** 2 / np.square(fits.inverse[0]).sum(axis=1)
            promise = (fits.rss[0] + losses) / self._factors[fits.members[0]]
            members = np.delete(fits.members[0], self._forced + promise[self._forced :].argmin())
            merged = self._fit(members[None], smaller)
            if merged.score[0] > smaller.score[0] - TIE:
                return
            levels[at - 1] = self._swap(merged)

    def _subset(self, fits: _Fits) -> Subset:
        members, length = fits.members[0], float(self._lengths[-1])
        order = np.argsort(self._terms[members])
        return Subset(
            indices=tuple(self._terms[members][order].tolist()),
            coefficients=(fits.coefficients[0] * length / self._lengths[members])[order],
            rss=float(fits.rss[0]) * length * length,
            cost=float(self._costs[members].sum()),
            score=float(fits.score[0]),
            exact=bool(fits.exact[0]),
        )


def _end(levels: list[_Fits], patience: int | None) -> int:
    """The last level worth having: the first exact one, or `patience` past the best."""
    ends = [at for at, level in enumerate(levels) if level.exact[0]]
    if patience is not None:
        ends.append(int(np.argmin([level.score[0] for level in levels])) + patience)
    return min(ends, default=len(levels))


def _compress(table: Floats) -> Floats:
    """The triangular factor: columns with the same lengths and angles, in fewer rows."""
    blocks = np.array_split(table, max(len(table) // QR_ROWS, 1))
    stacked = np.vstack([np.linalg.qr(block, mode="r") for block in blocks])
    return np.asarray(np.linalg.qr(stacked, mode="r")) if blocks[1:] else stacked


def _smallest(table: Floats, count: int) -> tuple[Indices, Indices]:
    """The rows and columns of the `count` smallest finite entries."""
    flat = table.ravel()
    chosen = np.argpartition(flat, count)[:count] if count < flat.size else np.arange(flat.size)
    return np.divmod(chosen[np.isfinite(flat[chosen])], table.shape[1])
