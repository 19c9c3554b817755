"""Discovery as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from physfeat.discovery.discover import discover
from physfeat.discovery.request import Written
from physfeat.errors import PhysfeatError, UnitError
from physfeat.groups.group import Group
from physfeat.quantities.convert import dtype_unit, si_table
from physfeat.quantities.declare import Constants, Units, declare
from physfeat.quantities.headers import split_headers
from physfeat.quantities.marker import marked
from physfeat.quantities.table import Quantities


class GroupTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces quantities with the dimensionless groups that govern the target.

    The groups govern `y / scale`. A model of `y` itself needs the scale too: set `with_scale`.

    Args:
        units: By column name, for those of `X` and `y` whose header or dtype gives none. The
            columns of a plain array are `x0`, `x1`, ..., and a `y` without a name is `target`.
        constants: Quantities that are not columns, as in `declare`.
        log: Give the natural logarithm of each feature.
        with_scale: Add the target's scale, in SI, as the last feature.
        inputs, cases, scale, keep, max_groups, critic, seed: As in `discover`.

    Attributes:
        discovery_: The `Discovery` that `fit` made.
        features_: The `Group` behind each output column.
    """

    def __init__(
        self,
        units: Units | None = None,
        *,
        constants: Constants | None = None,
        log: bool = False,
        with_scale: bool = False,
        inputs: Sequence[str] | None = None,
        cases: str | None = None,
        scale: Written | None = None,
        keep: Written | Sequence[Written] = (),
        max_groups: int | None = None,
        critic: str = "spline",
        seed: int = 0,
    ) -> None:
        self.units = units
        self.constants = constants
        self.log = log
        self.with_scale = with_scale
        self.inputs = inputs
        self.cases = cases
        self.scale = scale
        self.keep = keep
        self.max_groups = max_groups
        self.critic = critic
        self.seed = seed

    def fit(
        self, X: ArrayLike, y: ArrayLike | None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Discover the groups of `X` that govern `y`. Rows are matched by position."""
        frame = _as_frame(X)
        target = _as_target(y, frame)
        table = pd.concat([frame, target], axis=1)
        in_si = _converted(frame) | _converted(target)
        data = declare(table, in_si | self._units(), self.constants)
        found = discover(
            data,
            data.frame.columns[frame.shape[1]],
            inputs=self.inputs,
            cases=self.cases,
            weights=sample_weight,
            scale=self.scale,
            keep=self.keep,
            max_groups=self.max_groups,
            critic=self.critic,
            seed=self.seed,
        )
        if not found.informative:
            raise PhysfeatError(
                f"No scaling predicts {found.target!r} better than a constant, so there are no "
                "groups to give. Add the quantities that govern it, or more rows."
            )
        if not found.groups and not self.with_scale:
            raise PhysfeatError(
                f"{found.target!r} is a constant times {found.scale.text}, so there are no groups "
                "to give. Set with_scale=True to get that scale as the feature."
            )
        validate_data(self, X, y, skip_check_array=True)
        self._headers, self._columns = list(frame.columns), data.columns
        self.discovery_ = found
        self.features_: tuple[Group, ...] = found.groups
        if self.with_scale:
            self.features_ += (found.scale.named(f"{found.target}_scale"),)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """A column for each feature. A dataframe's columns go by name, in any order and unit."""
        check_is_fitted(self)
        frame = _as_frame(X, self._headers)
        needed = {n: self._columns[n] for part in self.features_ for n in part.columns}
        table = si_table(self._declared(frame).frame, needed)
        values = np.column_stack([part.values(table) for part in self.features_])
        if not self.log:
            return values
        for part, count in zip(self.features_, (values <= 0).sum(axis=0), strict=True):
            if count:
                raise PhysfeatError(
                    f"{part!r} is zero or negative in {count:,} rows, so it has no logarithm. "
                    "Set log=False, or leave those rows out."
                )
        logarithms: NDArray[np.float64] = np.log(values)
        return logarithms

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the output columns, such as `Re` or `log(y+)`."""
        check_is_fitted(self)
        names = [part.name or part.text for part in self.features_]
        return np.array([f"log({name})" if self.log else name for name in names], dtype=object)

    def _units(self) -> dict[str, Any]:
        if self.units is not None and not isinstance(self.units, Mapping):
            raise UnitError("units must be a dict by name, such as {'x0': 'm', 'target': 'm/s'}.")
        return dict(self.units or {})

    def _declared(self, frame: pd.DataFrame) -> Quantities:
        names = {n for h in split_headers(frame.columns) for n in (h.typed, h.name, h.stem)}
        units = {name: unit for name, unit in self._units().items() if name in names}
        return declare(frame, _converted(frame) | units)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        return tags


def _as_frame(X: Any, headers: list[Any] | None = None) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) != 2 or (headers and np.shape(X)[1] != len(headers)):
        columns = f"{len(headers)} columns, as in fit" if headers else "a column for each quantity"
        raise PhysfeatError(f"X must be a dataframe, or an array with {columns}.")
    array = np.asarray(X)
    names = headers or [f"x{at}" for at in range(array.shape[1])]
    return pd.DataFrame(array, columns=names).infer_objects()


def _as_target(y: Any, frame: pd.DataFrame) -> pd.DataFrame:
    if isinstance(y, pd.Series):
        y = y.to_frame("target" if y.name is None else y.name)
    elif not isinstance(y, pd.DataFrame) and np.ndim(y) in (1, 2):
        y = pd.DataFrame(np.asarray(y)).rename(columns={0: "target"})
    if not isinstance(y, pd.DataFrame) or y.shape != (len(frame), 1):
        raise PhysfeatError(f"y must be one column, with a value for each of {len(frame):,} rows.")
    return y.set_axis(frame.index)


def _converted(frame: pd.DataFrame) -> dict[str, Any]:
    """The units of the columns that come from a `Quantities.frame`, and so are in SI."""
    marks = marked(frame).items()
    return {name: m.si for name, m in marks if name in frame and dtype_unit(frame[name]) is None}
