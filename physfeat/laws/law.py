"""A fitted closure law, as plain data."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from physfeat.errors import PhysfeatError
from physfeat.groups.scaling import Scaling
from physfeat.laws import checking, text, uncertainty
from physfeat.laws.evaluate import Array, computed, with_limits
from physfeat.laws.kernel import Kernel
from physfeat.laws.noise import Mix
from physfeat.quantities.convert import as_given, frame_of, in_si_pieces, si_table
from physfeat.quantities.pieces import in_slices, per_partition
from physfeat.quantities.table import Column, Quantities


@dataclass(frozen=True)
class Constant:
    """A fitted, dimensionless constant and its 95% confidence interval."""

    name: str
    value: float
    low: float
    high: float

    @property
    def symbol(self) -> sp.Symbol:
        """The constant as it stands in `Law.form`."""
        return sp.Symbol(self.name)


@dataclass(frozen=True)
class Error:
    """Root-mean-square errors on the raw target: fractions if `relative`, else in its SI unit."""

    relative: bool
    fitted: float  # of the law, on the rows used
    constant: float  # of the best constant, on the same rows
    held_out: float | None = None  # on each case in turn, refitted without it; None without cases


@dataclass(frozen=True)
class Scatter:
    """How rows scatter about a law, and how well its constants are known.

    In SI, a row's variance is `additive**2 + (relative*prediction)**2 + (scaled*scale)**2`.
    """

    additive: float
    relative: float
    scaled: float
    covariance: tuple[tuple[float, ...], ...]  # of `Law.constants`
    freedom: float  # independent observations, less the constants
    quantiles: tuple[float, ...] = ()  # of |residual|/deviation, at `uncertainty.TAIL_SHARES`

    @property
    def mix(self) -> Mix:
        """The three standard deviations."""
        return Mix(self.additive, self.relative, self.scaled)


def _as_expression(operation: Callable[[Any, Any], Any]) -> tuple[Callable[..., sp.Expr], ...]:
    """The methods that apply an operator to a law's expression, on the left and on the right."""
    return (
        lambda law, other: operation(law.expr, other),
        lambda law, other: operation(other, law.expr),
    )


