"""Sparse fits of a closure to reference stresses and production, one flow held out at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement
from operator import itemgetter

import numpy as np

from physfeat.errors import PhysfeatError
from physfeat.laws.selector import DenseLibrary, Subset, select
from physfeat.rans.closure import PARTS, Closure, Term, distinct
from physfeat.rans.flow import Flow
from physfeat.rans.rows import Rows

DEFAULT_GROUPS = ("I1", "I2", "P_eps", "Re_y", "chi", "Q", "f_d", "f_o", "f_lim")
# Beyond this many candidate terms a fit would take many minutes.
MAX_LIBRARY = 2000
# Neighbouring cells repeat each other: a flow is worth about this many observations.
EVIDENCE_PER_FLOW = 100
# Rounds of fitting and leaving out wild cells. The set seldom changes after the second.
ROUNDS = 6
# A shorter closure is picked if its error is within this factor of the least.
PARSIMONY = 1.05
# An error this small is rounding.
EXACT = 1e-9


@dataclass(frozen=True)
class Candidate:
    """The best closure of one size. Errors are rms, as a share of the uncorrected model's."""

    closure: Closure
    error: float
    held_out: float | None  # on each flow in turn, selected and fitted without it
    realisable: float  # the least `Flow.realisable` among the flows


@dataclass(frozen=True, repr=False)
class Fit:
    """Closures of one term, two terms and so on, and the pick among them."""

    front: tuple[Candidate, ...]
    pick: int
    left_out: dict[str, dict[str, int]]  # flow -> reason -> number of cells

    @property
    def closure(self) -> Closure:
        return self.front[self.pick].closure

    def __repr__(self) -> str:
        lines = ["     error  held out  realisable"]
        for i, c in enumerate(self.front):
            held_out = "-" if c.held_out is None else f"{c.held_out:.3f}"
            mark = "*" if i == self.pick else " "
            lines += [
                f"{mark} {i}  {c.error:.3f}  {held_out:>8}  {c.realisable:10.2%}  {c.closure}"
            ]
        for flow, reasons in self.left_out.items():
            lines += [f"{flow}: {n:,} cells left out, {why}" for why, n in reasons.items()]
        return "\n".join(lines)


def library(
    parts: Sequence[str], groups: Sequence[str] = DEFAULT_GROUPS, degree: int = 2
) -> list[Term]:
    """Each part times each product of up to `degree` groups, simplest first."""
    terms: list[Term] = []
    for size in range(degree + 1 if groups else 1):
        for names in combinations_with_replacement(dict.fromkeys(groups), size):
            terms += [Term(part, **{n: names.count(n) for n in names}) for part in parts]
            if len(terms) > MAX_LIBRARY:
                raise PhysfeatError(
                    f"That is over {MAX_LIBRARY:,} terms. Lower the degree, or name fewer groups."
                )
    return terms


def fit_anisotropy(
    flows: Sequence[Flow], terms: Sequence[Term] | None = None, *, max_terms: int = 6
) -> Fit:
    """Fit `b = sum of g_n(groups) T_n` to the part of each flow's `stress` that nut misses.

    The default `terms` are `library(["T1", "T2", "T3", "T4"])`: the linear and quadratic tensors.
    """
    terms = library(PARTS[1:5]) if terms is None else distinct(terms, Term, "terms")
    if any(term.part == "R" for term in terms):
        raise PhysfeatError("The terms hold the part 'R'. Fit those with fit_production.")
    return _fit(flows, terms, max_terms)


def fit_production(
    flows: Sequence[Flow], terms: Sequence[Term] | None = None, *, max_terms: int = 6
) -> Fit:
    """Fit `R = g(groups) k tau |S|^2` to each flow's `residual`.

    The default `terms` are `library(["R"])`.
    """
    terms = library(["R"]) if terms is None else distinct(terms, Term, "terms")
    if any(term.part != "R" for term in terms):
        raise PhysfeatError("The terms hold tensors. Fit those with fit_anisotropy.")
    return _fit(flows, terms, max_terms)


