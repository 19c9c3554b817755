"""From fitted models to laws: the best of each length, their errors, and the pick."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from scipy import special

from physfeat.groups.scaling import Scaling
from physfeat.laws.evaluate import Array, evaluate
from physfeat.laws.law import Constant, Error, Law, Scatter
from physfeat.laws.model import Term, is_fitted, monomials
from physfeat.laws.noise import Noise, likeliest_mix
from physfeat.laws.refine import EXACT, Fit, Sample, covariance, refit
from physfeat.laws.rows import Rows
from physfeat.laws.uncertainty import gradient, tail_quantiles
from physfeat.laws.writing import is_linear
from physfeat.quantities.table import Column

# Where every law only approximates, the rows count as no more than this many: a term of the usual
# cost must then cut the error by a quarter, however many rows agree that it helps a little.
APPROXIMATE = 25
# Such a law also pays this many nats for leaving the discovered groups.
STRAY = 10.0
# Cases are held out in at most this many sets, and only if there are at least so many.
FOLDS = 8
FEWEST_CASES = 3
# Points of a law's range on which it must be finite.
PROBES = 4096
# However smooth residuals are, intervals rest on this many degrees of freedom.
LEAST_FREEDOM = 3


def untied(fit: Fit, sample: Sample, always: bool) -> Term:
    """A plain sum with its coefficients fitted after all, unless they are all exact ones."""
    model = fit.model
    if not is_linear(model):
        return model
    terms = model.factors[0].terms
    exact = [term for term in terms if not is_fitted(term.coefficient)]
    sure = fit.rss <= sample.rounding or all(abs(term.coefficient) == 1 for term in exact)
    if len(exact) == len(terms) and sure and not always:
        return model
    freed = tuple(
        t._replace(coefficient=float(t.coefficient)) if t in exact[1:] else t for t in terms
    )
    return model._replace(factors=(model.factors[0]._replace(terms=freed),))


def held_out(fit: Fit, sample: Sample, rows: Rows) -> Array | None:
    """Each row's prediction by the model refitted without its case. None with too few cases."""
    if rows.cases is None or len(np.unique(rows.cases)) < FEWEST_CASES:
        return None
    folds = np.unique(rows.cases, return_inverse=True)[1] % FOLDS
    result = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        weights, held = sample.weights.copy(), np.flatnonzero(folds == fold)
        weights[held] = 0
        result[held] = (refit(fit.model, replace(sample, weights=weights), steps=5) or fit).values[
            held
        ]
    return result


def merit(fit: Fit, sample: Sample, prediction: Array | None = None) -> float:
    """The description length by which laws are picked, on held-out predictions if given."""
    rss = fit.rss
    if prediction is not None:
        count = len(prediction)
        rss = max(
            rss, float(np.sum(((sample.target[:count] - prediction) * sample.weights[:count]) ** 2))
        )
    if not sample.smooth or fit.rss <= sample.rounding:
        return sample.misfit(rss) + fit.cost
    space = sample.points.space
    reduced = fit.model._replace(monomial=space.times(fit.model.monomial, space.scale, -1))
    cost = fit.cost + STRAY * (not all(map(space.is_vouched, monomials(reduced))))
    return sample.lenient.misfit(rss) * min(1, APPROXIMATE / sample.evidence) + cost