@dataclass(frozen=True, repr=False)
class Law:
    """`target = scale * form(groups, constants)`, with the range and error of its fit.

    A law stands for `expr` in any sympy expression.
    """

    scaling: Scaling  # every group is named and used by `form`; `scaling.name` names target/scale
    form: sp.Expr  # target/scale, in `Symbol(group.name)` and `Symbol(constant.name)`
    constants: tuple[Constant, ...]
    columns: Mapping[str, Column]  # the target, then the inputs used
    ranges: Mapping[str, tuple[float, float]]  # group name -> lowest and highest value fitted
    error: Error
    scatter: Scatter
    rows_used: int
    rows_left_out: Mapping[str, int]  # reason -> number of rows
    seed: int
    data_hash: str  # of the target's and the inputs' SI values, as for a discovery
    front: tuple["Law", ...] = ()  # competing fits, shortest first; their own fronts are empty
    pick: int = 0  # this law's place in `front`

    @property
    def target(self) -> str:
        """The name of the predicted column."""
        return self.scaling.target

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the columns and declared constants that a prediction needs."""
        return tuple(name for name in self.columns if name != self.target)

    @property
    def reduced(self) -> sp.Eq:
        """The law as an equation in named groups, such as `Eq(u+, 2.6*log(y+) + 4.27)`."""
        numbers = {c.symbol: sp.Float(c.value) for c in self.constants}
        right = self.form.xreplace(numbers)
        if self.form.is_Mul and right.is_Add:  # sympy has multiplied a constant into a bracket
            right = sp.Mul(*(part.xreplace(numbers) for part in self.form.args), evaluate=False)
        return sp.Eq(self.scaling.reduced.symbol, right, evaluate=False)

    @property
    def expr(self) -> sp.Expr:
        """The target in SI, in a plain `Symbol(column name)` for each input."""
        groups = {group.symbol: group.expr for group in self.scaling.groups}
        return self.scaling.scale.expr * self.reduced.rhs.xreplace(groups)

    def choose(self, index: int) -> "Law":
        """Another of the competing fits, by its number in the printed table."""
        count = len(self.front)
        if not isinstance(index, int | np.integer) or not -count <= index < count:
            raise PhysfeatError(f"There is no fit {index!r}. Choose from 0 to {count - 1}.")
        return replace(self.front[index], front=self.front, pick=int(index) % count)

    @property
    def numbers(self) -> dict[str, float]:
        """The value of each constant, by name."""
        return {constant.name: constant.value for constant in self.constants}

    def values(self, table: Mapping[str, Array]) -> Array:
        """The target in SI, from an array of SI values, or one value, for each of `inputs`."""
        names = self.inputs or list(table)[:1]  # any column tells a constant the number of rows
        given = np.broadcast_arrays(*(np.array(table[n], float, copy=None, ndmin=1) for n in names))
        arrays = dict(zip(names, given, strict=True))
        result, kernel = np.empty(len(given[0])), self._kernel

        @np.errstate(all="ignore")
        def fill(rows: slice) -> None:
            piece = {name: values[rows] for name, values in arrays.items()}
            with_limits(kernel(piece, result[rows]), kernel, piece)

        in_slices(len(result), fill)
        return result

    @cached_property
    def _kernel(self) -> Kernel:
        def target(columns: Mapping[str, Any]) -> Any:
            groups = {str(group.name): group.product(columns) for group in self.scaling.groups}
            return self.scaling.scale.product(columns) * computed(self.form, groups | self.numbers)

        return Kernel(target, self.inputs)

    def predict(self, rows: pd.DataFrame | Quantities) -> "pd.Series[Any]":
        """The target for each row, as a pint-pandas column in the unit that it was given in.

        A power that is not whole is NaN for a negative base, cube roots included. Where the
        result is NaN and inputs are exactly zero, they are replaced by 1e-40 and the formula is
        evaluated again, which gives the limit there; that second result stands if it is finite.
        The prediction for a Dask dataframe is lazy too.
        """
        return per_partition(frame_of(rows), self._predict)

    def _predict(self, frame: pd.DataFrame) -> "pd.Series[Any]":
        values = self.values(si_table(frame, self._input_columns))
        return as_given(values, self.columns[self.target], frame.index, self.target)

    def interval(
        self, rows: pd.DataFrame | Quantities, level: float = 0.95, *, scatter: bool = True
    ) -> pd.DataFrame:
        """The `low` and `high` ends of the interval that holds this share of new measurements.

        With `scatter=False` it is the narrower one that holds the law's own value.
        """
        uncertainty.require_share("level", level)

        def ends(frame: pd.DataFrame) -> pd.DataFrame:
            of_piece = partial(uncertainty.interval, self, level, scatter)
            both = np.hstack(in_si_pieces(frame, self._input_columns, of_piece))
            named, column = zip(("low", "high"), both, strict=True), self.columns[self.target]
            return pd.DataFrame({name: as_given(v, column, frame.index, name) for name, v in named})

        return per_partition(frame_of(rows), ends)

    @property
    def _input_columns(self) -> dict[str, Column]:
        return {name: self.columns[name] for name in self.inputs}

    def check(self, rows: pd.DataFrame | Quantities, false_alarm: float = 0.01) -> checking.Check:
        """Which rows break the law. Of those that obey it, at most `false_alarm` seem to."""
        return checking.check(self, frame_of(rows), false_alarm)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the law to a file that `physfeat.load` reads."""
        from physfeat.storage.document import save

        save(self, path, overwrite=overwrite)

    def __repr__(self) -> str:
        return text.summary(self)

    def _repr_latex_(self) -> str:
        return f"${text.as_latex(self)}$"

    def _sympy_(self) -> sp.Expr:
        return self.expr

    def __neg__(self) -> sp.Expr:
        return -self.expr

    __add__, __radd__ = _as_expression(operator.add)
    __sub__, __rsub__ = _as_expression(operator.sub)
    __mul__, __rmul__ = _as_expression(operator.mul)
    __truediv__, __rtruediv__ = _as_expression(operator.truediv)
    __pow__, __rpow__ = _as_expression(operator.pow)