def _fit(flows: Sequence[Flow], terms: list[Term], max_terms: int) -> Fit:
    if isinstance(flows, Flow) or not flows or len({flow.name for flow in flows}) < len(flows):
        raise PhysfeatError("Give a list of one or more flows, each with its own name.")
    if max_terms < 1 or not terms:
        raise PhysfeatError("There is no term to fit. Give some terms, and max_terms >= 1.")
    whole = [Rows(flow, terms) for flow in flows]
    samples = [each.sample() for each in whole]
    # Bad cells with extreme groups can draw terms of their own, and then do not look wild.
    starts = (samples, [each.ordinary() for each in samples])
    _, rows, front = min((_settle(start, terms, max_terms) for start in starts), key=itemgetter(0))
    folds = _folds(rows, terms, len(front))
    if samples != whole:
        # The samples have only drawn up a shortlist. All the cells choose from it, and fit it.
        best = _best(front, terms)
        subsets = chain(front, *(fold for _, fold in folds))
        terms = [terms[i] for i in sorted({i for subset in subsets for i in subset.indices})]
        rows = [each.narrowed(terms).trimmed(best)[0] for each in whole]
        front = _front(rows, terms, max_terms)
        folds = _folds(rows, terms, len(front))

    candidates = []
    for size, subset in enumerate(front):
        closure = _closure(subset, terms)
        held_out = [held.error(fold[min(size, len(fold) - 1)]) for held, fold in folds]
        error = _rms([each.error(subset) for each in rows])
        share = min(flow.realisable(closure) for flow in flows)
        candidates.append(Candidate(closure, error, _rms(held_out) if folds else None, share))
    errors = np.array([c.error if c.held_out is None else c.held_out for c in candidates])
    pick = int(np.argmax(errors <= PARSIMONY * errors.min() + EXACT))
    if candidates[-1].error < EXACT:
        pick = next(i for i, c in enumerate(candidates) if c.error < EXACT)
    return Fit(tuple(candidates), pick, {r.flow.name: r.left_out for r in rows if r.left_out})


def _settle(
    rows: list[Rows], terms: list[Term], max_terms: int
) -> tuple[float, list[Rows], list[Subset]]:
    """Fit and leave out wild cells in turn. Returns a robust error, the rows and their front."""
    front = _front(rows, terms, max_terms)
    for _ in range(ROUNDS):
        trimmed, errors = zip(*(each.trimmed(_best(front, terms)) for each in rows), strict=True)
        if list(trimmed) == rows:
            break
        rows = list(trimmed)
        front = _front(rows, terms, max_terms)
    return sum(errors), rows, front


def _folds(rows: list[Rows], terms: list[Term], max_terms: int) -> list[tuple[Rows, list[Subset]]]:
    """Each flow, with the front that the others give."""
    return [
        (held, _front([each for each in rows if each is not held], terms, max_terms))
        for held in (rows if len(rows) > 1 else [])
    ]


def _best(front: list[Subset], terms: list[Term]) -> Closure:
    return _closure(min(front, key=lambda subset: subset.score), terms)


def _front(rows: list[Rows], terms: list[Term], max_terms: int) -> list[Subset]:
    table = np.vstack([each.compressed for each in rows])
    costs = [1 + sum(abs(power) for _, power in term.powers) for term in terms]
    front = select(
        DenseLibrary(table[:, :-1], costs),
        table[:, -1],
        max_terms=max_terms,
        evidence=EVIDENCE_PER_FLOW * len(rows),
    )[1:]
    if not front:
        raise PhysfeatError("Every term is zero on these flows. Check their velocity gradients.")
    return front


def _closure(subset: Subset, terms: list[Term]) -> Closure:
    return Closure({terms[i]: c for i, c in zip(subset.indices, subset.coefficients, strict=True)})


def _rms(values: list[float]) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
