"""A scikit-learn regressor that keeps only the monomials the data support."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from physfeat.errors import PhysfeatError
from physfeat.laws.beam import Floats, Indices, Terms, factor, unit_columns
from physfeat.laws.monomials import Monomials, count_monomials, evaluate
from physfeat.laws.selector import Subset, select

# Rows of a first, cheap search. It finds all but the faintest terms; all rows then confirm them.
DRAFT_ROWS = 1500
# Sizes tried past the best one: correlated terms may pay off only together.
PATIENCE = 4


class SparsePolynomial(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A constant plus the few monomials of at most `degree` that the data support.

    >>> x = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    >>> model = SparsePolynomial(degree=3).fit(x, 2 * x[:, 0] ** 2 * x[:, 1] - x[:, 2])
    >>> model.terms_, model.coef_.round(6).tolist()
    (['x2', 'x0^2 x1'], [-1.0, 2.0])

    Args:
        degree: The highest total degree of a monomial.
        max_terms: The most terms to keep, counting the constant. Reaching it raises a warning.

    Attributes:
        powers_: The exponents, one row per kept monomial, by increasing degree.
        terms_: The monomials' names.
        coef_: Their coefficients.
        standard_errors_: Of the coefficients, given these terms. The noise may vary by row.
        contributions_: Each term's standard deviation over the rows, as a share of the target's.
        intercept_: The constant, which is always fitted.
        intercept_standard_error_: Its standard error.
    """

    def __init__(self, degree: int = 3, *, max_terms: int = 100) -> None:
        self.degree = degree
        self.max_terms = max_terms

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the terms and fit them. Only the ratios of the weights matter."""
        for name, value in self.get_params().items():
            if not isinstance(value, Integral) or value < 1:
                raise PhysfeatError(f"{name} must be a whole number, 1 or more, not {value!r}.")
        x, target = _checked(self, X, y, y_numeric=True)
        count_monomials(x.shape[1], self.degree)
        x, target, weight = _distinct_rows(x, target.astype(float), _weights(sample_weight, len(x)))

        # Scaling by powers of two rounds nothing. A constant column only repeats other terms.
        low, high = x.min(axis=0), x.max(axis=0)
        varying = low < high
        x_shift = np.frexp(np.maximum(-low, high)[varying])[1]
        y_shift = np.frexp(np.abs(target).max())[1]
        x, target = np.ldexp(x[:, varying], -x_shift), np.ldexp(target, -y_shift)
        root = np.sqrt(weight)

        library, front = self._search(x, target, root)
        terms = _supported(library, target * root, _pick(front, len(x)))
        if len(terms) == self.max_terms:
            warnings.warn(
                f"The fit stopped at max_terms={self.max_terms}, so terms may be missing. Raise "
                "max_terms, unless the target is not a sparse polynomial of this degree.",
                ConvergenceWarning,
                stacklevel=2,
            )
        powers = library.powers(terms)
        order = np.lexsort([*-powers.T[::-1], powers.sum(axis=1)])
        columns, powers = library.columns(terms[order]), powers[order]
        coefficients, errors = _least_squares(columns, target * root)
        spreads = _spreads(np.column_stack([columns[:, 1:], target * root]), root)
        with np.errstate(over="ignore", under="ignore"):
            restored, errors = np.ldexp([coefficients, errors], y_shift - powers @ x_shift)
        if not np.isfinite(restored).all() or not restored[1:].all():
            raise PhysfeatError("A coefficient is beyond float64. Rescale the columns towards 1.")

        self.powers_ = np.zeros((len(powers) - 1, len(varying)), dtype=np.intp)
        self.powers_[:, varying] = powers[1:]
        self.terms_ = [self._name(power) for power in self.powers_]
        self.intercept_, self.coef_ = float(restored[0]), restored[1:]
        self.intercept_standard_error_, self.standard_errors_ = float(errors[0]), errors[1:]
        self.contributions_ = np.abs(coefficients[1:]) * spreads[:-1] / spreads[-1]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The polynomial's value at each row."""
        check_is_fitted(self)
        values: Floats = evaluate(_checked(self, X, reset=False), self.powers_) @ self.coef_
        return values + self.intercept_

    def _search(self, x: Floats, target: Floats, root: Floats) -> tuple[Monomials, list[Subset]]:
        """The library on all rows, and its front."""
        start: Terms = ()
        stride = len(x) // DRAFT_ROWS
        for rows in [slice(None, None, stride), slice(None)] if stride > 1 else [slice(None)]:
            library = Monomials(x[rows], self.degree, root[rows])
            front = select(
                library,
                (target * root)[rows],
                max_terms=min(self.max_terms, len(x) - 1),  # as many terms as rows fit anything
                forced=[0],
                start=start,
                patience=PATIENCE,
            )
            start = _pick(front, len(x[rows])).indices
        return library, front

    def _name(self, power: Indices) -> str:
        names = getattr(self, "feature_names_in_", None)
        return " ".join(
            (f"x{at}" if names is None else names[at]) + (f"^{power[at]}" if power[at] > 1 else "")
            for at in np.flatnonzero(power)
        )