def is_regular(
    form: sp.Expr,
    constants: Mapping[str, float],
    ranges: Mapping[str, tuple[float, float]],
    sign: float,
) -> bool:
    """Whether a formula is finite, free of poles and of this sign (if not 0) throughout its range."""
    shares = np.random.default_rng(0).random((PROBES, len(ranges)))
    shares[: PROBES // 2] = np.clip(
        2 * shares[: PROBES // 2] - 0.5, 0, 1
    )  # faces, edges and corners
    table: dict[str, object] = dict(constants)
    for (name, (low, high)), share in zip(ranges.items(), shares.T, strict=True):
        table[name] = low * (high / low) ** share if low * high > 0 else low + (high - low) * share
    for power in form.atoms(sp.Pow):
        if (
            np.any(evaluate(power.exp, table) < 0)
            and np.ptp(np.sign(evaluate(power.base, table))) == 2
        ):
            return False
    result = evaluate(form, table)
    return bool((np.isfinite(result) & (result * sign >= 0)).all())


@dataclass(frozen=True)
class Finish:
    """What the laws of one fit have in common."""

    rows: Rows
    noise: Noise
    columns: Mapping[str, Column]
    left_out: Mapping[str, int]
    seed: int
    data_hash: str

    def ranges(self, scaling: Scaling) -> dict[str, tuple[float, float]]:
        """The lowest and highest value of each group, on the rows used."""
        return {name: (float(v.min()), float(v.max())) for name, v in self._groups(scaling).items()}

    def _groups(self, scaling: Scaling) -> dict[str, Array]:
        points = self.rows.points
        return {
            str(g.name): points.monomial(points.space.of(g))[~self.noise.wild]
            for g in scaling.groups
        }

    def law(
        self, scaling: Scaling, form: sp.Expr, constants: Mapping[str, float], unseen: Array | None
    ) -> Law:
        """A written model with its errors and intervals. `unseen` are its held-out predictions."""
        rows, used, space = self.rows, ~self.noise.wild, self.rows.points.space
        target, groups = rows.target[used], self._groups(scaling)
        scale = rows.points.monomial(space.of(scaling.scale))[used]

        def predict(values: Mapping[str, float]) -> Array:
            return scale * evaluate(form, {**groups, **values})

        prediction, weights = predict(constants), self.noise.weights[used]
        rss = max(
            np.sum(((target - prediction) * weights) ** 2),
            EXACT**2 * np.sum((target * weights) ** 2),
        )
        freedom = max(
            self.noise.evidence - len(constants),
            min(LEAST_FREEDOM, len(target) - len(constants)),
            1,
        )
        spread = covariance(np.nan_to_num(gradient(predict, constants)) * weights, rss / freedom)
        halves = special.stdtrit(freedom, 0.975) * np.sqrt(spread.diagonal())
        residual = (target - (prediction if unseen is None else unseen[used])) * np.sqrt(
            rows.weights[used]
        )
        residual = np.hypot(
            residual * np.sqrt(len(target) / max(len(target) - len(constants), 1)),
            EXACT * prediction,
        )
        mix = likeliest_mix(residual, prediction, scale)
        standardised = residual / mix.deviations(prediction, scale)
        size = float(np.sqrt(np.mean(standardised**2)))
        relative = not self.noise.mix.additive and bool((target * target[0] > 0).all())
        trust = rows.weights[used] * (target**-2.0 if relative else 1)

        def rms(estimate: Array | float) -> float:
            return float(
                np.sqrt(np.sum(trust * (estimate - target) ** 2) / rows.weights[used].sum())
            )

        names = [
            scaling.target,
            *(name for part in (scaling.scale, *scaling.groups) for name in part.columns),
        ]
        wild = {"outlier": int(self.noise.wild.sum())} if self.noise.wild.any() else {}
        return Law(
            scaling,
            form,
            tuple(
                Constant(n, v, v - h, v + h)
                for (n, v), h in zip(constants.items(), halves.tolist(), strict=True)
            ),
            {name: self.columns[name] for name in names},
            self.ranges(scaling),
            Error(
                relative,
                rms(prediction),
                rms(np.average(target, weights=trust)),
                None if unseen is None else rms(unseen[used]),
            ),
            Scatter(
                size * mix.additive,
                size * mix.relative,
                size * mix.scaled,
                tuple(map(tuple, spread.tolist())),
                float(freedom),
                tail_quantiles(standardised / size),
            ),
            len(target),
            {**self.left_out, **wild},
            self.seed,
            self.data_hash,
        )