def _checked(model: SparsePolynomial, *arrays: ArrayLike, **options: bool) -> Any:
    try:
        return validate_data(model, *arrays, dtype=np.float64, **options)
    except ValueError as error:
        raise PhysfeatError(str(error)) from error


def _weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    weight = np.asarray(1 if sample_weight is None else sample_weight, dtype=float)
    if weight.shape not in ((), (rows,)):
        raise PhysfeatError(f"sample_weight has shape {weight.shape}. Give {rows} weights.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.max() > 0):
        raise PhysfeatError("sample_weight must be finite, not negative and not all zero.")
    return np.broadcast_to(weight / weight.max(), rows)


def _distinct_rows(x: Floats, target: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """The rows that have weight, in order of target, so that any stride spans its range.

    Copies of a row become one with their summed weight: a copy is not a new measurement.
    """
    rows = np.flatnonzero(weight)
    rows = rows[np.argsort(target[rows])]
    if np.diff(target[rows]).all():
        return x[rows], target[rows], weight[rows]
    table, copies = np.unique(np.column_stack([target, x])[rows], axis=0, return_inverse=True)
    return table[:, 1:], table[:, 0], np.bincount(copies.ravel(), weight[rows]).astype(float)


def _pick(front: list[Subset], rows: int) -> Subset:
    """The exact fit, or else the shortest description. Each term uses up one row's evidence."""
    if front[-1].exact:
        return front[-1]
    return min(
        front, key=lambda s: (rows - len(s.indices)) / 2 * np.log(s.rss / front[0].rss) + s.cost
    )


def _supported(library: Monomials, target: Floats, subset: Subset) -> Indices:
    """The subset less the terms that do not pay their cost once each row has its own noise.

    Where the noise grows with the target, or a few rows are wild, high powers fit those rows.
    """
    terms = np.array(subset.indices)
    while len(terms) > 1 and not subset.exact:
        coefficients, errors = _least_squares(library.columns(terms), target)
        with np.errstate(divide="ignore"):
            margins = ((coefficients / errors) ** 2 / 2 - library.costs(terms))[1:]
        if margins.min() > 0:
            break
        terms = np.delete(terms, 1 + margins.argmin())
    return terms


def _least_squares(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Coefficients, and their HC2 standard errors (MacKinnon and White, 1985)."""
    columns, lengths = unit_columns(columns)
    q, r = factor(columns)
    influence = np.linalg.inv(r) @ q.T
    coefficients = np.linalg.solve(r, target @ q)
    residual = target - columns @ coefficients
    freedom = np.maximum(1 - np.einsum("ij,ij->i", q, q), np.finfo(float).eps)
    return coefficients / lengths, np.sqrt(influence**2 @ (residual**2 / freedom)) / lengths


def _spreads(columns: Floats, root: Floats) -> Floats:
    """The lengths of weighted columns about their means."""
    return unit_columns(columns - np.outer(root, root @ columns / (root @ root)))[1]
